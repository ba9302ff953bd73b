import { isDeepStrictEqual } from 'node:util';
import { CATALOG_PLURAL } from '../api/catalog.ts';
import { CEILING_KIND, CEILING_PLURAL, CEILINGS_REQUIREMENT } from '../api/ceiling.ts';
import { GRANT_KIND, VERSION } from '../api/grant-schema.ts';
import { CILIUM_POLICIES, referenceKind } from '../api/kinds.ts';
import { DEFAULT_SETTINGS, SETTINGS_API_VERSION, SETTINGS_KIND, type Settings } from '../api/settings.ts';
import { compositionName } from './definitions.ts';
import { clusterRole, manifest, rbacRule, READ_VERBS, type Manifest } from './manifest.ts';
import { configurationRepository, functionImage, functionName, functionRepository } from './packages.ts';
import { pullSecrets, RUNTIME_CONFIG } from './runtime.ts';

const COMPOSE_VERBS = [...READ_VERBS, 'create', 'update', 'patch', 'delete'];

/** A function refuses settings that it does not know, so these are sent only by a platform that uses them. */
function newerSettings(settings: Settings): Partial<Settings> {
  const changed = (
    ['catalog', 'regulatedTiers', 'references', 'isolation', 'clusterName', 'reconcileSeconds'] as const
  ).filter((key) => !isDeepStrictEqual(settings[key], DEFAULT_SETTINGS[key]));
  return Object.fromEntries(changed.map((key) => [key, settings[key]]));
}

export function composition(settings: Settings): Manifest {
  const { apiGroup, namespace, serviceLabel, environments } = settings;
  const apiVersion = `${apiGroup}/${VERSION}`;
  const input = {
    apiVersion: SETTINGS_API_VERSION,
    kind: SETTINGS_KIND,
    apiGroup,
    namespace,
    serviceLabel,
    environments,
    ...newerSettings(settings),
  };
  // With neither a name nor labels, Crossplane lists the whole kind, from v2.0.8, v2.1.5 and v2.2.1 on.
  const ceilings = { requirementName: CEILINGS_REQUIREMENT, apiVersion, kind: CEILING_KIND };
  const requirements = settings.install.sendCeilings ? { requiredResources: [ceilings] } : undefined;
  const spec = {
    compositeTypeRef: { apiVersion, kind: GRANT_KIND },
    mode: 'Pipeline',
    pipeline: [{ step: 'servicegrant', functionRef: { name: functionName(settings) }, requirements, input }],
  };
  const name = compositionName(settings);
  return manifest('apiextensions.crossplane.io/v1', 'Composition', { name }, { spec });
}

export function functionPackage(settings: Settings): Manifest {
  const spec = {
    package: functionImage(settings),
    packagePullSecrets: pullSecrets(settings),
    runtimeConfigRef: { name: RUNTIME_CONFIG },
  };
  return manifest('pkg.crossplane.io/v1', 'Function', { name: functionName(settings) }, { spec });
}

/** A Function that Crossplane installs as a dependency can get its runtime config and pull secret no other way. */
export function imageConfig(settings: Settings): Manifest {
  const [pullSecretRef] = pullSecrets(settings) ?? [];
  const prefixes = [
    functionRepository(settings),
    ...(pullSecretRef ? [configurationRepository(settings)] : []),
  ];
  const spec = {
    matchImages: prefixes.map((prefix) => ({ type: 'Prefix', prefix })),
    registry: pullSecretRef && { authentication: { pullSecretRef } },
    runtime: { configRef: { name: RUNTIME_CONFIG } },
  };
  return manifest('pkg.crossplane.io/v1beta1', 'ImageConfig', { name: RUNTIME_CONFIG }, { spec });
}

export function crossplaneRole({ apiGroup, environments, references }: Settings): Manifest {
  const rules = [
    rbacRule(CILIUM_POLICIES, COMPOSE_VERBS),
    ...(references ? [rbacRule(referenceKind(references.apiVersion), COMPOSE_VERBS)] : []),
    { apiGroups: [apiGroup], resources: [CEILING_PLURAL, CATALOG_PLURAL], verbs: READ_VERBS },
    ...(environments ? [rbacRule(environments, READ_VERBS)] : []),
  ];
  return clusterRole('servicegrant:crossplane', rules, {
    'rbac.crossplane.io/aggregate-to-crossplane': 'true',
  });
}
