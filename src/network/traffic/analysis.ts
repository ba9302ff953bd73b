import { isWholeNamespace, unmatchedIn, type Unmatched } from '../../commands/flows/unmatched.ts';
import { selectorKey } from '../../grant/parties/party.ts';
import { answer, type No } from '../../repo/plan/answer.ts';
import type { Workspace } from '../../repo/workspace.ts';
import type { ObservedCall } from '../hubble/observed-calls.ts';
import type { LogCoverage, Traffic } from '../hubble/traffic.ts';
import { callsOf, isLikelyReply, mergeCalls, type ServiceCall } from './calls.ts';
import { GrantIndex } from './grant-index.ts';
import { usageOf, type GrantUse } from './usage.ts';

export interface FlowAnalysis {
  readonly index: GrantIndex;
  readonly coverage: LogCoverage;
  /** Every call between two known services. */
  readonly calls: readonly ServiceCall[];
  /** What may be replies, and is left out of `calls`. */
  readonly doubtful: readonly ServiceCall[];
  readonly usage: readonly GrantUse[];
  readonly unmatched: readonly Unmatched[];
}

/** Observed calls against the grants. */
export function analyseFlows({ calls: observed, coverage }: Traffic, access: Workspace): FlowAnalysis {
  const index = new GrantIndex(access);
  const ungranted = new Set<ObservedCall>();
  const all = mergeCalls(
    observed.all().flatMap((each) => {
      const found = callsOf(each, index);
      if (found.some((call) => call.grants.length === 0 && !isLikelyReply(call))) ungranted.add(each);
      return found;
    }),
  );
  const calls = all.filter((call) => !isLikelyReply(call));
  const doubtful = all.filter(isLikelyReply);
  return {
    index,
    coverage,
    calls,
    doubtful,
    unmatched: unmatchedIn(observed.all(), index, ungranted),
    usage: usageOf(access, calls, coverage),
  };
}

/** No grant can join a service to itself, and a team's own calls are usually left to its baseline. */
export function needsGrant({ subject, target, isAmbiguous }: ServiceCall, withinTeams: boolean): boolean {
  // Two pods that only `allPods` takes in may well be two services.
  const isToItself = selectorKey(subject) === selectorKey(target) && !isWholeNamespace(subject);
  return !isToItself && (withinTeams || isAmbiguous || subject.team !== target.team);
}

export function missingCalls({ calls }: FlowAnalysis, withinTeams: boolean): ServiceCall[] {
  return calls.filter((call) => call.grants.length === 0 && needsGrant(call, withinTeams));
}

/** Calls with requests that were not kept, where routes decide. Any of those may have no grant. */
export function partlyJudgedCalls({ calls }: FlowAnalysis, withinTeams: boolean): ServiceCall[] {
  return calls.filter(
    (call) =>
      call.hasMoreRequests && needsGrant(call, withinTeams) && call.onPort.every(({ grant }) => grant.routes),
  );
}

/** What `can-i` says of a call that no grant allows. */
export function explainCall(call: ServiceCall, index: GrantIndex): No | undefined {
  const records = [...new Set([...call.onPort, ...index.near(call)])];
  const result = answer({ ...index.access, entries: records }, call);
  return result.allowed ? undefined : result;
}
