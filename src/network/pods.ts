import type { Role } from '../api/grant.ts';
import type { Service } from '../api/service.ts';
import { unique } from '../base/collections.ts';
import { CILIUM_LABELS, CLUSTER_KEY, type Labels, type Party } from '../grant/parties/party.ts';
import { hasHosts, hasName, isInRanges } from './addresses.ts';

export const NAMESPACE_KEY = 'io.kubernetes.pod.namespace';
export const NAMESPACE_LABELS = 'io.cilium.k8s.namespace.labels.';
export const RESERVED = 'reserved:';
/** Cilium's own Gateway is no pod and has this one label. It stands in for its namespace too. */
export const GATEWAY = `${RESERVED}ingress`;

/** Stands in for the namespace of the world, the nodes and the API server, which have `reserved:` labels. */
export const OUTSIDE = `${RESERVED}outside`;
export const WORLD = `${RESERVED}world`;
/** Labels of ours for what is known of a peer outside: its address, and its DNS names with spaces between. */
export const ADDRESS = `${RESERVED}address`;
export const NAMES = `${RESERVED}names`;
/** One of ours that a pod's own node has, and every other. */
const NODE = `${RESERVED}node`;
export const API_SERVER = `${RESERVED}kube-apiserver`;
export const NAMESPACE_NAME_KEY = `${NAMESPACE_LABELS}kubernetes.io/metadata.name`;

export interface Condition {
  readonly key: string;
  /** For `ADDRESS` the values are ranges, and for `NAMES` patterns. */
  readonly operator: 'In' | 'NotIn' | 'Exists' | 'DoesNotExist';
  readonly values: readonly string[];
}

/** The pods of a namespace, or of every one, that have these labels and meet these conditions. */
export interface Pods {
  readonly namespace?: string;
  readonly labels: Labels;
  readonly conditions: readonly Condition[];
  /** The selector asks for something that every pod meets and the Gateway does not, such as having a namespace. */
  readonly omitsGateway?: boolean;
  /** The same for the world and the nodes. */
  readonly omitsOutside?: boolean;
  /** The selector takes in every cluster of the mesh, on any version. */
  readonly spansClusters?: boolean;
  /** The selector names this cluster. */
  readonly omitsRemote?: boolean;
  /** They are in another cluster of the mesh, where none of our policies apply. */
  readonly isRemote?: boolean;
  /** These are one pod's labels, as Hubble records them, and it has no others. */
  readonly hasAllLabels?: boolean;
}

/** The two ends of a call. */
export interface Ends {
  readonly caller: Pods;
  readonly callee: Pods;
}

export const ANY_PODS: Pods = { labels: {}, conditions: [] };

/** A label's value, null if there is certainly none, or undefined if that is not known. */
export type LabelLookup = (key: string) => string | null | undefined;

export function podsIn(namespace: string | undefined, labels: Labels = {}): Pods {
  return { namespace, labels, conditions: [] };
}

/** One of Cilium's entities, such as `world`, or those of its addresses that meet the conditions. */
export function outsideAs(entity: string, conditions: readonly Condition[] = []): Pods {
  return { namespace: OUTSIDE, labels: { [RESERVED + entity]: '' }, conditions };
}

/** Every pod, and nothing that is not one. */
export const ALL_PODS: Pods = { ...ANY_PODS, omitsOutside: true };

/** Any one address outside the cluster. */
export const THE_WORLD: Pods = { ...outsideAs('world'), hasAllLabels: true };

/** A pod's own node, and any other. */
export const NODES = [outsideAs('host'), outsideAs('remote-node')] as const;

export function reachesOutside({ caller, callee }: Ends): boolean {
  return caller.namespace === OUTSIDE || callee.namespace === OUTSIDE;
}

/** Whether both ends name their namespace. */
export function isPlaced({ caller, callee }: Ends): boolean {
  return caller.namespace !== undefined && callee.namespace !== undefined;
}

export const ANY_NODE: Pods = {
  ...podsIn(OUTSIDE),
  conditions: [{ key: NODE, operator: 'Exists', values: [] }],
};

/** Whether our policies apply to this end. */
export function isGoverned({ namespace, isRemote }: Pods): boolean {
  return namespace !== OUTSIDE && !isRemote;
}

export function podsOfParty(party: Omit<Party, keyof Service>): Pods {
  const { namespace, podLabels, entity, hosts, cidrs, cluster, isRemote } = party;
  if (entity)
    return entity === 'ingress' ? podsIn(GATEWAY) : entity === 'nodes' ? ANY_NODE : outsideAs(entity);
  const values = hosts ?? cidrs;
  if (values) return listing(hosts ? NAMES : ADDRESS, values);
  if (cluster === undefined) return podsIn(namespace, podLabels);
  return isRemote
    ? { ...podsIn(namespace, { ...podLabels, [CLUSTER_KEY]: cluster }), isRemote }
    : { ...podsIn(namespace, podLabels), omitsRemote: true };
}

/** The part of the world that has these `NAMES`, or is in these ranges of `ADDRESS`. */
export function listing(key: string, values: readonly string[]): Pods {
  return outsideAs('world', [{ key, operator: 'In', values: unique(values).sort() }]);
}

/** The hosts or ranges that a selector lists. */
export function listedIn({ conditions }: Pods, key: string): readonly string[] | undefined {
  return conditions.find((each) => each.key === key && each.operator === 'In')?.values;
}

export function endsOf({ subject, target }: Record<Role, Party>): Ends {
  return { caller: podsOfParty(subject), callee: podsOfParty(target) };
}

export function keyOfEnds({ caller, callee }: Ends): string {
  return keyOfPods(caller) + keyOfPods(callee);
}

/** Equal for the same selector, however it was written. */
export function keyOfPods({ namespace, labels, conditions }: Pods): string {
  return JSON.stringify([namespace, Object.entries(labels).sort(), conditions]);
}

export function labelOf(labels: Labels, key: string): string | undefined {
  return Object.hasOwn(labels, key) ? labels[key] : undefined;
}

/** Whether pods that do not show a label certainly have none. */
export function lacksLabel({ hasAllLabels = false, labels }: Pods, key: string): boolean {
  if (key.startsWith(NAMESPACE_LABELS)) return hasAllLabels && NAMESPACE_NAME_KEY in labels;
  return hasAllLabels && !key.startsWith(CILIUM_LABELS);
}

export function equals(key: string, value: string): Condition {
  return { key, operator: 'In', values: [value] };
}

/** Flux and envsubst fill these in later. */
export function hasVariable(text: string): boolean {
  return text.includes('${');
}

function isListed(pods: Pods, key: string, values: readonly string[]): boolean | undefined {
  const [logged, listed] = [pods.labels[key]?.split(' '), listedIn(pods, key)];
  if (key === ADDRESS) return isInRanges(logged ?? listed, values);
  if (logged) return hasName(logged, values);
  // Whoever calls an address has looked up no name.
  return listed ? hasHosts(listed, values) : listedIn(pods, ADDRESS) && false;
}

function outsideLabelOf(pods: Pods, key: string): ReturnType<LabelLookup> {
  const { labels, conditions, hasAllLabels } = pods;
  const nodes = NODES.flatMap((each) => Object.keys(each.labels));
  const isNode = nodes.some((each) => each in labels) || conditions.some((each) => each.key === NODE);
  if (key in labels || (key === NODE && isNode)) return '';
  // The API server is also a node, or in the world.
  const isUnplaced = API_SERVER in labels && !hasAllLabels && !isNode && !(WORLD in labels);
  return isUnplaced && [NODE, WORLD, ...nodes].includes(key) ? undefined : null;
}

function holds({ key, operator, values }: Condition, pods: Pods, lookUp?: LabelLookup): boolean | undefined {
  if (key === ADDRESS || key === NAMES) {
    const isIn = values.some(hasVariable) ? undefined : isListed(pods, key, values);
    return isIn === undefined ? undefined : isIn === (operator === 'In');
  }
  let value: ReturnType<LabelLookup>;
  if (pods.namespace === GATEWAY) value = key === GATEWAY ? '' : null;
  else if (pods.namespace === OUTSIDE) value = outsideLabelOf(pods, key);
  else if (key.startsWith(RESERVED)) value = null;
  else if (key === NAMESPACE_KEY) value = pods.namespace;
  else value = labelOf(pods.labels, key) ?? (lacksLabel(pods, key) ? null : lookUp?.(key));

  if (value === undefined) return undefined;
  if (operator === 'Exists' || operator === 'DoesNotExist')
    return (value !== null) === (operator === 'Exists');
  if (value !== null && values.some(hasVariable)) return undefined;
  return (value !== null && values.includes(value)) === (operator === 'In');
}

/**
 * What must also be true for `selector` to select all of `pods`: nothing if it certainly does, and
 * undefined if it certainly selects none of them.
 */
export function openConditions(selector: Pods, pods: Pods, lookUp?: LabelLookup): Condition[] | undefined {
  if (selector.omitsGateway && pods.namespace === GATEWAY) return undefined;
  if (selector.omitsOutside && pods.namespace === OUTSIDE) return undefined;
  if (pods.isRemote ? selector.omitsRemote : selector.isRemote && !(CLUSTER_KEY in pods.labels))
    return undefined;
  const open: Condition[] = pods.isRemote && leavesClusterOpen(selector) ? [equals(CLUSTER_KEY, '')] : [];
  if (selector.namespace !== undefined) {
    if (pods.namespace === undefined) open.push(equals(NAMESPACE_KEY, selector.namespace));
    else if (pods.namespace !== selector.namespace) return undefined;
  }
  const equalities = Object.entries(selector.labels).map(([key, value]) => equals(key, value));
  for (const condition of [...equalities, ...selector.conditions]) {
    const verdict = holds(condition, pods, lookUp);
    if (verdict === false) return undefined;
    // Whatever is not the Gateway is a pod, and has some namespace.
    if (condition.key === NAMESPACE_KEY && condition.operator === 'Exists') continue;
    if (verdict === undefined && !pods.conditions.some((own) => isSame(own, condition))) open.push(condition);
  }
  return open;
}

/** Whether a selector itself says which clusters of the mesh it is for. */
export function namesClusters({ labels, conditions, spansClusters = false }: Pods): boolean {
  return spansClusters || CLUSTER_KEY in labels || conditions.some(({ key }) => key === CLUSTER_KEY);
}

/** Such a selector matches the pods of every cluster before Cilium 1.19, and then only local ones. */
function leavesClusterOpen(selector: Pods): boolean {
  return !namesClusters(selector) && (selector.namespace !== undefined || selector.omitsOutside === true);
}

/** Whether every one of `inner` is certainly one of `outer`. */
export function includesPods(outer: Pods, inner: Pods): boolean {
  return openConditions(outer, inner)?.length === 0;
}

function isSame(left: Condition, right: Condition): boolean {
  return (
    left.key === right.key && left.operator === right.operator && left.values.join() === right.values.join()
  );
}

/** The pods in both sets, unless there are certainly none. It keeps only the conditions that are still open. */
export function commonPods(left: Pods, right: Pods, lookUp?: LabelLookup): Pods | undefined {
  const named = podsIn(left.namespace ?? right.namespace, { ...left.labels, ...right.labels });
  const own = openConditions(left, named, lookUp);
  const others = own && openConditions(right, { ...named, conditions: own }, lookUp);
  return own && others && { ...named, conditions: [...own, ...others] };
}

/** Whether two selectors seem to be about the same pods. `app=web` and `k8s-app=dns` could be, but hardly are. */
export function areAlike(left: Pods, right: Pods): boolean {
  const [ours, theirs] = [Object.values(left.labels), Object.values(right.labels)];
  return ours.length === 0 || theirs.length === 0 || ours.some((value) => theirs.includes(value));
}
