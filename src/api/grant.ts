import { isRecord } from '../document/value.ts';
import { namespaceOf } from '../parties/naming.ts';
import { invalid, validate, type Parsed } from '../schema/validate.ts';
import {
  CROSSPLANE_FIELDS,
  grantSchema,
  SAME_SERVICE,
  type GrantSpec,
  type PROTOCOLS,
} from './grant-schema.ts';
import type { Route } from './route.ts';
import type { Service } from './service.ts';
import type { Settings } from './settings.ts';

export type Protocol = (typeof PROTOCOLS)[number];

export const ROLES = ['target', 'subject'] as const;
export type Role = (typeof ROLES)[number];

export const NETWORK_PATH = ['spec', 'capability', 'network'] as const;

/** A service, and where its pods are. */
export interface Party extends Service {
  readonly namespace: string;
  readonly podLabels: Readonly<Record<string, string>>;
}

/** A well-formed grant with defaults applied. Ports and routes stay as listed, repeats included. */
export interface Grant {
  readonly name: string;
  readonly target: Party;
  readonly subject: Party;
  readonly ports: readonly number[];
  readonly protocol: Protocol;
  /** Absent when any traffic is allowed on the ports. */
  readonly routes?: readonly Route[];
  readonly authentication: boolean;
  /** Milliseconds since the epoch. */
  readonly expiresAt?: number;
  readonly reason?: string;
}

declare const accepted: unique symbol;

/** Only `evaluate` makes one, so rendering an unchecked grant does not compile. */
export type AcceptedGrant = Grant & { readonly [accepted]: true };

export function readGrant(document: unknown, settings: Settings): Parsed<Grant> {
  const parsed = validate(grantSchema(settings.apiGroup), withoutCrossplaneFields(document));
  if (!parsed.ok) return parsed;

  const grant = toGrant(parsed.value.metadata.name, parsed.value.spec, settings);
  // Different coordinates can spell one namespace, which the schema cannot know.
  if (grant.target.namespace === grant.subject.namespace && grant.target.service === grant.subject.service) {
    return { ok: false, findings: [invalid(['spec', 'subject'], SAME_SERVICE)] };
  }
  return { ok: true, value: grant };
}

export function toParty({ team, product, stage, service }: Service, settings: Settings): Party {
  const namespace = namespaceOf({ team, product, stage }, settings);
  return { team, product, stage, service, namespace, podLabels: { [settings.serviceLabel]: service } };
}

export function formatPorts({ ports, protocol }: Pick<Grant, 'ports' | 'protocol'>): string {
  return `${[...new Set(ports)].join(',')}/${protocol}`;
}

export function withoutCrossplaneFields(document: unknown): unknown {
  if (!isRecord(document) || !isRecord(document.spec)) return document;
  const own = Object.entries(document.spec).filter(([key]) => !CROSSPLANE_FIELDS.includes(key));
  return { ...document, spec: Object.fromEntries(own) };
}

function toGrant(name: string, spec: GrantSpec, settings: Settings): Grant {
  const { ports, protocol, http, authentication } = spec.capability.network;
  return {
    name,
    target: toParty(spec.target, settings),
    subject: toParty(spec.subject, settings),
    ports,
    protocol: protocol?.toUpperCase() === 'UDP' ? 'UDP' : 'TCP',
    routes: http?.map(({ method, path }) => ({ method: method.toUpperCase(), path })),
    authentication: authentication !== undefined,
    expiresAt: spec.expiresAt === undefined ? undefined : Date.parse(spec.expiresAt),
    reason: spec.reason,
  };
}
