import type { Command } from 'commander';
import { noteDoubts, unreadOf } from '../../cli/access.ts';
import { addLog, readFlowLogs } from '../../cli/flow-logs.ts';
import { formatOption, nowOption } from '../../cli/options.ts';
import { coloursFor } from '../../cli/terminal.ts';
import { openVersion, requireWorkspace } from '../../cli/workspace.ts';
import { isDirectory } from '../../repo/files/walk.ts';
import type { Workspace } from '../../repo/workspace.ts';
import { diffAccess } from './access.ts';
import { findBreakage } from './broken.ts';
import { diffJson } from './json.ts';
import { diffMarkdown } from './markdown.ts';
import { diffReferences } from './references.ts';
import { diffText } from './text.ts';

interface DiffOptions {
  readonly flows?: string[];
  readonly format: 'text' | 'markdown' | 'json';
  readonly now: number;
}

const HELP = `
It exits with 0 whether or not access changed.

Examples:
  servicegrant diff "$(git merge-base origin/main HEAD)" . --format markdown
  servicegrant diff ../main . --flows hubble.jsonl`;

export function addDiff(program: Command): void {
  program
    .command('diff')
    .description('show the access that a change gains, loses, or keeps on other terms')
    .argument('<base>', 'the gitops directory before the change, or a git revision')
    .argument('<head>', 'the gitops directory after it, or a git revision')
    .option(
      '--flows <log>',
      'also show the calls in this Hubble log that the change would cut; repeat it, or write - for standard input',
      addLog,
    )
    .addOption(formatOption('text', 'markdown', 'json'))
    .addOption(nowOption())
    .addHelpText('after', HELP)
    .allowExcessArguments()
    .hook('preAction', refuseExcess)
    .action(diff);
}

/** A shell glob after --flows leaves all but its first file as arguments. */
function refuseExcess(command: Command): void {
  const { length } = command.args;
  if (length <= 2) return;
  const hint = command.opts<DiffOptions>().flows
    ? ': --flows takes one log, so repeat it, as in --flows a.log --flows b.log'
    : '';
  command.error(`error: too many arguments for 'diff'. Expected 2 arguments but got ${length}${hint}.`);
}

function openSide(name: string, root: string, now: number): Workspace {
  using version = openVersion(name, root);
  return requireWorkspace(version, now);
}

async function diff(baseName: string, headName: string, { flows, format, now }: DiffOptions): Promise<void> {
  // A revision stands for the same gitops directory as the other side.
  const root = [headName, baseName].find(isDirectory) ?? '.';
  const base = openSide(baseName, root, now);
  const head = openSide(headName, root, now);
  const network = diffAccess(base, head);
  const references = diffReferences(base, head);
  const breakage = flows && findBreakage(await readFlowLogs(flows, base, head), base, head, network.lost);
  const comparison = { network, references, breakage };

  const inBase = [...network.lost, ...references.lost];
  const inHead = [
    ...network.gained,
    ...network.changed.map(({ after }) => after),
    ...references.gained,
    ...references.changed,
  ];
  noteDoubts(
    base,
    inBase.map(({ record }) => record),
  );
  noteDoubts(
    head,
    inHead.map(({ record }) => record),
  );

  if (format === 'json') {
    process.stdout.write(diffJson(comparison, base.display, head.display));
  } else if (format === 'markdown') {
    const unread = new Set([...unreadOf(head), ...unreadOf(base)].map(({ file }) => file));
    process.stdout.write(diffMarkdown(comparison, [...unread]));
  } else {
    process.stdout.write(diffText(comparison, coloursFor(process.stdout)));
  }
}
