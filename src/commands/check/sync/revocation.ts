import { documentsOf, type SourceDocument, type SourceFile } from '../../../base/source.ts';
import { valueAt } from '../../../base/value.ts';
import { identityOf } from './fault.ts';
import { directoriesAbove, type DanglingEntry } from './listing.ts';

/** Tells whether a leftover comes of deleting an object. Moving or renaming one deletes nothing. */
export function leftByRevocation(
  base: readonly SourceFile[],
  head: readonly SourceFile[],
): (leftover: DanglingEntry) => boolean {
  const specOf = ({ value }: SourceDocument): string => JSON.stringify(valueAt(value, 'spec'));
  const without = (files: readonly SourceFile[], others: readonly SourceFile[]): SourceDocument[] => {
    const identities = new Set(documentsOf(others).map(identityOf));
    return documentsOf(files).filter((document) => !identities.has(identityOf(document)));
  };
  const addedSpecs = new Set(without(head, base).map(specOf));
  const revokedFrom = new Set(
    without(base, head)
      .filter((document) => !addedSpecs.has(specOf(document)))
      .flatMap(({ file }) => [file, ...directoriesAbove(file)]),
  );
  const revokedEntries = new Map(
    base.map(({ path, lists }) => [
      path,
      new Set(lists?.map((entry) => entry.path).filter((entry) => revokedFrom.has(entry))),
    ]),
  );
  return ({ finding, entry }) => {
    const entries = revokedEntries.get(finding.file) ?? new Set();
    return entry === undefined ? entries.size > 0 : entries.has(entry);
  };
}
