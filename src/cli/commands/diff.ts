import type { Command } from 'commander';
import { diffAccess } from '../../access/diff.ts';
import { diffJson } from '../../views/diff-json.ts';
import { diffMarkdown } from '../../views/diff-markdown.ts';
import { diffRows } from '../../views/diff-rows.ts';
import { diffText } from '../../views/diff-text.ts';
import { noteDoubts, openAccess, unreadOf } from '../access.ts';
import { formatOption, nowOption } from '../options.ts';
import { coloursFor } from '../terminal.ts';

interface DiffOptions {
  readonly format: 'text' | 'markdown' | 'json';
  readonly now: number;
}

export function addDiff(program: Command): void {
  program
    .command('diff')
    .description('show the access that a change gains, loses, or keeps on other terms')
    .argument('<base>', 'the gitops directory before the change')
    .argument('<head>', 'the gitops directory after it')
    .addOption(formatOption('text', 'markdown', 'json'))
    .addOption(nowOption())
    .addHelpText(
      'after',
      '\nIt exits with 0 whether or not access changed.\n\nExample:\n  servicegrant diff ../main . --format markdown',
    )
    .action(diff);
}

function diff(baseRoot: string, headRoot: string, { format, now }: DiffOptions): void {
  const base = openAccess(baseRoot, now);
  const head = openAccess(headRoot, now);
  const result = diffAccess(base, head);

  const { gained, lost, changed } = result;
  noteDoubts(
    base,
    lost.map(({ record }) => record),
  );
  noteDoubts(
    head,
    [...gained, ...changed.map(({ after }) => after)].map(({ record }) => record),
  );

  if (format === 'json') {
    process.stdout.write(diffJson(result, base.display, head.display));
  } else if (format === 'markdown') {
    const unread = new Set([...unreadOf(head), ...unreadOf(base)].map(({ file }) => file));
    process.stdout.write(diffMarkdown(diffRows(result), [...unread]));
  } else {
    process.stdout.write(diffText(diffRows(result), coloursFor(process.stdout)));
  }
}
