import { CILIUM_POLICIES } from '../../api/kinds.ts';
import { DEFAULT_SETTINGS } from '../../api/settings.ts';
import { refusalError } from '../../base/exit.ts';
import { connect, withApiGroup, type ClusterOptions } from '../../cli/cluster-options.ts';
import type { SharedOptions } from '../../cli/options.ts';
import { openNetwork, openNetworkFiles, toNetwork } from '../../cli/sources.ts';
import { printNotes } from '../../cli/terminal.ts';
import { enforcementWarnings } from '../../cluster/cilium-settings.ts';
import { hasStatus } from '../../cluster/client.ts';
import { enforcedPolicies } from '../../cluster/enforced.ts';
import { listRunningWorkloads, listStops, readEnforcement } from '../../cluster/requests.ts';
import type { Stop } from '../../cluster/stops.ts';
import type { Network } from '../../network/network.ts';
import { readWorkloads, type Workload } from '../../network/workloads/read.ts';
import type { Workspace } from '../../repo/workspace.ts';

/** The evaluator over what the options and the settings name, or over a cluster, with its emergency stops. */
export async function openLiveOrCommitted(
  options: SharedOptions & ClusterOptions,
  workspace: Workspace,
): Promise<{ network: Network; workloads: readonly Workload[]; stops: readonly Stop[] }> {
  // With --policies, the question may be about what a cluster's export or a render allows.
  const keepsRendered = options.policies !== undefined;
  if (!options.cluster) {
    const input = await openNetwork(workspace, options, { keepsRendered });
    return { network: toNetwork(input), workloads: input.workloads.workloads, stops: [] };
  }
  // A cluster has the policies that are in force there, whatever is committed.
  const files = await openNetworkFiles(options, DEFAULT_SETTINGS, workspace.directory);
  const given = { policies: files.policies, pods: readWorkloads(files.workloads) };
  const live = await readCluster(options, withApiGroup(options, workspace.facts.settings).apiGroup);
  const workloads = [given, live].flatMap(({ pods }) => pods.workloads);
  const network = toNetwork({
    policies: [...given.policies, ...live.policies],
    workloads: {
      workloads,
      namespaces: new Map([given, live].flatMap(({ pods }) => [...pods.namespaces])),
    },
    cilium: live.cilium,
    isComplete: true,
  });
  return { network, workloads, stops: live.stops };
}

async function readCluster(options: ClusterOptions, apiGroup: string) {
  const cluster = await connect(options);
  const [items, enforcement, { stops, notes }] = await Promise.all([
    cluster.list(CILIUM_POLICIES),
    readEnforcement(cluster),
    listStops(cluster, apiGroup),
  ]);
  const { files: policies, cilium, failure } = enforcedPolicies(enforcement, { items });
  if (failure !== undefined) throw refusalError(failure.message);
  printNotes([...enforcementWarnings(enforcement), ...notes]);
  try {
    return { policies, cilium, stops, pods: await listRunningWorkloads(cluster) };
  } catch (error) {
    if (!hasStatus(error, 403)) throw error;
    printNotes([`pods' labels and named ports stay unknown: ${error.message}`]);
    return { policies, cilium, stops, pods: readWorkloads([]) };
  }
}
