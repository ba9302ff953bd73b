import { printableLines } from '../../base/text.ts';

/** A title, its lines indented, and a blank line. Nothing where there are no lines. */
export function section(title: string, lines: readonly string[], paint: (title: string) => string = String) {
  return lines.length > 0
    ? `${paint(`${title}:`)}\n${printableLines(lines.map((line) => `  ${line}`))}\n`
    : '';
}
