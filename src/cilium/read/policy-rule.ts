import type { Protocol } from '../../api/grant.ts';
import type { Route } from '../../api/route.ts';
import type { SourceDocument } from '../../document/source.ts';
import type { FieldPath } from '../../document/value.ts';

/** Something to say about one field of a network policy. */
export interface Remark {
  readonly document: SourceDocument;
  readonly path: FieldPath;
  readonly message: string;
}

export interface Condition {
  readonly on: 'namespace' | 'service' | 'other';
  readonly key: string;
  readonly operator: 'In' | 'NotIn' | 'Exists' | 'DoesNotExist';
  readonly values: readonly string[];
}

/** The pods of one service, or of every service or namespace where that is absent, that meet the conditions. */
export interface Pods {
  readonly namespace?: string;
  readonly service?: string;
  readonly conditions?: readonly Condition[];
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

/** The smallest piece of a network policy: one peer, one port or range, and at most one HTTP rule. */
export interface PolicyRule {
  readonly document: SourceDocument;
  readonly at: Readonly<Record<'peer' | 'port' | 'http', FieldPath>>;
  readonly origin: 'hand-written' | 'rendered' | 'clusterwide';
  readonly direction: 'egress' | 'ingress';
  readonly denies: boolean;
  readonly caller: Pods;
  readonly callee: Pods;
  /** Every port for a named one, which could be any. */
  readonly ports: Ports;
  readonly portName?: string;
  /** Nothing above the port is filtered. */
  readonly isPlain: boolean;
  readonly requests?: Requests;
  readonly authentication: boolean;
  /** What a grant cannot say, apart from selector labels. */
  readonly obstacle?: Remark;
}

export function peerOf({ direction, caller, callee }: PolicyRule): Pods {
  return direction === 'egress' ? callee : caller;
}

function holds({ operator, values }: Condition, value: string): boolean {
  if (operator === 'In' || operator === 'NotIn') return values.includes(value) === (operator === 'In');
  return operator === 'Exists';
}

/** The pods in both sets, unless there are certainly none. */
export function commonPods(left: Pods, right: Pods): Pods | undefined {
  const namespace = left.namespace ?? right.namespace;
  const service = left.service ?? right.service;
  if ((right.namespace ?? namespace) !== namespace || (right.service ?? service) !== service)
    return undefined;
  const known = { namespace, service, other: undefined };
  const conditions = [...(left.conditions ?? []), ...(right.conditions ?? [])];
  const canHold = conditions.every((condition) => {
    const value = known[condition.on];
    return value === undefined || holds(condition, value);
  });
  return canHold ? { namespace, service, conditions } : undefined;
}

/** Labels that only the cluster could match against a service's pods. */
export function extraLabels({ conditions = [] }: Pods): string[] {
  return conditions.filter(({ on }) => on === 'other').map(({ key }) => key);
}

export function commonPorts(left: Ports, right: Ports): Ports | undefined {
  const first = Math.max(left.first, right.first);
  const last = Math.min(left.last, right.last);
  if (first > last) return undefined;
  const protocols = left.protocols.filter((protocol) => right.protocols.includes(protocol));
  return protocols.length > 0 ? { first, last, protocols } : undefined;
}

export function includesPort({ first, last, protocols }: Ports, port: number, protocol: Protocol): boolean {
  return first <= port && port <= last && protocols.includes(protocol);
}
