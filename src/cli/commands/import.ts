import { join, posix } from 'node:path';
import type { Command } from 'commander';
import type { LocatedFinding } from '../../api/finding.ts';
import { grantText } from '../../api/grant-text.ts';
import { isName } from '../../api/service.ts';
import { readPolicies, type Policies } from '../../cilium/read/policies.ts';
import { unreadable } from '../../document/decode.ts';
import { documentsOf, type SourceFile } from '../../document/source.ts';
import { count, printable } from '../../document/text.ts';
import { textAt } from '../../document/value.ts';
import { CommandError, EXIT } from '../../exit.ts';
import { createGrantFile } from '../../gitops/create-file.ts';
import type { PolicyFile } from '../../gitops/policy-files.ts';
import { planImport, type ImportPlan } from '../../migration/import-grants.ts';
import { grantFile } from '../../parties/naming.ts';
import { acceptedAmong, judgeFiles } from '../../repository/judge.ts';
import { factsOf } from '../../repository/platform.ts';
import { formatInstant } from '../../schema/instant.ts';
import { messageWithField } from '../../views/findings-text.ts';
import { once, parseExpiry, refuseArgument, type Expiry } from '../arguments.ts';
import { nowOption, ROOT_HELP } from '../options.ts';
import { formatLines, openPolicies, toLine } from '../policy-sources.ts';
import { displayPath, openWorkspace, requirePlatform } from '../workspace.ts';

const QUERY_NOTE =
  'A route allows any query string, where a hand-written path such as /shipments rejects /shipments?dry=1.';

interface ImportOptions {
  readonly out: string;
  readonly namespace?: string;
  readonly expires?: Expiry;
  readonly dryRun?: boolean;
  readonly now: number;
}

export function addImport(program: Command): void {
  program
    .command('import')
    .description('write grants for what pairs of hand-written CiliumNetworkPolicies allow')
    .argument('<dir...>', "directories or files that hold both teams' policies")
    .requiredOption('--out <root>', `where the environments are and the grants go: ${ROOT_HELP}`)
    .option(
      '--namespace <name>',
      'for policies that get none from their file or a kustomization',
      parseNamespace,
    )
    .option(
      '--expires <when>',
      "the new grants' expiry: a duration such as 90d, a date, or a time",
      once(parseExpiry),
    )
    .option('--dry-run', 'report, and write nothing')
    .addOption(nowOption())
    .addHelpText(
      'after',
      '\nExit status: 0 when every cross-team rule is carried over, 1 when some is not.\n\nExample:\n  servicegrant import ../shop/policies ../dispatch/policies --out gitops',
    )
    .action(importPolicies);
}

function parseNamespace(text: string): string {
  return isName(text) ? text : refuseArgument('a namespace, such as alpha-shop-dev');
}

function importPolicies(
  paths: string[],
  { out, namespace, expires, dryRun = false, now }: ImportOptions,
): void {
  const workspace = openWorkspace(out);
  const files = openPolicies(paths, namespace).map(refuseIfUnlisted);
  const platform = requirePlatform(workspace);
  const policies = readPolicies(files, platform.settings.serviceLabel);
  requireDenyRules(files, policies.faults);

  const { grants: grantFiles } = workspace.repository;
  const plan = planImport({
    rules: policies.rules,
    platform,
    now,
    expiresAt: expires && Date.parse(expires(now)),
    existing: acceptedAmong(judgeFiles(grantFiles, factsOf(platform, now)).grants),
    usedNames: [
      ...documentsOf(grantFiles).flatMap(({ value }) => textAt(value, 'metadata', 'name') ?? []),
      ...grantFiles.map(({ path }) => posix.parse(path).name),
    ],
  });

  for (const { name, spec } of plan.grants) {
    const file = grantFile(spec.target.team, name);
    if (!dryRun) createGrantFile(workspace, file, grantText(platform.settings.apiGroup, name, spec));
    process.stdout.write(`${printable(displayPath(join(workspace.directory, file)))}\n`);
  }
  process.stderr.write(report(plan, policies, dryRun));
  if (plan.left.length + policies.faults.length > 0) process.exitCode = EXIT.refused;
}

/** A grant made from a policy that was never applied would open what is closed today. */
function refuseIfUnlisted(file: PolicyFile): SourceFile {
  if (!file.isUnlisted) return file;
  const message =
    'its kustomization does not list this file, so it may not be live: list it, name it as an argument, or delete it';
  return { ...file, documents: [], faults: [unreadable(1, message)] };
}

/** An allow that cannot be read costs one grant, but a deny that cannot be read casts doubt on all. */
function requireDenyRules(files: readonly SourceFile[], faults: readonly LocatedFinding[]): void {
  const denying = new Set(files.filter(({ text }) => /gressDeny/i.test(text)).map(({ path }) => path));
  const blockers = faults.filter(({ file }) => denying.has(file));
  if (blockers.length === 0) return;
  process.stderr.write(section('Cannot be read', formatLines(blockers.map(withField))));
  throw new CommandError(
    'nothing was written, because these files have deny rules: correct them first',
    EXIT.refused,
  );
}

function report(plan: ImportPlan, { rules, faults, passedOver }: Policies, dryRun: boolean): string {
  const left = formatLines([...plan.left.map(toLine), ...faults.map(withField)]);
  const reused = [...plan.reused].map(({ name, expiresAt }) =>
    expiresAt === undefined ? name : `${name}, until ${formatInstant(expiresAt)}`,
  );
  const notes = [
    ...formatLines([...plan.notes, ...passedOver].map(toLine)),
    ...(plan.gainsQueries ? [QUERY_NOTE] : []),
    ...(faults.length > 0 && plan.left.length > 0
      ? ['A half may seem lone because the other is in a file that was not read.']
      : []),
    ...(rules.length + faults.length === 0 ? ['The input has no CiliumNetworkPolicy rule about pods.'] : []),
  ];
  const outcome =
    left.length > 0 ? `${count(left.length, 'item')} not carried over` : 'no cross-team rule is left';
  return [
    section('Already granted on the same ports', reused),
    section('Notes', notes),
    section('Not carried over', left),
    `${dryRun ? 'Would write' : 'Wrote'} ${count(plan.grants.length, 'grant')}; ${outcome}.\n`,
  ].join('');
}

function withField(fault: LocatedFinding): LocatedFinding {
  return { ...fault, message: messageWithField(fault) };
}

function section(title: string, lines: readonly string[]): string {
  return lines.length > 0 ? `${title}:\n${lines.map((line) => `  ${line}\n`).join('')}\n` : '';
}
