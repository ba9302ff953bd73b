import { hasParties, isAccepted, type AcceptedEntry, type GrantEntry } from '../grant/entry.ts';
import { isIsolating, isolationOfGrant, rulesOfGrant } from './grant-rules.ts';
import { EndsIndex, PodsIndex, type Reach } from './pods-index.ts';
import { endsOf, reachesOutside, type Ends, type Pods } from './pods.ts';
import { peerOf, type Isolation, type PolicyRule } from './policies/policy-rule.ts';
import { readPolicies, type Policies } from './policies/read.ts';

/** The grants, by their pods. Most are never asked about, so their rules are made on first use. */
export class GrantIndex {
  readonly byEnds = new EndsIndex<Ends & { readonly entry: GrantEntry; rules?: readonly PolicyRule[] }>();
  private readonly isolating: AcceptedEntry[] = [];
  private byTarget?: PodsIndex<Isolation>;

  constructor(entries: readonly GrantEntry[]) {
    for (const entry of entries) this.add(entry);
  }

  add(entry: GrantEntry): void {
    if (!hasParties(entry)) return;
    this.byEnds.add({ entry, ...endsOf(entry) });
    if (!isIsolating(entry)) return;
    this.isolating.push(entry);
    this.byTarget?.add(isolationOfGrant(entry));
  }

  get isolations(): Isolation[] {
    return this.isolating.map(isolationOfGrant);
  }

  isolationsNear(pods: Pods): Isolation[][] {
    return (this.byTarget ??= new PodsIndex((each) => each.pods, this.isolations)).near(pods);
  }

  rulesNear(ends: Ends, reach: Reach): PolicyRule[] {
    return this.byEnds
      .near(ends, reach)
      .flatMap((grant) =>
        isAccepted(grant.entry) ? (grant.rules ??= rulesOfGrant(grant.entry, grant)) : [],
      );
  }
}

/** The other policies, by their pods. */
export class PolicyIndex {
  readonly rules: EndsIndex<PolicyRule>;
  readonly rulesWithPlacedPeer: EndsIndex<PolicyRule>;
  /** Apart, so that a question about the pods of any namespace does not meet them. */
  readonly outsideRules: EndsIndex<PolicyRule>;
  readonly isolations: PodsIndex<Isolation>;
  /** The rules that send lookups through Cilium's proxy, by their callers. */
  readonly dnsRules: PodsIndex<PolicyRule>;

  constructor(
    readonly policies: Policies,
    readonly isComplete = false,
  ) {
    const inside = policies.rules.filter((rule) => !reachesOutside(rule));
    this.rules = new EndsIndex(inside);
    this.rulesWithPlacedPeer = new EndsIndex(inside.filter((rule) => peerOf(rule).namespace !== undefined));
    this.outsideRules = new EndsIndex(policies.rules.filter(reachesOutside));
    this.isolations = new PodsIndex(({ pods }) => pods, policies.isolations);
    this.dnsRules = new PodsIndex(
      ({ caller }) => caller,
      policies.rules.filter(({ filter }) => filter?.also === 'dns'),
    );
  }
}

export const NO_POLICIES = new PolicyIndex(readPolicies([]));
