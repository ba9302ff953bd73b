import type { Command } from 'commander';
import { DEFAULT_SETTINGS } from '../../api/settings.ts';
import { printableLines } from '../../base/text.ts';
import {
  addClusterOptions,
  connect,
  onSameCluster,
  withApiGroup,
  type ClusterOptions,
} from '../../cli/cluster-options.ts';
import { noteFindings, unreadOf } from '../../cli/notes.ts';
import { addCommand, addRootArgument, formatOption, type SharedOptions } from '../../cli/options.ts';
import { formatJson } from '../../cli/output/findings-machine.ts';
import { formatText } from '../../cli/output/findings-text.ts';
import { coloursFor, markRefused, print, printAside, printNotes } from '../../cli/terminal.ts';
import { openWorkspace } from '../../cli/workspace.ts';
import type { Sources } from '../../repo/workspace.ts';
import { doctorSummary, examineCluster } from './examine.ts';

interface DoctorOptions extends Omit<SharedOptions, 'root'>, ClusterOptions {
  readonly root?: string;
  readonly removeOrphans?: boolean;
  readonly format: 'text' | 'json';
}

const NO_FILES: Sources = { display: (file) => file, textOf: () => undefined };

export function addDoctor(program: Command): void {
  const command = addCommand(program, 'doctor', {
    summary:
      'check a live cluster: the installation, Cilium, every grant and its policies, and drift from git',
    examples: ['servicegrant doctor --root . --context prod'],
    notes: 'It changes nothing, except with --remove-orphans.',
    shared: ['strict', 'now'],
  });
  addRootArgument(command, 'to compare the cluster with; default: none').option(
    '--remove-orphans',
    'delete the generated objects that no grant gives or owns',
  );
  addClusterOptions(command)
    .addOption(formatOption('text', 'json'))
    .action((_, options: DoctorOptions) => doctor(options));
}

async function doctor(options: DoctorOptions): Promise<void> {
  const { root, format, strict = false, now } = options;
  const committed = root === undefined ? undefined : openWorkspace(root, now);
  if (committed) {
    const unread = [...committed.platform.partyFaults, ...unreadOf(committed)];
    noteFindings(committed, unread, 'cannot be compared with the cluster');
  }
  const { apiGroup } = withApiGroup(options, committed?.platform.settings);
  const result = await examineCluster(await connect(options), {
    ...options,
    apiGroup,
    committed,
    clock: Date.now(),
  });

  printAside(printableLines(result.actions));
  printNotes(result.notes);
  // The commands in a fix name no root, so they need the group that it gave.
  const same = { ...options, apiGroup: apiGroup === DEFAULT_SETTINGS.apiGroup ? options.apiGroup : apiGroup };
  const findings = result.findings.map((each) => ({ ...each, message: onSameCluster(each.message, same) }));
  const sources = committed ?? NO_FILES;
  if (format === 'json') print(formatJson(findings, sources));
  else print(formatText(findings, sources, coloursFor(process.stdout)));
  (format === 'text' ? print : printAside)(doctorSummary(result, committed !== undefined));
  if (result.findings.some(({ severity }) => strict || severity === 'error')) markRefused();
}
