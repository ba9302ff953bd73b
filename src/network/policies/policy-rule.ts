import type { Finding } from '../../api/finding.ts';
import type { Protocol } from '../../api/grant.ts';
import type { Route } from '../../api/route.ts';
import type { SourceDocument } from '../../base/source.ts';
import type { FieldPath } from '../../base/value.ts';
import type { AcceptedEntry } from '../../grant/entry.ts';
import type { Direction } from '../../grant/labels.ts';
import type { Ends, Pods } from '../pods.ts';

/** One field of a policy or a grant. */
export interface Place {
  readonly document: SourceDocument;
  readonly path: FieldPath;
}

/** A message about one field. */
export interface Remark extends Place {
  readonly message: string;
}

export interface Ports {
  readonly first: number;
  readonly last: number;
  readonly protocols: readonly Protocol[];
}

export const EVERY_PORT: Ports = { first: 1, last: 65535, protocols: ['TCP', 'UDP'] };

/** One HTTP rule, as the routes that it is known to allow. */
export interface Requests {
  readonly routes: readonly Route[];
  readonly allowsAny: boolean;
  /** The routes allow less than the rule. */
  readonly isNarrowed: boolean;
  /** The routes allow query strings that the rule rejects. */
  readonly gainsQueries: boolean;
}

/** What a rule asks of the traffic above the port. */
export interface RequestFilter {
  /** The regexes of an HTTP rule. */
  readonly http?: { readonly method: string; readonly path: string };
  /** A grant's route. It allows just what those regexes do, and is faster to match. */
  readonly route?: Route;
  /** Absent when no routes can stand for the rule. */
  readonly requests?: Requests;
  /** A field that asks for more than a method and a path, such as `headers` or `kafka`. */
  readonly also?: string;
  /** What a DNS rule lets be looked up. With `*` it only sends lookups through the proxy. */
  readonly names?: readonly string[];
}

/** Where a rule comes from. */
export interface RuleSource {
  readonly document: SourceDocument;
  /** `rendered` is a copy of a grant's policy. `unread` stands in for a policy that could not be read for sure. */
  readonly origin: 'hand-written' | 'rendered' | 'grant' | 'unread' | 'assumed';
  /** The grant, where that is the origin. */
  readonly entry?: AcceptedEntry;
  /** Why it may not apply even where its selectors match. It completes "it depends on ...". */
  readonly doubt?: string;
}

/** The smallest piece of a network policy: one peer, one port or range, and at most one HTTP rule. */
export interface PolicyRule extends RuleSource, Ends {
  readonly at: Readonly<Record<'peer' | 'port' | 'http', FieldPath>>;
  readonly direction: Direction;
  readonly denies: boolean;
  /** Every port for a named one, which could be any. */
  readonly ports: Ports;
  readonly portName?: string;
  readonly filter?: RequestFilter;
  readonly authentication?: 'required' | 'disabled';
  /** What a grant cannot say, apart from selectors and port names. */
  readonly obstacle?: Remark;
}

/** A policy that turns default deny on for some pods, in one direction. */
export interface Isolation extends RuleSource {
  readonly path: FieldPath;
  readonly direction: Direction;
  readonly pods: Pods;
}

export interface Rules {
  readonly rules: readonly PolicyRule[];
  readonly isolations: readonly Isolation[];
}

/** One policy's faults, and its rules unless the faults void them. */
export interface PolicyReading {
  readonly faults: readonly Finding[];
  readonly rules?: Rules;
}

export function unite(parts: readonly Rules[]): Rules {
  return {
    rules: parts.flatMap(({ rules }) => rules),
    isolations: parts.flatMap(({ isolations }) => isolations),
  };
}

/** It is read from a policy, and for sure. */
export function isWritten({ origin }: RuleSource): boolean {
  return origin === 'hand-written' || origin === 'rendered';
}

export function isFromGrant({ origin }: RuleSource): boolean {
  return origin === 'grant' || origin === 'rendered';
}

/** The end of a call whose policies hold the rules of each direction. */
export const OWN_END = { egress: 'caller', ingress: 'callee' } as const;

export function between(direction: Direction, own: Pods, peer: Pods) {
  return direction === 'egress'
    ? { direction, caller: own, callee: peer }
    : { direction, caller: peer, callee: own };
}

export function peerOf({ direction, caller, callee }: PolicyRule): Pods {
  return direction === 'egress' ? callee : caller;
}

export function commonPorts(left: Ports, right: Ports): Ports | undefined {
  const first = Math.max(left.first, right.first);
  const last = Math.min(left.last, right.last);
  if (first > last) return undefined;
  const protocols = left.protocols.filter((protocol) => right.protocols.includes(protocol));
  return protocols.length > 0 ? { first, last, protocols } : undefined;
}

export function onePort(port: number, protocol: Protocol): Ports {
  return { first: port, last: port, protocols: [protocol] };
}

/** The field that a rule's peer, port or HTTP rule is written in. */
export function fieldOf(rule: PolicyRule, field: keyof PolicyRule['at'] = 'peer'): RuleSource & Place {
  const { document, origin, entry, at } = rule;
  return { document, origin, entry, path: at[field] };
}

export function remark(rule: PolicyRule, field: keyof PolicyRule['at'], message: string): Remark {
  return { document: rule.document, path: rule.at[field], message };
}
