import { CILIUM_CONFIG, CLUSTERWIDE_POLICIES, CONFIG_MAPS, NETWORK_POLICIES } from '../api/kinds.ts';
import { COMPOSED_KINDS } from '../install/operators.ts';
import { ClusterError, type Cluster } from './client.ts';
import type { Enforcement } from './enforced.ts';
import { together, type ListResult } from './reading.ts';

/** For a command that carries on past what it may not read. A failed login ends it, and with `mustAnswer` so does silence. */
export async function read(
  request: Promise<readonly unknown[]>,
  { mustAnswer = false } = {},
): Promise<ListResult> {
  try {
    return { items: await request, isServed: true };
  } catch (error) {
    if (!(error instanceof ClusterError) || error.code === 401) throw error;
    if (mustAnswer && error.code === undefined) throw error;
    return error.code === 404 ? { items: [], isServed: false } : { items: [], failure: error.message };
  }
}

/** Every object of the kinds that a grant can give, hand-written ones included. */
export async function readComposedKinds(cluster: Cluster): Promise<ListResult> {
  return together(await Promise.all(COMPOSED_KINDS.map((kind) => read(cluster.list(kind)))));
}

/** What decides, beside the CiliumNetworkPolicies, which calls Cilium lets through. */
export async function readEnforcement(cluster: Cluster): Promise<Enforcement> {
  const [clusterwidePolicies, networkPolicies, ciliumConfigs] = await Promise.all([
    read(cluster.list(CLUSTERWIDE_POLICIES)),
    read(cluster.list(NETWORK_POLICIES)),
    read(cluster.list(CONFIG_MAPS, { fieldSelector: `metadata.name=${CILIUM_CONFIG}` })),
  ]);
  return { clusterwidePolicies, networkPolicies, ciliumConfigs };
}
