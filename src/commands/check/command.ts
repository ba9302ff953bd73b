import { join } from 'node:path';
import type { Command } from 'commander';
import type { LocatedFinding } from '../../api/finding.ts';
import { DEFAULT_SETTINGS, type Settings } from '../../api/settings.ts';
import { groupBy } from '../../base/collections.ts';
import { usageError } from '../../base/exit.ts';
import { count } from '../../base/text.ts';
import { addCommand, addRootArgument, formatOption, type SharedOptions } from '../../cli/options.ts';
import { formatGithub, formatJson } from '../../cli/output/findings-machine.ts';
import { countBySeverity, formatRemarks, formatText } from '../../cli/output/findings-text.ts';
import { openNetworkFiles, readNetworkFilesIn, unversionedAmong } from '../../cli/sources.ts';
import {
  coloursFor,
  markRefused,
  print,
  printAside,
  printLinesAside,
  printNotes,
} from '../../cli/terminal.ts';
import { openVersion } from '../../cli/version.ts';
import { displayPath, openCheckout } from '../../cli/workspace.ts';
import { checkProposal, readProposal } from '../../repo/gate/gate.ts';
import { readSettingsFiles } from '../../repo/platform.ts';
import type { Checkout, Sources } from '../../repo/workspace.ts';
import { formatSarif } from './sarif.ts';

interface CheckOptions extends SharedOptions {
  readonly base?: string;
  readonly format: 'text' | 'json' | 'github' | 'sarif';
}

export function addCheck(program: Command): void {
  const command = addCommand(program, 'check', {
    summary: 'the pull request gate: check every grant, ceiling and dependency',
    examples: ['servicegrant check --base origin/main --format github'],
    notes: `With --policies it warns of hand-written rules that bypass, void or block grants. With --workloads it
compares the grants with the real pods, Services and routes.`,
    shared: ['policies', 'workloads', 'strict', 'now'],
  });
  addRootArgument(command)
    .option(
      '--base <base>',
      'the base branch, as a git revision or a directory: its rules bind too, and only the change can fail',
    )
    .addOption(formatOption('text', 'json', 'github', 'sarif'))
    .action((_, options: CheckOptions) => runCheck(options));
}

async function runCheck(options: CheckOptions): Promise<void> {
  const { root, base, strict = false, format, now } = options;
  const head = openCheckout(root);
  using before = base === undefined ? undefined : openVersion(base, root);
  const settingsOf = ({ repository }: Checkout): Settings =>
    readSettingsFiles(repository.settings).settings ?? DEFAULT_SETTINGS;
  const files = await openNetworkFiles(options, settingsOf(head), head.directory);
  if (options.workloads && files.workloads.length === 0)
    throw usageError('--workloads names no manifest: name the output of kustomize build or helm template');
  const baseFiles = before && {
    ...readNetworkFilesIn(before, options, settingsOf(before), head.directory),
    shared: unversionedAmong(files, options, before),
  };
  const proposal = readProposal(head, before, now);
  const { findings, accepted, remarks, notes } = checkProposal(proposal, files, baseFiles);
  const failing = findings.filter(
    ({ severity, inherited, isIntended }) => severity === 'error' || (strict && !inherited && !isIntended),
  ).length;

  printLinesAside(formatRemarks(remarks));
  printNotes(notes);
  const texts = new Map([...files.policies, ...files.workloads].map(({ path, text }) => [path, text]));
  const isDeleted = (file: string): boolean =>
    (head.textOf(file) ?? texts.get(file)) === undefined && before?.textOf(file) !== undefined;
  const sources: Sources = {
    display: (file) => (isDeleted(file) ? displayPath(join(head.directory, file)) : head.display(file)),
    textOf: (file) => head.textOf(file) ?? texts.get(file),
  };
  const views = {
    text: () => formatText(findings, sources, coloursFor(process.stdout)),
    json: () => formatJson(findings, sources),
    github: () => formatGithub(findings, sources),
    sarif: () => formatSarif(findings, sources),
  };
  print(views[format]());
  (format === 'text' ? print : printAside)(
    summarise(findings, { grants: proposal.entries.length, failing, accepted: accepted.length }),
  );
  if (failing > 0) markRefused();
}

function summarise(
  findings: readonly LocatedFinding[],
  { grants, failing, accepted }: Record<'grants' | 'failing' | 'accepted', number>,
): string {
  const errors = findings.filter(({ severity }) => severity === 'error').length;
  const withdrawn = new Set(findings.flatMap(({ reason, about }) => (reason === 'Withdraws' ? about : [])));
  const inherited = groupBy(
    findings.filter((each) => each.inherited),
    ({ about }) =>
      about.some((each) => withdrawn.has(each))
        ? 'on grants that this change withdraws'
        : 'on what this change does not touch',
  );
  const note =
    inherited.size > 0
      ? ` (${[...inherited].map(([where, all]) => `${all.length} ${where}`).join(', ')})`
      : '';
  const verdict = failing > errors ? ` --strict fails on ${count(failing - errors, 'warning')}.` : '';
  return `Checked ${count(grants, 'grant')}: ${countBySeverity(findings)}${note}${accepted > 0 ? `, and ${accepted} that the settings accept` : ''}.${verdict}\n`;
}
