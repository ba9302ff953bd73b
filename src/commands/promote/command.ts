import type { Command } from 'commander';
import { usageError } from '../../base/exit.ts';
import { finishBulkEdit, grantsNamed } from '../../cli/bulk-edit.ts';
import { noteFindings } from '../../cli/notes.ts';
import {
  addCommand,
  dryRunOption,
  expiresOption,
  nameOption,
  nowOption,
  policiesOption,
  rootOption,
  stageOption,
  workloadsOption,
  type SharedOptions,
} from '../../cli/options.ts';
import { noteDraft } from '../../cli/output/draft.ts';
import { openNetwork, toNetwork } from '../../cli/sources.ts';
import { openWorkspace } from '../../cli/workspace.ts';
import { promoteGrants } from './promote.ts';

interface PromoteOptions extends SharedOptions {
  readonly stage: string;
}

export function addPromote(program: Command): void {
  addCommand(program, 'promote', {
    summary: "copy grants to another stage, under that stage's ceilings",
    examples: ['servicegrant promote orders-to-intake --stage prod --expires 90d'],
  })
    .argument('<name...>', 'the grants to copy')
    .addOption(stageOption('the stage of the copies').makeOptionMandatory())
    .addOption(expiresOption("default: the original's"))
    .addOption(nameOption("the original's, with the stage"))
    .addOption(policiesOption())
    .addOption(workloadsOption())
    .addOption(dryRunOption())
    .addOption(rootOption())
    .addOption(nowOption())
    .action(promote);
}

async function promote(names: string[], options: PromoteOptions): Promise<void> {
  const { stage, expires, name, dryRun, root, now } = options;
  if (name !== undefined && names.length > 1)
    throw usageError('--name names one copy: promote one grant with it, or leave it out');
  const workspace = openWorkspace(root, now);
  const request = { stage, name, expiresAt: expires?.(now) };
  const promotion = promoteGrants(
    grantsNamed(names, workspace.entries),
    request,
    workspace,
    toNetwork(await openNetwork(workspace, options)),
  );
  noteFindings(workspace, workspace.strays, 'was not searched');
  finishBulkEdit('promote', workspace, promotion, dryRun, ({ draft }) =>
    noteDraft(draft, workspace, draft.need.cautions),
  );
}
