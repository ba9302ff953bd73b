import { decideAgain, isSure, type Decision } from './decision.ts';
import { describeProviso, placeOfRule } from './describe.ts';
import { isGoverned, type Ends } from './pods.ts';
import { requestsWith } from './policies/http.ts';
import { OWN_END, type PolicyRule } from './policies/policy-rule.ts';
import { intersectAll, isCovered, WHOLE_PORT, type Scope } from './scopes.ts';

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
  const allowedBy = (rules: readonly PolicyRule[], scopes: readonly Scope[]): Scope[] =>
    scopes
      .flatMap((scope) => rules.flatMap((rule) => intersectAll([scope], mostOf(rule, scope))))
      .filter((scope) => !isCovered(scope, kept));
  let passing = lost;
  for (const { defaultDeny, allows } of [onPort.egress, onPort.ingress]) {
    const rules = allows.map(({ rule }) => rule);
    if (defaultDeny && isSure(defaultDeny)) passing = allowedBy(rules, passing);
  }
  if (passing.length === 0) return undefined;
  const isRelevant = (rule: PolicyRule): boolean => allowedBy([rule], passing).length > 0;
  const { outcome, ingress, egress } = decideAgain(onPort, undefined, isRelevant);
  const isCertain = outcome === 'allowed' && [ingress, egress].every(({ isSeen, by }) => isSeen || by?.entry);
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

/** The most that a rule may allow, as far as it bears on `scope`. */
function mostOf({ filter }: PolicyRule, scope: Scope): readonly Scope[] {
  const { http, requests } = filter ?? {};
  const isInexact = http && requests?.isNarrowed !== false;
  const known = isInexact && scope !== WHOLE_PORT ? requestsWith(scope.method, http) : requests;
  return known?.isNarrowed === false ? known.routes : [WHOLE_PORT];
}
