import { compareText, printable } from '../../base/text.ts';
import type { Remark } from '../../network/policies/policy-rule.ts';

export interface Line {
  readonly file: string;
  readonly line: number;
  readonly message: string;
}

export function toLine({ document, path, message }: Remark): Line {
  return { file: document.file, line: document.lineOf(path), message };
}

/** In file order and without repeats: one written rule is read as many, one for each peer and port. */
export function formatLines(lines: readonly Line[]): string[] {
  const sorted = lines.toSorted(
    (left, right) => compareText(left.file, right.file) || left.line - right.line,
  );
  return [...new Set(sorted.map(({ file, line, message }) => printable(`${file}:${line}: ${message}`)))];
}
