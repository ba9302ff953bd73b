import type { Command } from 'commander';
import { resolve } from 'node:path';
import { usageError } from '../../base/exit.ts';
import { finishBulkEdit, grantsNamed } from '../../cli/bulk-edit.ts';
import { noteFindings } from '../../cli/notes.ts';
import { addCommand, expiresOption, nameOption, stageOption, type SharedOptions } from '../../cli/options.ts';
import { noteDraft } from '../../cli/output/draft.ts';
import { openNetwork, toNetwork } from '../../cli/sources.ts';
import { openWorkspace } from '../../cli/workspace.ts';
import { promoteGrants } from './promote.ts';

interface PromoteOptions extends SharedOptions {
  readonly stage?: string;
  readonly out?: string;
}

export function addPromote(program: Command): void {
  addCommand(program, 'promote', {
    summary: 'copy grants to another stage or another cluster, under the ceilings there',
    examples: [
      'servicegrant promote orders-to-intake --stage prod --expires 90d',
      'servicegrant promote orders-to-intake --stage prod --out ../prod-cluster',
    ],
    shared: ['policies', 'workloads', 'dryRun', 'root', 'now'],
  })
    .argument('<name...>', 'the grants to copy')
    .addOption(stageOption("the stage of the copies (required, or with --out the original's)"))
    .option(
      '--out <root>',
      'write the copies to this gitops directory, under its catalog, ceilings and policies',
    )
    .addOption(expiresOption("default: the original's"))
    .addOption(nameOption("the original's, with the stage"))
    .action(promote);
}

async function promote(names: string[], options: PromoteOptions): Promise<void> {
  const { stage, expires, name, dryRun, root, out, now } = options;
  if ((stage ?? out) === undefined) throw usageError('say where the copies go: add --stage, --out or both');
  if (name !== undefined && names.length > 1)
    throw usageError('--name names one copy: promote one grant with it, or leave it out');
  const source = openWorkspace(root, now);
  const elsewhere = out === undefined ? source : openWorkspace(out, now);
  const destination = resolve(elsewhere.directory) === resolve(source.directory) ? source : elsewhere;
  const promotion = promoteGrants(
    grantsNamed(names, source.entries),
    { stage, name, expiresAt: expires?.(now) },
    { source, destination },
    toNetwork(await openNetwork(destination, options)),
  );
  for (const each of new Set([source, destination])) noteFindings(each, each.strays, 'was not searched');
  finishBulkEdit('promote', { ...destination, display: source.display }, promotion, dryRun, ({ draft }) =>
    noteDraft(draft, destination, draft.need.cautions),
  );
}
