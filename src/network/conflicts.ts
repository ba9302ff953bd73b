import { groupBy } from '../base/collections.ts';
import type { Direction } from '../grant/labels.ts';
import type { Inventory } from './inventory.ts';
import { EndsIndex, getOrAdd } from './pods-index.ts';
import { ANY_PODS, keyOfPods, type Pods } from './pods.ts';
import { between, commonPorts, peerOf, type PolicyRule } from './policies/policy-rule.ts';

export interface Conflict {
  readonly rule: PolicyRule;
  /** What `rule` does that `other` cannot be merged with. */
  readonly clash: string;
  readonly other: PolicyRule;
}

const CLASHES = [
  {
    clash: 'disables authentication',
    isCause: ({ authentication }: PolicyRule) => authentication === 'disabled',
    isOpposed: ({ authentication }: PolicyRule) => authentication === 'required',
  },
  {
    clash: 'filters another protocol than HTTP',
    isCause: ({ filter }: PolicyRule) => ['kafka', 'l7', 'l7proto'].includes(filter?.also ?? ''),
    isOpposed: ({ filter }: PolicyRule) => filter?.http !== undefined,
  },
];

/** Two rules that disagree on one peer and port fail the computation of a pod's whole policy. */
export class Conflicts {
  private readonly causes: EndsIndex<PolicyRule>;
  private readonly byPeer: ReadonlyMap<string, readonly PolicyRule[]>;
  private readonly found = new Map<string, Conflict[]>();

  constructor(
    rules: readonly PolicyRule[],
    private readonly inventory: Inventory,
  ) {
    const allows = rules.filter(
      ({ denies, doubt, ports }) => !denies && !doubt && ports.first === ports.last,
    );
    const causes = allows.filter((rule) => CLASHES.some(({ isCause }) => isCause(rule)));
    this.causes = new EndsIndex(causes);
    this.byPeer = groupBy(causes.length > 0 ? allows : [], keyOfPeer);
  }

  on(direction: Direction, pods: Pods): readonly Conflict[] {
    const applies = (rule: PolicyRule): boolean =>
      rule.direction === direction &&
      this.inventory.doubtsOn(direction === 'egress' ? rule.caller : rule.callee, pods)?.length === 0;
    return getOrAdd(this.found, direction + keyOfPods(pods), () =>
      this.causes
        .near(between(direction, pods, ANY_PODS))
        .filter(applies)
        .flatMap((rule) =>
          CLASHES.filter(({ isCause }) => isCause(rule)).flatMap(({ clash, isOpposed }) =>
            (this.byPeer.get(keyOfPeer(rule)) ?? [])
              .filter((other) => isOpposed(other) && commonPorts(rule.ports, other.ports) && applies(other))
              .map((other) => ({ rule, clash, other })),
          ),
        ),
    );
  }
}

function keyOfPeer(rule: PolicyRule): string {
  return [rule.direction, rule.ports.first, keyOfPods(peerOf(rule))].join(' ');
}
