import {
  apiGroupOf,
  catalogKind,
  ceilingKind,
  CILIUM_CONFIG,
  CILIUM_POLICIES,
  CLUSTERWIDE_POLICIES,
  CONFIG_MAPS,
  grantKind,
  kindOf,
  NAMESPACES,
  NETWORK_POLICIES,
  PODS,
  referenceKind,
  resourceName,
  type Kind,
} from '../api/kinds.ts';
import { REFERENCE_API_VERSIONS } from '../api/references.ts';
import type { Settings } from '../api/settings.ts';
import { groupBy } from '../base/collections.ts';
import { clusterRole, type Manifest } from './manifest.ts';

const DOCTOR_ROLE = 'servicegrant:doctor';
export const STOP_ROLE = 'servicegrant:stop';

/** What a grant can give. Both kinds of ReferenceGrant count, because the settings may have changed since. */
export const COMPOSED_KINDS = [CILIUM_POLICIES, ...REFERENCE_API_VERSIONS.map(referenceKind)];

function rule(kind: Kind, verbs: readonly string[], resourceNames?: readonly string[]): object {
  return { apiGroups: [apiGroupOf(kind)], resources: [kind.plural], verbs, resourceNames };
}

/** Roles for people, bound to nobody. `parts` is the rest of the installation, which doctor reads by name. */
export function operatorRoles({ apiGroup, environments }: Settings, parts: readonly Manifest[]): Manifest[] {
  const context = [
    grantKind(apiGroup),
    catalogKind(apiGroup),
    CLUSTERWIDE_POLICIES,
    NETWORK_POLICIES,
    NAMESPACES,
  ];
  const ciliumConfig = rule(CONFIG_MAPS, ['list'], [CILIUM_CONFIG]);
  const stop = clusterRole(STOP_ROLE, [
    rule(ceilingKind(apiGroup), ['list', 'create', 'delete']),
    ...COMPOSED_KINDS.map((kind) => rule(kind, ['list', 'delete'])),
    ...context.map((kind) => rule(kind, ['list'])),
    ciliumConfig,
  ]);

  const listed = [...context, ...COMPOSED_KINDS, ceilingKind(apiGroup), PODS];
  const named = [...parts, stop, clusterRole(DOCTOR_ROLE, [])].map(({ apiVersion, kind, metadata }) => ({
    kind: kindOf(apiVersion, kind),
    name: metadata.name,
  }));
  const doctor = clusterRole(DOCTOR_ROLE, [
    ...[...listed, ...(environments ? [environments] : [])].map((kind) => rule(kind, ['list'])),
    ciliumConfig,
    ...[...groupBy(named, ({ kind }) => resourceName(kind)).values()].map((group) =>
      rule(
        group[0].kind,
        ['get'],
        group.map(({ name }) => name),
      ),
    ),
  ]);
  return [stop, doctor];
}
