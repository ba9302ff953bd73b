import type { Command } from 'commander';
import { DEFAULT_SETTINGS } from '../../api/settings.ts';
import { EXIT } from '../../base/exit.ts';
import { printable } from '../../base/text.ts';
import { noteFindings, unreadOf } from '../../cli/access.ts';
import {
  addClusterOptions,
  connect,
  onSameCluster,
  withApiGroup,
  type ClusterOptions,
} from '../../cli/cluster-options.ts';
import { formatOption, nowOption, ROOT_HELP } from '../../cli/options.ts';
import { formatJson } from '../../cli/output/findings-machine.ts';
import { formatText } from '../../cli/output/findings-text.ts';
import { coloursFor } from '../../cli/terminal.ts';
import { openWorkspace } from '../../cli/workspace.ts';
import type { Sources } from '../../repo/workspace.ts';
import { examineCluster } from './doctor.ts';
import { doctorSummary } from './examine.ts';

interface DoctorOptions extends ClusterOptions {
  readonly removeOrphans?: boolean;
  readonly strict?: boolean;
  readonly format: 'text' | 'json';
  readonly now: number;
}

const NO_FILES: Sources = { display: (file) => file, textOf: () => undefined };

export function addDoctor(program: Command): void {
  const command = program
    .command('doctor')
    .description(
      'check a live cluster: the installation, Cilium, every grant and its policies, and drift from git',
    )
    .argument('[root]', `${ROOT_HELP}, to compare the cluster with (default: none)`)
    .option('--remove-orphans', 'delete the generated objects that no grant gives or owns')
    .option('--strict', 'fail on warnings too');
  addClusterOptions(command)
    .addOption(formatOption('text', 'json'))
    .addOption(nowOption())
    .addHelpText(
      'after',
      '\nIt changes nothing, except with --remove-orphans.\n\nExample:\n  servicegrant doctor . --context prod',
    )
    .action(doctor);
}

async function doctor(root: string | undefined, options: DoctorOptions): Promise<void> {
  const { format, strict = false, now } = options;
  const committed = root === undefined ? undefined : openWorkspace(root, now);
  if (committed) {
    const unread = [...committed.platform.partyFaults, ...unreadOf(committed)];
    noteFindings(committed, unread, 'cannot be compared with the cluster');
  }
  const { apiGroup } = withApiGroup(options, committed?.platform.settings);
  const visit = await examineCluster(await connect(options), { ...options, apiGroup, committed });

  for (const line of [...visit.actions, ...visit.notes.map((note) => `note: ${note}`)])
    process.stderr.write(`${printable(line)}\n`);
  // The commands in a fix name no root, so they need the group that it gave.
  const same = { ...options, apiGroup: apiGroup === DEFAULT_SETTINGS.apiGroup ? options.apiGroup : apiGroup };
  const findings = visit.findings.map((each) => ({ ...each, message: onSameCluster(each.message, same) }));
  const sources = committed ?? NO_FILES;
  if (format === 'json') process.stdout.write(formatJson(findings, sources));
  else process.stdout.write(formatText(findings, sources, coloursFor(process.stdout)));
  (format === 'text' ? process.stdout : process.stderr).write(doctorSummary(visit, committed !== undefined));
  if (visit.findings.some(({ severity }) => strict || severity === 'error')) process.exitCode = EXIT.refused;
}
