import type { Protocol } from '../../api/grant.ts';
import { truncate } from '../../base/text.ts';
import type { Fields } from '../../base/value.ts';
import { asFields, countOf, textOf } from './record.ts';

/** Linux picks a client's port from here up. */
export const FIRST_EPHEMERAL_PORT = 32768;

/** No policy allows the call. It is the only drop that a grant can end, with the proxy's refusal. */
export const NOT_ALLOWED = 'POLICY_DENIED';
export const DENY_RULE = 'POLICY_DENY';
export const NOT_AUTHENTICATED = 'AUTH_REQUIRED';
const REASON_CODES = new Map<unknown, string>([
  [133, NOT_ALLOWED],
  [181, DENY_RULE],
  [189, NOT_AUTHENTICATED],
]);

const EVENT = { trace: 4, policyVerdict: 5, socket: 7 };
const VERDICTS = new Set(['FORWARDED', 'REDIRECTED', 'AUDIT', 'DROPPED']);
const POLICY_FIELDS = {
  allowed: ['ingress_allowed_by', 'egress_allowed_by', 'ingressAllowedBy', 'egressAllowedBy'],
  denied: ['ingress_denied_by', 'egress_denied_by', 'ingressDeniedBy', 'egressDeniedBy'],
};
const LONGEST_NAME = 200;

export type CallEnd = 'caller' | 'callee';

/** The callee's rule counts for more: it is the one that guards the service. */
export function preferCallee(one: CallEnd | undefined, other: CallEnd | undefined): CallEnd | undefined {
  return one === 'callee' ? one : (other ?? one);
}

/** What one record shows of a caller's packet or request. */
export interface Sighting {
  readonly port: number;
  readonly protocol: Protocol;
  /** With the two addresses, it tells one connection from another. */
  readonly clientPort: number;
  readonly http?: { readonly method: string; readonly path: string };
  /** Cilium's name for why it was dropped. Absent when it passed. */
  readonly dropReason?: string;
  /** It passed only because the policy is in audit mode. */
  readonly isAudited: boolean;
  /** Whose rule sent it to the proxy, which decides on each request. */
  readonly redirectedBy?: CallEnd;
  /** It shows who opened the connection. Anything else may be a reply that conntrack has lost. */
  readonly isOpening: boolean;
  /** It left the caller, and the callee's side may still have dropped it. */
  readonly isUnderway: boolean;
  readonly policies?: readonly string[];
}

type ParsedFlow =
  | Sighting
  | { readonly ignored: 'reply' | 'noCall' }
  | { readonly ignored: 'otherProtocol'; readonly isCall: boolean }
  | { readonly ignored: 'maybeReply'; readonly port: number; readonly orPort?: number }
  | { readonly ignored: 'masked'; readonly field: string };

/** Generic protobuf printers write camelCase, so each field of two words has two spellings. */
export function readSighting(flow: Fields): ParsedFlow {
  const { verdict } = flow;
  const event = asFields(flow.event_type ?? flow.eventType).type;
  const point = flow.trace_observation_point ?? flow.traceObservationPoint;
  // Before load balancing, the port is still the Service's.
  if (event === EVENT.socket || flow.Type === 'SOCK') return { ignored: 'noCall' };
  if (point === 'FROM_ENDPOINT' && verdict !== 'DROPPED') return { ignored: 'noCall' };
  if (typeof verdict !== 'string') return { ignored: 'masked', field: 'verdict' };
  if (!VERDICTS.has(verdict)) return { ignored: 'noCall' };

  const l7 = asFields(flow.l7);
  const isReply = flow.is_reply ?? flow.isReply ?? flow.reply;
  if (isReply === true || l7.type === 'RESPONSE') return { ignored: 'reply' };

  const l4 = asFields(flow.l4);
  if (!l4.TCP && !l4.UDP && Object.keys(l4).length > 0) {
    // Of ICMP, only an echo request starts anything.
    const isPing = asFields(l4.ICMPv4).type === 8 || asFields(l4.ICMPv6).type === 128;
    return {
      ignored: 'otherProtocol',
      isCall: verdict !== 'DROPPED' && (isPing || !(l4.ICMPv4 ?? l4.ICMPv6)),
    };
  }
  const segment = asFields(l4.TCP ?? l4.UDP);
  const port = countOf(segment.destination_port ?? segment.destinationPort);
  if (port === 0 || port > 65535) return { ignored: 'masked', field: 'l4' };
  const clientPort = countOf(segment.source_port ?? segment.sourcePort);

  const { SYN, ACK } = asFields(segment.flags);
  if (SYN && ACK) return { ignored: 'reply' };
  const isCertain = SYN === true || l7.type === 'REQUEST';
  if (!isCertain && mayBeReply(isReply === false, clientPort, port)) {
    // Between two high ports, either could be the server's.
    const isEither =
      verdict !== 'DROPPED' && port >= FIRST_EPHEMERAL_PORT && (clientPort || port) >= FIRST_EPHEMERAL_PORT;
    return { ignored: 'maybeReply', port, orPort: isEither ? clientPort : undefined };
  }

  const isDropped = verdict === 'DROPPED';
  const isEgress = (flow.traffic_direction ?? flow.trafficDirection) === 'EGRESS';
  const isAtCaller = event === EVENT.trace ? point !== undefined && point !== 'TO_ENDPOINT' : isEgress;
  const isRedirected = verdict === 'REDIRECTED' || point === 'TO_PROXY';
  const side = isEgress ? 'caller' : 'callee';
  return {
    port,
    protocol: l4.TCP ? 'TCP' : 'UDP',
    clientPort,
    http: l4.TCP ? httpOf(asFields(l7.http)) : undefined,
    dropReason: isDropped ? dropReasonOf(flow) : undefined,
    isAudited: verdict === 'AUDIT',
    redirectedBy: isRedirected ? side : undefined,
    // UDP has no flags, and a mask may have dropped TCP's: then only the port can tell.
    isOpening: isCertain || (segment.flags === undefined && port < FIRST_EPHEMERAL_PORT),
    isUnderway: isAtCaller && (!ACK || isRedirected),
    policies: event === EVENT.policyVerdict ? policiesOf(flow, isDropped) : undefined,
  };
}

/** An absent `is_reply` is not a false one, and a false one is wrong when conntrack has lost the connection. */
function mayBeReply(isMarkedAsCall: boolean, from: number, to: number): boolean {
  const isFromServerPort = from !== 0 && from < FIRST_EPHEMERAL_PORT;
  const isToClientPort = to >= FIRST_EPHEMERAL_PORT;
  return isMarkedAsCall ? isFromServerPort && isToClientPort : isFromServerPort || isToClientPort;
}

/** The host, the query and the headers are left behind here, so that nothing later can print them. */
function httpOf({ method, url }: Fields): Sighting['http'] {
  if (typeof method !== 'string' || typeof url !== 'string') return undefined;
  const path = /^(?:[a-z]*:?\/\/[^/?#]*)?(\/[^?#]*)?/i.exec(url)?.[1] ?? '/';
  return { method: truncate(method, 20), path };
}

/** The proxy's refusal has no reason. */
function dropReasonOf(flow: Fields): string {
  const reason = flow.drop_reason_desc ?? flow.dropReasonDesc ?? flow.drop_reason ?? flow.dropReason;
  if (typeof reason === 'number') return REASON_CODES.get(reason) ?? `reason ${reason}`;
  return truncate(textOf(reason) ?? NOT_ALLOWED, LONGEST_NAME);
}

export function isPolicyDrop(reason: string): boolean {
  return reason === NOT_ALLOWED || reason === DENY_RULE || reason === NOT_AUTHENTICATED;
}

function policiesOf(flow: Fields, isDropped: boolean): string[] {
  const names: string[] = [];
  for (const field of POLICY_FIELDS[isDropped ? 'denied' : 'allowed']) {
    const policies = flow[field];
    if (!Array.isArray(policies)) continue;
    for (const { namespace, name } of policies.map(asFields))
      names.push(truncate([textOf(namespace), textOf(name)].filter(Boolean).join('/'), LONGEST_NAME));
  }
  return names;
}
