import { GRANT_KIND } from '../api/grant-schema.ts';
import { ROLES } from '../api/grant.ts';
import { listAt, recordAt, textAt, valueAt } from '../base/value.ts';
import { GRANT_LABEL, partyLabel, type Direction } from '../grant/labels.ts';
import type { Party } from '../grant/parties/party.ts';
import { NAME_PREFIX, NAMESPACE_LABEL, POLICY_TYPE } from '../grant/policies.ts';
import { labelsAt } from '../network/workloads/read.ts';
import type { LiveObject } from './object.ts';

export interface Guarded extends Pick<Party, 'namespace' | 'podLabels'> {
  readonly direction: Direction;
}

/** A CiliumNetworkPolicy or ReferenceGrant, with what it shows of the grant that generated it, if one did. */
export interface GeneratedObject extends LiveObject {
  /** Read from its name, because an edit can remove its labels and owner but cannot rename it. */
  readonly grantName?: string;
  /** The API group and UID of the grant that owns it. */
  readonly ownerGroup?: string;
  readonly ownerUid?: string;
  /** With neither a grant's label nor its owner reference, a person may have written it. */
  readonly hasLabelOrOwner: boolean;
  readonly teams: readonly string[];
  /** Those of its peers, and its own. */
  readonly namespaces: readonly string[];
  /** The pods whose default deny gives its grant effect: the callee's, or the caller's of a call to the outside. */
  readonly guarded?: Guarded;
  /** It leaves that default deny to other policies. */
  readonly isAdditive: boolean;
}

export function readGeneratedObject(object: LiveObject): GeneratedObject {
  const { kind, name, namespace, labels, owners } = object;
  const spec = recordAt(object.value, 'spec');
  const suffix = kind === POLICY_TYPE.kind ? '-(?:egress|ingress)' : '';
  const owner = owners.find((each) => each.kind === GRANT_KIND);
  const peers = [
    ...listAt(spec, 'ingress').flatMap((rule) => listAt(rule, 'fromEndpoints')),
    ...listAt(spec, 'egress').flatMap((rule) => listAt(rule, 'toEndpoints')),
  ];
  const selected = Object.entries(labelsAt(spec, 'endpointSelector', 'matchLabels'));
  const podLabels = Object.fromEntries(selected.map(([key, value]) => [key.replace(/^k8s:/, ''), value]));
  const leaves = peers.length === 0 && valueAt(spec, 'egress', 0, 'toPorts') !== undefined;
  const direction = spec.ingress === undefined ? 'egress' : 'ingress';
  const isGuarding = leaves || direction === 'ingress';
  return {
    ...object,
    grantName: new RegExp(`^${NAME_PREFIX}(.+)${suffix}$`).exec(name)?.[1],
    ownerGroup: owner?.apiVersion?.split('/')[0],
    ownerUid: owner?.uid,
    hasLabelOrOwner: owner !== undefined || GRANT_LABEL in labels,
    teams: ROLES.flatMap((role) => labels[partyLabel(role, 'team')] ?? []),
    namespaces: [
      ...peers.map((peer) => textAt(peer, 'matchLabels', NAMESPACE_LABEL)),
      namespace,
      ...listAt(spec, 'from').map((referrer) => textAt(referrer, 'namespace')),
    ].filter((each) => each !== undefined),
    guarded: isGuarding ? { namespace: namespace ?? '', podLabels, direction } : undefined,
    isAdditive: isGuarding && valueAt(spec, 'enableDefaultDeny', direction) === false,
  };
}

/** It has a generated name, and no grant of another API group owns it. Two installations may share a cluster. */
export function isOurs({ grantName, ownerGroup }: GeneratedObject, apiGroup: string): boolean {
  return grantName !== undefined && (ownerGroup ?? apiGroup) === apiGroup;
}
