import type { LocatedFinding } from '../api/finding.ts';
import type { Reason, Severity } from '../api/reasons.ts';
import type { SourceFile } from '../document/source.ts';
import { reviewGrant } from '../gate/review.ts';
import { findShadowedGrants } from '../gate/shadowing.ts';
import { judgeFiles } from '../repository/judge.ts';
import type { Facts } from '../rules/facts.ts';

const DRAFT_SEVERITIES: Partial<Record<Reason, Severity>> = {
  // The gate forgives a grant that has lapsed, but nobody means to write one.
  Expired: 'error',
  // The grant comes first, and then the consumer declares it.
  DependencyNotDeclared: 'warning',
};

/** What the gate would say of a grant file that is about to join `existing`. */
export function reviewDraft(
  draft: SourceFile,
  existing: readonly SourceFile[],
  facts: Facts,
): LocatedFinding[] {
  const { grants, strays } = judgeFiles([draft], facts);
  const own = grants.flatMap((judged) => reviewGrant(judged, facts));
  const shadowed = findShadowedGrants([...judgeFiles(existing, facts).grants, ...grants]).filter(
    ({ about }) => about.some(({ file }) => file === draft.path),
  );
  return [...strays, ...own, ...shadowed].map((finding) => ({
    ...finding,
    severity: DRAFT_SEVERITIES[finding.reason] ?? finding.severity,
  }));
}
