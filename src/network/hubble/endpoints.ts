import { normaliseName } from '../../api/outside.ts';
import { getOrAdd, unique } from '../../base/collections.ts';
import { truncate } from '../../base/text.ts';
import type { Fields } from '../../base/value.ts';
import { CILIUM_LABELS, CLUSTER_KEY, type Labels } from '../../grant/parties/party.ts';
import {
  ADDRESS,
  GATEWAY,
  NAMES,
  NAMESPACE_KEY,
  OUTSIDE,
  podsIn,
  RESERVED,
  WORLD,
  type Pods,
} from '../pods.ts';
import { textOf, textsOf } from './record.ts';

/** These have the node's labels beside their own under `enable-node-selector-labels`. */
const NODE_LABELS = ['host', 'remote-node', 'kube-apiserver'].map((entity) => RESERVED + entity);
const MAX_POD_NAMES = 200_000;
const MAX_OUTSIDE_IDENTITIES = 20_000;
const MAX_HOST_NAMES = 8;

/** One end of a call, as Cilium's policies see it: all pods with the same labels are one endpoint. */
export interface Endpoint {
  readonly id: number;
  /** `outside` is the world, a node, or anything else that is no pod. `remote` is a pod of another cluster. */
  kind: 'pod' | 'gateway' | 'outside' | 'remote';
  readonly namespace: string;
  /** A pod's own, without those that Cilium adds. */
  readonly labels: Labels;
  readonly cluster?: string;
  /** For the evaluator. A record shows every label. */
  pods: Pods;
  /** Of a pod: how many records have it, and whether its own node wrote one. */
  records?: number;
  isOnNode?: boolean;
  lastPodName?: unknown;
}

const GATEWAY_ENDPOINT: Endpoint = {
  id: 0,
  kind: 'gateway',
  namespace: '',
  labels: {},
  pods: podsIn(GATEWAY),
};

/** Gives the same object for the same endpoint, so that its labels are read only once. */
export class Endpoints {
  private readonly byLabels = new Map<string, Endpoint>();
  /** Only a cache: another cluster, or a later day, may give the number to other labels. */
  private readonly byIdentity = new Map<unknown, { labels: readonly unknown[]; endpoint: Endpoint }>();
  private readonly byPodName = new Map<string, Endpoint>();
  private readonly withAddress = new Map<string, Endpoint>();

  get size(): number {
    return Math.max(this.byLabels.size, this.byIdentity.size);
  }

  private get nextId(): number {
    return 1 + this.byLabels.size + this.withAddress.size;
  }

  all(): Endpoint[] {
    return [...this.byLabels.values()];
  }

  /** Undefined when the record has no labels. A pod's name is no evidence of them. */
  of(fields: Fields): Endpoint | undefined {
    const { identity } = fields;
    if (!Array.isArray(fields.labels) || fields.labels.length === 0) return undefined;
    const labels: readonly unknown[] = fields.labels;
    const known = this.byIdentity.get(identity);
    if (known?.labels.length === labels.length && known.labels.every((each, index) => each === labels[index]))
      return known.endpoint;

    const texts = textsOf(labels);
    if (texts.includes(GATEWAY)) return GATEWAY_ENDPOINT;
    const isPod =
      texts.some((label) => label.startsWith('k8s:')) && !NODE_LABELS.some((label) => texts.includes(label));
    // The labels follow the identity that policies judge, while `namespace` follows the address.
    const isSettled = !isPod || texts.some((label) => label.startsWith(`k8s:${NAMESPACE_KEY}=`));
    const namespace = isSettled ? '' : (textOf(fields.namespace) ?? '');
    const kept = isPod ? texts : texts.filter((label) => label.startsWith(RESERVED));
    const endpoint = getOrAdd(this.byLabels, `${namespace}\n${kept.join('\n')}`, () =>
      isPod ? podOf(this.nextId, texts, namespace, fields) : outsideOf(this.nextId, kept),
    );
    if (isSettled && typeof identity === 'number' && (isPod || this.byIdentity.size < MAX_OUTSIDE_IDENTITIES))
      this.byIdentity.set(identity, { labels, endpoint });
    return endpoint;
  }

  /** Remembers which endpoint the pod is, for its records that have lost their labels. */
  notePod(fields: Fields, endpoint: Endpoint): void {
    endpoint.records = (endpoint.records ?? 0) + 1;
    if (fields.ID !== undefined) endpoint.isOnNode = true;
    const podName = fields.pod_name ?? fields.podName;
    if (podName === endpoint.lastPodName) return;
    endpoint.lastPodName = podName;
    const name = this.byPodName.size < MAX_POD_NAMES && podNameOf(fields);
    if (name) this.byPodName.set(name, endpoint);
  }

  named(fields: Fields): Endpoint | undefined {
    return this.byPodName.get(podNameOf(fields) ?? '');
  }

  /** One address of the world. Unless `mayAdd`, a new one stays just the world. */
  at(world: Endpoint, address: unknown, names: readonly string[], mayAdd: boolean): Endpoint {
    const hosts = unique(names.map((name) => normaliseName(truncate(name, 253))))
      .sort()
      .slice(0, MAX_HOST_NAMES)
      .join(' ');
    const own = truncate(textOf(address) ?? '', 50);
    const key = `${world.id} ${own} ${hosts}`;
    if (!mayAdd) return this.withAddress.get(key) ?? world;
    const labels = { ...world.pods.labels, ...(own && { [ADDRESS]: own }), ...(hosts && { [NAMES]: hosts }) };
    return getOrAdd(this.withAddress, key, () => ({
      ...world,
      id: this.nextId,
      pods: { ...world.pods, labels },
    }));
  }
}

export function podNameOf({ namespace, pod_name, podName = pod_name }: Fields): string | undefined {
  return typeof namespace === 'string' && typeof podName === 'string' ? `${namespace}/${podName}` : undefined;
}

/** An address that a policy names may have only `cidr:` or `fqdn:` labels. */
function outsideOf(id: number, reserved: readonly string[]): Endpoint {
  const keys = reserved.map((label) => truncate(label.replace(/-ipv[46]$|=.*/s, ''), 63));
  const labels = Object.fromEntries((keys.length > 0 ? keys : [WORLD]).map((key) => [key, '']));
  return {
    id,
    kind: 'outside',
    namespace: '',
    labels: {},
    pods: { ...podsIn(OUTSIDE, labels), hasAllLabels: true },
  };
}

function podOf(id: number, texts: readonly string[], given: string, fields: Fields): Endpoint {
  const all = texts.flatMap((label) => {
    const [, key, value = ''] = /^k8s:([^=]+)(?:=(.*))?$/s.exec(label) ?? [];
    return key === undefined ? [] : [[key, value] as const];
  });
  const identity = Object.fromEntries(all);
  const namespace = identity[NAMESPACE_KEY] ?? given;
  return {
    id,
    kind: 'pod',
    namespace,
    labels: Object.fromEntries(
      all.filter(([key]) => key !== NAMESPACE_KEY && !key.startsWith(CILIUM_LABELS)),
    ),
    cluster: identity[CLUSTER_KEY] ?? textOf(fields.cluster_name ?? fields.clusterName),
    pods: { hasAllLabels: true, ...podsIn(namespace, identity) },
    records: 0,
    isOnNode: false,
    lastPodName: undefined,
  };
}
