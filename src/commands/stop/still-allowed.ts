import { DEFAULT_SETTINGS } from '../../api/settings.ts';
import { groupBy } from '../../base/collections.ts';
import type { EnforcedPolicies } from '../../cluster/enforced.ts';
import { liveFiles, type LiveObject } from '../../cluster/object.ts';
import { describeDoubts, describeEnds, describePorts, placeOf } from '../../network/describe.ts';
import { keyOfEnds, Network, type Span } from '../../network/network.ts';
import { readPolicies } from '../../network/policies/read.ts';
import { decide } from '../../network/verdict.ts';

/** A warning for each call that `removed` allowed, and that a rule among `left` still lets through. */
export function stillAllowed(removed: readonly LiveObject[], left: EnforcedPolicies): string[] {
  const allows = readPolicies(liveFiles(removed)).rules.filter(({ denies }) => !denies);
  if (allows.length === 0) return [];
  const network = new Network({ files: left.files, isComplete: true });
  const calls = groupBy(allows, (rule) => keyOfEnds(rule) + describePorts(rule.ports));
  const warnings = [...calls.values()].flatMap(([call]) =>
    network
      .spansOf(call, call.ports)
      .flatMap((span) => warnOf(span, describeEnds(call, DEFAULT_SETTINGS.serviceLabel))),
  );
  const unread = left.failure && `a policy that could not be read may still allow a call: ${left.failure}`;
  return [...new Set(warnings)].sort().concat(unread ?? []);
}

function warnOf({ ingress, egress, ports }: Span, call: string): string[] {
  const verdicts = [decide(ingress), decide(egress)];
  if (verdicts.some(({ verdict }) => verdict === 'denied')) return [];
  // Where no rule has a say, the callee lacks a default deny, which has a warning of its own.
  const by = [ingress, egress]
    .map((side) => decide({ ...side, denies: [] }))
    .find(({ cause }) => cause === 'allow')?.by;
  if (!by) return [];
  const doubts = verdicts.flatMap((each) => each.doubts);
  const state =
    doubts.length > 0 ? `may still be allowed (depending on ${describeDoubts(doubts)})` : 'is still allowed';
  return [
    `${call} on ${describePorts(ports)} ${state} by the rule at ${placeOf(by)}: remove that rule to end the call`,
  ];
}
