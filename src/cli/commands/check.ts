import type { Command } from 'commander';
import { check } from '../../audit/check.ts';
import { EXIT } from '../../exit.ts';
import { RELEASE } from '../../release.ts';
import { checkSummary } from '../../views/check.ts';
import { formatGithub, formatJson } from '../../views/findings-machine.ts';
import { formatSarif } from '../../views/findings-sarif.ts';
import { formatText } from '../../views/findings-text.ts';
import { formatLines, toLine } from '../../views/lines.ts';
import { repeated } from '../arguments.ts';
import { formatOption, nowOption, ROOT_HELP } from '../options.ts';
import { openBaseSources, openSources, SOURCE_HELP } from '../sources.ts';
import { coloursFor } from '../terminal.ts';
import { openVersion, openWorkspace } from '../workspace.ts';

interface CheckOptions {
  readonly base?: string;
  readonly policies?: readonly string[];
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
    .option('--strict', 'fail on warnings too')
    .addOption(formatOption('text', 'json', 'github', 'sarif'))
    .addOption(nowOption())
    .addHelpText('after', '\nExample:\n  servicegrant check . --base origin/main --format github')
    .action(runCheck);
}

async function runCheck(
  root: string,
  { base, policies = [], strict = false, format, now }: CheckOptions,
): Promise<void> {
  const head = openWorkspace(root);
  using before = base === undefined ? undefined : openVersion(base, root);
  const policyFiles = await openSources(policies);
  const result = check({
    head: head.repository,
    base: before?.repository,
    policies: { head: policyFiles, base: before ? openBaseSources(policies, root, head, before) : [] },
    now,
    strict,
  });
  const { findings } = result;

  for (const line of formatLines(result.notes.map(toLine))) process.stderr.write(`${line}\n`);
  const policyTexts = new Map(policyFiles.map(({ path, text }) => [path, text]));
  const sources = { ...head, textOf: (file: string) => head.textOf(file) ?? policyTexts.get(file) };
  if (format === 'json') process.stdout.write(formatJson(findings, sources));
  else if (format === 'github') process.stdout.write(formatGithub(findings, sources));
  else if (format === 'sarif') process.stdout.write(formatSarif(findings, sources, RELEASE));
  else process.stdout.write(formatText(findings, sources, coloursFor(process.stdout)));

  (format === 'text' ? process.stdout : process.stderr).write(checkSummary(result));
  if (result.failing > 0) process.exitCode = EXIT.refused;
}
