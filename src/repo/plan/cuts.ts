import { getOrAdd, groupBy } from '../../base/collections.ts';
import type { GrantEntry } from '../../grant/entry.ts';
import { selectorKey } from '../../grant/parties/party.ts';
import { findCut, type Cut, type KnownCall } from '../../network/cuts.ts';
import { adviseOnCut, describeIsolated } from '../../network/describe-cuts.ts';
import { isIsolating, isolationOfGrant } from '../../network/grant-rules.ts';
import { findNeededCuts } from '../../network/needed-calls.ts';
import type { Network } from '../../network/network.ts';
import { includesPods } from '../../network/pods.ts';
import type { Isolation } from '../../network/policies/policy-rule.ts';
import type { Draft, Need, PlanContext } from './planner.ts';

/**
 * The drafts, with an objection on each that closes its target to a call that is known. Drafts allow each other's
 * calls, so they are judged together, and again whenever one drops out.
 */
export function objectToCuts<Wanted extends Need>(
  drafts: readonly Draft<Wanted>[],
  { entries, facts }: PlanContext,
  network: Network,
  logged: readonly KnownCall[],
): Draft<Wanted>[] {
  const judged = [...drafts];
  if (!drafts.some(({ entry }) => isIsolating(entry))) return judged;
  const base = network.withoutAssumedDeny(entries);
  const loggedIn = groupBy(logged, ({ callee }) => callee.namespace);
  const settled = new Set<GrantEntry>();
  for (let hasDropped = true; hasDropped;) {
    hasDropped = false;
    const kept = judged.filter(({ refusals }) => refusals.length === 0).map(({ entry }) => entry);
    const head = network.withoutAssumedDeny([...entries, ...kept]);
    const cutsByTarget = new Map<string, Cut[]>();
    const cutsOf = (isolation: Isolation): Cut[] => {
      const { pods } = isolation;
      if (base.isSurelyClosed('ingress', pods)) return [];
      const own = (loggedIn.get(pods.namespace) ?? []).filter(({ callee }) => includesPods(pods, callee));
      return [
        ...own.flatMap((call) => findCut({ ...call, hidesRequests: false }, base, head, ['ingress']) ?? []),
        ...findNeededCuts([isolation], base, head, facts.settings),
      ];
    };
    for (const [index, draft] of judged.entries()) {
      const { entry, need, refusals, objections } = draft;
      if (refusals.length > 0 || settled.has(entry) || !isIsolating(entry)) continue;
      const isolation = isolationOfGrant(entry);
      const [cut, ...others] = getOrAdd(cutsByTarget, selectorKey(entry.target), () => cutsOf(isolation));
      if (!cut) continue;
      const fact = describeIsolated(cut, others.length, isolation);
      const objection = {
        reason: 'Isolates',
        fact,
        message: `${fact}: ${adviseOnCut(cut, facts.settings)}`,
        entry,
      } as const;
      judged[index] = {
        ...draft,
        objections: [...objections, objection],
        refusals: need.name === undefined ? [objection] : [],
      };
      settled.add(entry);
      hasDropped ||= need.name === undefined;
    }
  }
  return judged;
}
