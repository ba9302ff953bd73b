import { CATALOG_KIND } from '../../api/catalog.ts';
import { CEILING_KIND } from '../../api/ceiling.ts';
import type { LocatedFinding } from '../../api/finding.ts';
import { GRANT_KIND } from '../../api/grant-schema.ts';
import type { Severity } from '../../api/reasons.ts';
import type { SourceDocument, SourceFile } from '../../document/source.ts';
import { textAt } from '../../document/value.ts';

const OUR_KINDS = [GRANT_KIND, CEILING_KIND, CATALOG_KIND];

/** The documents that the gate counts on being applied. */
export function countedIn({ documents }: SourceFile): SourceDocument[] {
  return documents.filter(({ value }) => OUR_KINDS.includes(textAt(value, 'kind') ?? ''));
}

/** A file that the controller would pass over, or stop at. */
export function faultOf(
  file: SourceFile,
  line: number,
  message: string,
  severity: Severity = 'error',
): LocatedFinding {
  return { reason: 'Unreadable', severity, file: file.path, line, path: '', message, about: file.documents };
}
