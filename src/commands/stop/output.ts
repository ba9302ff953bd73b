import { count, printableLines } from '../../base/text.ts';
import type { GeneratedObject } from '../../cluster/generated.ts';
import { formatId } from '../../cluster/object.ts';
import { stopCeilingName, stopFlag, type Stop } from '../../cluster/stops.ts';

export interface StopResult {
  readonly stop: Stop;
  readonly dryRun: boolean;
  readonly ceiling: 'created' | 'existed' | 'missing';
  readonly deleted: readonly GeneratedObject[];
  /** How many of its grants Crossplane has yet to refuse. */
  readonly unrefused: number;
  readonly warnings: readonly string[];
  /** Why the stop is not confirmed. */
  readonly failures: readonly string[];
}

export interface LiftResult {
  readonly stop: Stop;
  readonly dryRun: boolean;
  /** Other ceilings that deny the same. */
  readonly stillDeniedBy: readonly string[];
  readonly otherStops: readonly Stop[];
}

/** `cluster` is the flags that choose the same cluster again. */
export function stopReport(
  { stop, dryRun, ceiling, deleted, failures }: StopResult,
  cluster: string,
): string {
  const name = `ServiceGrantCeiling/${stopCeilingName(stop)}`;
  const ceilingLines = {
    created: [`${dryRun ? 'would create' : 'created'} ${name}`],
    existed: [`kept ${name}`],
    missing: [],
  };
  const grants = new Set(deleted.map(({ grantName }) => grantName));
  const amount = `${count(deleted.length, 'object')} of ${count(grants.size, 'grant')}`;
  const what = `${stop.level} ${stop.name}`;
  const stopped = `Stopped ${what}: ${deleted.length > 0 ? `deleted ${amount}, and they have stayed gone` : 'there was nothing to delete'}.`;
  const summary = dryRun ? `Stopping ${what} would delete ${amount}. Nothing was changed.` : stopped;
  return printableLines([
    ...ceilingLines[ceiling],
    ...deleted.map((object) => `${dryRun ? 'would delete' : 'deleted'} ${formatId(object)}`).sort(),
    ...(failures.length === 0 ? [summary] : []),
    ...(dryRun || ceiling === 'missing'
      ? []
      : [`To undo: servicegrant stop ${stopFlag(stop)} --lift${cluster}`]),
  ]);
}

export function stopRemarks({ unrefused, warnings, failures }: StopResult): string {
  const note = `note: Crossplane has yet to refuse ${count(unrefused, 'grant')}. If it or the function is down, the ceiling binds as soon as they are back`;
  return printableLines([
    ...(unrefused > 0 && failures.length === 0 ? [note] : []),
    ...warnings.map((warning) => `warning: ${warning}`),
    ...failures.map((failure) => `failed: ${failure}`),
  ]);
}

export function liftReport({ stop, dryRun, stillDeniedBy, otherStops }: LiftResult): string {
  const restored = `Crossplane restores what the grants give within about a minute${otherStops.length > 0 ? ', except what another stop covers' : ''}.`;
  const effect =
    stillDeniedBy.length > 0 ? `It is still denied by the ceiling ${stillDeniedBy.join(', ')}.` : restored;
  return printableLines([
    `${dryRun ? 'would delete' : 'deleted'} ServiceGrantCeiling/${stopCeilingName(stop)}`,
    dryRun ? 'Nothing was changed.' : `Lifted the stop of ${stop.level} ${stop.name}. ${effect}`,
    ...(otherStops.length > 0 ? [`Still in force: ${otherStops.map(stopFlag).join(', ')}`] : []),
  ]);
}
