import { formatRoute, type Route } from '../../api/route.ts';
import { groupBy } from '../../base/collections.ts';
import { count, printable, printableLines } from '../../base/text.ts';
import { indent } from '../../base/yaml/editor.ts';
import {
  caveatsOn,
  countCalls,
  describeUnmatched,
  notesOn,
  NOTHING_JUDGED,
  outsideCallLines,
  standingOf,
} from '../../cli/output/flow-summary.ts';
import { formatLabelled } from '../../cli/output/missing-grant.ts';
import { section } from '../../cli/output/section.ts';
import { describeAlike, describeCoverage, describeUnused, groupAlike } from '../../cli/output/traffic.ts';
import { formatExpiry } from '../../cli/output/values.ts';
import type { Colours } from '../../cli/terminal.ts';
import type { Facts } from '../../grant/facts.ts';
import { strictestLifetime } from '../../grant/rules/ceilings.ts';
import { missingCalls, needsGrant } from '../../network/traffic/analysis.ts';
import { isRefusedByProxy, type LoggedServiceCall } from '../../network/traffic/calls.ts';
import type { GrantUse } from '../../network/traffic/usage.ts';
import { nameTeam } from '../../repo/files/code-owners.ts';
import type { Display } from '../../repo/workspace.ts';
import type { CatalogAdvice } from './catalog-advice.ts';
import type { FlowPlan } from './drafting.ts';
import { isProposed } from './proposed-routes.ts';
import { explainCall, type FlowReport } from './report.ts';

const USUAL_DAYS = 90;

export function flowsText(report: FlowReport, colours: Colours): string {
  const { coverage, calls, usage, plan } = report;
  const { bold, red, yellow } = colours;
  const heading = `${printable(`Read ${describeCoverage(coverage)}.`)}\n\n`;
  const ending = [
    section('With the world, nodes and other clusters', outsideLines(report), bold),
    section('Pods that no service matches', unmatchedLines(report), bold),
    section('Notes', notesOn(report), bold),
  ];
  if (plan) {
    const written = section('Wrote', writtenLines(plan, report), bold);
    const left = section('Not written', leftLines(plan), red);
    return [heading, written, left, ...ending, printableLines(summarisePlan(plan, report))].join('');
  }

  const blocked = calls.filter(({ seen }) => seen === 'blocked');
  const atRisk = calls.filter(
    (call) =>
      call.seen === 'passed' &&
      (call.grants.length > 0 ? call.isAudited || !call.isAllowed : needsGrant(call, report.withinTeams)),
  );
  const expiring = usage.filter(({ isExpiring }) => isExpiring).map((use) => expiringLine(use, report.facts));
  return [
    heading,
    section('Blocked', callLines(blocked, report), red),
    section('Would break under default deny', callLines(atRisk, report), yellow),
    section('In use, and about to expire', expiring, yellow),
    section('Not seen in this window, on these nodes', unusedLines(report), bold),
    ...ending,
    printableLines(summarise(report)),
  ].join('');
}

function callLines(calls: readonly LoggedServiceCall[], report: FlowReport): string[] {
  return groupAlike(calls).flatMap((alike) => [
    describeAlike(alike),
    ...explainCall(alike[0], report).map((line) => formatLabelled(line)),
  ]);
}

function outsideLines(report: FlowReport): string[] {
  const { catalog, unmatched, display } = report;
  const shownBelow = new Set(unmatched.map(({ namespace }) => namespace));
  const advice = catalog.flatMap((each) =>
    shownBelow.has(each.namespace) ? [] : adviceLines(each, display),
  );
  return [
    ...outsideCallLines(report),
    ...advice,
    ...(advice.length > 0 && unmatched.length === 0 ? howToTurnCatalogOn(report) : []),
  ];
}

function expiringLine({ entry: { name, grant } }: GrantUse, facts: Facts): string {
  const days = Math.min(USUAL_DAYS, strictestLifetime(grant, facts)?.days ?? USUAL_DAYS);
  return `${name} expires ${formatExpiry(grant.expiresAt)}: run servicegrant renew ${name} --expires ${days}d`;
}

function unusedLines({ usage, coverage }: FlowReport): string[] {
  // A log of drops would list every grant, and a note says why it cannot tell.
  if (!coverage.hasPassedPackets && !coverage.hasPassedRequests) return [];
  return usage.flatMap(({ entry: { name, grant }, unused }) =>
    unused.map((part) => {
      const what = `${part.port}/${grant.protocol}${part.route ? ` ${formatRoute(part.route)}` : ''}`;
      return `${name} ${what}  ${describeUnused(part)}`;
    }),
  );
}

function unmatchedLines(report: FlowReport): string[] {
  const { unmatched, catalog, display } = report;
  const advice = new Map(catalog.map((each) => [each.namespace, each]));
  const lines = [...groupBy(unmatched, ({ namespace }) => namespace)].flatMap(([namespace, pods]) => [
    ...pods.map(describeUnmatched),
    ...adviceLines(advice.get(namespace), display),
  ]);
  return lines.length > 0 ? [...lines, ...howToTurnCatalogOn(report)] : [];
}

function howToTurnCatalogOn({ facts, hasGrants }: FlowReport): string[] {
  if (facts.settings.catalog) return [];
  return [
    'Entries count once the catalog is on: write catalog: true in servicegrant.yaml.',
    ...(hasGrants
      ? ['The services that grants name must then be on record too: see servicegrant catalog --help.']
      : []),
  ];
}

function adviceLines(advice: CatalogAdvice | undefined, display: Display): string[] {
  if (!advice) return [];
  const { file, text, isAddition } = advice;
  const action = isAddition
    ? `add under spec.services in ${display(file)}`
    : `check the owner, and save as ${display(file)}`;
  return [`  To name them, ${action}:`, ...indent(text, 4).trimEnd().split('\n')];
}

function writtenLines({ drafts }: FlowPlan, { display, codeOwners }: FlowReport): string[] {
  const describe = (route: Route): string =>
    `  ${formatRoute(route)}${isProposed(route) ? '  ({id} is proposed: check that any value may go there)' : ''}`;
  return drafts.flatMap(({ entry, need: { spec, routes, doubts } }) => [
    `${display(entry.document.file)}, for ${nameTeam(spec.target.team, codeOwners)} to review`,
    ...(routes?.map(describe) ?? ['  any traffic, as the log has no HTTP records of it']),
    ...doubts.map((doubt) => `  ${doubt}`),
  ]);
}

function leftLines({ left }: FlowPlan): string[] {
  return left.flatMap(({ calls, why }) => [...groupAlike(calls).map(describeAlike), `  ${why}`]);
}

function summarisePlan({ drafts, left }: FlowPlan, report: FlowReport): string[] {
  const undrafted = groupAlike(left.flatMap(({ calls }) => calls)).length;
  const outcome =
    report.calls.length === 0
      ? `Wrote no grant. ${NOTHING_JUDGED}`
      : `Wrote ${count(drafts.length, 'grant')}; ${count(undrafted, 'call')} left with no grant.`;
  const { calls, unmatched, withinTeams } = report;
  const hasOwnCalls = calls.some((call) => standingOf(call, withinTeams) === 'own');
  return [
    outcome,
    ...caveatsOn(report, unmatched, withinTeams),
    ...(hasOwnCalls ? ['Calls within a team are drafted only with --within-teams.'] : []),
  ];
}

function summarise(report: FlowReport): string[] {
  const { calls, withinTeams } = report;
  const isDraftable = (call: LoggedServiceCall): boolean =>
    call.seen === 'passed' &&
    call.target.entity !== 'world' &&
    !isRefusedByProxy(call) &&
    report.explain(call).isGrantable;
  const all = groupAlike(calls).map(([call]) => call);
  const missing = missingCalls({ ...report, calls: all }, withinTeams);
  return [
    countCalls(all, withinTeams),
    ...caveatsOn(report, report.unmatched, withinTeams),
    ...(missing.some(isDraftable) ? ['Add --write to draft grants for those that passed.'] : []),
  ];
}
