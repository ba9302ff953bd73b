import type { Grant } from '../../api/grant.ts';
import type { Service } from '../../api/service.ts';

export type Labels = Readonly<Record<string, string>>;

/** A service, and where its pods are. */
export interface Party extends Service {
  readonly namespace: string;
  /** Empty for every pod in the namespace, and for an entity. */
  readonly podLabels: Labels;
  /** Cilium's own Gateway, which is no pod. */
  readonly entity?: 'ingress';
  readonly allStages?: boolean;
  /** No record lists it, so its labels are by convention. No grant can name it. */
  readonly isAssumed?: boolean;
}

export interface LocatedGrant extends Grant {
  readonly target: Party;
  readonly subject: Party;
}

/** Policies select pods, not coordinates, and two spellings of a service can name the same pods. */
export function selectorKey(party: Party): string {
  return party.entity ? formatSelector(party) : `${party.namespace}/${formatSelector(party) || '*'}`;
}

export function formatSelector({ podLabels, entity }: Party): string {
  return entity ? `reserved:${entity}` : formatLabels(podLabels).split(',').sort().join(',');
}

/** Whether a pod with these labels, in the party's namespace, is one of its pods. */
export function selects({ podLabels, entity }: Party, labels: Labels): boolean {
  return !entity && hasLabels(labels, podLabels);
}

/** Whether every pod of `inner` is certainly one of `outer`. */
export function covers(outer: Party, inner: Party): boolean {
  if (outer.entity ?? inner.entity) return outer.entity === inner.entity;
  return outer.namespace === inner.namespace && selects(outer, inner.podLabels);
}

/** Stands in for a service that cannot be located. Its pods are in no namespace, and are no other service's. */
export function nowhere({ team, product, stage, service }: Service): Party {
  return { team, product, stage, service, namespace: '', podLabels: { team, product, stage, service } };
}

export function isLocated({ namespace }: { readonly namespace?: string }): boolean {
  return namespace !== '';
}

export function isWholeNamespace({ podLabels, entity }: Party): boolean {
  return !entity && Object.keys(podLabels).length === 0;
}

export function hasLabels(labels: Labels, selector: Labels): boolean {
  return Object.entries(selector).every(([key, value]) => labels[key] === value);
}

export function formatLabels(labels: Labels): string {
  return Object.entries(labels)
    .map(([key, value]) => `${key}=${value}`)
    .join(',');
}
