import type { Command } from 'commander';
import { matchesFilter, type Filter } from '../../access/filter.ts';
import { committedRow, inAuditOrder, type AuditRow } from '../../audit/listing.ts';
import { listLiveGrants } from '../../cluster/live-grants.ts';
import { count } from '../../document/text.ts';
import { CommandError, EXIT } from '../../exit.ts';
import { listCsv, listJson, listTable } from '../../views/list.ts';
import { noteDoubts, noteSlips, openAccess, type OpenAccess } from '../access.ts';
import { connect, withApiGroup } from '../cluster-options.ts';
import {
  apiGroupOption,
  expiringOption,
  formatOption,
  fromOption,
  kubeconfigOption,
  nowOption,
  ROOT_HELP,
  timeoutOption,
  toOption,
} from '../options.ts';
import { coloursFor } from '../terminal.ts';

interface ListOptions extends Filter {
  readonly cluster?: boolean;
  readonly kubeconfig?: string;
  readonly apiGroup?: string;
  readonly timeout: number;
  readonly format: 'table' | 'json' | 'csv';
  readonly now: number;
}

export function addList(program: Command): void {
  program
    .command('list')
    .description("audit the grants: who may call what, until when and why, with each grant's state")
    .argument('[root]', `${ROOT_HELP} (default: ".", or none with --cluster)`)
    .addOption(toOption())
    .addOption(fromOption())
    .addOption(expiringOption())
    .option('--cluster', 'list the live grants, and with a root, mark those that differ from git')
    .addOption(kubeconfigOption())
    .addOption(apiGroupOption())
    .addOption(timeoutOption())
    .addOption(formatOption('table', 'json', 'csv'))
    .addOption(nowOption())
    .addHelpText('after', '\nExample:\n  servicegrant list --to bravo/dispatch --expiring 30d')
    .action(list);
}

async function list(root: string | undefined, options: ListOptions): Promise<void> {
  const { cluster, format, now } = options;
  if (!cluster && (options.kubeconfig ?? options.apiGroup) !== undefined) {
    throw new CommandError('--kubeconfig and --api-group are for live grants: add --cluster', EXIT.usage);
  }
  const access = cluster && root === undefined ? undefined : openAccess(root ?? '.', now);
  const all = cluster ? await readCluster(access, options) : (access?.records ?? []).map(committedRow);

  // A live grant that has drifted out of the filter is just what an audit is looking for.
  const matching = all.filter((row) =>
    [row, row.committed ?? row].some((summary) => matchesFilter(summary, options, now)),
  );
  const rows = inAuditOrder(matching).map((row) => ({ ...row, file: row.file && access?.display(row.file) }));

  if (access)
    noteDoubts(
      access,
      access.records.filter((record) => matchesFilter(record, options, now)),
    );
  if (format === 'json') process.stdout.write(listJson(rows));
  else if (format === 'csv') process.stdout.write(listCsv(rows));
  else process.stdout.write(listTable(rows, now, coloursFor(process.stdout)));
  if (rows.length > 0) return;
  process.stderr.write(`Nothing to list, out of ${count(all.length, 'grant')}.\n`);
  noteSlips(all, options);
}

async function readCluster(access: OpenAccess | undefined, options: ListOptions): Promise<AuditRow[]> {
  return listLiveGrants(
    await connect(options),
    withApiGroup(options, access?.facts.settings),
    access?.records,
  );
}
