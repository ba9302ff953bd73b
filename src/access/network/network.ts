import type { Direction } from '../../cilium/labels.ts';
import { GATEWAY, keyOfPods, type Pods } from '../../cilium/read/pods.ts';
import { readPolicies, type Policies } from '../../cilium/read/policies.ts';
import {
  commonPorts,
  unite,
  type Isolation,
  type PolicyRule,
  type Ports,
} from '../../cilium/read/policy-rule.ts';
import { documentsOf, type PolicyFile } from '../../document/source.ts';
import { textAt } from '../../document/value.ts';
import type { JudgedGrant } from '../../repository/judge.ts';
import { readWorkloads, type Workloads } from '../../workloads/read.ts';
import { rulesOfGrant } from './grant-rules.ts';
import { Inventory } from './inventory.ts';
import { CallIndex, getOrAdd, PodsIndex, type Call } from './pods-index.ts';

export const DIRECTIONS = ['egress', 'ingress'] as const;

/** A rule that applies to a call, or may. */
export interface Hit {
  readonly rule: PolicyRule;
  readonly ports: Ports;
  /** What it depends on. Empty when it certainly applies to every pod of the call. */
  readonly doubts: readonly string[];
}

export interface DefaultDeny {
  readonly isolation: Isolation;
  readonly doubts: readonly string[];
}

/** What the caller's policies, or the callee's, have to say about a call on some ports. */
export interface Side {
  readonly direction: Direction;
  readonly allows: readonly Hit[];
  readonly denies: readonly Hit[];
  /** Without one, the side passes whatever no deny rule stops, and HTTP rules narrow nothing. */
  readonly defaultDeny?: DefaultDeny;
  /** False when the input has nothing of this side's namespace, whose policies may then be elsewhere. */
  readonly isSeen: boolean;
}

/** Ports of one protocol that every rule treats alike. */
export interface Span extends Readonly<Record<Direction, Side>> {
  readonly ports: Ports;
}

export interface NetworkInput {
  /** Manifests or live objects. Those that are not network policies show which namespaces the input covers. */
  readonly files: readonly PolicyFile[];
  /** The accepted ones add their policies. */
  readonly grants?: readonly JudgedGrant[];
  readonly workloads?: Pick<Workloads, 'workloads' | 'namespaces'>;
  /** The files hold every policy of the cluster. */
  readonly isComplete?: boolean;
}

export function isSure({ doubts }: { readonly doubts: readonly string[] }): boolean {
  return doubts.length === 0;
}

/** The one evaluator: what a set of policies, together with the grants, does to a call. */
export class Network {
  readonly policies: Policies;
  readonly inventory: Inventory;
  private readonly rules: CallIndex<PolicyRule>;
  private readonly isolations = {
    egress: new PodsIndex<Isolation[]>(() => []),
    ingress: new PodsIndex<Isolation[]>(() => []),
  };
  private readonly defaultDenies = new Map<string, DefaultDeny | undefined>();
  private readonly hits = new Map<string, Hit[]>();
  private readonly seen?: ReadonlySet<string | undefined>;

  constructor({ files, grants = [], workloads, isComplete }: NetworkInput) {
    this.policies = readPolicies(files);
    const { rules, isolations } = unite([this.policies, ...grants.map(rulesOfGrant)]);
    this.rules = new CallIndex(rules);
    for (const each of isolations) this.isolations[each.direction].bucketFor(each.pods).push(each);
    const namespaces = new Map([...readWorkloads(files).namespaces, ...(workloads?.namespaces ?? [])]);
    this.inventory = new Inventory(workloads?.workloads ?? [], namespaces);
    // A policy that Cilium rejects may have left an older version of itself in force.
    const faulty = new Set(this.policies.faults.flatMap(({ about }) => about));
    const seen = documentsOf(files)
      .filter((document) => !faulty.has(document))
      .flatMap(({ value }) => textAt(value, 'metadata', 'namespace') ?? []);
    this.seen = isComplete ? undefined : new Set([...seen, GATEWAY]);
  }

  /** Both sides of a call, for each stretch of these ports. */
  spansOf(call: Call, ports: Ports): Span[] {
    const hits = this.hitsOn(call).filter((hit) => commonPorts(hit.ports, ports));
    const edges = hits.flatMap((hit) => [hit.ports.first, hit.ports.last + 1]);
    const starts = [
      ...new Set([ports.first, ...edges.filter((port) => ports.first < port && port <= ports.last)]),
    ];
    starts.sort((left, right) => left - right);
    return ports.protocols.flatMap((protocol) =>
      starts.map((first, index) => {
        const stretch = { first, last: (starts[index + 1] ?? ports.last + 1) - 1, protocols: [protocol] };
        const here = hits.filter((hit) => commonPorts(hit.ports, stretch));
        return {
          ports: stretch,
          egress: this.sideOf('egress', call.caller, here),
          ingress: this.sideOf('ingress', call.callee, here),
        };
      }),
    );
  }

  /** The policy that puts these pods under default deny. A certain one comes before one that may. */
  defaultDenyOf(direction: Direction, pods: Pods): DefaultDeny | undefined {
    return getOrAdd(this.defaultDenies, direction + keyOfPods(pods), () => {
      let possible: DefaultDeny | undefined;
      for (const bucket of this.isolations[direction].near(pods)) {
        for (const isolation of bucket) {
          const doubts = withDoubt(this.inventory.doubtsOn(isolation.pods, pods), isolation.doubt);
          if (doubts?.length === 0) return { isolation, doubts };
          possible ??= doubts && { isolation, doubts };
        }
      }
      return possible;
    });
  }

  /** Every rule that may apply to some of a call, on any port. */
  rulesNear(call: Call): PolicyRule[] {
    return this.rules.near(call);
  }

  private hitsOn(call: Call): Hit[] {
    return getOrAdd(this.hits, keyOfCall(call), () =>
      this.rules.near(call).flatMap((rule) => {
        const onCaller = this.inventory.doubtsOn(rule.caller, call.caller);
        const onCallee = onCaller && withDoubt(this.inventory.doubtsOn(rule.callee, call.callee), rule.doubt);
        if (!onCaller || !onCallee) return [];
        return this.inventory.portsOf(rule, call.callee).map(({ ports, doubt }) => ({
          rule,
          ports,
          doubts: [...onCaller, ...onCallee, ...(doubt === undefined ? [] : [doubt])],
        }));
      }),
    );
  }

  private sideOf(direction: Direction, pods: Pods, hits: readonly Hit[]): Side {
    const own = hits.filter(({ rule }) => rule.direction === direction);
    return {
      direction,
      allows: own.filter(({ rule }) => !rule.denies),
      denies: own.filter(({ rule }) => rule.denies),
      defaultDeny: this.defaultDenyOf(direction, pods),
      isSeen: this.seen?.has(pods.namespace) ?? true,
    };
  }
}

export function keyOfCall({ caller, callee }: Call): string {
  return keyOfPods(caller) + keyOfPods(callee);
}

function withDoubt(doubts: string[] | undefined, doubt: string | undefined): string[] | undefined {
  return doubts && doubt !== undefined ? [doubt, ...doubts] : doubts;
}
