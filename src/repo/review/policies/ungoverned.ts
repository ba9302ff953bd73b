import { findingIn, type LocatedFinding } from '../../../api/finding.ts';
import { formatRoute } from '../../../api/route.ts';
import { groupBy } from '../../../base/collections.ts';
import { printable, quote } from '../../../base/text.ts';
import { textAt } from '../../../base/value.ts';
import { describeEnds, describeDoubts, describePorts, explainOpenSide } from '../../../network/describe.ts';
import { describeCondition } from '../../../network/inventory.ts';
import { isSure, keyOfEnds, type RuleHit } from '../../../network/network.ts';
import { commonPorts, type RequestFilter, type PolicyRule } from '../../../network/policies/policy-rule.ts';
import { isCovered } from '../../../network/scopes.ts';
import { crossingRules, isClosed, matchesOf, type Survey, type RuleMatch } from './survey.ts';

const REPLACE = 'replace this rule with a grant (see servicegrant import)';

interface UngrantedTraffic {
  readonly use: RuleMatch;
  readonly ports: string;
  /** Empty where all that the rule allows on those ports is ungranted. */
  readonly requests: readonly string[];
  /** Where the rule's routes are all granted, what its regexes match beyond them. */
  readonly excess?: string;
}

/** One finding for each written peer and each call that it lets through, or may, with no grant. */
export function findUngoverned(survey: Survey): LocatedFinding[] {
  const { teams } = survey;
  // A namespace such as `monitoring` is no team's, and no grant could replace a rule for it.
  const joinsTeams = ({ caller, callee }: RuleMatch | PolicyRule) =>
    teams.isTeams(caller) && teams.isTeams(callee);
  const byPolicy = groupBy(crossingRules(survey).filter(joinsTeams), ({ document }) => document);
  return [...byPolicy.values()].flatMap((rules) => {
    const gaps = rules.flatMap((rule) => {
      const all = matchesOf(rule, survey)
        .filter(joinsTeams)
        .flatMap((use) => findUngrantedTraffic(use) ?? []);
      const likely = all.filter(({ use }) => use.isLikely);
      return likely.length > 0 ? likely : all.slice(0, 1);
    });
    const byCall = groupBy(gaps, ({ use }) => use.own.rule.at.peer.join() + keyOfEnds(use));
    return [...byCall.values()].map((group) => toFinding(group, survey));
  });
}

/** What a use lets through that no grant covers. */
export function findUngrantedTraffic(use: RuleMatch): UngrantedTraffic | undefined {
  const { span, own, facing, otherSide } = use;
  const { filter, direction } = own.rule;
  if ([...span.egress.denies, ...span.ingress.denies].some(isSure)) return undefined;
  if (facing.length === 0 && isClosed(otherSide)) return undefined;

  const granted = span.ingress.allows.filter((hit) => hit.rule.origin === 'grant' && isSure(hit));
  if (granted.length === 0) return { use, ports: describeSharedPorts(use), requests: [] };
  // A grant's egress half opens the whole port, and a plain ingress beside its routes is reported as Shadowed.
  if (direction === 'egress' || !filter || granted.some(({ rule }) => !rule.filter)) return undefined;
  const ports = describePorts(span.ports);
  const routes = granted.flatMap(({ rule }) => rule.filter?.requests?.routes ?? []);
  const missing = filter.requests?.routes.filter((route) => !isCovered(route, routes)) ?? [];
  if (missing.length > 0) return { use, ports, requests: missing.map(formatRoute) };
  if (filter.requests?.isNarrowed === false) return undefined;
  const { method, path } = filter.http ?? {};
  return {
    use,
    ports,
    requests: [method && path ? `all of ${quote(`${method} ${path}`)}` : 'these filters'],
    excess: filter.requests && filter.http && describeExcess(filter.http),
  };
}

function describeExcess({ method, path }: NonNullable<RequestFilter['http']>): string {
  const literal = path.replace(/\[\^\/\]\+|(\(\/\.\*\)\?|\/\.\*)\$?$/g, '');
  return /^[A-Z|]+$/.test(method) && !/(?<!\\)[.[]/.test(literal)
    ? `paths with ";" under ${quote(path)}`
    : `what ${quote(`${method} ${path}`)} matches beyond the grant's routes`;
}

/** The rule's ports, as far as the widest facing rule has them too. */
function describeSharedPorts({ own, facing }: RuleMatch): string {
  const width = ({ ports }: RuleHit): number => ports.last - ports.first;
  const [widest = own] = facing.toSorted((left, right) => width(right) - width(left));
  const ports = commonPorts(own.ports, widest.ports) ?? own.ports;
  const name = own.rule.portName ?? widest.rule.portName;
  return name === undefined || ports.first === ports.last ? describePorts(ports) : `port ${quote(name)}`;
}

function describeTraffic(gaps: readonly UngrantedTraffic[]): string {
  const parts = [...groupBy(gaps, ({ ports }) => ports)].map(([ports, group]) => {
    const requests = [...new Set(group.flatMap((gap) => gap.requests))];
    return requests.length > 0 ? `${ports} for ${requests.join(', ')}` : ports;
  });
  return parts.join(' and ');
}

function toFinding(
  gaps: readonly [UngrantedTraffic, ...UngrantedTraffic[]],
  { teams, serviceLabel }: Survey,
): LocatedFinding {
  const { use } = gaps.find((gap) => gap.use.facing.length > 0) ?? gaps[0];
  const { document, at } = use.own.rule;
  if (gaps.every(({ excess }) => excess !== undefined)) {
    const [ports, excess] = (['ports', 'excess'] as const).map((key) =>
      [...new Set(gaps.map((gap) => gap[key]))].join(' and '),
    );
    const message = `a grant covers ${describeEnds(use, serviceLabel)} on ${ports}, except for ${excess}: delete this rule, unless such requests are in use`;
    return findingIn(document, { reason: 'Ungoverned', path: at.peer, message });
  }
  const traffic = describeTraffic(gaps);
  const unrecorded = teams.explainUnrecorded(use);
  const advice = unrecorded ?? adviceFor(use);
  const message = `no grant covers ${describeEnds(use, serviceLabel)} on ${traffic}${explainHow(use)}${unrecorded ? '; ' : ': '}${advice}`;
  return findingIn(document, { reason: 'Ungoverned', path: at.peer, message });
}

function adviceFor({ facing, caller, callee }: RuleMatch): string {
  if (caller.namespace === undefined || callee.namespace === undefined)
    return 'grant the calls in use and remove this rule, or list it under acceptedWarnings';
  if (facing.length === 0) return REPLACE;
  const isRide = facing.every(({ rule }) => rule.origin === 'grant');
  return isRide ? 'narrow this rule, or add the call to a grant' : `${REPLACE}, or delete it`;
}

export function explainHow({ own, facing, otherSide, isLikely, caller, callee }: RuleMatch): string {
  const [first] = facing;
  if (!first) {
    const isOpenEnded = caller.namespace === undefined || callee.namespace === undefined;
    return isOpenEnded ? '' : `, which may be live because ${explainOpenSide(otherSide)}`;
  }
  if (!isLikely) return ', if some pod has all of those labels';
  const unsettled = [...caller.conditions, ...callee.conditions].map(describeCondition);
  const doubts = [...unsettled, ...own.doubts, ...(facing.some(isSure) ? [] : first.doubts)];
  if (doubts.length > 0) return `, depending on ${describeDoubts(doubts)}`;
  if (facing.some(({ rule }) => rule.origin !== 'grant')) return '';
  const name = textAt(first.rule.document.value, 'metadata', 'name') ?? '';
  return `, which gets through by the ${otherSide.direction} half of grant ${printable(name)}`;
}
