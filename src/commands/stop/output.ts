import { count, printable } from '../../base/text.ts';
import { formatId, grantNameOf } from '../../cluster/generated.ts';
import {
  stopCeilingName,
  stopFlag,
  type LiftResult,
  type Stop,
  type StopResult,
} from '../../cluster/stops.ts';

function lines(texts: readonly string[]): string {
  return texts.map((text) => `${printable(text)}\n`).join('');
}

/** `cluster` is the flags that choose the same cluster again. */
export function stopReport({ stop, dryRun, ceiling, cut, failures }: StopResult, cluster: string): string {
  const name = `ServiceGrantCeiling/${stopCeilingName(stop)}`;
  const ceilingLines = {
    created: [`${dryRun ? 'would create' : 'created'} ${name}`],
    existed: [`kept ${name}`],
    missing: [],
  };
  const amount = `${count(cut.length, 'object')} of ${count(new Set(cut.map(grantNameOf)).size, 'grant')}`;
  const what = `${stop.level} ${stop.name}`;
  const stopped = `Stopped ${what}: ${cut.length > 0 ? `deleted ${amount}, and they have stayed gone` : 'there was nothing to delete'}.`;
  const summary = dryRun ? `Stopping ${what} would delete ${amount}. Nothing was changed.` : stopped;
  return lines([
    ...ceilingLines[ceiling],
    ...cut.map((object) => `${dryRun ? 'would delete' : 'deleted'} ${formatId(object)}`).sort(),
    ...(failures.length === 0 ? [summary] : []),
    ...(dryRun || ceiling === 'missing'
      ? []
      : [`To undo: servicegrant stop ${stopFlag(stop)} --lift${cluster}`]),
  ]);
}

export function stopRemarks({ unrefused, warnings, failures }: StopResult): string {
  const note = `note: Crossplane has yet to refuse ${count(unrefused, 'grant')}. If it or the function is down, the ceiling binds as soon as they are back`;
  return lines([
    ...(unrefused > 0 && failures.length === 0 ? [note] : []),
    ...warnings.map((warning) => `warning: ${warning}`),
    ...failures.map((failure) => `failed: ${failure}`),
  ]);
}

export function liftReport({ stop, dryRun, stillDeniedBy, otherStops }: LiftResult): string {
  const restored = `Crossplane restores what the grants give within about a minute${otherStops.length > 0 ? ', except what another stop covers' : ''}.`;
  const effect =
    stillDeniedBy.length > 0 ? `It is still denied by the ceiling ${stillDeniedBy.join(', ')}.` : restored;
  return lines([
    `${dryRun ? 'would delete' : 'deleted'} ServiceGrantCeiling/${stopCeilingName(stop)}`,
    dryRun ? 'Nothing was changed.' : `Lifted the stop of ${stop.level} ${stop.name}. ${effect}`,
    ...(otherStops.length > 0 ? [`Still in force: ${otherStops.map(stopFlag).join(', ')}`] : []),
  ]);
}

/** With Crossplane down, nothing else shows why a stopped grant gives no access. */
export function stopInForce(stop: Stop): string {
  return `the emergency stop of ${stop.level} ${stop.name} is in force (ServiceGrantCeiling/${stopCeilingName(stop)}): a grant that it covers gives no access, even if it shows as accepted`;
}
