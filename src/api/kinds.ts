import { CATALOG_KIND, CATALOG_PLURAL } from './catalog.ts';
import { CEILING_KIND, CEILING_PLURAL } from './ceiling.ts';
import { GRANT_KIND, GRANT_PLURAL, VERSION } from './grant-schema.ts';
import { REFERENCE_KIND } from './references.ts';

/** What a request or an RBAC rule needs to know about a kind. */
export interface Kind {
  readonly apiVersion: string;
  readonly kind: string;
  readonly plural: string;
  /** What to do about a cluster that does not serve it. */
  readonly whenMissing?: string;
}

export function kindOf(apiVersion: string, kind: string): Kind {
  return { apiVersion, kind, plural: `${kind.toLowerCase().replace(/y$/, 'ie')}s` };
}

/** Empty for the core group, as in `v1`. */
export function groupOf(apiVersion = ''): string {
  return apiVersion.replace(/\/?[^/]*$/, '');
}

export function apiGroupOf({ apiVersion }: Kind): string {
  return groupOf(apiVersion);
}

/** As kubectl takes it, such as `ciliumnetworkpolicies.cilium.io`. */
export function resourceName(kind: Kind): string {
  return [kind.plural, apiGroupOf(kind)].filter(Boolean).join('.');
}

export function grantKind(apiGroup: string): Kind {
  const whenMissing = 'install the XRD, or set the API group';
  return { apiVersion: `${apiGroup}/${VERSION}`, kind: GRANT_KIND, plural: GRANT_PLURAL, whenMissing };
}

export function ceilingKind(apiGroup: string): Kind {
  const whenMissing = 'apply the output of servicegrant manifests, or set the API group';
  return { apiVersion: `${apiGroup}/${VERSION}`, kind: CEILING_KIND, plural: CEILING_PLURAL, whenMissing };
}

export function catalogKind(apiGroup: string): Kind {
  return { ...ceilingKind(apiGroup), kind: CATALOG_KIND, plural: CATALOG_PLURAL };
}

export const CILIUM_POLICIES = kindOf('cilium.io/v2', 'CiliumNetworkPolicy');
export const CLUSTERWIDE_POLICIES = kindOf('cilium.io/v2', 'CiliumClusterwideNetworkPolicy');
export const NETWORK_POLICIES = kindOf('networking.k8s.io/v1', 'NetworkPolicy');
export const CLUSTER_POLICIES = kindOf('policy.networking.k8s.io/v1alpha2', 'ClusterNetworkPolicy');
export const NAMESPACES = kindOf('v1', 'Namespace');
export const PODS = kindOf('v1', 'Pod');
export const LEASES = kindOf('coordination.k8s.io/v1', 'Lease');
export const CROSSPLANE_LEASE = 'crossplane-leader-election-core';
export const CONFIG_MAPS = kindOf('v1', 'ConfigMap');
/** The ConfigMap that holds Cilium's settings, in whichever namespace it runs. */
export const CILIUM_CONFIG = 'cilium-config';

export function referenceKind(apiVersion: string): Kind {
  return kindOf(apiVersion, REFERENCE_KIND);
}
