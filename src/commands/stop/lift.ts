import { ceilingKind, grantKind } from '../../api/kinds.ts';
import { CommandError, EXIT } from '../../base/exit.ts';
import type { Cluster } from '../../cluster/client.ts';
import { kubectlName, nameOf } from '../../cluster/generated.ts';
import { read } from '../../cluster/read.ts';
import { removeAll } from '../../cluster/remove.ts';
import {
  denies,
  isSyncedFromGit,
  stopCeilingName,
  stopFlag,
  stopOf,
  stopsAround,
  type LiftResult,
  type Stop,
} from '../../cluster/stops.ts';
import type { StopOptions } from './stop.ts';

/** Deletes a stop's ceiling, and no other: lifting must not open more than the stop closed. */
export async function liftStop(
  cluster: Cluster,
  stop: Stop,
  { apiGroup, dryRun = false }: StopOptions,
): Promise<LiftResult> {
  const name = stopCeilingName(stop);
  const ceilings = await cluster.list(ceilingKind(apiGroup));
  const own = ceilings.find((ceiling) => nameOf(ceiling) === name);
  const others = ceilings.filter((ceiling) => ceiling !== own);
  const otherStops = others.flatMap((ceiling) => stopOf(ceiling) ?? []);

  const refuse = (why: string) => new CommandError(`nothing was lifted: ${why}`, EXIT.refused);
  if (own === undefined)
    throw refuse(
      `there is no ceiling ${name}. Stops in force: ${otherStops.map(stopFlag).join(', ') || 'none'}`,
    );
  if (isSyncedFromGit(own))
    throw refuse(`GitOps would create the ceiling ${name} again: delete its file instead`);
  if (!stopOf(own))
    throw refuse(
      `the ceiling ${name} has been edited: read it, and then run kubectl delete ${kubectlName(own)}`,
    );

  const grants = stop.level === 'grant' ? (await read(cluster.list(grantKind(apiGroup)))).items : [];
  const covering = [stop, ...grants.filter((grant) => nameOf(grant) === stop.name).flatMap(stopsAround)];
  const stillDeniedBy = others
    .filter((ceiling) => covering.some((each) => denies(ceiling, each)))
    .map(nameOf);

  const [failure] = dryRun ? [] : (await removeAll(cluster, [own], { ifUnchanged: true })).values();
  if (failure !== undefined) throw refuse(failure);
  return { stop, dryRun, otherStops, stillDeniedBy };
}
