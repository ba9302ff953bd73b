import { apiGroupOf, type Kind } from '../api/kinds.ts';

export interface Manifest {
  readonly apiVersion: string;
  readonly kind: string;
  readonly metadata: { readonly name: string; readonly [key: string]: unknown };
  readonly [key: string]: unknown;
}

const PART_OF = { 'app.kubernetes.io/part-of': 'servicegrant' };

export function manifest(
  apiVersion: string,
  kind: string,
  metadata: { name: string; namespace?: string; labels?: Record<string, string> },
  body: Record<string, unknown>,
): Manifest {
  return { apiVersion, kind, metadata: { ...metadata, labels: { ...PART_OF, ...metadata.labels } }, ...body };
}

export const READ_VERBS = ['get', 'list', 'watch'];

/** An RBAC rule on `kind`, or on those of its objects that have these names. */
export function rbacRule(kind: Kind, verbs: readonly string[], resourceNames?: readonly string[]): object {
  return { apiGroups: [apiGroupOf(kind)], resources: [kind.plural], verbs, resourceNames };
}

export function clusterRole(name: string, rules: object[], labels?: Record<string, string>): Manifest {
  return manifest('rbac.authorization.k8s.io/v1', 'ClusterRole', { name, labels }, { rules });
}
