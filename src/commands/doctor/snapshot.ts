import { catalogKind, CROSSPLANE_LEASE, LEASES, NAMESPACES, PODS } from '../../api/kinds.ts';
import { DEFAULT_SETTINGS, type Settings } from '../../api/settings.ts';
import { textAt } from '../../base/value.ts';
import type { Cluster } from '../../cluster/client.ts';
import type { Enforcement } from '../../cluster/cilium-settings.ts';
import { readComposition } from '../../cluster/composition.ts';
import type { GeneratedObject } from '../../cluster/generated.ts';
import type { LiveGrant } from '../../cluster/grant.ts';
import { type ListResult, type LiveObject } from '../../cluster/object.ts';
import {
  listCeilings,
  listGrants,
  listRunningPods,
  readComposedKinds,
  readEnforcement,
  tryGet,
  tryRead,
} from '../../cluster/requests.ts';
import type { LiveCeiling } from '../../cluster/stops.ts';
import { composition, functionPackage } from '../../install/crossplane.ts';
import { installation } from '../../install/installation.ts';
import type { Manifest } from '../../install/manifest.ts';
import { sweep } from '../../install/sweep.ts';
import type { Workload } from '../../network/workloads/read.ts';

/** One object of the installation, as it should be and as it is. */
export interface InstallationPart {
  readonly wanted: Manifest;
  readonly live: ListResult;
}

/** All that doctor reads of a cluster. */
export interface ClusterSnapshot extends Enforcement {
  readonly apiGroup: string;
  /** What the function runs with, or else git's. Absent when neither can be read. */
  readonly settings?: Settings;
  readonly install: Settings['install'];
  readonly parts: readonly InstallationPart[];
  /** The pods that run under Crossplane's account, and their leader's Lease. */
  readonly crossplane: ListResult;
  readonly lease: ListResult;
  readonly grants: ListResult<LiveGrant>;
  readonly ceilings: ListResult<LiveCeiling>;
  readonly entries: ListResult;
  readonly environments: ListResult;
  readonly namespaces: ListResult;
  /** The running ones. */
  readonly pods: ListResult<Workload>;
  /** CiliumNetworkPolicies and ReferenceGrants, whoever made them. */
  readonly composed: ListResult<GeneratedObject>;
}

/** One request for each part of the installation, and one list of each kind, however many grants there are. */
export async function takeSnapshot(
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
    live: await tryGet(cluster, wanted),
  }));
  const { install } = expected;
  const namespace = install.crossplaneNamespace;
  const fieldSelector = `spec.serviceAccountName=${install.crossplaneServiceAccount}`;
  const environments = settings?.environments ?? expected.environments;
  return {
    apiGroup,
    install,
    crossplane: await tryRead(cluster.list(PODS, { namespace, fieldSelector })),
    lease: await tryGet(cluster, { ...LEASES, metadata: { name: CROSSPLANE_LEASE, namespace } }),
    settings,
    composed,
    parts: await Promise.all(parts),
    grants: await tryRead(listGrants(cluster, apiGroup)),
    ceilings: await tryRead(listCeilings(cluster, apiGroup)),
    entries: await tryRead(cluster.list(catalogKind(apiGroup))),
    environments: environments ? await tryRead(cluster.list(environments)) : { items: [] },
    namespaces: await tryRead(cluster.list(NAMESPACES)),
    ...(await readEnforcement(cluster)),
    pods: await tryRead(listRunningPods(cluster)),
  };
}

/** What the function runs with, and what the installation should have been made from. */
async function readSettingsInUse(cluster: Cluster, apiGroup: string, committed?: Settings) {
  const given = { ...(committed ?? DEFAULT_SETTINGS), apiGroup };
  const [live] = (await tryGet(cluster, composition(given), { mustAnswer: true })).items;
  const { settings: running, functionName: name } = readComposition(live);
  const [installed] = name
    ? (await tryGet(cluster, { ...functionPackage(given), metadata: { name } })).items
    : [];
  const expected = withRegistryOf(installed, committed ? given : (running ?? given));
  if (committed) return { running, expected };

  const binding = sweep(given).find(({ kind }) => kind === 'ClusterRoleBinding');
  const [bound] = binding ? (await tryGet(cluster, binding)).items : [];
  const crossplaneNamespace =
    textAt(bound?.value, 'subjects', 0, 'namespace') ?? expected.install.crossplaneNamespace;
  return { running, expected: { ...expected, install: { ...expected.install, crossplaneNamespace } } };
}

/** A platform that installed the package may never have written its registry into the settings. */
function withRegistryOf(functionPackage: LiveObject | undefined, settings: Settings): Settings {
  const registry = /^(.+)\/[^/]+$/.exec(textAt(functionPackage?.value, 'spec', 'package') ?? '')?.[1];
  if (!registry || settings.install.registry !== DEFAULT_SETTINGS.install.registry) return settings;
  return { ...settings, install: { ...settings.install, registry } };
}
