import { join } from 'node:path';
import type { Command } from 'commander';
import { grantText } from '../../api/grant-text.ts';
import { isName } from '../../api/service.ts';
import { printable } from '../../document/text.ts';
import { CommandError, EXIT } from '../../exit.ts';
import { importFiles } from '../../migration/import.ts';
import { grantFile } from '../../parties/naming.ts';
import { importReport, unreadDenials } from '../../views/import.ts';
import { once, parseExpiry, refuseArgument, type Expiry } from '../arguments.ts';
import { createGrantFile } from '../grant-file.ts';
import { nowOption, ROOT_HELP } from '../options.ts';
import { openPolicies } from '../policy-sources.ts';
import { displayPath, openWorkspace, requirePlatform } from '../workspace.ts';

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
  const files = openPolicies(paths, namespace);
  const platform = requirePlatform(workspace);
  const expiresAt = expires && Date.parse(expires(now));
  const result = importFiles(files, workspace.repository, platform, { now, expiresAt });
  if ('blockers' in result) {
    process.stderr.write(unreadDenials(result.blockers));
    throw new CommandError(
      'nothing was written, because these files have deny rules: correct them first',
      EXIT.refused,
    );
  }

  const { plan, policies } = result;
  for (const { name, spec } of plan.grants) {
    const file = grantFile(spec.target.team, name);
    if (!dryRun) createGrantFile(workspace, file, grantText(platform.settings.apiGroup, name, spec));
    process.stdout.write(`${printable(displayPath(join(workspace.directory, file)))}\n`);
  }
  process.stderr.write(importReport(plan, policies, dryRun));
  if (plan.left.length + policies.faults.length > 0) process.exitCode = EXIT.refused;
}
