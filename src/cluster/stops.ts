import { isDeepStrictEqual } from 'node:util';
import { MAX_CEILING_NAME } from '../api/ceiling.ts';
import { listAt, recordAt } from '../base/value.ts';
import { shorten } from '../grant/parties/naming.ts';
import type { LiveObject } from './object.ts';

export const DENY_FIELDS = {
  team: 'deniedTeams',
  namespace: 'deniedNamespaces',
  service: 'deniedServices',
  grant: 'deniedGrants',
} as const;
export const STOP_LEVELS = ['team', 'namespace', 'service', 'grant'] as const;

/** What one stop cuts. */
export interface Stop {
  readonly level: (typeof STOP_LEVELS)[number];
  readonly name: string;
}

/** A ceiling in a cluster, read without its schema. */
export interface LiveCeiling extends LiveObject {
  /** The stop that made it, if one did and nobody has changed it since. */
  readonly stop?: Stop;
  /** What it denies to every grant. A name may be a pattern. */
  readonly denied: readonly Stop[];
}

export function readLiveCeiling(object: LiveObject): LiveCeiling {
  const spec = recordAt(object.value, 'spec');
  const denied = STOP_LEVELS.flatMap((level) =>
    listAt(spec, DENY_FIELDS[level]).flatMap((name) => (typeof name === 'string' ? { level, name } : [])),
  );
  const stop = denied.find(
    (each) => object.name === stopCeilingName(each) && isDeepStrictEqual(spec, stopCeilingSpec(each)),
  );
  const appliesToAll = Object.keys(recordAt(spec, 'appliesTo')).length === 0;
  return { ...object, stop, denied: appliesToAll ? denied : [] };
}

export function stopFlag({ level, name }: Stop): string {
  return `--${level} ${name}`;
}

/** Each stop has a ceiling of its own, so two at once cannot overwrite each other. */
export function stopCeilingName({ level, name }: Stop): string {
  const whole = `stop-${level}-${name.replaceAll('/', '.')}`;
  return whole.length <= MAX_CEILING_NAME ? whole : shorten(whole).replace('.-', '--');
}

/** A grant's status names a ceiling only in its message. */
export function stopsNamedIn(message: string): Stop[] {
  return STOP_LEVELS.flatMap((level) =>
    [...message.matchAll(new RegExp(` ${stopCeilingName({ level, name: '([-.a-z0-9]+)' })} `, 'g'))].map(
      ([, name = '']) => ({ level, name: level === 'service' ? name.replaceAll('.', '/') : name }),
    ),
  );
}

export function stopCeilingSpec({ level, name }: Stop): object {
  return { [DENY_FIELDS[level]]: [name] };
}

/** With Crossplane down, nothing else shows why a stopped grant gives no access. */
export function stopInForce(stop: Stop): string {
  return `the emergency stop of ${stop.level} ${stop.name} is in force (ServiceGrantCeiling/${stopCeilingName(stop)}): a grant that it covers gives no access, even if it shows as accepted`;
}
