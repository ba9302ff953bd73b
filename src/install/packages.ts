import type { Settings } from '../api/settings.ts';
import { RELEASE } from '../base/release.ts';
import { MAX_NAME_LENGTH } from '../base/schema/metadata.ts';
import type { Manifest } from './manifest.ts';

const FUNCTION = 'function-servicegrant';
const CONFIGURATION = 'configuration-servicegrant';

export function functionRepository({ install }: Settings): string {
  return `${install.registry}/${FUNCTION}`;
}

function versionTag({ install }: Settings): string {
  return install.version ?? `v${RELEASE}`;
}

/** The Function package is also a runnable image, which the sweep uses. */
export function functionImage(settings: Settings): string {
  return `${functionRepository(settings)}:${versionTag(settings)}`;
}

export function configurationRepository({ install }: Settings): string {
  return `${install.registry}/${CONFIGURATION}`;
}

export function configurationImage(settings: Settings): string {
  return `${configurationRepository(settings)}:${versionTag(settings)}`;
}

/** What Crossplane calls a package that it installs as a dependency: the repository's path as a DNS label. */
export function functionName(settings: Settings): string {
  const path = functionRepository(settings).replace(/^[^/]*\//, '');
  return path.slice(0, MAX_NAME_LENGTH).replaceAll('_', '').replace(/[./]/g, '-').replace(/-+$/, '');
}

function packageMeta(kind: string, name: string, description: string, spec: object): Manifest {
  const annotations = {
    'meta.crossplane.io/license': 'Apache-2.0',
    'meta.crossplane.io/description': description,
  };
  return { apiVersion: 'meta.pkg.crossplane.io/v1', kind, metadata: { name, annotations }, spec };
}

/** Before this, an ImageConfig cannot give the Function its runtime, and a requirement may not list a whole kind. */
const CROSSPLANE_FOR_PACKAGE = { version: '>=v2.2.1-0' };
const CROSSPLANE = { version: '>=v2.0.0-0' };

export function functionMeta(): Manifest {
  const description =
    'Turns a ServiceGrant into both CiliumNetworkPolicy halves, and withdraws them on expiry.';
  return packageMeta('Function', FUNCTION, description, {
    crossplane: CROSSPLANE,
    capabilities: ['composition'],
  });
}

export function configurationMeta(settings: Settings): Manifest {
  const dependency = {
    apiVersion: 'pkg.crossplane.io/v1',
    kind: 'Function',
    package: functionRepository(settings),
    version: `>=${versionTag(settings)}`,
  };
  const description = "The ServiceGrant API and its Composition, with one platform's conventions.";
  return packageMeta('Configuration', CONFIGURATION, description, {
    crossplane: CROSSPLANE_FOR_PACKAGE,
    dependsOn: [dependency],
  });
}
