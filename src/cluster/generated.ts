import { GRANT_KIND } from '../api/grant-schema.ts';
import { ROLES } from '../api/grant.ts';
import { listAt, recordAt, textAt, valueAt } from '../base/value.ts';
import { GRANT_LABEL, partyLabel } from '../grant/labels.ts';
import type { Party } from '../grant/parties/party.ts';
import { NAME_PREFIX, NAMESPACE_LABEL, POLICY_TYPE } from '../grant/policies.ts';
import { labelsAt } from '../network/workloads/read.ts';
import type { LiveObject } from './object.ts';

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
  /** For an ingress policy: the pods that it selects. */
  readonly callee?: Pick<Party, 'namespace' | 'podLabels'>;
  /** It leaves the callee's default deny to other policies. */
  readonly isAdditive: boolean;
  /** Its caller is Cilium's own Gateway. */
  readonly admitsGateway: boolean;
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
  const podLabels = labelsAt(spec, 'endpointSelector', 'matchLabels');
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
    callee: spec.ingress === undefined ? undefined : { namespace: namespace ?? '', podLabels },
    isAdditive: valueAt(spec, 'enableDefaultDeny', 'ingress') === false,
    admitsGateway: listAt(spec, 'ingress', 0, 'fromEntities').length > 0,
  };
}

/** It has a generated name, and no grant of another API group owns it. Two installations may share a cluster. */
export function isOurs({ grantName, ownerGroup }: GeneratedObject, apiGroup: string): boolean {
  return grantName !== undefined && (ownerGroup ?? apiGroup) === apiGroup;
}
