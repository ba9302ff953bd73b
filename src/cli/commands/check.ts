import type { Command } from 'commander';
import { check } from '../../audit/check.ts';
import { EXIT } from '../../exit.ts';
import { checkSummary } from '../../views/check.ts';
import { formatGithub, formatJson } from '../../views/findings-machine.ts';
import { formatText } from '../../views/findings-text.ts';
import { formatLines, toLine } from '../../views/lines.ts';
import { formatOption, nowOption, ROOT_HELP } from '../options.ts';
import { openBasePolicies, openPolicies } from '../policy-sources.ts';
import { coloursFor } from '../terminal.ts';
import { openWorkspace } from '../workspace.ts';

interface CheckOptions {
  readonly base?: string;
  readonly policies?: readonly string[];
  readonly strict?: boolean;
  readonly format: 'text' | 'json' | 'github';
  readonly now: number;
}

export function addCheck(program: Command): void {
  program
    .command('check')
    .description('the pull request gate: check every grant, ceiling and dependency')
    .argument('[root]', ROOT_HELP, '.')
    .option(
      '--base <root>',
      'a checkout of the base branch: its rules bind too, and only the change can fail',
    )
    .option(
      '--policies <dir>',
      'also warn of hand-written Cilium policies here that bypass or void grants (repeatable)',
      (path, earlier: string[] | undefined) => [...(earlier ?? []), path],
    )
    .option('--strict', 'fail on warnings too')
    .addOption(formatOption('text', 'json', 'github'))
    .addOption(nowOption())
    .addHelpText('after', '\nExample:\n  servicegrant check . --base ../main --format github')
    .action(runCheck);
}

function runCheck(root: string, { base, policies = [], strict = false, format, now }: CheckOptions): void {
  const head = openWorkspace(root);
  const before = base === undefined ? undefined : openWorkspace(base);
  const policyFiles = openPolicies(policies);
  const result = check({
    head: head.repository,
    base: before?.repository,
    policies: { head: policyFiles, base: before ? openBasePolicies(policies, root, head, before) : [] },
    now,
    strict,
  });
  const { findings } = result;

  for (const line of formatLines(result.notes.map(toLine))) process.stderr.write(`${line}\n`);
  const policyTexts = new Map(policyFiles.map(({ path, text }) => [path, text]));
  const sources = { ...head, textOf: (file: string) => head.textOf(file) ?? policyTexts.get(file) };
  if (format === 'json') process.stdout.write(formatJson(findings, sources));
  else if (format === 'github') process.stdout.write(formatGithub(findings, sources));
  else process.stdout.write(formatText(findings, sources, coloursFor(process.stdout)));

  (format === 'text' ? process.stdout : process.stderr).write(checkSummary(result));
  if (result.failing > 0) process.exitCode = EXIT.refused;
}
