import { distance } from 'fastest-levenshtein';
import { hasNetwork, ROLES, type Grant, type Role } from '../../api/grant.ts';
import type { Route } from '../../api/route.ts';
import { sameEnvironment, sameService, type Service } from '../../api/service.ts';
import { nearest } from '../../base/text.ts';
import { hasParties, isAccepted, type GrantEntry } from '../../grant/entry.ts';
import type { Parties } from '../../grant/parties/parties.ts';
import { covers, type Party } from '../../grant/parties/party.ts';
import { admitsRequest, joinsPods, opensPort, type Question } from '../../network/question.ts';
import { pathPasses, type Request } from '../../network/request.ts';

/** How a grant falls short of a question, nearest first. */
const KINDS = ['refused', 'method', 'port', 'path', 'stage', 'reverse', 'service'] as const;

export interface Miss {
  readonly kind: (typeof KINDS)[number];
  readonly record: GrantEntry & Record<Role, Service>;
  /** For `method` and `path`: the grant's nearest route. */
  readonly route?: Route;
}

interface RankedMiss extends Miss {
  /** Orders misses of one kind. */
  readonly gap: number;
  /** Mending this one thing would still not allow the call. */
  readonly hasOtherFaults?: boolean;
  /** The grant's service looks like a slip for the one asked about. */
  readonly isSlip?: boolean;
}

export function nearestMiss(
  records: readonly GrantEntry[],
  question: Question,
  parties: Parties,
): Miss | undefined {
  const isOnPair = (pair: Record<Role, Service>): boolean =>
    ROLES.every((role) => {
      const party = parties.locate(pair[role]);
      return party ? covers(party, question[role]) : sameService(pair[role], question[role]);
    });
  const rank = ({ kind, hasOtherFaults = false, isSlip = false }: RankedMiss): number =>
    hasOtherFaults || isSlip ? KINDS.indexOf('path') + 0.5 : KINDS.indexOf(kind);
  return records
    .filter(hasParties)
    .filter(({ grant }) => !grant || hasNetwork(grant))
    .flatMap((record) => (isOnPair(record) ? missOnPair(record, question) : missNearby(record, question)))
    .sort((left, right) => rank(left) - rank(right) || left.gap - right.gap)[0];
}

function missOnPair(record: Miss['record'], question: Question): RankedMiss[] {
  const { grant } = record;
  if (!grant || !isAccepted(record)) {
    return [{ kind: 'refused', record, gap: grant ? 0 : 1, hasOtherFaults: grant && !fits(grant, question) }];
  }
  if (!opensPort(grant, question)) {
    return [{ kind: 'port', record, gap: 0, hasOtherFaults: !admitsRequest(grant, question) }];
  }
  const { request } = question;
  if (!request) return [];
  return (grant.routes ?? []).map((route) => ({
    kind: pathPasses(request, route.path) ? 'method' : 'path',
    record,
    route,
    gap: routeGap(route, request),
  }));
}

function routeGap({ method, path }: Route, request: Request): number {
  return distance(path, request.reading) + Number(method !== request.method);
}

function missNearby(record: Miss['record'], question: Question): RankedMiss[] {
  if (!isAccepted(record)) return [];
  const kind = kindOfNeighbour(record.grant, question);
  if (!kind) return [];
  const isSlip =
    kind === 'service' &&
    ROLES.every((role) => nearest(record[role].service, [question[role].service]) !== undefined);
  return [{ kind, record, gap: Number(!fits(record.grant, question)), isSlip }];
}

function kindOfNeighbour(parties: Record<Role, Party>, question: Question): Miss['kind'] | undefined {
  if (ROLES.every((role) => sameService({ ...parties[role], stage: question[role].stage }, question[role])))
    return 'stage';
  if (joinsPods({ subject: parties.target, target: parties.subject }, question)) return 'reverse';
  const isSibling =
    ROLES.every((role) => sameEnvironment(parties[role], question[role])) &&
    ROLES.some((role) => parties[role].service === question[role].service);
  return isSibling ? 'service' : undefined;
}

function fits(grant: Grant, question: Question): boolean {
  return opensPort(grant, question) && admitsRequest(grant, question);
}
