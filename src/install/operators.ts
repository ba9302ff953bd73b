import {
  catalogKind,
  ceilingKind,
  CILIUM_CONFIG,
  CILIUM_POLICIES,
  CLUSTER_POLICIES,
  CLUSTERWIDE_POLICIES,
  CONFIG_MAPS,
  CROSSPLANE_LEASE,
  grantKind,
  kindOf,
  LEASES,
  NAMESPACES,
  NETWORK_POLICIES,
  PODS,
  referenceKind,
} from '../api/kinds.ts';
import { REFERENCE_API_VERSIONS } from '../api/references.ts';
import type { Settings } from '../api/settings.ts';
import { groupBy } from '../base/collections.ts';
import { clusterRole, rbacRule, type Manifest } from './manifest.ts';

const DOCTOR_ROLE = 'servicegrant:doctor';
const STOP_ROLE = 'servicegrant:stop';

/** What a grant composes. Both kinds of ReferenceGrant count, because the settings may have changed since. */
export const COMPOSED_KINDS = [CILIUM_POLICIES, ...REFERENCE_API_VERSIONS.map(referenceKind)];

/** Roles for people, bound to nobody. `parts` is the rest of the installation, which doctor reads by name. */
export function operatorRoles({ apiGroup, environments }: Settings, parts: readonly Manifest[]): Manifest[] {
  const context = [
    grantKind(apiGroup),
    catalogKind(apiGroup),
    CLUSTERWIDE_POLICIES,
    NETWORK_POLICIES,
    CLUSTER_POLICIES,
    NAMESPACES,
  ];
  const ciliumConfig = rbacRule(CONFIG_MAPS, ['list'], [CILIUM_CONFIG]);
  const stop = clusterRole(STOP_ROLE, [
    rbacRule(ceilingKind(apiGroup), ['list', 'create', 'delete']),
    ...COMPOSED_KINDS.map((kind) => rbacRule(kind, ['list', 'delete'])),
    ...context.map((kind) => rbacRule(kind, ['list'])),
    ciliumConfig,
  ]);

  const listed = [...context, ...COMPOSED_KINDS, ceilingKind(apiGroup), PODS];
  const installed = [...parts, stop, clusterRole(DOCTOR_ROLE, [])];
  const getByName = [...groupBy(installed, ({ kind }) => kind).values()].map((group) => {
    const names = group.map(({ metadata }) => metadata.name);
    return rbacRule(kindOf(group[0].apiVersion, group[0].kind), ['get'], names);
  });
  const doctor = clusterRole(DOCTOR_ROLE, [
    ...[...listed, ...(environments ? [environments] : [])].map((kind) => rbacRule(kind, ['list'])),
    ciliumConfig,
    rbacRule(LEASES, ['get'], [CROSSPLANE_LEASE]),
    ...getByName,
  ]);
  return [stop, doctor];
}
