import { isSure, type Decision } from './decision.ts';
import { describeProviso, placeOfRule } from './describe.ts';
import { isGoverned, type Ends } from './pods.ts';
import { OWN_END, type PolicyRule } from './policies/policy-rule.ts';

/** What still lets a call through once its grant is gone. */
export interface Leftover {
  /** Absent where nothing denies the call by default. */
  readonly rule?: PolicyRule;
  /** Follows the call, as `is still allowed by ...`. */
  readonly text: string;
}

/** Takes what `Network.allowed` gives. Undefined where no policy that is given shows a way through. */
export function findLeftover(
  { callee }: Ends,
  { outcome, ingress, egress }: Decision,
  nameRule = (rule: PolicyRule): string => `the rule at ${placeOfRule(rule)}`,
): Leftover | undefined {
  const [hit] = [ingress, egress].flatMap(
    (side) => side.allows.find(isSure) ?? (side.defaultDeny ? side.allows : []),
  );
  if (!hit) {
    const guard = isGoverned(callee) ? ingress : egress;
    if (!guard.isSeen || guard.cause !== 'open' || guard.verdict !== 'allowed') return undefined;
    const isCertain = outcome === 'allowed' && ingress.isSeen && egress.isSeen;
    const end = OWN_END[guard.direction];
    return { text: `${isCertain ? 'still passes' : 'may still pass'}, since the ${end} has no default deny` };
  }
  const { rule } = hit;
  const doubts = [...ingress.doubts, ...egress.doubts];
  const state =
    outcome === 'allowed' ? 'is still allowed' : `may still be allowed${describeProviso({ doubts })}`;
  return { rule, text: `${state}${rule.filter ? ', for some requests,' : ''} by ${nameRule(rule)}` };
}
