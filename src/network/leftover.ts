import { decideAgain, isSure, type Decision } from './decision.ts';
import { describeProviso, placeOfRule } from './describe.ts';
import { isGoverned, type Ends } from './pods.ts';
import { OWN_END, type PolicyRule } from './policies/policy-rule.ts';
import { intersectAll, type Scope } from './scopes.ts';

/** What still lets requests through once their grant is gone. */
interface Leftover {
  /** Absent where nothing surely denies them by default. */
  readonly rule?: PolicyRule;
  /** Follows the call, as `is still allowed by ...`. */
  readonly text: string;
}

/** Takes a port as `Network.allowed` gives it. Undefined where no policy that is given shows a way through. */
export function findLeftover(
  { callee }: Ends,
  onPort: Decision,
  lost: readonly Scope[],
  nameRule = (rule: PolicyRule): string => `the rule at ${placeOfRule(rule)}`,
): Leftover | undefined {
  const { outcome, ingress, egress } = decideAgain(onPort, undefined, (rule) => mayAllowSome(rule, lost));
  if (outcome !== 'allowed' && outcome !== 'unknown') return undefined;
  const isCertain = outcome === 'allowed' && [ingress, egress].every(({ isSeen, by }) => isSeen || by?.entry);
  const proviso = describeProviso({ doubts: [...ingress.doubts, ...egress.doubts] });
  const guard = isGoverned(callee) ? ingress : egress;
  if (guard.isSeen && guard.verdict === 'allowed' && !guard.defaultDeny && !guard.faultyPolicy) {
    const state = isCertain ? 'still passes' : `may still pass${proviso}`;
    return { text: `${state}, since the ${OWN_END[guard.direction]} has no default deny` };
  }
  const [hit] = (guard.isSeen ? [guard] : [ingress, egress]).flatMap(
    ({ allows }) => allows.find(isSure) ?? allows,
  );
  if (!hit) return guard.isSeen ? { text: `may still pass${proviso}` } : undefined;
  const { rule } = hit;
  const state = isCertain ? 'is still allowed' : `may still be allowed${proviso}`;
  return { rule, text: `${state} by ${nameRule(rule)}${rule.filter ? ', for some requests' : ''}` };
}

function mayAllowSome({ filter }: PolicyRule, scopes: readonly Scope[]): boolean {
  const known = filter?.requests;
  return !known || known.isNarrowed || intersectAll(known.routes, scopes).length > 0;
}
