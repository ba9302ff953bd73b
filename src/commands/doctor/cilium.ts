import type { Grant } from '../../api/grant.ts';
import { CILIUM_CONFIG } from '../../api/kinds.ts';
import type { Severity } from '../../api/reasons.ts';
import { recordAt } from '../../base/value.ts';
import { POLICY_SWITCHES, switchingOff } from '../../cluster/enforced.ts';
import { formatId } from '../../cluster/generated.ts';
import type { ListResult } from '../../cluster/reading.ts';
import { CLUSTER, diagnosis, ifRead, type Diagnosis } from './finding.ts';

type Config = Record<string, unknown>;

interface RequiredCiliumSetting {
  readonly key: string;
  readonly isBroken: (value: unknown, config: Config, grants: readonly Grant[]) => boolean;
  readonly severity: Severity;
  readonly message: string;
}

const is = (bad: string) => (value: unknown) => value === bad;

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
    isBroken: (value, config) => value !== 'true' && (config['cluster-id'] ?? '0') !== '0',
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
    isBroken: (value) => typeof value === 'string' && /(^|\s)(\w+:)?[^!\s:]+(\s|$)/.test(value),
    severity: 'warning',
    message:
      "limits the labels that a policy can select pods by: make sure that it keeps those of every grant's parties",
  },
];

export function checkCilium(configs: ListResult, grants: readonly Grant[]): Diagnosis[] {
  return ifRead("Cilium's settings are", [configs], () => {
    if (configs.items.length === 0) {
      const message = `Cilium's settings are not checked, because no namespace has a ConfigMap ${CILIUM_CONFIG}: make sure that Cilium runs here`;
      return [diagnosis(CLUSTER, 'NotChecked', message, { severity: 'warning' })];
    }
    return checkSettings(configs, grants);
  });
}

function checkSettings(configs: ListResult, grants: readonly Grant[]): Diagnosis[] {
  const broken = configs.items.flatMap((map) => {
    const config = recordAt(map, 'data');
    return REQUIRED_SETTINGS.filter(({ key, isBroken }) => isBroken(config[key], config, grants)).map(
      ({ key, severity, message }) =>
        diagnosis(map, 'CiliumSetting', message, { severity, path: `data.${key}` }),
    );
  });
  return [...broken, ...POLICY_SWITCHES.flatMap(({ key }) => checkAgreement(configs, key))];
}

function checkAgreement(configs: ListResult, key: string): Diagnosis[] {
  const off = new Set(switchingOff(configs, key));
  const on = configs.items.find((map) => !off.has(map));
  if (on === undefined) return [];
  const message = `is off here but not in ${formatId(on)}, so those policies count as no default deny: delete or rename the ConfigMap that is not Cilium's`;
  return [...off].map((map) => diagnosis(map, 'CiliumSetting', message, { path: `data.${key}` }));
}

/** For the other commands that judge live policies: why Cilium may not do as those say. */
export function doubtsOnEnforcement(configs: ListResult): string[] {
  if (configs.failure !== undefined)
    return [`Cilium is taken to enforce every kind of policy: ${configs.failure}`];
  return checkSettings(configs, [])
    .filter(({ severity }) => severity === 'error')
    .map(({ file, path, message }) => `${file} ${path} ${message}`);
}
