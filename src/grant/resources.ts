import { REFERENCE_KIND } from '../api/references.ts';
import type { Settings } from '../api/settings.ts';
import type { AcceptedGrant } from './evaluate.ts';
import { policyLabels } from './labels.ts';
import { NAME_PREFIX, toPolicies, type Policy } from './policies.ts';

export interface ComposedObject {
  readonly apiVersion: string;
  readonly kind: string;
  readonly metadata: Policy['metadata'];
  readonly spec: object;
}

export interface Composed {
  /** Its key in a function response. */
  readonly key: string;
  readonly object: ComposedObject;
}

/** Everything that a grant gives: its policies, and its ReferenceGrant. */
export function toResources(grant: AcceptedGrant, settings: Settings): Composed[] {
  return [
    ...toPolicies(grant).map(({ key, policy }) => ({ key, object: policy })),
    ...toReferenceGrant(grant, settings),
  ];
}

function toReferenceGrant(grant: AcceptedGrant, settings: Settings): Composed[] {
  const { references, subject, target } = grant;
  if (!references || !settings.references) return [];
  const object = {
    apiVersion: settings.references.apiVersion,
    kind: REFERENCE_KIND,
    metadata: {
      name: NAME_PREFIX + grant.name,
      namespace: target.namespace,
      labels: policyLabels(grant, 'reference'),
    },
    spec: {
      from: references.from.map((kind) => ({ ...kind, namespace: subject.namespace })),
      to: references.to,
    },
  };
  return [{ key: `reference-${target.namespace}`, object }];
}
