import { isDeepStrictEqual } from 'node:util';
import type { LocatedFinding } from '../../api/finding.ts';
import { groupBy } from '../../base/collections.ts';
import type { SourceDocument, SourceFile } from '../../base/source.ts';
import { textAt } from '../../base/value.ts';

/** What a pull request adds, moves or edits. Comments and layout are not an edit. */
export interface Change {
  readonly touchesDocument: (document: SourceDocument) => boolean;
  readonly touches: (finding: LocatedFinding) => boolean;
}

export const EVERYTHING: Change = { touchesDocument: () => true, touches: () => true };

/** `groups` are lists of files, each as the base and as the head has it. */
export function changeBetween(
  groups: readonly (readonly [readonly SourceFile[], readonly SourceFile[]])[],
  alsoTouched: readonly SourceDocument[],
): Change {
  const documents = new Set(alsoTouched);
  const changedFiles = new Set<string>();
  for (const [base, head] of groups) {
    const baseFiles = new Map(base.map((file) => [file.path, file]));
    for (const file of head) {
      const before = baseFiles.get(file.path);
      if (before?.text !== file.text || !isDeepStrictEqual(before.faults, file.faults))
        changedFiles.add(file.path);
      for (const document of newDocuments(before?.documents ?? [], file.documents)) documents.add(document);
    }
  }
  const touchesDocument = (document: SourceDocument): boolean => documents.has(document);
  return {
    touchesDocument,
    touches: ({ about, file }) => (about.length > 0 ? about.some(touchesDocument) : changedFiles.has(file)),
  };
}

/** An old document matches only one new one, so a pasted copy counts as added. */
function newDocuments(before: readonly SourceDocument[], after: readonly SourceDocument[]): SourceDocument[] {
  const nameOf = ({ value }: SourceDocument): string | undefined => textAt(value, 'metadata', 'name');
  const unmatched = groupBy(before, nameOf);
  return after.filter((document) => {
    const namesakes: SourceDocument[] = unmatched.get(nameOf(document)) ?? [];
    const index = namesakes.findIndex(({ value }) => isDeepStrictEqual(value, document.value));
    if (index >= 0) namesakes.splice(index, 1);
    return index < 0;
  });
}
