import * as z from 'zod';
import { field } from '../base/schema/field.ts';
import { validate } from '../base/schema/validate.ts';
import { listAt, recordAt, textAt } from '../base/value.ts';
import type { Finding } from './finding.ts';
import { groupOf } from './kinds.ts';
import { environmentIdFields, serviceFields, type EnvironmentId, type Service } from './service.ts';
import type { EnvironmentSettings } from './settings.ts';

export interface Dependency extends Service {
  /** Its place in `spec.dependencies`. */
  readonly index: number;
}

/** The few fields that we read of a kind that the platform owns. */
export interface Environment extends EnvironmentId {
  readonly name: string | undefined;
  readonly tier: string;
  /** A customer's environment is a different namespace, and never a grant's party. */
  readonly isCustomers: boolean;
  readonly services: readonly string[];
  readonly dependencies: readonly Dependency[];
}

const identitySchema = z.object({
  spec: z.object({
    ...environmentIdFields,
    tier: field(z.string(), { description: 'The tier.', write: 'a tier such as standard' }).nullish(),
    customer: z.unknown().optional(),
  }),
});

const dependencySchema = field(z.object(serviceFields), {
  description: 'A service that this environment calls.',
  write: '{ team: ..., product: ..., stage: ..., service: ... }',
});

const contentsSchema = z.object({
  spec: z.object({
    services: field(z.record(z.string(), z.unknown()), {
      description: 'The services.',
      write: 'a map keyed by service name, such as { intake: {} }',
    }).nullish(),
    dependencies: z.array(dependencySchema).nullish(),
  }),
});

/** A fault in the services or one dependency leaves the rest usable: it must not cut the other grants. */
export function readEnvironment(document: unknown): {
  environment?: Environment;
  findings: readonly Finding[];
} {
  const identity = validate(identitySchema, document);
  if (!identity.ok) return { findings: identity.findings };

  const { team, product, stage, tier, customer } = identity.value.spec;
  const contents = validate(contentsSchema, document);
  const environment = {
    team,
    product,
    stage,
    name: textAt(document, 'metadata', 'name'),
    tier: tier ?? 'standard',
    isCustomers: (customer ?? '') !== '',
    services: Object.keys(recordAt(document, 'spec', 'services')),
    dependencies: listAt(document, 'spec', 'dependencies').flatMap((entry, index) => {
      const dependency = dependencySchema.safeParse(entry);
      return dependency.success ? [{ ...dependency.data, index }] : [];
    }),
  };
  return { environment, findings: contents.ok ? [] : contents.findings };
}

/** Any version counts: the API server serves one object under all of them. */
export function isEnvironmentKind(document: unknown, { apiVersion, kind }: EnvironmentSettings): boolean {
  return textAt(document, 'kind') === kind && groupOf(textAt(document, 'apiVersion')) === groupOf(apiVersion);
}
