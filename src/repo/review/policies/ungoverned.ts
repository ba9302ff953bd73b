import { findingIn, type LocatedFinding } from '../../../api/finding.ts';
import { formatRoute } from '../../../api/route.ts';
import { groupBy, unique } from '../../../base/collections.ts';
import { printable, quote } from '../../../base/text.ts';
import { textAt } from '../../../base/value.ts';
import { isClosed, isSure, type RuleHit } from '../../../network/decision.ts';
import { describeDoubts, describeEnds, describePorts, explainOpenSide } from '../../../network/describe.ts';
import { describeCondition } from '../../../network/inventory.ts';
import { isPlaced, keyOfEnds, type Ends } from '../../../network/pods.ts';
import { commonPorts, type RequestFilter } from '../../../network/policies/policy-rule.ts';
import { isCovered, scopesOf, WHOLE_PORT } from '../../../network/scopes.ts';
import { isObjection } from '../../plan/objections.ts';
import { lastingRefusals } from '../../plan/planner.ts';
import { facesOnlyGrants, matchesOf, rulesInQuestion, type RuleMatch, type Survey } from './survey.ts';
import { grantTermsForCall, MAX_IMPORTED_PORTS } from './terms.ts';

interface UngrantedTraffic {
  readonly match: RuleMatch;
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
  const joinsTeams = ({ caller, callee }: Ends) =>
    teams.isTeamNamespace(caller) && teams.isTeamNamespace(callee);
  const byPolicy = groupBy(rulesInQuestion(survey).filter(joinsTeams), ({ document }) => document);
  return [...byPolicy.values()].flatMap((rules) => {
    const ungranted = rules.flatMap((rule) => {
      const all = matchesOf(rule, survey)
        .filter(joinsTeams)
        .flatMap((match) => findUngrantedTraffic(match) ?? []);
      const likely = all.filter(({ match }) => match.isLikely);
      return likely.length > 0 ? likely : all.slice(0, 1);
    });
    const byCall = groupBy(ungranted, ({ match }) => match.own.rule.at.peer.join() + keyOfEnds(match));
    return [...byCall.values()].map((group) => toFinding(group, survey));
  });
}

/** What a match lets through that no grant covers. */
export function findUngrantedTraffic(match: RuleMatch): UngrantedTraffic | undefined {
  const { decision, own, facing, otherSide } = match;
  const { filter, direction } = own.rule;
  const { egress, ingress, grantsOnPort } = decision;
  if ([...egress.denies, ...ingress.denies].some(isSure)) return undefined;
  if (facing.length === 0 && isClosed(otherSide)) return undefined;

  if (grantsOnPort.length === 0) return { match, ports: describeSharedPorts(match), requests: [] };
  // A grant's egress half opens the whole port, and a plain ingress beside its routes is reported as Shadowed.
  const routes = grantsOnPort.flatMap(({ grant }) => scopesOf(grant));
  if (direction === 'egress' || !filter || routes.includes(WHOLE_PORT)) return undefined;
  const ports = describePorts(decision.ports);
  const missing = filter.requests?.routes.filter((route) => !isCovered(route, routes)) ?? [];
  if (missing.length > 0) return { match, ports, requests: missing.map(formatRoute) };
  if (filter.requests?.isNarrowed === false) return undefined;
  const { method, path } = filter.http ?? {};
  return {
    match,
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

function describeTraffic(ungranted: readonly UngrantedTraffic[]): string {
  const parts = [...groupBy(ungranted, ({ ports }) => ports)].map(([ports, group]) => {
    const requests = unique(group.flatMap((traffic) => traffic.requests));
    return requests.length > 0 ? `${ports} for ${requests.join(', ')}` : ports;
  });
  return parts.join(' and ');
}

function toFinding(
  ungranted: readonly [UngrantedTraffic, ...UngrantedTraffic[]],
  survey: Survey,
): LocatedFinding {
  const { serviceLabel } = survey;
  const { match } = ungranted.find((traffic) => traffic.match.facing.length > 0) ?? ungranted[0];
  const { document, at } = match.own.rule;
  if (ungranted.every(({ excess }) => excess !== undefined)) {
    const [ports, excess] = (['ports', 'excess'] as const).map((key) =>
      unique(ungranted.map((traffic) => traffic[key])).join(' and '),
    );
    const message = `a grant covers ${describeEnds(match, serviceLabel)} on ${ports}, except for ${excess}: delete this rule, unless such requests are in use`;
    return findingIn(document, { reason: 'Ungoverned', path: at.peer, message });
  }
  const message = `no grant covers ${describeEnds(match, serviceLabel)} on ${describeTraffic(ungranted)}${describeHowItPasses(match)}${adviseOn(match, survey)}`;
  return findingIn(document, { reason: 'Ungoverned', path: at.peer, message });
}

/** Follows a call in words: what it takes for that call to get through. */
export function describeHowItPasses(match: RuleMatch): string {
  const { own, facing, otherSide, isLikely, caller, callee } = match;
  const [first] = facing;
  if (!first) return isPlaced(match) ? `, which may be live because ${explainOpenSide(otherSide)}` : '';
  if (!isLikely) return ', if some pod has all of those labels';
  const unsettled = [...caller.conditions, ...callee.conditions].map(describeCondition);
  const doubts = [...unsettled, ...own.doubts, ...(facing.some(isSure) ? [] : first.doubts)];
  if (doubts.length > 0) return `, depending on ${describeDoubts(doubts)}`;
  if (facing.some(({ rule }) => rule.origin !== 'grant')) return '';
  const name = textAt(first.rule.document.value, 'metadata', 'name') ?? '';
  return `, which gets through by the ${otherSide.direction} half of grant ${printable(name)}`;
}

/** It names import only where import would write the grant. */
function adviseOn(match: RuleMatch, survey: Survey): string {
  const { facing, caller, callee, own, decision } = match;
  const { teams, planner } = survey;
  const keep = 'or list it under acceptedWarnings';
  const unrecorded = teams.explainUnrecorded(match);
  if (!isPlaced(match))
    return unrecorded ? `; ${unrecorded}` : `: grant the calls in use and remove this rule, ${keep}`;

  const terms = grantTermsForCall(decision, '');
  const routes = 'why' in terms ? undefined : terms.routes;
  const { first, last, protocols } = decision.ports;
  const [subject, target] = [teams.nearestService(caller), teams.nearestService(callee)];
  const port = first === last ? first : undefined;
  const draft = planner.suggest({ subject, target, port, protocol: protocols[0], routes });
  const [refusal] = lastingRefusals(draft);
  if (refusal && isObjection(refusal)) return `, and ${refusal.message}`;
  if (refusal)
    return `, and none can be written (${refusal.reason}: ${refusal.message}): delete this rule, ${keep}`;
  if (unrecorded) return `; ${unrecorded}`;
  if (facesOnlyGrants(match)) return ': narrow this rule, or add the call to a grant';

  const isImportable =
    !own.rule.obstacle &&
    !('why' in terms) &&
    last - first < MAX_IMPORTED_PORTS &&
    (routes !== undefined || !draft.need.spec.capability.network?.http) &&
    [caller, callee].every((pods) => typeof teams.serviceOf(pods) !== 'string');
  return `: replace this rule with a grant (see servicegrant ${isImportable ? 'import' : 'new'})${facing.length > 0 ? ', or delete it' : ''}`;
}
