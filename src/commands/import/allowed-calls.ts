import type { Protocol } from '../../api/grant.ts';
import { formatRoute } from '../../api/route.ts';
import { getOrAdd, unique } from '../../base/collections.ts';
import { quote } from '../../base/text.ts';
import type { AcceptedEntry } from '../../grant/entry.ts';
import { isClosed, isSure } from '../../network/decision.ts';
import { describeEnds, describePods, describePorts, placeOf } from '../../network/describe.ts';
import { GATEWAY, isGoverned, isPlaced, keyOfEnds, listedIn, NAMES, type Ends } from '../../network/pods.ts';
import { ROUTE_METHODS } from '../../network/policies/http.ts';
import {
  commonPorts,
  onePort,
  peerOf,
  remark,
  type PolicyRule,
  type Remark,
} from '../../network/policies/policy-rule.ts';
import { intersectAll, scopesOf } from '../../network/scopes.ts';
import {
  facesOnlyGrants,
  matchesOf,
  rulesInQuestion,
  type RuleMatch,
  type Survey,
} from '../../repo/review/policies/survey.ts';
import {
  grantTermsForCall,
  MAX_IMPORTED_PORTS,
  type GrantTerms,
  type NoTerms,
} from '../../repo/review/policies/terms.ts';
import { describeHowItPasses, findUngrantedTraffic } from '../../repo/review/policies/ungoverned.ts';
import {
  explainUnplacedCluster,
  isFromOwnNode,
  joinPeers,
  noteForbiddenRanges,
  withNameablePeer,
} from './outside.ts';

const READ_AS_DECLARED =
  "read as the ports that the callee's containers declare, which is narrower: check that it listens on no other";

/** What the policies allow between two sets of pods on one port, and a grant may say. */
export interface AllowedCall extends Ends, GrantTerms {
  readonly protocol: Protocol;
  readonly port: number;
  /** The hand-written rules that it comes from. */
  readonly halves: Set<PolicyRule>;
  /** The existing grants on this port. */
  readonly granted: readonly AcceptedEntry[];
  /** Nothing gives the callee a default deny yet. */
  readonly isCalleeOpen: boolean;
  /** The caller needs no egress rule for it. */
  readonly isCallerOpen: boolean;
}

/** Why a rule is not carried over. */
export interface UnimportedRule extends Remark {
  /** The key of the call, where the cause is the call's and so is the same for both halves. */
  readonly call?: string;
}

interface FoundCalls {
  readonly calls: readonly AllowedCall[];
  readonly left: readonly UnimportedRule[];
  /** For each rule, where its grants would allow less than it does. */
  readonly narrowings: ReadonlyMap<PolicyRule, readonly Remark[]>;
}

/** The traffic in question that a grant can take over, and why the other rules gave none. */
export function findCalls(survey: Survey, canAddToCatalog: boolean): FoundCalls {
  const calls = new Map<string, AllowedCall>();
  const left: UnimportedRule[] = [];
  const narrowings = new Map<PolicyRule, Remark[]>();
  const verdicts = new Map<string, GrantTerms | NoTerms>();
  const judge = (match: RuleMatch): GrantTerms | NoTerms => {
    const text = describeEnds(match, survey.serviceLabel);
    const key = keyOfEnds(match) + JSON.stringify(match.decision.ports);
    const verdict = getOrAdd(verdicts, key, () => grantTermsForCall(match.decision, text));
    return termsForRule(match, verdict, text, survey);
  };

  for (const rule of rulesInQuestion(survey)) {
    if (isFromOwnNode(rule)) continue;
    const unnamed =
      explainUnplacedCluster(rule) ?? (canAddToCatalog ? undefined : survey.teams.explainUnrecorded(rule));
    const obstacle = unnamed === undefined ? rule.obstacle : remark(rule, 'peer', unnamed);
    if (obstacle) {
      left.push(obstacle);
      continue;
    }
    const matches = matchesToImport(matchesOf(rule, survey).filter(isPlaced));
    const isPaired = matches.some(({ facing }) => facing.length > 0);
    if (!isPlaced(rule)) left.push(explainOpenEnded(rule));
    else if (matches.length === 0) left.push(...explainNoMatch(rule));

    let hasUnpairedCalls = false;
    const notes = [...noteRoutes(rule), ...noteForbiddenRanges(rule)];
    for (const match of matches) {
      if (facesOnlyGrants(match)) {
        (keyOfEnds(match) === keyOfEnds(rule) ? left : notes).push(...warnRuleExceedsGrant(match, survey));
        continue;
      }
      const verdict = judge(match);
      if (!('cause' in verdict)) {
        const named = withNameablePeer(match, survey);
        if (typeof named === 'string') left.push(remark(rule, 'peer', named));
        else
          for (const call of callsByPort(named, verdict, survey))
            getOrAdd(calls, keyOfPort(call), () => call).halves.add(rule);
        if (hasTooManyPorts(match)) notes.push(remark(rule, 'port', READ_AS_DECLARED));
      } else if (isPaired && match.facing.length === 0) hasUnpairedCalls = true;
      else {
        const field = verdict.cause === 'requests' ? 'http' : 'peer';
        left.push({ ...remark(rule, field, verdict.why), call: keyOfEnds(match) });
      }
    }
    narrowings.set(rule, [...noteUnimportedAccess(rule, matches, hasUnpairedCalls, survey), ...notes]);
  }
  return { calls: joinPeers([...calls.values()], survey), left, narrowings };
}

/**
 * Halves that select by unrelated labels count only when nothing else faces the rule and the other side is
 * closed. All that the rule lets through is then for the pods that have both sets of labels.
 */
function matchesToImport(matches: readonly RuleMatch[]): readonly RuleMatch[] {
  const likely = matches.filter(({ isLikely }) => isLikely);
  return likely.every(({ facing, otherSide }) => facing.length === 0 && isClosed(otherSide))
    ? matches
    : likely;
}

function keyOfPort(call: AllowedCall): string {
  return `${keyOfEnds(call)} ${call.port}/${call.protocol}`;
}

function explainOpenEnded(rule: PolicyRule): Remark {
  const whose = peerOf(rule).namespace === undefined ? 'peers' : 'own pods';
  const message = `names no namespace for its ${whose}, so only the calls that the other side names get a grant: keep this rule`;
  return remark(rule, 'peer', message);
}

function explainNoMatch(rule: PolicyRule): Remark[] {
  if (rule.portName !== undefined) {
    const message = `the callee's workloads have no port named ${quote(rule.portName)}: correct the name`;
    return [remark(rule, 'port', message)];
  }
  const message =
    "no rule in the input lets these pods look it up through Cilium's DNS proxy, so this allows nothing: name that policy too";
  return listedIn(rule.callee, NAMES) ? [remark(rule, 'peer', message)] : [];
}

/** A rule whose other half is a grant's. Whether that grant was meant to be wider is for its owner to say. */
function warnRuleExceedsGrant(match: RuleMatch, { serviceLabel }: Survey): Remark[] {
  const ungranted = findUngrantedTraffic(match);
  if (!ungranted) return [];
  const message = `allows more than is granted from ${describeEnds(match, serviceLabel)} on ${ungranted.ports}${describeHowItPasses(match)}: add it to that grant if it is meant`;
  return [remark(match.own.rule, 'peer', message)];
}

/** A verdict is on all rules of a call together. This is what it means for one of them. */
function termsForRule(
  match: RuleMatch,
  verdict: GrantTerms | NoTerms,
  call: string,
  { network }: Survey,
): GrantTerms | NoTerms {
  const { own, facing, otherSide, callee } = match;
  const { portName, filter } = own.rule;
  if (portName !== undefined && !isSure(own))
    return {
      cause: 'other',
      why: `only the pods know which port ${quote(portName)} is: write its number, or pass --workloads`,
    };
  if ('cause' in verdict) {
    const by = otherSide.defaultDeny;
    if (verdict.cause !== 'closed' || !by) return verdict;
    const why = `${verdict.why} on ${describePorts(own.ports)}, so the default deny at ${placeOf(by)} stops it: unless a policy outside this input has the other half, add that or delete this rule`;
    return { ...verdict, why };
  }
  if (verdict.routes && !isGoverned(callee))
    return {
      cause: 'requests',
      why: "the callee is outside the cluster, so a grant's only policy here would open the whole port and void this HTTP rule: keep this rule",
    };
  if (intersectAll(scopesOf(filter?.requests ?? {}), scopesOf(verdict)).length === 0)
    return { cause: 'requests', why: `no ${otherSide.direction} rule allows ${call} for these requests` };

  const isDeclared = network.inventory
    .declaredPorts(callee)
    .some(({ port }) => own.ports.first <= port && port <= own.ports.last);
  if (!hasTooManyPorts(match) || isDeclared) return verdict;
  const ports = describePorts(commonPorts(own.ports, (facing[0] ?? own).ports) ?? own.ports);
  const remedy =
    isGoverned(callee) && network.inventory.workloads.length === 0 ? ', or pass --workloads' : '';
  return {
    cause: 'other',
    why: `both sides allow ${ports}, and a grant lists each one: name the ports in use${remedy}`,
  };
}

function hasTooManyPorts({ own, facing, decision }: RuleMatch): boolean {
  return [own, ...facing].every((other) => {
    const { first, last } = commonPorts(own.ports, other.ports) ?? decision.ports;
    return last - first >= MAX_IMPORTED_PORTS;
  });
}

function callsByPort(match: RuleMatch, terms: GrantTerms, { network }: Survey): AllowedCall[] {
  const { caller, callee, decision } = match;
  const { ports, egress, ingress, grantsOnPort: granted } = decision;
  const isCallerOpen = caller.namespace !== GATEWAY && isGoverned(caller) && !egress.allows.some(isSure);
  const isCalleeOpen = isGoverned(callee) && (!ingress.defaultDeny || !isSure(ingress.defaultDeny));
  const call = { caller, callee, ...terms, granted, isCallerOpen, isCalleeOpen };
  const numbersOf = (protocol: Protocol): number[] =>
    hasTooManyPorts(match)
      ? network.inventory
          .declaredPorts(callee)
          .flatMap((each) =>
            each.protocol === protocol && commonPorts(ports, onePort(each.port, protocol)) ? each.port : [],
          )
      : Array.from({ length: ports.last - ports.first + 1 }, (_, index) => ports.first + index);
  return ports.protocols.flatMap((protocol) =>
    numbersOf(protocol).map((port) => ({ ...call, protocol, port, halves: new Set<PolicyRule>() })),
  );
}

/** What a rule allows beyond the calls that the other side names. */
function noteUnimportedAccess(
  rule: PolicyRule,
  matches: readonly RuleMatch[],
  hasUnpairedCalls: boolean,
  { serviceLabel }: Survey,
): Remark[] {
  const joined = matches.find(({ isLikely }) => !isLikely);
  if (joined) {
    const message = `the two halves select by different labels, so the grant has both: check that the pods of ${describeEnds(joined, serviceLabel)} do`;
    return [remark(rule, 'peer', message)];
  }
  if (!hasUnpairedCalls) return [];
  const mayBeLive = matches.some(({ facing, otherSide }) => facing.length === 0 && !isClosed(otherSide));
  const warning = mayBeLive ? ', and others may be live, so keep this rule' : '';
  if (matches.some((match) => keyOfEnds(match) !== keyOfEnds(rule))) {
    const message = `allows ${describeEnds(rule, serviceLabel)}: only the services that the other half names get a grant`;
    return [remark(rule, 'peer', message + warning)];
  }
  const message = `allows ${describePorts(rule.ports)}: only those that the other half allows are granted`;
  return [remark(rule, 'port', message + warning)];
}

function noteRoutes(rule: PolicyRule): Remark[] {
  const requests = rule.filter?.requests;
  if (!requests?.isNarrowed) return [];
  const paths = unique(requests.routes.map(({ path }) => path));
  const shown =
    requests.routes.length === paths.length * ROUTE_METHODS.length
      ? `the ${ROUTE_METHODS.length} standard methods on ${paths.join(', ')}`
      : requests.routes.map(formatRoute).join(', ');
  return [remark(rule, 'http', `read as ${shown}, which is narrower`)];
}

/** A grant's ingress half brings default deny with it. */
export function noteOpenCallee(
  { callee, halves, isCalleeOpen }: AllowedCall,
  { serviceLabel }: Survey,
): Remark[] {
  const [rule] = halves;
  const message = `${describePods(callee, serviceLabel)} may have no default deny, so this call may be live with no ingress rule, and so may others: its first grant cuts off every caller that no rule lets in`;
  return isCalleeOpen && rule ? [remark(rule, 'peer', message)] : [];
}
