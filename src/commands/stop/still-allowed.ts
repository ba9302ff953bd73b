import { DEFAULT_SETTINGS } from '../../api/settings.ts';
import { groupBy, unique } from '../../base/collections.ts';
import type { EnforcedPolicies } from '../../cluster/enforced.ts';
import { liveFiles, type LiveObject } from '../../cluster/object.ts';
import { isSure, type Decision } from '../../network/decision.ts';
import { describeEnds, describePorts, describeProviso, placeOfRule } from '../../network/describe.ts';
import { Network } from '../../network/network.ts';
import { keyOfEnds } from '../../network/pods.ts';
import { readPolicies } from '../../network/policies/read.ts';

/** A warning for each call that `removed` allowed, and that a rule among `left` still lets through. */
export function stillAllowed(removed: readonly LiveObject[], left: EnforcedPolicies): string[] {
  const allows = readPolicies(liveFiles(removed)).rules.filter(({ denies }) => !denies);
  if (allows.length === 0) return [];
  const network = Network.of({ policies: left.files, isComplete: true });
  const calls = groupBy(allows, (rule) => keyOfEnds(rule) + describePorts(rule.ports));
  const warnings = [...calls.values()].flatMap(([call]) =>
    network
      .allowed(call, call.ports)
      .flatMap((decision) => warnOf(decision, describeEnds(call, DEFAULT_SETTINGS.serviceLabel))),
  );
  const unread =
    left.failure && `a policy that could not be read may still allow a call: ${left.failure.message}`;
  return unique(warnings)
    .sort()
    .concat(unread ?? []);
}

function warnOf({ outcome, ingress, egress, ports }: Decision, call: string): string[] {
  // Where no rule has a say, the callee lacks a default deny, which has a warning of its own.
  const allows = [ingress, egress].flatMap(
    (side) => side.allows.find(isSure) ?? (side.defaultDeny ? side.allows : []),
  );
  if (!allows[0]) return [];
  const doubts = [...ingress.doubts, ...egress.doubts];
  const state =
    outcome === 'allowed' ? 'is still allowed' : `may still be allowed${describeProviso({ doubts })}`;
  return [
    `${call} on ${describePorts(ports)} ${state} by the rule at ${placeOfRule(allows[0].rule)}: remove that rule to end the call`,
  ];
}
