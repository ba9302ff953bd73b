import type { Grant } from '../api/grant.ts';
import type { Severity } from '../api/reasons.ts';
import { labelsAt } from '../network/workloads/read.ts';
import { formatId, type ListResult, type LiveObject } from './object.ts';

/** A ConfigMap with Cilium's name. A tenant can make one too, so a setting is certain only when all agree. */
export interface CiliumConfig extends LiveObject {
  readonly data: Readonly<Record<string, string | undefined>>;
}

interface RequiredCiliumSetting {
  readonly key: string;
  readonly isBroken: (value: string | undefined, config: CiliumConfig, grants: readonly Grant[]) => boolean;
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
    isBroken: (value, _, grants) => value === 'false' && grants.some(({ routes }) => routes),
    severity: 'error',
    message: 'is off, so Cilium rejects the policy of each grant that has http routes: set it to true',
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

/** The settings that keep these grants from working as written, and those on which the ConfigMaps disagree. */
export function findSettingFaults(configs: readonly CiliumConfig[], grants: readonly Grant[]) {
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
  return [...broken, ...disputed];
}

/** Why Cilium may not do what the live policies say. */
export function enforcementWarnings({ items, failure }: ListResult<CiliumConfig>): string[] {
  if (failure) return [`Cilium is taken to enforce every kind of policy: ${failure.message}`];
  return findSettingFaults(items, [])
    .filter(({ severity }) => severity === 'error')
    .map(({ config, path, message }) => `${formatId(config)} ${path} ${message}`);
}
