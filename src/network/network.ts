import { getOrAdd, groupBy, unique } from '../base/collections.ts';
import type { PolicyFile } from '../base/source.ts';
import type { GrantEntry } from '../grant/entry.ts';
import type { Direction } from '../grant/labels.ts';
import { hasHosts, hasName } from './addresses.ts';
import { behaves, type Cilium } from './cilium.ts';
import {
  decideSide,
  isSure,
  toDecision,
  type Call,
  type Decision,
  type DefaultDeny,
  type RuleHit,
  type Side,
} from './decision.ts';
import { Inventory, type KnownPods } from './inventory.ts';
import type { Reach } from './pods-index.ts';
import {
  ANY_NODE,
  ANY_PODS,
  GATEWAY,
  isGoverned,
  keyOfPods,
  listedIn,
  NAMES,
  NODES,
  reachesOutside,
  RESERVED,
  type Ends,
  type Pods,
} from './pods.ts';
import {
  between,
  commonPorts,
  EVERY_PORT,
  isFromGrant,
  OWN_END,
  peerOf,
  type Isolation,
  type PolicyRule,
  type Ports,
} from './policies/policy-rule.ts';
import { readPolicies, type Policies } from './policies/read.ts';
import { PolicyGaps, type Conflict } from './policy-gaps.ts';
import { GrantIndex, NO_POLICIES, PolicyIndex } from './rule-indexes.ts';
import { readWorkloads, type Workloads } from './workloads/read.ts';

export interface NetworkInput {
  /** The accepted ones add their policies. */
  readonly entries?: readonly GrantEntry[];
  /** The other policies, and any Namespaces. */
  readonly policies?: readonly PolicyFile[];
  readonly workloads?: Partial<Omit<Workloads, 'workloads'>> & { readonly workloads: readonly KnownPods[] };
  /** `policies` holds every policy of the cluster. */
  readonly isComplete?: boolean;
  readonly cilium?: Cilium;
  /**
   * Where pods are taken to be under default deny, whatever the policies say. `unseen` is in the namespaces of
   * which none is given. The default is `nowhere` with `policies`, and `everywhere` without.
   */
  readonly assumesDeny?: 'everywhere' | 'unseen' | 'nowhere';
}

const ASSUMED_DEFAULT_DENY: DefaultDeny = {
  document: { file: 'the assumed default deny', value: undefined, lineOf: () => 0 },
  origin: 'assumed',
  path: [],
  direction: 'ingress',
  pods: ANY_PODS,
  doubts: [],
};

/** The one evaluator: what the grants and all other policies together do to a call. */
export class Network {
  private readonly defaultDenies = new Map<string, DefaultDeny | undefined>();
  /** Absent by grants alone. */
  readonly gaps?: PolicyGaps;
  private readonly opensRoutes?: boolean;

  static of(input: NetworkInput): Network {
    const { entries = [], policies, workloads, isComplete, cilium = {}, assumesDeny } = input;
    const namespaces = new Map([
      ...readWorkloads(policies ?? []).namespaces,
      ...(workloads?.namespaces ?? []),
    ]);
    const exposures = groupBy(workloads?.exposures ?? [], ({ pods }) => pods.namespace);
    return new Network(
      new GrantIndex(entries),
      new Inventory(workloads?.workloads ?? [], namespaces, exposures, cilium),
      policies ? new PolicyIndex(readPolicies(policies, cilium), isComplete) : NO_POLICIES,
      assumesDeny ?? (policies ? 'nowhere' : 'everywhere'),
    );
  }

  private constructor(
    private readonly grants: GrantIndex,
    readonly inventory: Inventory,
    private readonly others: PolicyIndex,
    private readonly assumesDeny: NetworkInput['assumesDeny'],
  ) {
    this.opensRoutes = behaves(inventory.cilium, 'openRoutes');
    if (others !== NO_POLICIES || assumesDeny !== 'everywhere')
      this.gaps = new PolicyGaps(this, others.isComplete);
  }

  get policies(): Policies {
    return this.others.policies;
  }

  /** False by grants alone. */
  get hasPolicies(): boolean {
    return this.gaps !== undefined;
  }

  /** The same pods with only the grants, or these in their place, under an assumed default deny. */
  byGrantsAlone(entries?: readonly GrantEntry[]): Network {
    return new Network(this.indexOf(entries), this.inventory, NO_POLICIES, 'everywhere');
  }

  /** The same pods and policies with no default deny assumed, and perhaps with other grants. */
  withoutAssumedDeny(entries?: readonly GrantEntry[]): Network {
    return new Network(this.indexOf(entries), this.inventory, this.others, 'nowhere');
  }

  /** The same pods and grants with other policies, and no default deny assumed. */
  withPolicies(policies: readonly PolicyFile[]): Network {
    const others = new PolicyIndex(readPolicies(policies, this.inventory.cilium));
    return new Network(this.grants, this.inventory, others, 'nowhere');
  }

  add(entry: GrantEntry): void {
    this.grants.add(entry);
    if (this.defaultDenies.size > 0) this.defaultDenies.clear();
  }

  /** Every grant and policy that turns default deny on. */
  get isolations(): Isolation[] {
    return [...this.policies.isolations, ...this.grants.isolations];
  }

  /** Whether these pods' other policies certainly allow all of `peer`, on these ports and with no filter. */
  allowsAll(direction: Direction, pods: Pods, peer: Pods, ports: Ports): boolean {
    const call = { ports, ...between(direction, pods, peer) };
    const isPlain = (hit: RuleHit): boolean => isSure(hit) && !hit.rule.filter && !isFromGrant(hit.rule);
    return splitByPort(this.hitsOn(call, 'whole'), ports).every(({ hits }) => {
      const own = hits.filter(({ rule }) => rule.direction === direction);
      return own.some(isPlain) && !own.some(({ rule }) => rule.denies);
    });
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
    const end = (['caller', 'callee'] as const).find(
      (each) => call[each] === ANY_NODE || this.inventory.areNodes(call[each]),
    );
    if (end) return this.decideForNode(call, end);
    return splitByPort(this.hitsOn(call, reach), call.ports).map(({ ports, hits }) =>
      toDecision(ports, this.sideOf('egress', call, hits), this.sideOf('ingress', call, hits), call.request),
    );
  }

  /** The grants, in any state, that certainly share a pod with these at both ends. */
  grantsBetween(ends: Ends): GrantEntry[] {
    return this.grants.byEnds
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
    if (!isGoverned(pods)) return undefined;
    // A grant has no egress half for Cilium's Gateway, which needs none.
    const isAssumed =
      pods.namespace !== GATEWAY &&
      (this.assumesDeny === 'everywhere' || (this.assumesDeny === 'unseen' && !this.gaps?.isSeen(pods)));
    if (!this.gaps) return isAssumed ? ASSUMED_DEFAULT_DENY : undefined;
    return getOrAdd(this.defaultDenies, direction + keyOfPods(pods), () => {
      let possible: DefaultDeny | undefined;
      for (const bucket of [...this.others.isolations.near(pods), ...this.grants.isolationsNear(pods)]) {
        for (const isolation of bucket) {
          if (isolation.direction !== direction) continue;
          const doubts = withDoubt(this.inventory.doubtsOn(isolation.pods, pods), isolation.doubt);
          if (doubts?.length === 0) return { ...isolation, doubts };
          possible ??= doubts && { ...isolation, doubts };
        }
      }
      return isAssumed ? ASSUMED_DEFAULT_DENY : possible;
    });
  }

  isSurelyClosed(direction: Direction, pods: Pods): boolean {
    return this.defaultDenyOf(direction, pods)?.doubts.length === 0;
  }

  /** The rules of both sides that may name some call between these pods. */
  rulesNear(ends: Ends, reach: Reach = 'some', others = this.others.rules): PolicyRule[] {
    const outside = reachesOutside(ends) ? this.others.outsideRules.near(ends, reach) : [];
    return [...others.near(ends, reach), ...outside, ...this.grants.rulesNear(ends, reach)];
  }

  /** The other side's rules that may name some of a rule's calls. Two that each allow any namespace name none. */
  rulesFacing(rule: PolicyRule): PolicyRule[] {
    const { rules, rulesWithPlacedPeer } = this.others;
    const others = peerOf(rule).namespace === undefined ? rulesWithPlacedPeer : rules;
    return this.rulesNear(rule, 'some', others).filter(({ direction }) => direction !== rule.direction);
  }

  conflictsOn(direction: Direction, pods: Pods): readonly Conflict[] {
    return this.gaps?.conflictsOn(direction, pods) ?? [];
  }

  private indexOf(entries?: readonly GrantEntry[]): GrantIndex {
    return entries ? new GrantIndex(entries) : this.grants;
  }

  /** Pods on the host network are the other end's own node, or another. */
  private decideForNode(call: Call, end: keyof Ends): Decision[] {
    const [own, other] = NODES;
    return this.decideByPort({ ...call, [end]: other }).map((decision) => {
      const onOwn = this.decideByPort({ ...call, [end]: own, ports: decision.ports });
      if (onOwn.every(({ outcome }) => outcome === decision.outcome)) return decision;
      const direction = end === 'caller' ? 'ingress' : 'egress';
      const doubts = [
        call[end] === ANY_NODE
          ? "whether the node is the pod's own"
          : `which node the ${end} is on, since it runs on the host network`,
      ];
      const side = { ...decision[direction], verdict: 'unknown', by: undefined, doubts } as const;
      return { ...decision, [direction]: side, outcome: 'unknown', grants: [] };
    });
  }

  private hitsOn(call: Call, reach: Reach): RuleHit[] {
    return this.rulesNear(call, reach).flatMap((rule) => {
      if (!commonPorts(rule.ports, call.ports)) return [];
      const onCaller = this.inventory.doubtsOn(rule.caller, call.caller);
      const onCallee = onCaller && withDoubt(this.inventory.doubtsOn(rule.callee, call.callee), rule.doubt);
      const onProxy = onCallee && this.doubtsOnProxy(rule, call);
      if (!onCaller || !onCallee || !onProxy) return [];
      return this.inventory.portsOf(rule, call.callee).map(({ ports, doubt }) => ({
        rule,
        ports,
        doubts: [...onCaller, ...onCallee, ...onProxy, ...(doubt === undefined ? [] : [doubt])],
      }));
    });
  }

  /** A rule on host names allows nothing, which gives undefined, unless the caller looks them up through Cilium's proxy. */
  private doubtsOnProxy({ callee, direction, entry }: PolicyRule, call: Ends): string[] | undefined {
    const named = direction === 'egress' && listedIn(callee, NAMES);
    if (!named) return [];
    const { caller } = call;
    const logged = call.callee.labels[NAMES]?.split(' ');
    const lookups = this.others.dnsRules
      .near(caller)
      .flat()
      .flatMap((rule) => {
        const doubts = withDoubt(this.inventory.doubtsOn(rule.caller, caller), rule.doubt);
        return doubts ? { doubts, names: rule.filter?.names ?? [] } : [];
      });
    const covers = (rules: typeof lookups): boolean | undefined => {
      const patterns = rules.flatMap(({ names }) => names);
      return logged ? hasName(logged, patterns) : hasHosts(listedIn(call.callee, NAMES) ?? named, patterns);
    };
    if (covers(lookups.filter(isSure))) return [];
    const isCovered = covers(lookups);
    if (isCovered === undefined) return ['which of the hosts its DNS rules let the caller look up'];
    if (isCovered) return lookups.find(({ doubts }) => doubts.length > 0)?.doubts;
    if (!entry) return undefined;
    // Where the caller's policies are not given, a grant is taken to have the baseline that it needs.
    const isGiven =
      this.gaps?.isSeen(caller) || (this.defaultDenyOf('egress', caller)?.origin ?? 'assumed') !== 'assumed';
    return isGiven ? undefined : [];
  }

  private sideOf(direction: Direction, call: Call, hits: readonly RuleHit[]): Side {
    const pods = call[OWN_END[direction]];
    const own = hits.filter(({ rule }) => rule.direction === direction);
    if (!isGoverned(pods)) {
      // No policy of ours is there, but its owner's grants say what it consents to. Another cluster is taken to have them too.
      const allows = own.filter((hit) => hit.rule.entry && isSure(hit));
      const defaultDeny = pods.isRemote && allows.length > 0 ? ASSUMED_DEFAULT_DENY : undefined;
      const rules = { direction, allows, denies: [], defaultDeny, isSeen: true };
      return { ...rules, ...decideSide(rules, call.request) };
    }
    // Cilium lets a node reach its own pods, as the kubelet's probes need.
    const isFromOwnNode = direction === 'ingress' && `${RESERVED}host` in call.caller.labels;
    const rules = {
      direction,
      allows: own.filter(({ rule }) => !rule.denies),
      denies: own.filter(({ rule }) => rule.denies),
      defaultDeny: isFromOwnNode ? undefined : this.defaultDenyOf(direction, pods),
      isSeen: this.gaps?.isSeen(pods) ?? true,
      faultyPolicy: this.gaps?.faultyPolicyFor(pods),
      opensRoutes: this.opensRoutes,
    };
    const verdict = this.gaps?.doubtOn(direction, call) ?? decideSide(rules, call.request);
    const { unenforcedBy } = this.inventory.cilium;
    if (!this.gaps || unenforcedBy === undefined || verdict.verdict !== 'denied')
      return Object.assign(rules, verdict);
    const doubts = [`${unenforcedBy}, under which Cilium may let it pass`];
    return { ...rules, ...verdict, verdict: 'unknown', doubts };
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
  const isGranted = ingress.allows.some(({ rule }) => isFromGrant(rule));
  const speaking = [egress, ingress].filter(({ allows }) => allows.length > 0).length;
  return 8 * reach + 4 * Number(isGranted) + speaking;
}

function withDoubt(doubts: string[] | undefined, doubt: string | undefined): string[] | undefined {
  return doubts && doubt !== undefined ? [doubt, ...doubts] : doubts;
}
