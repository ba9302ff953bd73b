import type { ICiliumNetworkPolicy } from '@kubernetes-models/cilium/cilium.io/v2';
import { hasNetwork } from '../api/grant.ts';
import { formatRoute, pathToRegex, type Route } from '../api/route.ts';
import { unique, uniqueBy } from '../base/collections.ts';
import type { AcceptedGrant } from './evaluate.ts';
import { policyLabels, type Direction } from './labels.ts';
import { CILIUM_LABELS, CLUSTER_KEY, hasHalf, type Labels, type Party } from './parties/party.ts';

export const POLICY_TYPE = { apiVersion: 'cilium.io/v2', kind: 'CiliumNetworkPolicy' } as const;
export const NAMESPACE_LABEL = 'k8s:io.kubernetes.pod.namespace';

type PolicySpec = Extract<ICiliumNetworkPolicy['spec'], { endpointSelector: unknown }>;

export type Policy = Pick<ICiliumNetworkPolicy, 'apiVersion' | 'kind'> & {
  readonly metadata: {
    readonly name: string;
    readonly namespace: string;
    readonly labels: Record<string, string>;
  };
  readonly spec: PolicySpec;
};

export interface Half {
  /**
   * Its key in a function response. It holds the namespace because Crossplane keeps a resource's old
   * namespace under an unchanged key. Changing a key or a policy name drops live traffic.
   */
  readonly key: string;
  readonly policy: Policy;
}

/** Cilium's entities for each of ours. */
export const ENTITIES = {
  ingress: ['ingress'],
  world: ['world'],
  'kube-apiserver': ['kube-apiserver'],
  nodes: ['host', 'remote-node'],
} as const;

/** The egress half and then the ingress half. A party that is no pods of this cluster gets none. */
export function toPolicies(grant: AcceptedGrant): Half[] {
  if (!hasNetwork(grant)) return [];
  const { subject, target, protocol, routes } = grant;
  const ports = unique(grant.ports).map((port) => ({ port: String(port), protocol }));
  const egress = () =>
    half(grant, 'egress', subject, {
      // A grant must not cut the caller's DNS or its other calls.
      enableDefaultDeny: { egress: false },
      // No HTTP rules here: a second proxy would multiply Envoy's retries.
      egress: [{ ...callees(target), toPorts: [{ ports }] }],
    });
  const ingress = () =>
    half(grant, 'ingress', target, {
      // Until some policy turns default deny on, Cilium adds an allow-all beside the HTTP rules.
      enableDefaultDeny: { ingress: !grant.isAdditive },
      ingress: [
        {
          ...callers(subject),
          // Even an empty `rules` would start a proxy.
          toPorts: [routes ? { ports, rules: { http: httpRules(routes) } } : { ports }],
          ...(grant.authentication && { authentication: { mode: 'required' } }),
        },
      ],
    });
  return [...(hasHalf(subject) ? [egress()] : []), ...(hasHalf(target) ? [ingress()] : [])];
}

function callers(party: Party) {
  if (party.entity) return { fromEntities: [...ENTITIES[party.entity]] };
  return party.cidrs ? { fromCIDR: party.cidrs } : { fromEndpoints: [peer(party)] };
}

function callees(party: Party) {
  const { entity, hosts, cidrs } = party;
  if (entity) return { toEntities: [...ENTITIES[entity]] };
  if (hosts)
    return {
      toFQDNs: hosts.map((host) => (host.includes('*') ? { matchPattern: host } : { matchName: host })),
    };
  return cidrs ? { toCIDR: cidrs } : { toEndpoints: [peer(party)] };
}

/** What the name of every generated object starts with. */
export const NAME_PREFIX = 'servicegrant-';

export function policyName(grantName: string, direction: string): string {
  return `${NAME_PREFIX}${grantName}-${direction}`;
}

function half(
  grant: AcceptedGrant,
  direction: Direction,
  selected: Party,
  rules: Pick<PolicySpec, 'enableDefaultDeny'> &
    (Required<Pick<PolicySpec, 'egress'>> | Required<Pick<PolicySpec, 'ingress'>>),
): Half {
  const { namespace, podLabels } = selected;
  return {
    key: `${direction}-${namespace}`,
    policy: {
      ...POLICY_TYPE,
      metadata: {
        name: policyName(grant.name, direction),
        namespace,
        labels: policyLabels(grant, direction),
      },
      spec: {
        endpointSelector: Object.keys(podLabels).length > 0 ? { matchLabels: withSources(podLabels) } : {},
        ...rules,
      },
    },
  };
}

/** One selector for both: as two they would be ORed. */
function peer({ namespace, podLabels, cluster }: Party) {
  const labels = withSources(cluster === undefined ? podLabels : { ...podLabels, [CLUSTER_KEY]: cluster });
  return { matchLabels: { [NAMESPACE_LABEL]: namespace, ...labels } };
}

/** Cilium's own labels are matched only where it has set them. */
function withSources(labels: Labels): Labels {
  return Object.fromEntries(
    Object.entries(labels).map(([key, value]) => [key.startsWith(CILIUM_LABELS) ? `k8s:${key}` : key, value]),
  );
}

function httpRules(routes: readonly Route[]): Route[] {
  const rules = routes.map(({ method, path }) => ({ method, path: pathToRegex(path) }));
  return uniqueBy(rules, formatRoute);
}
