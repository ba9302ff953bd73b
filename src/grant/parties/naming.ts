import { createHash } from 'node:crypto';
import { ENVIRONMENT_KEYS, isName, type EnvironmentId } from '../../api/service.ts';
import { MAX_NAME_LENGTH } from '../../base/schema/metadata.ts';

export const KEPT_BEFORE_HASH = 56;
export const HASH_DIGITS = 6;
export const PLACEHOLDER = /\{(team|product|stage)\}/g;

export function fillTemplate(template: string, id: EnvironmentId): string {
  return template.replace(PLACEHOLDER, (_, key: keyof EnvironmentId) => id[key]);
}

export function shorten(name: string): string {
  if (name.length <= MAX_NAME_LENGTH) return name;
  const hash = createHash('sha256').update(name).digest('hex');
  return `${name.slice(0, KEPT_BEFORE_HASH)}-${hash.slice(0, HASH_DIGITS)}`;
}

export function looksShortened(name: string): boolean {
  return new RegExp(`^.{${KEPT_BEFORE_HASH}}-[0-9a-f]{${HASH_DIGITS}}$`).test(name);
}

export function namespaceOf(id: EnvironmentId, settings: { readonly namespace: string }): string {
  return shorten(fillTemplate(settings.namespace, id));
}

/** A composite's name is shortened like a namespace, while a plain custom resource can keep a long one. */
export function environmentNames(id: EnvironmentId, environments: { readonly name: string }): string[] {
  const name = fillTemplate(environments.name, id);
  return name.length > MAX_NAME_LENGTH ? [shorten(name), name] : [name];
}

export function grantFile(targetTeam: string, name: string): string {
  return `grants/${targetTeam}/${name}.yaml`;
}

export function environmentFile({ team, product, stage }: EnvironmentId): string {
  return `environments/${team}/${product}/${stage}.yaml`;
}

/**
 * Each way to fill `template` that spells `name`: team a with product b-c, and team a-b with product c.
 */
export function readingsOf(template: string, name: string): Partial<EnvironmentId>[] {
  const pieces = template.split(PLACEHOLDER);
  const readings: Partial<EnvironmentId>[] = [];
  const read = (index: number, rest: string, known: Partial<EnvironmentId>): void => {
    const [literal = '', key] = pieces.slice(index) as [string?, (keyof EnvironmentId)?];
    if (!rest.startsWith(literal)) return;
    const tail = rest.slice(literal.length);
    if (key === undefined) {
      if (tail === '') readings.push(known);
      return;
    }
    for (let length = 1; length <= tail.length; length++) {
      const value = tail.slice(0, length);
      if (!tail.startsWith(pieces[index + 2] ?? '', length)) continue;
      if (isName(value) && (known[key] ?? value) === value)
        read(index + 2, tail.slice(length), { ...known, [key]: value });
    }
  };
  read(0, name, {});
  return readings;
}

export function isWhole(reading: Partial<EnvironmentId>): reading is EnvironmentId {
  return ENVIRONMENT_KEYS.every((key) => reading[key] !== undefined);
}
