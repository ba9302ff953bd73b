import { ROLES } from '../../api/grant.ts';
import { formatService, parseService } from '../../api/service.ts';
import { DEFAULT_SETTINGS } from '../../api/settings.ts';
import type { Stop } from '../../cluster/stops.ts';
import { summaryOf } from '../../grant/entry.ts';
import { covers } from '../../grant/parties/party.ts';
import { readParties } from '../../grant/parties/read.ts';
import type { StopContext } from './select.ts';

/** The grants that a service's stop leaves, though they are for some of its pods under another service's name. */
export function warnOfWiderGrants(
  stop: Stop,
  { grants, entries }: StopContext,
  stopped: ReadonlySet<string>,
  settings = DEFAULT_SETTINGS,
): string[] {
  const service = parseService(stop.name);
  if (!service || entries.length === 0) return [];
  const parties = readParties(
    entries.map(({ value }) => value),
    [],
    { ...settings, catalog: true },
  );
  const pods = parties.podsMeantBy(service);
  return grants
    .filter(({ name, conditions }) => !stopped.has(name) && conditions.Accepted?.status !== 'False')
    .flatMap(({ name, value }) => {
      const written = summaryOf(value, undefined);
      const shared = ROLES.flatMap((role) => (written[role] && parties.locate(written[role])) ?? []).find(
        (party) => covers(party, pods) || covers(pods, party),
      );
      return shared
        ? `grant ${name} is left, and its ${formatService(shared)} has pods of this service: to cut it too, run servicegrant stop --grant ${name}`
        : [];
    });
}
