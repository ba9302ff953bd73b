import * as z from 'zod';
import { field, textField } from '../base/schema/field.ts';
import { DNS_LABEL, dnsLabel, MAX_NAME_LENGTH } from '../base/schema/metadata.ts';

export const ENVIRONMENT_KEYS = ['team', 'product', 'stage'] as const;
export const SERVICE_KEYS = [...ENVIRONMENT_KEYS, 'service'] as const;

export type EnvironmentId = Readonly<Record<(typeof ENVIRONMENT_KEYS)[number], string>>;
export type Service = Readonly<Record<(typeof SERVICE_KEYS)[number], string>>;

export const environmentIdFields = {
  team: dnsLabel('The team that owns the service.'),
  product: dnsLabel('The product that the service is part of.'),
  stage: dnsLabel('The stage, such as dev or prod.'),
};

export const serviceFields = {
  ...environmentIdFields,
  service: dnsLabel('The service: its name in the catalog, or the value of the service label on its pods.'),
};

export function serviceSchema(description: string) {
  return field(z.strictObject(serviceFields), {
    description,
    write: '{ team: ..., product: ..., stage: ..., service: ... }',
    explainField: (key) =>
      ['namespace', 'podLabels', 'labels', 'selector', 'podSelector'].includes(key)
        ? 'is not for a grant to say: remove it, and name the team, product, stage and service. For a namespace or labels outside the conventions, the platform team adds a catalog entry (see servicegrant catalog --help)'
        : undefined,
  });
}

/** A service on one line, as the platform names it in an approval or a ceiling. */
export function serviceText(description: string): z.ZodString {
  const name = `[a-z0-9]([-a-z0-9]{0,${MAX_NAME_LENGTH - 2}}[a-z0-9])?`;
  return textField(SERVICE_KEYS.length * (MAX_NAME_LENGTH + 1), new RegExp(`^(${name}/){3}${name}$`), {
    description,
    write: 'team/product/stage/service in lower case, with no wildcard, such as alpha/shop/prod/orders',
  });
}

export function formatEnvironment({ team, product, stage }: EnvironmentId): string {
  return `${team}/${product}/${stage}`;
}

export function formatService(service: Service): string {
  return `${formatEnvironment(service)}/${service.service}`;
}

export function isName(text: string): boolean {
  return text.length <= MAX_NAME_LENGTH && DNS_LABEL.test(text);
}

export function parseService(text: string): Service | undefined {
  const parts = text.split('/');
  if (parts.length !== SERVICE_KEYS.length || !parts.every(isName)) return undefined;
  const [team = '', product = '', stage = '', service = ''] = parts;
  return { team, product, stage, service };
}

/** A service as people may write it: by its coordinates, or as namespace/service. */
export type ServiceName = Service | { readonly namespace: string; readonly service: string };

export function parseServiceName(text: string): ServiceName | undefined {
  const parts = text.split('/');
  const [namespace = '', service = ''] = parts;
  return parts.length === 2 && parts.every(isName) ? { namespace, service } : parseService(text);
}

/** The coordinates among a map's text values, if all three are there. */
export function environmentIdOf(
  textOf: (key: keyof EnvironmentId) => string | undefined,
): EnvironmentId | undefined {
  const [team, product, stage] = ENVIRONMENT_KEYS.map(textOf);
  return team && product && stage ? { team, product, stage } : undefined;
}

export function sameEnvironment(left: EnvironmentId, right: EnvironmentId): boolean {
  return ENVIRONMENT_KEYS.every((key) => left[key] === right[key]);
}

export function sameService(left: Service, right: Service): boolean {
  return sameEnvironment(left, right) && left.service === right.service;
}

/** The four coordinates, without whatever else a party or an owner has. */
export function coordinatesOf({ team, product, stage, service }: Service): Service {
  return { team, product, stage, service };
}
