import { unique } from '../../base/collections.ts';
import { hasParties, type GrantEntry } from '../../grant/entry.ts';
import type { Facts } from '../../grant/facts.ts';
import { ACCOUNT_KEY } from '../../grant/parties/party.ts';
import type { ObservedCall } from '../hubble/observed-calls.ts';
import type { LogCoverage } from '../hubble/coverage.ts';
import type { Traffic } from '../hubble/traffic.ts';
import { Network, type NetworkInput } from '../network.ts';
import { GATEWAY, OUTSIDE, type Ends } from '../pods.ts';
import { callsOf, mergeCalls, type LoggedCall, type LoggedServiceCall } from './calls.ts';
import { Naming } from './naming.ts';
import { usageOf, type GrantUse } from './usage.ts';

export interface FlowAnalysis {
  /** It assumes a default deny everywhere. */
  readonly network: Network;
  readonly naming: Naming;
  readonly coverage: LogCoverage;
  /** Every call between two known services. */
  readonly calls: readonly LoggedServiceCall[];
  /** The calls with the world, a node, the API server, Cilium's Gateway as a callee, or another cluster, that no service names. */
  readonly outside: readonly LoggedCall[];
  /** Every call that passed, whoever its ends are, once for each pair of pods. */
  readonly passed: readonly LoggedCall[];
  /** What may be replies, and is left out of `calls` and `outside`. */
  readonly doubtful: readonly LoggedCall[];
  /** What was observed of calls between known services that nothing allows. */
  readonly ungranted: ReadonlySet<ObservedCall>;
  readonly usage: readonly GrantUse[];
}

/** Compares the observed calls with the grants, and with the other policies of `input`. */
export function analyseFlows(
  { calls: observed, coverage }: Traffic,
  { entries, facts }: { readonly entries: readonly GrantEntry[]; readonly facts: Facts },
  input: NetworkInput,
): FlowAnalysis {
  // The pods in the log show where two services have some in common.
  const logged = unique(observed.flatMap(({ source, destination }) => [source, destination]))
    .filter(({ kind }) => kind === 'pod')
    .map(({ namespace, labels, pods }) => ({
      namespace,
      podLabels: labels,
      serviceAccount: pods.labels[ACCOUNT_KEY],
      ports: [],
      isOnHostNetwork: false,
      isLogged: true,
    }));
  const workloads = { ...input.workloads, workloads: [...(input.workloads?.workloads ?? []), ...logged] };
  const network = Network.of({ ...input, entries, workloads, assumesDeny: 'everywhere' });
  const [byGrants, byPolicies] = network.hasPolicies ? [network.byGrantsAlone(), network] : [network];
  const naming = new Naming(facts, entries);
  const ungranted = new Set<ObservedCall>();
  const each = observed.flatMap((one) => {
    const found = callsOf(one, naming, byGrants, byPolicies);
    if (found.some((call) => hasParties(call) && !call.isAllowed && !call.grants[0] && !call.mayBeReply))
      ungranted.add(one);
    return found;
  });
  const merged = mergeCalls(each);
  const all = merged.filter((call) => !call.mayBeReply);
  return {
    network,
    naming,
    coverage,
    calls: all.filter(hasParties),
    outside: all.filter((call) => outsideEndOf(call) !== undefined && !hasParties(call)),
    passed: each.filter(({ seen }) => seen === 'passed'),
    doubtful: merged.filter(({ mayBeReply }) => mayBeReply),
    ungranted,
    usage: usageOf(entries, all, coverage, facts.now),
  };
}

export function outsideEndOf({ caller, callee }: Ends): keyof Ends | undefined {
  if (caller.namespace === OUTSIDE || caller.isRemote) return 'caller';
  return callee.namespace === OUTSIDE || callee.namespace === GATEWAY || callee.isRemote
    ? 'callee'
    : undefined;
}

/** DNS is left to the baseline, and usually so are a team's own calls. */
export function needsGrant(call: LoggedServiceCall, withinTeams: boolean): boolean {
  const { subject, target, isAmbiguous, isDns, isAllowed, grants } = call;
  if (isDns || (isAllowed && grants.length === 0)) return false;
  return withinTeams || isAmbiguous || subject.team !== target.team || outsideEndOf(call) !== undefined;
}

export function missingCalls({ calls }: FlowAnalysis, withinTeams: boolean): LoggedServiceCall[] {
  return calls.filter((call) => call.grants.length === 0 && needsGrant(call, withinTeams));
}

/** Calls with requests that were not kept, where routes decide. Any of those may have no grant. */
export function partlyJudgedCalls({ calls }: FlowAnalysis, withinTeams: boolean): LoggedServiceCall[] {
  return calls.filter(
    (call) =>
      call.hasMoreRequests &&
      needsGrant(call, withinTeams) &&
      call.grantsOnPort.every(({ grant }) => grant.routes),
  );
}
