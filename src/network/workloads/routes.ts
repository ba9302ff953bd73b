import { REFERENCE_API_VERSIONS, REFERENCE_KIND, type Referent } from '../../api/references.ts';
import type { SourceDocument } from '../../base/source.ts';
import { listAt, textAt, valueAt, type FieldPath } from '../../base/value.ts';
import { GRANT_LABEL } from '../../grant/labels.ts';
import { isKind, toNamespacedObject, type NamespacedObject } from './read.ts';

export const GATEWAY_API = REFERENCE_API_VERSIONS[0];
export const GATEWAY_GROUP = 'gateway.networking.k8s.io';
export const ROUTE_KINDS = ['HTTPRoute', 'GRPCRoute', 'TLSRoute', 'TCPRoute', 'UDPRoute'];

/** Where a Gateway API route sends requests. */
export interface Backend extends Required<Referent> {
  readonly namespace: string;
  readonly route: NamespacedObject;
  readonly path: FieldPath;
}

/** Where a route names a backend in another namespace, which that namespace must consent to. */
export function foreignBackendsOf(document: SourceDocument): Backend[] {
  return backendsOf(document).filter(({ namespace, route }) => namespace !== route.namespace);
}

export function backendsOf(document: SourceDocument): Backend[] {
  const { value } = document;
  if (!ROUTE_KINDS.some((kind) => isKind(value, GATEWAY_API, kind))) return [];
  const parents = listAt(value, 'spec', 'parentRefs');
  // A mesh route is attached to a Service, and needs no consent.
  if (parents.length > 0 && parents.every((parent) => textAt(parent, 'kind') === 'Service')) return [];

  const itemsOf = (path: FieldPath): FieldPath[] =>
    listAt(value, ...path).map((_, index) => [...path, index]);
  const mirrorsOf = (path: FieldPath): FieldPath[] =>
    itemsOf([...path, 'filters']).map((filter) => [...filter, 'requestMirror', 'backendRef']);
  const route = toNamespacedObject(document);
  return itemsOf(['spec', 'rules'])
    .flatMap((rule) => [
      ...mirrorsOf(rule),
      ...itemsOf([...rule, 'backendRefs']).flatMap((backend) => [backend, ...mirrorsOf(backend)]),
    ])
    .flatMap((path) => {
      const [group = '', kind = 'Service', name, namespace = ''] = ['group', 'kind', 'name', 'namespace'].map(
        (key) => textAt(value, ...path, key),
      );
      if (name === undefined) return [];
      return { group, kind, name, namespace: namespace || route.namespace, route, path };
    });
}

/** One that a grant generated does not count: it goes when the grant does. */
export function isHandWrittenReferenceGrant({ value }: SourceDocument): boolean {
  const isGenerated = valueAt(value, 'metadata', 'labels', GRANT_LABEL) !== undefined;
  return isKind(value, GATEWAY_API, REFERENCE_KIND) && !isGenerated;
}

/** Whether the spec of a ReferenceGrant in the backend's namespace lets the route refer to it. */
export function consentsTo(spec: unknown, { route, group, kind, name }: Backend): boolean {
  const has = (entry: unknown, fields: Record<string, string>): boolean =>
    Object.entries(fields).every(([key, value]) => (textAt(entry, key) ?? '') === value);
  const referrer = { group: GATEWAY_GROUP, kind: route.kind, namespace: route.namespace };
  return (
    listAt(spec, 'from').some((from) => has(from, referrer)) &&
    listAt(spec, 'to').some((to) => has(to, { group, kind }) && (textAt(to, 'name') ?? name) === name)
  );
}
