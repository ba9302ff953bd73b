import { groupBy } from '../document/group-by.ts';
import type { Colours } from './colours.ts';
import { SECTIONS, summariseDiff, type DiffRows } from './diff-rows.ts';

export function diffText(rows: DiffRows, colours: Colours): string {
  const marks = { gained: colours.green('+'), lost: colours.red('-'), changed: colours.yellow('~') };
  const marked = SECTIONS.flatMap((section) =>
    rows[section].map((row) => ({ ...row, mark: marks[section] })),
  );
  const pairs = [...groupBy(marked, ({ subject, target }) => `${subject} -> ${target}`)].map(
    ([pair, inPair]) => {
      const lines = inPair.map(
        ({ mark, ports, requests, grant, detail }) =>
          `  ${mark} ${ports} ${requests}  ${colours.dim(`[${grant}: ${detail}]`)}\n`,
      );
      return `${colours.bold(pair)}\n${lines.join('')}\n`;
    },
  );
  return `${pairs.join('')}${summariseDiff(rows)}.\n`;
}
