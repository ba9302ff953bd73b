import type { Approvals } from '../../api/approval.ts';
import type { ServiceForm } from '../../api/catalog.ts';
import type { Grant, Role } from '../../api/grant.ts';
import { normaliseName } from '../../api/outside.ts';
import { formatService, type EnvironmentId, type Service } from '../../api/service.ts';
import type { Settings } from '../../api/settings.ts';
import { unique } from '../../base/collections.ts';
import { normaliseRange } from '../../base/ranges.ts';

export type Labels = Readonly<Record<string, string>>;

/** Cilium adds these to a pod's identity, so no manifest shows them. */
export const CILIUM_LABELS = 'io.cilium.';
export const CLUSTER_KEY = `${CILIUM_LABELS}k8s.policy.cluster`;
export const ACCOUNT_KEY = `${CILIUM_LABELS}k8s.policy.serviceaccount`;

/** A service, and where its pods are. One that is no pods has the namespace of its entry. */
export interface Party extends Service, Pick<ServiceForm, 'entity' | 'hosts' | 'cidrs'> {
  readonly namespace: string;
  /** With its service account, as Cilium labels that. Empty for a whole namespace, and for what is no pods. */
  readonly podLabels: Labels;
  /** Where the entry or the settings name it. */
  readonly cluster?: string;
  /** Its pods are in another cluster of the mesh. */
  readonly isRemote?: boolean;
  readonly allStages?: boolean;
  /** No record lists it, so its labels are by convention. No grant can name it. */
  readonly isAssumed?: boolean;
  /** Its owner before a move that is under way. Its own coordinates are the new owner's. */
  readonly former?: EnvironmentId;
  /** It was asked for under that former name. */
  readonly isByFormerName?: boolean;
  /** Those in its entry, whichever calls they are about. */
  readonly approvals?: Approvals;
}

/** One that could not be located has no namespace, and the rules that need its place pass over it. */
export type PlacedService = Service & Partial<Party>;

export type PlacedGrant = Grant & Readonly<Record<Role, PlacedService>>;

export function underFormerName<T extends PlacedService>(party: T): T {
  return party.former ? { ...party, ...party.former } : party;
}

export function asWritten<T extends PlacedService>(party: T): T {
  return party.isByFormerName ? underFormerName(party) : party;
}

/** Its own name, and then its former one. */
export function namesOf(party: PlacedService): Service[] {
  return party.former ? [party, underFormerName(party)] : [party];
}

export function isNamed(party: PlacedService, name: string): boolean {
  return namesOf(party).some((each) => formatService(each) === name);
}

export interface LocatedGrant extends Grant {
  readonly target: Party;
  readonly subject: Party;
}

/** The party that an entry's form makes of a service. */
export function toParty(service: Service, namespace: string, form: ServiceForm, settings: Settings): Party {
  const { podLabels, allPods, serviceAccount, entity, hosts, cidrs } = form;
  const { team, product, stage } = service;
  const party = { team, product, stage, service: service.service, namespace, podLabels: {} };
  if (entity) return { ...party, entity };
  if (hosts) return { ...party, hosts: unique(hosts.map(normaliseName)).sort() };
  if (cidrs) return { ...party, cidrs: unique(cidrs.flatMap((range) => normaliseRange(range) ?? [])).sort() };
  const { serviceLabel, clusterName } = settings;
  const { cluster = clusterName } = form;
  const byName = (allPods ?? serviceAccount) ? {} : { [serviceLabel]: service.service };
  return {
    ...party,
    podLabels: { ...(podLabels ?? byName), ...(serviceAccount && { [ACCOUNT_KEY]: serviceAccount }) },
    ...(cluster && { cluster, isRemote: cluster !== clusterName }),
  };
}

/** The shortest form that gives this party. */
export function toForm(party: Party, { serviceLabel }: Settings): ServiceForm {
  const { entity, hosts, cidrs } = party;
  if (!isPods(party)) return entity ? { entity } : hosts ? { hosts } : { cidrs };
  const { [ACCOUNT_KEY]: serviceAccount, ...podLabels } = party.podLabels;
  const count = Object.keys(podLabels).length;
  const isByName = count === 1 && !serviceAccount && podLabels[serviceLabel] === party.service;
  return {
    ...(count > 0 ? !isByName && { podLabels } : !serviceAccount && { allPods: true }),
    ...(serviceAccount && { serviceAccount }),
    ...(party.isRemote && { cluster: party.cluster }),
  };
}

type Selection = Omit<Party, keyof Service>;

export function isPods({ entity, hosts, cidrs }: Partial<Selection>): boolean {
  return !entity && !hosts && !cidrs;
}

/** Only pods of this cluster get a policy. */
export function hasHalf(party: Partial<Selection>): boolean {
  return isPods(party) && !party.isRemote;
}

/** Hosts, addresses, the world, the API server or the nodes. */
export function isOutside(party: Partial<Selection>): boolean {
  return !isPods(party) && party.entity !== 'ingress';
}

/** Policies select pods, not coordinates, and two spellings of a service can name the same pods. */
export function selectorKey(party: Party): string {
  if (!isPods(party)) return formatSelector(party);
  return `${party.namespace}/${formatSelector(party) || '*'}${party.isRemote ? ` in cluster ${party.cluster}` : ''}`;
}

export function formatSelector({ podLabels, entity, hosts, cidrs }: Party): string {
  if (entity) return `reserved:${entity}`;
  return (hosts ?? cidrs ?? formatLabels(podLabels).split(',').sort()).join(',');
}

/** Whether a pod of this cluster with these labels, in the party's namespace, is one of its pods. */
export function selects(party: Party, labels: Labels): boolean {
  return hasHalf(party) && hasLabels(labels, party.podLabels);
}

/** Whether every pod of `inner` is certainly one of `outer`. */
export function covers(outer: Party, inner: Party): boolean {
  if (!hasHalf(outer) || !hasHalf(inner)) return selectorKey(outer) === selectorKey(inner);
  return outer.namespace === inner.namespace && selects(outer, inner.podLabels);
}

/** Stands in for a service that cannot be located. Its pods are in no namespace, and are no other service's. */
export function nowhere({ team, product, stage, service }: Service): Party {
  return { team, product, stage, service, namespace: '', podLabels: { team, product, stage, service } };
}

export function isLocated({ namespace }: { readonly namespace?: string }): boolean {
  return namespace !== '';
}

export function isWholeNamespace(party: Party): boolean {
  return isPods(party) && Object.keys(party.podLabels).length === 0;
}

export function hasLabels(labels: Labels, selector: Labels): boolean {
  return Object.entries(selector).every(([key, value]) => labels[key] === value);
}

export function formatLabels(labels: Labels): string {
  return Object.entries(labels)
    .map(([key, value]) => `${key}=${value}`)
    .join(',');
}
