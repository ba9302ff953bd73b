import type { LocatedFinding } from '../../api/finding.ts';
import type { Remark } from '../../network/policies/policy-rule.ts';
import { readWorkloads } from '../../network/workloads/read.ts';
import type { Repository } from '../../repo/repository.ts';
import { checkPolicies } from '../../repo/review/policies/review.ts';
import type { Checkout } from '../../repo/workspace.ts';
import { checkProposal, readProposal, type OutsideFindings } from './gate.ts';
import { checkWorkloads } from './workloads.ts';

/** Files outside the gitops directory, on each side of the change. */
export type BothSides = Pick<OutsideFindings, 'head' | 'base'>;

export interface CheckInput {
  readonly head: Checkout;
  readonly base?: Repository;
  readonly policies: BothSides;
  readonly workloads: BothSides;
  readonly now: number;
  readonly strict: boolean;
}

export interface CheckResult {
  readonly findings: readonly LocatedFinding[];
  /** How many findings fail the check. */
  readonly failing: number;
  /** How many warnings the settings accept. They are not among the findings. */
  readonly accepted: number;
  readonly grants: number;
  /** What was passed over. */
  readonly remarks: readonly Remark[];
  readonly notes: readonly string[];
}

/** The gate, together with what lies outside the gitops directory. */
export function check({ head, base, policies, workloads, now, strict }: CheckInput): CheckResult {
  const proposal = readProposal(head, base, now);
  const onPolicies = checkPolicies(policies.head, proposal, readWorkloads(workloads.head));
  const onWorkloads = checkWorkloads(workloads.head, proposal);
  const { findings, accepted } = checkProposal(proposal, [
    { ...policies, findings: onPolicies.findings },
    { ...workloads, findings: onWorkloads.findings },
  ]);

  const failing = findings.filter(
    ({ severity, inherited }) => severity === 'error' || (strict && !inherited),
  );
  return {
    findings,
    failing: failing.length,
    accepted,
    grants: proposal.entries.length,
    remarks: onPolicies.notes,
    notes: onWorkloads.notes,
  };
}
