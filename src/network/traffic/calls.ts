import type { Protocol, Role } from '../../api/grant.ts';
import { formatRoute } from '../../api/route.ts';
import { compareText } from '../../base/text.ts';
import { isAccepted, type GrantEntry } from '../../grant/entry.ts';
import { selectorKey, type Party } from '../../grant/parties/party.ts';
import type { KnownCall } from '../cuts.ts';
import { byLongestLife, decideRequest, type Decision } from '../decision.ts';
import { isDnsLookup } from '../dns.ts';
import type { ObservedCall } from '../hubble/observed-calls.ts';
import { FIRST_EPHEMERAL_PORT, preferCallee, type CallEnd } from '../hubble/sighting.ts';
import { NONE, withNames, type Tally } from '../hubble/tally.ts';
import type { Network } from '../network.ts';
import { ADDRESS, NAMES } from '../pods.ts';
import { onePort } from '../policies/policy-rule.ts';
import { readRequest } from '../request.ts';
import type { Naming } from './naming.ts';

/** One request, or with no `request`, the connections that have no HTTP record. An end may be no service. */
export interface LoggedCall extends KnownCall, Pick<Decision, 'grants' | 'grantsOnPort'> {
  /** It would pass under default deny: by a grant, by other policies, or as a node's call to its own pod. */
  readonly isAllowed: boolean;
  readonly isDns: boolean;
  /** For a call with the world: its DNS names, and a few of its addresses. */
  readonly names: readonly string[];
  readonly addresses: readonly string[];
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

export type LoggedServiceCall = LoggedCall & Record<Role, Party>;

/** What was observed, under the names and grants of one gitops directory. Both networks assume a default deny. */
export function callsOf(
  observed: ObservedCall,
  naming: Naming,
  byGrants: Network,
  byPolicies?: Network,
): LoggedCall[] {
  const { source, destination, port, protocol, hasOpening, redirectedBy, hasMoreRequests } = observed;
  const [subjects, targets] = [
    naming.servicesOf(source),
    destination.kind === 'gateway' ? [] : naming.servicesOf(destination),
  ];
  const [target] = targets;
  const ends = { caller: source.pods, callee: destination.pods };
  const subject =
    source.kind === 'gateway' ? gatewayFor(subjects, target, byGrants.grantsBetween(ends)) : subjects[0];
  const ports = onePort(port, protocol);
  const { [ADDRESS]: address, [NAMES]: names } = (source.kind === 'outside' ? source : destination).pods
    .labels;
  const [from, to] = [naming.nameOf(source, subject), naming.nameOf(destination, target)];
  // A grant may be what let in a namesake from another cluster, so it is in use. Not every Cilium would do that.
  const isNamesake = source.kind === 'remote' && !subject && naming.settings.clusterName === undefined;
  const caller = isNamesake ? { ...source.pods, isRemote: false } : source.pods;

  const isAmbiguous = isClaimedByTwoTeams(subjects) || isClaimedByTwoTeams(targets);
  const isDns = destination.kind === 'pod' && isDnsLookup(ends.callee, ports, naming.settings);
  const tallies: [string | undefined, Tally][] = [[undefined, observed.bare], ...(observed.requests ?? [])];
  const granted = byGrants.decide({ caller, callee: ends.callee, ports });
  const isDropped =
    granted.outcome === 'allowed' && isDroppedByPolicy(byPolicies?.decide({ ...ends, ports }));
  // `granted` took a namesake for the local pod, so it is judged again as what it is.
  const byOwnEnds = byPolicies ?? (isNamesake ? byGrants : undefined);
  const calls: LoggedCall[] = [];
  for (const [line, tally] of tallies) {
    if (tally.passed <= 0 && tally.blocked <= 0) continue;
    const split = line?.indexOf(' /') ?? 0;
    const request = line === undefined ? undefined : readRequest(line.slice(0, split), line.slice(split + 1));
    const { grants, grantsOnPort, outcome } = decideRequest(granted, request);
    const isAllowed =
      outcome === 'allowed' && !isNamesake
        ? !isDropped
        : byOwnEnds?.decide({ ...ends, ports, request }).outcome === 'allowed';
    for (const seen of ['passed', 'blocked'] as const) {
      if (tally[seen] <= 0) continue;
      const isPassed = seen === 'passed';
      calls.push({
        subject,
        target,
        from,
        to,
        caller: ends.caller,
        callee: ends.callee,
        ports,
        port,
        protocol,
        request,
        seen,
        count: tally[seen],
        grants,
        grantsOnPort,
        isAllowed,
        isDns,
        names: names?.split(' ') ?? NONE,
        addresses: address === undefined ? NONE : [address],
        dropReasons: isPassed ? NONE : tally.dropReasons,
        policies: isPassed ? withNames(tally.allowedBy, observed.bare.allowedBy) : tally.deniedBy,
        isAudited: isPassed && (tally.isAudited || observed.bare.isAudited),
        hasOpening,
        hasArrived: tally.hasArrived || observed.bare.hasArrived,
        redirectedBy,
        hasMoreRequests,
        hidesRequests: !request || hasMoreRequests,
        mayBeReply: port >= FIRST_EPHEMERAL_PORT && !hasOpening && grantsOnPort.length === 0,
        isAmbiguous,
      });
    }
  }
  return calls;
}

/** The default deny that is assumed would come with a baseline, and with what a grant needs of one. */
function isDroppedByPolicy(decision: Decision | undefined): boolean {
  if (decision?.outcome !== 'drop') return false;
  return [decision.egress, decision.ingress].some(
    ({ verdict, by }) => verdict === 'denied' && by?.origin !== 'assumed',
  );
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
      first &&
      first.entity !== 'ingress' &&
      other.team !== first.team &&
      selectorKey(other) === selectorKey(first),
  );
}

/** Merges calls that differ only in which pods of the two services made them, and sorts them. */
export function mergeCalls<Logged extends LoggedCall>(calls: Iterable<Logged>): Logged[] {
  const merged = new Map<string, Logged>();
  for (const call of calls) {
    const key = [
      call.to,
      call.from,
      String(call.port).padStart(5),
      call.protocol,
      call.request ? formatRoute(call.request) : '',
      call.seen,
      ...call.grants.map(({ name }) => name),
      call.isAllowed,
      ...call.names,
    ].join('\t');
    const known = merged.get(key);
    merged.set(key, known ? joinCalls(known, call) : call);
  }
  return [...merged].sort(([left], [right]) => compareText(left, right)).map(([, call]) => call);
}

function joinCalls<Logged extends LoggedCall>(one: Logged, other: Logged): Logged {
  return {
    ...one,
    count: one.count + other.count,
    addresses: withNames(one.addresses, other.addresses),
    dropReasons: withNames(one.dropReasons, other.dropReasons),
    policies: withNames(one.policies, other.policies),
    isAudited: one.isAudited || other.isAudited,
    hasArrived: one.hasArrived || other.hasArrived,
    redirectedBy: preferCallee(one.redirectedBy, other.redirectedBy),
    hasOpening: one.hasOpening || other.hasOpening,
    mayBeReply: one.mayBeReply && other.mayBeReply,
    hasMoreRequests: one.hasMoreRequests || other.hasMoreRequests,
  };
}

/** It has a grant, and the other policies stop it. */
export function isOverruled({ grants, isAllowed }: LoggedCall): boolean {
  return grants.length > 0 && !isAllowed;
}

/** The proxy answers such a request before it tries any rule, so no grant can allow it. */
export function isRefusedByProxy({ request, grantsOnPort }: LoggedCall): boolean {
  return request?.rejection !== undefined && grantsOnPort.some(({ grant }) => grant.routes);
}
