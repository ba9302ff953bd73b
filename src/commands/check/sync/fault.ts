import { CATALOG_KIND } from '../../../api/catalog.ts';
import { CEILING_KIND } from '../../../api/ceiling.ts';
import type { LocatedFinding } from '../../../api/finding.ts';
import { GRANT_KIND } from '../../../api/grant-schema.ts';
import type { Severity } from '../../../api/reasons.ts';
import type { SourceDocument, SourceFile } from '../../../base/source.ts';
import { textAt } from '../../../base/value.ts';

const OUR_KINDS = [GRANT_KIND, CEILING_KIND, CATALOG_KIND];

export const STOPS = 'so Kustomize fails and nothing here is applied, not even a revocation';

/** Whether the gate counts on this document being applied. */
export function isCounted({ value }: SourceDocument): boolean {
  return OUR_KINDS.includes(textAt(value, 'kind') ?? '');
}

export function countedIn({ documents }: SourceFile): SourceDocument[] {
  return documents.filter(isCounted);
}

/** The object that a document becomes, whichever file holds it. */
export function identityOf({ value }: SourceDocument): string {
  return JSON.stringify([textAt(value, 'kind'), textAt(value, 'metadata', 'name')]);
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
