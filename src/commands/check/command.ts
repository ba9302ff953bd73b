import type { Command } from 'commander';
import { CommandError, EXIT } from '../../base/exit.ts';
import { RELEASE } from '../../base/release.ts';
import { printable } from '../../base/text.ts';
import { repeated } from '../../cli/arguments.ts';
import { formatOption, nowOption, ROOT_HELP } from '../../cli/options.ts';
import { formatGithub, formatJson } from '../../cli/output/findings-machine.ts';
import { formatText } from '../../cli/output/findings-text.ts';
import { formatLines, toLine } from '../../cli/output/lines.ts';
import { openBaseSources, openSources, SOURCE_HELP } from '../../cli/sources.ts';
import { coloursFor } from '../../cli/terminal.ts';
import { openVersion, openCheckout } from '../../cli/workspace.ts';
import { check, type BothSides } from './check.ts';
import { formatSarif } from './sarif.ts';
import { checkSummary } from './summary.ts';

interface CheckOptions {
  readonly base?: string;
  readonly policies?: readonly string[];
  readonly workloads?: readonly string[];
  readonly strict?: boolean;
  readonly format: 'text' | 'json' | 'github' | 'sarif';
  readonly now: number;
}

export function addCheck(program: Command): void {
  program
    .command('check')
    .description('the pull request gate: check every grant, ceiling and dependency')
    .argument('[root]', ROOT_HELP, '.')
    .option(
      '--base <base>',
      'the base branch, as a git revision or a directory: its rules bind too, and only the change can fail',
    )
    .option(
      '--policies <source>',
      `also warn of hand-written network policies that bypass, void or block grants: ${SOURCE_HELP} (repeatable)`,
      repeated,
    )
    .option(
      '--workloads <source>',
      `also compare the grants with the real workloads, Services and routes: ${SOURCE_HELP} (repeatable)`,
      repeated,
    )
    .option('--strict', 'fail on warnings too')
    .addOption(formatOption('text', 'json', 'github', 'sarif'))
    .addOption(nowOption())
    .addHelpText('after', '\nExample:\n  servicegrant check . --base origin/main --format github')
    .action(runCheck);
}

async function runCheck(root: string, options: CheckOptions): Promise<void> {
  const { base, strict = false, format, now } = options;
  const head = openCheckout(root);
  using before = base === undefined ? undefined : openVersion(base, root);
  const openBothSides = async (sources: readonly string[] = []): Promise<BothSides> => ({
    head: await openSources(sources),
    base: before ? openBaseSources(sources, before) : [],
  });
  const policies = await openBothSides(options.policies);
  const workloads = await openBothSides(options.workloads);
  if (options.workloads && workloads.head.length === 0)
    throw new CommandError(
      '--workloads names no manifest: name the output of kustomize build or helm template',
      EXIT.usage,
    );
  const result = check({ head, base: before?.repository, policies, workloads, now, strict });

  const notes = [
    ...formatLines(result.remarks.map(toLine)),
    ...result.notes.map((note) => `note: ${printable(note)}`),
  ];
  process.stderr.write(notes.map((line) => `${line}\n`).join(''));
  const texts = new Map([...policies.head, ...workloads.head].map(({ path, text }) => [path, text]));
  const sources = { ...head, textOf: (file: string) => head.textOf(file) ?? texts.get(file) };
  const views = {
    text: () => formatText(result.findings, sources, coloursFor(process.stdout)),
    json: () => formatJson(result.findings, sources),
    github: () => formatGithub(result.findings, sources),
    sarif: () => formatSarif(result.findings, sources, RELEASE),
  };
  process.stdout.write(views[format]());
  (format === 'text' ? process.stdout : process.stderr).write(checkSummary(result));
  if (result.failing > 0) process.exitCode = EXIT.refused;
}
