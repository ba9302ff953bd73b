import { getOrAdd, uniqueBy } from '../../../base/collections.ts';
import { textAt } from '../../../base/value.ts';
import type { Decision, RuleHit, Side } from '../../../network/decision.ts';
import type { Network } from '../../../network/network.ts';
import { isGoverned, keyOfEnds, type Ends } from '../../../network/pods.ts';
import {
  commonPorts,
  isWritten,
  peerOf,
  type PolicyRule,
  type Ports,
} from '../../../network/policies/policy-rule.ts';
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
  /** Which calls are in question beside those between teams. */
  readonly withinTeams?: boolean;
  readonly outside?: boolean;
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

/** Whether the other side lets the call through by a grant's half, and by nothing else. */
export function facesOnlyGrants({ facing }: RuleMatch): boolean {
  return facing.length > 0 && facing.every(({ rule }) => rule.entry);
}

/** `network` has the context's grants. */
export function surveyPolicies(context: PlanContext, network: Network): Survey {
  const { parties, settings } = context.facts;
  const planner = new Planner(context, network);
  return { network, planner, teams: new Teams(parties, settings), serviceLabel: settings.serviceLabel };
}

/** The allows that a grant could replace. A copy of a rendered policy outlives its grant, even inside one team. */
export function rulesInQuestion(survey: Survey): PolicyRule[] {
  return survey.network.policies.rules.filter(
    (rule) =>
      (survey.only?.has(rule.document.file) ?? true) &&
      !rule.denies &&
      isInQuestion(rule, rule, rule.ports, survey),
  );
}

function isInQuestion(rule: PolicyRule, call: Ends, ports: Ports, survey: Survey): boolean {
  const { teams, withinTeams, outside = false } = survey;
  if (!isWritten(rule)) return false;
  if (isGoverned(peerOf(rule)))
    return rule.origin === 'rendered' || teams.needsGrant(call, ports, withinTeams);
  // Such an entity takes in the nodes too, but is written for the pods.
  const isForPods = /^cluster/.test(textAt(rule.document.value, ...rule.at.peer) ?? '');
  return outside && !isForPods && rule.filter?.also !== 'dns';
}

/** The call that a rule names by itself, and the narrower ones that it names together with the other side. */
export function matchesOf(rule: PolicyRule, survey: Survey): RuleMatch[] {
  const { network } = survey;
  const { caller, callee, direction } = rule;
  const whole = { caller, callee, isLikely: true, facing: new Set<PolicyRule>() };
  const calls = new Map([[keyOfEnds(rule), whole]]);
  const isAway = !isGoverned(peerOf(rule));
  // Only import looks for the namespaces of a rule that names none.
  const placed = survey.only
    ? network.inventory
        .placesOf(caller)
        .flatMap((from) => network.inventory.placesOf(callee).map((to) => ({ caller: from, callee: to })))
    : [];
  for (const ends of uniqueBy([{ caller, callee }, ...placed], keyOfEnds)) {
    if (isAway) getOrAdd(calls, keyOfEnds(ends), () => ({ ...whole, ...ends }));
    for (const other of isAway ? [] : network.rulesFacing({ ...rule, ...ends })) {
      if (other.denies || other.origin === 'unread' || !isGoverned(other.caller) || !isGoverned(other.callee))
        continue;
      if (!commonPorts(rule.ports, other.ports)) continue;
      const from = network.inventory.meet(ends.caller, other.caller);
      const to = from && network.inventory.meet(ends.callee, other.callee);
      if (!from || !to) continue;
      const call = { caller: from.pods, callee: to.pods, isLikely: from.isLikely && to.isLikely };
      getOrAdd(calls, keyOfEnds(call), () => ({ ...call, facing: new Set<PolicyRule>() })).facing.add(other);
    }
  }

  // A rule for one namespace settles nothing about a call from any. It has a narrower call of its own here.
  return [...calls.values()].flatMap((call) =>
    network.decideByPort({ ...call, ports: rule.ports }, 'whole').flatMap((decision) => {
      const own = decision[direction].allows.find((hit) => hit.rule === rule);
      const otherSide = decision[direction === 'egress' ? 'ingress' : 'egress'];
      const facing = otherSide.allows.filter((hit) => call.facing.has(hit.rule));
      if (!own || (call !== whole && !isAway && facing.length === 0)) return [];
      const isOurs = isInQuestion(rule, call, facing[0]?.ports ?? own.ports, survey);
      return isOurs ? [{ ...call, decision, own, otherSide, facing }] : [];
    }),
  );
}
