import { count, printable, truncate } from '../document/text.ts';
import { SECTIONS, summariseDiff, type DiffRow, type DiffRows, type Section } from './diff-rows.ts';
import { firstFew } from './values.ts';

// GitHub refuses a comment past 65,536 characters. The rest is for headings, and a workflow's own lines.
const TABLE_BUDGET = 56_000;
const MAX_FILES = 5;
const LONGEST_FILE = 100;

const TITLES = { gained: 'Gained', lost: 'Lost', changed: 'Changed' };
const HEADER =
  '| Caller | Callee | Ports | Requests | Grant | Detail |\n| --- | --- | --- | --- | --- | --- |\n';

/** `unread` names the files that could not be read as grants, since a reviewer sees no stderr. */
export function diffMarkdown(rows: DiffRows, unread: readonly string[]): string {
  const blocks = [`### ${summariseDiff(rows)}\n`];
  if (unread.length > 0) {
    const files = firstFew(
      unread.map((file) => code(truncate(file, LONGEST_FILE))),
      MAX_FILES,
    );
    blocks.push(`**Not counted:** what could not be read as a grant in ${files.join(', ')}.\n`);
  }
  // Gains come first, so that no number of losses can push one out of the comment.
  let room = TABLE_BUDGET;
  for (const section of SECTIONS.filter((name) => rows[name].length > 0)) {
    const lines: string[] = [];
    for (const line of rows[section].map(toLine)) {
      if (line.length > room) break;
      room -= line.length;
      lines.push(line);
    }
    blocks.push(...sectionBlocks(section, lines, rows[section].length - lines.length));
  }
  return blocks.join('\n');
}

function sectionBlocks(section: Section, lines: readonly string[], cut: number): string[] {
  const notice = `**${count(cut, `${section} row`)} cut** to fit a comment: run \`servicegrant diff\` to see all.\n`;
  return [
    `#### ${TITLES[section]}\n`,
    ...(lines.length > 0 ? [HEADER + lines.join('')] : []),
    ...(cut > 0 ? [notice] : []),
  ];
}

function toLine({ subject, target, ports, requests, grant, detail }: DiffRow): string {
  const cells = [
    code(subject),
    code(target),
    ports,
    code(requests),
    code(grant),
    detail.replaceAll('_', '\\_'),
  ];
  return `| ${cells.join(' | ')} |\n`;
}

/** A code span shows no link, mention or HTML. Only a backtick or a table's bar could end it. */
function code(text: string): string {
  return `\`${printable(text).replaceAll('`', '\\u0060').replaceAll('|', '\\u007c')}\``;
}
