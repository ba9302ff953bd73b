import type { Command } from 'commander';
import { formatService, type ServiceName } from '../../api/service.ts';
import { refusalError, usageError } from '../../base/exit.ts';
import { count } from '../../base/text.ts';
import { once, parseServiceArgument, requireService } from '../../cli/arguments.ts';
import { grantsNamed } from '../../cli/bulk-edit.ts';
import { matcherOf, type GrantFilter } from '../../cli/filter.ts';
import { noteFindings, noteSlips } from '../../cli/notes.ts';
import { addCommand, addFilterOptions, type SharedOptions } from '../../cli/options.ts';
import { formatPair } from '../../cli/output/values.ts';
import { openNetwork, toNetwork } from '../../cli/sources.ts';
import { markRefused, printLines, printLinesAside, printNotes } from '../../cli/terminal.ts';
import { openCheckout, writeFiles } from '../../cli/workspace.ts';
import { hasParties, nameAndFile, type GrantEntry } from '../../grant/entry.ts';
import { load } from '../../repo/workspace.ts';
import { describeAftermath } from './aftermath.ts';
import { deleteGrants } from './revoke.ts';

interface RevokeOptions extends SharedOptions, GrantFilter {
  readonly service?: ServiceName;
}

export function addRevoke(program: Command): void {
  const command = addCommand(program, 'revoke', {
    summary: 'delete the named or filtered grants, and their lines in a kustomization',
    examples: [
      'servicegrant revoke orders-to-intake',
      'servicegrant revoke --service bravo/dispatch/dev/intake --dry-run',
    ],
    notes: 'It matches exact parties. A wider grant, such as one for a whole namespace, is only listed.',
    shared: ['policies', 'workloads', 'dryRun', 'root', 'now'],
  })
    .argument('[name...]', 'the grants to delete (default: all that the filters keep)')
    .option(
      '--service <service>',
      'only calls to or from this team/product/stage/service or namespace/service',
      once(parseServiceArgument),
    );
  addFilterOptions(command).action(revoke);
}

async function revoke(names: string[], options: RevokeOptions): Promise<void> {
  const { to, from, stage, expiring, service, dryRun } = options;
  if (names.length === 0 && (to ?? from ?? stage ?? expiring ?? service) === undefined)
    throw usageError('say which grants: name them, or add a filter such as --service alpha/shop/dev/orders');
  // A ceiling that cannot be read must not hold up a revocation.
  const workspace = load(openCheckout(options.root), options.now);
  const { entries, facts, strays, display } = workspace;
  const retired = service && requireService(service, facts.parties);
  const prefix = retired && formatService(retired).split('/');
  const candidates = names.length > 0 ? grantsNamed(names, entries) : entries;
  const select = (reach: 'exact' | 'wider'): GrantEntry[] => {
    const sides = [{ to: prefix }, { from: prefix }].map((side) => matcherOf(side, facts, reach));
    return candidates
      .filter(matcherOf(options, facts, reach))
      .filter((entry) => sides.some((has) => has(entry)));
  };
  const chosen = new Set(select('exact'));
  const wider = select('wider').filter((entry) => !chosen.has(entry));
  const { writes, deleted, failures } = deleteGrants(chosen, workspace);
  const network = toNetwork(await openNetwork(workspace, options));

  writeFiles(workspace, writes, dryRun);
  printLines(
    deleted.map(
      (entry) => `${nameAndFile(entry, display)}${hasParties(entry) ? `  ${formatPair(entry)}` : ''}`,
    ),
  );
  const { leavesAccess, warnings, notes } = describeAftermath(
    { deleted, wider, retired },
    workspace,
    network,
  );
  printLinesAside(warnings.map((warning) => `warning: ${warning}`));
  printNotes(notes);
  noteFindings(
    workspace,
    workspace.platform.blockers,
    'keeps this from telling what the deletion opens or leaves',
  );
  noteFindings(
    workspace,
    strays.filter(({ reason }) => reason === 'Unreadable'),
    'was not searched',
  );
  if (chosen.size === 0) {
    noteSlips(entries, options);
    if (retired && !facts.parties.servicesOf(retired).includes(retired.service))
      noteSlips(entries, { to: prefix });
    throw refusalError(
      `nothing was revoked: none of the ${count(entries.length, 'grant')} matches. servicegrant list shows them`,
    );
  }
  printLinesAside([
    ...failures.map((failure) => `error: ${failure}`),
    dryRun
      ? `Would revoke ${count(deleted.length, 'grant')}. Nothing was changed.`
      : `Revoked ${count(deleted.length, 'grant')}. ${leavesAccess ? 'Some of the access may remain: read the warnings.' : 'The access ends when this is merged and synced.'}`,
  ]);
  if (failures.length > 0) markRefused();
}
