import { isDeepStrictEqual } from 'node:util';
import { Ready, type Resource, type RunFunctionRequest } from '@crossplane-org/function-sdk-typescript';
import { SETTINGS_GROUP } from '../api/settings.ts';
import { conditionOf, recordAt, textAt } from '../base/value.ts';
import { POLICY_TYPE } from '../grant/policies.ts';
import { resource } from './response.ts';

/** Cilium rejects a policy with no rules, and would keep the old ones. */
const NO_RULES = [{}];

/**
 * Crossplane deletes in the foreground, which a namespace's tenant can hold up. Where one namespace has all of a
 * grant's policies, those that are about to go first lose their rules. `kept` are the keys that stay.
 */
export function emptiedPolicies(
  { observed }: RunFunctionRequest,
  kept: readonly string[] = [],
): Record<string, Resource> {
  const policies = Object.entries(observed?.resources ?? {})
    .map(([key, live]) => ({ key, live: live.resource }))
    .filter(({ live }) => textAt(live, 'kind') === POLICY_TYPE.kind);
  const namespaces = new Set(policies.map(({ live }) => textAt(live, 'metadata', 'namespace')));
  // An update that fails must not keep a policy that could be deleted. A failed step has tried none.
  const synced = conditionOf(observed?.composite?.resource, 'Synced');
  const hasFailed =
    textAt(synced, 'status') === 'False' && !textAt(synced, 'message')?.includes('pipeline step');
  if (namespaces.size > 1 || hasFailed) return {};
  const emptied = policies.flatMap(({ key, live }) => {
    const { endpointSelector, enableDefaultDeny, egress, ingress } = recordAt(live, 'spec');
    if (kept.includes(key) || isDeepStrictEqual(egress ?? ingress ?? NO_RULES, NO_RULES)) return [];
    const { name, namespace } = recordAt(live, 'metadata');
    const ours = Object.entries(recordAt(live, 'metadata', 'labels')).filter(([label]) =>
      label.startsWith(SETTINGS_GROUP),
    );
    const metadata = { name, namespace, labels: Object.fromEntries(ours) };
    const spec = { endpointSelector, enableDefaultDeny, [egress ? 'egress' : 'ingress']: NO_RULES };
    return [[key, resource({ ...POLICY_TYPE, metadata, spec }, Ready.READY_FALSE)] as const];
  });
  return Object.fromEntries(emptied);
}
