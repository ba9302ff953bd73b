import type { LocatedFinding } from '../../api/finding.ts';
import { groupBy, unique } from '../../base/collections.ts';
import { compareText, count, printable, truncate } from '../../base/text.ts';
import type { Remark } from '../../network/policies/policy-rule.ts';
import type { Sources } from '../../repo/workspace.ts';
import type { Colours } from '../terminal.ts';

const LONGEST_EXCERPT = 160;

export function messageWithField({ path, message }: LocatedFinding<string>): string {
  return path === '' ? message : `${path}: ${message}`;
}

export function countBySeverity(findings: readonly LocatedFinding<string>[]): string {
  const errors = findings.filter(({ severity }) => severity === 'error').length;
  return `${count(errors, 'error')}, ${count(findings.length - errors, 'warning')}`;
}

/** Findings for people: grouped by file, each with the line that it is about. */
export function formatText(
  findings: readonly LocatedFinding<string>[],
  sources: Sources,
  colours: Colours,
): string {
  const groups = [...groupBy(findings, ({ file }) => file)].map(([file, inFile]) => {
    const name = printable(sources.display(file));
    const lines = sources.textOf(file)?.split(/\r?\n/) ?? [];
    const entries = inFile
      .toSorted((left, right) => left.line - right.line)
      .map((finding) => formatFinding(finding, name, lines[finding.line - 1] ?? '', colours));
    return `${colours.bold(name)}\n${entries.join('')}\n`;
  });
  return groups.join('');
}

function formatFinding(
  finding: LocatedFinding<string>,
  file: string,
  source: string,
  colours: Colours,
): string {
  const { severity, reason, line } = finding;
  const paint = severity === 'error' ? colours.red : colours.yellow;
  const excerpt = printable(truncate(source.replaceAll('\t', '  '), LONGEST_EXCERPT));
  const place = line === 0 ? '' : ` ${colours.dim(`at ${file}:${line}`)}`;
  return [
    `  ${paint(`${severity} ${reason}`)}${place}`,
    ...messageWithField(finding)
      .split('\n')
      .map((text, index) => `${index === 0 ? '    ' : '      '}${printable(text)}`),
    ...(excerpt.trim() === '' ? [] : [`    ${colours.dim(`${line} |`)} ${excerpt}`]),
    '',
  ].join('\n');
}

/** In file order and without repeats: one written rule is read as many, one for each peer and port. */
export function formatRemarks(remarks: readonly Remark[], faults: readonly LocatedFinding[] = []): string[] {
  const lines = [
    ...remarks.map(({ document, path, message }) => ({
      file: document.file,
      line: document.lineOf(path),
      message,
    })),
    ...faults.map((fault) => ({ ...fault, message: messageWithField(fault) })),
  ].sort((left, right) => compareText(left.file, right.file) || left.line - right.line);
  return unique(lines.map(({ file, line, message }) => printable(`${file}:${line}: ${message}`)));
}
