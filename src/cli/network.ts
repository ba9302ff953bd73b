import type { Access } from '../access/model.ts';
import { Network } from '../access/network/network.ts';
import { CILIUM_POLICIES, CLUSTERWIDE_POLICIES, NETWORK_POLICIES } from '../api/kinds.ts';
import { liveFiles } from '../cilium/read/live.ts';
import { hasStatus, unlessMissing } from '../cluster/client.ts';
import { listLiveWorkloads } from '../cluster/live-workloads.ts';
import type { SourceFile } from '../document/source.ts';
import { CommandError, EXIT } from '../exit.ts';
import { formatLines, toLine } from '../views/lines.ts';
import { readWorkloads } from '../workloads/read.ts';
import { noteFindings } from './access.ts';
import { connect, refuseUnusedClusterOptions, type ClusterOptions } from './cluster-options.ts';
import { openSources } from './sources.ts';

export interface NetworkOptions extends ClusterOptions {
  readonly policies?: readonly string[];
  readonly workloads?: readonly string[];
  readonly cluster?: boolean;
}

/** The evaluator over the policies that the options name, if they name any. */
export async function openNetwork(
  options: NetworkOptions,
  { records }: Access,
): Promise<Network | undefined> {
  const { policies = [], workloads = [], cluster } = options;
  refuseUnusedClusterOptions(options);
  if (policies.length === 0 && !cluster) {
    if (workloads.length === 0) return undefined;
    throw new CommandError(
      '--workloads settles what policies leave open: add --policies or --cluster',
      EXIT.usage,
    );
  }
  const [written, manifests] = [await openSources(policies), await openSources(workloads)];
  const live = cluster ? await readCluster(options) : undefined;
  const network = new Network({
    files: [...written, ...(live?.policies ?? [])],
    // A cluster has the policies of the grants that are in force there, whatever is committed.
    grants: live ? [] : records,
    workloads: readWorkloads([...manifests, ...(live?.workloads ?? [])]),
    isComplete: live !== undefined,
  });
  noteFindings({ display: (file) => file }, network.policies.faults, 'is not judged as written');
  for (const line of formatLines(network.policies.notes.map(toLine))) process.stderr.write(`note: ${line}\n`);
  return network;
}

async function readCluster(options: ClusterOptions): Promise<Record<'policies' | 'workloads', SourceFile[]>> {
  const cluster = await connect(options);
  const lists = await Promise.all([
    cluster.list(CILIUM_POLICIES),
    unlessMissing(cluster.list(CLUSTERWIDE_POLICIES)),
    cluster.list(NETWORK_POLICIES),
  ]);
  const policies = liveFiles(lists.flatMap((list) => list ?? []));
  try {
    return { policies, workloads: [await listLiveWorkloads(cluster)] };
  } catch (error) {
    if (!hasStatus(error, 403)) throw error;
    process.stderr.write(`note: pods' labels and named ports stay unknown: ${error.message}\n`);
    return { policies, workloads: [] };
  }
}
