import { environment, layOut } from '../support/documents.js';
import { writeRepository } from '../support/files.js';

export const NAMESPACE = 'k8s:io.kubernetes.pod.namespace';
export const SHOP = 'alpha-shop-dev';
export const DISPATCH = 'bravo-dispatch-dev';

export const ENVIRONMENTS = [
  environment('alpha/shop/dev', { services: ['orders', 'cart'] }),
  environment('alpha/search/dev', { services: ['index'] }),
  environment('bravo/dispatch/dev', { services: ['intake', 'tracking'] }),
];

export function gitops(...documents) {
  return writeRepository(layOut(...ENVIRONMENTS, ...documents));
}

export function pods(namespace, app, labels) {
  return { matchLabels: { [NAMESPACE]: namespace, ...(app && { app }), ...labels } };
}

export function tcp(port, http) {
  return [{ ports: [{ port: String(port), protocol: 'TCP' }], ...(http && { rules: { http } }) }];
}

let policiesMade = 0;

/** Each has a name of its own, since two of one name would be versions of one policy. */
export function policy(namespace, spec, kind = 'CiliumNetworkPolicy') {
  return {
    apiVersion: 'cilium.io/v2',
    kind,
    metadata: { name: `by-hand-${++policiesMade}`, namespace },
    spec,
  };
}

/** By default, orders may call intake on 8080. A key that is undefined is left out. */
export function egress(rule, spec) {
  return policy(SHOP, {
    endpointSelector: { matchLabels: { app: 'orders' } },
    egress: [{ toEndpoints: [pods(DISPATCH, 'intake')], toPorts: tcp(8080), ...rule }],
    ...spec,
  });
}

export function ingress(rule, spec) {
  return policy(DISPATCH, {
    endpointSelector: { matchLabels: { app: 'intake' } },
    ingress: [{ fromEndpoints: [pods(SHOP, 'orders')], toPorts: tcp(8080), ...rule }],
    ...spec,
  });
}

export function inNamespace(namespace, document) {
  return { ...document, metadata: { ...document.metadata, namespace } };
}

/** A default deny in both directions. */
export function closed(namespace) {
  return policy(namespace, { endpointSelector: {}, ingress: [{}], egress: [{}] });
}

export const LOOKUPS = {
  toEndpoints: [pods('kube-system')],
  toPorts: [{ ports: [{ port: '53', protocol: 'ANY' }], rules: { dns: [{ matchPattern: '*' }] } }],
};

/** The same, with DNS through the proxy. */
export function baseline(namespace) {
  return policy(namespace, { endpointSelector: {}, ingress: [{}], egress: [LOOKUPS] });
}

export function loadBalancer(namespace, app) {
  return {
    apiVersion: 'v1',
    kind: 'Service',
    metadata: { name: app, namespace },
    spec: { type: 'LoadBalancer', selector: { app }, ports: [{ port: 8080 }] },
  };
}

export function kubernetes(namespace, spec) {
  return { ...policy(namespace, spec, 'NetworkPolicy'), apiVersion: 'networking.k8s.io/v1' };
}

/** A peer of a Kubernetes NetworkPolicy. */
export function peer(namespace, app) {
  return {
    namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': namespace } },
    podSelector: { matchLabels: { app } },
  };
}

export function workload(namespace, labels, ports) {
  const template = { metadata: { labels }, spec: { containers: [{ name: 'main', image: 'main', ports }] } };
  return {
    apiVersion: 'apps/v1',
    kind: 'Deployment',
    metadata: { name: labels.app, namespace },
    spec: { selector: { matchLabels: labels }, template },
  };
}
