import { count, firstFew, listFew, printable, truncate } from '../../base/text.ts';
import type { Comparison } from './compare.ts';
import { describePreflight } from './preflight.ts';
import { describeDiff, DIFF_SECTIONS, type DiffRow } from './rows.ts';

// GitHub refuses a comment past 65,536 characters. The rest is for headings, and a workflow's own lines.
const TABLE_BUDGET = 56_000;
const BROKEN_BUDGET = 16_000;
const MAX_LISTED = 20;
const MAX_FILES = 5;
const LONGEST_NAME = 100;

const TITLES = { gained: 'Gained', lost: 'Lost', changed: 'Changed' };
const HEADER =
  '| Caller | Callee | Ports | Requests | Grant | Detail |\n| --- | --- | --- | --- | --- | --- |\n';

/** `unread` names the files that could not be read as grants, since a reviewer sees no stderr. */
export function diffMarkdown(comparison: Comparison, unread: readonly string[]): string {
  const { rows, approvals, summary } = describeDiff(comparison, code);
  const blocks = preflightBlocks(comparison);
  if (approvals.length > 0) blocks.push(listBlock('Approvals', approvals));
  let room = TABLE_BUDGET - blocks.join('').length;
  blocks.push(`### ${summary}\n`);
  if (unread.length > 0) {
    const files = unread.map((file) => code(truncate(file, LONGEST_NAME)));
    const listed = listFew(files, MAX_FILES);
    blocks.push(`**Not counted:** what could not be read as a grant in ${listed}.\n`);
  }
  // Gains come first, so that no number of losses can push one out of the comment.
  for (const section of DIFF_SECTIONS.filter((name) => rows[name].length > 0)) {
    const table = tableBlocks(rows[section], section, room);
    room -= table.join('').length;
    blocks.push(`#### ${TITLES[section]}\n`, ...table);
  }
  return blocks.join('\n');
}

function preflightBlocks(comparison: Comparison): string[] {
  const { rows, summary, evidence, pods } = describePreflight(comparison, (text) =>
    code(truncate(text, LONGEST_NAME)),
  );
  return [
    ...(summary === undefined ? [] : [`### ${summary}\n`]),
    ...pods.map(({ title, lines }) => listBlock(title, lines)),
    ...tableBlocks(rows, 'broken', BROKEN_BUDGET),
    ...(evidence.length > 0 ? [`${evidence.join(' ')}\n`] : []),
  ];
}

function listBlock(title: string, lines: readonly string[]): string {
  return `**${title}:**\n\n${firstFew(lines, MAX_LISTED)
    .map((line) => `- ${line}\n`)
    .join('')}`;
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

function toLine({ subject, target, ports, requests, grant, detail, leftover, fix }: DiffRow): string {
  const escaped =
    detail.replace(/[_*]/g, '\\$&') +
    (leftover ? `, ${code(`but it ${leftover}`)}` : '') +
    (fix === undefined ? '' : `: ${code(fix)}`);
  const cells = [code(subject), code(target), ports, code(requests), grant && code(grant), escaped];
  return `| ${cells.join(' | ')} |\n`;
}

/** A code span shows no link, mention or HTML. Only a backtick or a table's bar could end it. */
function code(text: string): string {
  return `\`${printable(text).replaceAll('`', '\\u0060').replaceAll('|', '\\u007c')}\``;
}
