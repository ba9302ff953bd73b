import type { Command } from 'commander';
import type { LocatedFinding } from '../../api/finding.ts';
import { readPolicies } from '../../cilium/read/policies.ts';
import type { SourceFile } from '../../document/source.ts';
import { count } from '../../document/text.ts';
import { EXIT } from '../../exit.ts';
import { checkRepository, type GateFinding } from '../../gate/check.ts';
import { findShadowedGrants } from '../../gate/shadowing.ts';
import { reviewPolicies } from '../../migration/policy-review.ts';
import type { JudgedGrant } from '../../repository/judge.ts';
import type { Platform } from '../../repository/platform.ts';
import { formatGithub, formatJson } from '../../views/findings-machine.ts';
import { formatText } from '../../views/findings-text.ts';
import { formatOption, nowOption, ROOT_HELP } from '../options.ts';
import { formatLines, openBasePolicies, openPolicies, toLine } from '../policy-sources.ts';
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
    .action(check);
}

function check(root: string, { base, policies = [], strict = false, format, now }: CheckOptions): void {
  const head = openWorkspace(root);
  const before = base === undefined ? undefined : openWorkspace(base);
  const policyFiles = openPolicies(policies);
  const { findings, grants } = checkRepository({
    head: head.repository,
    base: before?.repository,
    now,
    review: (judged, platform) => [
      ...findShadowedGrants(judged),
      ...checkPolicies(policyFiles, judged, platform),
    ],
    reviewed: before && { head: policyFiles, base: openBasePolicies(policies, root, head, before) },
  });

  const policyTexts = new Map(policyFiles.map(({ path, text }) => [path, text]));
  const sources = { ...head, textOf: (file: string) => head.textOf(file) ?? policyTexts.get(file) };
  if (format === 'json') process.stdout.write(formatJson(findings, sources));
  else if (format === 'github') process.stdout.write(formatGithub(findings, sources));
  else process.stdout.write(formatText(findings, sources, coloursFor(process.stdout)));

  const failing = findings.filter(
    ({ severity, inherited }) => severity === 'error' || (strict && !inherited),
  );
  (format === 'text' ? process.stdout : process.stderr).write(summarise(findings, grants, failing.length));
  if (failing.length > 0) process.exitCode = EXIT.refused;
}

function checkPolicies(
  files: readonly SourceFile[],
  grants: readonly JudgedGrant[],
  platform: Platform,
): LocatedFinding[] {
  if (files.length === 0) return [];
  const { rules, faults, passedOver } = readPolicies(files, platform.settings.serviceLabel);
  for (const line of formatLines(passedOver.map(toLine))) process.stderr.write(`${line}\n`);
  const unreadable = faults.map((fault) => ({ ...fault, severity: 'warning' as const }));
  return [...unreadable, ...reviewPolicies(rules, grants, platform)];
}

function summarise(findings: readonly GateFinding[], grants: number, failing: number): string {
  const errors = findings.filter(({ severity }) => severity === 'error').length;
  const inherited = findings.filter((finding) => finding.inherited).length;
  const note = inherited > 0 ? ` (${inherited} on what this change does not touch)` : '';
  const verdict = failing > errors ? ` --strict fails on ${count(failing - errors, 'warning')}.` : '';
  return `Checked ${count(grants, 'grant')}: ${count(errors, 'error')}, ${count(findings.length - errors, 'warning')}${note}.${verdict}\n`;
}
