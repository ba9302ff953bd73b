import { catalogKind, ceilingKind, resourceName } from '../../api/kinds.ts';
import { count } from '../../base/text.ts';
import { liveDocument } from '../../cluster/object.ts';
import { isAccepted, toEntry } from '../../grant/entry.ts';
import type { Workspace } from '../../repo/workspace.ts';
import { scaleCommand } from './crossplane.ts';
import { diagnosis, type Diagnosis } from './finding.ts';
import { liveFacts, type JudgedGrant } from './grants.ts';
import type { ClusterSnapshot } from './snapshot.ts';

/** Over a package, the manifests would fight its manager, and may name a Function that no registry has. */
function howToApply({ parts }: ClusterSnapshot): string {
  const owners = parts.flatMap(({ live }) => live.items).flatMap((object) => object.owners);
  return owners.some(({ kind }) => kind === 'ConfigurationRevision')
    ? 'build the package from the gitops directory, and apply its install directory. The XRD and the Composition change only with a new tag'
    : 'apply the output of servicegrant manifests, run in the gitops directory';
}

/** What keeps a repair from withdrawing a live policy, or from bringing back one that was stopped. */
export function planRecovery(
  snapshot: ClusterSnapshot,
  grants: readonly JudgedGrant[],
  now: number,
  committed?: Workspace,
) {
  const { composed, ceilings, entries, settings, apiGroup, crossplane } = snapshot;
  const apply = howToApply(snapshot);
  const inGit = new Map(committed?.entries.map((entry) => [entry.name, entry]));
  const withObjects = new Set(composed.items.map(({ grantName }) => grantName));
  const cut = grants.filter(
    ({ name, entry, conditions, isTerminating }) =>
      conditions.Synced &&
      !isTerminating &&
      !withObjects.has(name) &&
      !entry?.refusal &&
      !inGit.get(name)?.refusal,
  );
  const stopAgain = cut.map(
    ({ name }) => `if a stop had cut ${name}, which has no policies, run servicegrant stop --grant ${name}`,
  );

  const lost = [
    ...(ceilings.isServed === false ? [ceilingKind(apiGroup)] : []),
    ...(entries.isServed === false && settings?.catalog ? [catalogKind(apiGroup)] : []),
  ];
  const steps = [
    'is missing, and would come back empty, which lifts every stop or withdraws every policy. In this order:',
    `run ${scaleCommand(snapshot, 0)}`,
    'wait until its pods are gone, and keep GitOps from starting them',
    apply,
    'sync, until the ceilings and entries are back',
    ...(ceilings.isServed === false ? stopAgain : []),
    `run ${scaleCommand(snapshot, Math.max(1, crossplane.items.length))}`,
  ];
  const findings = (grants.length > 0 ? lost : []).map((kind): Diagnosis =>
    diagnosis(
      { kind: 'CustomResourceDefinition', name: resourceName(kind) },
      'NotInstalled',
      steps.join('\n'),
    ),
  );

  const facts = committed && liveFacts({ ...snapshot, settings: committed.platform.settings }, now);
  const atRisk = grants.filter((grant) => {
    const isLive =
      withObjects.has(grant.name) && grant.resources?.length && inGit.get(grant.name)?.state === 'Accepted';
    return facts && isLive && !isAccepted(toEntry(liveDocument(grant), facts));
  });
  const howToInstall =
    atRisk.length > 0
      ? `git's settings would withdraw ${count(atRisk.length, 'live grant')}, so first sync the catalog and the environments, and then ${apply}`
      : apply;
  return { findings, stopAgain, howToInstall };
}
