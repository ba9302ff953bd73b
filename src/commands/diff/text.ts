import { groupBy } from '../../base/collections.ts';
import { printable, printableLines } from '../../base/text.ts';
import { section } from '../../cli/output/section.ts';
import type { Colours } from '../../cli/terminal.ts';
import type { Comparison } from './compare.ts';
import { describePreflight } from './preflight.ts';
import { describeDiff, DIFF_SECTIONS, type DiffRow } from './rows.ts';

export function diffText(comparison: Comparison, colours: Colours): string {
  const { rows, approvals, summary } = describeDiff(comparison, printable);
  const marks = { gained: colours.green('+'), lost: colours.red('-'), changed: colours.yellow('~') };
  const marked = DIFF_SECTIONS.flatMap((name) => rows[name].map((row) => ({ ...row, mark: marks[name] })));
  return `${preflightText(comparison, colours)}${byPair(marked, colours)}${section('Approvals', approvals, colours.bold)}${summary}.\n`;
}

function preflightText(comparison: Comparison, colours: Colours): string {
  const { rows, summary, evidence, pods } = describePreflight(comparison, printable);
  const marked = rows.map((row) => ({ ...row, mark: colours.red('!') }));
  return [
    summary === undefined ? '' : `${colours.bold(summary)}.\n${printableLines(evidence)}\n`,
    ...pods.map(({ title, lines }) => section(title, lines, colours.bold)),
    byPair(marked, colours),
  ].join('');
}

function byPair(rows: readonly (DiffRow & { mark: string })[], colours: Colours): string {
  return [...groupBy(rows, ({ subject, target }) => `${subject} -> ${target}`)]
    .map(([pair, inPair]) => {
      const lines = inPair.map(
        ({ mark, ports, requests, grant, detail, leftover, fix }) =>
          `  ${mark} ${ports} ${printable(requests)}  ${colours.dim(`[${grant && `${grant}: `}${detail}${leftover ? `, but it ${printable(leftover)}` : ''}]`)}\n` +
          (fix === undefined ? '' : `    ${printable(fix)}\n`),
      );
      return `${colours.bold(pair)}\n${lines.join('')}\n`;
    })
    .join('');
}
