import type { Command } from 'commander';
import { DEFAULT_SETTINGS } from '../../api/settings.ts';
import { EXIT } from '../../base/exit.ts';
import { count, printable } from '../../base/text.ts';
import { noteDoubts, noteSlips } from '../../cli/access.ts';
import {
  addClusterOptions,
  connect,
  refuseUnusedClusterOptions,
  withApiGroup,
  type ClusterOptions,
} from '../../cli/cluster-options.ts';
import { matcherOf, type GrantFilter } from '../../cli/filter.ts';
import { addFilterOptions, formatOption, nowOption, ROOT_HELP } from '../../cli/options.ts';
import { coloursFor } from '../../cli/terminal.ts';
import { openWorkspace } from '../../cli/workspace.ts';
import { committedRow, compareWithGit, liveRow, type AuditRow } from '../../cluster/drift.ts';
import { listGrants, listStops } from '../../cluster/requests.ts';
import { stopInForce } from '../../cluster/stops.ts';
import { inAuditOrder } from '../../grant/entry.ts';
import { standaloneFacts } from '../../grant/facts.ts';
import type { Workspace } from '../../repo/workspace.ts';
import { listCsv, listJson } from './records.ts';
import { listTable } from './table.ts';

interface ListOptions extends GrantFilter, ClusterOptions {
  readonly exitCode?: boolean;
  readonly cluster?: boolean;
  readonly format: 'table' | 'json' | 'csv';
  readonly now: number;
}

export function addList(program: Command): void {
  const command = program
    .command('list')
    .description("audit the grants: who may call what, until when and why, with each grant's state")
    .argument('[root]', `${ROOT_HELP} (default: ".", or none with --cluster)`);
  addFilterOptions(command)
    .option('--exit-code', 'exit with 1 when anything is listed, as for a scheduled check of --expiring')
    .option('--cluster', 'list the live grants, and with a root, mark those that differ from git');
  addClusterOptions(command)
    .addOption(formatOption('table', 'json', 'csv'))
    .addOption(nowOption())
    .addHelpText('after', '\nExample:\n  servicegrant list --to bravo/dispatch --expiring 30d')
    .action(list);
}

async function list(root: string | undefined, options: ListOptions): Promise<void> {
  const { cluster, format, now } = options;
  refuseUnusedClusterOptions(options);
  const access = cluster && root === undefined ? undefined : openWorkspace(root ?? '.', now);
  const all = cluster ? await readCluster(access, options) : (access?.entries ?? []).map(committedRow);

  const matches = matcherOf(options, access?.facts ?? standaloneFacts(DEFAULT_SETTINGS, now));
  // A live grant that has drifted out of the filter is just what an audit is looking for.
  const matching = all.filter((row) => matches(row) || (row.committed && matches(row.committed)));
  const rows = inAuditOrder(matching).map((row) => ({ ...row, file: row.file && access?.display(row.file) }));

  if (access) noteDoubts(access, access.entries.filter(matches));
  if (format === 'json') process.stdout.write(listJson(rows));
  else if (format === 'csv') process.stdout.write(listCsv(rows));
  else process.stdout.write(listTable(rows, now, coloursFor(process.stdout), process.stdout.columns));
  if (rows.length > 0 && options.exitCode) process.exitCode = EXIT.refused;
  if (rows.length > 0) return;
  process.stderr.write(`Nothing to list, out of ${count(all.length, 'grant')}.\n`);
  noteSlips(all, options);
  if (!access && [options.to, options.from].some((prefix) => prefix?.length === 2))
    process.stderr.write(
      'note: namespace/service was read by the default template: name a root to use yours\n',
    );
}

async function readCluster(access: Workspace | undefined, options: ListOptions): Promise<AuditRow[]> {
  const cluster = await connect(options);
  const settings = withApiGroup(options, access?.facts.settings);
  const [live, { stops, notes }] = await Promise.all([
    listGrants(cluster, settings.apiGroup),
    listStops(cluster, settings.apiGroup),
  ]);
  for (const note of [...stops.map(stopInForce), ...notes])
    process.stderr.write(`note: ${printable(note)}\n`);
  return access
    ? compareWithGit(live, access.entries, settings)
    : live.map((each) => liveRow(each, settings));
}
