import { CILIUM_POLICIES } from '../../api/kinds.ts';
import { CommandError, EXIT } from '../../base/exit.ts';
import { printable } from '../../base/text.ts';
import { noteFindings } from '../../cli/access.ts';
import {
  connect,
  refuseUnusedClusterOptions,
  withApiGroup,
  type ClusterOptions,
} from '../../cli/cluster-options.ts';
import { formatLines, toLine } from '../../cli/output/lines.ts';
import { openSources } from '../../cli/sources.ts';
import { enforcementWarnings } from '../../cluster/cilium-settings.ts';
import { hasStatus } from '../../cluster/client.ts';
import { enforcedPolicies } from '../../cluster/enforced.ts';
import { listLiveWorkloads, listStops, readEnforcement } from '../../cluster/requests.ts';
import type { Stop } from '../../cluster/stops.ts';
import { Network } from '../../network/network.ts';
import { readWorkloads } from '../../network/workloads/read.ts';
import type { Workspace } from '../../repo/workspace.ts';

export interface NetworkOptions extends ClusterOptions {
  readonly policies?: readonly string[];
  readonly workloads?: readonly string[];
  readonly cluster?: boolean;
}

/** The evaluator over the policies that the options name, if they name any, and a cluster's emergency stops. */
export async function openNetwork(
  options: NetworkOptions,
  { entries, facts }: Workspace,
): Promise<{ network: Network; stops: readonly Stop[] } | undefined> {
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
  const live = cluster
    ? await readCluster(options, withApiGroup(options, facts.settings).apiGroup)
    : undefined;
  const network = new Network({
    files: [...written, ...(live?.policies ?? [])],
    // A cluster has the policies of the grants that are in force there, whatever is committed.
    grants: live ? [] : entries,
    workloads: readWorkloads([...manifests, ...(live?.workloads ?? [])]),
    isComplete: live !== undefined,
  });
  noteFindings({ display: (file) => file }, network.policies.faults, 'is not judged as written');
  for (const line of formatLines(network.policies.notes.map(toLine))) process.stderr.write(`note: ${line}\n`);
  return { network, stops: live?.stops ?? [] };
}

async function readCluster(options: ClusterOptions, apiGroup: string) {
  const cluster = await connect(options);
  const [items, enforcement, { stops, notes }] = await Promise.all([
    cluster.list(CILIUM_POLICIES),
    readEnforcement(cluster),
    listStops(cluster, apiGroup),
  ]);
  const { files: policies, failure } = enforcedPolicies(enforcement, { items });
  if (failure !== undefined) throw new CommandError(failure, EXIT.refused);
  for (const note of [...enforcementWarnings(enforcement.ciliumConfigs), ...notes])
    process.stderr.write(`note: ${printable(note)}\n`);
  try {
    return { policies, stops, workloads: [await listLiveWorkloads(cluster)] };
  } catch (error) {
    if (!hasStatus(error, 403)) throw error;
    process.stderr.write(`note: pods' labels and named ports stay unknown: ${error.message}\n`);
    return { policies, stops, workloads: [] };
  }
}
