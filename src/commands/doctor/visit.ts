import type { Cluster } from '../../cluster/client.ts';
import { enforcedPolicies } from '../../cluster/enforced.ts';
import { exposureOf } from '../../cluster/exposure.ts';
import { formatId } from '../../cluster/generated.ts';
import { removeAll } from '../../cluster/remove.ts';
import type { Workspace } from '../../repo/workspace.ts';
import { examine, type Examination } from './doctor.ts';
import { takeSnapshot } from './take-snapshot.ts';

interface DoctorOptions {
  readonly apiGroup: string;
  readonly now: number;
  readonly removeOrphans?: boolean;
  readonly committed?: Workspace;
}

export interface Visit extends Examination {
  /** What `removeOrphans` did, a line for each object. */
  readonly actions: readonly string[];
}

export async function visitCluster(
  cluster: Cluster,
  { apiGroup, now, removeOrphans, committed }: DoctorOptions,
): Promise<Visit> {
  const look = () => takeSnapshot(cluster, apiGroup, committed?.platform.settings);
  const snapshot = await look();
  const before = examine(snapshot, now, committed);
  if (!removeOrphans || before.orphans.length === 0) return { ...before, actions: [] };

  const failures = await removeAll(cluster, before.orphans, { ifUnchanged: true });
  const removed = before.orphans.filter((object) => !failures.has(object));
  const gone = new Set(removed);
  const left = { ...snapshot.composed, items: snapshot.composed.items.filter((object) => !gone.has(object)) };
  const actions = [
    ...removed.map((object) => `deleted ${formatId(object)}`),
    ...[...failures].map(([object, why]) => `failed ${formatId(object)}: ${why}`),
    ...exposureOf(removed, enforcedPolicies(snapshot, left, snapshot.namespaces)).map(
      (warning) => `warning: ${warning}`,
    ),
  ];
  return { ...examine(await look(), now, committed), actions };
}
