import * as z from 'zod';
import { field } from '../schema/field.ts';
import { DNS_LABEL, dnsLabel, MAX_NAME_LENGTH } from '../schema/metadata.ts';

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
  service: dnsLabel("The value of the service label on the service's pods."),
};

export function serviceSchema(description: string) {
  return field(z.strictObject(serviceFields), {
    description,
    write: '{ team: ..., product: ..., stage: ..., service: ... }',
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

export function sameEnvironment(left: EnvironmentId, right: EnvironmentId): boolean {
  return ENVIRONMENT_KEYS.every((key) => left[key] === right[key]);
}

export function sameService(left: Service, right: Service): boolean {
  return sameEnvironment(left, right) && left.service === right.service;
}
