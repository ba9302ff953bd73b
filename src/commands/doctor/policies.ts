import type { Settings } from '../../api/settings.ts';
import { documentsOf } from '../../base/source.ts';
import { enforcedPolicies, type EnforcedPolicies } from '../../cluster/enforced.ts';
import { isOurs } from '../../cluster/generated.ts';
import { toEntry } from '../../grant/entry.ts';
import type { Facts } from '../../grant/facts.ts';
import { placeOf } from '../../network/describe.ts';
import { liveFiles } from '../../network/policies/live.ts';
import { readWorkloads } from '../../network/workloads/read.ts';
import { isAcceptedWarning } from '../../repo/review/accepted-warnings.ts';
import { reviewPolicies } from '../../repo/review/policies/review.ts';
import { notChecked, type Diagnosis } from './finding.ts';
import type { ClusterSnapshot } from './snapshot.ts';
import type { LiveGrant } from './verdicts.ts';

/** The policies that Cilium enforces, but for those of the grants. */
export function otherPolicies(snapshot: ClusterSnapshot): EnforcedPolicies {
  const { composed, namespaces } = snapshot;
  const items = composed.items.filter((object) => !isOurs(object, snapshot.apiGroup));
  return enforcedPolicies(snapshot, { ...composed, items }, namespaces);
}

/** What the cluster's other policies do beside its grants. */
export function checkOtherPolicies(
  live: readonly LiveGrant[],
  snapshot: ClusterSnapshot,
  facts: Facts,
  committed?: Settings,
): { findings: Diagnosis[]; notes: string[] } {
  // Without them every call between teams would seem to have no grant. That they are missing is reported elsewhere.
  if (!snapshot.grants.isServed || !snapshot.settings || live.some(({ gives }) => !gives))
    return { findings: [], notes: [] };
  const others = otherPolicies(snapshot);
  if (others.failure !== undefined)
    return { findings: [notChecked('the other policies are', others.failure)], notes: [] };
  const grants = live.flatMap(({ object, verdict, gives }) =>
    verdict && gives?.length
      ? documentsOf(liveFiles([object])).map((document) => toEntry(document, facts))
      : [],
  );
  const { findings, notes } = reviewPolicies({
    // A policy that may be enforced is reviewed as if it were, or a tenant's ConfigMap could hide it.
    files: others.files.map((file) => ({ ...file, doubt: undefined })),
    grants,
    facts,
    workloads: readWorkloads(liveFiles(snapshot.pods.items)),
    isComplete: true,
  });
  // The running pods have been asked already, and doctor has no such option.
  const lines = notes.map((note) => `${placeOf(note)}: ${note.message.replace(/: pass --workloads.*/, '')}`);
  return {
    findings: findings.filter((finding) => !committed || !isAcceptedWarning(finding, committed)),
    notes: [...new Set(lines)],
  };
}
