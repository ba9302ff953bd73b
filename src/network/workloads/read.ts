import { groupOf } from '../../api/kinds.ts';
import { documentsOf, type SourceDocument, type SourceFile } from '../../base/source.ts';
import { isRecord, listAt, recordAt, textAt, valueAt, type FieldPath } from '../../base/value.ts';
import type { Labels } from '../../grant/parties/party.ts';
import { findExposures, type Exposure } from './exposures.ts';

interface ContainerPort {
  readonly name?: string;
  readonly port: number;
  readonly protocol: string;
  /** A Service can name a sidecar's port, and a policy cannot. */
  readonly isOfSidecar?: boolean;
}

/** An object in a namespace. */
export interface NamespacedObject {
  readonly kind: string;
  readonly name: string;
  readonly namespace: string;
  readonly document: SourceDocument;
}

/** Something that runs pods. */
export interface Workload extends NamespacedObject {
  readonly podLabels: Labels;
  /** The labels by which it finds its own pods. Kubernetes lets nobody change them. */
  readonly ownSelector: Labels;
  /** As its containers declare them. A container may listen on more. */
  readonly ports: readonly ContainerPort[];
  /** Its pods have the node's identity in Cilium, so no label selects them. */
  readonly isOnHostNetwork: boolean;
  /** Absent for the default one. */
  readonly serviceAccount?: string;
}

interface ServicePort extends Omit<ContainerPort, 'isOfSidecar'> {
  /** The pod's port, or the name of one. */
  readonly targetPort: number | string;
}

export interface KubernetesService extends NamespacedObject {
  /** Empty for a Service that selects no pods. */
  readonly selector: Labels;
  readonly ports: readonly ServicePort[];
}

export interface Workloads {
  readonly workloads: readonly Workload[];
  readonly services: readonly KubernetesService[];
  /** The labels of each Namespace. */
  readonly namespaces: ReadonlyMap<string, Labels>;
  readonly exposures: readonly Exposure[];
  /** Workloads and Services that name no namespace. They are in neither list. */
  readonly unplaced: readonly SourceDocument[];
  /** The workloads among those. Each may turn out to be in any namespace. */
  readonly strays: readonly Workload[];
}

const TEMPLATE = ['spec', 'template'];

/** The kinds that run pods, and where each has its pod. */
export const WORKLOAD_KINDS = [
  { apiVersion: 'apps/v1', kind: 'Deployment', pod: TEMPLATE },
  { apiVersion: 'apps/v1', kind: 'StatefulSet', pod: TEMPLATE },
  { apiVersion: 'apps/v1', kind: 'DaemonSet', pod: TEMPLATE },
  { apiVersion: 'apps/v1', kind: 'ReplicaSet', pod: TEMPLATE },
  { apiVersion: 'batch/v1', kind: 'Job', pod: TEMPLATE },
  { apiVersion: 'batch/v1', kind: 'CronJob', pod: ['spec', 'jobTemplate', ...TEMPLATE] },
  { apiVersion: 'argoproj.io/v1alpha1', kind: 'Rollout', pod: TEMPLATE },
  { apiVersion: 'v1', kind: 'Pod', pod: [] },
] as const;

/** Any version counts, but not another group's kind of the same name, such as Knative's Service. */
export function isKind(value: unknown, apiVersion: string, kind: string): boolean {
  return textAt(value, 'kind') === kind && groupOf(textAt(value, 'apiVersion')) === groupOf(apiVersion);
}

export function toNamespacedObject(document: SourceDocument): NamespacedObject {
  const { value } = document;
  return {
    kind: textAt(value, 'kind') ?? '',
    name: textAt(value, 'metadata', 'name') ?? textAt(value, 'metadata', 'generateName') ?? '',
    namespace: textAt(value, 'metadata', 'namespace') ?? '',
    document,
  };
}

/** The workloads, Services and Namespaces among manifests or live objects. It passes over other kinds. */
export function readWorkloads(files: readonly SourceFile[]): Workloads {
  const workloads: Workload[] = [];
  const services: KubernetesService[] = [];
  const namespaces = new Map<string, Labels>();
  for (const document of documentsOf(files)) {
    const { value } = document;
    const type = WORKLOAD_KINDS.find(({ apiVersion, kind }) => isKind(value, apiVersion, kind));
    if (isHelmTest(value)) continue;
    if (type) workloads.push(readWorkload(document, type.pod));
    else if (isKind(value, 'v1', 'Service')) services.push(readService(document));
    else if (isKind(value, 'v1', 'Namespace')) {
      const { name } = toNamespacedObject(document);
      namespaces.set(name, { ...namespaces.get(name), ...labelsAt(value, 'metadata', 'labels') });
    }
  }
  const keyOf = (...parts: (string | undefined)[]): string => parts.join('/');
  const given = new Set(workloads.map(({ namespace, kind, name }) => keyOf(namespace, kind, name)));
  const hasGivenOwner = ({ namespace, document }: Workload): boolean =>
    listAt(document.value, 'metadata', 'ownerReferences').some((owner) =>
      given.has(keyOf(namespace, textAt(owner, 'kind'), textAt(owner, 'name'))),
    );
  const isPlaced = ({ namespace }: NamespacedObject): boolean => namespace !== '';
  const placed = {
    workloads: resolveWorkloadRefs(
      mergePatches(workloads.filter((each) => isPlaced(each) && !hasGivenOwner(each))),
    ),
    services: services.filter(isPlaced),
  };
  return {
    ...placed,
    exposures: findExposures(documentsOf(files), placed),
    namespaces,
    unplaced: [...workloads, ...services].filter((each) => !isPlaced(each)).map(({ document }) => document),
    strays: workloads.filter((each) => !isPlaced(each)),
  };
}

/** Whether a workload owns this live object. An operator's pod has no such owner, and counts by itself. */
export function isMadeByWorkload(value: unknown): boolean {
  return listAt(value, 'metadata', 'ownerReferences').some((owner) =>
    WORKLOAD_KINDS.some(({ apiVersion, kind }) => isKind(owner, apiVersion, kind)),
  );
}

/** `helm template` prints a chart's test pod, which has the labels of the whole chart and is not running. */
function isHelmTest(value: unknown): boolean {
  return /\btest/.test(textAt(value, 'metadata', 'annotations', 'helm.sh/hook') ?? '');
}

export function readWorkload(document: SourceDocument, podPath: FieldPath): Workload {
  const pod = valueAt(document.value, ...podPath);
  const ownSelector = labelsAt(document.value, 'spec', 'selector', 'matchLabels');
  const sidecars = listAt(pod, 'spec', 'initContainers').filter(
    (container) => textAt(container, 'restartPolicy') === 'Always',
  );
  return {
    ...toNamespacedObject(document),
    podLabels: { ...ownSelector, ...labelsAt(pod, 'metadata', 'labels') },
    ownSelector,
    ports: [
      ...listAt(pod, 'spec', 'containers').flatMap(portsOfContainer),
      ...sidecars.flatMap(portsOfContainer).map((port) => ({ ...port, isOfSidecar: true })),
    ],
    serviceAccount: textAt(pod, 'spec', 'serviceAccountName') ?? textAt(pod, 'spec', 'serviceAccount'),
    isOnHostNetwork: valueAt(pod, 'spec', 'hostNetwork') === true,
  };
}

function portsOfContainer(container: unknown): ContainerPort[] {
  return listAt(container, 'ports').flatMap((entry) => {
    const port = valueAt(entry, 'containerPort');
    return typeof port === 'number' ? { name: textAt(entry, 'name'), port, protocol: protocolOf(entry) } : [];
  });
}

/** A Kustomize patch repeats its workload's name, with only the fields that it changes. */
function mergePatches(workloads: readonly Workload[]): Map<string, Workload> {
  const isPartial = ({ kind, ownSelector, podLabels }: Workload): boolean =>
    Object.keys(['Pod', 'Job', 'CronJob'].includes(kind) ? podLabels : ownSelector).length === 0;
  const byName = new Map<string, Workload>();
  for (const next of workloads) {
    const key = `${next.namespace}/${next.kind}/${next.name}`;
    const first = byName.get(key);
    if (first && (isPartial(first) || isPartial(next))) {
      const [base, patch] = isPartial(next) ? [first, next] : [next, first];
      const podLabels = { ...base.podLabels, ...patch.podLabels };
      byName.set(key, {
        ...base,
        podLabels,
        ports: [...base.ports, ...patch.ports],
        serviceAccount: patch.serviceAccount ?? base.serviceAccount,
        isOnHostNetwork: base.isOnHostNetwork || patch.isOnHostNetwork,
      });
    } else {
      byName.set(first ? `${key}/${byName.size}` : key, next);
    }
  }
  return byName;
}

/** A Rollout may run the pod template of a Deployment that it names. */
function resolveWorkloadRefs(byName: ReadonlyMap<string, Workload>): Workload[] {
  return [...byName.values()].map((workload) => {
    const { kind, name } = recordAt(workload.document.value, 'spec', 'workloadRef');
    const isNamed = typeof kind === 'string' && typeof name === 'string';
    const referenced = isNamed ? byName.get(`${workload.namespace}/${kind}/${name}`) : undefined;
    return referenced ? { ...referenced, ...toNamespacedObject(workload.document) } : workload;
  });
}

function readService(document: SourceDocument): KubernetesService {
  return {
    ...toNamespacedObject(document),
    selector: labelsAt(document.value, 'spec', 'selector'),
    ports: listAt(document.value, 'spec', 'ports').flatMap((entry) => {
      if (!isRecord(entry) || typeof entry.port !== 'number') return [];
      const { port, targetPort: given } = entry;
      const targetPort = (typeof given === 'number' || typeof given === 'string') && given ? given : port;
      return { name: textAt(entry, 'name'), port, targetPort, protocol: protocolOf(entry) };
    }),
  };
}

function protocolOf(port: unknown): string {
  return textAt(port, 'protocol') ?? 'TCP';
}

/** Only text is a label: the API server refuses the rest. */
export function labelsAt(value: unknown, ...path: FieldPath): Labels {
  return Object.fromEntries(
    Object.entries(recordAt(value, ...path)).filter(
      (entry): entry is [string, string] => typeof entry[1] === 'string',
    ),
  );
}
