import { join } from 'node:path';
import type { Command } from 'commander';
import { ENVIRONMENT_KEYS, isName } from '../../api/service.ts';
import { DEFAULT_SETTINGS } from '../../api/settings.ts';
import { usageError } from '../../base/exit.ts';
import { LABEL_KEY } from '../../base/schema/metadata.ts';
import { once, refuseArgument } from '../../cli/arguments.ts';
import { addOptionalCluster, connect, type ClusterOptions } from '../../cli/cluster-options.ts';
import { addCommand, addRootToWrite, stageOption, type SharedOptions } from '../../cli/options.ts';
import { catalogReport } from '../../cli/output/catalog.ts';
import { openNetworkFiles, openSources, SOURCE_HELP } from '../../cli/sources.ts';
import { printAside, printLines, printNotes } from '../../cli/terminal.ts';
import { displayPath, findGitopsDirectory, haltOn, writeFiles } from '../../cli/workspace.ts';
import { listLiveWorkloads } from '../../cluster/requests.ts';
import { noteOperators } from '../../network/workloads/gaps.ts';
import { DEFAULT_STAGE } from '../../repo/catalog/draft.ts';
import { filesOf, readRepository } from '../../repo/files/repository.ts';
import { readSettingsFiles } from '../../repo/platform.ts';
import { catalogWorkloads, type WorkloadOptions } from './workloads.ts';

type CatalogOptions = SharedOptions & ClusterOptions & WorkloadOptions;

export function addCatalog(program: Command): void {
  const command = addCommand(program, 'catalog', {
    summary: 'write the catalog from workloads: whose each namespace is, and which pods its services are',
    examples: [
      'kustomize build apps | servicegrant catalog - --root gitops --team-label team --product-label product --stage-label stage',
      'helm template cards charts/cards | servicegrant catalog payments-prod=- --root gitops',
      'servicegrant catalog --cluster --root gitops --all-stages kafka --dry-run',
    ],
    notes: `The gitops directory may be new or empty. It only adds: an entry's owner, its services and your
comments stay as they are. It also writes catalog: true in the settings. A namespace that no
environment or label explains is its own team and product.`,
    shared: ['dryRun', 'now'],
  });
  addRootToWrite(command).argument(
    '[source...]',
    `manifests of workloads and Namespaces: ${SOURCE_HELP} (default: those in the settings)`,
  );
  for (const key of ENVIRONMENT_KEYS) {
    const help = `the namespace label or annotation that holds the ${key}`;
    command.option(`--${key}-label <key>`, help, once(parseLabelKey));
  }
  command
    .addOption(stageOption(`the stage where no label gives one (default: ${DEFAULT_STAGE})`))
    .option(
      '--all-stages <namespace>',
      'a namespace that serves every stage (repeatable, may hold *)',
      addPattern,
    )
    .option(
      '--only <namespace>',
      'enter only this namespace (repeatable, may hold *; default: all but kube-*)',
      addPattern,
    );
  addOptionalCluster(command, 'read the workloads of a live cluster').action(writeCatalog);
}

function parseLabelKey(text: string): string {
  return LABEL_KEY.test(text) ? text : refuseArgument('a label key with no value, such as example.com/team');
}

function addPattern(text: string, earlier: readonly string[] = []): string[] {
  if (!isName(text.replaceAll('*', 'x'))) refuseArgument('one namespace, such as kafka or "*-prod"');
  return [...earlier, text];
}

async function writeCatalog(sources: string[], options: CatalogOptions): Promise<void> {
  const { root, cluster, dryRun = false } = options;
  if (options.apiGroup !== undefined)
    throw usageError('the entries take their API group from the settings: set apiGroup there');

  const directory = findGitopsDirectory(root) ?? root;
  const repository = readRepository(directory);
  const { settings = DEFAULT_SETTINGS } = readSettingsFiles(repository.settings);
  const isNamed = sources.length > 0 || cluster;
  if (!isNamed && settings.workloads.length === 0)
    throw usageError(`name the workloads: ${SOURCE_HELP}; or --cluster`);
  const files = isNamed
    ? await openSources(sources)
    : [...(await openNetworkFiles({}, settings, directory)).workloads];
  if (cluster) files.push(await listLiveWorkloads(await connect(options)));
  const plan = catalogWorkloads(repository, files, options);
  if (plan.faults.length > 0) {
    const own = new Set(filesOf(repository).map(({ path }) => path));
    const texts = new Map([...files, ...filesOf(repository)].map(({ path, text }) => [path, text]));
    const display = (file: string): string => (own.has(file) ? displayPath(join(directory, file)) : file);
    throw haltOn(plan.faults, { display, textOf: (file) => texts.get(file) }, 'nothing was written');
  }
  printLines(writeFiles({ directory }, plan.writes, dryRun));
  if (!cluster) printNotes(noteOperators(files));
  printAside(catalogReport(plan, dryRun));
}
