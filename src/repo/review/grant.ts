import { findingIn, type Finding, type LocatedFinding } from '../../api/finding.ts';
import type { Severity } from '../../api/reasons.ts';
import { formatPath } from '../../base/value.ts';
import type { GrantEntry } from '../../grant/entry.ts';
import type { Facts } from '../../grant/facts.ts';
import { checkReserved } from '../../grant/rules/reserved.ts';
import type { Platform } from '../platform.ts';
import { checkAgainstBase } from './base.ts';
import { checkMisplacedLimits } from './misplaced-limits.ts';
import { checkDirectory, checkServices } from './placement.ts';
import { checkOwnershipIsKnown } from './unknown-owner.ts';
import { warnAboutGrant } from './warnings.ts';

/** All that the gate says of one grant by itself. With `before`, the base branch's limits bind too. */
export function reviewGrant(
  { document, verdict }: GrantEntry,
  facts: Facts,
  before?: Platform,
): LocatedFinding[] {
  const { grant } = verdict;
  const refusals = verdict.outcome === 'refused' ? verdict.findings : [];
  const notYetReported = ({ reason, path }: Finding): boolean =>
    !refusals.some((known) => known.reason === reason && formatPath(known.path) === formatPath(path));
  const errors = [
    ...(grant && before ? checkAgainstBase(grant, facts.parties, before, facts.now) : []).filter(
      notYetReported,
    ),
    ...checkReserved(document.value),
    ...checkMisplacedLimits(document.value),
    ...checkDirectory(document),
    ...(grant ? [...checkServices(grant, facts), ...checkOwnershipIsKnown(grant, facts)] : []).filter(
      notYetReported,
    ),
  ];
  const warnings = grant ? warnAboutGrant(grant, facts) : [];

  const as = (severity: Severity) => (finding: Finding) => ({ ...findingIn(document, finding), severity });
  return [
    // A grant expires with no edit, so that alone must not fail a pull request.
    ...refusals.map((finding) => as(finding.reason === 'Expired' ? 'warning' : 'error')(finding)),
    ...errors.map(as('error')),
    ...warnings.map(as('warning')),
  ];
}

/** Whether the function refuses a grant for this, or the gate fails it. */
export function isObstacle({ reason, severity }: LocatedFinding): boolean {
  return severity === 'error' || reason === 'Expired';
}
