import type { Remark } from '../cilium/read/policy-rule.ts';
import { checkProposal, readProposal, type GateFinding, type OutsideFindings } from '../gate/check.ts';
import { checkPolicies } from '../migration/policy-review.ts';
import type { Repository } from '../repository/files.ts';

export interface CheckInput {
  readonly head: Repository;
  readonly base?: Repository;
  /** Hand-written policies, on each side of the change. */
  readonly policies: Pick<OutsideFindings, 'head' | 'base'>;
  readonly now: number;
  readonly strict: boolean;
}

export interface CheckResult {
  readonly findings: readonly GateFinding[];
  /** How many findings fail the check. */
  readonly failing: number;
  /** How many warnings the settings accept. They are not among the findings. */
  readonly accepted: number;
  readonly grants: number;
  /** What was passed over. */
  readonly notes: readonly Remark[];
}

/** The gate, together with what lies outside the gitops directory. */
export function check({ head, base, policies, now, strict }: CheckInput): CheckResult {
  const proposal = readProposal(head, base, now);
  const { findings: onPolicies, notes } = checkPolicies(policies.head, proposal);
  const all = checkProposal(proposal, [{ ...policies, findings: onPolicies }]);
  const findings = all.filter(({ accepted }) => !accepted);
  const failing = findings.filter(
    ({ severity, inherited }) => severity === 'error' || (strict && !inherited),
  );
  return {
    findings,
    failing: failing.length,
    accepted: all.length - findings.length,
    grants: proposal.grants.length,
    notes,
  };
}
