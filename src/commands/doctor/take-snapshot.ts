import { catalogKind, ceilingKind, grantKind, kindOf, NAMESPACES, PODS, type Kind } from '../../api/kinds.ts';
import { DEFAULT_SETTINGS, type Settings } from '../../api/settings.ts';
import { listAt, recordAt, textAt, valueAt } from '../../base/value.ts';
import type { Cluster } from '../../cluster/client.ts';
import { idOf } from '../../cluster/generated.ts';
import { read, readComposedKinds, readEnforcement } from '../../cluster/read.ts';
import type { ListResult } from '../../cluster/reading.ts';
import { composition, functionPackage } from '../../install/crossplane.ts';
import { installation } from '../../install/installation.ts';
import type { Manifest } from '../../install/manifest.ts';
import { sweep } from '../../install/sweep.ts';
import { ourStepOf, settingsOf, withRegistryOf, type ClusterSnapshot } from './snapshot.ts';

const NOTHING: ListResult = { items: [] };

/** One request for each part of the installation, and one list of each kind, however many grants there are. */
export async function takeSnapshot(
  cluster: Cluster,
  apiGroup: string,
  committed?: Settings,
): Promise<ClusterSnapshot> {
  const { running, expected } = await readSettingsInUse(cluster, apiGroup, committed);
  const settings = running ?? (committed && expected);
  const list = (kind: Kind): Promise<ListResult> => read(cluster.list(kind));
  // Before the grants, or the policy of a grant that is created in between would pass for an orphan.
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
    grants: await list(grantKind(apiGroup)),
    ceilings: await list(ceilingKind(apiGroup)),
    entries: await list(catalogKind(apiGroup)),
    environments: settings?.environments ? await list(settings.environments) : NOTHING,
    namespaces: await list(NAMESPACES),
    ...(await readEnforcement(cluster)),
    pods: await read(cluster.list(PODS, { fieldSelector: 'status.phase=Running' }, labelsAndPorts)),
  };
}

/** What the function runs with, and what the installation should have been made from. */
async function readSettingsInUse(cluster: Cluster, apiGroup: string, committed?: Settings) {
  const given = { ...(committed ?? DEFAULT_SETTINGS), apiGroup };
  const [live] = (await readPart(cluster, composition(given), { mustAnswer: true })).items;
  const running = settingsOf(live);

  const name = textAt(ourStepOf(live), 'functionRef', 'name');
  const [installed] = name
    ? (await readPart(cluster, { ...functionPackage(given), metadata: { name } })).items
    : [];
  const expected = withRegistryOf(installed, committed ? given : (running ?? given));
  if (committed) return { running, expected };

  const binding = sweep(given).find(({ kind }) => kind === 'ClusterRoleBinding');
  const [bound] = binding ? (await readPart(cluster, binding)).items : [];
  const crossplaneNamespace =
    textAt(bound, 'subjects', 0, 'namespace') ?? expected.install.crossplaneNamespace;
  return { running, expected: { ...expected, install: { ...expected.install, crossplaneNamespace } } };
}

function readPart(cluster: Cluster, part: Manifest, options?: { mustAnswer: boolean }): Promise<ListResult> {
  return read(
    cluster.get(kindOf(part.apiVersion, part.kind), idOf(part)).then((object) => [object]),
    options,
  );
}

function labelsAndPorts(pod: unknown): unknown {
  const { name, namespace, labels } = recordAt(pod, 'metadata');
  const portsOf = (field: string) =>
    listAt(pod, 'spec', field).map((container) => ({
      ports: valueAt(container, 'ports'),
      restartPolicy: valueAt(container, 'restartPolicy'),
    }));
  return {
    apiVersion: PODS.apiVersion,
    kind: PODS.kind,
    metadata: { name, namespace, labels },
    spec: {
      hostNetwork: valueAt(pod, 'spec', 'hostNetwork'),
      containers: portsOf('containers'),
      initContainers: portsOf('initContainers'),
    },
  };
}
