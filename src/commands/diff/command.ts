import type { Command } from 'commander';
import { unique } from '../../base/collections.ts';
import { readFlowLogs } from '../../cli/flow-logs.ts';
import { noteDoubts, unreadOf } from '../../cli/notes.ts';
import {
  addCommand,
  flowsOption,
  formatOption,
  nowOption,
  rootOption,
  type SharedOptions,
} from '../../cli/options.ts';
import { coloursFor, print } from '../../cli/terminal.ts';
import { openVersion, requireWorkspace } from '../../cli/workspace.ts';
import type { GrantEntry } from '../../grant/entry.ts';
import { Network } from '../../network/network.ts';
import { isDirectory } from '../../repo/files/walk.ts';
import { findUnlisted } from '../../repo/review/listing.ts';
import type { Workspace } from '../../repo/workspace.ts';
import { diffAccess } from './access.ts';
import { findBreakage } from './broken.ts';
import type { Diff, DiffSide, Terms } from './changes.ts';
import { diffJson } from './json.ts';
import { diffMarkdown } from './markdown.ts';
import { diffReferences } from './references.ts';
import { diffText } from './text.ts';

interface DiffOptions extends Partial<SharedOptions> {
  readonly format: 'text' | 'markdown' | 'json';
  readonly now: number;
}

export function addDiff(program: Command): void {
  addCommand(program, 'diff', {
    summary: 'show the access that a change gains, loses, or keeps on other terms',
    examples: [
      'servicegrant diff "$(git merge-base origin/main HEAD)" . --format markdown',
      'servicegrant diff ../main . --flows hubble.jsonl',
    ],
    notes:
      'With --flows it first shows the logged calls that the change cuts. It exits with 0 whether or not access changed.',
  })
    .argument('<base>', 'the gitops directory before the change, or a git revision')
    .argument('<head>', 'the gitops directory after it, or a git revision')
    .addOption(rootOption('for a side that is a revision; default: the other side, or else "."'))
    .addOption(flowsOption())
    .addOption(formatOption('text', 'markdown', 'json'))
    .addOption(nowOption())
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

function openSide(name: string, root: string, now: number): Workspace & DiffSide {
  using version = openVersion(name, root);
  const workspace = requireWorkspace(version, now);
  return { ...workspace, network: Network.of(workspace) };
}

/** The files that both sides have, and that only one side's kustomizations lead to. */
function findRelisted(base: Workspace, head: Workspace): string[] {
  const [before = [], after = []] = [base, head].map((side) => findUnlisted(side).map(({ file }) => file));
  const onlyIn = (own: string[], others: ReadonlySet<string>, side: Workspace): string[] =>
    own.filter((file) => !others.has(file) && side.textOf(file) !== undefined);
  return [...onlyIn(before, new Set(after), head), ...onlyIn(after, new Set(before), base)];
}

async function diff(baseName: string, headName: string, options: DiffOptions): Promise<void> {
  const { flows, format, now } = options;
  // A revision stands for the same gitops directory as the other side.
  const root = options.root ?? [headName, baseName].find(isDirectory) ?? '.';
  const base = openSide(baseName, root, now);
  const head = openSide(headName, root, now);
  const network = diffAccess(base, head);
  const hasReferences = [base, head].some(({ facts }) => facts.settings.references);
  const references = hasReferences ? diffReferences(base, head) : undefined;
  const breakage =
    flows &&
    findBreakage(await readFlowLogs(flows, [...base.entries, ...head.entries]), base, head, network.lost);
  const comparison = { network, references, breakage, relisted: findRelisted(base, head) };

  const diffs: Diff<unknown>[] = references ? [network, references] : [network];
  const inBase = diffs.flatMap(({ lost }) => lost);
  const inHead = diffs.flatMap(({ gained, changed }) => [...gained, ...changed.map(({ after }) => after)]);
  const entriesOf = (terms: readonly Terms[]): GrantEntry[] => terms.map(({ entry }) => entry);
  noteDoubts(base, entriesOf(inBase));
  noteDoubts(head, entriesOf(inHead));

  if (format === 'json') {
    print(diffJson(comparison, base.display, head.display));
  } else if (format === 'markdown') {
    const unread = unique([...unreadOf(head), ...unreadOf(base)].map(({ file }) => file));
    print(diffMarkdown(comparison, unread));
  } else {
    print(diffText(comparison, coloursFor(process.stdout)));
  }
}
