import type { Settings } from '../../api/settings.ts';
import { enforcedPolicies, type EnforcedPolicies } from '../../cluster/enforced.ts';
import { isOurs } from '../../cluster/generated.ts';
import type { GrantEntry } from '../../grant/entry.ts';
import type { Facts } from '../../grant/facts.ts';
import { placeOf } from '../../network/describe.ts';
import { isAcceptedWarning } from '../../repo/review/accepted-warnings.ts';
import { reviewPolicies } from '../../repo/review/policies/review.ts';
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
  grants: readonly GrantEntry[],
  snapshot: ClusterSnapshot,
  facts: Facts,
  committed?: Settings,
): { findings: Diagnosis[]; notes: string[] } {
  const others = otherPolicies(snapshot);
  if (others.failure !== undefined)
    return { findings: [notChecked('the other policies are', others.failure)], notes: [] };
  const { findings, notes } = reviewPolicies({
    // A policy that may be enforced is reviewed as if it were, or a tenant's ConfigMap could hide it.
    files: others.files.map((file) => ({ ...file, doubt: undefined })),
    grants,
    facts,
    workloads: { workloads: snapshot.pods.items, namespaces: new Map() },
    isComplete: true,
  });
  // The running pods are the workloads here, and doctor has no such option.
  const lines = notes.map((note) => `${placeOf(note)}: ${note.message.replace(/: pass --workloads.*/, '')}`);
  return {
    findings: findings.filter((finding) => !committed || !isAcceptedWarning(finding, committed)),
    notes: [...new Set(lines)],
  };
}
