import { BASELINE_NAME, BASELINES, type Settings } from '../../api/settings.ts';
import type { SourceFile } from '../../base/source.ts';
import { toYaml } from '../../base/yaml/output.ts';
import { NAMESPACE_LABEL, POLICY_TYPE } from '../../grant/policies.ts';
import { withResources, withSetting } from '../../repo/edits.ts';
import { listedPaths } from '../../repo/files/directory.ts';
import type { Workspace } from '../../repo/workspace.ts';

export const DENY_LEVELS = ['none', 'ingress', 'both'] as const;

export interface BaselineForm {
  readonly deny: (typeof DENY_LEVELS)[number];
  readonly withinNamespace?: boolean;
  /** Another policy allows the lookups, and filters them. */
  readonly leavesDns?: boolean;
}

const BASELINE_FORMS: readonly BaselineForm[] = DENY_LEVELS.flatMap((deny) =>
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

/** Why `fresh` should not replace a baseline's file. */
export function explainOverwrite(
  { path, text }: SourceFile,
  namespace: string,
  fresh: BaselineForm,
  settings: Settings,
): string | undefined {
  const written = text.replaceAll('\r\n', '\n');
  const old = BASELINE_FORMS.find((each) => baselineText(namespace, each, settings) === written);
  if (!old) return `${path} was edited, or written under other settings, and would be replaced whole`;
  if (DENY_LEVELS.indexOf(fresh.deny) < DENY_LEVELS.indexOf(old.deny))
    return `it would weaken ${path}, which has --deny ${old.deny}`;
  return old.deny !== 'none' && fresh.withinNamespace && !old.withinNamespace
    ? `it would weaken ${path}, which has no --within-namespace`
    : undefined;
}

/** The baselines, their place in a kustomization, and last the setting that lets every command see them. */
export function filesToWrite(
  baselines: readonly SourceFile[],
  { repository, facts }: Workspace,
  isRead: boolean,
): SourceFile[] {
  const kustomization = repository.baselines?.find(
    ({ path, kustomization }) => kustomization && path.split('/').length === 2,
  );
  // With a fault, it may move or change the baseline.
  if (kustomization?.faults.length) return [kustomization];
  const listed = new Set(listedPaths(kustomization));
  const unlisted = baselines
    .filter(({ path }) => !listed.has(path))
    .map(({ path }) => path.slice(BASELINES.length + 1));
  return [
    ...baselines,
    ...(kustomization && unlisted.length > 0 ? [withResources(kustomization, unlisted)] : []),
    ...(isRead ? [] : withSetting(repository.settings, 'policies', [...facts.settings.policies, BASELINES])),
  ];
}
