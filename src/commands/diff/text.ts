import { groupBy } from '../../base/collections.ts';
import { printable } from '../../base/text.ts';
import type { Colours } from '../../cli/terminal.ts';
import type { Breakage } from './broken.ts';
import {
  brokenRows,
  describeEvidence,
  DIFF_SECTIONS,
  diffRows,
  summariseBreakage,
  summariseDiff,
  type Comparison,
  type DiffRow,
} from './rows.ts';

export function diffText(comparison: Comparison, colours: Colours): string {
  const rows = diffRows(comparison);
  const marks = { gained: colours.green('+'), lost: colours.red('-'), changed: colours.yellow('~') };
  const marked = DIFF_SECTIONS.flatMap((section) =>
    rows[section].map((row) => ({ ...row, mark: marks[section] })),
  );
  const broken = comparison.breakage ? brokenText(comparison.breakage, colours) : '';
  return `${broken}${byPair(marked, colours)}${summariseDiff(rows)}.\n`;
}

function brokenText(breakage: Breakage, colours: Colours): string {
  const marked = brokenRows(breakage).map((row) => ({ ...row, mark: colours.red('!') }));
  const about = describeEvidence(breakage).map(printable).join('\n');
  return `${colours.bold(summariseBreakage(breakage))}.\n${about}\n\n${byPair(marked, colours)}`;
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
