import { join } from 'node:path';
import type { Command } from 'commander';
import { isName } from '../../api/service.ts';
import { CommandError, EXIT } from '../../base/exit.ts';
import { LABEL_KEY } from '../../base/schema/metadata.ts';
import { printable, quote } from '../../base/text.ts';
import { once, refuseArgument } from '../../cli/arguments.ts';
import { writeCatalogFiles } from '../../cli/catalog-files.ts';
import {
  addClusterOptions,
  connect,
  refuseUnusedClusterOptions,
  type ClusterOptions,
} from '../../cli/cluster-options.ts';
import { nowOption } from '../../cli/options.ts';
import { catalogReport } from '../../cli/output/catalog.ts';
import { formatText } from '../../cli/output/findings-text.ts';
import { openSources, SOURCE_HELP } from '../../cli/sources.ts';
import { coloursFor } from '../../cli/terminal.ts';
import { displayPath, findGitopsDirectory } from '../../cli/workspace.ts';
import { listLiveWorkloads } from '../../cluster/requests.ts';
import { DEFAULT_STAGE } from '../../repo/catalog/draft.ts';
import { readRepository } from '../../repo/files/repository.ts';
import { filesOf } from '../../repo/repository.ts';
import { catalogWorkloads } from './workloads.ts';

interface CatalogOptions extends ClusterOptions {
  readonly out: string;
  readonly cluster?: boolean;
  readonly teamLabel?: string;
  readonly productLabel?: string;
  readonly stageLabel?: string;
  readonly stage?: string;
  readonly only?: readonly string[];
  readonly allStages?: readonly string[];
  readonly dryRun?: boolean;
  readonly now: number;
}

const HELP = `
It only adds: an entry's owner, its services and your comments stay as they are. It also writes
catalog: true in the settings. A namespace that no environment or label explains is its own team
and product.

Examples:
  kustomize build apps | servicegrant catalog - --out gitops --team-label team --product-label product --stage-label stage
  helm template cards charts/cards | servicegrant catalog payments-prod=- --out gitops
  servicegrant catalog --cluster --out gitops --all-stages kafka --dry-run`;

export function addCatalog(program: Command): void {
  const command = program
    .command('catalog')
    .description('write the catalog from workloads: whose each namespace is, and which pods its services are')
    .argument('[source...]', `manifests of workloads and Namespaces: ${SOURCE_HELP}`)
    .requiredOption('--out <root>', 'the gitops directory, which may be new or empty')
    .option('--team-label <key>', 'the namespace label that holds the team', once(parseLabelKey))
    .option('--product-label <key>', 'the namespace label that holds the product', once(parseLabelKey))
    .option('--stage-label <key>', 'the namespace label that holds the stage', once(parseLabelKey))
    .option(
      '--stage <stage>',
      `the stage where no label gives one (default: ${DEFAULT_STAGE})`,
      once(parseStage),
    )
    .option(
      '--all-stages <namespace>',
      'a namespace that serves every stage (repeatable, may hold *)',
      addPattern,
    )
    .option(
      '--only <namespace>',
      'enter only this namespace (repeatable, may hold *; default: all but kube-*)',
      addPattern,
    )
    .option('--dry-run', 'report, and write nothing')
    .addOption(nowOption())
    .option('--cluster', 'read the workloads of a live cluster');
  addClusterOptions(command).addHelpText('after', HELP).action(writeCatalog);
}

function parseLabelKey(text: string): string {
  return LABEL_KEY.test(text) ? text : refuseArgument('a label key with no value, such as example.com/team');
}

function parseStage(text: string): string {
  return isName(text) ? text : refuseArgument('a stage in lower case, such as staging');
}

function addPattern(text: string, earlier: readonly string[] = []): string[] {
  if (!isName(text.replaceAll('*', 'x'))) refuseArgument('one namespace, such as kafka or "*-prod"');
  return [...earlier, text];
}

async function writeCatalog(sources: string[], options: CatalogOptions): Promise<void> {
  const { out, cluster, dryRun = false, only = [], allStages = [], stage, now } = options;
  refuseUnusedClusterOptions(options);
  if (sources.length === 0 && !cluster)
    throw new CommandError(`name the workloads: ${SOURCE_HELP}; or --cluster`, EXIT.usage);
  if (options.apiGroup !== undefined)
    throw new CommandError(
      'the entries take their API group from the settings: set apiGroup there',
      EXIT.usage,
    );

  const directory = findGitopsDirectory(out) ?? out;
  const repository = readRepository(directory);
  const files = await openSources(sources);
  if (cluster) files.push(await listLiveWorkloads(await connect(options)));
  const labelKeys = { team: options.teamLabel, product: options.productLabel, stage: options.stageLabel };
  const plan = catalogWorkloads(repository, files, { labelKeys, only, allStages, stage, now });

  if (plan.faults.length > 0) {
    const own = new Set(filesOf(repository).map(({ path }) => path));
    const texts = new Map([...files, ...filesOf(repository)].map(({ path, text }) => [path, text]));
    const display = (file: string): string => (own.has(file) ? displayPath(join(directory, file)) : file);
    process.stderr.write(
      formatText(plan.faults, { display, textOf: (file) => texts.get(file) }, coloursFor(process.stderr)),
    );
    throw new CommandError('nothing was written: correct the faults above first', EXIT.refused);
  }
  if (plan.unusedLabel !== undefined) {
    const message = `no Namespace has the label ${quote(plan.unusedLabel)}, so nothing was written: name a label that they have, or leave its option out`;
    throw new CommandError(message, EXIT.refused);
  }
  if (plan.workloads === 0) {
    const where = only.length > 0 ? 'in the namespaces that --only names' : 'outside kube-*';
    const message = `found no workload ${where}, so nothing was written: give manifests of Deployments, StatefulSets or the like`;
    throw new CommandError(message, EXIT.refused);
  }
  for (const path of writeCatalogFiles(directory, plan.files, { dryRun }))
    process.stdout.write(`${printable(path)}\n`);
  process.stderr.write(catalogReport(plan, dryRun));
}
