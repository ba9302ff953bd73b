import type { PolicyFile, SourceDocument } from '../base/source.ts';
import type { GrantEntry } from '../grant/entry.ts';
import type { Direction } from '../grant/labels.ts';
import { Conflicts } from './conflicts.ts';
import { PolicyCoverage } from './coverage.ts';
import { rulesOfGrant } from './grant-rules.ts';
import { Inventory } from './inventory.ts';
import { EndsIndex, getOrAdd, PodsIndex, type Ends, type Reach } from './pods-index.ts';
import { keyOfPods, type Pods } from './pods.ts';
import {
  commonPorts,
  peerOf,
  unite,
  type Isolation,
  type PolicyRule,
  type Ports,
} from './policies/policy-rule.ts';
import { readPolicies, type Policies } from './policies/read.ts';
import { readWorkloads, type Workloads } from './workloads/read.ts';

export const DIRECTIONS = ['egress', 'ingress'] as const;

/** A rule that applies to a call, or may. */
export interface RuleHit {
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
  readonly allows: readonly RuleHit[];
  readonly denies: readonly RuleHit[];
  /** Without one, the side passes whatever no deny rule stops, and HTTP rules narrow nothing. */
  readonly defaultDeny?: DefaultDeny;
  /** False when the input has no readable policy of this side's namespace, whose policies may then be elsewhere. */
  readonly isSeen: boolean;
  /** A policy for that namespace that is not in force as written. An older version of it may be. */
  readonly faultyPolicy?: SourceDocument;
}

/** Ports of one protocol that every rule treats alike. */
export interface Span extends Readonly<Record<Direction, Side>> {
  readonly ports: Ports;
}

export interface NetworkInput {
  /** Manifests or live objects: the policies, and any Namespaces. */
  readonly files: readonly PolicyFile[];
  /** The accepted ones add their policies. */
  readonly grants?: readonly GrantEntry[];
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
  readonly conflicts: Conflicts;
  private readonly rules: EndsIndex<PolicyRule>;
  private readonly rulesWithPlacedPeer: EndsIndex<PolicyRule>;
  private readonly isolations = {
    egress: new PodsIndex<Isolation[]>(() => []),
    ingress: new PodsIndex<Isolation[]>(() => []),
  };
  private readonly defaultDenies = new Map<string, DefaultDeny | undefined>();
  private readonly hits = new Map<string, RuleHit[]>();
  private readonly coverage?: PolicyCoverage;

  constructor({ files, grants = [], workloads, isComplete }: NetworkInput) {
    this.policies = readPolicies(files);
    const { rules, isolations } = unite([this.policies, ...grants.map(rulesOfGrant)]);
    this.rules = new EndsIndex(rules);
    this.rulesWithPlacedPeer = new EndsIndex(rules.filter((rule) => peerOf(rule).namespace !== undefined));
    for (const each of isolations) this.isolations[each.direction].bucketFor(each.pods).push(each);
    const namespaces = new Map([...readWorkloads(files).namespaces, ...(workloads?.namespaces ?? [])]);
    this.inventory = new Inventory(workloads?.workloads ?? [], namespaces);
    this.coverage = isComplete ? undefined : new PolicyCoverage(this.policies);
    this.conflicts = new Conflicts(rules, this.inventory);
  }

  /** Both sides of a call, for each stretch of these ports. */
  spansOf(call: Ends, ports: Ports, reach: Reach = 'some'): Span[] {
    const hits = this.hitsOn(call, reach).filter((hit) => commonPorts(hit.ports, ports));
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

  /** The other side's rules that may name some of a rule's calls. Two that each allow any namespace name none. */
  rulesFacing(rule: PolicyRule): PolicyRule[] {
    const index = peerOf(rule).namespace === undefined ? this.rulesWithPlacedPeer : this.rules;
    return index.near(rule).filter(({ direction }) => direction !== rule.direction);
  }

  private hitsOn(call: Ends, reach: Reach): RuleHit[] {
    return getOrAdd(this.hits, reach + keyOfEnds(call), () =>
      this.rules.near(call, reach).flatMap((rule) => {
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

  private sideOf(direction: Direction, pods: Pods, hits: readonly RuleHit[]): Side {
    const own = hits.filter(({ rule }) => rule.direction === direction);
    return {
      direction,
      allows: own.filter(({ rule }) => !rule.denies),
      denies: own.filter(({ rule }) => rule.denies),
      defaultDeny: this.defaultDenyOf(direction, pods),
      isSeen: this.coverage?.has(pods) ?? true,
      faultyPolicy: this.coverage?.faultyPolicyFor(pods),
    };
  }
}

export function keyOfEnds({ caller, callee }: Ends): string {
  return keyOfPods(caller) + keyOfPods(callee);
}

function withDoubt(doubts: string[] | undefined, doubt: string | undefined): string[] | undefined {
  return doubts && doubt !== undefined ? [doubt, ...doubts] : doubts;
}
