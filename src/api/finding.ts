import type { Reason } from './reasons.ts';
import { formatPath, type FieldPath } from './value.ts';

/** One thing wrong with one document. The message says what to write instead. */
export interface Finding {
  readonly reason: Reason;
  readonly path: FieldPath;
  readonly message: string;
}

export type Parsed<T> =
  { readonly ok: true; readonly value: T } | { readonly ok: false; readonly findings: readonly Finding[] };

export function describeFinding({ path, message }: Finding): string {
  return path.length === 0 ? message : `${formatPath(path)}: ${message}`;
}
