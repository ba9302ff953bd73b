import { describeMissingCall, whomToAsk, type LabelledLine } from '../../cli/output/missing-grant.ts';
import type { Facts } from '../../grant/facts.ts';
import { DENY_RULE, isPolicyDrop, NOT_ALLOWED, NOT_AUTHENTICATED } from '../../network/hubble/sighting.ts';
import type { FlowAnalysis } from '../../network/traffic/analysis.ts';
import { isOverruled, isRefusedByProxy, type LoggedServiceCall } from '../../network/traffic/calls.ts';
import type { Unmatched } from '../../network/traffic/unmatched.ts';
import type { CodeOwners } from '../../repo/files/code-owners.ts';
import type { MissingGrant } from '../../repo/plan/near-miss.ts';
import type { Display } from '../../repo/workspace.ts';
import type { CatalogAdvice } from './catalog-advice.ts';
import { REFUSED_BY_PROXY, type FlowPlan } from './drafting.ts';

/** All that `flows` found and did. */
export interface FlowReport extends FlowAnalysis {
  readonly withinTeams: boolean;
  readonly facts: Facts;
  readonly hasGrants: boolean;
  readonly unmatched: readonly Unmatched[];
  readonly catalog: readonly CatalogAdvice[];
  readonly explain: (call: LoggedServiceCall) => MissingGrant;
  /** Only with `--write`. */
  readonly plan?: FlowPlan;
  readonly display: Display;
  readonly codeOwners?: CodeOwners;
}

const FIND_POLICY = 'look at another policy, with servicegrant can-i --cluster';

/** Why a call was blocked, or has no grant, and whom to ask. Nothing for one that is granted and works. */
export function explainCall(call: LoggedServiceCall, { explain, display }: FlowReport): LabelledLine[] {
  const { grants, seen, isAudited, dropReasons, policies } = call;
  if ((call.isAllowed || call.isDns) && seen === 'passed' && !isAudited) return [];
  if (isRefusedByProxy(call)) return [['cause', REFUSED_BY_PROXY]];
  const cause = causeOf(call);
  const lines: LabelledLine[] = cause === undefined ? [] : [['cause', cause]];
  const verb = seen === 'passed' ? 'allowed' : 'denied';
  if (policies.length > 0) lines.push(['policy', `Hubble says ${verb} by ${policies.join(', ')}`]);
  if (grants.length > 0 || (seen === 'blocked' && !dropReasons.some(isPolicyDrop))) return lines;
  if (call.isDns) return [...lines, ['ask', "the platform team, to allow DNS in the caller's baseline"]];
  const missing = explain(call);
  const { nearest, obstacles } = describeMissingCall(call, missing, display);
  return [...lines, ['nearest', nearest.join(' ')], ...obstacles, ['ask', whomToAsk(call, missing)]];
}

function causeOf(call: LoggedServiceCall): string | undefined {
  const { seen, grants, dropReasons, isAudited } = call;
  const [entry] = grants;
  const granted = entry && `granted by ${entry.name}`;
  if (isOverruled(call) && seen === 'passed')
    return `${granted}, but the other policies stop it: servicegrant can-i says which`;
  if (seen === 'passed')
    return isAudited
      ? `audit mode: it would have been dropped${granted ? `, though ${granted}, so ${FIND_POLICY}` : ''}`
      : undefined;
  if (dropReasons.includes(DENY_RULE))
    return `a deny rule (${DENY_RULE}) outranks any grant, so ${FIND_POLICY}`;
  if (dropReasons.includes(NOT_ALLOWED))
    return granted && `${granted}, so ${FIND_POLICY}, or at whether the grant was Ready at the time`;
  if (dropReasons.includes(NOT_AUTHENTICATED))
    return `mutual authentication (${NOT_AUTHENTICATED}), which drops packets until its handshake ends`;
  return `${dropReasons.join(', ')}, which is no policy's doing: a grant changes nothing`;
}
