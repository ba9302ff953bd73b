import { catalogKind, ceilingKind, resourceName } from '../../api/kinds.ts';
import { unique } from '../../base/collections.ts';
import { count, listFew } from '../../base/text.ts';
import { textAt } from '../../base/value.ts';
import { liveDocument } from '../../cluster/object.ts';
import { stopFlag, stopsNamedIn, type Stop } from '../../cluster/stops.ts';
import { isAccepted, toEntry } from '../../grant/entry.ts';
import type { Workspace } from '../../repo/workspace.ts';
import { scaleCommand } from './crossplane.ts';
import { CLUSTER, diagnosis, type Diagnosis } from './finding.ts';
import { liveFacts, type JudgedGrant } from './grants.ts';
import type { ClusterSnapshot } from './snapshot.ts';

const STOP_REASONS = new Map<unknown, Stop['level']>([
  ['TeamDenied', 'team'],
  ['NamespaceDenied', 'namespace'],
  ['ServiceDenied', 'service'],
  ['GrantDenied', 'grant'],
]);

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
  const unrefused = grants.filter(
    ({ name, entry, isTerminating }) => !isTerminating && !entry?.refusal && !inGit.get(name)?.refusal,
  );
  const stopAgain = unique(unrefused.flatMap(howToStopAgain));
  const bare = unrefused.filter(
    (grant) =>
      grant.state !== 'Pending' && !withObjects.has(grant.name) && howToStopAgain(grant).length === 0,
  );
  const unseen = `${listFew(
    bare.map(({ name }) => name),
    5,
  )} has no policies: if a stop did that and its ceiling is gone, make that stop again first`;
  const ifStoppedUnseen = bare.length > 0 ? [unseen] : [];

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
    ...(ceilings.isServed === false ? [...stopAgain, ...ifStoppedUnseen] : []),
    `run ${scaleCommand(snapshot, Math.max(1, crossplane.items.length))}`,
  ];
  const findings = (grants.length > 0 ? lost : []).map((kind): Diagnosis =>
    diagnosis(
      { kind: 'CustomResourceDefinition', name: resourceName(kind) },
      'NotInstalled',
      steps.join('\n'),
    ),
  );

  if (ceilings.isServed && stopAgain.length > 0) {
    const message =
      'a stop that had cut some grants is gone, so their next reconcile gives their access back. Unless it was lifted on purpose:';
    findings.push(diagnosis(CLUSTER, 'StopLost', [message, ...stopAgain].join('\n')));
  }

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
  return { findings, ifStoppedUnseen, howToInstall };
}

/** The stops that a grant's status last showed. A failed reconcile keeps their level, and loses their names. */
function howToStopAgain({ name, value, conditions, teams }: JudgedGrant): string[] {
  const level = STOP_REASONS.get(textAt(value, 'status', 'reason'));
  if (!level) return [];
  const { status, message = '' } = conditions.Accepted ?? {};
  if (status === 'False')
    return stopsNamedIn(message).map((stop) => `run servicegrant stop ${stopFlag(stop)}`);
  const wider = `a ceiling had denied ${level === 'team' ? `team ${unique(teams).join(' or ')}` : `a ${level}`}: if that was a stop, make it again with --${level}, or its other grants pass`;
  return [...(level === 'grant' ? [] : [wider]), `run servicegrant stop --grant ${name}`];
}
