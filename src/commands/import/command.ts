import type { Command } from 'commander';
import { isName } from '../../api/service.ts';
import { uniqueBy } from '../../base/collections.ts';
import { usageError } from '../../base/exit.ts';
import { formatInstant } from '../../base/schema/instant.ts';
import { printableLines } from '../../base/text.ts';
import { refuseArgument } from '../../cli/arguments.ts';
import { noteDoubts } from '../../cli/notes.ts';
import {
  addCommand,
  addRootToWrite,
  expiresOption,
  stageOption,
  type SharedOptions,
} from '../../cli/options.ts';
import { adviseOnListing } from '../../cli/output/draft.ts';
import { openNetworkFiles, openSources, SOURCE_HELP } from '../../cli/sources.ts';
import { markRefused, print, printAside, printNotes } from '../../cli/terminal.ts';
import { haltOn, openCheckout, requireWorkspace, writeFiles } from '../../cli/workspace.ts';
import { readWorkloads } from '../../network/workloads/read.ts';
import { DEFAULT_STAGE } from '../../repo/catalog/draft.ts';
import { importFiles } from './import.ts';
import { importReport } from './output.ts';

interface ImportOptions extends SharedOptions {
  readonly namespace?: string;
  readonly addToCatalog?: boolean;
  readonly stage?: string;
  readonly complete?: boolean;
  readonly withinTeams?: boolean;
  readonly outside?: boolean;
}

export function addImport(program: Command): void {
  const command = addCommand(program, 'import', {
    summary: 'write grants for what hand-written network policies allow between teams',
    examples: [
      'servicegrant import ../shop/policies ../dispatch/policies --root gitops',
      'kustomize build apps | servicegrant import - --root gitops --add-to-catalog',
      'servicegrant import shop=apps/shop dispatch=apps/dispatch --root gitops',
    ],
    notes: 'Exit status: 0 when every rule in question is carried over, 1 when some is not.',
    shared: ['workloads', 'dryRun', 'now'],
  });
  addRootToWrite(command)
    .argument('<source...>', `both sides' policies: ${SOURCE_HELP}`)
    .option(
      '--namespace <name>',
      'for policies that get none from their file or a kustomization',
      parseNamespace,
    )
    .addOption(expiresOption())
    .option(
      '--add-to-catalog',
      'add the namespaces and services that the grants need, and turn the catalog on',
    )
    .addOption(stageOption(`the stage of a namespace that it adds (default: ${DEFAULT_STAGE})`))
    .option('--within-teams', "carry over the calls between one team's own services too")
    .option('--outside', 'and those with hosts, addresses, the API server, the nodes and other clusters')
    .option('--complete', 'the sources hold every policy, so a namespace with no default deny there is open')
    .action(importPolicies);
}

function parseNamespace(text: string): string {
  return isName(text) ? text : refuseArgument('a namespace, such as alpha-shop-dev');
}

async function importPolicies(sources: string[], options: ImportOptions): Promise<void> {
  const { namespace, expires, addToCatalog, stage, withinTeams, outside, dryRun = false, now } = options;
  if (stage !== undefined && !addToCatalog)
    throw usageError('--stage is for new catalog entries: add --add-to-catalog');
  const checkout = openCheckout(options.root);
  const policies = await openSources(sources, namespace);
  const workspace = requireWorkspace(checkout, now);
  const named = await openNetworkFiles({}, workspace.facts.settings, workspace.directory);
  const workloads = [...named.workloads, ...(await openSources(options.workloads ?? [], namespace))];
  const result = importFiles(policies, workspace, {
    expiresAt: expires && formatInstant(Date.parse(expires(now))),
    catalog: addToCatalog ? { stage } : undefined,
    policies: named.policies,
    workloads: readWorkloads(uniqueBy(workloads, ({ path }) => path)),
    isComplete: options.complete,
    withinTeams,
    outside,
  });
  if ('blockers' in result) throw haltOn(result.blockers, checkout, 'nothing was written');
  print(printableLines(writeFiles(checkout, result.writes, dryRun)));
  noteDoubts(workspace, result.reused);
  printNotes(adviseOnListing(result.drafts, workspace));
  printAside(importReport(result, dryRun, withinTeams ?? outside));
  if (result.left.length + result.policies.faults.length > 0) markRefused();
}
