import { labelOf, type Pods } from './pods.ts';

export interface Ends {
  readonly caller: Pods;
  readonly callee: Pods;
}

export function getOrAdd<Key, Value>(map: Map<Key, Value>, key: Key, make: () => Value): Value {
  if (!map.has(key)) map.set(key, make());
  return map.get(key) as Value;
}

/** With `whole`, pods of any namespace match only the selectors that name no namespace either. */
export type Reach = 'some' | 'whole';

/** Buckets filed under a selector's namespace and first label, so that a lookup skips what cannot match. */
export class PodsIndex<Bucket> {
  private readonly buckets = new Map<string | undefined, Map<string, Map<string, Bucket>>>();

  constructor(private readonly makeBucket: () => Bucket) {}

  bucketFor({ namespace, labels }: Pods): Bucket {
    const [key = '', value = ''] = Object.entries(labels)[0] ?? [];
    const byKey = getOrAdd(this.buckets, namespace, () => new Map<string, Map<string, Bucket>>());
    const byValue = getOrAdd(byKey, key, () => new Map<string, Bucket>());
    return getOrAdd(byValue, value, this.makeBucket);
  }

  /** The buckets of every selector that may select some of these pods. */
  *near({ namespace, labels }: Pods, reach: Reach = 'some'): Generator<Bucket> {
    const isAnywhere = namespace === undefined && reach === 'some';
    for (const place of isAnywhere ? this.buckets.keys() : new Set([namespace, undefined])) {
      for (const [key, byValue] of this.buckets.get(place) ?? []) {
        const value = labelOf(labels, key);
        const bucket = value === undefined ? undefined : byValue.get(value);
        if (value === undefined) yield* byValue.values();
        else if (bucket) yield bucket;
      }
    }
  }
}

/** Things that each join a caller to a callee. */
export class EndsIndex<Item extends Ends> {
  private readonly byCaller = new PodsIndex(() => new PodsIndex<Item[]>(() => []));
  private readonly byCallee = new PodsIndex(() => new PodsIndex<Item[]>(() => []));

  constructor(items: Iterable<Item> = []) {
    for (const item of items) this.add(item);
  }

  add(item: Item): void {
    this.byCaller.bucketFor(item.caller).bucketFor(item.callee).push(item);
    this.byCallee.bucketFor(item.callee).bucketFor(item.caller).push(item);
  }

  /** Every item that may apply to some of this call. It starts from the end that narrows the search most. */
  near({ caller, callee }: Ends, reach?: Reach): Item[] {
    const [index, first, second] =
      selectivity(caller) > selectivity(callee)
        ? [this.byCaller, caller, callee]
        : [this.byCallee, callee, caller];
    return [...index.near(first, reach)].flatMap((inner) => [...inner.near(second, reach)].flat());
  }
}

function selectivity({ namespace, labels }: Pods): number {
  return 2 * Number(namespace !== undefined) + Number(Object.keys(labels).length > 0);
}
