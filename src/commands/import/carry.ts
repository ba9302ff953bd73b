import type { Route } from '../../api/route.ts';
import { describeDoubts, explainOpenSide, placeOfRule } from '../../network/describe.ts';
import { isSure, type RuleHit, type Side, type Span } from '../../network/network.ts';
import { matchesAnyPath, matchesRegex } from '../../network/policies/http.ts';
import type { RequestFilter } from '../../network/policies/policy-rule.ts';
import { shapesOf } from '../../network/policies/regex-shapes.ts';
import { commonRoutes, fewestRoutes } from '../../network/policy-routes.ts';
import { isCovered } from '../../network/scopes.ts';
import { isClosed } from '../../repo/review/policies/survey.ts';

/** What a grant may say for a call. */
export interface GrantTerms {
  /** Absent for the whole port. */
  readonly routes?: readonly Route[];
  readonly authentication: boolean;
}

/** Why a call gets no grant. A `lone` one has no allow on one side, which is `closed` if that stops it for sure. */
export interface Refusal {
  readonly cause: 'denied' | 'lone' | 'closed' | 'unknown' | 'requests' | 'order';
  readonly why: string;
}

/**
 * The grant for a call that keeps both promises: it allows nothing that was denied, and beside the old
 * policies it allows nothing more than they did. `call` is the call in words.
 */
export function grantTermsForCall({ egress, ingress }: Span, call: string): GrantTerms | Refusal {
  const denies = [...egress.denies, ...ingress.denies];
  const deny = denies.find(isSure) ?? denies[0];
  if (deny) {
    const doubt = isSure(deny) ? '' : ` (depending on ${describeDoubts(deny.doubts)})`;
    const why = `the rule at ${placeOfRule(deny.rule)} may deny ${call} here${doubt}, and a grant has no exceptions, so nothing was written for it`;
    return { cause: 'denied', why };
  }
  const [out, into] = [surelyAllowed(egress, call), surelyAllowed(ingress, call)];
  if ('cause' in into && (!('cause' in out) || into.cause === 'closed')) return into;
  if ('cause' in out) return out;
  const routes = commonRoutes((into as Allowed).routes, out.routes);
  if (routes?.length === 0)
    return {
      cause: 'requests',
      why: `a lone half: the two sides of ${call} share no rule for these requests`,
    };

  const wider =
    out.routes &&
    ingress.allows.find((hit) => hit.rule.origin !== 'grant' && !passesEgress(hit, egress, out));
  if (wider) {
    const why = `the egress of ${call} filters requests that the ingress rule at ${placeOfRule(wider.rule)} lets in, and a grant's egress half would void that filter: first narrow that ingress rule to the requests that both allow, apply it, and import again`;
    return { cause: 'order', why };
  }
  // Cilium lets a rule inherit authentication from any other that covers the same traffic.
  const authentication = [...egress.allows, ...ingress.allows].some(
    ({ rule }) => rule.authentication === 'required',
  );
  return { routes: routes && fewestRoutes(routes), authentication };
}

type Allowed = Pick<GrantTerms, 'routes'>;

/** What a side passes for every pod of the call. Where it has rules, they count, even with no default deny. */
function surelyAllowed(side: Side, call: string): Allowed | Refusal {
  // What passes only by a grant's half lasts only as long as that grant, and must not get one of its own.
  const written = side.allows.filter(({ rule }) => rule.origin !== 'grant');
  const sure = written.filter(isSure);
  const usable = sure.filter(({ rule }) => !rule.obstacle);
  if (usable.some(({ rule }) => !rule.filter)) return {};
  if (usable.length > 0) return { routes: usable.flatMap(({ rule }) => rule.filter?.requests?.routes ?? []) };
  if (sure[0])
    return { cause: 'unknown', why: `its other half, at ${placeOfRule(sure[0].rule)}, is not carried over` };
  if (side.isSeen && !side.faultyPolicy && !side.defaultDeny) return {};

  const [possible] = written.toSorted((left, right) => left.doubts.length - right.doubts.length);
  if (possible) {
    const why = `whether the rule at ${placeOfRule(possible.rule)} allows ${call} depends on ${describeDoubts(possible.doubts)}, so it may be live: keep the rule, make both halves say the same, or pass --workloads`;
    return { cause: 'unknown', why };
  }
  const lone = `a lone half: no ${side.direction} rule allows ${call}`;
  if (isClosed(side)) return { cause: 'closed', why: lone };
  return {
    cause: 'lone',
    why: `${lone}, but the call may be live, because ${explainOpenSide(side)}: ${adviseOn(side)}`,
  };
}

function adviseOn({ faultyPolicy, isSeen }: Side): string {
  if (faultyPolicy) return 'correct that policy first';
  return isSeen
    ? 'pass --workloads'
    : "name the other side's policies too, or pass --complete if it has none";
}

/** Whether the egress rules certainly pass every request that an ingress rule lets in, query strings aside. */
function passesEgress({ rule: { filter } }: RuleHit, egress: Side, { routes = [] }: Allowed): boolean {
  if (!filter?.http) return false;
  const { requests } = filter;
  if (requests?.isNarrowed === false && requests.routes.every((route) => isCovered(route, routes)))
    return true;
  return egress.allows.some((hit) => isSure(hit) && takesIn(hit.rule.filter, filter));
}

function takesIn({ http: outer, also }: RequestFilter = {}, { http: inner }: RequestFilter): boolean {
  if (!outer || !inner || also !== undefined) return false;
  const methods = shapesOf(inner.method);
  const takesMethods =
    ['.*', inner.method].includes(outer.method) ||
    methods?.every((method) => /^[A-Z]+$/.test(method) && matchesRegex(outer.method, method)) === true;
  return takesMethods && (outer.path === inner.path || matchesAnyPath(outer.path));
}
