import { findingIn, type Finding, type LocatedFinding } from '../../api/finding.ts';
import type { GrantSpec } from '../../api/grant-schema.ts';
import { grantDocument } from '../../api/grant-text.ts';
import type { Severity } from '../../api/reasons.ts';
import { formatPath } from '../../base/value.ts';
import { evaluate } from '../../grant/evaluate.ts';
import type { Facts } from '../../grant/facts.ts';
import { grantFile } from '../../grant/parties/naming.ts';
import { checkReserved } from '../../grant/rules/reserved.ts';
import type { JudgedGrant } from '../judge.ts';
import type { Platform } from '../platform.ts';
import { checkAgainstBase } from './base.ts';
import { checkMisplacedLimits } from './misplaced-limits.ts';
import { checkDirectory, checkServices } from './placement.ts';
import { checkOwnershipIsKnown } from './unknown-owner.ts';
import { warnAboutGrant } from './warnings.ts';

export interface ReviewFinding extends LocatedFinding {
  /** The function refuses the grant for this. Otherwise the grant still gives access, and only the gate objects. */
  readonly refuses: boolean;
}

/** All that the gate says of one grant by itself. With `before`, the base branch's limits bind too. */
export function reviewGrant(
  { document, verdict }: JudgedGrant,
  facts: Facts,
  before?: Platform,
): ReviewFinding[] {
  const { grant } = verdict;
  const refusals = verdict.outcome === 'refused' ? verdict.findings : [];
  const isNews = ({ reason, path }: Finding): boolean =>
    !refusals.some((known) => known.reason === reason && formatPath(known.path) === formatPath(path));
  const errors = [
    ...(grant && before ? checkAgainstBase(grant, facts.parties, before, facts.now) : []).filter(isNews),
    ...checkReserved(document.value),
    ...checkMisplacedLimits(document.value),
    ...checkDirectory(document),
    ...(grant ? [...checkServices(grant, facts), ...checkOwnershipIsKnown(grant, facts)] : []).filter(isNews),
  ];
  const warnings = grant ? warnAboutGrant(grant, facts) : [];

  const as = (finding: Finding, severity: Severity, refuses: boolean): ReviewFinding => ({
    ...findingIn(document, finding),
    severity,
    refuses,
  });
  return [
    // A grant expires with no edit, so that alone must not fail a pull request.
    ...refusals.map((finding) => as(finding, finding.reason === 'Expired' ? 'warning' : 'error', true)),
    ...errors.map((finding) => as(finding, 'error', false)),
    ...warnings.map((finding) => as(finding, 'warning', false)),
  ];
}

/** What would refuse a grant that is not written yet, or fail the gate on it. */
export function obstaclesToSpec(spec: GrantSpec, facts: Facts): ReviewFinding[] {
  const value = grantDocument(facts.settings.apiGroup, 'draft', spec);
  const document = { file: grantFile(spec.target.team, 'draft'), value, lineOf: () => 1 };
  return reviewGrant({ document, verdict: evaluate(value, facts) }, facts).filter(
    ({ refuses, severity }) => refuses || severity === 'error',
  );
}
