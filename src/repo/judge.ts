import { faultsOf, findingIn, type LocatedFinding } from '../api/finding.ts';
import { FIELD_LIKE_LINE } from '../api/grant-limits.ts';
import { GRANT_KIND } from '../api/grant-schema.ts';
import { documentsOf, type SourceDocument, type SourceFile } from '../base/source.ts';
import { evaluate, type Verdict } from '../grant/evaluate.ts';
import type { Facts } from '../grant/facts.ts';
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
    const wrongKind = checkKind(document.value, GRANT_KIND, 'a grants directory');
    const stray = wrongKind ? findingIn(document, wrongKind) : findSwallowedLimit(document);
    if (stray) strays.push(stray);
    else grants.push({ document, verdict: evaluate(document.value, facts) });
  }
  return { grants, strays };
}

/** Indented too far, a limit becomes text of the reason, and the grant is wider than it looks in review. */
function findSwallowedLimit(document: SourceDocument): LocatedFinding | undefined {
  const reason = document.sourceOf?.(['spec', 'reason']);
  const found = reason && FIELD_LIKE_LINE.exec(reason.text);
  if (!found) return undefined;
  const message = `${found[1]} is indented into the text of reason, and has no effect there: move it out, or start the line with another word if it is text`;
  const line = reason.line + reason.text.slice(0, found.index).split('\n').length;
  return { ...findingIn(document, { reason: 'Unreadable', path: [], message }), line };
}

export function refusalsOf({ document, verdict }: JudgedGrant): LocatedFinding[] {
  return verdict.outcome === 'refused' ? verdict.findings.map((finding) => findingIn(document, finding)) : [];
}
