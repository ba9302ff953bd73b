import type { PolicyFile } from '../base/source.ts';
import { textAt } from '../base/value.ts';
import { POLICY_TYPE } from '../grant/policies.ts';
import { CLUSTERWIDE_KIND } from '../network/policies/cilium-policy.ts';
import { liveFiles } from '../network/policies/live.ts';
import { formatId } from './generated.ts';
import { together, type ListResult } from './reading.ts';

/** The kinds of policy that Cilium can be told to ignore, and the settings that tell it. */
export interface Enforcement {
  readonly clusterwidePolicies: ListResult;
  readonly networkPolicies: ListResult;
  readonly ciliumConfigs: ListResult;
}

export interface EnforcedPolicies {
  /** Those that Cilium may or may not enforce have a doubt. */
  readonly files: readonly PolicyFile[];
  readonly failure?: string;
}

export const POLICY_SWITCHES = [
  { key: 'enable-cilium-clusterwide-network-policy', policies: 'clusterwidePolicies' },
  { key: 'enable-k8s-networkpolicy', policies: 'networkPolicies' },
] as const;

const DENY_ALL = {
  apiVersion: POLICY_TYPE.apiVersion,
  kind: CLUSTERWIDE_KIND,
  metadata: { name: 'always' },
  spec: { endpointSelector: {}, ingress: [{}], egress: [{}] },
};

export function switchingOff({ items }: ListResult, key: string): unknown[] {
  return items.filter((map) => textAt(map, 'data', key) === 'false');
}

/**
 * The policies that Cilium enforces. `others` are the CiliumNetworkPolicies, and the Namespaces that they may
 * select by. A tenant can make a ConfigMap of Cilium's name, so a setting is certain only when all agree.
 */
export function enforcedPolicies(
  enforcement: Enforcement,
  ...others: readonly ListResult[]
): EnforcedPolicies {
  const { ciliumConfigs } = enforcement;
  const kinds = POLICY_SWITCHES.flatMap(({ key, policies }) => {
    const off = switchingOff(ciliumConfigs, key).length;
    if (off > 0 && off === ciliumConfigs.items.length) return [];
    const doubt = off > 0 ? `may not be enforced: Cilium's ConfigMaps disagree on ${key}` : undefined;
    return [{ reading: enforcement[policies], doubt }];
  });
  return {
    files: [
      ...liveFiles(together(others).items),
      ...kinds.flatMap(({ reading, doubt }) => liveFiles(reading.items).map((file) => ({ ...file, doubt }))),
      ...standInForAlways(ciliumConfigs),
    ],
    failure: together([...others, ...kinds.map(({ reading }) => reading)]).failure,
  };
}

/** `enable-policy: always` does what a default deny for every pod would. */
function standInForAlways({ items }: ListResult): PolicyFile[] {
  if (items.length === 0 || items.some((map) => textAt(map, 'data', 'enable-policy') !== 'always')) return [];
  const path = `${formatId(items[0])} (enable-policy: always)`;
  return [{ path, text: '', faults: [], documents: [{ file: path, value: DENY_ALL, lineOf: () => 0 }] }];
}
