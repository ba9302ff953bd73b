import { getOrAdd, unique } from '../base/collections.ts';
import { labelOf, lacksLabel, type Ends, type Pods } from './pods.ts';

/** With `whole`, pods of any namespace match only the selectors that name no namespace either. */
export type Reach = 'some' | 'whole';

/** Up to this many items are scanned, which costs less than an index of them. */
const MAX_SCANNED = 16;

/** The items whose selectors have the labels on the way here, and by key and value, those that have more. */
interface LabelNode<Item> {
  readonly bucket: Item[];
  next?: Map<string, Map<string, LabelNode<Item>>>;
}

/** Items filed under a selector's namespace and labels, so that a lookup skips what cannot match. */
export class PodsIndex<Item> {
  private readonly roots = new Map<string | undefined, LabelNode<Item>>();

  constructor(
    private readonly podsOf: (item: Item) => Pods,
    items: readonly Item[] = [],
  ) {
    for (const item of items) this.add(item);
  }

  /** Returns the bucket that it went into. */
  add(item: Item): Item[] {
    const { namespace, labels } = this.podsOf(item);
    let node = getOrAdd(this.roots, namespace, () => ({ bucket: [] }));
    for (const key of Object.keys(labels).sort()) {
      node.next ??= new Map();
      const byValue = getOrAdd(node.next, key, () => new Map<string, LabelNode<Item>>());
      node = getOrAdd(byValue, labels[key], () => ({ bucket: [] }));
    }
    node.bucket.push(item);
    return node.bucket;
  }

  /** The buckets that may select some of these pods. */
  near(pods: Pods, reach: Reach = 'some'): Item[][] {
    const places = isAnywhere(pods, reach) ? [...this.roots.keys()] : unique([pods.namespace, undefined]);
    const nodes = places.flatMap((place) => this.roots.get(place) ?? []);
    for (const { next } of nodes) {
      for (const [key, byValue] of next ?? []) {
        const value = labelOf(pods.labels, key);
        const node = value === undefined ? undefined : byValue.get(value);
        if (node) nodes.push(node);
        else if (value === undefined && !lacksLabel(pods, key))
          for (const each of byValue.values()) nodes.push(each);
      }
    }
    return nodes.map(({ bucket }) => bucket).filter(({ length }) => length > 0);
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
    return this.byEnd[first].near(ends[first], reach).flatMap((bucket) => {
      if (bucket.length <= MAX_SCANNED) return bucket.filter(isInReach);
      const index = getOrAdd(this.byOtherEnd, bucket, () => new PodsIndex((item) => item[second], bucket));
      return index.near(other, reach).flat();
    });
  }
}

function isAnywhere({ namespace }: Pods, reach: Reach): boolean {
  return namespace === undefined && reach === 'some';
}

function selectivity({ namespace, labels }: Pods): number {
  return 2 * Number(namespace !== undefined) + Number(Object.keys(labels).length > 0);
}
