import type { Grant } from '../api/grant.ts';
import type { Service } from '../api/service.ts';

export type Labels = Readonly<Record<string, string>>;

/** A service, and where its pods are. */
export interface Party extends Service {
  readonly namespace: string;
  readonly podLabels: Labels;
}

export interface LocatedGrant extends Grant {
  readonly target: Party;
  readonly subject: Party;
}

/** Policies select pods, not coordinates, and two spellings of a service can name the same pods. */
export function podsOf(party: Party): string {
  return `${party.namespace}/${selectorOf(party)}`;
}

export function selectorOf({ podLabels }: Party): string {
  return Object.entries(podLabels)
    .map(([key, value]) => `${key}=${value}`)
    .sort()
    .join(',');
}

/** Whether a pod with these labels, in the party's namespace, is one of its pods. */
export function selects({ podLabels }: Pick<Party, 'podLabels'>, labels: Labels): boolean {
  return Object.entries(podLabels).every(([key, value]) => labels[key] === value);
}
