import { isAccepted } from '../access/model.ts';
import { admitsRequest, opensPort } from '../access/question.ts';
import { MAX_ROUTES, type GrantSpec } from '../api/grant-schema.ts';
import { grantText } from '../api/grant-text.ts';
import { ROLES } from '../api/grant.ts';
import { formatRoute, type Route } from '../api/route.ts';
import { formatService, sameService } from '../api/service.ts';
import { Drafts, type Draft } from '../authoring/draft.ts';
import { groupBy } from '../document/group-by.ts';
import type { SourceFile } from '../document/source.ts';
import { quote } from '../document/text.ts';
import { formatInstant } from '../schema/instant.ts';
import { missingCalls, type FlowAnalysis } from './analysis.ts';
import type { Call } from './calls.ts';
import type { GrantIndex } from './grant-index.ts';
import { ANY_SEGMENT } from './identifiers.ts';
import { isProposed, leastRoutes, proposeRoute } from './proposed-routes.ts';
import { DENY_RULE, NOT_ALLOWED } from './sighting.ts';

const PROPOSAL_COMMENT = '# Each {id} is proposed for a segment that looked like an identifier: check it.\n';
const BY_HAND = 'write the grant with servicegrant new';

export interface DraftOptions {
  readonly withinTeams: boolean;
  readonly includeBlocked: boolean;
  readonly expiresAt?: string;
}

/** Calls that still have no grant, and why. */
export interface Undrafted {
  readonly calls: readonly [Call, ...Call[]];
  readonly why: string;
}

export interface DraftPlan {
  /** Reviewed, and ready to write. */
  readonly drafts: readonly Draft[];
  readonly left: readonly Undrafted[];
}

/** What the calls to one port need. No `routes` is the whole port. */
interface Need {
  readonly calls: readonly [Call, ...Call[]];
  readonly routes?: Route[];
}

/** The least grants that allow the calls that have none. */
export function draftGrants(
  analysis: FlowAnalysis,
  files: readonly SourceFile[],
  options: DraftOptions,
): DraftPlan {
  const { index, coverage } = analysis;
  const { facts } = index.access;
  const left: Undrafted[] = [];
  const needs: Need[] = [];
  for (const onPort of groupBy(missingCalls(analysis, options.withinTeams), portKey).values()) {
    const byObstacle = groupBy(onPort, (call) => whyNotCall(call, index, options));
    for (const [why, calls] of byObstacle) if (why !== undefined) left.push({ calls, why });
    const calls = byObstacle.get(undefined);
    if (!calls) continue;
    const need = needOf(calls, onPort);
    if (typeof need === 'string') left.push({ calls, why: need });
    else needs.push(need);
  }
  if (needs.length === 0) return { drafts: [], left };

  const reviewer = new Drafts(files, facts);
  const drafts: Draft[] = [];
  const alike = groupBy(needs, ({ calls, routes = [] }) =>
    [pairKey(calls[0]), ...routes.map(formatRoute)].join(' '),
  );
  for (const [first, ...others] of alike.values()) {
    const calls = [...first.calls, ...others.flatMap((need) => need.calls)] as const;
    const spec = specOf({ calls, routes: first.routes }, coverage.to, options);
    const name = reviewer.freeName(spec);
    const comment = first.routes?.some(isProposed) ? PROPOSAL_COMMENT : '';
    const draft = reviewer.add(spec, name, comment + grantText(facts.settings.apiGroup, name, spec));
    const why = draft.errors.map((found) => `${found.reason}: ${found.message}`).join('; ');
    if (why === '') drafts.push(draft);
    else left.push({ calls, why });
  }
  return { drafts, left };
}

function pairKey({ subject, target, protocol }: Call): string {
  return `${formatService(subject)} ${formatService(target)} ${protocol}`;
}

function portKey(call: Call): string {
  return `${pairKey(call)} ${call.port}`;
}

function whyNotCall(call: Call, index: GrantIndex, { includeBlocked }: DraftOptions): string | undefined {
  const { seen, dropReasons, isAmbiguous, hasOpening } = call;
  if (seen === 'blocked' && (dropReasons.includes(DENY_RULE) || !dropReasons.includes(NOT_ALLOWED)))
    return `it was dropped for ${dropReasons.join(', ')}, which no grant changes`;
  // A second grant would undo an expiry, or meet the same refusal.
  const refused = index.near(call).find((record) => {
    const { grant } = record;
    if (!grant || isAccepted(record)) return false;
    return (
      ROLES.every((role) => sameService(grant[role], call[role])) &&
      opensPort(grant, call) &&
      admitsRequest(grant, call)
    );
  });
  if (refused)
    return `${refused.name} asks for it, and is refused (${refused.state}): renew or correct that grant`;
  if (seen === 'blocked' && !includeBlocked)
    return 'it was blocked: add --include-blocked if it should be allowed';
  if (isAmbiguous) return "its pods could be more than one team's: give their namespace a catalog entry";
  if (!hasOpening)
    return `no connection was seen to open, so these may be replies: take a longer log, or ${BY_HAND}`;
  return undefined;
}

/** A port is drafted whole or not at all, since routes that miss one live request would cut it. */
function needOf(calls: Need['calls'], onPort: readonly Call[]): Need | string {
  const requests = calls.flatMap(({ request }) => request ?? []);
  const wanted = new Set(requests.map(formatRoute));
  const refused = onPort.flatMap(({ request }) =>
    request && !wanted.has(formatRoute(request)) ? request : [],
  );
  if (requests.length === 0 && refused.length > 0)
    return `the whole port would also allow requests that are not drafted: ${BY_HAND}`;

  const tooMany = `it has too many distinct paths: ${BY_HAND}, with {name} or /** in its routes`;
  if (calls.some(({ hasMoreRequests, request }) => hasMoreRequests || request?.path.includes(ANY_SEGMENT)))
    return tooMany;
  if (requests.length === 0) return { calls };
  const proposed: Route[] = [];
  for (const request of requests) {
    const route = proposeRoute(request, refused);
    if (!route) return `no route fits ${quote(formatRoute(request))}: ${BY_HAND}`;
    proposed.push(route);
  }
  const routes = leastRoutes(proposed);
  return routes.length > MAX_ROUTES ? tooMany : { calls, routes };
}

function specOf(
  { calls, routes }: Need,
  lastSeen: number | undefined,
  { expiresAt }: DraftOptions,
): GrantSpec {
  const [{ subject, target, protocol }] = calls;
  const ports = [...new Set(calls.map(({ port }) => port))];
  const how = calls.some(({ seen }) => seen === 'blocked') ? 'Attempted' : 'Seen';
  return {
    target,
    subject,
    capability: { network: { ports, protocol: protocol === 'UDP' ? protocol : undefined, http: routes } },
    expiresAt,
    reason: `${how} in Hubble flows${lastSeen === undefined ? '' : ` up to ${formatInstant(lastSeen).slice(0, 10)}`}`,
  };
}
