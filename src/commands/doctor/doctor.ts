import { compareText } from '../../base/text.ts';
import type { Workspace } from '../../repo/workspace.ts';
import { checkCilium } from './cilium.ts';
import { checkDrift } from './drift.ts';
import { CLUSTER, diagnosis, ifRead, type Diagnosis } from './finding.ts';
import { checkCeilings, checkGrants } from './grants.ts';
import { checkInstallation } from './installation.ts';
import { reviewObjects } from './objects.ts';
import { checkParties } from './parties.ts';
import { checkOtherPolicies } from './policies.ts';
import type { ClusterSnapshot } from './snapshot.ts';
import { checkSweep } from './sweep.ts';
import { judgeLive, liveFacts } from './verdicts.ts';

export interface Examination {
  readonly findings: readonly Diagnosis[];
  /** What the review of the other policies could not settle. */
  readonly notes: readonly string[];
  readonly grants: number;
  /** What `--remove-orphans` deletes. */
  readonly orphans: readonly unknown[];
}

/** Every finding on a cluster, the installation's first. */
export function examine(snapshot: ClusterSnapshot, now: number, committed?: Workspace): Examination {
  const { parts, grants, ceilings, entries, environments, composed, ciliumConfigs, apiGroup } = snapshot;
  const facts = liveFacts(snapshot, now);
  const judged = judgeLive(snapshot, facts);
  const accepted = judged.flatMap(({ verdict, gives }) =>
    verdict?.outcome === 'accepted' && gives?.length ? [verdict.grant] : [],
  );
  // With no list of the grants, every policy would pass for an orphan.
  const review = grants.isServed ? reviewObjects(judged, composed.items, apiGroup) : undefined;
  const unserved = `no grant or policy is checked, because the cluster serves no grants in ${apiGroup}: install the XRD, or set the API group`;

  const others = checkOtherPolicies(judged, snapshot, facts, committed?.platform.settings);
  const onGrants = [
    ...ifRead('the grants are', [grants], () =>
      grants.isServed ? checkGrants(judged) : [diagnosis(CLUSTER, 'NotChecked', unserved)],
    ),
    ...ifRead('the ceilings are', [ceilings], () => checkCeilings(ceilings.items, apiGroup)),
    ...ifRead(
      'the catalog and the environments are',
      [...(facts.settings.catalog ? [entries] : []), environments],
      () => [],
    ),
    ...ifRead('the generated objects are', [composed], () => [...(review?.findings ?? [])]),
    ...checkParties(accepted, snapshot),
    ...others.findings,
    ...(committed && grants.isServed ? checkDrift(snapshot, committed) : []),
  ];
  return {
    findings: [
      ...checkInstallation(parts, committed !== undefined),
      ...checkSweep(parts, now),
      ...checkCilium(ciliumConfigs, accepted),
      ...onGrants.sort((left, right) => compareText(left.file, right.file)),
    ],
    notes: others.notes,
    grants: judged.length,
    orphans: composed.failure === undefined ? (review?.orphans ?? []) : [],
  };
}
