import type { Command } from 'commander';
import type { LocatedFinding } from '../../api/finding.ts';
import { usageError } from '../../base/exit.ts';
import { count, printableLines } from '../../base/text.ts';
import {
  addCommand,
  addRootArgument,
  formatOption,
  nowOption,
  policiesOption,
  strictOption,
  workloadsOption,
  type SharedOptions,
} from '../../cli/options.ts';
import { formatGithub, formatJson } from '../../cli/output/findings-machine.ts';
import { formatRemarks, formatText } from '../../cli/output/findings-text.ts';
import { openBaseSources, openPolicies, openSources } from '../../cli/sources.ts';
import { coloursFor, markRefused, print, printAside, printNotes } from '../../cli/terminal.ts';
import { openCheckout, openVersion } from '../../cli/workspace.ts';
import { checkProposal, readProposal } from './gate.ts';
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
  });
  addRootArgument(command)
    .option(
      '--base <base>',
      'the base branch, as a git revision or a directory: its rules bind too, and only the change can fail',
    )
    .addOption(policiesOption())
    .addOption(workloadsOption())
    .addOption(strictOption())
    .addOption(formatOption('text', 'json', 'github', 'sarif'))
    .addOption(nowOption())
    .action((_, options: CheckOptions) => runCheck(options));
}

async function runCheck(options: CheckOptions): Promise<void> {
  const { root, base, strict = false, format, now } = options;
  const head = openCheckout(root);
  using before = base === undefined ? undefined : openVersion(base, root);
  const inBase = (sources: readonly string[] = []) => (before ? openBaseSources(sources, before) : []);
  const policies = { head: await openPolicies(options.policies ?? []), base: inBase(options.policies) };
  const workloads = { head: await openSources(options.workloads ?? []), base: inBase(options.workloads) };
  if (options.workloads && workloads.head.length === 0)
    throw usageError('--workloads names no manifest: name the output of kustomize build or helm template');
  const proposal = readProposal(head, before?.repository, now);
  const { findings, accepted, remarks, notes } = checkProposal(proposal, policies, workloads);
  const failing = findings.filter(
    ({ severity, inherited }) => severity === 'error' || (strict && !inherited),
  ).length;

  printAside(printableLines(formatRemarks(remarks)));
  printNotes(notes);
  const texts = new Map([...policies.head, ...workloads.head].map(({ path, text }) => [path, text]));
  const sources = { ...head, textOf: (file: string) => head.textOf(file) ?? texts.get(file) };
  const views = {
    text: () => formatText(findings, sources, coloursFor(process.stdout)),
    json: () => formatJson(findings, sources),
    github: () => formatGithub(findings, sources),
    sarif: () => formatSarif(findings, sources),
  };
  print(views[format]());
  (format === 'text' ? print : printAside)(
    summarise(findings, { grants: proposal.entries.length, failing, accepted }),
  );
  if (failing > 0) markRefused();
}

function summarise(
  findings: readonly LocatedFinding[],
  { grants, failing, accepted }: Record<'grants' | 'failing' | 'accepted', number>,
): string {
  const errors = findings.filter(({ severity }) => severity === 'error').length;
  const inherited = findings.filter((finding) => finding.inherited).length;
  const note = inherited > 0 ? ` (${inherited} on what this change does not touch)` : '';
  const verdict = failing > errors ? ` --strict fails on ${count(failing - errors, 'warning')}.` : '';
  return `Checked ${count(grants, 'grant')}: ${count(errors, 'error')}, ${count(findings.length - errors, 'warning')}${note}${accepted > 0 ? `, and ${accepted} that the settings accept` : ''}.${verdict}\n`;
}
