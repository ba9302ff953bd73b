import { catalogKind } from '../../api/kinds.ts';
import { refusalError } from '../../base/exit.ts';
import type { Cluster } from '../../cluster/client.ts';
import { kubectlName } from '../../cluster/object.ts';
import { deleteAll, listCeilings, listGrants, tryRead } from '../../cluster/requests.ts';
import { stopCeilingName, stopFlag, type Stop } from '../../cluster/stops.ts';
import type { LiftResult } from './output.ts';
import { ceilingDenies, stopsByParties } from './select.ts';
import type { StopOptions } from './stop.ts';

const GITOPS_KEY = /^(argocd\.argoproj\.io\/tracking-id|(kustomize|helm)\.toolkit\.fluxcd\.io\/name)$/;

/** Deletes a stop's ceiling, and no other: lifting must not open more than the stop closed. */
export async function liftStop(
  cluster: Cluster,
  stop: Stop,
  { apiGroup, dryRun = false }: StopOptions,
): Promise<LiftResult> {
  const name = stopCeilingName(stop);
  const ceilings = await listCeilings(cluster, apiGroup);
  const own = ceilings.find((ceiling) => ceiling.name === name);
  const others = ceilings.filter((ceiling) => ceiling !== own);
  const otherStops = others.flatMap((ceiling) => ceiling.stop ?? []);

  const refuse = (why: string) => refusalError(`nothing was lifted: ${why}`);
  if (own === undefined)
    throw refuse(
      `there is no ceiling ${name}. Stops in force: ${otherStops.map(stopFlag).join(', ') || 'none'}`,
    );
  if (Object.keys({ ...own.labels, ...own.annotations }).some((key) => GITOPS_KEY.test(key)))
    throw refuse(`GitOps would create the ceiling ${name} again: delete its file instead`);
  if (!own.stop)
    throw refuse(
      `the ceiling ${name} has been edited: read it, and then run kubectl delete ${kubectlName(own)}`,
    );

  // A stop of a grant's team, namespace or service cuts that grant too.
  const grants = stop.level === 'grant' ? (await tryRead(listGrants(cluster, apiGroup))).items : [];
  const stopsOn = stopsByParties((await tryRead(cluster.list(catalogKind(apiGroup)))).items);
  const team: Stop[] =
    stop.level === 'service' ? [{ level: 'team', name: stop.name.replace(/\/.*/, '') }] : [];
  const covering = [stop, ...team, ...grants.filter((grant) => grant.name === stop.name).flatMap(stopsOn)];
  const stillDeniedBy = others
    .filter((ceiling) => covering.some((each) => ceilingDenies(ceiling, each)))
    .map((ceiling) => ceiling.name);

  const [failure] = dryRun ? [] : (await deleteAll(cluster, [own], { ifUnchanged: true })).values();
  if (failure !== undefined) throw refuse(failure);
  return { stop, dryRun, otherStops, stillDeniedBy };
}
