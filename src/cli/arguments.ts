import { Argument, InvalidArgumentError } from 'commander';
import { PROTOCOLS } from '../api/grant-schema.ts';
import type { Protocol } from '../api/grant.ts';
import { METHODS } from '../api/route.ts';
import {
  formatService,
  isName,
  parseServiceName,
  SERVICE_KEYS,
  type Service,
  type ServiceName,
} from '../api/service.ts';
import { usageError } from '../base/exit.ts';
import { DAY, formatInstant, INSTANT_FORM, parseInstant } from '../base/schema/instant.ts';
import { nearest } from '../base/text.ts';
import type { Parties } from '../grant/parties/parties.ts';

const UNITS: Record<string, number> = { h: DAY / 24, d: DAY, w: 7 * DAY };

export const DURATION_FORM = 'a number of hours, days or weeks, such as 12h, 30d or 2w';

export function refuseArgument(form: string): never {
  throw new InvalidArgumentError(`Write ${form}.`);
}

/** Refuses a repeated option. Otherwise the last value would win, and the answer would seem to cover both. */
export function once<T>(parse: (text: string) => T): (text: string, earlier: T | undefined) => T {
  return (text, earlier) => (earlier === undefined ? parse(text) : refuseArgument('this option only once'));
}

export function repeated(text: string, earlier: readonly string[] = []): string[] {
  return [...earlier, text];
}

export function parseServiceArgument(text: string): ServiceName {
  return (
    parseServiceName(text) ??
    refuseArgument(
      'team/product/stage/service or namespace/service in lower case, such as alpha/shop/dev/orders',
    )
  );
}

export function serviceArgument(name: string, description: string): Argument {
  const help = `${description}, as team/product/stage/service or namespace/service`;
  return new Argument(`<${name}>`, help).argParser(parseServiceArgument);
}

/** The first parts of a name such as team/product/stage. */
export function parsePrefix(text: string, keys: readonly string[], form: string): string[] {
  const parts = text.replace(/\/$/, '').split('/');
  return parts.length <= keys.length && parts.every(isName) ? parts : refuseArgument(form);
}

export function parseServicePrefix(text: string): string[] {
  const form = 'a team, or more of team/product/stage/service, such as alpha or alpha/shop/dev';
  return parsePrefix(text, SERVICE_KEYS, form);
}

export function parsePort(text: string): number {
  if (/^[1-9]\d{0,4}$/.test(text) && Number(text) <= 65535) return Number(text);
  return refuseArgument("the pod's port as a number from 1 to 65535, such as 8080");
}

export function parseProtocol(text: string): Protocol {
  return PROTOCOLS.find((protocol) => protocol === text.toUpperCase()) ?? refuseArgument('TCP or UDP');
}

export function parseMethod(text: string): string {
  if (/^\d+$/.test(text)) refuseArgument(`a port as --port ${text}`);
  if (/\s/.test(text)) refuseArgument('the method and the path as two arguments, with no quotes around both');
  return (
    METHODS.find((method) => method === text.toUpperCase()) ??
    refuseArgument(`one of ${METHODS.join(', ')} and then a path, as in POST /shipments`)
  );
}

/** In milliseconds. */
export function durationOf(text: string): number | undefined {
  const unit = UNITS[text.slice(-1)];
  return unit !== undefined && /^[1-9]\d{0,4}.$/.test(text) ? Number(text.slice(0, -1)) * unit : undefined;
}

/** Gives an `expiresAt`, once the time is known. */
export type Expiry = (now: number) => string;

export function parseExpiry(text: string): Expiry {
  const lifetime = durationOf(text);
  // Rounded down, so that 90d fits a ceiling of 90 days.
  if (lifetime !== undefined) return (now) => formatInstant(now - (now % 1000) + lifetime);
  return parseInstant(text) === undefined
    ? refuseArgument(`${DURATION_FORM}; or ${INSTANT_FORM}`)
    : () => text;
}

/** The one service that a name means. */
export function requireService(name: ServiceName, parties: Parties): Service {
  if ('team' in name) return name;
  const [service, ...others] = parties.named(name);
  if (service && others.length === 0) return service;
  const meant = nearest(name.namespace, parties.namespaces());
  const fix = service
    ? `write one of ${[service, ...others].slice(0, 4).map(formatService).join(', ')}`
    : `${meant === undefined ? '' : `did you mean ${meant}? Or `}write team/product/stage/service`;
  const fault = service
    ? 'can be more than one service'
    : 'is in no namespace that the catalog, an environment or the template knows';
  throw usageError(`${name.namespace}/${name.service} ${fault}: ${fix}`);
}
