import { ROLES, type Role } from '../api/grant.ts';
import {
  formatEnvironment,
  formatService,
  parseServiceName,
  SERVICE_KEYS,
  type Service,
} from '../api/service.ts';
import { nearest } from '../base/text.ts';
import type { GrantSummary } from '../grant/entry.ts';
import type { Facts } from '../grant/facts.ts';
import type { Parties } from '../grant/parties/parties.ts';
import { covers, namesOf, type Party } from '../grant/parties/party.ts';
import { isExpired } from '../grant/rules/expiry.ts';

export interface GrantFilter {
  /** The first coordinates of a service. Two parts may also be a namespace and a service. */
  readonly to?: readonly string[];
  readonly from?: readonly string[];
  /** The stage of either party. */
  readonly stage?: string;
  /** Milliseconds from now. */
  readonly expiring?: number;
}

/** A grant for a whole namespace is a grant for each service in it, so naming one of those may find it too. */
type FilterReach = 'exact' | 'wider';

export function matcherOf(
  { to, from, stage, expiring }: GrantFilter,
  { parties, now }: Pick<Facts, 'parties' | 'now'>,
  reach: FilterReach = 'wider',
): (summary: GrantSummary) => boolean {
  const [isTarget, isSubject] = [sideMatcher(to, parties, reach), sideMatcher(from, parties, reach)];
  return ({ subject, target, grant }) =>
    isTarget(target) &&
    isSubject(subject) &&
    (stage === undefined || subject?.stage === stage || target?.stage === stage) &&
    (expiring === undefined || isExpired(grant?.expiresAt, now + expiring));
}

/** Whether these are the first coordinates of a service, or of its owner. */
export function startsWith(id: Partial<Service> | undefined, prefix: readonly string[]): boolean {
  return id !== undefined && SERVICE_KEYS.every((key, index) => (prefix[index] ?? id[key]) === id[key]);
}

function sideMatcher(
  prefix: readonly string[] | undefined,
  parties: Parties,
  reach: FilterReach,
): (service?: Service) => boolean {
  if (!prefix) return () => true;
  const name = parseServiceName(prefix.join('/'));
  const named =
    name && reach === 'wider' ? parties.named(name).map((service) => parties.podsMeantBy(service)) : [];
  return (service) => {
    if (!service) return false;
    if ([service, ...namesOf(parties.place(service))].some((each) => startsWith(each, prefix))) return true;
    const party = name && parties.locate(service);
    if (!party) return false;
    return (
      `${party.namespace}/${party.service}` === prefix.join('/') || named.some((each) => covers(party, each))
    );
  };
}

/** A prefix or stage that no grant has, beside the one that it is likely a slip for. */
export function findSlips(
  summaries: readonly GrantSummary[],
  { to, from, stage }: GrantFilter,
): { given: string; meant: string }[] {
  const servicesOf = (role: Role): Service[] => summaries.flatMap((summary) => summary[role] ?? []);
  const slipIn = (given: string | undefined, known: readonly string[]) => {
    if (given === undefined) return [];
    const meant = nearest(given, new Set(known));
    return meant === undefined || meant === given ? [] : [{ given, meant }];
  };
  const spellings = (role: Role, length = 0): string[] =>
    servicesOf(role).flatMap((service: Service & Partial<Party>) => [
      formatService(service).split('/', length).join('/'),
      ...(length === 2 && service.namespace ? [`${service.namespace}/${service.service}`] : []),
    ]);
  // One part is a team, and people write a namespace there.
  const teamOf = (role: Role, [given, ...more]: readonly string[] = []) => {
    const party = servicesOf(role).find((service: Service & Partial<Party>) => service.namespace === given);
    return given && party && more.length === 0 && party.team !== given
      ? [{ given, meant: formatEnvironment(party) }]
      : [];
  };
  return [
    ...teamOf('target', to),
    ...teamOf('subject', from),
    ...slipIn(to?.join('/'), spellings('target', to?.length)),
    ...slipIn(from?.join('/'), spellings('subject', from?.length)),
    ...slipIn(
      stage,
      ROLES.flatMap(servicesOf).map((service) => service.stage),
    ),
  ];
}
