import { DEFAULT_SETTINGS } from '../../api/settings.ts';
import { unique, uniqueBy } from '../../base/collections.ts';
import { BASELINE_FIX, liveNetwork, type EnforcedPolicies } from '../../cluster/enforced.ts';
import type { GeneratedObject } from '../../cluster/generated.ts';
import { liveFiles } from '../../cluster/object.ts';
import { describeEnds, describePorts } from '../../network/describe.ts';
import { restricts } from '../../network/enforcement.ts';
import { findLeftover } from '../../network/leftover.ts';
import { keyOfEnds } from '../../network/pods.ts';
import { readPolicies } from '../../network/policies/read.ts';
import { WHOLE_PORT } from '../../network/scopes.ts';
import type { Workload } from '../../network/workloads/read.ts';

/** Of the calls that `removed` allowed: those that a rule among `left` still lets through, and those that nothing restricts. */
export function stillAllowed(
  removed: readonly GeneratedObject[],
  left: EnforcedPolicies,
  pods: readonly Workload[],
) {
  // A Cilium that drops nothing is reported apart.
  const cilium = { ...left.cilium, unenforcedBy: undefined };
  const network = liveNetwork({ files: removed.length > 0 ? left.files : [], cilium }, pods);
  const callsOf = (objects: readonly GeneratedObject[]) => {
    const allows = readPolicies(liveFiles(objects)).rules.filter(({ denies }) => !denies);
    return uniqueBy(allows, (rule) => keyOfEnds(rule) + describePorts(rule.ports)).flatMap((rule) =>
      network.allowed(rule, rule.ports).map((decision) => ({
        decision,
        leftover: findLeftover(rule, decision, [WHOLE_PORT], []),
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
