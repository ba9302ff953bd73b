import { commonPods, type Condition, type Pods } from './policy-rule.ts';
import type { Selector } from './policy-schema.ts';

const NAMESPACE_LABELS = 'io.cilium.k8s.namespace.labels.';
const NAMESPACE_KEYS = ['io.kubernetes.pod.namespace', `${NAMESPACE_LABELS}kubernetes.io/metadata.name`];

/** Where a policy applies. A clusterwide one has no namespace. */
export interface PolicyPlace {
  readonly namespace?: string;
  readonly serviceLabel: string;
}

export function readEndpointSelector(selector: Selector, { namespace, serviceLabel }: PolicyPlace): Pods[] {
  // Cilium may ignore a namespace that contradicts the policy's own, so such a selector may still match pods.
  const conditions = conditionsOf(selector, serviceLabel).map((condition): Condition =>
    commonPods({ namespace }, { conditions: [condition] }) ? condition : { ...condition, on: 'other' },
  );
  return expand({ namespace, conditions });
}

export function readPeerSelector(selector: Selector, { namespace, serviceLabel }: PolicyPlace): Pods[] {
  const conditions = conditionsOf(selector, serviceLabel);
  const leavesNamespace = conditions.some(
    ({ on, key }) => on === 'namespace' || key.startsWith(NAMESPACE_LABELS),
  );
  return expand({ namespace: leavesNamespace ? undefined : namespace, conditions });
}

function conditionsOf({ matchLabels, matchExpressions }: Selector, serviceLabel: string): Condition[] {
  const equalities = Object.entries(matchLabels ?? {}).map(([key, value]) => ({
    key,
    operator: 'In' as const,
    values: [value],
  }));
  return [...equalities, ...(matchExpressions ?? [])].map(({ key: sourced, operator, values }) => {
    const key = sourced.replace(/^(any|k8s):/, '');
    const on = NAMESPACE_KEYS.includes(key) ? 'namespace' : key === serviceLabel ? 'service' : 'other';
    return { on, key, operator, values: values ?? [] };
  });
}

/** One set of pods for each namespace and service that the conditions name. */
function expand(pods: Pods): Pods[] {
  const named = (subject: Condition['on']): readonly (string | undefined)[] =>
    pods.conditions?.find(({ on, operator }) => on === subject && operator === 'In')?.values ?? [undefined];
  return named('namespace').flatMap((namespace) =>
    named('service').flatMap((service) => commonPods(pods, { namespace, service }) ?? []),
  );
}
