import { answer, type No } from '../access/answer.ts';
import type { Access } from '../access/model.ts';
import { podsOf } from '../parties/party.ts';
import { callsOf, isLikelyReply, mergeCalls, type Call } from './calls.ts';
import { GrantIndex } from './grant-index.ts';
import type { Peer } from './peers.ts';
import type { Coverage, Traffic } from './traffic.ts';
import { usageOf, type GrantUse } from './usage.ts';

export interface FlowAnalysis {
  readonly index: GrantIndex;
  readonly coverage: Coverage;
  /** Every call between two known services. */
  readonly calls: readonly Call[];
  /** What may be replies, and is left out of `calls`. */
  readonly doubtful: readonly Call[];
  readonly usage: readonly GrantUse[];
  /** The peers that no service matches, with the connections that each took part in. */
  readonly unmatched: ReadonlyMap<Peer, number>;
}

/** Observed calls against the grants. */
export function analyseFlows({ calls: observed, coverage }: Traffic, access: Access): FlowAnalysis {
  const index = new GrantIndex(access);
  const unmatched = new Map<Peer, number>();
  for (const { source, destination, bare, requests } of observed.all()) {
    for (const peer of new Set([source, destination])) {
      if (index.identify(peer).services.length > 0) continue;
      const tallies = [bare, ...(requests?.values() ?? [])];
      const connections = tallies.reduce((sum, { passed, blocked }) => sum + passed + blocked, 0);
      unmatched.set(peer, (unmatched.get(peer) ?? 0) + connections);
    }
  }
  const all = mergeCalls(observed.all().flatMap((call) => callsOf(call, index)));
  const calls = all.filter((call) => !isLikelyReply(call));
  const doubtful = all.filter(isLikelyReply);
  return { index, coverage, calls, doubtful, unmatched, usage: usageOf(access, calls, coverage) };
}

/** No grant can join a service to itself, and a team's own calls are usually left to its baseline. */
export function needsGrant({ subject, target, isAmbiguous }: Call, withinTeams: boolean): boolean {
  return podsOf(subject) !== podsOf(target) && (withinTeams || isAmbiguous || subject.team !== target.team);
}

export function missingCalls({ calls }: FlowAnalysis, withinTeams: boolean): Call[] {
  return calls.filter((call) => call.grants.length === 0 && needsGrant(call, withinTeams));
}

/** What `can-i` says of a call that no grant allows. */
export function explainCall(call: Call, index: GrantIndex): No | undefined {
  const records = [...new Set([...call.onPort, ...index.near(call)])];
  const result = answer({ ...index.access, records }, call);
  return result.allowed ? undefined : result;
}
