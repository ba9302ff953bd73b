import { distance } from 'fastest-levenshtein';
import { unique } from '../../base/collections.ts';
import { printable } from '../../base/text.ts';
import {
  ACCOUNT_KEY,
  formatLabels,
  hasHalf,
  selects,
  type Labels,
  type Party,
} from '../../grant/parties/party.ts';
import type { Workload } from './read.ts';

interface PodComparison {
  readonly selected: readonly Workload[];
  /** When none is selected: the pods most likely meant, and those of their labels that come closest. */
  readonly nearest?: { readonly pods: Workload; readonly labels: Labels };
}

/** A pod's labels, with the one that Cilium makes of its service account. */
export function identityOf(pods: Pick<Workload, 'podLabels' | 'serviceAccount'>): Labels {
  return { ...pods.podLabels, [ACCOUNT_KEY]: pods.serviceAccount ?? 'default' };
}

/** Which of the pods in a party's namespace its policies select. */
export function comparePods(party: Party, inNamespace: readonly Workload[]): PodComparison {
  const selected = inNamespace.filter((pods) => !pods.isOnHostNetwork && selects(party, identityOf(pods)));
  if (selected.length > 0 || !hasHalf(party)) return { selected };

  let best: { pods: Workload; labels: Labels; cost: number } | undefined;
  for (const pods of inNamespace) {
    const closest = Object.entries(party.podLabels).map((wanted) =>
      closestLabel(
        wanted,
        wanted[0] === ACCOUNT_KEY ? identityOf({ ...pods, podLabels: {} }) : pods.podLabels,
      ),
    );
    // A workload that is named after the service is the likeliest, whatever became of its labels.
    const isNamesake = pods.name.includes(party.service) || party.service.includes(pods.name);
    const cost = closest.reduce((total, each) => total + each.cost, isNamesake ? -0.5 : 0);
    if (cost < (best?.cost ?? Infinity))
      best = { pods, labels: Object.fromEntries(closest.map(({ label }) => label)), cost };
  }
  return { selected, nearest: best && { pods: best.pods, labels: best.labels } };
}

/** As `Deployment api`. */
export function formatObject({ kind, name }: Pick<Workload, 'kind' | 'name'>): string {
  return printable(`${kind} ${name}`);
}

/** Why a party's policies select none of the pods in its namespace. Undefined if they select some. */
export function explainNoPods(party: Party, inNamespace: readonly Workload[]): string | undefined {
  const { selected, nearest } = comparePods(party, inNamespace);
  if (selected.length > 0 || !hasHalf(party)) return undefined;
  const onHost = inNamespace.find((pods) => selects(party, identityOf(pods)));
  if (onHost)
    return `${formatObject(onHost)} runs on the host network, where Cilium takes its pods for the node and no label selects them`;
  const labels = formatLabels(party.podLabels);
  const none = labels ? `no pod in ${party.namespace} has ${labels}` : `${party.namespace} has no pods`;
  return nearest
    ? `${none} (the nearest is ${formatObject(nearest.pods)}, with ${printable(formatLabels(nearest.labels))})`
    : none;
}

/** The same value under another key is closer than another value under the same key. */
function closestLabel([key, value]: [string, string], labels: Labels) {
  let best = { label: [key, value] as [string, string], cost: Infinity };
  for (const label of Object.entries(labels)) {
    const unlikeness = distance(value, label[1]) / Math.max(1, value.length, label[1].length);
    const cost = unlikeness + (label[0] === key ? 0 : 0.1);
    if (cost < best.cost) best = { label, cost };
  }
  return best;
}

/** The numbers that a port, or its name, stands for in these workloads. More than one means that they disagree. */
export function resolvePort(
  portOrName: number | string,
  protocol: string,
  workloads: readonly Pick<Workload, 'ports'>[],
): number[] {
  if (typeof portOrName === 'number') return [portOrName];
  const named = workloads
    .flatMap(({ ports }) => ports)
    .filter((each) => each.name === portOrName && each.protocol === protocol);
  return unique(named.map(({ port }) => port));
}
