import type { Fields } from '../../base/value.ts';
import type { Labels } from '../../grant/parties/party.ts';
import { CILIUM_LABELS, GATEWAY, NAMESPACE_KEY, podsIn, type Pods } from '../pods.ts';
import { textOf, textsOf } from './record.ts';

const CLUSTER_LABEL = 'io.cilium.k8s.policy.cluster';

/** One end of a call, as Cilium's policies see it: all pods with the same labels are one endpoint. */
export interface Endpoint {
  readonly id: number;
  /** `outside` is the world, a node, or anything else that is no pod. */
  readonly kind: 'pod' | 'gateway' | 'outside';
  readonly namespace: string;
  readonly labels: Labels;
  readonly cluster?: string;
}

/** For the evaluator. A record shows every label of a pod. */
export function podsOfEndpoint({ kind, namespace, labels }: Endpoint): Pods {
  return kind === 'gateway' ? podsIn(GATEWAY) : { ...podsIn(namespace, labels), hasAllLabels: true };
}

const OUTSIDE: Endpoint = { id: 0, kind: 'outside', namespace: '', labels: {} };
const GATEWAY_ENDPOINT: Endpoint = { id: 1, kind: 'gateway', namespace: '', labels: {} };

/** Gives the same object for the same endpoint, so that its labels are read only once. */
export class Endpoints {
  private readonly byLabels = new Map<string, Endpoint>();
  /** Only a cache: another cluster, or a later day, may give the number to other labels. */
  private readonly byIdentity = new Map<unknown, { labels: readonly unknown[]; endpoint: Endpoint }>();

  get size(): number {
    return Math.max(this.byLabels.size, this.byIdentity.size);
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
    if (!texts.some((label) => label.startsWith('k8s:'))) return OUTSIDE;
    // The labels follow the identity that policies judge, while `namespace` follows the address.
    const hasNamespace = texts.some((label) => label.startsWith(`k8s:${NAMESPACE_KEY}=`));
    const namespace = hasNamespace ? '' : (textOf(fields.namespace) ?? '');
    const key = `${namespace}\n${texts.join('\n')}`;
    const endpoint = this.byLabels.get(key) ?? podOf(this.byLabels.size + 2, texts, namespace, fields);
    this.byLabels.set(key, endpoint);
    if (hasNamespace && typeof identity === 'number') this.byIdentity.set(identity, { labels, endpoint });
    return endpoint;
  }
}

function podOf(id: number, texts: readonly string[], namespace: string, fields: Fields): Endpoint {
  const all = new Map(
    texts.flatMap((label) => {
      const [, key, value = ''] = /^k8s:([^=]+)(?:=(.*))?$/s.exec(label) ?? [];
      return key === undefined ? [] : [[key, value] as const];
    }),
  );
  const own = [...all].filter(([key]) => key !== NAMESPACE_KEY && !key.startsWith(CILIUM_LABELS));
  return {
    id,
    kind: 'pod',
    namespace: all.get(NAMESPACE_KEY) ?? namespace,
    labels: Object.fromEntries(own),
    cluster: all.get(CLUSTER_LABEL) ?? textOf(fields.cluster_name ?? fields.clusterName),
  };
}
