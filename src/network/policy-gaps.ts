import { getOrAdd } from '../base/collections.ts';
import type { SourceDocument } from '../base/source.ts';
import { textAt } from '../base/value.ts';
import type { Direction } from '../grant/labels.ts';
import { isLocated } from '../grant/parties/party.ts';
import type { SideVerdict } from './decision.ts';
import type { Network } from './network.ts';
import { EndsIndex } from './pods-index.ts';
import { ANY_PODS, GATEWAY, keyOfPods, type Ends, type Pods } from './pods.ts';
import { CLUSTERWIDE_KIND } from './policies/cilium-policy.ts';
import { between, commonPorts, fieldOf, OWN_END, peerOf, type PolicyRule } from './policies/policy-rule.ts';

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

const EVERY_NAMESPACE = '*';

/** Where a set of policies cannot settle a call, whatever its rules for that call say. */
export class PolicyGaps {
  private readonly seen = new Set<string | undefined>([GATEWAY]);
  private readonly faulty = new Map<string | undefined, SourceDocument>();
  private readonly clashing: EndsIndex<PolicyRule>;
  private readonly conflicts = new Map<string, Conflict[]>();

  constructor(
    private readonly network: Network,
    private readonly isComplete: boolean,
  ) {
    const { documents, faults, rules } = network.policies;
    const atFault = new Set(faults.flatMap(({ about }) => about));
    for (const document of isComplete ? [] : documents) {
      const isClusterwide = textAt(document.value, 'kind') === CLUSTERWIDE_KIND;
      const namespace = isClusterwide ? EVERY_NAMESPACE : textAt(document.value, 'metadata', 'namespace');
      if (namespace === undefined) continue;
      if (atFault.has(document)) this.faulty.set(namespace, document);
      else this.seen.add(namespace);
    }
    this.clashing = new EndsIndex(
      rules.filter((rule) => isMerged(rule) && CLASHES.some(({ isCause }) => isCause(rule))),
    );
  }

  /** Whether the input shows the policies of these pods' namespace. */
  isSeen({ namespace }: Pods): boolean {
    return this.isComplete || this.seen.has(namespace);
  }

  faultyPolicyFor({ namespace }: Pods): SourceDocument | undefined {
    return this.faulty.get(namespace) ?? this.faulty.get(EVERY_NAMESPACE);
  }

  /** One side's verdict, where that has to be unknown. */
  doubtOn(direction: Direction, ends: Ends): SideVerdict | undefined {
    if (!isLocated(ends.caller) || !isLocated(ends.callee))
      return { verdict: 'unknown', cause: 'open', doubts: ['which pods the two services are'] };
    const pods = ends[OWN_END[direction]];
    const [conflict] = this.conflictsOn(direction, pods);
    if (conflict) {
      const doubt = `a rule that ${conflict.clash} on port ${conflict.rule.ports.first}, where another for the same peer does not`;
      return { verdict: 'unknown', cause: 'conflict', by: fieldOf(conflict.rule), doubts: [doubt] };
    }
    const other = this.network.policies.notes.find(({ document }) =>
      [undefined, pods.namespace].includes(textAt(document.value, 'metadata', 'namespace')),
    );
    if (!other) return undefined;
    const doubt = `what a ${textAt(other.document.value, 'kind') ?? ''} does`;
    return { verdict: 'unknown', cause: 'other-kind', by: { ...other, origin: 'unread' }, doubts: [doubt] };
  }

  /** Two rules that disagree on one peer and port fail the computation of a pod's whole policy. */
  conflictsOn(direction: Direction, pods: Pods): readonly Conflict[] {
    const { network } = this;
    const applies = (rule: PolicyRule): boolean =>
      rule.direction === direction && network.inventory.surelySelects(rule[OWN_END[direction]], pods);
    const conflictsOf = (rule: PolicyRule): Conflict[] => {
      const samePeer = network
        .rulesNear(between(direction, pods, peerOf(rule)))
        .filter((other) => isMerged(other) && applies(other) && commonPorts(rule.ports, other.ports))
        .filter((other) => keyOfPods(peerOf(other)) === keyOfPods(peerOf(rule)));
      return CLASHES.filter(({ isCause }) => isCause(rule)).flatMap(({ clash, isOpposed }) =>
        samePeer.filter(isOpposed).map((other) => ({ rule, clash, other })),
      );
    };
    return getOrAdd(this.conflicts, direction + keyOfPods(pods), () =>
      this.clashing
        .near(between(direction, pods, ANY_PODS))
        .filter(applies)
        .flatMap(conflictsOf),
    );
  }
}

/** Cilium merges the allows for one peer and one port. */
function isMerged({ denies, doubt, ports }: PolicyRule): boolean {
  return !denies && !doubt && ports.first === ports.last;
}
