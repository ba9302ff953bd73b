import { CATALOG_KIND, CATALOG_PLURAL, catalogSpecSchema, ownerLabel } from '../api/catalog.ts';
import { CEILING_KIND, CEILING_PLURAL, ceilingSpecSchema } from '../api/ceiling.ts';
import {
  GRANT_KIND,
  GRANT_PLURAL,
  grantSpecSchema,
  grantStatusSchema,
  VERSION,
} from '../api/grant-schema.ts';
import { ENVIRONMENT_KEYS } from '../api/service.ts';
import { SETTINGS_GROUP, SETTINGS_KIND, settingsSchema, type Settings } from '../api/settings.ts';
import { DNS_LABEL, MAX_NAME_LENGTH } from '../base/schema/metadata.ts';
import { manifest, type Manifest } from './manifest.ts';
import { toOpenApi } from './openapi.ts';

export function compositionName({ apiGroup }: Settings): string {
  return `${GRANT_PLURAL}.${apiGroup}`;
}

function column(name: string, jsonPath: string, more?: object) {
  return { name, type: 'string', jsonPath, ...more };
}

export function grantDefinition(settings: Settings): Manifest {
  const openAPIV3Schema = {
    description: "One team's consent to network calls from another team's service.",
    type: 'object',
    required: ['spec'],
    properties: {
      metadata: { type: 'object', properties: { name: { type: 'string', maxLength: MAX_NAME_LENGTH } } },
      spec: toOpenApi(grantSpecSchema, { keepMistakes: true }),
      status: toOpenApi(grantStatusSchema, { keepMistakes: false }),
    },
  };
  const additionalPrinterColumns = [
    column('SUBJECT', '.status.subject'),
    column('TARGET', '.status.target'),
    column('PORTS', '.status.ports'),
    column('REASON', '.status.reason'),
    column('EXPIRES', '.status.expiresAt'),
    column('WHY', '.spec.reason', { priority: 1 }),
  ];
  const spec = {
    group: settings.apiGroup,
    scope: 'Cluster',
    names: { kind: GRANT_KIND, plural: GRANT_PLURAL },
    // An author cannot choose a Composition that skips the checks.
    enforcedCompositionRef: { name: compositionName(settings) },
    versions: [
      {
        name: VERSION,
        served: true,
        referenceable: true,
        additionalPrinterColumns,
        schema: { openAPIV3Schema },
      },
    ],
  };
  const name = `${GRANT_PLURAL}.${settings.apiGroup}`;
  return manifest('apiextensions.crossplane.io/v2', 'CompositeResourceDefinition', { name }, { spec });
}

function plainDefinition(
  group: string,
  kind: string,
  plural: string,
  openAPIV3Schema: object,
  additionalPrinterColumns?: object[],
): Manifest {
  const spec = {
    group,
    scope: 'Cluster',
    names: { kind, plural, singular: kind.toLowerCase(), listKind: `${kind}List` },
    versions: [
      { name: VERSION, served: true, storage: true, additionalPrinterColumns, schema: { openAPIV3Schema } },
    ],
  };
  return manifest(
    'apiextensions.k8s.io/v1',
    'CustomResourceDefinition',
    { name: `${plural}.${group}` },
    { spec },
  );
}

export function ceilingDefinition({ apiGroup }: Settings): Manifest {
  return plainDefinition(apiGroup, CEILING_KIND, CEILING_PLURAL, {
    description: "The platform's limit on grants. Tightening it revokes the live grants that exceed it.",
    type: 'object',
    required: ['spec'],
    properties: { spec: toOpenApi(ceilingSpecSchema, { keepMistakes: true }) },
  });
}

export function catalogDefinition({ apiGroup }: Settings): Manifest {
  const name = { type: 'string', maxLength: MAX_NAME_LENGTH, pattern: DNS_LABEL.source };
  const schema = {
    description: "The platform's word on whose a namespace is, and which pods its services are.",
    type: 'object',
    required: ['spec'],
    properties: {
      metadata: { type: 'object', properties: { name } },
      spec: toOpenApi(catalogSpecSchema, { keepMistakes: true }),
    },
    // Pruned, a `tier` that is not indented would leave a regulated namespace open to grants.
    'x-kubernetes-preserve-unknown-fields': true,
  };
  const owners = ENVIRONMENT_KEYS.map((key) =>
    column(key.toUpperCase(), `.metadata.labels.${ownerLabel(key).replaceAll('.', '\\.')}`),
  );
  return plainDefinition(apiGroup, CATALOG_KIND, CATALOG_PLURAL, schema, [
    ...owners,
    column('TIER', '.spec.tier'),
  ]);
}

/** Describes the function's input to Crossplane's tools. No object of this kind is ever stored. */
export function settingsDefinition(): Manifest {
  const fields = settingsSchema.omit({ apiVersion: true, kind: true, metadata: true });
  return plainDefinition(SETTINGS_GROUP, SETTINGS_KIND, 'settings', {
    ...toOpenApi(fields, { keepMistakes: false }),
    description: settingsSchema.description,
  });
}
