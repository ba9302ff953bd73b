import type { Settings } from '../../api/settings.ts';
import { unique } from '../../base/collections.ts';
import { enforcedPolicies, type EnforcedPolicies } from '../../cluster/enforced.ts';
import { isOurs } from '../../cluster/generated.ts';
import type { GrantEntry } from '../../grant/entry.ts';
import type { Facts } from '../../grant/facts.ts';
import { placeOf } from '../../network/describe.ts';
import { Network } from '../../network/network.ts';
import { findShadowsAmong } from '../../network/shadowing.ts';
import { findAcceptance } from '../../repo/review/accepted-warnings.ts';
import { reviewPolicies } from '../../repo/review/policies/review.ts';
import { reportShadowedGrants } from '../../repo/review/shadowed.ts';
import { notChecked, type Diagnosis } from './finding.ts';
import type { ClusterSnapshot } from './snapshot.ts';

/** The policies that Cilium enforces, except those of the grants. */
export function otherPolicies(snapshot: ClusterSnapshot): EnforcedPolicies {
  const { composed, namespaces } = snapshot;
  const items = composed.items.filter((object) => !isOurs(object, snapshot.apiGroup));
  return enforcedPolicies(snapshot, { ...composed, items }, namespaces);
}

/** What the cluster's other policies do beside its grants. */
export function checkOtherPolicies(
  entries: readonly GrantEntry[],
  snapshot: ClusterSnapshot,
  facts: Facts,
  committed?: Settings,
): { findings: Diagnosis[]; notes: string[] } {
  const others = otherPolicies(snapshot);
  if (others.failure) return { findings: [notChecked('the other policies are', others.failure)], notes: [] };
  // A policy that may be enforced is reviewed as if it were, or a tenant's ConfigMap could hide it.
  const policies = others.files.map((file) => ({ ...file, doubt: undefined }));
  const network = Network.of({
    entries,
    policies,
    workloads: { workloads: snapshot.pods.items },
    cilium: others.cilium,
    isComplete: true,
  });
  const { findings, notes, unsettled } = reviewPolicies({ entries, facts }, network);
  const shadowed = reportShadowedGrants(findShadowsAmong(entries, network));
  const lines = [...notes, ...unsettled].map((note) => `${placeOf(note)}: ${note.message}`);
  return {
    findings: [...findings, ...shadowed].filter(
      (finding) => !committed || !findAcceptance(finding, committed),
    ),
    notes: unique(lines),
  };
}
