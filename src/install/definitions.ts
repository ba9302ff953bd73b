import { catalogSpecSchema, ownerLabel } from '../api/catalog.ts';
import { ceilingSpecSchema } from '../api/ceiling.ts';
import {
  GRANT_KIND,
  GRANT_PLURAL,
  grantSpecSchema,
  grantStatusSchema,
  VERSION,
} from '../api/grant-schema.ts';
import { apiGroupOf, catalogKind, ceilingKind, resourceName, type Kind } from '../api/kinds.ts';
import { ENVIRONMENT_KEYS } from '../api/service.ts';
import { SETTINGS_API_VERSION, SETTINGS_KIND, settingsSchema, type Settings } from '../api/settings.ts';
import { DNS_LABEL, MAX_NAME_LENGTH } from '../base/schema/metadata.ts';
import { manifest, type Manifest } from './manifest.ts';
import { toOpenApi } from './openapi.ts';

export function compositionName({ apiGroup }: Settings): string {
  return `${GRANT_PLURAL}.${apiGroup}`;
}

function column(name: string, jsonPath: string, more?: object) {
  return { name, type: 'string', jsonPath, ...more };
}

function rootSchema(description: string, properties: object): object {
  return { description, type: 'object', required: ['spec'], properties };
}

function nameSchema(pattern?: string): object {
  return { type: 'object', properties: { name: { type: 'string', maxLength: MAX_NAME_LENGTH, pattern } } };
}

export function grantDefinition(settings: Settings): Manifest {
  const openAPIV3Schema = rootSchema("One team's consent to network calls from another team's service.", {
    metadata: nameSchema(),
    spec: toOpenApi(grantSpecSchema, { keepMistakes: true }),
    status: toOpenApi(grantStatusSchema, { keepMistakes: false }),
  });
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

function crd(kind: Kind, openAPIV3Schema: object, additionalPrinterColumns?: object[]): Manifest {
  const { kind: name, plural } = kind;
  const spec = {
    group: apiGroupOf(kind),
    scope: 'Cluster',
    names: { kind: name, plural, singular: name.toLowerCase(), listKind: `${name}List` },
    versions: [
      { name: VERSION, served: true, storage: true, additionalPrinterColumns, schema: { openAPIV3Schema } },
    ],
  };
  const metadata = { name: resourceName(kind) };
  return manifest('apiextensions.k8s.io/v1', 'CustomResourceDefinition', metadata, { spec });
}

export function ceilingDefinition({ apiGroup }: Settings): Manifest {
  const description = "The platform's limit on grants. Tightening it revokes the live grants that exceed it.";
  const spec = toOpenApi(ceilingSpecSchema, { keepMistakes: true });
  return crd(ceilingKind(apiGroup), rootSchema(description, { spec }));
}

export function catalogDefinition({ apiGroup }: Settings): Manifest {
  const description = "The platform's word on whose a namespace is, and which pods its services are.";
  const spec = toOpenApi(catalogSpecSchema, { keepMistakes: true });
  const schema = {
    ...rootSchema(description, { metadata: nameSchema(DNS_LABEL.source), spec }),
    // Pruned, a `tier` that is not indented would leave a regulated namespace open to grants.
    'x-kubernetes-preserve-unknown-fields': true,
  };
  const owners = ENVIRONMENT_KEYS.map((key) =>
    column(key.toUpperCase(), `.metadata.labels.${ownerLabel(key).replaceAll('.', '\\.')}`),
  );
  return crd(catalogKind(apiGroup), schema, [...owners, column('TIER', '.spec.tier')]);
}

/** Describes the function's input to Crossplane's tools. No object of this kind is ever stored. */
export function settingsDefinition(): Manifest {
  const fields = settingsSchema.omit({ apiVersion: true, kind: true, metadata: true });
  const schema = { ...toOpenApi(fields, { keepMistakes: false }), description: settingsSchema.description };
  return crd({ apiVersion: SETTINGS_API_VERSION, kind: SETTINGS_KIND, plural: 'settings' }, schema);
}
