import { unique } from '../../base/collections.ts';
import type { GrantEntry } from '../../grant/entry.ts';
import type { Facts } from '../../grant/facts.ts';
import { isWholeNamespace, selectorKey } from '../../grant/parties/party.ts';
import type { ObservedCall } from '../hubble/observed-calls.ts';
import type { LogCoverage, Traffic } from '../hubble/traffic.ts';
import { Network } from '../network.ts';
import { callsOf, isLikelyReply, mergeCalls, type LoggedCall } from './calls.ts';
import { serviceLookup, type ServiceLookup } from './services.ts';
import { usageOf, type GrantUse } from './usage.ts';

export interface FlowAnalysis {
  readonly network: Network;
  readonly servicesOf: ServiceLookup;
  readonly coverage: LogCoverage;
  /** Every call between two known services. */
  readonly calls: readonly LoggedCall[];
  /** What may be replies, and is left out of `calls`. */
  readonly doubtful: readonly LoggedCall[];
  /** What was observed of calls that no grant allows. */
  readonly ungranted: ReadonlySet<ObservedCall>;
  readonly usage: readonly GrantUse[];
}

/** Compares the observed calls with the grants. */
export function analyseFlows(
  { calls: observed, coverage }: Traffic,
  entries: readonly GrantEntry[],
  facts: Facts,
): FlowAnalysis {
  // The pods in the log show where two services have some in common.
  const workloads = unique(observed.all().flatMap(({ source, destination }) => [source, destination])).map(
    ({ namespace, labels }) => ({
      namespace,
      podLabels: labels,
      ports: [],
      isOnHostNetwork: false,
      isLogged: true,
    }),
  );
  const network = Network.of({ entries, workloads: { workloads } });
  const servicesOf = serviceLookup(facts.parties, entries);
  const ungranted = new Set<ObservedCall>();
  const all = mergeCalls(
    observed.all().flatMap((each) => {
      const found = callsOf(each, network, servicesOf);
      if (found.some((call) => call.grants.length === 0 && !isLikelyReply(call))) ungranted.add(each);
      return found;
    }),
  );
  const calls = all.filter((call) => !isLikelyReply(call));
  const usage = usageOf(entries, calls, coverage, facts.now);
  return { network, servicesOf, coverage, calls, doubtful: all.filter(isLikelyReply), ungranted, usage };
}

/** No grant can join a service to itself, and a team's own calls are usually left to its baseline. */
export function needsGrant({ subject, target, isAmbiguous }: LoggedCall, withinTeams: boolean): boolean {
  // Two pods that only `allPods` takes in may well be two services.
  const isToItself = selectorKey(subject) === selectorKey(target) && !isWholeNamespace(subject);
  return !isToItself && (withinTeams || isAmbiguous || subject.team !== target.team);
}

export function missingCalls({ calls }: FlowAnalysis, withinTeams: boolean): LoggedCall[] {
  return calls.filter((call) => call.grants.length === 0 && needsGrant(call, withinTeams));
}

/** Calls with requests that were not kept, where routes decide. Any of those may have no grant. */
export function partlyJudgedCalls({ calls }: FlowAnalysis, withinTeams: boolean): LoggedCall[] {
  return calls.filter(
    (call) =>
      call.hasMoreRequests &&
      needsGrant(call, withinTeams) &&
      call.grantsOnPort.every(({ grant }) => grant.routes),
  );
}
