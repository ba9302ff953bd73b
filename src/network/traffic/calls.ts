import type { Protocol } from '../../api/grant.ts';
import { formatRoute } from '../../api/route.ts';
import { formatService } from '../../api/service.ts';
import { compareText } from '../../base/text.ts';
import { isAccepted, type GrantEntry } from '../../grant/entry.ts';
import { selectorKey, type Party } from '../../grant/parties/party.ts';
import { byLongestLife, type Decision, type ServiceCall } from '../decision.ts';
import { podsOfEndpoint } from '../hubble/endpoints.ts';
import type { ObservedCall } from '../hubble/observed-calls.ts';
import { FIRST_EPHEMERAL_PORT, preferCallee, type CallEnd } from '../hubble/sighting.ts';
import { withNames, type Tally } from '../hubble/tally.ts';
import type { Network } from '../network.ts';
import type { Ends } from '../pods.ts';
import { onePort } from '../policies/policy-rule.ts';
import { readRequest } from '../request.ts';
import type { ServiceLookup } from './services.ts';

/** One request between two services, or with no `request`, the connections that have no HTTP record. */
export interface LoggedCall extends ServiceCall, Pick<Decision, 'grants' | 'grantsOnPort'> {
  /** The pods that made it, by all of their labels. */
  readonly ends: Ends;
  readonly port: number;
  readonly protocol: Protocol;
  readonly seen: 'passed' | 'blocked';
  /** Connections. */
  readonly count: number;
  readonly dropReasons: readonly string[];
  /** The policies that Hubble names for letting it pass, or for blocking it. */
  readonly policies: readonly string[];
  readonly isAudited: boolean;
  readonly hasOpening: boolean;
  /** A record shows more than that it left the caller. */
  readonly hasArrived: boolean;
  /** Whose rule sends this port through the proxy. */
  readonly redirectedBy?: CallEnd;
  readonly hasMoreRequests: boolean;
  /** Another team's service selects the same pods. */
  readonly isAmbiguous: boolean;
}

/** What was observed, under the names and grants of one gitops directory. None when an end is no service. */
export function callsOf(observed: ObservedCall, network: Network, servicesOf: ServiceLookup): LoggedCall[] {
  const { source, destination, port, protocol, hasOpening, redirectedBy, hasMoreRequests } = observed;
  const [subjects, targets] = [servicesOf(source), servicesOf(destination)];
  const [target] = targets;
  const ends = { caller: podsOfEndpoint(source), callee: podsOfEndpoint(destination) };
  const subject =
    source.kind === 'gateway' ? gatewayFor(subjects, target, network.grantsBetween(ends)) : subjects[0];
  if (!subject || !target) return [];

  const isAmbiguous = isClaimedByTwoTeams(subjects) || isClaimedByTwoTeams(targets);
  const tallies: [string | undefined, Tally][] = [[undefined, observed.bare], ...(observed.requests ?? [])];
  const calls: LoggedCall[] = [];
  for (const [line, tally] of tallies) {
    if (tally.passed <= 0 && tally.blocked <= 0) continue;
    const split = line?.indexOf(' /') ?? 0;
    const request = line === undefined ? undefined : readRequest(line.slice(0, split), line.slice(split + 1));
    const { grants, grantsOnPort } = network.decide({ ...ends, ports: onePort(port, protocol), request });
    for (const seen of ['passed', 'blocked'] as const) {
      if (tally[seen] <= 0) continue;
      const isPassed = seen === 'passed';
      calls.push({
        subject,
        target,
        port,
        protocol,
        request,
        seen,
        count: tally[seen],
        ends,
        grants,
        grantsOnPort,
        dropReasons: isPassed ? [] : tally.dropReasons,
        policies: isPassed ? withNames(tally.allowedBy, observed.bare.allowedBy) : tally.deniedBy,
        isAudited: isPassed && (tally.isAudited || observed.bare.isAudited),
        hasOpening,
        hasArrived: tally.hasArrived || observed.bare.hasArrived,
        redirectedBy,
        hasMoreRequests,
        isAmbiguous,
      });
    }
  }
  return calls;
}

/** Cilium has one Gateway identity, which the catalog may list under a name for each stage. */
function gatewayFor(
  names: readonly Party[],
  target: Party | undefined,
  grants: readonly GrantEntry[],
): Party | undefined {
  const fitting = names.find(({ stage, allStages }) => allStages ?? stage === target?.stage);
  return grants.filter(isAccepted).sort(byLongestLife)[0]?.subject ?? fitting ?? names[0];
}

function isClaimedByTwoTeams([first, ...others]: readonly Party[]): boolean {
  return others.some(
    (other) =>
      first && !first.entity && other.team !== first.team && selectorKey(other) === selectorKey(first),
  );
}

/** Merges calls that differ only in which pods of the two services made them, and sorts them. */
export function mergeCalls(calls: Iterable<LoggedCall>): LoggedCall[] {
  const merged = new Map<string, LoggedCall>();
  for (const call of calls) {
    const key = [
      formatService(call.target),
      formatService(call.subject),
      String(call.port).padStart(5),
      call.protocol,
      call.request ? formatRoute(call.request) : '',
      call.seen,
      ...call.grants.map(({ name }) => name),
    ].join('\t');
    const known = merged.get(key);
    merged.set(key, known ? joinCalls(known, call) : call);
  }
  return [...merged].sort(([left], [right]) => compareText(left, right)).map(([, call]) => call);
}

function joinCalls(one: LoggedCall, other: LoggedCall): LoggedCall {
  return {
    ...one,
    count: one.count + other.count,
    dropReasons: withNames(one.dropReasons, other.dropReasons),
    policies: withNames(one.policies, other.policies),
    isAudited: one.isAudited || other.isAudited,
    hasArrived: one.hasArrived || other.hasArrived,
    redirectedBy: preferCallee(one.redirectedBy, other.redirectedBy),
    hasOpening: one.hasOpening || other.hasOpening,
    hasMoreRequests: one.hasMoreRequests || other.hasMoreRequests,
  };
}

/** The proxy answers such a request before it tries any rule, so no grant can allow it. */
export function isRefusedByProxy({ request, grantsOnPort }: LoggedCall): boolean {
  return request?.rejection !== undefined && grantsOnPort.some(({ grant }) => grant.routes);
}

/** Packets to a port that could be a client's, with neither an opening nor a grant to show that it is not. */
export function isLikelyReply({ port, hasOpening, grantsOnPort }: LoggedCall): boolean {
  return port >= FIRST_EPHEMERAL_PORT && !hasOpening && grantsOnPort.length === 0;
}
