import { CILIUM_POLICIES } from '../../api/kinds.ts';
import { refusalError } from '../../base/exit.ts';
import { printable } from '../../base/text.ts';
import { connect, withApiGroup, type ClusterOptions } from '../../cli/cluster-options.ts';
import { noteFindings } from '../../cli/notes.ts';
import type { SharedOptions } from '../../cli/options.ts';
import { formatRemarks } from '../../cli/output/findings-text.ts';
import { openPolicies, openSources } from '../../cli/sources.ts';
import { printAside, printNotes } from '../../cli/terminal.ts';
import { enforcementWarnings } from '../../cluster/cilium-settings.ts';
import { hasStatus } from '../../cluster/client.ts';
import { enforcedPolicies } from '../../cluster/enforced.ts';
import { listLiveWorkloads, listStops, readEnforcement } from '../../cluster/requests.ts';
import type { Stop } from '../../cluster/stops.ts';
import { Network } from '../../network/network.ts';
import { readWorkloads } from '../../network/workloads/read.ts';
import type { Workspace } from '../../repo/workspace.ts';

/** The evaluator over what the options name, and a cluster's emergency stops. */
export async function openNetwork(
  options: SharedOptions & ClusterOptions,
  { entries, facts }: Workspace,
): Promise<{ network: Network; stops: readonly Stop[] }> {
  const { policies, workloads = [], cluster } = options;
  const [written, manifests] = [policies && (await openPolicies(policies)), await openSources(workloads)];
  const live = cluster
    ? await readCluster(options, withApiGroup(options, facts.settings).apiGroup)
    : undefined;
  const network = Network.of({
    // A cluster has the policies of the grants that are in force there, whatever is committed.
    entries: live ? [] : entries,
    policies: live ? [...(written ?? []), ...live.policies] : written,
    workloads: readWorkloads([...manifests, ...(live?.workloads ?? [])]),
    isComplete: live !== undefined,
  });
  noteFindings({ display: (file) => file }, network.policies.faults, 'is not judged as written');
  printNotes(formatRemarks(network.policies.notes));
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
  if (failure !== undefined) throw refusalError(failure.message);
  for (const note of [...enforcementWarnings(enforcement.ciliumConfigs), ...notes])
    printAside(`note: ${printable(note)}\n`);
  try {
    return { policies, stops, workloads: [await listLiveWorkloads(cluster)] };
  } catch (error) {
    if (!hasStatus(error, 403)) throw error;
    printAside(`note: pods' labels and named ports stay unknown: ${error.message}\n`);
    return { policies, stops, workloads: [] };
  }
}
