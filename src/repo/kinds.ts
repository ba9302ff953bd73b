import type { Finding } from '../api/finding.ts';
import { groupOf } from '../api/kinds.ts';
import { DEFAULT_SETTINGS, type Settings } from '../api/settings.ts';
import { quote, resembles } from '../base/text.ts';
import { textAt, valueAt } from '../base/value.ts';

/** The sibling kind for people, which shares the grants directory and has checks of its own. */
export function isAccessGrant(document: unknown, { apiGroup }: Settings): boolean {
  const group = groupOf(textAt(document, 'apiVersion'));
  return (
    textAt(document, 'kind') === 'AccessGrant' && (group === apiGroup || group === DEFAULT_SETTINGS.apiGroup)
  );
}

/** Passes what was plainly meant as `expected`, misspelt or not, for its schema to judge. */
export function checkKind(document: unknown, expected: string, place: string): Finding | undefined {
  const kind = textAt(document, 'kind');
  const isMeant = kind === undefined ? valueAt(document, 'spec') !== undefined : resembles(kind, expected);
  if (isMeant) return undefined;
  const what = kind === undefined ? 'this document has no kind, and' : `kind ${quote(kind)}`;
  const message = `${what} does not belong in ${place}, where only a ${expected} is checked: move it elsewhere`;
  return { reason: 'UnexpectedFile', path: kind === undefined ? [] : ['kind'], message };
}
