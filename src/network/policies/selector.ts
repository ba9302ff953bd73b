import { UNUSABLE_LABEL } from '../../api/settings.ts';
import { unique } from '../../base/collections.ts';
import { CILIUM_LABELS } from '../../grant/parties/party.ts';
import {
  ADDRESS,
  ANY_PODS,
  commonPods,
  equals,
  GATEWAY,
  hasVariable,
  NAMESPACE_KEY,
  NAMESPACE_LABELS,
  NAMESPACE_NAME_KEY,
  openConditions,
  outsideAs,
  podsIn,
  RESERVED,
  type Condition,
  type Pods,
} from '../pods.ts';
import type { Selector } from './policy-schema.ts';

/** Past this many sets for one selector, a list of values stays a condition. */
const MAX_SETS = 1024;

/** Met by every pod, and not by Cilium's own Gateway. */
export const IS_POD: Condition = { key: NAMESPACE_KEY, operator: 'Exists', values: [] };

export function conditionsOf({ matchLabels, matchExpressions }: Selector, prefix = ''): Condition[] {
  const equalities = Object.entries(matchLabels ?? {}).map(([key, value]) => equals(key, value));
  return [...equalities, ...(matchExpressions ?? [])].map(({ key: sourced, operator, values }) => {
    const key = prefix + sourced.replace(/^(any|k8s):/, '');
    return { key: key === NAMESPACE_NAME_KEY ? NAMESPACE_KEY : key, operator, values: values ?? [] };
  });
}

/** The pods that a Cilium policy applies to. A clusterwide policy has no namespace. */
export function readEndpointSelector(selector: Selector, namespace?: string): Pods[] {
  // Cilium writes the policy's own namespace over this one spelling of the key.
  const labels = Object.entries(selector.matchLabels ?? {}).filter(
    ([key]) => namespace === undefined || key !== `k8s:${NAMESPACE_KEY}`,
  );
  return select(namespace, conditionsOf({ ...selector, matchLabels: Object.fromEntries(labels) }));
}

export function readPeerSelector(selector: Selector, namespace?: string): Pods[] {
  const conditions = conditionsOf(selector);
  const leavesNamespace = conditions.some(
    ({ key }) => key === NAMESPACE_KEY || key.startsWith(NAMESPACE_LABELS) || key.startsWith(RESERVED),
  );
  const entity = conditions.find(
    (each) => each.key.startsWith(RESERVED) && each.key !== GATEWAY && needsLabel(each),
  );
  const others = conditions.filter((each) => each !== entity);
  if (entity) return [outsideAs(entity.key.slice(RESERVED.length), others)];
  return leavesNamespace ? select(undefined, conditions) : select(namespace, [...conditions, IS_POD]);
}

/** One set of pods for each combination of values that the conditions name. */
export function select(namespace: string | undefined, asked: readonly Condition[]): Pods[] {
  if (asked.some((each) => isDropped(each.key) && needsLabel(each))) return [];
  const conditions = asked.filter(({ key }) => !isDropped(key));
  let sets = [podsIn(namespace)];
  for (const { key, operator, values } of conditions) {
    const isListable =
      operator === 'In' && !values.some(hasVariable) && sets.length * values.length <= MAX_SETS;
    const podsWith = (value: string): Pods =>
      key === NAMESPACE_KEY ? podsIn(value) : podsIn(undefined, { [key]: value });
    if (key === GATEWAY && needsLabel({ operator })) sets = narrow(sets, [podsIn(GATEWAY)]);
    else if (isListable) sets = narrow(sets, unique(values).map(podsWith));
  }
  const written = { ...ANY_PODS, conditions };
  const omitsGateway = !openConditions(written, podsIn(GATEWAY));
  return narrow(sets, [written]).map((pods) => ({ ...pods, omitsGateway, omitsOutside: omitsGateway }));
}

function needsLabel({ operator }: Pick<Condition, 'operator'>): boolean {
  return operator === 'In' || operator === 'Exists';
}

/** Cilium leaves such a label out of a pod's identity, so no pod has it. */
function isDropped(key: string): boolean {
  return UNUSABLE_LABEL.test(key) && key !== NAMESPACE_KEY && !key.startsWith(CILIUM_LABELS);
}

function narrow(sets: readonly Pods[], choices: readonly Pods[]): Pods[] {
  return sets.flatMap((pods) => choices.flatMap((choice) => commonPods(pods, choice) ?? []));
}

/** By default, Cilium matches no pod or node by its address. */
export function readRange(range: string, except: readonly unknown[]): Pods {
  const excepted: Condition = { key: ADDRESS, operator: 'NotIn', values: except.map(String) };
  return outsideAs('world', [equals(ADDRESS, range), ...(except.length > 0 ? [excepted] : [])]);
}
