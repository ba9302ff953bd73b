import type { LocatedFinding } from '../../api/finding.ts';
import { MAX_ROUTES, type GrantSpec } from '../../api/grant-schema.ts';
import { grantText } from '../../api/grant-text.ts';
import { ROLES } from '../../api/grant.ts';
import { formatRoute, type Route } from '../../api/route.ts';
import { formatService, sameService } from '../../api/service.ts';
import { groupBy } from '../../base/collections.ts';
import { formatInstant } from '../../base/schema/instant.ts';
import type { SourceFile } from '../../base/source.ts';
import { quote } from '../../base/text.ts';
import { isAccepted } from '../../grant/entry.ts';
import { ANY_SEGMENT, looksLikeDate } from '../../network/hubble/identifiers.ts';
import { DENY_RULE, NOT_ALLOWED } from '../../network/hubble/sighting.ts';
import { admitsRequest, opensPort } from '../../network/question.ts';
import { missingCalls, type FlowAnalysis } from '../../network/traffic/analysis.ts';
import type { ServiceCall } from '../../network/traffic/calls.ts';
import type { GrantIndex } from '../../network/traffic/grant-index.ts';
import { Drafts, type Draft } from '../../repo/plan/planner.ts';
import { isProposed, leastRoutes, proposeRoute } from './proposed-routes.ts';
import { isWholeNamespace } from './unmatched.ts';

const PROPOSAL_COMMENT = '# Each {id} is proposed for a segment that looked like an identifier: check it.\n';
const BY_HAND = 'write the grant with servicegrant new';

export interface DraftOptions {
  readonly withinTeams: boolean;
  readonly includeBlocked: boolean;
  readonly expiresAt?: string;
}

/** Calls that still have no grant, and why. */
export interface Undrafted {
  readonly calls: readonly [ServiceCall, ...ServiceCall[]];
  readonly why: string;
}

export interface FlowDraft extends Draft {
  /** What the log leaves open, for whoever reviews it. */
  readonly doubts: readonly string[];
}

export interface DraftPlan {
  /** Reviewed, and ready to write. */
  readonly drafts: readonly FlowDraft[];
  readonly left: readonly Undrafted[];
}

/** What the calls to one port need. No `routes` is the whole port. */
interface Need {
  readonly calls: readonly [ServiceCall, ...ServiceCall[]];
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

  const reviewer = new Drafts(files, facts, { Shadowed: 'error' });
  const drafts: FlowDraft[] = [];
  const alike = groupBy(needs, ({ calls, routes = [] }) =>
    [pairKey(calls[0]), ...routes.map(formatRoute)].join(' '),
  );
  for (const [first, ...others] of alike.values()) {
    const calls = [...first.calls, ...others.flatMap((need) => need.calls)] as const;
    const spec = specOf({ calls, routes: first.routes }, coverage.to, options);
    const name = reviewer.freeName(spec);
    const doubts = doubtsOn({ calls, routes: first.routes });
    const proposal = first.routes?.some(isProposed) ? PROPOSAL_COMMENT : '';
    const comment = proposal + doubts.map((doubt) => `# ${doubt}\n`).join('');
    const draft = reviewer.add(spec, name, comment + grantText(facts.settings.apiGroup, name, spec));
    const why = draft.errors.map((found) => describeError(found, draft)).join('; ');
    if (why === '') drafts.push({ ...draft, doubts });
    else left.push({ calls, why });
  }
  return { drafts, left };
}

function describeError({ reason, message, file }: LocatedFinding, draft: Draft): string {
  return reason === 'Shadowed' && file !== draft.file
    ? `${reason}: the whole port would void the routes of ${file}: ${BY_HAND}, with routes`
    : `${reason}: ${message}`;
}

function doubtsOn({ calls, routes = [] }: Need): string[] {
  const passed = calls.filter(({ seen }) => seen === 'passed');
  const unconfirmed = [...groupBy(passed, ({ port }) => port)].flatMap(([port, onPort]) =>
    onPort.some(({ hasArrived }) => hasArrived) ? [] : port,
  );
  const dates = new Set(routes.flatMap(({ path }) => path.split('/').filter(looksLikeDate)));
  return [
    unconfirmed.length > 0 &&
      `Calls to port ${unconfirmed.join(', ')} were seen only leaving the caller: check that they arrive today.`,
    routes.length === 0 &&
      calls.some(({ redirectedBy }) => redirectedBy) &&
      "A rule on the caller's side sends this through the proxy, and this grant voids any limit in it: add routes if it has some.",
    dates.size > 0 &&
      `A date (${[...dates].join(', ')}) is kept as it is, since it may be an API version: write {id} if it varies.`,
  ].filter((doubt) => doubt !== false);
}

function pairKey({ subject, target, protocol }: ServiceCall): string {
  return `${formatService(subject)} ${formatService(target)} ${protocol}`;
}

function portKey(call: ServiceCall): string {
  return `${pairKey(call)} ${call.port}`;
}

function whyNotCall(
  call: ServiceCall,
  index: GrantIndex,
  { includeBlocked }: DraftOptions,
): string | undefined {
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
  const unnamed = ROLES.map((role) => call[role]).find(isWholeNamespace);
  if (unnamed)
    return `${formatService(unnamed)} is every pod of ${unnamed.namespace}, and only some were seen: name those in the catalog first`;
  if (isAmbiguous) return "its pods could be more than one team's: give their namespace a catalog entry";
  if (!hasOpening)
    return `no connection was seen to open, so these may be replies: take a longer log, or ${BY_HAND}`;
  return undefined;
}

/** Where only the caller's side has a proxy, and traffic is seen past it, the callee takes the whole port. */
function isLeftToProxy({ redirectedBy, hasArrived }: ServiceCall): boolean {
  return redirectedBy === 'callee' || (redirectedBy === 'caller' && !hasArrived);
}

/** A port is drafted whole or not at all, since routes that miss one live request would cut it. */
function needOf(calls: Need['calls'], onPort: readonly ServiceCall[]): Need | string {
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
  if (requests.length === 0 && onPort.some(isLeftToProxy))
    return `a rule sends it through the proxy, and the whole port would void that rule: take a log with its HTTP records, or ${BY_HAND}`;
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
