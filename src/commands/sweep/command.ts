import type { Command } from 'commander';
import { grantKind } from '../../api/kinds.ts';
import { CommandError, EXIT } from '../../base/exit.ts';
import { count } from '../../base/text.ts';
import { addClusterOptions, connect, withApiGroup, type ClusterOptions } from '../../cli/cluster-options.ts';
import { nowOption } from '../../cli/options.ts';
import { sweepExpired } from './sweep.ts';

interface SweepOptions extends ClusterOptions {
  readonly dryRun?: boolean;
  readonly now: number;
}

export function addSweep(program: Command): void {
  const command = program
    .command('sweep')
    .description('delete expired grants from the cluster, and finish deletions that wait for Crossplane')
    .option('--dry-run', 'list what would be deleted, and delete nothing');
  addClusterOptions(command)
    .addOption(nowOption())
    .addHelpText(
      'after',
      '\nWithout --dry-run, a --now in the future deletes grants that are live today.\n\nExample:\n  servicegrant sweep --dry-run --now 2030-01-01',
    )
    .action(sweep);
}

async function sweep(options: SweepOptions): Promise<void> {
  const { listed, expired, waiting, deleted, renewed, failed } = await sweepExpired(
    await connect(options),
    grantKind(withApiGroup(options).apiGroup),
    options,
  );
  process.stderr.write(
    `Of ${count(listed, 'grant')}, ${expired} expired: ${deleted} deleted, ${renewed} renewed meanwhile, ${failed} failed.\n`,
  );
  if (waiting > 0) process.stderr.write(`${count(waiting, 'other deletion')} waited for Crossplane.\n`);
  if (options.dryRun) process.stderr.write('This was a dry run: nothing was changed.\n');
  if (failed > 0)
    throw new CommandError(
      'some expired grants are left: correct the cause above and sweep again',
      EXIT.refused,
    );
}
