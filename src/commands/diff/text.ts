import { groupBy } from '../../base/collections.ts';
import { printable, printableLines } from '../../base/text.ts';
import type { Colours } from '../../cli/terminal.ts';
import type { Breakage } from './broken.ts';
import { describeBreakage, describeDiff, DIFF_SECTIONS, type Comparison, type DiffRow } from './rows.ts';

export function diffText(comparison: Comparison, colours: Colours): string {
  const { rows, summary } = describeDiff(comparison, printable);
  const marks = { gained: colours.green('+'), lost: colours.red('-'), changed: colours.yellow('~') };
  const marked = DIFF_SECTIONS.flatMap((section) =>
    rows[section].map((row) => ({ ...row, mark: marks[section] })),
  );
  const broken = comparison.breakage ? brokenText(comparison.breakage, colours) : '';
  return `${broken}${byPair(marked, colours)}${summary}.\n`;
}

function brokenText(breakage: Breakage, colours: Colours): string {
  const { rows, summary, evidence } = describeBreakage(breakage);
  const marked = rows.map((row) => ({ ...row, mark: colours.red('!') }));
  return `${colours.bold(summary)}.\n${printableLines(evidence)}\n${byPair(marked, colours)}`;
}

function byPair(rows: readonly (DiffRow & { mark: string })[], colours: Colours): string {
  return [...groupBy(rows, ({ subject, target }) => `${subject} -> ${target}`)]
    .map(([pair, inPair]) => {
      const lines = inPair.map(
        ({ mark, ports, requests, grant, detail }) =>
          `  ${mark} ${ports} ${printable(requests)}  ${colours.dim(`[${grant}: ${detail}]`)}\n`,
      );
      return `${colours.bold(pair)}\n${lines.join('')}\n`;
    })
    .join('');
}
