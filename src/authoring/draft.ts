import type { LocatedFinding } from '../api/finding.ts';
import type { SourceFile } from '../document/source.ts';
import { reviewGrant } from '../gate/review.ts';
import { findShadowedGrants } from '../gate/shadowing.ts';
import { judgeFiles } from '../repository/judge.ts';
import type { Facts } from '../rules/facts.ts';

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
  // The gate forgives a grant that has lapsed, but nobody means to write one.
  return [...strays, ...own, ...shadowed].map((finding) =>
    finding.reason === 'Expired' ? { ...finding, severity: 'error' } : finding,
  );
}
