import { compareText, count } from '../../base/text.ts';
import { countBySeverity } from '../../cli/output/findings-text.ts';
import type { Cluster } from '../../cluster/client.ts';
import { enforcedPolicies, warnOfOpenCallees } from '../../cluster/enforced.ts';
import type { GeneratedObject } from '../../cluster/generated.ts';
import { formatId, withoutItems } from '../../cluster/object.ts';
import { deleteAll } from '../../cluster/requests.ts';
import { isAccepted } from '../../grant/entry.ts';
import { crossplaneUser } from '../../install/admission/authorship.ts';
import type { Workspace } from '../../repo/workspace.ts';
import { checkCrossplane, checkFunctionRelease } from './crossplane.ts';
import { checkDrift } from './drift.ts';
import { CLUSTER, diagnosis, ifRead, type Diagnosis } from './finding.ts';
import { checkCeilings, checkGrants, checkLostParties, judgeGrants, liveFacts } from './grants.ts';
import { checkCilium, checkInstallation } from './installation.ts';
import { reviewObjects } from './objects.ts';
import { checkParties } from './parties.ts';
import { checkOtherPolicies } from './policies.ts';
import { planRecovery } from './recovery.ts';
import { takeSnapshot, type ClusterSnapshot } from './snapshot.ts';
import { checkSweep } from './sweep.ts';

interface Examination {
  readonly findings: readonly Diagnosis[];
  /** What the review of the other policies could not settle. */
  readonly notes: readonly string[];
  readonly grants: number;
  /** What `--remove-orphans` deletes. */
  readonly orphans: readonly GeneratedObject[];
}

interface ExamineOptions {
  readonly apiGroup: string;
  readonly now: number;
  /** The real time, whatever `--now` says. */
  readonly clock: number;
  readonly removeOrphans?: boolean;
  readonly committed?: Workspace;
}

/** Examines a cluster. With `removeOrphans` it deletes those, a line of `actions` for each, and examines it again. */
export async function examineCluster(
  cluster: Cluster,
  options: ExamineOptions,
): Promise<Examination & { actions: string[] }> {
  const { apiGroup, removeOrphans, committed } = options;
  const snapshot = await takeSnapshot(cluster, apiGroup, committed?.platform.settings);
  const before = examine(snapshot, options);
  if (!removeOrphans || before.orphans.length === 0) return { ...before, actions: [] };

  const failures = await deleteAll(cluster, before.orphans, { ifUnchanged: true });
  const deleted = before.orphans.filter((object) => !failures.has(object));
  const left = enforcedPolicies(snapshot, withoutItems(snapshot.composed, deleted), snapshot.namespaces);
  const actions = [
    ...deleted.map((object) => `deleted ${formatId(object)}`),
    ...[...failures].map(([object, why]) => `failed ${formatId(object)}: ${why}`),
    ...warnOfOpenCallees(deleted, left, snapshot.pods.items).map((warning) => `warning: ${warning}`),
  ];
  const after = await takeSnapshot(cluster, apiGroup, committed?.platform.settings);
  return { ...examine(after, options), actions };
}

/** Every finding on a cluster, in an order in which their fixes are safe: what is lost comes back before Crossplane acts. */
function examine(snapshot: ClusterSnapshot, { now, clock, committed }: ExamineOptions): Examination {
  const { parts, grants, ceilings, entries, environments, composed, apiGroup } = snapshot;
  const facts = liveFacts(snapshot, now);
  const acceptedInGit = committed && new Set(committed.entries.filter(isAccepted).map(({ name }) => name));
  const asCrossplane = `--as ${crossplaneUser(snapshot)}`;
  const judged = judgeGrants(snapshot, facts, acceptedInGit);
  const recovery = planRecovery(snapshot, judged, now, committed);
  const inForce = judged.flatMap(({ entry, resources }) =>
    entry && isAccepted(entry) && resources?.length ? [entry] : [],
  );
  const accepted = inForce.map(({ grant }) => grant);
  // With no list of the grants, every policy would look like an orphan.
  const review = grants.isServed
    ? reviewObjects(judged, composed.items, { apiGroup, asCrossplane, acceptedInGit })
    : undefined;
  const unserved = `no grant or policy is checked, because the cluster serves no grants in ${apiGroup}: install the XRD, or set the API group`;

  // With a grant unknown, calls between teams would seem to have none. The cause is reported elsewhere.
  const areGrantsKnown = grants.isServed && snapshot.settings && judged.every(({ resources }) => resources);
  const others = areGrantsKnown
    ? checkOtherPolicies(inForce, snapshot, facts, committed?.platform.settings)
    : { findings: [], notes: [] };
  const drift = committed && grants.isServed ? checkDrift(snapshot, committed) : [];
  const onGrants = [
    ...ifRead('the grants are', [grants], () =>
      grants.isServed ? checkGrants(judged, asCrossplane) : [diagnosis(CLUSTER, 'NotChecked', unserved)],
    ),
    ...ifRead('the ceilings are', [ceilings], () => checkCeilings(ceilings.items, apiGroup)),
    ...ifRead(
      'the catalog and the environments are',
      [...(facts.settings.catalog ? [entries] : []), environments],
      () => [],
    ),
    ...ifRead('the generated objects are', [composed], () => review?.findings ?? []),
    ...checkParties(accepted, snapshot),
    ...others.findings,
    ...drift,
  ];
  return {
    findings: [
      ...recovery.findings,
      ...checkLostParties(judged),
      ...checkInstallation(parts, committed !== undefined, recovery.howToInstall).filter(
        ({ file }) => !recovery.findings.some((lost) => lost.file === file),
      ),
      ...checkCrossplane(snapshot, clock, [
        ...(drift.length > 0
          ? ['first sync with no prune, so that it finds the ceilings and entries of git']
          : []),
        ...recovery.ifStoppedUnseen,
      ]),
      ...checkFunctionRelease(grants.items),
      ...checkSweep(parts, now),
      ...checkCilium(snapshot, accepted),
      ...onGrants.sort((left, right) => compareText(left.file, right.file)),
    ],
    notes: others.notes,
    grants: judged.length,
    orphans: composed.failure ? [] : (review?.orphans ?? []),
  };
}

export function doctorSummary({ findings, grants }: Examination, comparedWithGit: boolean): string {
  const unchecked = findings.some(({ reason }) => reason === 'NotChecked')
    ? ' Some of it was not checked.'
    : '';
  const git = comparedWithGit ? '' : ' To compare it with git, name the gitops directory.';
  return `Checked the cluster and its ${count(grants, 'grant')}: ${countBySeverity(findings)}.${unchecked}${git}\n`;
}
