import type { FieldPath } from '../base/value.ts';
import { NETWORK_PATH } from './grant.ts';

/** The optional fields that narrow a grant, and where each belongs. A grant that loses one is still valid. */
export const LIMIT_HOMES: ReadonlyMap<string | number, FieldPath> = new Map<string, FieldPath>([
  ['expiresAt', ['spec']],
  ['http', NETWORK_PATH],
  ['protocol', NETWORK_PATH],
  ['authentication', NETWORK_PATH],
]);

/** A line of text that reads as one of them. A URL is not one. */
export const FIELD_LIKE_LINE = new RegExp(`\\n *['"]?(${[...LIMIT_HOMES.keys()].join('|')})['"]? *:(?!//)`);
