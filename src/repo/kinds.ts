import { CATALOG_KIND } from '../api/catalog.ts';
import { CEILING_KIND } from '../api/ceiling.ts';
import { faultsOf, findingIn, type Finding } from '../api/finding.ts';
import { GRANT_KIND } from '../api/grant-schema.ts';
import { groupOf } from '../api/kinds.ts';
import { DEFAULT_SETTINGS, type Settings } from '../api/settings.ts';
import type { Parsed } from '../base/schema/validate.ts';
import { documentsOf, type Sourced, type SourceDocument, type SourceFile } from '../base/source.ts';
import { quote, resembles } from '../base/text.ts';
import { textAt, valueAt } from '../base/value.ts';

const DIRECTORY_OF_KIND = new Map([
  [GRANT_KIND, 'grants/<target team>/'],
  [CEILING_KIND, 'ceilings/'],
  [CATALOG_KIND, 'catalog/'],
]);
export const OUR_KINDS = [...DIRECTORY_OF_KIND.keys()];

/** The sibling kind for people, which shares the grants directory and has checks of its own. */
export function isAccessGrant(document: unknown, { apiGroup }: Settings): boolean {
  const group = groupOf(textAt(document, 'apiVersion'));
  return (
    textAt(document, 'kind') === 'AccessGrant' && (group === apiGroup || group === DEFAULT_SETTINGS.apiGroup)
  );
}

/** Refuses another kind. A misspelt or missing `kind` passes, so that the schema reports it. */
export function checkKind(document: unknown, expected: string, place: string): Finding | undefined {
  const kind = textAt(document, 'kind');
  const isMeant = kind === undefined ? valueAt(document, 'spec') !== undefined : resembles(kind, expected);
  if (isMeant) return undefined;
  const what = kind === undefined ? 'this document has no kind, and' : `kind ${quote(kind)}`;
  const message = `${what} does not belong in ${place}, where only a ${expected} is checked: move it elsewhere`;
  return { reason: 'UnexpectedFile', path: kind === undefined ? [] : ['kind'], message };
}

/** Refuses one of our kinds in a directory where it would be applied unchecked. */
export function checkMisplacedKind(document: unknown, place: string): Finding | undefined {
  const kind = textAt(document, 'kind') ?? '';
  const directory = DIRECTORY_OF_KIND.get(kind);
  if (directory === undefined) return undefined;
  const message = `a ${kind} is not checked in ${place}: move it to ${directory}`;
  return { reason: 'UnexpectedFile', path: ['kind'], message };
}

/** Reads a directory that holds one kind. `malformed` are the documents of that kind that `read` refuses. */
export function readKind<T>(
  files: readonly SourceFile[],
  kind: string,
  place: string,
  read: (document: unknown) => Parsed<T>,
) {
  const items: Sourced<T>[] = [];
  const malformed: SourceDocument[] = [];
  const faults = faultsOf(files);
  for (const document of documentsOf(files)) {
    const stray = checkKind(document.value, kind, place);
    const parsed = stray ? ({ ok: false, findings: [stray] } as const) : read(document.value);
    if (parsed.ok) items.push({ ...parsed.value, document });
    else faults.push(...parsed.findings.map((finding) => findingIn(document, finding)));
    if (!parsed.ok && !stray) malformed.push(document);
  }
  return { items, malformed, faults };
}
