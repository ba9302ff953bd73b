import type { Grant } from '../api/grant.ts';
import { SUBTREE } from '../api/route.ts';
import { groupBy, memoize, unique } from '../base/collections.ts';
import { isAccepted, type AcceptedEntry, type GrantEntry } from '../grant/entry.ts';
import { selectorKey } from '../grant/parties/party.ts';
import type { RuleHit } from './decision.ts';
import { Network } from './network.ts';
import { endsOf } from './pods.ts';
import { ROUTE_METHODS } from './policies/http.ts';
import { isWritten, onePort } from './policies/policy-rule.ts';
import { isCovered } from './scopes.ts';

/** A port on which a grant's routes narrow nothing, because Cilium unites them with these wider rules. */
export interface Shadow {
  readonly entry: AcceptedEntry;
  readonly port: number;
  /** Of other grants, for some of the same pods. */
  readonly byGrants: readonly AcceptedEntry[];
  /** Of hand-written policies, which may or may not be for the same pods. */
  readonly byRules: readonly RuleHit[];
}

/** Whether a grant allows every HTTP request on its ports, with no routes or with routes for everything. */
function allowsEveryRequest({ protocol, routes }: Grant): boolean {
  if (protocol !== 'TCP' || !routes) return protocol === 'TCP';
  const isEnough = routes.length >= ROUTE_METHODS.length;
  return isEnough && ROUTE_METHODS.every((method) => isCovered({ method, path: SUBTREE }, routes));
}

/** The shadows on `entries`. Routes are enforced on ingress alone, so a wide egress rule casts none. */
export function findShadows(entries: readonly GrantEntry[], network: Network): Shadow[] {
  const routed = entries.filter(isAccepted).filter(({ grant }) => grant.routes && !allowsEveryRequest(grant));
  const byPair = groupBy(routed, ({ subject, target }) => `${selectorKey(subject)} ${selectorKey(target)}`);
  return [...byPair.values()].flatMap((pair) => {
    const ends = endsOf(pair[0]);
    const widerOn = memoize((port) => {
      const hits = network.allowed(ends, onePort(Number(port), 'TCP'))[0]?.ingress.allows ?? [];
      const grants = unique(hits.flatMap(({ rule }) => rule.entry ?? []));
      return {
        byGrants: grants.filter(
          (each) => allowsEveryRequest(each.grant) && network.sharesPods(endsOf(each), ends),
        ),
        byRules: hits.filter(
          ({ rule }) => isWritten(rule) && (rule.filter?.requests?.allowsAny ?? !rule.filter),
        ),
      };
    });
    return pair
      .flatMap((entry) =>
        unique(entry.grant.ports).map((port) => ({ entry, port, ...widerOn(String(port)) })),
      )
      .filter(({ byGrants, byRules }) => byGrants.length + byRules.length > 0);
  });
}

/** The same among grants alone, of which only those that allow every request need an index. */
export function findShadowsAmong(entries: readonly GrantEntry[], pods = Network.of({})): Shadow[] {
  const wide = entries.filter(({ grant }) => grant && allowsEveryRequest(grant));
  return wide.length === 0 ? [] : findShadows(entries, pods.byGrantsAlone(wide));
}
