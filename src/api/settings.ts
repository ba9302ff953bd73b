import * as z from 'zod';
import { RELEASE } from '../base/release.ts';
import { field, textField } from '../base/schema/field.ts';
import { DNS_LABEL, dnsLabel, labelKey, labelValue } from '../base/schema/metadata.ts';
import { invalid, validate, type Parsed } from '../base/schema/validate.ts';
import { VERSION } from './grant-schema.ts';
import { WARNING_REASONS } from './reasons.ts';
import { REFERENCE_API_VERSIONS } from './references.ts';

export const SETTINGS_GROUP = 'servicegrant.fn.crossplane.io';
export const SETTINGS_API_VERSION = `${SETTINGS_GROUP}/${VERSION}`;
export const SETTINGS_KIND = 'Settings';
export const SETTINGS_FILE = 'servicegrant.yaml';
export const BASELINES = 'baselines';
export const BASELINE_NAME = 'servicegrant-baseline';

const DEFAULT_TEMPLATE = '{team}-{product}-{stage}';
const GROUP = '[a-z0-9]([-a-z0-9]*[a-z0-9])?(\\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)+';

function text(pattern: RegExp, description: string, write: string): z.ZodString {
  return textField(253, pattern, { description, write });
}

function template(separators: string, description: string): z.ZodString {
  const placeholder = '\\{(team|product|stage)\\}';
  const before = `([a-z0-9][${separators}a-z0-9]*)?`;
  const after = `([${separators}]*([a-z0-9]|${placeholder}))*`;
  return text(
    new RegExp(`^${before}${placeholder}${after}$`),
    description,
    `a quoted template of {team}, {product}, {stage}, lower-case letters, digits and hyphens, such as "${DEFAULT_TEMPLATE}"`,
  );
}

// Cilium leaves these out of a pod's identity, or gives them to every pod of a namespace.
export const UNUSABLE_LABEL =
  /^(io\.kubernetes|io\.cilium\.|kubernetes\.io|k8s\.io|annotation|pod-template-(hash|generation)$|controller-revision-hash$|statefulset\.kubernetes\.io\/pod-name$|apps\.kubernetes\.io\/pod-index$)|beta\.kubernetes\.io|controller-uid$|job-completion-index$/;

export function clusterNameSchema(description: string): z.ZodString {
  const write = "the cluster-name in Cilium's settings: up to 32 lower-case letters, digits and hyphens";
  return textField(32, DNS_LABEL, { description, write });
}

function tiers(description: string) {
  return z.array(text(/^[-\w.]+$/, 'A tier.', 'a tier, such as hipaa')).describe(description);
}

const referencesSchema = z.strictObject({
  apiVersion: z
    .enum(REFERENCE_API_VERSIONS)
    .describe('The API version of the ReferenceGrants to compose.')
    .default(REFERENCE_API_VERSIONS[0]),
});

function sources(description: string) {
  const source = textField(1024, /^([^-/=\\][^=]*|[-a-z0-9]+=[^-/\\].*)$/, {
    description: 'A file or directory inside the repository, from this file.',
    write: 'a relative path such as baselines or ../apps, or NAMESPACE=PATH',
  });
  return z.array(source).describe(description).default([]);
}

const dnsSchema = z.strictObject({
  namespace: dnsLabel("The resolver's namespace.").default('kube-system'),
  podLabels: z
    .record(labelKey, labelValue)
    .meta({ maxProperties: 16 })
    .describe("The labels of the resolver's pods.")
    .default({ 'k8s-app': 'kube-dns' }),
  port: z.int().min(1).max(65535).describe("The port of the resolver's pods.").default(53),
  proxy: z
    .boolean()
    .describe("Whether a baseline sends lookups through Cilium's proxy, which host grants need.")
    .default(true),
});

const acceptedWarningSchema = field(
  z.strictObject({
    reason: z.enum(WARNING_REASONS).describe('The warning.'),
    file: text(
      /^\S(.*\S)?$/,
      'Only in files whose path ends with this, in which * stands for any run of characters. Omit it for all.',
      'a path such as baseline/prometheus.yaml or "baseline/*"',
    ).optional(),
    because: textField(1024, /\S/, {
      description: 'Why the platform accepts it.',
      write: 'a sentence that says why this warning is acceptable',
    }),
  }),
  {
    description: 'A warning that the platform has judged.',
    write: '{ reason: ..., file: ..., because: ... }',
  },
);

const writerSchema = textField(253, /^[!-)+-~]+[*]?$/, {
  description: 'A user name. A final * matches every name that starts with the text before it.',
  write: 'a user name with no spaces, in which * may only stand last, after a prefix',
});

const environmentsSchema = z.strictObject({
  apiVersion: text(
    new RegExp(`^${GROUP}/[a-z][a-z0-9]*$`),
    `The environment kind's API version. The default is ${VERSION} of apiGroup.`,
    'a group and version, such as platform.example.com/v1beta1',
  ).optional(),
  kind: text(/^[A-Z][A-Za-z0-9]*$/, 'A cluster-scoped kind.', 'a kind, such as XEnvironment').default(
    'XEnvironment',
  ),
  plural: dnsLabel(
    "The kind's resource name, for RBAC and Kyverno. The default is the kind in lower case, plus s.",
  ).optional(),
  name: template('-.', "An environment's metadata.name, by which the function looks it up.").default(
    DEFAULT_TEMPLATE,
  ),
  regulatedTiers: tiers(
    "Environments' tiers that need an approval. The default is the top-level regulatedTiers.",
  ).optional(),
  requireDependency: z
    .boolean()
    .describe("Compose no policies until the subject's environment declares the dependency.")
    .default(false),
});

// Minute, hour, day, month and weekday.
const CRON_FIELDS = [
  '[0-5]?\\d',
  '[01]?\\d|2[0-3]',
  '0?[1-9]|[12]\\d|3[01]',
  '0?[1-9]|1[0-2]|[A-Za-z]{3}',
  '[0-6]|[A-Za-z]{3}',
].map((value) => {
  const range = `([*?]|(${value})(-(${value}))?)(/[1-9]\\d*)?`;
  return `${range}(,${range})*`;
});

const installSchema = z.strictObject({
  registry: text(
    /^(localhost|[-a-z0-9]+(\.[-a-z0-9]+)+)(:\d+)?(\/[a-z0-9]+([._-][a-z0-9]+)*)*$/,
    'The registry path that holds function-servicegrant and configuration-servicegrant.',
    'a registry host and path, such as registry.example.com/platform',
  ).default('registry.example.com/platform'),
  version: text(
    /^v\d+\.\d+\.\d+(-[-0-9A-Za-z.]+)?$/,
    'The tag of the packages. The default is the version of the servicegrant command.',
    `a version tag, such as v${RELEASE}`,
  ).optional(),
  imagePullSecrets: z
    .array(dnsLabel('A Secret.'))
    .describe("Secrets in Crossplane's namespace for pulling from the registry.")
    .default([]),
  crossplaneNamespace: dnsLabel('Where Crossplane runs, and the sweep beside it.').default(
    'crossplane-system',
  ),
  crossplaneServiceAccount: dnsLabel("Crossplane's service account.").default('crossplane'),
  sweepSchedule: text(
    new RegExp(`^(${CRON_FIELDS.join(' ')}|@(hourly|daily))$`),
    'When the sweep runs.',
    'a quoted cron schedule, such as "*/5 * * * *"',
  ).default('*/5 * * * *'),
  sendCeilings: z
    .boolean()
    .describe(
      'Whether the Composition has Crossplane send the ceilings with the first call, which saves a call. Turn it off to keep expiry working while ceilings cannot be fetched.',
    )
    .default(true),
  kyverno: z
    .boolean()
    .describe(
      "Whether servicegrant manifests includes Kyverno's policies. The default is true with environments, and false without.",
    )
    .optional(),
  dependencyAdmission: z
    .enum(['Audit', 'Enforce'])
    .describe('Whether Kyverno reports or refuses a newly declared dependency that has no grant.')
    .default('Audit'),
  ceilingAdmission: z
    .enum(['Enforce', 'Warn'])
    .describe(
      'Whether admission refuses or only warns of a grant over a ceiling, or on a regulated or contested namespace. The function refuses it either way.',
    )
    .default('Enforce'),
});

export const settingsSchema = z
  .strictObject({
    apiVersion: z.literal(SETTINGS_API_VERSION),
    kind: z.literal(SETTINGS_KIND),
    metadata: z.looseObject({}).optional(),
    apiGroup: text(
      new RegExp(`^${GROUP}$`),
      'The API group of ServiceGrant, ServiceGrantCeiling and ServiceNamespace.',
      'a domain name with no version, such as platform.example.com',
    ).default('platform.refplat.org'),
    namespace: template('-', 'The namespace of a party with no entry.').default(DEFAULT_TEMPLATE),
    serviceLabel: text(
      /^([a-z0-9]([-a-z0-9.]*[a-z0-9])?\/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$/,
      "The pod label whose value is a service's name.",
      'a label key, such as app or app.kubernetes.io/name',
    ).default('app'),
    catalog: z.boolean().describe('Find each party in the catalog of ServiceNamespaces.').default(false),
    regulatedTiers: tiers('Tiers that need an approval, in any letter case.').default(['hipaa', 'pci']),
    references: referencesSchema
      .describe('Lets a grant carry references. Omit it to refuse such grants.')
      .optional(),
    isolation: z
      .enum(['Grant', 'Baseline'])
      .describe(
        'What puts a callee under default deny: its first grant, or only other policies, such as its baseline.',
      )
      .default('Grant'),
    clusterName: clusterNameSchema(
      "This cluster's name in a mesh. With it, a grant never admits a namesake in another cluster.",
    ).optional(),
    reconcileSeconds: field(z.int().min(10).max(600), {
      description: 'The time between reconciles of an idle grant. It never delays an expiry.',
      write: 'a whole number of seconds from 10 to 600',
    }).default(60),
    policies: sources('Other network policies, which every command reads as if given with --policies.'),
    workloads: sources(
      'Manifests of pods and Services, which every command reads as if given with --workloads.',
    ),
    dns: dnsSchema.describe("The cluster's resolver, which a baseline allows.").prefault({}),
    acceptedWarnings: z.array(acceptedWarningSchema).describe('Warnings that check leaves out.').default([]),
    environments: environmentsSchema.describe('Omit it on a platform with no environment kind.').optional(),
    writers: field(z.array(writerSchema).min(1), {
      description: 'The only users who may create or change a grant or a catalog entry.',
      write: 'a list of at least one user, such as [system:serviceaccount:flux-system:kustomize-controller]',
    }).default([
      'system:serviceaccount:argocd:argocd-application-controller',
      'system:serviceaccount:flux-system:kustomize-controller',
    ]),
    install: installSchema.describe('What servicegrant manifests needs.').prefault({}),
  })
  .describe("A platform's conventions: servicegrant.yaml in the gitops directory, and the function's input.");

export type EnvironmentSettings = Required<z.output<typeof environmentsSchema>>;

export interface Settings extends Omit<z.output<typeof settingsSchema>, 'environments'> {
  readonly environments?: EnvironmentSettings;
}

export function readSettings(document: unknown): Parsed<Settings> {
  const parsed = validate(settingsSchema, document);
  if (!parsed.ok) return parsed;
  const { environments, ...settings } = parsed.value;
  if (UNUSABLE_LABEL.test(settings.serviceLabel)) {
    const message =
      'is a label that Cilium cannot tell services apart by: write app or app.kubernetes.io/name';
    return { ok: false, findings: [invalid(['serviceLabel'], message)] };
  }
  return { ok: true, value: environments ? withEnvironments(settings, environments) : settings };
}

/** The same settings with environments switched on, by the defaults where they were off. */
export function withEnvironments(
  settings: Settings,
  given: z.output<typeof environmentsSchema> = settings.environments ?? environmentsSchema.parse({}),
): Settings & { environments: EnvironmentSettings } {
  const { apiVersion = `${settings.apiGroup}/${VERSION}`, plural = `${given.kind.toLowerCase()}s` } = given;
  const { regulatedTiers = settings.regulatedTiers } = given;
  return { ...settings, environments: { ...given, regulatedTiers, apiVersion, plural } };
}

export const DEFAULT_SETTINGS: Settings = {
  ...settingsSchema.parse({ apiVersion: SETTINGS_API_VERSION, kind: SETTINGS_KIND }),
  environments: undefined,
};
