import type { Route } from '../../../api/route.ts';
import {
  isClosed,
  isSure,
  scopesThrough,
  type Decision,
  type RuleHit,
  type Side,
} from '../../../network/decision.ts';
import {
  describeDoubts,
  describeProviso,
  explainOpenSide,
  placeOf,
  placeOfRule,
} from '../../../network/describe.ts';
import { matchesAnyPath, matchesRegex } from '../../../network/policies/http.ts';
import type { RequestFilter } from '../../../network/policies/policy-rule.ts';
import { shapesOf } from '../../../network/policies/regex-shapes.ts';
import { intersectAll, isCovered, toRoutes, WHOLE_PORT, type Scope } from '../../../network/scopes.ts';

/** Ten grants' worth. A wider range was never a list of ports that a service listens on. */
export const MAX_IMPORTED_PORTS = 400;

/** What a grant may say for a call. */
export interface GrantTerms {
  /** Absent for the whole port. */
  readonly routes?: readonly Route[];
  readonly authentication: boolean;
}

/** Why a call gets no grant. `closed` is a side that has no allow for it, and certainly stops it. */
export interface NoTerms {
  readonly cause: 'closed' | 'requests' | 'other';
  readonly why: string;
}

/**
 * The grant for a call that keeps both of import's promises: it allows nothing that was denied, and beside the
 * old policies it allows nothing more than they did. `call` is the call in words.
 */
export function grantTermsForCall(decision: Decision, call: string): GrantTerms | NoTerms {
  const [egress, ingress] = [withoutGrants(decision.egress), withoutGrants(decision.ingress)];
  const [sent, received] = [scopesThrough(egress), scopesThrough(ingress)];
  const scopes = intersectAll(received, sent);
  if (scopes.length === 0) return explainNoScopes(egress, ingress, call);

  const wider = !sent.includes(WHOLE_PORT) && ingress.allows.find((hit) => !passesEgress(hit, egress, sent));
  if (wider) {
    const why = `the egress of ${call} filters requests that the ingress rule at ${placeOfRule(wider.rule)} lets in, and a grant's egress half would void that filter: first narrow that ingress rule to the requests that both allow, apply it, and import again`;
    return { cause: 'other', why };
  }
  // Cilium lets a rule inherit authentication from any other that covers the same traffic.
  const allows = [...decision.egress.allows, ...decision.ingress.allows];
  return {
    routes: toRoutes(scopes),
    authentication: allows.some(({ rule }) => rule.authentication === 'required'),
  };
}

/** What passes only by a grant's half lasts only as long as that grant, and must not get one of its own. */
function withoutGrants(side: Side): Side {
  const defaultDeny = side.defaultDeny?.origin === 'assumed' ? undefined : side.defaultDeny;
  return { ...side, defaultDeny, allows: side.allows.filter(({ rule }) => !rule.entry) };
}

function explainNoScopes(egress: Side, ingress: Side, call: string): NoTerms {
  const denies = [...egress.denies, ...ingress.denies];
  const deny = denies.find(isSure) ?? denies[0];
  if (deny) {
    const why = `the rule at ${placeOfRule(deny.rule)} may deny ${call} here${describeProviso(deny)}, and a grant has no exceptions, so nothing was written for it`;
    return { cause: 'other', why };
  }
  const [sent, received] = [egress, ingress].map((side) =>
    scopesThrough(side).length > 0 ? undefined : explainSide(side, call),
  );
  const why = `the two sides of ${call} share no rule for these requests`;
  return (received?.cause === 'closed' ? received : (sent ?? received)) ?? { cause: 'requests', why };
}

function explainSide(side: Side, call: string): NoTerms {
  const other = (why: string): NoTerms => ({ cause: 'other', why });
  if (side.cause === 'conflict' && side.by)
    return other(
      `Cilium cannot compute the policy of ${call}, because ${placeOf(side.by)} has ${describeDoubts(side.doubts)}: make the two agree`,
    );
  const [best] = side.allows.toSorted((left, right) => left.doubts.length - right.doubts.length);
  if (best && isSure(best)) return other(`its other half, at ${placeOfRule(best.rule)}, is not carried over`);
  if (best)
    return other(
      `whether the rule at ${placeOfRule(best.rule)} allows ${call} depends on ${describeDoubts(best.doubts)}, so it may be live: keep the rule, make both halves say the same, or pass --workloads`,
    );
  const why = `no ${side.direction} rule allows ${call}`;
  if (isClosed(side)) return { cause: 'closed', why };
  return other(`${why}, but the call may be live, because ${explainOpenSide(side)}: ${adviseOn(side)}`);
}

function adviseOn({ faultyPolicy, isSeen }: Side): string {
  if (faultyPolicy) return 'correct that policy first';
  return isSeen
    ? 'pass --workloads'
    : "name the other side's policies too, or pass --complete if it has none";
}

/** Whether the egress rules certainly pass every request that an ingress rule lets in, query strings aside. */
function passesEgress({ rule: { filter } }: RuleHit, egress: Side, sent: readonly Scope[]): boolean {
  if (!filter?.http) return false;
  const { requests } = filter;
  if (requests?.isNarrowed === false && requests.routes.every((route) => isCovered(route, sent))) return true;
  return egress.allows.some((hit) => isSure(hit) && includesFilter(hit.rule.filter, filter));
}

function includesFilter({ http: outer, also }: RequestFilter = {}, { http: inner }: RequestFilter): boolean {
  if (!outer || !inner || also !== undefined) return false;
  const methods = shapesOf(inner.method);
  const takesMethods =
    ['.*', inner.method].includes(outer.method) ||
    methods?.every((method) => /^[A-Z]+$/.test(method) && matchesRegex(outer.method, method)) === true;
  return takesMethods && (outer.path === inner.path || matchesAnyPath(outer.path));
}
