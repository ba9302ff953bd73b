import type { PolicyFile } from '../base/source.ts';
import type { Direction } from '../grant/labels.ts';
import { formatLabels, type Party } from '../grant/parties/party.ts';
import { POLICY_TYPE } from '../grant/policies.ts';
import { isSure } from '../network/decision.ts';
import { Network } from '../network/network.ts';
import { podsOfParty } from '../network/pods.ts';
import { CLUSTERWIDE_KIND } from '../network/policies/cilium-policy.ts';
import { POLICY_SWITCHES, type CiliumConfig } from './cilium-settings.ts';
import type { GeneratedObject } from './generated.ts';
import { failureOf, liveFiles, type ListResult, type ReadFailure } from './object.ts';

/** The kinds of policy that Cilium can be told to ignore, and the settings that tell it. */
export interface Enforcement {
  readonly clusterwidePolicies: ListResult;
  readonly networkPolicies: ListResult;
  readonly ciliumConfigs: ListResult<CiliumConfig>;
}

export interface EnforcedPolicies {
  /** Those that Cilium may or may not enforce have a doubt. */
  readonly files: readonly PolicyFile[];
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
      ...others.flatMap(({ items }) => liveFiles(items)),
      ...switched.flatMap(({ items, doubt }) => liveFiles(items).map((file) => ({ ...file, doubt }))),
      ...impliedDefaultDeny(configs),
    ],
    failure: failureOf([...others, ...switched]),
  };
}

/** `enable-policy: always` does what a default deny for every pod would. */
function impliedDefaultDeny(configs: readonly CiliumConfig[]): PolicyFile[] {
  const [first] = configs;
  if (!first || configs.some(({ data }) => data['enable-policy'] !== 'always')) return [];
  return liveFiles([{ ...first, name: `${first.name} (enable-policy: always)`, value: DENY_ALL }]);
}

export const BASELINE_FIX = 'close its namespace with servicegrant isolate';

/** Whether these live policies certainly put some pods under default deny. Give the Namespaces too, for their labels. */
export function defaultDenyIn(
  files: readonly PolicyFile[],
): (pods: Pick<Party, 'namespace' | 'podLabels'>, direction: Direction) => boolean {
  const network = Network.of({ policies: files, isComplete: true });
  return (pods, direction) => {
    const found = network.defaultDenyOf(direction, podsOfParty(pods));
    return found !== undefined && isSure(found);
  };
}

/** A warning for each callee that nothing keeps closed once `removed` are gone, and only `left` remain. */
export function warnOfOpenCallees(removed: readonly GeneratedObject[], left: EnforcedPolicies): string[] {
  const callees = removed.flatMap(({ callee }) => callee ?? []);
  if (callees.length === 0) return [];
  const denies = defaultDenyIn(left.files);
  const open = callees.filter((pods) => !denies(pods, 'ingress'));
  const names = new Set(
    open.map(({ namespace, podLabels }) => `${namespace}/${formatLabels(podLabels) || '*'}`),
  );
  const fault = left.failure ? `may have no default deny (${left.failure.message})` : 'has no default deny';
  return [...names]
    .sort()
    .map((name) => `${name} ${fault}, so without its last policy it is open to everyone: ${BASELINE_FIX}`);
}
