import { getOrAdd } from '../../../base/collections.ts';
import type { Decision, RuleHit, Side } from '../../../network/decision.ts';
import type { Network } from '../../../network/network.ts';
import { keyOfEnds, reachesOutside, type Ends } from '../../../network/pods.ts';
import { commonPorts, type PolicyRule } from '../../../network/policies/policy-rule.ts';
import { Planner, type PlanContext } from '../../plan/planner.ts';
import { Teams } from './teams.ts';

/** Hand-written policies beside the grants, ready to be asked about. */
export interface Survey {
  readonly network: Network;
  readonly teams: Teams;
  readonly planner: Planner;
  readonly serviceLabel: string;
  /** The files whose rules are in question. Without it, all are. */
  readonly only?: ReadonlySet<string>;
}

/** One call that an allow takes part in, on ports that every rule treats alike. */
export interface RuleMatch extends Ends {
  readonly decision: Decision;
  readonly own: RuleHit;
  readonly otherSide: Side;
  /** The other side's allows that name this call. With none, the rule has no counterpart here. */
  readonly facing: readonly RuleHit[];
  /** False where only a pod with two unrelated labels would make the call. */
  readonly isLikely: boolean;
}

/** `network` has the context's grants. */
export function surveyPolicies(context: PlanContext, network: Network): Survey {
  const { parties, settings } = context.facts;
  const planner = new Planner(context, network);
  return { network, planner, teams: new Teams(parties, settings), serviceLabel: settings.serviceLabel };
}

/** The allows that a grant could replace. A copy of a rendered policy outlives its grant, even inside one team. */
export function crossingRules({ network, teams, only }: Survey): PolicyRule[] {
  return network.policies.rules.filter(
    (rule) =>
      (only?.has(rule.document.file) ?? true) &&
      !rule.denies &&
      !reachesOutside(rule) &&
      (rule.origin === 'rendered' || (rule.origin === 'hand-written' && teams.isCrossing(rule, rule.ports))),
  );
}

/** The call that a rule names by itself, and the narrower ones that it names together with the other side. */
export function matchesOf(rule: PolicyRule, { network, teams }: Survey): RuleMatch[] {
  const { caller, callee, direction } = rule;
  const whole = { caller, callee, isLikely: true, facing: new Set<PolicyRule>() };
  const calls = new Map([[keyOfEnds(rule), whole]]);
  for (const other of network.rulesFacing(rule)) {
    if (other.denies || other.origin === 'unread') continue;
    if (!commonPorts(rule.ports, other.ports)) continue;
    const from = network.inventory.meet(caller, other.caller);
    const to = from && network.inventory.meet(callee, other.callee);
    if (!from || !to) continue;
    const call = { caller: from.pods, callee: to.pods, isLikely: from.isLikely && to.isLikely };
    getOrAdd(calls, keyOfEnds(call), () => ({ ...call, facing: new Set<PolicyRule>() })).facing.add(other);
  }

  // A rule for one namespace settles nothing about a call from any. It has a narrower call of its own here.
  return [...calls.values()].flatMap((call) =>
    network.decideByPort({ ...call, ports: rule.ports }, 'whole').flatMap((decision) => {
      const own = decision[direction].allows.find((hit) => hit.rule === rule);
      const otherSide = decision[direction === 'egress' ? 'ingress' : 'egress'];
      const facing = otherSide.allows.filter((hit) => call.facing.has(hit.rule));
      if (!own || (call !== whole && facing.length === 0)) return [];
      const isOurs = rule.origin === 'rendered' || teams.isCrossing(call, facing[0]?.ports ?? own.ports);
      return isOurs ? [{ ...call, decision, own, otherSide, facing }] : [];
    }),
  );
}
