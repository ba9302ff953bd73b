import { CEILING_PLURAL } from '../api/ceiling.ts';
import { groupOf } from '../api/environment.ts';
import { GRANT_KIND, VERSION } from '../api/grant-schema.ts';
import { SETTINGS_API_VERSION, SETTINGS_KIND, type Settings } from '../api/settings.ts';
import { compositionName } from './definitions.ts';
import { clusterRole, manifest, type Manifest } from './manifest.ts';
import { configurationRepository, functionImage, functionName, functionRepository } from './packages.ts';
import { pullSecrets } from './pod.ts';
import { RUNTIME_CONFIG } from './runtime.ts';

const READ = ['get', 'list', 'watch'];

export function composition(settings: Settings): Manifest {
  const { apiGroup, namespace, serviceLabel, environments } = settings;
  const input = {
    apiVersion: SETTINGS_API_VERSION,
    kind: SETTINGS_KIND,
    apiGroup,
    namespace,
    serviceLabel,
    environments,
  };
  const spec = {
    compositeTypeRef: { apiVersion: `${apiGroup}/${VERSION}`, kind: GRANT_KIND },
    mode: 'Pipeline',
    pipeline: [{ step: 'servicegrant', functionRef: { name: functionName(settings) }, input }],
  };
  return manifest(
    'apiextensions.crossplane.io/v1',
    'Composition',
    { name: compositionName(settings) },
    { spec },
  );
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

export function crossplaneRole({ apiGroup, environments }: Settings): Manifest {
  const rules = [
    {
      apiGroups: ['cilium.io'],
      resources: ['ciliumnetworkpolicies'],
      verbs: [...READ, 'create', 'update', 'patch', 'delete'],
    },
    { apiGroups: [apiGroup], resources: [CEILING_PLURAL], verbs: READ },
    ...(environments
      ? [{ apiGroups: [groupOf(environments.apiVersion)], resources: [environments.plural], verbs: READ }]
      : []),
  ];
  return clusterRole('servicegrant:crossplane', rules, {
    'rbac.crossplane.io/aggregate-to-crossplane': 'true',
  });
}
