import { unique } from '../base/collections.ts';
import type { PolicyFile } from '../base/source.ts';
import { formatLabels } from '../grant/parties/party.ts';
import { POLICY_TYPE } from '../grant/policies.ts';
import type { Cilium } from '../network/cilium.ts';
import { describeDoubts } from '../network/describe.ts';
import { Network } from '../network/network.ts';
import { podsOfParty } from '../network/pods.ts';
import { CLUSTERWIDE_KIND } from '../network/policies/cilium-policy.ts';
import type { Workload } from '../network/workloads/read.ts';
import { ciliumOf, POLICY_SWITCHES, type CiliumConfig, type Enforcement } from './cilium-settings.ts';
import type { GeneratedObject } from './generated.ts';
import { failureOf, liveFiles, type ListResult, type ReadFailure } from './object.ts';

export interface EnforcedPolicies {
  /** Those that Cilium may or may not enforce have a doubt. */
  readonly files: readonly PolicyFile[];
  readonly cilium: Cilium;
  readonly failure?: ReadFailure;
}

const DENY_ALL = {
  apiVersion: POLICY_TYPE.apiVersion,
  kind: CLUSTERWIDE_KIND,
  metadata: { name: 'always' },
  spec: { endpointSelector: {}, ingress: [{}], egress: [{}] },
};

/** The policies that Cilium enforces. `others` are the CiliumNetworkPolicies, and the Namespaces for their labels. */
export function enforcedPolicies(
  enforcement: Enforcement,
  ...others: readonly ListResult[]
): EnforcedPolicies {
  const configs = enforcement.ciliumConfigs.items;
  const switched = POLICY_SWITCHES.flatMap(({ key, policies }) => {
    const off = configs.filter(({ data }) => data[key] === 'false').length;
    if (off > 0 && off === configs.length) return [];
    const doubt = off > 0 ? `may not be enforced: Cilium's ConfigMaps disagree on ${key}` : undefined;
    return [{ ...enforcement[policies], doubt }];
  });
  return {
    files: [
      ...[...others, enforcement.clusterPolicies].flatMap(({ items }) => liveFiles(items)),
      ...switched.flatMap(({ items, doubt }) => liveFiles(items).map((file) => ({ ...file, doubt }))),
      ...impliedDefaultDeny(configs),
    ],
    cilium: ciliumOf(enforcement),
    failure: failureOf([...others, ...switched, enforcement.clusterPolicies]),
  };
}

/** `enable-policy: always` does what a default deny for every pod would. */
function impliedDefaultDeny(configs: readonly CiliumConfig[]): PolicyFile[] {
  const [first] = configs;
  if (!first || configs.some(({ data }) => data['enable-policy'] !== 'always')) return [];
  return liveFiles([{ ...first, name: `${first.name} (enable-policy: always)`, value: DENY_ALL }]);
}

export const BASELINE_FIX = 'close its namespace with servicegrant isolate';

/** Give the Namespaces among the files too, for their labels. The pods settle rules on labels that no grant names. */
export function liveNetwork({ files, cilium }: EnforcedPolicies, pods: readonly Workload[]): Network {
  return Network.of({ policies: files, workloads: { workloads: pods }, cilium, isComplete: true });
}

/** A warning for each callee that nothing keeps closed once `removed` are gone, and only `left` remain. */
export function warnOfOpenCallees(
  removed: readonly GeneratedObject[],
  left: EnforcedPolicies,
  pods: readonly Workload[],
): string[] {
  const callees = removed.flatMap(({ guarded }) => (guarded?.direction === 'ingress' ? guarded : []));
  if (callees.length === 0) return [];
  const network = liveNetwork(left, pods);
  const warnings = callees.flatMap((callee) => {
    const doubts = network.defaultDenyOf('ingress', podsOfParty(callee))?.doubts;
    if (doubts?.length === 0) return [];
    const unknown = left.failure?.message ?? (doubts && `depending on ${describeDoubts(doubts)}`);
    const fault = unknown ? `may have no default deny (${unknown})` : 'has no default deny';
    return `${callee.namespace}/${formatLabels(callee.podLabels) || '*'} ${fault}, so without its last policy it is open to everyone: ${BASELINE_FIX}`;
  });
  return unique(warnings).sort();
}
