import type { Settings } from '../api/settings.ts';
import { includesPods, labelOf, podsIn, type Pods } from './pods.ts';
import type { Ports } from './policies/policy-rule.ts';

// Kubernetes, OpenShift and Gardener.
export const DNS_PORTS = [53, 5353, 8053];

export function resolverOf({ dns }: Pick<Settings, 'dns'>): Pods {
  return podsIn(dns.namespace, dns.podLabels);
}

/** A lookup is the baseline's to allow, and never a grant's. */
export function isDnsLookup(callee: Pods, { first, last }: Ports, settings: Pick<Settings, 'dns'>): boolean {
  const isResolver =
    includesPods(resolverOf(settings), callee) || labelOf(callee.labels, 'k8s-app') === 'kube-dns';
  if (first !== last) return isResolver;
  return (
    (isResolver || callee.namespace === 'kube-system') && [settings.dns.port, ...DNS_PORTS].includes(first)
  );
}
