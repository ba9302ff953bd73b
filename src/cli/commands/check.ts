import type { Command } from 'commander';
import { findShadowedGrants } from '../../access/shadowing.ts';
import { count } from '../../api/text.ts';
import { checkRepository, type GateFinding } from '../../rules/gate/check.ts';
import { EXIT } from '../exit.ts';
import { formatGithub, formatJson } from '../findings-machine.ts';
import { formatText } from '../findings-text.ts';
import { formatOption, nowOption, ROOT_HELP } from '../options.ts';
import { coloursFor } from '../terminal.ts';
import { openWorkspace } from '../workspace.ts';

interface CheckOptions {
  readonly base?: string;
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
    .option('--strict', 'fail on warnings too')
    .addOption(formatOption('text', 'json', 'github'))
    .addOption(nowOption())
    .addHelpText('after', '\nExample:\n  servicegrant check . --base ../main --format github')
    .action(check);
}

function check(root: string, { base, strict = false, format, now }: CheckOptions): void {
  const head = openWorkspace(root);
  const { findings, grants } = checkRepository({
    head: head.repository,
    base: base === undefined ? undefined : openWorkspace(base).repository,
    now,
    review: findShadowedGrants,
  });

  if (format === 'json') process.stdout.write(formatJson(findings, head));
  else if (format === 'github') process.stdout.write(formatGithub(findings, head));
  else process.stdout.write(formatText(findings, head, coloursFor(process.stdout)));
  (format === 'text' ? process.stdout : process.stderr).write(summarise(findings, grants));

  const fails = ({ severity, inherited }: GateFinding): boolean =>
    severity === 'error' || (strict && !inherited);
  if (findings.some(fails)) process.exitCode = EXIT.refused;
}

function summarise(findings: readonly GateFinding[], grants: number): string {
  const errors = findings.filter(({ severity }) => severity === 'error').length;
  const inherited = findings.filter((finding) => finding.inherited).length;
  const note = inherited > 0 ? ` (${inherited} on what this change does not touch)` : '';
  return `Checked ${count(grants, 'grant')}: ${count(errors, 'error')}, ${count(findings.length - errors, 'warning')}${note}.\n`;
}
