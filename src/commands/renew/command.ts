import type { Command } from 'commander';
import { usageError } from '../../base/exit.ts';
import type { Expiry } from '../../cli/arguments.ts';
import { finishBulkEdit, grantsNamed } from '../../cli/bulk-edit.ts';
import { matcherOf, type GrantFilter } from '../../cli/filter.ts';
import { noteFindings, noteSlips, unreadOf } from '../../cli/notes.ts';
import { addCommand, addFilterOptions, expiresOption, type SharedOptions } from '../../cli/options.ts';
import { openNetwork, toNetwork } from '../../cli/sources.ts';
import { printNotes } from '../../cli/terminal.ts';
import { openWorkspace } from '../../cli/workspace.ts';
import { isExpired } from '../../grant/rules/expiry.ts';
import { renewGrants } from './renew.ts';

interface RenewOptions extends SharedOptions, GrantFilter {
  readonly expires: Expiry;
  readonly shorten?: boolean;
}

export function addRenew(program: Command): void {
  const command = addCommand(program, 'renew', {
    summary: 'move expiresAt on the named or filtered grants, and change nothing else',
    examples: ['servicegrant renew --to bravo --expiring 30d --expires 90d'],
    shared: ['workloads', 'dryRun', 'root', 'now'],
  })
    .argument('[name...]', 'the grants to renew (default: all that the filters keep)')
    .addOption(expiresOption('required').makeOptionMandatory());
  addFilterOptions(command)
    .option('--shorten', 'also bring a later expiry forward, and add one to a grant that has none')
    .action(renew);
}

async function renew(names: string[], options: RenewOptions): Promise<void> {
  const { to, from, stage, expiring, shorten, dryRun, now } = options;
  if (names.length === 0 && (to ?? from ?? stage ?? expiring) === undefined)
    throw usageError('say which grants: name them, or add a filter such as --expiring 30d');
  const expiresAt = options.expires(now);
  if (isExpired(Date.parse(expiresAt), now))
    throw usageError(`--expires ${expiresAt} has passed: write a later time, such as 90d`);

  const workspace = openWorkspace(options.root, now);
  const { entries, facts } = workspace;
  const chosen = (names.length > 0 ? grantsNamed(names, entries) : entries).filter(matcherOf(options, facts));
  const request = { expiresAt, shorten, areNamed: names.length > 0 };
  const renewal = renewGrants(chosen, request, workspace, toNetwork(await openNetwork(workspace, options)));
  printNotes(renewal.overridden);
  noteFindings(workspace, unreadOf(workspace), 'was not renewed');
  noteFindings(workspace, renewal.warnings, 'gets a warning once renewed');
  if (chosen.length === 0) noteSlips(entries, options);
  finishBulkEdit('renew', workspace, renewal, dryRun);
}
