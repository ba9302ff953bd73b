import { unique } from '../base/collections.ts';
import { validate, type Parsed } from '../base/schema/validate.ts';
import { isRecord, type FieldPath } from '../base/value.ts';
import { CROSSPLANE_FIELDS, grantSchema, type GrantSpec, type PROTOCOLS } from './grant-schema.ts';
import type { References } from './references.ts';
import type { Route } from './route.ts';
import type { Service } from './service.ts';
import type { Settings } from './settings.ts';

export type Protocol = (typeof PROTOCOLS)[number];

export const ROLES = ['target', 'subject'] as const;
export type Role = (typeof ROLES)[number];

/** A subject and a target. */
export type Pair<Party = Service> = Readonly<Record<Role, Party>>;

export const NETWORK_PATH = ['spec', 'capability', 'network'] as const;

/** The optional fields that narrow a grant, and where each belongs. A grant that loses one is still valid. */
export const LIMIT_HOMES: ReadonlyMap<string | number, FieldPath> = new Map<string, FieldPath>([
  ['expiresAt', ['spec']],
  ['http', NETWORK_PATH],
  ['protocol', NETWORK_PATH],
  ['authentication', NETWORK_PATH],
]);

/** A line of text that reads as one of them. A URL is not one. */
export const FIELD_LIKE_LINE = new RegExp(`\\n *['"]?(${[...LIMIT_HOMES.keys()].join('|')})['"]? *:(?!//)`);

/** A well-formed grant with defaults applied. Ports and routes stay as listed, repeats included. */
export interface Grant {
  readonly name: string;
  readonly target: Service;
  readonly subject: Service;
  /** Empty when the grant has only references. */
  readonly ports: readonly number[];
  readonly protocol: Protocol;
  /** Absent when any traffic is allowed on the ports. */
  readonly routes?: readonly Route[];
  readonly authentication: boolean;
  readonly references?: References;
  /** Milliseconds since the epoch. */
  readonly expiresAt?: number;
  readonly reason?: string;
}

export function readGrant(document: unknown, { apiGroup }: Settings): Parsed<Grant> {
  const parsed = validate(grantSchema(apiGroup), withoutCrossplaneFields(document));
  return parsed.ok ? { ok: true, value: toGrant(parsed.value.metadata.name, parsed.value.spec) } : parsed;
}

export function hasNetwork({ ports }: Pick<Grant, 'ports'>): boolean {
  return ports.length > 0;
}

export function formatPorts({ ports, protocol }: Pick<Grant, 'ports' | 'protocol'>): string {
  return `${unique(ports).join(',')}/${protocol}`;
}

export function withoutCrossplaneFields(document: unknown): unknown {
  if (!isRecord(document) || !isRecord(document.spec)) return document;
  const own = Object.entries(document.spec).filter(([key]) => !CROSSPLANE_FIELDS.includes(key));
  return { ...document, spec: Object.fromEntries(own) };
}

export function toProtocol(written: string | undefined): Protocol {
  return written?.toUpperCase() === 'UDP' ? 'UDP' : 'TCP';
}

function toGrant(name: string, spec: GrantSpec): Grant {
  const { ports, protocol, http, authentication } = spec.capability.network ?? {};
  return {
    name,
    target: spec.target,
    subject: spec.subject,
    ports: ports ?? [],
    protocol: toProtocol(protocol),
    routes: http?.map(({ method, path }) => ({ method: method.toUpperCase(), path })),
    authentication: authentication !== undefined,
    references: spec.capability.references,
    expiresAt: spec.expiresAt === undefined ? undefined : Date.parse(spec.expiresAt),
    reason: spec.reason,
  };
}
