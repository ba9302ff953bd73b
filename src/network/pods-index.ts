import { getOrAdd } from '../base/collections.ts';
import { labelOf, type Ends, type Pods } from './pods.ts';

/** With `whole`, pods of any namespace match only the selectors that name no namespace either. */
export type Reach = 'some' | 'whole';

/** Up to this many items are scanned, which costs less than an index of them. */
const MAX_SCANNED = 16;

/** Items filed under a selector's namespace and first label, so that a lookup skips what cannot match. */
export class PodsIndex<Item> {
  private readonly buckets = new Map<string | undefined, Map<string, Map<string, Item[]>>>();

  constructor(
    private readonly podsOf: (item: Item) => Pods,
    items: readonly Item[] = [],
  ) {
    for (const item of items) this.add(item);
  }

  /** Returns the bucket that it went into. */
  add(item: Item): Item[] {
    const { namespace, labels } = this.podsOf(item);
    const [key = '', value = ''] = Object.entries(labels)[0] ?? [];
    const byKey = getOrAdd(this.buckets, namespace, () => new Map<string, Map<string, Item[]>>());
    const byValue = getOrAdd(byKey, key, () => new Map<string, Item[]>());
    const bucket = getOrAdd(byValue, value, () => []);
    bucket.push(item);
    return bucket;
  }

  /** The buckets that may select some of these pods. */
  *near(pods: Pods, reach: Reach = 'some'): Generator<Item[]> {
    for (const place of isAnywhere(pods, reach)
      ? this.buckets.keys()
      : new Set([pods.namespace, undefined])) {
      for (const [key, byValue] of this.buckets.get(place) ?? []) {
        const value = labelOf(pods.labels, key);
        const bucket = value === undefined ? undefined : byValue.get(value);
        if (value === undefined) yield* byValue.values();
        else if (bucket) yield bucket;
      }
    }
  }
}

/** Items that each join a caller to a callee. */
export class EndsIndex<Item extends Ends> {
  private readonly byEnd = {
    caller: new PodsIndex<Item>(({ caller }) => caller),
    callee: new PodsIndex<Item>(({ callee }) => callee),
  };
  /** For a large bucket of one end: its items by the other end. */
  private readonly byOtherEnd = new Map<Item[], PodsIndex<Item>>();

  constructor(items: readonly Item[] = []) {
    for (const item of items) this.add(item);
  }

  add(item: Item): void {
    this.byOtherEnd.get(this.byEnd.caller.add(item))?.add(item);
    this.byOtherEnd.get(this.byEnd.callee.add(item))?.add(item);
  }

  /** Every item that may apply to some call between these pods. It starts from the end that narrows the search most. */
  near(ends: Ends, reach: Reach = 'some'): Item[] {
    const startsAtCaller = selectivity(ends.caller) > selectivity(ends.callee);
    const [first, second] = startsAtCaller
      ? (['caller', 'callee'] as const)
      : (['callee', 'caller'] as const);
    const other = ends[second];
    const isInReach = (item: Item): boolean =>
      isAnywhere(other, reach) || (item[second].namespace ?? other.namespace) === other.namespace;
    return [...this.byEnd[first].near(ends[first], reach)].flatMap((bucket) => {
      if (bucket.length <= MAX_SCANNED) return bucket.filter(isInReach);
      const index = getOrAdd(this.byOtherEnd, bucket, () => new PodsIndex((item) => item[second], bucket));
      return [...index.near(other, reach)].flat();
    });
  }
}

function isAnywhere({ namespace }: Pods, reach: Reach): boolean {
  return namespace === undefined && reach === 'some';
}

function selectivity({ namespace, labels }: Pods): number {
  return 2 * Number(namespace !== undefined) + Number(Object.keys(labels).length > 0);
}
