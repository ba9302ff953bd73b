import { faultsOf, findingIn, type LocatedFinding } from '../api/finding.ts';
import { GRANT_KIND } from '../api/grant-schema.ts';
import { documentsOf, type SourceDocument, type SourceFile } from '../document/source.ts';
import { evaluate, type AcceptedGrant, type Verdict } from '../rules/evaluate.ts';
import type { Facts } from '../rules/facts.ts';
import { checkKind, isAccessGrant } from './kinds.ts';

export interface JudgedGrant {
  readonly document: SourceDocument;
  readonly verdict: Verdict;
}

export interface Judgement {
  readonly grants: readonly JudgedGrant[];
  /** Files that cannot be read, and documents that are not grants at all. */
  readonly strays: readonly LocatedFinding[];
}

/** What the function would make of each grant in these files. */
export function judgeFiles(files: readonly SourceFile[], facts: Facts): Judgement {
  const grants: JudgedGrant[] = [];
  const strays = faultsOf(files);
  for (const document of documentsOf(files)) {
    if (isAccessGrant(document.value, facts.settings)) continue;
    const stray = checkKind(document.value, GRANT_KIND, 'a grants directory');
    if (stray) strays.push(findingIn(document, stray));
    else grants.push({ document, verdict: evaluate(document.value, facts) });
  }
  return { grants, strays };
}

export function acceptedAmong(grants: readonly JudgedGrant[]): AcceptedGrant[] {
  return grants.flatMap(({ verdict }) => (verdict.outcome === 'accepted' ? [verdict.grant] : []));
}

export function refusalsOf({ document, verdict }: JudgedGrant): LocatedFinding[] {
  return verdict.outcome === 'refused' ? verdict.findings.map((finding) => findingIn(document, finding)) : [];
}
