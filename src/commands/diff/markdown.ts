import { count, firstFew, printable, truncate } from '../../base/text.ts';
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

// GitHub refuses a comment past 65,536 characters. The rest is for headings, and a workflow's own lines.
const TABLE_BUDGET = 56_000;
const BROKEN_BUDGET = 16_000;
const MAX_FILES = 5;
const LONGEST_FILE = 100;

const TITLES = { gained: 'Gained', lost: 'Lost', changed: 'Changed' };
const HEADER =
  '| Caller | Callee | Ports | Requests | Grant | Detail |\n| --- | --- | --- | --- | --- | --- |\n';

/** `unread` names the files that could not be read as grants, since a reviewer sees no stderr. */
export function diffMarkdown(comparison: Comparison, unread: readonly string[]): string {
  const rows = diffRows(comparison);
  const blocks = comparison.breakage ? brokenBlocks(comparison.breakage) : [];
  let room = TABLE_BUDGET - blocks.join('').length;
  blocks.push(`### ${summariseDiff(rows)}\n`);
  if (unread.length > 0) {
    const files = firstFew(
      unread.map((file) => code(truncate(file, LONGEST_FILE))),
      MAX_FILES,
    );
    blocks.push(`**Not counted:** what could not be read as a grant in ${files.join(', ')}.\n`);
  }
  // Gains come first, so that no number of losses can push one out of the comment.
  for (const section of DIFF_SECTIONS.filter((name) => rows[name].length > 0)) {
    const table = tableBlocks(rows[section], section, room);
    room -= table.join('').length;
    blocks.push(`#### ${TITLES[section]}\n`, ...table);
  }
  return blocks.join('\n');
}

function brokenBlocks(breakage: Breakage): string[] {
  return [
    `### ${summariseBreakage(breakage)}\n`,
    ...tableBlocks(brokenRows(breakage), 'broken', BROKEN_BUDGET),
    `${describeEvidence(breakage, code).join(' ')}\n`,
  ];
}

/** As many rows as fit in `room`, and how many did not. */
function tableBlocks(rows: readonly DiffRow[], kind: string, room: number): string[] {
  let table = '';
  let cut = rows.length;
  for (const line of rows.map(toLine)) {
    if (table.length + line.length > room) break;
    table += line;
    cut--;
  }
  const notice = `**${count(cut, `${kind} row`)} cut** to fit a comment: run \`servicegrant diff\` to see all.\n`;
  return [...(table === '' ? [] : [HEADER + table]), ...(cut > 0 ? [notice] : [])];
}

function toLine({ subject, target, ports, requests, grant, detail }: DiffRow): string {
  const cells = [
    code(subject),
    code(target),
    ports,
    code(requests),
    code(grant),
    detail.replace(/[_*]/g, '\\$&'),
  ];
  return `| ${cells.join(' | ')} |\n`;
}

/** A code span shows no link, mention or HTML. Only a backtick or a table's bar could end it. */
function code(text: string): string {
  return `\`${printable(text).replaceAll('`', '\\u0060').replaceAll('|', '\\u007c')}\``;
}
