import { hasNetwork } from '../api/grant.ts';
import type { AcceptedGrant } from '../grant/evaluate.ts';
import type { Direction } from '../grant/labels.ts';
import { isOutside } from '../grant/parties/party.ts';
import type { Closure } from './closure.ts';
import { isSure } from './decision.ts';
import type { Network } from './network.ts';
import {
  ALL_PODS,
  ANY_NODE,
  endsOf,
  GATEWAY,
  listedIn,
  listing,
  NAMES,
  NODES,
  OUTSIDE,
  podsIn,
  THE_WORLD,
  WORLD,
  type Ends,
  type Pods,
} from './pods.ts';
import { EVERY_PORT, onePort, type Ports } from './policies/policy-rule.ts';

const ALL_TCP: Ports = { ...EVERY_PORT, protocols: ['TCP'] };

/** Whether a grant restricts its call. Undefined where that is up to policies that are not given. */
export function isEnforced(network: Network, grant: AcceptedGrant, ports = grant.ports): boolean | undefined {
  const { target, protocol, isAdditive } = grant;
  if (!hasNetwork(grant) || target.isRemote) return true;
  const asked = ports.map((port) => onePort(port, protocol));
  const answer = restricts(network, isOutside(target) ? 'egress' : 'ingress', endsOf(grant), asked);
  // Any other grant brings its own default deny.
  return isAdditive || isOutside(target) ? answer : answer !== false;
}

/** Whether one side has a default deny, and no rule lets every such peer use these ports. Undefined if not known. */
export function restricts(
  network: Network,
  direction: Direction,
  ends: Ends,
  ports: readonly Ports[],
): boolean | undefined {
  const [pods, peer] = direction === 'egress' ? [ends.caller, ends.callee] : [ends.callee, ends.caller];
  const found = network.defaultDenyOf(direction, pods);
  if (!found || found.origin === 'assumed') return network.gaps?.isSeen(pods) ? false : undefined;
  // A rule for all pods leaves out other clusters, and one for all of IPv4 leaves out IPv6.
  const isAdmitted = (some: Pods): boolean =>
    (some === ANY_NODE ? NODES : [some]).every((each) =>
      ports.every((port) => network.allowsAll(direction, pods, each, port)),
    );
  if (isAdmitted(peer) && everyoneLike(peer).some(isAdmitted)) return false;
  return isSure(found) || undefined;
}

/** Each way for a rule to name every peer of this one's kind. */
function everyoneLike(peer: Pods): Pods[] {
  if (WORLD in peer.labels) return [THE_WORLD, ...(listedIn(peer, NAMES) ? [listing(NAMES, ['*'])] : [])];
  return [peer.namespace === OUTSIDE || peer.namespace === GATEWAY ? peer : ALL_PODS];
}

export function closureOf(network: Network, direction: Direction, namespace: string): Closure {
  const pods = podsIn(namespace);
  const defaultDeny = network.defaultDenyOf(direction, pods);
  const [toWorld, toPods] = [THE_WORLD, ALL_PODS].map((peer) =>
    network.allowsAll(direction, pods, peer, ALL_TCP),
  );
  if (toWorld && toPods) return 'open';
  if (defaultDeny && isSure(defaultDeny)) return toWorld ? 'world' : toPods ? 'cluster' : 'closed';
  const isRead =
    network.gaps?.isSeen(pods) && !network.gaps.faultyPolicyFor(pods) && defaultDeny?.origin !== 'unread';
  if (!isRead) return 'unknown';
  return defaultDeny ? 'partly' : 'open';
}
