import { GRANT_KIND } from '../api/grant-schema.ts';
import { listAt, textAt } from '../base/value.ts';
import { GRANT_LABEL } from '../grant/labels.ts';
import { NAME_PREFIX, POLICY_TYPE } from '../grant/policies.ts';

/** A live object's name, in the parts that kubectl takes. */
export interface ObjectId {
  readonly kind: string;
  readonly name: string;
  readonly namespace?: string;
}

export function nameOf(object: unknown): string {
  return textAt(object, 'metadata', 'name') ?? '';
}

export function idOf(object: unknown): ObjectId {
  const namespace = textAt(object, 'metadata', 'namespace');
  return { kind: textAt(object, 'kind') ?? '', name: nameOf(object), namespace };
}

/** Such as `CiliumNetworkPolicy/alpha-shop-dev/default-deny`. */
export function formatId(object: unknown): string {
  const { kind, namespace, name } = idOf(object);
  return [kind, namespace, name].filter(Boolean).join('/');
}

/** What follows a kubectl verb to name the object. */
export function kubectlName(object: unknown): string {
  const { kind, namespace, name } = idOf(object);
  return `${kind.toLowerCase()} ${name}${namespace ? ` -n ${namespace}` : ''}`;
}

export function isTerminating(object: unknown): boolean {
  return textAt(object, 'metadata', 'deletionTimestamp') !== undefined;
}

export function owningGrantOf(object: unknown): unknown {
  return listAt(object, 'metadata', 'ownerReferences').find((owner) => textAt(owner, 'kind') === GRANT_KIND);
}

/** The grant that gives an object of this kind and name. An edit can take its labels and owner, but not its name. */
export function grantNameOf(object: unknown): string | undefined {
  const suffix = textAt(object, 'kind') === POLICY_TYPE.kind ? '-(?:egress|ingress)' : '';
  return new RegExp(`^${NAME_PREFIX}(.+)${suffix}$`).exec(nameOf(object))?.[1];
}

/** The API group of the grant that owns it. */
export function owningGroupOf(object: unknown): string | undefined {
  return textAt(owningGrantOf(object), 'apiVersion')?.split('/')[0];
}

/** It has a generated name, and is not of an installation under another API group, which may share the cluster. */
export function isOurs(object: unknown, apiGroup: string): boolean {
  return grantNameOf(object) !== undefined && (owningGroupOf(object) ?? apiGroup) === apiGroup;
}

/** With neither a grant's label nor its owner reference, a person may have written it. */
export function wasGenerated(object: unknown): boolean {
  return (owningGrantOf(object) ?? textAt(object, 'metadata', 'labels', GRANT_LABEL)) !== undefined;
}

export function removeFinalizers(object: unknown): string {
  return `run kubectl patch ${kubectlName(object)} --type merge -p '{"metadata":{"finalizers":null}}'`;
}
