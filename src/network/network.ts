import { hasNetwork } from '../api/grant.ts';
import { getOrAdd, unique } from '../base/collections.ts';
import type { PolicyFile } from '../base/source.ts';
import { hasParties, isAccepted, type GrantEntry } from '../grant/entry.ts';
import type { Direction } from '../grant/labels.ts';
import {
  decideSide,
  toDecision,
  type Call,
  type Decision,
  type DefaultDeny,
  type RuleHit,
  type Side,
} from './decision.ts';
import { isolationOfGrant, rulesOfGrant } from './grant-rules.ts';
import { Inventory, type KnownPods } from './inventory.ts';
import { EndsIndex, PodsIndex, type Reach } from './pods-index.ts';
import { ANY_PODS, endsOf, GATEWAY, keyOfPods, type Ends, type Pods } from './pods.ts';
import {
  commonPorts,
  EVERY_PORT,
  peerOf,
  type Isolation,
  type PolicyRule,
  type Ports,
} from './policies/policy-rule.ts';
import { readPolicies, type Policies } from './policies/read.ts';
import { PolicyGaps, type Conflict } from './policy-gaps.ts';
import { readWorkloads, type Workloads } from './workloads/read.ts';

export interface NetworkInput {
  /** The accepted ones add their policies. */
  readonly entries?: readonly GrantEntry[];
  /** The other policies, and any Namespaces. Without them, every pod is taken to be under default deny. */
  readonly policies?: readonly PolicyFile[];
  readonly workloads?: {
    readonly workloads: readonly KnownPods[];
    readonly namespaces?: Workloads['namespaces'];
  };
  /** `policies` holds every policy of the cluster. */
  readonly isComplete?: boolean;
}

/** A grant in the index. Most are never asked about, so their rules are made on first use. */
interface IndexedGrant extends Ends {
  readonly entry: GrantEntry;
  rules?: readonly PolicyRule[];
}

const ASSUMED_DEFAULT_DENY: DefaultDeny = {
  document: { file: 'the assumed default deny', value: undefined, lineOf: () => 0 },
  origin: 'hand-written',
  path: [],
  direction: 'ingress',
  pods: ANY_PODS,
  doubts: [],
};

/** The one evaluator: what the grants and all other policies together do to a call. */
export class Network {
  readonly policies: Policies;
  private readonly grants = new EndsIndex<IndexedGrant>();
  private readonly rules: EndsIndex<PolicyRule>;
  private readonly rulesWithPlacedPeer: EndsIndex<PolicyRule>;
  private readonly isolations: PodsIndex<Isolation>;
  private readonly defaultDenies = new Map<string, DefaultDeny | undefined>();
  /** Absent by grants alone. */
  private readonly gaps?: PolicyGaps;

  static of({ entries = [], policies, workloads, isComplete = false }: NetworkInput): Network {
    const namespaces = new Map([
      ...readWorkloads(policies ?? []).namespaces,
      ...(workloads?.namespaces ?? []),
    ]);
    return new Network(entries, new Inventory(workloads?.workloads ?? [], namespaces), policies, isComplete);
  }

  private constructor(
    entries: readonly GrantEntry[],
    readonly inventory: Inventory,
    files?: readonly PolicyFile[],
    isComplete = false,
  ) {
    this.policies = readPolicies(files ?? []);
    const { rules, isolations } = this.policies;
    this.rules = new EndsIndex(rules);
    this.rulesWithPlacedPeer = new EndsIndex(rules.filter((rule) => peerOf(rule).namespace !== undefined));
    this.isolations = new PodsIndex(({ pods }) => pods, isolations);
    if (files) this.gaps = new PolicyGaps(this, isComplete);
    for (const entry of entries) this.add(entry);
  }

  /** False by grants alone. */
  get hasPolicies(): boolean {
    return this.gaps !== undefined;
  }

  /** The same pods with only these grants, under an assumed default deny. */
  byGrantsAlone(entries: readonly GrantEntry[]): Network {
    return new Network(entries, this.inventory);
  }

  add(entry: GrantEntry): void {
    if (!hasParties(entry)) return;
    const grant = { ...endsOf(entry), entry };
    this.grants.add(grant);
    if (this.gaps && isAccepted(entry) && hasNetwork(entry.grant))
      this.isolations.add(isolationOfGrant(entry));
    if (this.defaultDenies.size > 0) this.defaultDenies.clear();
  }

  /** What becomes of a call. Of several ports, it is about the one on which the call gets furthest. */
  decide(call: Call): Decision {
    return this.decideByPort(call).reduce((best, each) => (rankOf(each) > rankOf(best) ? each : best));
  }

  /** The ports on which something gets through between these pods, or may, with the rules that let it. */
  allowed({ caller, callee }: Ends, ports = EVERY_PORT): Decision[] {
    return this.decideByPort({ caller, callee, ports }).filter(({ outcome }) => outcome !== 'drop');
  }

  /** What becomes of a call on each stretch of its ports. */
  decideByPort(call: Call, reach: Reach = 'some'): Decision[] {
    return splitByPort(this.hitsOn(call, reach), call.ports).map(({ ports, hits }) =>
      toDecision(ports, this.sideOf('egress', call, hits), this.sideOf('ingress', call, hits), call.request),
    );
  }

  /** The grants, in any state, that certainly share a pod with these at both ends. */
  grantsBetween(ends: Ends): GrantEntry[] {
    return this.grants
      .near(ends)
      .filter((grant) => this.sharesPods(grant, ends))
      .map(({ entry }) => entry);
  }

  sharesPods(left: Ends, right: Ends): boolean {
    const { inventory } = this;
    return inventory.overlaps(left.caller, right.caller) && inventory.overlaps(left.callee, right.callee);
  }

  /** The policy that puts these pods under default deny. A certain one comes before one that may. */
  defaultDenyOf(direction: Direction, pods: Pods): DefaultDeny | undefined {
    // A grant has no egress half for Cilium's Gateway, which needs none.
    if (!this.gaps) return pods.namespace === GATEWAY ? undefined : ASSUMED_DEFAULT_DENY;
    return getOrAdd(this.defaultDenies, direction + keyOfPods(pods), () => {
      let possible: DefaultDeny | undefined;
      for (const bucket of this.isolations.near(pods)) {
        for (const isolation of bucket) {
          if (isolation.direction !== direction) continue;
          const doubts = withDoubt(this.inventory.doubtsOn(isolation.pods, pods), isolation.doubt);
          if (doubts?.length === 0) return { ...isolation, doubts };
          possible ??= doubts && { ...isolation, doubts };
        }
      }
      return possible;
    });
  }

  /** The rules of both sides that may name some call between these pods. */
  rulesNear(ends: Ends, reach: Reach = 'some', others = this.rules): PolicyRule[] {
    const granted = this.grants
      .near(ends, reach)
      .flatMap((grant) =>
        isAccepted(grant.entry) ? (grant.rules ??= rulesOfGrant(grant.entry, grant)) : [],
      );
    return [...others.near(ends, reach), ...granted];
  }

  /** The other side's rules that may name some of a rule's calls. Two that each allow any namespace name none. */
  rulesFacing(rule: PolicyRule): PolicyRule[] {
    const others = peerOf(rule).namespace === undefined ? this.rulesWithPlacedPeer : this.rules;
    return this.rulesNear(rule, 'some', others).filter(({ direction }) => direction !== rule.direction);
  }

  conflictsOn(direction: Direction, pods: Pods): readonly Conflict[] {
    return this.gaps?.conflictsOn(direction, pods) ?? [];
  }

  private hitsOn(call: Call, reach: Reach): RuleHit[] {
    return this.rulesNear(call, reach).flatMap((rule) => {
      if (!commonPorts(rule.ports, call.ports)) return [];
      const onCaller = this.inventory.doubtsOn(rule.caller, call.caller);
      const onCallee = onCaller && withDoubt(this.inventory.doubtsOn(rule.callee, call.callee), rule.doubt);
      if (!onCaller || !onCallee) return [];
      return this.inventory.portsOf(rule, call.callee).map(({ ports, doubt }) => ({
        rule,
        ports,
        doubts: [...onCaller, ...onCallee, ...(doubt === undefined ? [] : [doubt])],
      }));
    });
  }

  private sideOf(direction: Direction, call: Call, hits: readonly RuleHit[]): Side {
    const pods = direction === 'egress' ? call.caller : call.callee;
    const own = hits.filter(({ rule }) => rule.direction === direction);
    const rules = {
      direction,
      allows: own.filter(({ rule }) => !rule.denies),
      denies: own.filter(({ rule }) => rule.denies),
      defaultDeny: this.defaultDenyOf(direction, pods),
      isSeen: this.gaps?.isSeen(pods) ?? true,
      faultyPolicy: this.gaps?.faultyPolicyFor(pods),
    };
    return Object.assign(rules, this.gaps?.doubtOn(direction, call) ?? decideSide(rules, call.request));
  }
}

/** Cuts `asked` wherever a hit's ports start or end, and gives each stretch its hits. */
function splitByPort(hits: readonly RuleHit[], asked: Ports): { ports: Ports; hits: RuleHit[] }[] {
  const edges = hits.flatMap(({ ports }) => [ports.first, ports.last + 1]);
  const starts = unique([asked.first, ...edges.filter((port) => asked.first < port && port <= asked.last)]);
  starts.sort((left, right) => left - right);
  const indexes = new Map(starts.map((port, index) => [port, index]));
  return asked.protocols.flatMap((protocol) => {
    const stretches = starts.map((first, index) => ({
      ports: { first, last: (starts[index + 1] ?? asked.last + 1) - 1, protocols: [protocol] },
      hits: [] as RuleHit[],
    }));
    for (const hit of hits) {
      const common = commonPorts(hit.ports, asked);
      if (!common?.protocols.includes(protocol)) continue;
      for (const stretch of stretches.slice(indexes.get(common.first), indexes.get(common.last + 1)))
        stretch.hits.push(hit);
    }
    return stretches;
  });
}

/** Among ports with one outcome, that which a grant opens comes first, and then that which most sides speak of. */
function rankOf({ outcome, egress, ingress }: Decision): number {
  const reach = outcome === 'allowed' ? 2 : Number(outcome === 'unknown');
  const isGranted = ingress.allows.some(({ rule }) => rule.origin === 'grant' || rule.origin === 'rendered');
  const speaking = [egress, ingress].filter(({ allows }) => allows.length > 0).length;
  return 8 * reach + 4 * Number(isGranted) + speaking;
}

function withDoubt(doubts: string[] | undefined, doubt: string | undefined): string[] | undefined {
  return doubts && doubt !== undefined ? [doubt, ...doubts] : doubts;
}
