import {
  ceilingKind,
  CILIUM_CONFIG,
  CLUSTER_POLICIES,
  CLUSTERWIDE_POLICIES,
  CONFIG_MAPS,
  grantKind,
  kindOf,
  NAMESPACES,
  NETWORK_POLICIES,
  PODS,
} from '../api/kinds.ts';
import { groupBy } from '../base/collections.ts';
import type { SourceFile } from '../base/source.ts';
import { compareText } from '../base/text.ts';
import { hasLabels } from '../grant/parties/party.ts';
import type { Manifest } from '../install/manifest.ts';
import { COMPOSED_KINDS } from '../install/operators.ts';
import {
  isMadeByWorkload,
  readWorkload,
  readWorkloads,
  WORKLOAD_KINDS,
  type Workload,
  type Workloads,
} from '../network/workloads/read.ts';
import {
  CLUSTER_POLICIES_SWITCH,
  readAgentVersion,
  readCiliumConfig,
  type Enforcement,
} from './cilium-settings.ts';
import { ClusterError, hasStatus, type Cluster } from './client.ts';
import { readGeneratedObject, type GeneratedObject } from './generated.ts';
import { readLiveGrant, type LiveGrant } from './grant.ts';
import { failureOf, liveDocument, objectNameOf, type ListResult, type LiveObject } from './object.ts';
import { readLiveCeiling, type LiveCeiling } from './stops.ts';

// Each deletion starts a reconcile, and the later ones would queue behind that work.
const PARALLEL_DELETES = 64;
const WORKLOADS_PATH = '<cluster>';
const AGENTS = { labelSelector: 'k8s-app=cilium' };
const NOT_ENDED = 'status.phase!=Succeeded,status.phase!=Failed';

/** Returns a failure, so that a command can carry on. A failed login throws, and with `mustAnswer` so does no answer. */
export async function tryRead<T>(request: Promise<T[]>, { mustAnswer = false } = {}): Promise<ListResult<T>> {
  try {
    return { items: await request, isServed: true };
  } catch (error) {
    if (!(error instanceof ClusterError) || error.code === 401) throw error;
    if (mustAnswer && error.code === undefined) throw error;
    if (error.code === 404) return { items: [], isServed: false };
    return { items: [], failure: { message: error.message, isForbidden: error.code === 403 } };
  }
}

/** The live object that has a manifest's kind and name, as a list of one. */
export function tryGet(
  cluster: Cluster,
  part: Manifest,
  options?: { mustAnswer: boolean },
): Promise<ListResult> {
  const request = cluster.get(kindOf(part.apiVersion, part.kind), objectNameOf(part));
  return tryRead(
    request.then((object) => [object]),
    options,
  );
}

export function listGrants(cluster: Cluster, apiGroup: string): Promise<LiveGrant[]> {
  return cluster.list(grantKind(apiGroup), {}, readLiveGrant);
}

export function listCeilings(cluster: Cluster, apiGroup: string): Promise<LiveCeiling[]> {
  return cluster.list(ceilingKind(apiGroup), {}, readLiveCeiling);
}

/** The emergency stops in force, and a note for stderr if they cannot be listed. */
export async function listStops(cluster: Cluster, apiGroup: string) {
  const { items, failure } = await tryRead(listCeilings(cluster, apiGroup));
  return {
    stops: items.flatMap(({ stop }) => stop ?? []),
    notes: failure ? [`an emergency stop would not show here: ${failure.message}`] : [],
  };
}

/** Every object of the kinds that a grant can generate, hand-written ones included. */
export async function readComposedKinds(cluster: Cluster): Promise<ListResult<GeneratedObject>> {
  const results = await Promise.all(
    COMPOSED_KINDS.map((kind) => tryRead(cluster.list(kind, {}, readGeneratedObject))),
  );
  return { items: results.flatMap(({ items }) => items), failure: failureOf(results) };
}

/** What decides, beside the CiliumNetworkPolicies, which calls Cilium lets through. */
export async function readEnforcement(cluster: Cluster): Promise<Enforcement> {
  const [clusterwidePolicies, networkPolicies, ciliumConfigs] = await Promise.all([
    tryRead(cluster.list(CLUSTERWIDE_POLICIES)),
    tryRead(cluster.list(NETWORK_POLICIES)),
    tryRead(cluster.list(CONFIG_MAPS, { fieldSelector: `metadata.name=${CILIUM_CONFIG}` }, readCiliumConfig)),
  ]);
  const configs = ciliumConfigs.items;
  const hasClusterPolicies = configs.some(({ data }) => data[CLUSTER_POLICIES_SWITCH] === 'true');
  const [clusterPolicies, agentVersions] = await Promise.all([
    hasClusterPolicies ? tryRead(cluster.list(CLUSTER_POLICIES)) : { items: [] },
    configs.length > 0 ? tryRead(cluster.list(PODS, AGENTS, readAgentVersion)) : { items: [] },
  ]);
  return { clusterwidePolicies, networkPolicies, clusterPolicies, ciliumConfigs, agentVersions };
}

export function listRunningPods(cluster: Cluster): Promise<Workload[]> {
  return cluster.list(PODS, { fieldSelector: 'status.phase=Running' }, readPod);
}

/** The pod's manifest is dropped, because a cluster has too many to hold in memory. */
export function readPod(pod: LiveObject): Workload {
  const document = liveDocument(pod);
  return { ...readWorkload(document, []), document: { ...document, value: undefined } };
}

/** Cilium judges a pod by the labels that it has now. A template stands only for pods that are not running. */
export async function listRunningWorkloads(cluster: Cluster): Promise<Workloads> {
  const pods: Workload[] = [];
  const stored = readWorkloads([await listLiveWorkloads(cluster, (pod) => pods.push(readPod(pod)))]);
  const podsIn = groupBy(pods, ({ namespace }) => namespace);
  const isIdle = ({ namespace, podLabels, ownSelector }: Workload): boolean => {
    const selector = Object.keys(ownSelector).length > 0 ? ownSelector : podLabels;
    return !podsIn.get(namespace)?.some((pod) => hasLabels(pod.podLabels, selector));
  };
  return { ...stored, workloads: [...pods, ...stored.workloads.filter(isIdle)] };
}

/** A cluster's Namespaces and workloads, as if they were one file. `onPod` sees every pod that has not ended. */
export async function listLiveWorkloads(
  cluster: Cluster,
  onPod?: (pod: LiveObject) => void,
): Promise<SourceFile> {
  const toDocument = ({ value }: LiveObject) => ({ file: WORKLOADS_PATH, value, lineOf: () => 1 });
  const lists = await Promise.all([
    cluster.list(NAMESPACES, {}, toDocument),
    ...WORKLOAD_KINDS.map(({ apiVersion, kind }) =>
      cluster
        .list(kindOf(apiVersion, kind), kind === 'Pod' ? { fieldSelector: NOT_ENDED } : {}, (object) => {
          if (kind === 'Pod') onPod?.(object);
          // Most pods and ReplicaSets have an owner that stands for them, and need not be held in memory.
          return isMadeByWorkload(object.value) ? [] : toDocument(object);
        })
        .catch((error: unknown) => {
          if (kind === 'Rollout' && hasStatus(error, 404)) return [];
          throw error;
        }),
    ),
  ]);
  return { path: WORKLOADS_PATH, text: '', documents: lists.flat(2), faults: [] };
}

/** Returns the error for each object that could not be deleted. With `ifUnchanged`, an edited one is not. */
export async function deleteAll(
  cluster: Cluster,
  objects: readonly LiveObject[],
  { ifUnchanged = false } = {},
): Promise<Map<LiveObject, string>> {
  const failures = new Map<LiveObject, string>();
  // A grant's two policies go together. Otherwise Crossplane deletes the second itself, in the slower foreground.
  const queue = objects.toSorted((left, right) => compareText(left.name, right.name)).values();
  const work = async (): Promise<void> => {
    for (const object of queue) {
      const { apiVersion, kind, uid, resourceVersion } = object;
      try {
        await cluster.delete(kindOf(apiVersion, kind), object, {
          // In the foreground it would stay until the garbage collector had looked at it.
          propagationPolicy: 'Background',
          preconditions: ifUnchanged ? { uid, resourceVersion } : undefined,
        });
      } catch (error) {
        if (!(error instanceof ClusterError)) throw error;
        if (error.code !== 404) failures.set(object, error.message);
      }
    }
  };
  await Promise.all(Array.from({ length: PARALLEL_DELETES }, work));
  return failures;
}
