import { MAX_ROUTES, type GrantSpec } from '../../api/grant-schema.ts';
import { grantText, networkSpec } from '../../api/grant-text.ts';
import { ROLES } from '../../api/grant.ts';
import { formatRoute, type Route } from '../../api/route.ts';
import { formatService } from '../../api/service.ts';
import { groupBy, unique } from '../../base/collections.ts';
import { formatInstant } from '../../base/schema/instant.ts';
import { listFew, printable, quote } from '../../base/text.ts';
import { describeRefusals } from '../../cli/output/draft.ts';
import { isOutside, isWholeNamespace } from '../../grant/parties/party.ts';
import { ANY_SEGMENT, looksLikeDate } from '../../network/hubble/identifiers.ts';
import { DENY_RULE, NOT_ALLOWED } from '../../network/hubble/sighting.ts';
import { missingCalls, type FlowAnalysis } from '../../network/traffic/analysis.ts';
import { isRefusedByProxy, type LoggedServiceCall } from '../../network/traffic/calls.ts';
import { plan, Planner, type Need, type Plan, type PlanContext } from '../../repo/plan/planner.ts';
import { isProposed, leastRoutes, proposeRoute } from './proposed-routes.ts';

const PROPOSAL = 'Each {id} is proposed for a segment that looked like an identifier: check it.';
const BY_HAND = 'write the grant with servicegrant new';

export const REFUSED_BY_PROXY =
  'on a port with routes, the proxy refuses a path with %2F, %5C or %00, whatever is granted: change what the caller sends';

export interface DraftOptions {
  readonly withinTeams: boolean;
  readonly includeBlocked: boolean;
  readonly expiresAt?: string;
}

interface FlowNeed extends Need, PortNeed {
  /** What the log leaves open, for whoever reviews it. */
  readonly doubts: readonly string[];
}

export interface FlowPlan extends Pick<Plan<FlowNeed>, 'drafts' | 'writes'> {
  /** Calls that still have no grant, and why. */
  readonly left: { readonly calls: PortNeed['calls']; readonly why: string }[];
}

/** What the calls to one port need. No `routes` is the whole port. */
interface PortNeed {
  readonly calls: readonly [LoggedServiceCall, ...LoggedServiceCall[]];
  readonly routes?: Route[];
}

/** The least grants that allow the calls that have none. */
export function draftGrants(analysis: FlowAnalysis, context: PlanContext, options: DraftOptions): FlowPlan {
  const { network, coverage } = analysis;
  const planner = new Planner(context, network);
  const left: FlowPlan['left'] = [];
  const portNeeds: PortNeed[] = [];
  for (const onPort of groupBy(missingCalls(analysis, options.withinTeams), portKey).values()) {
    const byObstacle = groupBy(onPort, (call) => whyNotDraftable(call, planner, options.includeBlocked));
    for (const [why, calls] of byObstacle) if (why !== undefined) left.push({ calls, why });
    const calls = byObstacle.get(undefined);
    if (!calls) continue;
    const isPartial =
      !calls.some(({ request }) => request) &&
      coverage.hiddenRequests.has(`${calls[0].target.namespace} ${calls[0].port}`);
    const need = isPartial
      ? `this port has HTTP records that show no pod's labels: take a longer log, or ${BY_HAND}`
      : needOf(calls, onPort);
    if (typeof need === 'string') left.push({ calls, why: need });
    else portNeeds.push(need);
  }

  const alike = groupBy(portNeeds, ({ calls, routes = [] }) =>
    [pairKey(calls[0]), ...routes.map(formatRoute)].join(' '),
  );
  const needs = [...alike.values()].map(([first, ...others]): FlowNeed => {
    const need = { ...first, calls: [...first.calls, ...others.flatMap(({ calls }) => calls)] as const };
    const [spec, doubts] = [specOf(need, coverage.to, options.expiresAt), doubtsOn(need)];
    const comments = need.routes?.some(isProposed) ? [PROPOSAL, ...doubts] : doubts;
    const header = comments.map((line) => `# ${line}\n`).join('');
    const { apiGroup } = context.facts.settings;
    return { ...need, spec, doubts, textAs: (name) => header + grantText(apiGroup, name, spec) };
  });
  // Nobody chose these routes, so nobody would know that they narrow nothing.
  const effective = needs.filter((need) => {
    const { warnings } = planner.add(need);
    const shadow = need.routes && warnings.find(({ reason }) => reason === 'Shadowed');
    if (shadow) left.push({ calls: need.calls, why: `${shadow.reason}: ${shadow.message}` });
    return !shadow;
  });
  const { drafts, writes, refused } = plan(context, effective, network, analysis.passed);
  for (const draft of refused)
    left.push({ calls: draft.need.calls, why: describeRefusals(draft, context.facts) });
  return { drafts, writes, left };
}

function doubtsOn({ calls, routes = [] }: PortNeed): string[] {
  const passed = calls.filter(({ seen }) => seen === 'passed');
  const unconfirmed = [...groupBy(passed, ({ port }) => port)].flatMap(([port, onPort]) =>
    onPort.some(({ hasArrived }) => hasArrived) ? [] : port,
  );
  const dates = unique(routes.flatMap(({ path }) => path.split('/').filter(looksLikeDate)));
  const seenFrom = listFew(unique(calls.flatMap(({ addresses }) => addresses)), 3);
  return [
    calls[0].subject.entity === 'world' &&
      `This admits everyone outside the cluster${seenFrom && `, and the log shows ${printable(seenFrom)}`}: if the port is not public, name the callers by cidrs.`,
    unconfirmed.length > 0 &&
      `Calls to port ${unconfirmed.join(', ')} were seen only leaving the caller: check that they arrive today.`,
    routes.length === 0 &&
      calls.some(({ redirectedBy }) => redirectedBy) &&
      "A rule on the caller's side sends this through the proxy, and this grant voids any limit in it: add routes if it has some.",
    dates.length > 0 &&
      `A date (${dates.join(', ')}) is kept as it is, since it may be an API version: write {id} if it varies.`,
  ].filter((doubt) => doubt !== false);
}

function pairKey({ subject, target, protocol }: LoggedServiceCall): string {
  return `${formatService(subject)} ${formatService(target)} ${protocol}`;
}

function portKey(call: LoggedServiceCall): string {
  return `${pairKey(call)} ${call.port}`;
}

function whyNotDraftable(
  call: LoggedServiceCall,
  planner: Planner,
  includeBlocked: boolean,
): string | undefined {
  const { seen, dropReasons, isAmbiguous, hasOpening } = call;
  if (seen === 'blocked' && (dropReasons.includes(DENY_RULE) || !dropReasons.includes(NOT_ALLOWED)))
    return `it was dropped for ${dropReasons.join(', ')}, which no grant changes`;
  if (isRefusedByProxy(call)) return REFUSED_BY_PROXY;
  if (call.target.entity === 'world')
    return 'no grant is drafted to the whole world: name its host or range in the catalog';
  if (isOutside(call.target) && call.request)
    return `a rule sends it through the proxy, and a grant to the outside has no routes: keep that rule, or ${BY_HAND}`;
  // Each request is reviewed alone, so that an expired grant for one does not block the others on its port.
  const route = call.request && proposeRoute(call.request, []);
  const objection = planner
    .suggest({ ...call, routes: route && [route] })
    .objections.find(({ entry }) => entry.refusal);
  if (objection) return objection.message;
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
function isLeftToProxy({ redirectedBy, hasArrived }: LoggedServiceCall): boolean {
  return redirectedBy === 'callee' || (redirectedBy === 'caller' && !hasArrived);
}

/** A port is drafted whole or not at all, since routes that miss one live request would cut it. */
function needOf(calls: PortNeed['calls'], onPort: readonly LoggedServiceCall[]): PortNeed | string {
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

function specOf({ calls, routes }: PortNeed, lastSeen: number | undefined, expiresAt?: string): GrantSpec {
  const [{ subject, target, protocol }] = calls;
  const ports = unique(calls.map(({ port }) => port));
  const how = calls.some(({ seen }) => seen === 'blocked') ? 'Attempted' : 'Seen';
  return {
    target,
    subject,
    capability: { network: networkSpec({ subject, target, ports, protocol, routes }) },
    expiresAt,
    reason: `${how} in Hubble flows${lastSeen === undefined ? '' : ` up to ${formatInstant(lastSeen).slice(0, 10)}`}`,
  };
}
