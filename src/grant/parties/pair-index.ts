import type { Role } from '../../api/grant.ts';
import { covers, selectorKey, type Party } from './party.ts';

type Pair = Readonly<Record<Role, Party>>;

/** Keeps things by caller and callee, and finds those about the same pods without a scan of them all. */
export class PairIndex<Item> {
  private readonly byPair = new Map<string, Item[]>();
  private readonly subjects = new PodSets();
  private readonly targets = new PodSets();

  add({ subject, target }: Pair, item: Item): void {
    this.subjects.add(subject);
    this.targets.add(target);
    append(this.byPair, `${selectorKey(subject)} ${selectorKey(target)}`, item);
  }

  /** Those whose pods, at both ends, hold the pair's or are held by them, as a namespace holds a service. */
  overlapping({ subject, target }: Pair): Item[] {
    const targets = this.targets.overlapping(target);
    return this.subjects
      .overlapping(subject)
      .flatMap((from) => targets.flatMap((to) => this.byPair.get(`${from} ${to}`) ?? []));
  }
}

class PodSets {
  private readonly known = new Set<string>();
  private readonly byNamespace = new Map<string, Party[]>();
  private readonly byLabel = new Map<string, Party[]>();

  add(party: Party): void {
    if (party.entity || this.known.has(selectorKey(party))) return;
    this.known.add(selectorKey(party));
    append(this.byNamespace, party.namespace, party);
    for (const label of labelsOf(party)) append(this.byLabel, label, party);
  }

  /** As `podsOf` writes them. Where one selector holds another, they share a label, or one has none. */
  overlapping(party: Party): string[] {
    const labels = party.entity ? [] : labelsOf(party);
    const candidates = labels.includes(party.namespace)
      ? (this.byNamespace.get(party.namespace) ?? [])
      : [party.namespace, ...labels].flatMap((label) => this.byLabel.get(label) ?? []);
    const found = candidates.filter((other) => covers(party, other) || covers(other, party));
    return [...new Set([...found, party].map(selectorKey))];
  }
}

/** A party with no labels goes under its namespace alone. */
function labelsOf({ namespace, podLabels }: Party): string[] {
  const labels = Object.entries(podLabels).map(([key, value]) => `${namespace} ${key}=${value}`);
  return labels.length > 0 ? labels : [namespace];
}

function append<Item>(lists: Map<string, Item[]>, key: string, item: Item): void {
  const list = lists.get(key);
  if (list) list.push(item);
  else lists.set(key, [item]);
}
