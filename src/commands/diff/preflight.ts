import { groupBy, unique } from '../../base/collections.ts';
import { count, listFew } from '../../base/text.ts';
import {
  COVERAGE_GAPS,
  describeCount,
  describeCoverage,
  describeHosts,
  describeRequest,
  gapsIn,
  groupAlike,
  type Escape,
} from '../../cli/output/traffic.ts';
import type { Cut } from '../../network/cuts.ts';
import { adviseOnCut, describeSource } from '../../network/describe-cuts.ts';
import { describePods, describePorts } from '../../network/describe.ts';
import { keyOfPods } from '../../network/pods.ts';
import type { Isolation } from '../../network/policies/policy-rule.ts';
import type { Comparison } from './compare.ts';
import type { DiffRow } from './rows.ts';

/** What a change closes, opens and cuts, in the words that the text and the Markdown share. */
export function describePreflight(comparison: Comparison, escape: Escape) {
  const { settings, isolated, opened, needed, breakage, gaps } = comparison;
  const podLines = (isolations: readonly Isolation[], before: string): string[] =>
    [...groupBy(isolations, (each) => keyOfPods(each.pods) + each.document.file).values()].map((same) => {
      const directions = same.map(({ direction }) => direction).join(' and ');
      return `${escape(describePods(same[0].pods, settings.serviceLabel))}: ${directions}, ${before} ${escape(describeSource(same[0]))}`;
    });
  const unknowns = [
    ...[...groupBy(breakage?.unknown ?? [], ({ gap }) => gap)].map(([gap, parts]) => ({
      about: unique(parts.map(({ entry }) => entry.name)),
      why: COVERAGE_GAPS[gap],
    })),
    ...gaps,
  ].map(({ about, why }) => `Unknown for ${listFew(about.map(escape))}: ${why}.`);
  const logged = [breakage?.broken, breakage?.atRisk].flatMap((calls = []) => groupAlike(calls));
  const toRow = (cut: Cut, request: string, about: string | undefined, detail: string): DiffRow => ({
    subject: cut.call.from,
    target: cut.call.to,
    ports: describePorts(cut.call.ports).replace(/^ports? /, ''),
    requests: (request || 'any traffic') + (about ? ` (${about})` : ''),
    grant: '',
    detail: detail + (cut.isCertain ? '' : ', may be cut'),
    fix: adviseOnCut(cut, settings),
  });
  const rows = [
    ...logged.map((alike) => {
      const [call] = alike;
      const row = toRow(call.cut, describeRequest(call), describeHosts(call), describeCount(alike));
      return { ...row, grant: call.grants[0]?.name ?? '' };
    }),
    ...needed.map((cut) => toRow(cut, '', cut.call.evidence?.text, 'needed')),
  ];
  const { coverage } = breakage ?? {};
  return {
    summary: summarise(comparison, unknowns.length > 0),
    evidence: coverage
      ? [`The log has ${describeCoverage(coverage, escape)}.`, ...unknowns, ...gapsIn(coverage, escape)]
      : unknowns,
    pods: [
      { title: 'Comes under default deny', lines: podLines(isolated, 'by') },
      {
        title: 'Leaves default deny, unless a policy that is not given keeps it',
        lines: podLines(opened, 'was closed by'),
      },
    ].filter(({ lines }) => lines.length > 0),
    rows,
  };
}

/** Undefined where there is nothing to say of cuts. */
function summarise({ breakage, needed }: Comparison, isPartial: boolean): string | undefined {
  const { broken = [], atRisk = [] } = breakage ?? {};
  const certain = needed.filter(({ isCertain }) => isCertain).length;
  const cuts = [
    ...(broken.length > 0 ? [count(groupAlike(broken).length, 'observed call')] : []),
    ...(certain > 0 ? [count(certain, 'needed call')] : []),
  ].join(' and ');
  const doubtful = groupAlike(atRisk).length + needed.length - certain;
  if (cuts) return `This change cuts ${cuts}${doubtful > 0 ? `, and may cut ${doubtful}` : ''}`;
  if (doubtful > 0) return `This change may cut ${count(doubtful, 'call')}`;
  if (isPartial) return 'It is unknown whether this change cuts a call';
  return breakage && 'This change cuts no observed call';
}
