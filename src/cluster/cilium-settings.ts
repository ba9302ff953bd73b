import type { Severity } from '../api/reasons.ts';
import { unique } from '../base/collections.ts';
import { listFew } from '../base/text.ts';
import { listAt, textAt } from '../base/value.ts';
import type { AcceptedGrant } from '../grant/evaluate.ts';
import type { Cilium } from '../network/cilium.ts';
import { labelsAt } from '../network/workloads/read.ts';
import { formatId, type ListResult, type LiveObject } from './object.ts';

/** A ConfigMap with Cilium's name. A tenant can make one too, so a setting is certain only when all agree. */
export interface CiliumConfig extends LiveObject {
  readonly data: Readonly<Record<string, string | undefined>>;
}

/** The kinds of policy that Cilium can be told to ignore, the settings that tell it, and its agents' versions. */
export interface Enforcement {
  readonly clusterwidePolicies: ListResult;
  readonly networkPolicies: ListResult;
  /** Listed only where Cilium may enforce them. */
  readonly clusterPolicies: ListResult;
  readonly ciliumConfigs: ListResult<CiliumConfig>;
  readonly agentVersions: ListResult<string | undefined>;
}

export const CLUSTER_POLICIES_SWITCH = 'enable-k8s-cluster-network-policy';
const UNENFORCING = {
  'policy-audit-mode': 'true',
  'enable-policy': 'never',
  'enable-cilium-network-policy': 'false',
};
const RANGE_MODE = 'policy-cidr-match-mode';

interface RequiredCiliumSetting {
  readonly key: string;
  readonly isBroken: (
    value: string | undefined,
    config: CiliumConfig,
    grants: readonly AcceptedGrant[],
  ) => boolean;
  readonly severity: Severity;
  readonly message: string;
}

/** The settings that make Cilium ignore a kind of policy. */
export const POLICY_SWITCHES = [
  { key: 'enable-cilium-clusterwide-network-policy', policies: 'clusterwidePolicies' },
  { key: 'enable-k8s-networkpolicy', policies: 'networkPolicies' },
] as const;

const is = (bad: string) => (value?: string) => value === bad;

const REQUIRED_SETTINGS: readonly RequiredCiliumSetting[] = [
  {
    key: 'enable-policy',
    isBroken: is('never'),
    severity: 'error',
    message: 'is never, so no policy is enforced: set it to default or always',
  },
  {
    key: 'policy-audit-mode',
    isBroken: is('true'),
    severity: 'error',
    message: 'is on, so what a policy denies is only logged: set it to false',
  },
  {
    key: 'enable-cilium-network-policy',
    isBroken: is('false'),
    severity: 'error',
    message: "is off, so Cilium ignores every grant's policies: set it to true",
  },
  {
    key: 'enable-l7-proxy',
    isBroken: (value, _, grants) =>
      value === 'false' && grants.some(({ routes, target }) => routes ?? target.hosts),
    severity: 'error',
    message:
      'is off, so Cilium rejects the policy of each grant that has http routes, and learns the address of no host: set it to true',
  },
  {
    key: 'cluster-name',
    isBroken: (value = 'default', _, grants) =>
      grants
        .flatMap(({ subject, target }) => [subject, target])
        .some(({ cluster, isRemote }) => cluster !== undefined && isRemote === (cluster === value)),
    severity: 'error',
    message:
      "is not what the grants take it to be, so their policies match the wrong pods: write it as clusterName in ServiceGrant's settings, and install again",
  },
  {
    key: 'mesh-auth-enabled',
    isBroken: (value, _, grants) => value !== 'true' && grants.some(({ authentication }) => authentication),
    severity: 'error',
    message:
      'is off, but a grant asks for mutual authentication: set it to true, or remove authentication from the grant',
  },
  {
    key: 'enable-non-default-deny-policies',
    isBroken: is('false'),
    severity: 'warning',
    message:
      "is off, so a grant cuts its caller's DNS and other calls unless a baseline allows them: set it to true",
  },
  {
    key: 'policy-default-local-cluster',
    isBroken: (value, { data }) => value !== 'true' && (data['cluster-id'] ?? '0') !== '0',
    severity: 'warning',
    message:
      "is off in a cluster that has a mesh ID, so a grant admits its subject's namesake in every meshed cluster: set it to true",
  },
  {
    key: 'validate-network-policy',
    isBroken: is('false'),
    severity: 'warning',
    message: 'is off, so a grant is Ready even when Cilium rejects its policy: set it to true',
  },
  {
    key: 'labels',
    isBroken: (value = '') => /(^|\s)(\w+:)?[^!\s:]+(\s|$)/.test(value),
    severity: 'warning',
    message:
      "limits the labels that a policy can select pods by: make sure that it keeps those of every grant's parties",
  },
];

export function readCiliumConfig(object: LiveObject): CiliumConfig {
  return { ...object, data: labelsAt(object.value, 'data') };
}

/** Undefined for an image whose tag names no release. */
export function readAgentVersion({ value }: LiveObject): string | undefined {
  const agent = listAt(value, 'spec', 'containers').find((each) => textAt(each, 'name') === 'cilium-agent');
  return /:v(\d+\.\d+\.\d+)(-[a-z]+\.\d+)?(@|$)/.exec(textAt(agent, 'image') ?? '')?.[1];
}

/** What all ConfigMaps, and all agents, agree on. */
export function ciliumOf({ ciliumConfigs: { items: configs }, agentVersions }: Enforcement): Cilium {
  const agreed = <T>(values: readonly T[]): T | undefined =>
    unique(values).length === 1 ? values[0] : undefined;
  const isOn = (key: string) => agreed(configs.map(({ data }) => data[key] === 'true'));
  return {
    version: agreed(agentVersions.items),
    clusterName: agreed(configs.map(({ data }) => data['cluster-name'] ?? 'default')),
    selectsNodes: isOn('enable-node-selector-labels') ?? null,
    // One is enough, or a tenant's own ConfigMap could hide the real one.
    unenforcedBy: configs.flatMap((config) =>
      Object.entries(UNENFORCING)
        .filter(([key, value]) => config.data[key] === value)
        .map(([key, value]) => `${key}: ${value} in ${formatId(config)}`),
    )[0],
    hasPortlessProtocols: isOn('enable-extended-ip-protocols'),
    rangesSelect: configs.flatMap(({ data }) => data[RANGE_MODE]?.split(/[\s,]+/) ?? []),
  };
}

/** The settings under which policies alone do not settle a call. */
function findBlindSpots({ ciliumConfigs, clusterPolicies }: Enforcement) {
  const names = listFew(
    clusterPolicies.items.map(({ name }) => name),
    3,
  );
  return ciliumConfigs.items.flatMap((config) =>
    [
      config.data[RANGE_MODE]?.includes('pods') && {
        path: `data.${RANGE_MODE}`,
        message:
          'has pods, so what a rule on addresses does to a call between pods is unknown: read those rules',
      },
      config.data[CLUSTER_POLICIES_SWITCH] === 'true' &&
        names !== '' && {
          path: `data.${CLUSTER_POLICIES_SWITCH}`,
          message: `is on, and a ClusterNetworkPolicy can outrank every grant and default deny, so what passes is unknown: read ${names}`,
        },
    ].flatMap((spot) => (spot ? { ...spot, config, severity: 'warning' as const, isBlindSpot: true } : [])),
  );
}

/** The settings that keep these grants from working as written, and those on which the ConfigMaps disagree. */
export function findSettingFaults(enforcement: Enforcement, grants: readonly AcceptedGrant[]) {
  const configs = enforcement.ciliumConfigs.items;
  const broken = configs.flatMap((config) =>
    REQUIRED_SETTINGS.filter(({ key, isBroken }) => isBroken(config.data[key], config, grants)).map(
      ({ key, severity, message }) => ({ config, path: `data.${key}`, severity, message }),
    ),
  );
  const disputed = POLICY_SWITCHES.flatMap(({ key }) => {
    const on = configs.find(({ data }) => data[key] !== 'false');
    if (!on) return [];
    const message = `is off here but not in ${formatId(on)}, so those policies count as no default deny: delete or rename the ConfigMap that is not Cilium's`;
    return configs
      .filter(({ data }) => data[key] === 'false')
      .map((config) => ({ config, path: `data.${key}`, severity: 'error' as const, message }));
  });
  return [...broken, ...disputed, ...findBlindSpots(enforcement)];
}

/** Why Cilium may not do what the live policies say. */
export function enforcementWarnings(enforcement: Enforcement): string[] {
  const { failure } = enforcement.ciliumConfigs;
  if (failure) return [`Cilium is taken to enforce every kind of policy: ${failure.message}`];
  const faults = findSettingFaults(enforcement, []).filter(
    (each) => each.severity === 'error' || 'isBlindSpot' in each,
  );
  return faults.map(({ config, path, message }) => `${formatId(config)} ${path} ${message}`);
}
