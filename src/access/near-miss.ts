import { distance } from 'fastest-levenshtein';
import { ROLES, type Grant, type Party, type Role } from '../api/grant.ts';
import type { Route } from '../api/route.ts';
import { sameEnvironment, sameService } from '../api/service.ts';
import { nearest } from '../document/text.ts';
import { hasParties, isAccepted, type Entry } from './model.ts';
import { admitsRequest, joinsPods, opensPort, type Question } from './question.ts';
import { pathPasses, type Request } from './request.ts';

/** How a grant falls short of a question, nearest first. */
const KINDS = ['refused', 'method', 'port', 'path', 'stage', 'reverse', 'service'] as const;

export interface Miss {
  readonly kind: (typeof KINDS)[number];
  readonly entry: Entry & Record<Role, Party>;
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

export function nearestMiss(entries: readonly Entry[], question: Question): Miss | undefined {
  const rank = ({ kind, hasOtherFaults = false, isSlip = false }: RankedMiss): number =>
    hasOtherFaults || isSlip ? KINDS.indexOf('path') + 0.5 : KINDS.indexOf(kind);
  return entries
    .filter(hasParties)
    .flatMap((entry) =>
      joinsPods(entry, question) ? missOnPair(entry, question) : missNearby(entry, question),
    )
    .sort((left, right) => rank(left) - rank(right) || left.gap - right.gap)[0];
}

function missOnPair(entry: Miss['entry'], question: Question): RankedMiss[] {
  const { grant } = entry;
  if (!grant || !isAccepted(entry)) {
    return [{ kind: 'refused', entry, gap: grant ? 0 : 1, hasOtherFaults: grant && !fits(grant, question) }];
  }
  if (!opensPort(grant, question)) {
    return [{ kind: 'port', entry, gap: 0, hasOtherFaults: !admitsRequest(grant, question) }];
  }
  const { request } = question;
  if (!request) return [];
  return (grant.routes ?? []).map((route) => ({
    kind: pathPasses(request, route.path) ? 'method' : 'path',
    entry,
    route,
    gap: routeGap(route, request),
  }));
}

function routeGap({ method, path }: Route, request: Request): number {
  return distance(path, request.readings[0] ?? '') + Number(method !== request.method);
}

function missNearby(entry: Miss['entry'], question: Question): RankedMiss[] {
  if (!isAccepted(entry)) return [];
  const kind = kindOfNeighbour(entry, question);
  if (!kind) return [];
  const isSlip =
    kind === 'service' &&
    ROLES.every((role) => nearest(entry[role].service, [question[role].service]) !== undefined);
  return [{ kind, entry, gap: Number(!fits(entry.grant, question)), isSlip }];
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
