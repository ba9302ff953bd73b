import type { Settings } from '../../api/settings.ts';
import { POLICY_TYPE } from '../../cilium/policies.ts';
import { liveFiles } from '../../cilium/read/live.ts';
import { documentsOf } from '../../document/source.ts';
import { textAt } from '../../document/value.ts';
import { isAcceptedWarning } from '../../gate/accepted-warnings.ts';
import { reviewPolicies } from '../../migration/policy-review.ts';
import type { Facts } from '../../rules/facts.ts';
import { grantNameOf } from '../generated.ts';
import { together, type Reading } from '../reading.ts';
import { isSwitchedOff } from './cilium.ts';
import { ifRead, type Diagnosis } from './finding.ts';
import type { Snapshot } from './snapshot.ts';
import type { LiveGrant } from './verdicts.ts';

/** The policies that Cilium enforces, and the Namespaces that they may select by. */
export function enforcedPolicies(snapshot: Snapshot): Reading {
  const { composed, clusterwidePolicies, networkPolicies, namespaces, ciliumConfigs } = snapshot;
  const unlessOff = (key: string, policies: Reading) => (isSwitchedOff(ciliumConfigs, key) ? [] : [policies]);
  return together([
    composed,
    namespaces,
    ...unlessOff('enable-cilium-clusterwide-network-policy', clusterwidePolicies),
    ...unlessOff('enable-k8s-networkpolicy', networkPolicies),
  ]);
}

export function withoutGenerated(policies: Reading): Reading {
  return {
    ...policies,
    items: policies.items.filter(
      (object) => grantNameOf(object) === undefined || textAt(object, 'kind') !== POLICY_TYPE.kind,
    ),
  };
}

/** What the cluster's other policies do beside its grants. */
export function checkOtherPolicies(
  live: readonly LiveGrant[],
  snapshot: Snapshot,
  facts: Facts,
  committed?: Settings,
): Diagnosis[] {
  // Without them every call between teams would seem to have no grant. That they are missing is reported elsewhere.
  if (!snapshot.grants.isServed || !snapshot.settings || live.some(({ gives }) => !gives)) return [];
  const others = withoutGenerated(enforcedPolicies(snapshot));
  const grants = live.flatMap(({ object, verdict, gives }) =>
    verdict && gives?.length
      ? documentsOf(liveFiles([object])).map((document) => ({ document, verdict }))
      : [],
  );
  return ifRead('the other policies are', [others], () => {
    const { findings } = reviewPolicies({ files: liveFiles(others.items), grants, facts, isComplete: true });
    return findings.filter((finding) => !committed || !isAcceptedWarning(finding, committed));
  });
}
