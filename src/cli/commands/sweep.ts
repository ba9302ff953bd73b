import type { Command } from 'commander';
import { DEFAULT_SETTINGS } from '../../api/settings.ts';
import type { ClusterOptions } from '../../cluster/kubernetes.ts';
import { count } from '../../document/text.ts';
import { CommandError, EXIT } from '../../exit.ts';
import { apiGroupOption, kubeconfigOption, nowOption, timeoutOption } from '../options.ts';

interface SweepOptions extends Omit<ClusterOptions, 'apiGroup'> {
  readonly apiGroup?: string;
  readonly dryRun?: boolean;
  readonly now: number;
}

export function addSweep(program: Command): void {
  program
    .command('sweep')
    .description('delete expired grants from the cluster')
    .option('--dry-run', 'list what would be deleted, and delete nothing')
    .addOption(apiGroupOption())
    .addOption(kubeconfigOption())
    .addOption(timeoutOption())
    .addOption(nowOption())
    .addHelpText(
      'after',
      '\nWithout --dry-run, a --now in the future deletes grants that are live today.\n\nExample:\n  servicegrant sweep --dry-run --now 2030-01-01',
    )
    .action(sweep);
}

async function sweep({
  dryRun = false,
  now,
  apiGroup = DEFAULT_SETTINGS.apiGroup,
  ...cluster
}: SweepOptions): Promise<void> {
  const [{ GrantsClient }, { sweepExpired }] = await Promise.all([
    import('../../cluster/kubernetes.ts'),
    import('../../cluster/sweeper.ts'),
  ]);
  const { listed, expired, deleted, renewed, failed } = await sweepExpired(
    new GrantsClient({ ...cluster, apiGroup }),
    now,
    dryRun,
  );
  process.stderr.write(
    `Of ${count(listed, 'grant')}, ${expired} expired: ${deleted} deleted, ${renewed} renewed meanwhile, ${failed} failed.\n`,
  );
  if (failed > 0)
    throw new CommandError(
      'some expired grants are left: correct the cause above and sweep again',
      EXIT.refused,
    );
}
