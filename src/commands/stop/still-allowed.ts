import { DEFAULT_SETTINGS } from '../../api/settings.ts';
import { unique, uniqueBy } from '../../base/collections.ts';
import { BASELINE_FIX, type EnforcedPolicies } from '../../cluster/enforced.ts';
import type { GeneratedObject } from '../../cluster/generated.ts';
import { liveFiles } from '../../cluster/object.ts';
import { describeEnds, describePorts } from '../../network/describe.ts';
import { restricts } from '../../network/enforcement.ts';
import { findLeftover } from '../../network/leftover.ts';
import { Network } from '../../network/network.ts';
import { keyOfEnds } from '../../network/pods.ts';
import { readPolicies } from '../../network/policies/read.ts';

/** Of the calls that `removed` allowed: those that a rule among `left` still lets through, and those that nothing restricts. */
export function stillAllowed(removed: readonly GeneratedObject[], left: EnforcedPolicies) {
  const network = Network.of({
    policies: removed.length > 0 ? left.files : [],
    // A Cilium that drops nothing is reported apart.
    cilium: { ...left.cilium, unenforcedBy: undefined },
    isComplete: true,
  });
  const callsOf = (objects: readonly GeneratedObject[]) => {
    const allows = readPolicies(liveFiles(objects)).rules.filter(({ denies }) => !denies);
    return uniqueBy(allows, (rule) => keyOfEnds(rule) + describePorts(rule.ports)).flatMap((rule) =>
      network.allowed(rule, rule.ports).map((decision) => ({
        decision,
        leftover: findLeftover(rule, decision),
        isRestricted: restricts(network, rule.direction, rule, [rule.ports]) !== false,
        call: describeEnds(rule, DEFAULT_SETTINGS.serviceLabel),
      })),
    );
  };
  // Where no rule has a say, the callee lacks a default deny, which has a warning of its own.
  const warnings = callsOf(removed).flatMap(({ decision, leftover, call }) =>
    leftover?.rule
      ? `${call} on ${describePorts(decision.ports)} ${leftover.text}: remove that rule to end the call`
      : [],
  );
  const unenforced = callsOf(left.failure ? [] : removed.filter(({ isAdditive }) => isAdditive))
    .filter(({ decision, isRestricted }) => decision.outcome === 'allowed' && !isRestricted)
    .map(
      ({ call }) =>
        `${call} still passes, since its grant was not enforced: ${BASELINE_FIX}, or deny the call in a policy`,
    );
  const unread =
    removed.length > 0 && left.failure
      ? `a policy that could not be read may still allow a call: ${left.failure.message}`
      : [];
  return { warnings: unique(warnings).sort().concat(unread), failures: unique(unenforced).sort() };
}
