import { kindOf, NAMESPACES } from '../api/kinds.ts';
import type { SourceFile } from '../base/source.ts';
import { isMadeByWorkload, WORKLOAD_KINDS } from '../network/workloads/read.ts';
import { unlessMissing, type Cluster } from './client.ts';

const PATH = '<cluster>';
const NOT_ENDED = 'status.phase!=Succeeded,status.phase!=Failed';

/** A cluster's Namespaces and workloads, as if they were one file. */
export async function listLiveWorkloads(cluster: Cluster): Promise<SourceFile> {
  const lists = await Promise.all([
    cluster.list(NAMESPACES),
    ...WORKLOAD_KINDS.map(({ apiVersion, kind }) => {
      const query = kind === 'Pod' ? { fieldSelector: NOT_ENDED } : {};
      // Most pods and ReplicaSets have an owner that stands for them, and need not be held in memory.
      const listed = cluster.list(kindOf(apiVersion, kind), query, (item) =>
        isMadeByWorkload(item) ? [] : [item],
      );
      return kind === 'Rollout' ? unlessMissing(listed) : listed;
    }),
  ]);
  const documents = lists
    .flatMap((list) => list ?? [])
    .flat()
    .map((value) => ({ file: PATH, value, lineOf: () => 1 }));
  return { path: PATH, text: '', documents, faults: [] };
}
