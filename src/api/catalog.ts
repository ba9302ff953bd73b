import * as z from 'zod';
import { memoize } from '../base/collections.ts';
import { field, rule, textField } from '../base/schema/field.ts';
import {
  DNS_SUBDOMAIN,
  dnsLabel,
  labelKey,
  labelValue,
  MAX_NAME_LENGTH,
  metadataSchema,
} from '../base/schema/metadata.ts';
import { invalid, validate, type Parsed } from '../base/schema/validate.ts';
import { textAt, valueAt, withValue } from '../base/value.ts';
import { APPROVALS_PATH, approvalsSchema, readApprovals, type Approvals } from './approval.ts';
import type { Finding } from './finding.ts';
import { VERSION } from './grant-schema.ts';
import { hostSchema, MAX_HOSTS, rangeSchema } from './outside.ts';
import {
  ENVIRONMENT_KEYS,
  environmentIdFields,
  environmentIdOf,
  isName,
  type EnvironmentId,
} from './service.ts';
import { clusterNameSchema, SETTINGS_GROUP, UNUSABLE_LABEL } from './settings.ts';

export const CATALOG_KIND = 'ServiceNamespace';
export const CATALOG_PLURAL = 'servicenamespaces';
export const MAX_SERVICES = 512;
export const MAX_POD_LABELS = 16;
/** What the commands call a service that they add for a whole namespace. */
export const ALL_PODS_NAME = 'any';

/** The label of an entry that holds its team, product or stage. */
export function ownerLabel(key: keyof EnvironmentId): string {
  return `${SETTINGS_GROUP}/${key}`;
}

/** The same for the owner before a move. */
export function formerLabel(key: keyof EnvironmentId): string {
  return `${SETTINGS_GROUP}/former-${key}`;
}

/** The coordinates that an entry's labels give, whatever else is wrong with it. */
export function labelledOwner(entry: unknown, label = ownerLabel): EnvironmentId | undefined {
  return environmentIdOf((key) => textAt(entry, 'metadata', 'labels', label(key)));
}

const podLabelsSchema = field(z.record(labelKey, labelValue).meta({ maxProperties: MAX_POD_LABELS }), {
  description: "The labels that all of the service's pods have, and no others in the namespace.",
  write: 'a map of pod labels, such as { app.kubernetes.io/name: payment }',
}).check(
  rule<Record<string, string>>({
    holds: (labels) => Object.keys(labels).length > 0 && Object.keys(labels).length <= MAX_POD_LABELS,
    cel: `size(self) > 0 && size(self) <= ${MAX_POD_LABELS}`,
    message: `needs 1 to ${MAX_POD_LABELS} labels: for every pod in the namespace, write allPods: true instead`,
  }),
  rule<Record<string, string>>({
    holds: (labels) => !Object.keys(labels).some((key) => UNUSABLE_LABEL.test(key)),
    cel: `!self.exists(key, key.matches(r'${UNUSABLE_LABEL.source}'))`,
    message:
      'has a label that Cilium drops or sets itself, such as pod-template-hash: use one such as app or app.kubernetes.io/name',
  }),
);

const onlyTrue = rule<boolean>({
  holds: (value) => value,
  cel: 'self',
  message: 'can only be true: remove it, or write podLabels',
});

function listOf(item: z.ZodString, description: string, example: string) {
  const write = `a list of 1 to ${MAX_HOSTS} items, such as [${example}]`;
  return field(z.array(item).min(1).max(MAX_HOSTS), { description, write }).optional();
}

const formFields = z.strictObject({
  podLabels: podLabelsSchema.optional(),
  allPods: z.boolean().check(onlyTrue).describe('Every pod in the namespace.').optional(),
  serviceAccount: textField(MAX_NAME_LENGTH, DNS_SUBDOMAIN, {
    description: 'The pods that run under this account: alone, or beside podLabels.',
    write: 'the name of a ServiceAccount in this namespace, such as job',
  }).optional(),
  cluster: clusterNameSchema(
    'The cluster of the mesh that the pods are in, in this same namespace.',
  ).optional(),
  entity: z
    .enum(['ingress', 'world', 'kube-apiserver', 'nodes'])
    .describe(
      "Cilium's own Gateway, which can only be a subject; all that is outside the cluster; the API server; or the nodes.",
    )
    .optional(),
  hosts: listOf(hostSchema, 'Names outside the cluster. They can only be a target.', 'api.example.com'),
  cidrs: listOf(rangeSchema, 'Addresses outside the cluster.', '198.51.100.0/24'),
});

type FormKey = keyof z.output<typeof formFields>;

/** At most one of the groups may have a field. */
function oneOf(groups: readonly (readonly FormKey[])[], message: string) {
  const has = groups.map((keys) => keys.map((key) => `has(self.${key})`).join(' || '));
  return rule<z.output<typeof formFields>>({
    holds: (form) => groups.filter((keys) => keys.some((key) => key in form)).length <= 1,
    cel: `[${has.join(', ')}].filter(given, given).size() <= 1`,
    message,
  });
}

export const formSchema = field(
  formFields.check(
    oneOf(
      [['podLabels', 'serviceAccount'], ['allPods'], ['entity'], ['hosts'], ['cidrs']],
      'has more than one of podLabels, allPods, entity, hosts and cidrs: keep one. A serviceAccount goes alone, or beside podLabels',
    ),
    oneOf([['cluster'], ['entity', 'hosts', 'cidrs']], 'has a cluster, which only pods are in: remove it'),
  ),
  {
    description:
      "What the service is. An empty map means the pods that have the settings' serviceLabel with the service's name.",
    write:
      '{}, { podLabels: { ... } }, { allPods: true }, { hosts: [...] }, { cidrs: [...] } or { entity: ... }',
  },
);

export type ServiceForm = z.output<typeof formSchema>;

const servicesSchema = field(
  z.record(dnsLabel("A service's name."), formSchema).meta({ maxProperties: MAX_SERVICES }),
  {
    description: 'The services, by the names that grants use.',
    write: 'a map keyed by service name, such as { api: {} }',
  },
).check(
  rule<Record<string, unknown>>({
    holds: (services) => Object.keys(services).length <= MAX_SERVICES,
    cel: `size(self) <= ${MAX_SERVICES}`,
    message: `has more than ${MAX_SERVICES} services: list only those that grants name`,
  }),
);

export const catalogSpecSchema = z
  .strictObject({
    tier: textField(MAX_NAME_LENGTH, /^[-\w.]+$/, {
      description: 'The tier. A grant needs an approval to touch one that the settings list as regulated.',
      write: 'a tier such as standard or pci, or remove the line',
    }).optional(),
    allStages: z.boolean().describe("It serves every stage, and so passes a ceiling's sameStage.").optional(),
    services: servicesSchema.optional(),
    approvals: approvalsSchema.optional(),
  })
  .describe('The services in this namespace, and how to find their pods.');

const ownerLabelsSchema = field(
  z
    .object(Object.fromEntries(ENVIRONMENT_KEYS.map((key) => [ownerLabel(key), environmentIdFields[key]])))
    .catchall(labelValue),
  {
    description: 'The function finds an entry by these.',
    write: `the labels ${ENVIRONMENT_KEYS.map(ownerLabel).join(', ')}`,
  },
);

export const catalogEntrySchema = memoize((apiGroup) =>
  z.strictObject({
    apiVersion: z.literal(`${apiGroup}/${VERSION}`),
    kind: z.literal(CATALOG_KIND),
    metadata: metadataSchema(MAX_NAME_LENGTH).extend({
      name: dnsLabel('The real namespace.'),
      labels: ownerLabelsSchema,
    }),
    spec: catalogSpecSchema,
  }),
);

/** The platform's record of who owns a namespace, and which pods make up each service. */
export interface CatalogEntry extends EnvironmentId {
  readonly namespace: string;
  readonly tier: string;
  readonly allStages: boolean;
  readonly forms: ReadonlyMap<string, ServiceForm>;
  readonly approvals?: Approvals;
  /** Its owner before a move that is under way. */
  readonly former?: EnvironmentId;
  /** In its approvals or former labels. They must not cut the grants that do not rely on those. */
  readonly faults: readonly Finding[];
}

export function readCatalogEntry(document: unknown, apiGroup: string): Parsed<CatalogEntry> {
  const written = valueAt(document, ...APPROVALS_PATH);
  const rest = written === undefined ? document : withValue(document, APPROVALS_PATH, []);
  const parsed = validate(catalogEntrySchema(apiGroup), rest);
  if (!parsed.ok) return parsed;
  const { metadata, spec } = parsed.value;
  const [team = '', product = '', stage = ''] = ENVIRONMENT_KEYS.map(
    (key) => metadata.labels[ownerLabel(key)],
  );
  const { tier = 'standard', allStages = false, services = {} } = spec;
  const namespace = metadata.name;
  const forms = new Map(Object.entries(services));
  const approvals = written === undefined ? undefined : readApprovals(written, namespace);
  const inLabels = checkFormerLabels(metadata.labels);
  const former = inLabels.length === 0 ? labelledOwner(document, formerLabel) : undefined;
  const faults = [...inLabels, ...(approvals?.faults ?? [])];
  return {
    ok: true,
    value: { team, product, stage, namespace, tier, allStages, forms, approvals, former, faults },
  };
}

export const FORMER_LABELS_FAULT =
  'is missing or not valid: write the former team, product and stage, all three, or remove them';

function checkFormerLabels(labels: Readonly<Record<string, string>>): Finding[] {
  const keys = ENVIRONMENT_KEYS.map(formerLabel);
  if (!keys.some((key) => key in labels)) return [];
  return keys
    .filter((key) => !isName(labels[key] ?? ''))
    .map((key) => invalid(['metadata', 'labels', key], FORMER_LABELS_FAULT));
}

export function catalogFile(namespace: string): string {
  return `catalog/${namespace}.yaml`;
}
