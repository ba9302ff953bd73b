import { uniqueBy } from '../base/collections.ts';
import { decideAgain, isSure, passesUnnamed, type Decision, type RuleHit } from './decision.ts';
import { describeProviso, placeOfRule } from './describe.ts';
import { isGoverned, type Ends } from './pods.ts';
import { mostOfRoute } from './policies/http.ts';
import { OWN_END, type PolicyRule } from './policies/policy-rule.ts';
import { intersectAll, isCovered, scopeKey, WHOLE_PORT, type Scope } from './scopes.ts';

/** What still lets requests through once their grant is gone. */
interface Leftover {
  /** Absent where nothing surely denies them by default. */
  readonly rule?: PolicyRule;
  /** Follows the call, as `is still allowed by ...`. */
  readonly text: string;
}

/**
 * Of the `lost` requests that are not `kept`, on a port that `Network.allowed` gives. Undefined where no
 * policy that is given shows a way through.
 */
export function findLeftover(
  { callee }: Ends,
  onPort: Decision,
  lost: readonly Scope[],
  kept: readonly Scope[],
  nameRule = (rule: PolicyRule): string => `the rule at ${placeOfRule(rule)}`,
): Leftover | undefined {
  // The caller's side again: a method can be compared only once the callee's side has narrowed the port to routes.
  const sides = [onPort.egress, onPort.ingress, onPort.egress];
  const passing = sides
    .filter(({ defaultDeny }) => defaultDeny && isSure(defaultDeny))
    .reduce((scopes, { allows }) => allowedBy(allows, mostOf, scopes, kept), lost);
  if (passing.length === 0) return undefined;
  const surelyPassing = sides
    .filter((side) => !passesUnnamed(side))
    .reduce((scopes, { allows }) => allowedBy(allows.filter(isSure), leastOf, scopes, kept), lost);
  const isRelevant = (rule: PolicyRule): boolean => allowedBy([{ rule }], mostOf, passing, kept).length > 0;
  const { outcome, ingress, egress } = decideAgain(onPort, undefined, isRelevant);
  const isCertain =
    outcome === 'allowed' &&
    surelyPassing.length > 0 &&
    [ingress, egress].every(({ isSeen, by }) => isSeen || by?.entry);
  const proviso = describeProviso({ doubts: [...ingress.doubts, ...egress.doubts] });
  const guard = isGoverned(callee) ? ingress : egress;
  if (guard.isSeen && guard.verdict === 'allowed' && !guard.defaultDeny && !guard.faultyPolicy) {
    const state = isCertain ? 'still passes' : `may still pass${proviso}`;
    return { text: `${state}, since the ${OWN_END[guard.direction]} has no default deny` };
  }
  const [hit] = (guard.isSeen ? [guard] : [ingress, egress]).flatMap(
    ({ allows }) => allows.find((each) => isSure(each) && !each.rule.filter) ?? allows.find(isSure) ?? allows,
  );
  if (!hit) return guard.isSeen ? { text: `may still pass${proviso}` } : undefined;
  const { rule } = hit;
  const state = isCertain ? 'is still allowed' : `may still be allowed${proviso}`;
  return { rule, text: `${state} by ${nameRule(rule)}${rule.filter ? ', for some requests' : ''}` };
}

/** What these rules allow of `scopes`, beyond what is `kept`. */
function allowedBy(
  hits: readonly Pick<RuleHit, 'rule'>[],
  boundOf: typeof mostOf,
  scopes: readonly Scope[],
  kept: readonly Scope[],
): readonly Scope[] {
  const allowed = scopes.flatMap((scope) =>
    hits.flatMap(({ rule }) => intersectAll([scope], boundOf(rule, scope))),
  );
  return uniqueBy(allowed, scopeKey).filter((scope) => !isCovered(scope, kept));
}

/** The most that a rule may allow, as far as it bears on `scope`. */
function mostOf({ filter }: PolicyRule, scope: Scope): readonly Scope[] {
  if (filter?.requests?.isNarrowed === false) return filter.requests.routes;
  return filter?.http && scope !== WHOLE_PORT ? mostOfRoute(scope, filter.http) : [WHOLE_PORT];
}

function leastOf({ filter }: PolicyRule): readonly Scope[] {
  return filter?.http ? (filter.requests?.routes ?? []) : [WHOLE_PORT];
}
