import type { Command } from 'commander';
import { CILIUM_POLICIES, NAMESPACES } from '../../api/kinds.ts';
import { DEFAULT_SETTINGS } from '../../api/settings.ts';
import { count } from '../../base/text.ts';
import { addOptionalCluster, connect, withApiGroup, type ClusterOptions } from '../../cli/cluster-options.ts';
import { matcherOf, type GrantFilter } from '../../cli/filter.ts';
import { noteDoubts, noteSlips } from '../../cli/notes.ts';
import { addCommand, addFilterOptions, addRootArgument, formatOption } from '../../cli/options.ts';
import { namesPolicies, openNetwork, toNetwork, type SourceOptions } from '../../cli/sources.ts';
import { coloursFor, markRefused, print, printAside, printNotes } from '../../cli/terminal.ts';
import { openWorkspace } from '../../cli/workspace.ts';
import type { Cluster } from '../../cluster/client.ts';
import { committedRow, compareWithGit, liveRow, type AuditRow } from '../../cluster/drift.ts';
import { enforcedPolicies, liveNetwork } from '../../cluster/enforced.ts';
import { readGeneratedObject, type GeneratedObject } from '../../cluster/generated.ts';
import { liveFiles } from '../../cluster/object.ts';
import { listGrants, listRunningPods, listStops, readEnforcement, tryRead } from '../../cluster/requests.ts';
import { stopInForce } from '../../cluster/stops.ts';
import { inAuditOrder, isAccepted } from '../../grant/entry.ts';
import { standaloneFacts } from '../../grant/facts.ts';
import { isOutside } from '../../grant/parties/party.ts';
import { isEnforced, restricts } from '../../network/enforcement.ts';
import { readPolicies } from '../../network/policies/read.ts';
import type { Workspace } from '../../repo/workspace.ts';
import { listCsv, listJson } from './records.ts';
import { listTable } from './table.ts';

interface ListOptions extends GrantFilter, ClusterOptions, SourceOptions {
  readonly root?: string;
  readonly exitCode?: boolean;
  readonly format: 'table' | 'json' | 'csv';
  readonly now: number;
}

export function addList(program: Command): void {
  const command = addCommand(program, 'list', {
    summary: "audit the grants: who may call what, until when and why, with each grant's state",
    examples: ['servicegrant list --to bravo/dispatch --expiring 30d'],
    shared: ['policies', 'now'],
  });
  addFilterOptions(addRootArgument(command, 'default: ".", or none with --cluster')).option(
    '--exit-code',
    'exit with 1 when anything is listed, as for a scheduled check of --expiring',
  );
  addOptionalCluster(command, 'list the live grants, and with a root, mark those that differ from git')
    .addOption(formatOption('table', 'json', 'csv'))
    .action((_, options: ListOptions) => list(options));
}

async function list(options: ListOptions): Promise<void> {
  const { root, cluster, format, now } = options;
  const workspace = cluster && root === undefined ? undefined : openWorkspace(root ?? '.', now);
  const all = cluster
    ? await readCluster(workspace, options)
    : workspace
      ? await readCommitted(workspace, options)
      : [];

  const matches = matcherOf(options, workspace?.facts ?? standaloneFacts(DEFAULT_SETTINGS, now));
  // A live grant that has drifted out of the filter is just what an audit is looking for.
  const matching = all.filter((row) => matches(row) || (row.committed && matches(row.committed)));
  const rows = inAuditOrder(matching).map((row) => ({
    ...row,
    file: row.file && workspace?.display(row.file),
  }));

  if (workspace) noteDoubts(workspace, workspace.entries.filter(matches));
  const unseen = rows.filter(({ isEnforced }) => isEnforced === null).length;
  if (unseen > 0)
    printNotes([
      `${count(unseen, 'grant')} may not be enforced: nothing here shows that the target has a default deny, or the caller of one that is outside`,
    ]);
  if (format === 'json') print(listJson(rows));
  else if (format === 'csv') print(listCsv(rows));
  else print(listTable(rows, now, coloursFor(process.stdout), process.stdout.columns));
  if (rows.length > 0 && options.exitCode) markRefused();
  if (rows.length > 0) return;
  printAside(`Nothing to list, out of ${count(all.length, 'grant')}.\n`);
  noteSlips(all, options);
  if (!workspace && [options.to, options.from].some((prefix) => prefix?.length === 2))
    printNotes(['namespace/service was read by the default template: name a root to use yours']);
}

async function readCommitted(workspace: Workspace, options: ListOptions): Promise<AuditRow[]> {
  const { entries, facts } = workspace;
  const leaves = entries.some(({ target }) => target && isOutside(target));
  const hasPolicies = namesPolicies(options, facts.settings);
  if (facts.settings.isolation === 'Grant' && !leaves && !hasPolicies) return entries.map(committedRow);
  const network = toNetwork(await openNetwork(workspace, options));
  return entries.map((entry) => ({
    ...committedRow(entry),
    isEnforced: isAccepted(entry) ? (isEnforced(network, entry.grant) ?? null) : undefined,
  }));
}

async function readCluster(workspace: Workspace | undefined, options: ListOptions): Promise<AuditRow[]> {
  const cluster = await connect(options);
  const settings = withApiGroup(options, workspace?.facts.settings);
  const [live, { stops, notes }, enforced] = await Promise.all([
    listGrants(cluster, settings.apiGroup),
    listStops(cluster, settings.apiGroup),
    readEnforcedGrants(cluster),
  ]);
  printNotes([...stops.map(stopInForce), ...notes]);
  const rows = workspace
    ? compareWithGit(live, workspace.entries, settings)
    : live.map((each) => liveRow(each, settings));
  return rows.map((row) => ({ ...row, isEnforced: enforced.get(row.name) }));
}

/** By name, for the grants whose live policies only add, and any other that is not enforced. */
async function readEnforcedGrants(cluster: Cluster): Promise<Map<string | undefined, boolean | null>> {
  const policies = await tryRead(cluster.list(CILIUM_POLICIES, {}, readGeneratedObject));
  const halves = policies.items.filter(({ guarded, grantName }) => guarded && grantName !== undefined);
  if (halves.length === 0) return new Map();
  const enforced = enforcedPolicies(
    await readEnforcement(cluster),
    policies,
    await tryRead(cluster.list(NAMESPACES)),
  );
  const network = liveNetwork(enforced, (await tryRead(listRunningPods(cluster))).items);
  const hasEffect = (half: GeneratedObject): boolean | null => {
    const { rules } = readPolicies(liveFiles([half]));
    const answers = rules.map((rule) => restricts(network, rule.direction, rule, [rule.ports]));
    return answers.includes(true) || (enforced.failure || answers.includes(undefined) ? null : false);
  };
  return new Map(
    halves.flatMap((half) => {
      const answer = hasEffect(half);
      return half.isAdditive || answer === false ? [[half.grantName, answer]] : [];
    }),
  );
}
