import { setTimeout as sleep } from 'node:timers/promises';
import type { Command } from 'commander';
import { grantKind } from '../../api/kinds.ts';
import { refusalError } from '../../base/exit.ts';
import { count } from '../../base/text.ts';
import { addClusterOptions, connect, withApiGroup, type ClusterOptions } from '../../cli/cluster-options.ts';
import { addCommand } from '../../cli/options.ts';
import { printAside } from '../../cli/terminal.ts';
import { releaseHeldPolicies, sweepExpired } from './sweep.ts';

const COLLECTOR_MS = 2000;

interface SweepOptions extends ClusterOptions {
  readonly dryRun?: boolean;
  readonly now: number;
}

export function addSweep(program: Command): void {
  const command = addCommand(program, 'sweep', {
    summary: 'delete expired grants from the cluster, and finish deletions that wait for Crossplane',
    examples: ['servicegrant sweep --dry-run --now 2030-01-01'],
    notes: 'Without --dry-run, a --now in the future deletes grants that are live today.',
    shared: ['dryRun', 'now'],
  });
  addClusterOptions(command).action(sweep);
}

async function sweep(options: SweepOptions): Promise<void> {
  const cluster = await connect(options);
  const { listed, expired, waiting, deleted, renewed, failed } = await sweepExpired(
    cluster,
    grantKind(withApiGroup(options).apiGroup),
    options,
  );
  printAside(
    `Of ${count(listed, 'grant')}, ${expired} expired: ${deleted} deleted, ${renewed} renewed meanwhile, ${failed} failed.\n`,
  );
  if (waiting > 0) printAside(`${count(waiting, 'other deletion')} waited for Crossplane.\n`);
  // The garbage collector needs a moment to reach the policies of the grants that were just deleted.
  if (deleted + waiting > 0 && !options.dryRun) await sleep(COLLECTOR_MS);
  const held = await releaseHeldPolicies(cluster, options.dryRun);
  if (options.dryRun) printAside('This was a dry run: nothing was changed.\n');
  if (failed > 0) throw refusalError('some expired grants are left: correct the cause above and sweep again');
  if (held > 0)
    throw refusalError(
      'some withdrawn policies may still be in force: correct the cause above and sweep again',
    );
}
