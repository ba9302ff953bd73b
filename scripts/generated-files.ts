import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import * as z from 'zod';
import { catalogEntrySchema } from '../src/api/catalog.ts';
import { ceilingSchema } from '../src/api/ceiling.ts';
import { grantSchema } from '../src/api/grant-schema.ts';
import { settingsSchema, withEnvironments, type Settings } from '../src/api/settings.ts';
import { toYaml, toYamlStream } from '../src/base/yaml/output.ts';
import { kyvernoAdmission } from '../src/install/admission/kyverno.ts';
import { nativeAdmission } from '../src/install/admission/native.ts';
import { composition, crossplaneRole, imageConfig } from '../src/install/crossplane.ts';
import {
  catalogDefinition,
  ceilingDefinition,
  grantDefinition,
  settingsDefinition,
} from '../src/install/definitions.ts';
import { configurationMeta, functionMeta } from '../src/install/packages.ts';
import { workingParts } from '../src/install/installation.ts';
import { operatorRoles } from '../src/install/operators.ts';
import { disruptionBudget, runtimeConfig } from '../src/install/runtime.ts';
import { sweep } from '../src/install/sweep.ts';

/** Content by path. */
export type Files = Record<string, string>;

export const NOTICE = 'Written by `npm run generate`: edit the source, not this file.';

function yamlFile(...documents: object[]): string {
  return `# ${NOTICE}\n${documents.length === 1 ? toYaml(documents[0]) : toYamlStream(documents)}`;
}

function under(directory: string, files: Files): Files {
  return Object.fromEntries(
    Object.entries(files).map(([path, content]) => [`${directory}/${path}`, content]),
  );
}

function kustomized(apiVersion: string, kind: string, files: Files): Files {
  return { ...files, 'kustomization.yaml': yamlFile({ apiVersion, kind, resources: Object.keys(files) }) };
}

export function functionPackageFiles(): Files {
  return {
    'crossplane.yaml': yamlFile(functionMeta()),
    'input/settings.yaml': yamlFile(settingsDefinition()),
  };
}

export function configurationFiles(settings: Settings): Files {
  return {
    'crossplane.yaml': yamlFile(configurationMeta(settings)),
    'apis/definition.yaml': yamlFile(grantDefinition(settings)),
    'apis/composition.yaml': yamlFile(composition(settings)),
  };
}

/** All that no xpkg can hold. */
export function installFiles(settings: Settings): Files {
  // A platform with a catalog may serve no environment kind, and a failed lookup denies every grant.
  const kyverno = kyvernoAdmission(settings.catalog ? settings : withEnvironments(settings));
  return {
    ...kustomized('kustomize.config.k8s.io/v1beta1', 'Kustomization', {
      'ceiling-crd.yaml': yamlFile(ceilingDefinition(settings)),
      'catalog-crd.yaml': yamlFile(catalogDefinition(settings)),
      'admission.yaml': yamlFile(...nativeAdmission(settings)),
      'crossplane.yaml': yamlFile(
        crossplaneRole(settings),
        runtimeConfig(),
        disruptionBudget(settings),
        imageConfig(settings),
      ),
      'sweep.yaml': yamlFile(...sweep(settings)),
      'operators.yaml': yamlFile(...operatorRoles(settings, workingParts(settings))),
    }),
    ...under(
      'kyverno',
      kustomized('kustomize.config.k8s.io/v1alpha1', 'Component', { 'policies.yaml': yamlFile(...kyverno) }),
    ),
  };
}

/** For editors. JSON Schema cannot hold the rules that span fields: `check` reports those. */
function schemaFiles({ apiGroup }: Settings): Files {
  const convert = (schema: z.ZodType): string =>
    `${JSON.stringify(z.toJSONSchema(schema, { io: 'input', target: 'draft-7' }), null, 2)}\n`;
  return {
    'servicegrant.schema.json': convert(grantSchema(apiGroup)),
    'servicegrantceiling.schema.json': convert(ceilingSchema(apiGroup)),
    'servicenamespace.schema.json': convert(catalogEntrySchema(apiGroup)),
    'settings.schema.json': convert(settingsSchema),
  };
}

/** Every generated file that is committed, but for the reference pages. */
export function generatedFiles(settings: Settings): Files {
  return {
    ...configurationFiles(settings),
    ...under('package', functionPackageFiles()),
    ...under('install', installFiles(settings)),
    ...under('schemas', schemaFiles(settings)),
  };
}

export function writeFiles(directory: string, files: Files): void {
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(directory, path)), { recursive: true });
    writeFileSync(join(directory, path), content);
  }
}
