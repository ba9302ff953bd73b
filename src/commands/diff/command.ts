import type { Command } from 'commander';
import { DEFAULT_SETTINGS } from '../../api/settings.ts';
import { unique, uniqueBy } from '../../base/collections.ts';
import { readFlowLogs } from '../../cli/flow-logs.ts';
import { noteDoubts, notePolicies, unreadOf } from '../../cli/notes.ts';
import { addCommand, formatOption, rootOption, type SharedOptions } from '../../cli/options.ts';
import {
  isUnversioned,
  openNetworkFiles,
  readNetworkFilesIn,
  refuseEmpty,
  type SourceOptions,
} from '../../cli/sources.ts';
import { coloursFor, print } from '../../cli/terminal.ts';
import { openVersion, type Version } from '../../cli/version.ts';
import { findGitopsDirectory, requireWorkspace } from '../../cli/workspace.ts';
import type { GrantEntry } from '../../grant/entry.ts';
import { readFile } from '../../repo/files/read-file.ts';
import { isDirectory } from '../../repo/files/walk.ts';
import { readSideNetwork, SOURCE_KINDS } from '../../repo/network-files.ts';
import type { Diff, Terms } from './changes.ts';
import { compare } from './compare.ts';
import { diffJson } from './json.ts';
import { diffMarkdown } from './markdown.ts';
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
    notes: `It first shows the pods that come under default deny or leave it, and the calls that the change cuts:
with --flows, the logged ones too. It exits with 0 whether or not access changed.`,
    shared: ['flows', 'policies', 'workloads', 'now'],
  })
    .argument('<base>', 'the gitops directory before the change, or a git revision')
    .argument('<head>', 'the gitops directory after it, or a git revision')
    .addOption(rootOption('for a side that is a revision; default: the other side, or else "."'))
    .addOption(formatOption('text', 'markdown', 'json'))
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

/** Both sides, each with its own version of the other policies and the workloads. */
async function openSides(names: readonly [string, string], options: DiffOptions) {
  // A revision stands for the same gitops directory as the other side.
  const root = options.root ?? names.findLast(isDirectory) ?? '.';
  using before = openVersion(names[0], root);
  using after = openVersion(names[1], root);
  const directory = findGitopsDirectory(root) ?? root;
  const isShared = (source: string): boolean => [before, after].some((each) => isUnversioned(source, each));
  const sources = (shared: boolean): SourceOptions =>
    Object.fromEntries(
      SOURCE_KINDS.map((kind) => [kind, options[kind]?.filter((each) => isShared(each) === shared)]),
    );
  const [unversioned, versioned] = [sources(true), sources(false)];
  const shared = await openNetworkFiles(unversioned, DEFAULT_SETTINGS, directory);

  const open = (version: Version) => {
    const workspace = requireWorkspace(version, options.now);
    const own = readNetworkFilesIn(version, versioned, workspace.facts.settings, directory);
    const side = readSideNetwork(workspace, own, shared);
    const builders = uniqueBy(
      own.workloads.flatMap(({ builtBy = [] }) => builtBy),
      ({ location }) => location,
    );
    const workloadFiles = [
      ...own.workloads,
      ...builders.map(({ location, path }) => readFile(location, path)),
    ];
    return { ...workspace, ...side, byGrants: side.network.byGrantsAlone(), workloadFiles };
  };
  const [base, head] = [open(before), open(after)];
  refuseEmpty(head.policies, versioned);
  return { base, head, unversioned: unversioned.policies ?? [] };
}

async function diff(baseName: string, headName: string, options: DiffOptions): Promise<void> {
  const { flows, format } = options;
  const { base, head, unversioned } = await openSides([baseName, headName], options);
  const traffic =
    flows && (await readFlowLogs(flows, { ...head, entries: [...base.entries, ...head.entries] }));
  const comparison = compare(base, head, unversioned, traffic);

  const { network, references } = comparison;
  const diffs: Diff<unknown>[] = references ? [network, references] : [network];
  const inBase = diffs.flatMap(({ lost }) => lost);
  const inHead = diffs.flatMap(({ gained, changed }) => [...gained, ...changed.map(({ after }) => after)]);
  const entriesOf = (terms: readonly Terms[]): GrantEntry[] => terms.map(({ entry }) => entry);
  noteDoubts(base, entriesOf(inBase));
  noteDoubts(head, entriesOf(inHead));
  notePolicies(head.network);

  if (format === 'json') {
    print(diffJson(comparison, base.display, head.display));
  } else if (format === 'markdown') {
    const unread = unique([...unreadOf(head), ...unreadOf(base)].map(({ file }) => file));
    print(diffMarkdown(comparison, unread));
  } else {
    print(diffText(comparison, coloursFor(process.stdout)));
  }
}
