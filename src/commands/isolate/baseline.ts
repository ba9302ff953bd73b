import { BASELINE_NAME, BASELINES, type Settings } from '../../api/settings.ts';
import { toYaml } from '../../base/yaml/output.ts';
import { NAMESPACE_LABEL, POLICY_TYPE } from '../../grant/policies.ts';

export const DENY_LEVELS = ['none', 'ingress', 'both'] as const;

export interface BaselineForm {
  readonly deny: (typeof DENY_LEVELS)[number];
  readonly withinNamespace?: boolean;
  /** Another policy allows the lookups, and filters them. */
  readonly leavesDns?: boolean;
}

export const BASELINE_FORMS: readonly BaselineForm[] = DENY_LEVELS.flatMap((deny) =>
  [false, true].flatMap((withinNamespace) =>
    [false, true].map((leavesDns) => ({ deny, withinNamespace, leavesDns })),
  ),
);

export function baselineFile(namespace: string): string {
  return `${BASELINES}/${namespace}.yaml`;
}

export function baselineText(namespace: string, form: BaselineForm, { dns }: Settings): string {
  const { deny, withinNamespace, leavesDns } = form;
  const lookups = {
    toEndpoints: [{ matchLabels: { [NAMESPACE_LABEL]: dns.namespace, ...dns.podLabels } }],
    toPorts: [
      {
        ports: ['UDP', 'TCP'].map((protocol) => ({ port: String(dns.port), protocol })),
        rules: dns.proxy ? { dns: [{ matchPattern: '*' }] } : undefined,
      },
    ],
  };
  const egress = [
    ...(leavesDns ? [] : [lookups]),
    ...(withinNamespace && deny === 'both' ? [{ toEndpoints: [{}] }] : []),
  ];
  const spec = {
    endpointSelector: {},
    enableDefaultDeny: { ingress: deny !== 'none', egress: deny === 'both' },
    // One empty rule allows nothing. Cilium rejects an empty list.
    ingress: deny === 'none' ? undefined : [withinNamespace ? { fromEndpoints: [{}] } : {}],
    egress: egress.length > 0 ? egress : [{}],
  };
  const policy = { ...POLICY_TYPE, metadata: { name: BASELINE_NAME, namespace }, spec };
  return toYaml(policy, (key) => ['enableDefaultDeny', 'ports', 'dns'].includes(key));
}

/** Whether `fresh` lets through something that `old` stops. */
export function isWeaker(fresh: BaselineForm, old: BaselineForm): boolean {
  const opensNamespace = old.deny !== 'none' && fresh.withinNamespace && !old.withinNamespace;
  return DENY_LEVELS.indexOf(fresh.deny) < DENY_LEVELS.indexOf(old.deny) || opensNamespace === true;
}
