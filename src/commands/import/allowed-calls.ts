import type { Protocol } from '../../api/grant.ts';
import { formatRoute } from '../../api/route.ts';
import { quote } from '../../base/text.ts';
import { describeEnds, describePods, describePorts, placeOf, remark } from '../../network/describe.ts';
import { isSure, keyOfEnds, type RuleHit } from '../../network/network.ts';
import { getOrAdd, type Ends } from '../../network/pods-index.ts';
import { areAlike, GATEWAY } from '../../network/pods.ts';
import { ROUTE_METHODS } from '../../network/policies/http.ts';
import { commonPorts, peerOf, type PolicyRule, type Remark } from '../../network/policies/policy-rule.ts';
import { commonRoutes } from '../../network/policy-routes.ts';
import {
  crossingRules,
  isClosed,
  matchesOf,
  type Survey,
  type RuleMatch,
} from '../../repo/review/policies/survey.ts';
import { explainHow, findUngrantedTraffic } from '../../repo/review/policies/ungoverned.ts';
import { grantTermsForCall, type GrantTerms, type Refusal } from './carry.ts';

/** Ten grants' worth. A wider range was never a list of ports that a service listens on. */
const MAX_RANGE = 400;

/** What the policies allow between two sets of pods on one port, and a grant may say. */
export interface AllowedCall extends Ends, GrantTerms {
  readonly protocol: Protocol;
  readonly port: number;
  /** The hand-written rules that it comes from. */
  readonly halves: Set<PolicyRule>;
  /** The ingress rules of the grants that already cover this port. */
  readonly granted: readonly PolicyRule[];
  /** The ingress rules of the grants that limit some of this call to routes. */
  readonly routed: readonly PolicyRule[];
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

export interface FoundCalls {
  readonly calls: readonly AllowedCall[];
  readonly left: readonly UnimportedRule[];
  /** For each rule, where its grants would allow less than it does. */
  readonly narrowings: ReadonlyMap<PolicyRule, readonly Remark[]>;
}

/** The traffic between teams that a grant can take over, and why the other rules gave none. */
export function findCalls(survey: Survey, canAddToCatalog: boolean): FoundCalls {
  const calls = new Map<string, AllowedCall>();
  const left: UnimportedRule[] = [];
  const narrowings = new Map<PolicyRule, Remark[]>();
  const verdicts = new Map<string, GrantTerms | Refusal>();
  const judge = (use: RuleMatch): GrantTerms | Refusal => {
    const text = describeEnds(use, survey.serviceLabel);
    const key = keyOfEnds(use) + JSON.stringify(use.span.ports);
    return forRule(
      use,
      getOrAdd(verdicts, key, () => grantTermsForCall(use.span, text)),
      text,
    );
  };

  for (const rule of crossingRules(survey)) {
    const unrecorded = canAddToCatalog ? undefined : survey.teams.explainUnrecorded(rule);
    const obstacle = unrecorded === undefined ? rule.obstacle : remark(rule, 'peer', unrecorded);
    if (obstacle) {
      left.push(obstacle);
      continue;
    }
    const isOpenEnded = !isPlaced(rule);
    if (isOpenEnded) left.push(remark(rule, 'peer', explainOpenEnded(rule)));
    const uses = usesToCarry(matchesOf(rule, survey).filter(isPlaced));
    const isPaired = uses.some(({ facing }) => facing.length > 0);
    if (uses.length === 0 && !isOpenEnded && rule.portName !== undefined)
      left.push(
        remark(
          rule,
          'port',
          `the callee's workloads have no port named ${quote(rule.portName)}: correct the name`,
        ),
      );

    const rest: Refusal[] = [];
    const notes = noteRoutes(rule);
    for (const use of uses) {
      if (use.facing.length > 0 && use.facing.every((hit) => hit.rule.origin === 'grant')) {
        (keyOfEnds(use) === keyOfEnds(rule) ? left : notes).push(...warnRuleExceedsGrant(use, survey));
        continue;
      }
      const verdict = judge(use);
      if (!('cause' in verdict))
        for (const call of callsOf(use, verdict))
          getOrAdd(calls, keyOfPort(call), () => call).halves.add(rule);
      else if (isPaired && use.facing.length === 0) rest.push(verdict);
      else
        left.push({
          ...remark(rule, verdict.cause === 'requests' ? 'http' : 'peer', verdict.why),
          call: keyOfEnds(use),
        });
    }
    narrowings.set(rule, [...noteUnimportedAccess(rule, uses, rest, survey), ...notes]);
  }
  return { calls: [...calls.values()], left, narrowings };
}

/**
 * Halves that select by unrelated labels count only when nothing else faces the rule and the other side is
 * closed. All that the rule lets through is then for the pods that have both sets of labels.
 */
function usesToCarry(uses: readonly RuleMatch[]): readonly RuleMatch[] {
  const likely = uses.filter(({ isLikely }) => isLikely);
  return likely.every(({ facing, otherSide }) => facing.length === 0 && isClosed(otherSide)) ? uses : likely;
}

function isPlaced({ caller, callee }: Ends): boolean {
  return caller.namespace !== undefined && callee.namespace !== undefined;
}

function keyOfPort(call: AllowedCall): string {
  return `${keyOfEnds(call)} ${call.port}/${call.protocol}`;
}

function explainOpenEnded(rule: PolicyRule): string {
  const whose = peerOf(rule).namespace === undefined ? 'peers' : 'own pods';
  return `names no namespace for its ${whose}, so only the calls that the other side names get a grant: keep this rule`;
}

/** A rule whose other half is a grant's. Whether that grant was meant to be wider is for its owner to say. */
function warnRuleExceedsGrant(use: RuleMatch, { serviceLabel }: Survey): Remark[] {
  const gap = findUngrantedTraffic(use);
  if (!gap) return [];
  const message = `allows more than is granted from ${describeEnds(use, serviceLabel)} on ${gap.ports}${explainHow(use)}: add it to that grant if it is meant`;
  return [remark(use.own.rule, 'peer', message)];
}

/** A verdict is on all rules of a call together. This is what it means for one of them. */
function forRule(
  { own, facing, otherSide, span }: RuleMatch,
  verdict: GrantTerms | Refusal,
  call: string,
): GrantTerms | Refusal {
  const { portName, filter } = own.rule;
  if (portName !== undefined && !isSure(own))
    return {
      cause: 'unknown',
      why: `only the pods know which port ${quote(portName)} is: write its number, or pass --workloads`,
    };
  if ('cause' in verdict) {
    const by = otherSide.defaultDeny?.isolation;
    if (verdict.cause !== 'closed' || !by) return verdict;
    const why = `${verdict.why} on ${describePorts(own.ports)}, so the default deny at ${placeOf(by)} stops it: unless a policy outside this input has the other half, add that or delete this rule`;
    return { ...verdict, why };
  }
  if (commonRoutes(filter?.requests?.routes, verdict.routes)?.length === 0)
    return {
      cause: 'requests',
      why: `a lone half: no ${otherSide.direction} rule allows ${call} for these requests`,
    };

  const isNarrow = (other: RuleHit): boolean => {
    const { first, last } = commonPorts(own.ports, other.ports) ?? span.ports;
    return last - first < MAX_RANGE;
  };
  if ([own, ...facing].some(isNarrow)) return verdict;
  const ports = describePorts(commonPorts(own.ports, (facing[0] ?? own).ports) ?? own.ports);
  return {
    cause: 'unknown',
    why: `both sides allow ${ports}, and a grant lists each one: name the ports in use`,
  };
}

function callsOf(
  { caller, callee, span: { ports, egress, ingress } }: RuleMatch,
  carried: GrantTerms,
): AllowedCall[] {
  const granted = ingress.allows
    .filter((hit) => hit.rule.origin === 'grant' && isSure(hit))
    .map(({ rule }) => rule);
  const call = {
    caller,
    callee,
    ...carried,
    granted,
    routed: ingress.allows
      .map(({ rule }) => rule)
      .filter((rule) => rule.origin === 'grant' && rule.filter)
      .filter((rule) => areAlike(rule.caller, caller) && areAlike(rule.callee, callee)),
    isCallerOpen: caller.namespace !== GATEWAY && !egress.allows.some(isSure),
    isCalleeOpen: !ingress.defaultDeny || !isSure(ingress.defaultDeny),
  };
  return ports.protocols.flatMap((protocol) =>
    Array.from({ length: ports.last - ports.first + 1 }, (_, index) => ({
      ...call,
      protocol,
      port: ports.first + index,
      halves: new Set<PolicyRule>(),
    })),
  );
}

/** What a rule allows beyond the calls that the other side names. */
function noteUnimportedAccess(
  rule: PolicyRule,
  uses: readonly RuleMatch[],
  rest: readonly Refusal[],
  { serviceLabel }: Survey,
): Remark[] {
  const joined = uses.find(({ isLikely }) => !isLikely);
  if (joined) {
    const message = `the two halves select by different labels, so the grant has both: check that the pods of ${describeEnds(joined, serviceLabel)} do`;
    return [remark(rule, 'peer', message)];
  }
  if (rest.length === 0) return [];
  const mayBeLive = uses.some(({ facing, otherSide }) => facing.length === 0 && !isClosed(otherSide));
  const warning = mayBeLive ? ', and others may be live, so keep this rule' : '';
  if (uses.some((use) => keyOfEnds(use) !== keyOfEnds(rule))) {
    const message = `allows ${describeEnds(rule, serviceLabel)}: only the services that the other half names get a grant`;
    return [remark(rule, 'peer', message + warning)];
  }
  const message = `allows ${describePorts(rule.ports)}: only those that the other half allows are granted`;
  return [remark(rule, 'port', message + warning)];
}

function noteRoutes(rule: PolicyRule): Remark[] {
  const requests = rule.filter?.requests;
  if (!requests?.isNarrowed) return [];
  const paths = [...new Set(requests.routes.map(({ path }) => path))];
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
