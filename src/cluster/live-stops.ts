import { ceilingKind } from '../api/kinds.ts';
import type { Cluster } from './client.ts';
import { read } from './read.ts';
import { stopOf, type Stop } from './stops.ts';

/** The emergency stops in force, and a note for stderr if they cannot be listed. */
export async function listStops(
  cluster: Cluster,
  apiGroup: string,
): Promise<{ stops: Stop[]; notes: string[] }> {
  const { items, failure } = await read(cluster.list(ceilingKind(apiGroup)));
  return {
    stops: items.flatMap((ceiling) => stopOf(ceiling) ?? []),
    notes: failure === undefined ? [] : [`an emergency stop would not show here: ${failure}`],
  };
}
