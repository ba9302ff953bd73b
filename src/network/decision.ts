import type { Protocol, Role } from '../api/grant.ts';
import { unique } from '../base/collections.ts';
import type { SourceDocument } from '../base/source.ts';
import type { AcceptedEntry } from '../grant/entry.ts';
import type { Direction } from '../grant/labels.ts';
import type { Party } from '../grant/parties/party.ts';
import { versionDoubt } from './cilium.ts';
import { endsOf, type Ends } from './pods.ts';
import {
  EVERY_PORT,
  fieldOf,
  type Isolation,
  type Place,
  type PolicyRule,
  type Ports,
  type RuleSource,
} from './policies/policy-rule.ts';
import { matchesFilter, type Request } from './request.ts';
import { WHOLE_PORT, type Scope } from './scopes.ts';

export const DIRECTIONS = ['egress', 'ingress'] as const;

/** With no request, the question is whether the caller can connect at all. */
export interface Call extends Ends {
  readonly ports: Ports;
  readonly request?: Request;
}

/** A call as people ask about it. With no port or protocol, any will do. */
export interface ServiceCall extends Readonly<Record<Role, Party>> {
  readonly port?: number;
  readonly protocol?: Protocol;
  readonly request?: Request;
}

/** A rule that applies to a call, or may. */
export interface RuleHit {
  readonly rule: PolicyRule;
  readonly ports: Ports;
  /** What it depends on. Empty when it certainly applies to every pod of the call. */
  readonly doubts: readonly string[];
}

export interface DefaultDeny extends Isolation {
  readonly doubts: readonly string[];
}

/** What the caller's policies, or the callee's, hold about a call on some ports. */
interface SideRules {
  readonly direction: Direction;
  readonly allows: readonly RuleHit[];
  readonly denies: readonly RuleHit[];
  /** Without one, the side passes whatever no deny rule stops, and HTTP rules narrow nothing. */
  readonly defaultDeny?: DefaultDeny;
  /** False when the input has no readable policy of this side's namespace, whose policies may then be elsewhere. */
  readonly isSeen: boolean;
  /** A policy for that namespace that is not in force as written. An older version of it may be. */
  readonly faultyPolicy?: SourceDocument;
  /** False for an old Cilium, whose HTTP rules narrow even so. Undefined where the version is not known. */
  readonly opensRoutes?: boolean;
}

export interface SideVerdict {
  readonly verdict: 'allowed' | 'denied' | 'unknown';
  readonly cause:
    'allow' | 'open' | 'deny' | 'default-deny' | 'filter' | 'redirect' | 'conflict' | 'other-kind';
  /** The rule that decides. Absent only where no policy has a say. */
  readonly by?: RuleSource & Place;
  /** What an unknown verdict depends on. */
  readonly doubts: readonly string[];
}

export type Side = SideRules & SideVerdict;

/** What becomes of a call, on ports of one protocol that every rule treats alike. */
export interface Decision extends Readonly<Record<Direction, Side>> {
  readonly outcome: 'allowed' | 'unknown' | 'drop' | '403' | 'redirect';
  readonly ports: Ports;
  /** The grants between these pods that open these ports, the one that lasts longest first. */
  readonly grantsOnPort: readonly AcceptedEntry[];
  /** Those of them that each allow the call. None unless it gets through. */
  readonly grants: readonly AcceptedEntry[];
}

export function toCall(call: ServiceCall): Call {
  const { port, protocol, request } = call;
  const protocols = protocol ? [protocol] : EVERY_PORT.protocols;
  const ports = { first: port ?? EVERY_PORT.first, last: port ?? EVERY_PORT.last, protocols };
  return { ...endsOf(call), ports, request };
}

export function isSure({ doubts }: { readonly doubts: readonly string[] }): boolean {
  return doubts.length === 0;
}

export function toDecision(ports: Ports, egress: Side, ingress: Side, request?: Request): Decision {
  const outcome = outcomeOf([egress, ingress]);
  const granting = ingress.allows.filter((hit) => hit.rule.entry && isSure(hit));
  const allowing = outcome === 'allowed' ? granting.filter((hit) => admit(hit, request)) : [];
  return { outcome, ports, egress, ingress, grantsOnPort: grantsOf(granting), grants: grantsOf(allowing) };
}

/** What becomes of one request on a connection. The rules that apply are the same. */
export function decideRequest(connection: Decision, request?: Request): Decision {
  return request ? decideAgain(connection, request) : connection;
}

/** The same for some `request`, or with only the allows that `keeps` takes. */
export function decideAgain(
  { ports, egress, ingress }: Decision,
  request?: Request,
  keeps?: (rule: PolicyRule) => boolean,
): Decision {
  const again = (given: Side): Side => {
    const side = keeps ? { ...given, allows: given.allows.filter(({ rule }) => keeps(rule)) } : given;
    // Such a side is unknown whatever its rules say.
    return side.verdict === 'unknown' && ['open', 'conflict', 'other-kind'].includes(side.cause)
      ? side
      : { ...side, by: undefined, ...decideSide(side, request) };
  };
  return toDecision(ports, again(egress), again(ingress), request);
}

function outcomeOf(sides: readonly SideVerdict[]): Decision['outcome'] {
  // The caller meets its own side first.
  const stop = sides.find(({ verdict }) => verdict === 'denied');
  if (!stop) return sides.some(({ verdict }) => verdict === 'unknown') ? 'unknown' : 'allowed';
  return stop.cause === 'filter' ? '403' : stop.cause === 'redirect' ? 'redirect' : 'drop';
}

function grantsOf(hits: readonly RuleHit[]): AcceptedEntry[] {
  return unique(hits.flatMap(({ rule }) => rule.entry ?? [])).sort(byLongestLife);
}

export function byLongestLife({ grant: left }: AcceptedEntry, { grant: right }: AcceptedEntry): number {
  return (right.expiresAt ?? Number.MAX_SAFE_INTEGER) - (left.expiresAt ?? Number.MAX_SAFE_INTEGER);
}

/** A deny rule comes first, then the proxy's own refusals, and then the allows. */
export function decideSide(side: SideRules, request?: Request): SideVerdict {
  const stops = side.denies.map((hit) => stopBy(hit, 'deny'));
  if (request?.rejection) {
    const cause = request.rejection === 'redirect' ? 'redirect' : 'filter';
    for (const hit of side.allows) if (hit.rule.filter?.http) stops.push(stopBy(hit, cause));
  }
  const certain = stops.find(isSure);
  if (certain) return certain;
  const otherwise = decideAllows(side, request);
  return otherwise.verdict === 'denied' ? otherwise : (stops[0] ?? otherwise);
}

function stopBy({ rule, doubts }: RuleHit, cause: SideVerdict['cause']): SideVerdict {
  const by = fieldOf(rule, cause === 'deny' ? 'peer' : 'http');
  return { verdict: doubts.length > 0 ? 'unknown' : 'denied', cause, by, doubts };
}

function proxyRuleOf({ allows }: SideRules): RuleHit | undefined {
  return allows.find((hit) => isSure(hit) && hit.rule.filter?.http);
}

/** With no default deny, and no HTTP rule that this Cilium may enforce even so. */
export function passesUnnamed(side: SideRules): boolean {
  if (side.defaultDeny) return false;
  const origin = proxyRuleOf(side)?.rule.origin;
  // Only `isolation: Baseline` makes such a grant, and that setting needs the newer behaviour.
  return origin === undefined || (side.opensRoutes ?? origin !== 'hand-written');
}

function decideAllows(side: SideRules, request?: Request): SideVerdict {
  const { allows, defaultDeny, opensRoutes } = side;
  const admitting = allows.flatMap((hit) => admit(hit, request) ?? []);
  const sure = admitting.filter(isSure);
  const allowedBy = ({ rule }: RuleHit) => fieldOf(rule, request && rule.filter ? 'http' : 'peer');
  const best = sure.find(({ rule }) => rule.origin !== 'hand-written') ?? sure[0];
  if (best) return { verdict: 'allowed', cause: 'allow', by: allowedBy(best), doubts: [] };
  const proxied = proxyRuleOf(side);
  if (!defaultDeny) {
    if (!proxied || passesUnnamed(side)) return { verdict: 'allowed', cause: 'open', doubts: [] };
    const doubts =
      opensRoutes === false ? admitting.flatMap((hit) => hit.doubts) : [versionDoubt('openRoutes')];
    return stopBy({ ...proxied, doubts }, 'filter');
  }

  const [possible] = admitting.sort((left, right) => left.doubts.length - right.doubts.length);
  if (possible)
    return { verdict: 'unknown', cause: 'allow', by: allowedBy(possible), doubts: possible.doubts };
  const { doubts } = defaultDeny;
  if (doubts.length > 0) return { verdict: 'unknown', cause: 'default-deny', by: defaultDeny, doubts };
  return proxied
    ? stopBy(proxied, 'filter')
    : { verdict: 'denied', cause: 'default-deny', by: defaultDeny, doubts };
}

/** The hit, with what else it depends on for this request. Undefined if its filter stops the request. */
function admit(hit: RuleHit, request?: Request): RuleHit | undefined {
  const { filter } = hit.rule;
  if (!request || !filter) return hit;
  if (!matchesFilter(request, filter)) return undefined;
  return filter.also === undefined ? hit : { ...hit, doubts: [...hit.doubts, `the rule's ${filter.also}`] };
}

/** The requests that a rule is known to allow, as a grant would write them. */
export function scopesOfRule({ filter, obstacle }: PolicyRule): readonly Scope[] {
  if (obstacle) return [];
  return filter ? (filter.requests?.routes ?? []) : [WHOLE_PORT];
}

/** The least that a side passes for every pod of a call: what its rules name, or all if it has none and is open. */
export function scopesThrough(side: Side): readonly Scope[] {
  if (side.denies.length > 0 || side.cause === 'conflict') return [];
  const sure = side.allows.filter(isSure);
  if (sure.length > 0) return sure.flatMap(({ rule }) => scopesOfRule(rule));
  return side.isSeen && !side.faultyPolicy && !side.defaultDeny ? [WHOLE_PORT] : [];
}

/** This side certainly lets nothing through but what its allows name. */
export function isClosed({ defaultDeny, isSeen }: SideRules): boolean {
  return isSeen && defaultDeny !== undefined && isSure(defaultDeny);
}
