import { catalogKind, kindOf, NAMESPACES, PODS } from '../../api/kinds.ts';
import { DEFAULT_SETTINGS, type Settings } from '../../api/settings.ts';
import { textAt } from '../../base/value.ts';
import type { Cluster } from '../../cluster/client.ts';
import { enforcedPolicies } from '../../cluster/enforced.ts';
import { warnOfOpenCallees } from '../../cluster/exposure.ts';
import { formatId, objectNameOf, withoutItems, type ListResult } from '../../cluster/object.ts';
import {
  deleteAll,
  listCeilings,
  listGrants,
  readComposedKinds,
  readEnforcement,
  tryRead,
} from '../../cluster/requests.ts';
import { composition, functionPackage } from '../../install/crossplane.ts';
import { installation } from '../../install/installation.ts';
import type { Manifest } from '../../install/manifest.ts';
import { sweep } from '../../install/sweep.ts';
import type { Workspace } from '../../repo/workspace.ts';
import { examine, type Examination } from './examine.ts';
import { readComposition, readPod, withRegistryOf, type ClusterSnapshot } from './snapshot.ts';

/** Examines a cluster. With `removeOrphans` it deletes those, a line of `actions` for each, and examines it again. */
export async function examineCluster(
  cluster: Cluster,
  options: { apiGroup: string; now: number; removeOrphans?: boolean; committed?: Workspace },
): Promise<Examination & { actions: string[] }> {
  const { apiGroup, now, removeOrphans, committed } = options;
  const snapshot = await takeSnapshot(cluster, apiGroup, committed?.platform.settings);
  const before = examine(snapshot, now, committed);
  if (!removeOrphans || before.orphans.length === 0) return { ...before, actions: [] };

  const failures = await deleteAll(cluster, before.orphans, { ifUnchanged: true });
  const deleted = before.orphans.filter((object) => !failures.has(object));
  const left = enforcedPolicies(snapshot, withoutItems(snapshot.composed, deleted), snapshot.namespaces);
  const actions = [
    ...deleted.map((object) => `deleted ${formatId(object)}`),
    ...[...failures].map(([object, why]) => `failed ${formatId(object)}: ${why}`),
    ...warnOfOpenCallees(deleted, left).map((warning) => `warning: ${warning}`),
  ];
  const after = await takeSnapshot(cluster, apiGroup, committed?.platform.settings);
  return { ...examine(after, now, committed), actions };
}

/** One request for each part of the installation, and one list of each kind, however many grants there are. */
async function takeSnapshot(
  cluster: Cluster,
  apiGroup: string,
  committed?: Settings,
): Promise<ClusterSnapshot> {
  const { running, expected } = await readSettingsInUse(cluster, apiGroup, committed);
  const settings = running ?? (committed && expected);
  // Before the grants, or the policy of a grant that is created in between would look like an orphan.
  const composed = await readComposedKinds(cluster);
  const parts = installation(expected).map(async (wanted) => ({
    wanted,
    live: await readPart(cluster, wanted),
  }));
  return {
    apiGroup,
    settings,
    composed,
    parts: await Promise.all(parts),
    grants: await tryRead(listGrants(cluster, apiGroup)),
    ceilings: await tryRead(listCeilings(cluster, apiGroup)),
    entries: await tryRead(cluster.list(catalogKind(apiGroup))),
    environments: settings?.environments ? await tryRead(cluster.list(settings.environments)) : { items: [] },
    namespaces: await tryRead(cluster.list(NAMESPACES)),
    ...(await readEnforcement(cluster)),
    pods: await tryRead(cluster.list(PODS, { fieldSelector: 'status.phase=Running' }, readPod)),
  };
}

/** What the function runs with, and what the installation should have been made from. */
async function readSettingsInUse(cluster: Cluster, apiGroup: string, committed?: Settings) {
  const given = { ...(committed ?? DEFAULT_SETTINGS), apiGroup };
  const [live] = (await readPart(cluster, composition(given), { mustAnswer: true })).items;
  const { settings: running, functionName: name } = readComposition(live);
  const [installed] = name
    ? (await readPart(cluster, { ...functionPackage(given), metadata: { name } })).items
    : [];
  const expected = withRegistryOf(installed, committed ? given : (running ?? given));
  if (committed) return { running, expected };

  const binding = sweep(given).find(({ kind }) => kind === 'ClusterRoleBinding');
  const [bound] = binding ? (await readPart(cluster, binding)).items : [];
  const crossplaneNamespace =
    textAt(bound?.value, 'subjects', 0, 'namespace') ?? expected.install.crossplaneNamespace;
  return { running, expected: { ...expected, install: { ...expected.install, crossplaneNamespace } } };
}

function readPart(cluster: Cluster, part: Manifest, options?: { mustAnswer: boolean }): Promise<ListResult> {
  const request = cluster.get(kindOf(part.apiVersion, part.kind), objectNameOf(part));
  return tryRead(
    request.then((object) => [object]),
    options,
  );
}
