import { join } from 'node:path';
import type { Command } from 'commander';
import { grantText } from '../../api/grant-text.ts';
import { isName } from '../../api/service.ts';
import { CommandError, EXIT } from '../../base/exit.ts';
import { printable } from '../../base/text.ts';
import { once, parseExpiry, refuseArgument, repeated, type Expiry } from '../../cli/arguments.ts';
import { writeCatalogFiles } from '../../cli/catalog-files.ts';
import { createGrantFile } from '../../cli/grant-file.ts';
import { nowOption, parseStage, ROOT_HELP } from '../../cli/options.ts';
import { formatText } from '../../cli/output/findings-text.ts';
import { openSources, SOURCE_HELP } from '../../cli/sources.ts';
import { coloursFor } from '../../cli/terminal.ts';
import { displayPath, openCheckout, requirePlatform } from '../../cli/workspace.ts';
import { grantFile } from '../../grant/parties/naming.ts';
import { readWorkloads } from '../../network/workloads/read.ts';
import { DEFAULT_STAGE } from '../../repo/catalog/draft.ts';
import { importFiles } from './import.ts';
import { importReport } from './output.ts';

interface ImportOptions {
  readonly out: string;
  readonly namespace?: string;
  readonly expires?: Expiry;
  readonly addToCatalog?: boolean;
  readonly stage?: string;
  readonly workloads?: readonly string[];
  readonly complete?: boolean;
  readonly dryRun?: boolean;
  readonly now: number;
}

export function addImport(program: Command): void {
  program
    .command('import')
    .description('write grants for what hand-written network policies allow between teams')
    .argument('<source...>', `both sides' policies: ${SOURCE_HELP}`)
    .requiredOption('--out <root>', `where the grants go: ${ROOT_HELP}`)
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
    .option(
      '--add-to-catalog',
      'add the namespaces and services that the grants need, and turn the catalog on',
    )
    .option(
      '--stage <stage>',
      `the stage of a namespace that it adds (default: ${DEFAULT_STAGE})`,
      once(parseStage),
    )
    .option(
      '--workloads <source>',
      "manifests that settle the pods' labels and named ports (repeatable)",
      repeated,
    )
    .option('--complete', 'the sources hold every policy, so a namespace with no default deny there is open')
    .option('--dry-run', 'report, and write nothing')
    .addOption(nowOption())
    .addHelpText(
      'after',
      '\nExit status: 0 when every cross-team rule is carried over, 1 when some is not.\n\nExamples:\n  servicegrant import ../shop/policies ../dispatch/policies --out gitops\n  kustomize build apps | servicegrant import - --out gitops --add-to-catalog\n  servicegrant import shop=apps/shop dispatch=apps/dispatch --out gitops',
    )
    .action(importPolicies);
}

function parseNamespace(text: string): string {
  return isName(text) ? text : refuseArgument('a namespace, such as alpha-shop-dev');
}

async function importPolicies(sources: string[], options: ImportOptions): Promise<void> {
  const { out, namespace, expires, addToCatalog, stage, workloads = [], dryRun = false, now } = options;
  if (stage !== undefined && !addToCatalog)
    throw new CommandError('--stage is for new catalog entries: add --add-to-catalog', EXIT.usage);
  const workspace = openCheckout(out);
  const files = await openSources(sources, namespace);
  const platform = requirePlatform(workspace);
  const plan = importFiles(files, workspace.repository, platform, {
    now,
    expiresAt: expires && Date.parse(expires(now)),
    catalog: addToCatalog ? { stage } : undefined,
    workloads: readWorkloads(await openSources(workloads, namespace)),
    isComplete: options.complete,
  });
  if ('blockers' in plan) {
    process.stderr.write(formatText(plan.blockers, workspace, coloursFor(process.stderr)));
    throw new CommandError('nothing was written: correct the faults above first', EXIT.refused);
  }

  // The catalog comes first, so that a run that stops halfway leaves no grant without its services.
  for (const path of writeCatalogFiles(workspace.directory, plan.catalog?.files ?? [], { dryRun }))
    process.stdout.write(`${printable(path)}\n`);
  for (const { name, spec } of plan.grants) {
    const file = grantFile(spec.target.team, name);
    if (!dryRun) createGrantFile(workspace, file, grantText(platform.settings.apiGroup, name, spec));
    process.stdout.write(`${printable(displayPath(join(workspace.directory, file)))}\n`);
  }
  process.stderr.write(importReport(plan, dryRun));
  if (plan.left.length + plan.policies.faults.length > 0) process.exitCode = EXIT.refused;
}
