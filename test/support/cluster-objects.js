import { existsSync, readFileSync } from 'node:fs';
import { parseStream } from './files.js';

export const GITOPS = 'system:serviceaccount:argocd:argocd-application-controller';
export const CROSSPLANE = 'system:serviceaccount:crossplane-system:crossplane';
export const GRANTS = '/apis/platform.refplat.org/v1beta1/servicegrants';
export const CEILINGS = '/apis/platform.refplat.org/v1beta1/servicegrantceilings';
export const ENVIRONMENTS = '/apis/platform.refplat.org/v1beta1/xenvironments';
export const POLICIES = '/apis/cilium.io/v2/ciliumnetworkpolicies';

export function policyPath({ metadata: { namespace, name } }) {
  return `/apis/cilium.io/v2/namespaces/${namespace}/ciliumnetworkpolicies/${name}`;
}

export function namespace(name, labels) {
  return { apiVersion: 'v1', kind: 'Namespace', metadata: { name, labels } };
}

export function definition({ group, names, scope = 'Cluster', ...version }) {
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `${names.plural}.${group}` },
    spec: {
      group,
      names,
      scope,
      versions: [{ served: true, storage: true, subresources: { status: {} }, ...version }],
    },
  };
}

/** A CRD that stores anything, for a kind whose owner is not running. */
export function standIn(apiVersion, kind, scope) {
  const [group, name] = apiVersion.split('/');
  const plural = `${kind.toLowerCase().replace(/y$/, 'ie')}s`;
  const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
  return definition({ group, names: { kind, plural }, scope, name, schema });
}

export function hasCiliumCrd() {
  const path = process.env.CILIUM_CRD;
  if (path && !existsSync(path)) throw new Error(`CILIUM_CRD names ${path}, which does not exist.`);
  return Boolean(path);
}

export function ciliumCrd() {
  if (!hasCiliumCrd()) return standIn('cilium.io/v2', 'CiliumNetworkPolicy', 'Namespaced');
  return parseStream(readFileSync(process.env.CILIUM_CRD, 'utf8'))[0];
}

export async function inBatches(items, work, size = 16) {
  for (let start = 0; start < items.length; start += size)
    await Promise.all(items.slice(start, start + size).map(work));
}

/** The CRD that Crossplane makes of an XRD. test/crossplane has the real one. */
export function compositeCrd(xrd) {
  const { group, names, scope, versions } = structuredClone(xrd.spec);
  const [{ name, schema, additionalPrinterColumns }] = versions;
  const open = { type: 'object', 'x-kubernetes-preserve-unknown-fields': true };
  const { properties } = schema.openAPIV3Schema;
  properties.spec.properties.crossplane = open;
  properties.status.properties.conditions = { type: 'array', items: open };
  return definition({ group, names, scope, name, schema, additionalPrinterColumns });
}
