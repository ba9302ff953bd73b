import { Argument, type Command } from 'commander';
import { ENVIRONMENT_KEYS } from '../../api/service.ts';
import { usageError } from '../../base/exit.ts';
import { parsePrefix } from '../../cli/arguments.ts';
import { addCommand, type SharedOptions } from '../../cli/options.ts';
import { printAside, printLines, printNotes } from '../../cli/terminal.ts';
import { openVersion } from '../../cli/version.ts';
import { haltOn, openWorkspace, writeFiles } from '../../cli/workspace.ts';
import { findCommit } from '../../repo/git/revision.ts';
import { load } from '../../repo/workspace.ts';
import { makeStep } from './move.ts';
import { progressOf, type Move, type Step } from './progress.ts';

const STEPS: Record<Step, { readonly does: string; readonly next: string }> = {
  1: {
    does: 'gives the catalog the new name, beside the former one',
    next: 'Merge it, and wait until the catalog has synced. Then run this command again.',
  },
  2: {
    does: 'writes the new name in the grants, approvals and dependencies',
    next: 'Merge it, and wait until servicegrant doctor finds no difference between git and the cluster. Then run this command again.',
  },
  3: {
    does: 'drops the former name',
    next: 'Check that servicegrant doctor shows no stop of the former name, and merge it. That ends the move.',
  },
};

function ownerArgument(name: string, description: string): Argument {
  const help = `${description}: team/product/stage, or the first parts of that`;
  const form = 'team/product/stage in lower case, such as alpha/shop/prod, or a team alone';
  return new Argument(`<${name}>`, help).argParser((text) => parsePrefix(text, ENVIRONMENT_KEYS, form));
}

export function addMove(program: Command): void {
  addCommand(program, 'move', {
    summary: 'give namespaces a new team, product or stage, with no lost call',
    examples: ['servicegrant move bank/ledger/prod finance/ledger/prod', 'servicegrant move bank finance'],
    notes: 'Each run makes the next of three changes. Merge and sync each before the next run.',
    shared: ['dryRun', 'root', 'now'],
  })
    .addArgument(ownerArgument('from', 'the owner today'))
    .addArgument(ownerArgument('to', 'the new owner'))
    .action((from: string[], to: string[], options: SharedOptions) => move({ from, to }, options));
}

function move(request: Move, { root, now, dryRun }: SharedOptions): void {
  const [from, to] = [request.from.join('/'), request.to.join('/')];
  if (request.from.length !== request.to.length)
    throw usageError(`${from} and ${to} differ in length: write as many parts in both`);
  if (from === to) throw usageError(`${from} is named twice: write the new owner second`);
  const workspace = openWorkspace(root, now);
  const { strays, platform } = workspace;
  const unread = [...platform.partyFaults, ...strays.filter(({ reason }) => reason === 'Unreadable')];
  if (unread.length > 0) throw haltOn(unread, workspace, `what cannot be read may name ${from}`);

  const { step } = progressOf(request, workspace);
  const committed = committedStep(request, root, now);
  if (committed !== undefined && committed < (step ?? Infinity)) {
    printAside(`Step ${committed} of 3 is made, and not committed yet. ${STEPS[committed].next}\n`);
    return;
  }
  const made = makeStep(request, workspace);
  if (step === undefined) {
    printAside(`Nothing to do: ${to} is in the catalog, and nothing is named ${from}.\n`);
    return;
  }
  const paths = writeFiles(workspace, made.writes, dryRun);
  const verbs = made.writes.map(({ text, replaces }) =>
    text === undefined ? 'delete' : replaces === undefined ? 'create' : 'edit',
  );
  printLines(paths.map((path, index) => `${verbs[index]?.padEnd(6)} ${path}`));
  printNotes(made.notes);
  printAside(
    `Step ${step} of 3 ${STEPS[step].does}. ${dryRun ? 'Nothing was changed.' : STEPS[step].next}\n`,
  );
}

/** The step that the last commit has yet to make. A second run must not pile the next one on it. */
function committedStep(request: Move, root: string, now: number): Step | undefined {
  const commit = findCommit('HEAD', root);
  if (typeof commit === 'string') return undefined;
  using version = openVersion(commit.id, root);
  return progressOf(request, load(version, now)).step;
}
