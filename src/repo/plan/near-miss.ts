import { distance } from 'fastest-levenshtein';
import type { LocatedFinding } from '../../api/finding.ts';
import { hasNetwork, ROLES, type Grant, type Role } from '../../api/grant.ts';
import { routeSchema, type Route } from '../../api/route.ts';
import { formatEnvironment, type Service } from '../../api/service.ts';
import { indexBy, unique } from '../../base/collections.ts';
import { compareText, resembles } from '../../base/text.ts';
import { hasParties, isAccepted, type GrantEntry } from '../../grant/entry.ts';
import type { Party } from '../../grant/parties/party.ts';
import type { ServiceCall } from '../../network/decision.ts';
import type { Network } from '../../network/network.ts';
import { endsOf, podsOfParty } from '../../network/pods.ts';
import { passes, pathPasses } from '../../network/request.ts';
import type { Objection } from './objections.ts';
import { Planner, type PlanContext } from './planner.ts';

/** How a grant falls short of a call, nearest first. */
const KINDS = ['pods', 'refused', 'method', 'port', 'path', 'stage', 'reverse', 'service'] as const;

export interface Miss {
  readonly kind: (typeof KINDS)[number];
  readonly entry: GrantEntry & Record<Role, Party>;
  /** For `method` and `path`: the grant's nearest route. */
  readonly route?: Route;
  /** Mending this one thing would still not allow the call. */
  readonly hasOtherFaults?: boolean;
}

interface RankedMiss extends Miss {
  /** Orders misses of one kind. */
  readonly gap: number;
  /** The grant's service looks like a slip for the one asked about. */
  readonly isSlip?: boolean;
}

/** Any one of a busy service's other grants makes the point, so only the first few are compared. */
const MAX_SIBLINGS = 16;

/** Why no grant allows a call, and what stands in the way of a new one. */
export interface MissingGrant {
  readonly miss?: Miss;
  /** What would refuse a new grant for this call. */
  readonly obstacles: readonly LocatedFinding[];
  readonly objections: readonly Objection[];
  readonly isGrantable: boolean;
  /** Each party's team, with the people to ask. */
  readonly teams: Readonly<Record<Role, string>>;
}

/** Explains calls that no grant allows, without a scan of all grants for each. */
export class Misses {
  private readonly planner: Planner;
  private readonly byKey: ReadonlyMap<string, readonly GrantEntry[]>;

  /** `network` has the context's grants. */
  constructor(
    context: PlanContext,
    private readonly network: Network,
  ) {
    this.planner = new Planner(context, network);
    this.byKey = indexBy(context.entries.filter(hasParties), (entry) => [
      stageKey(entry),
      ...siblingKeys(entry, entry.grant?.ports ?? []),
    ]);
  }

  explain(call: ServiceCall): MissingGrant {
    const { subject, target, port, protocol, request } = call;
    const route = request && { method: request.method, path: request.reading };
    const routes = route && routeSchema.safeParse(route).success ? [route] : undefined;
    const { obstacles, objections, refusals } = this.planner.suggest({
      subject,
      target,
      port,
      protocol,
      routes,
    });
    const teams = {
      subject: this.planner.nameTeam(subject.team),
      target: this.planner.nameTeam(target.team),
    };
    return { miss: this.nearestTo(call), obstacles, objections, teams, isGrantable: refusals.length === 0 };
  }

  private nearestTo(call: ServiceCall): Miss | undefined {
    const { caller, callee } = endsOf(call);
    const named = [
      ...(this.byKey.get(stageKey(call)) ?? []),
      ...siblingKeys(call, call.port === undefined ? [] : [call.port]).flatMap(
        (key) => this.byKey.get(key)?.slice(0, MAX_SIBLINGS) ?? [],
      ),
    ];
    const candidates = unique([
      ...this.network.grantsBetween({ caller, callee }),
      ...this.network.grantsBetween({ caller: callee, callee: caller }),
      ...named,
    ]);
    const rank = ({ kind, hasOtherFaults = false, isSlip = false }: RankedMiss): number =>
      hasOtherFaults || isSlip ? KINDS.indexOf('path') + 0.5 : KINDS.indexOf(kind);
    return candidates
      .filter(hasParties)
      .filter(({ grant }) => !grant || hasNetwork(grant))
      .flatMap((entry) => (this.holds(entry, call) ? missOnPair(entry, call) : this.missNearby(entry, call)))
      .sort(
        (left, right) =>
          rank(left) - rank(right) ||
          left.gap - right.gap ||
          compareText(left.entry.document.file, right.entry.document.file),
      )[0];
  }

  /** Whether all of a call's pods are among these parties'. */
  private holds(parties: Record<Role, Party>, call: ServiceCall): boolean {
    const { inventory } = this.network;
    return ROLES.every(
      (role) => inventory.doubtsOn(podsOfParty(parties[role]), podsOfParty(call[role]))?.length === 0,
    );
  }

  private missNearby(entry: GrantEntry, call: ServiceCall): RankedMiss[] {
    if (!isAccepted(entry)) return [];
    const miss = { entry, gap: Number(!fits(entry.grant, call)) };
    if (stageKey(entry) === stageKey(call)) return [{ ...miss, kind: 'stage' }];
    if (this.holds({ subject: entry.target, target: entry.subject }, call))
      return [{ ...miss, kind: 'reverse' }];
    if (!siblingKeys(entry, []).some((key) => siblingKeys(call, []).includes(key))) return [];
    const isSlip = ROLES.every((role) => resembles(entry[role].service, call[role].service));
    return [{ ...miss, kind: 'service', isSlip }];
  }
}

/** Equal for the same two services in any stage. */
function stageKey(pair: Record<Role, Service>): string {
  return ROLES.map((role) => `${pair[role].team}/${pair[role].product}/${pair[role].service}`).join(' ');
}

/** Two pairs share one when they join the same environments, and have one service in common. */
function siblingKeys(pair: Record<Role, Service>, ports: readonly number[]): string[] {
  const environments = `${formatEnvironment(pair.subject)} ${formatEnvironment(pair.target)}`;
  return ROLES.flatMap((role) =>
    ['any', ...ports].map((port) => `${environments} ${role} ${pair[role].service} ${port}`),
  );
}

function missOnPair(entry: Miss['entry'], call: ServiceCall): RankedMiss[] {
  const { grant } = entry;
  if (!grant || !isAccepted(entry))
    return [{ kind: 'refused', entry, gap: grant ? 0 : 1, hasOtherFaults: grant && !fits(grant, call) }];
  if (fits(grant, call)) return [{ kind: 'pods', entry, gap: 0 }];
  if (!hasPort(grant, call)) return [{ kind: 'port', entry, gap: 0, hasOtherFaults: !hasRoute(grant, call) }];
  const { request } = call;
  if (!request) return [];
  return (grant.routes ?? []).map((route) => ({
    kind: pathPasses(request, route.path) ? 'method' : 'path',
    entry,
    route,
    gap: distance(route.path, request.reading) + Number(route.method !== request.method),
  }));
}

// These only rank what a grant asks for. Whether it allows a call is the network's to decide.
function fits(grant: Grant, call: ServiceCall): boolean {
  return hasPort(grant, call) && hasRoute(grant, call);
}

function hasPort({ ports, protocol }: Grant, call: ServiceCall): boolean {
  return (call.protocol ?? protocol) === protocol && (call.port === undefined || ports.includes(call.port));
}

function hasRoute({ routes }: Grant, { request }: ServiceCall): boolean {
  return !routes || !request || routes.some((route) => passes(request, route));
}
