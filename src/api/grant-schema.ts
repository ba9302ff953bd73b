import * as z from 'zod';
import { memoize } from '../base/collections.ts';
import { anyCase, field, rule, textField } from '../base/schema/field.ts';
import { instantSchema } from '../base/schema/instant.ts';
import { MAX_NAME_LENGTH, metadataSchema } from '../base/schema/metadata.ts';
import { quote } from '../base/text.ts';
import { valueAt } from '../base/value.ts';
import { referencesFieldsSchema } from './references.ts';
import { routeSchema } from './route.ts';
import { sameService, SERVICE_KEYS, serviceSchema } from './service.ts';

export const GRANT_KIND = 'ServiceGrant';
export const GRANT_PLURAL = 'servicegrants';
export const VERSION = 'v1beta1';
export const MAX_PORTS = 40;
export const MAX_ROUTES = 64;
export const PROTOCOLS = ['TCP', 'UDP'] as const;

/** What Crossplane adds to a composite's spec: `crossplane` from v2 on, and the rest before. */
export const CROSSPLANE_FIELDS = [
  'crossplane',
  'claimRef',
  'compositionRef',
  'compositionRevisionRef',
  'compositionRevisionSelector',
  'compositionSelector',
  'compositionUpdatePolicy',
  'environmentConfigRefs',
  'publishConnectionDetailsTo',
  'resourceRefs',
  'writeConnectionSecretToRef',
];

function explainPort(value: unknown): string | undefined {
  if (typeof value !== 'string') return undefined;
  if (/^[1-9]\d{0,4}$/.test(value)) return `${quote(value)} is text: write ${value}, without quotes`;
  if (/^\d+\s*[-:]\s*\d+$/.test(value))
    return `${quote(value)} is a range: list each port, as in [8080, 8081]`;
  return `${quote(value)} is not a number: write the port that the pod listens on, such as 8080`;
}

export const portSchema = field(z.int().min(1).max(65535), {
  description: 'A port number.',
  write: 'a whole number from 1 to 65535, in plain decimal',
  explain: explainPort,
});

export const portFields = {
  ports: field(z.array(portSchema).min(1).max(MAX_PORTS), {
    description: "The ports that the target's pods listen on (a Service's targetPort, not its port).",
    write: `a list of 1 to ${MAX_PORTS} port numbers, such as [8080]`,
  }),
  protocol: textField(3, anyCase(PROTOCOLS), {
    description: 'TCP (the default) or UDP, in any letter case.',
    write: 'TCP or UDP',
  }).optional(),
};

const networkFields = z.strictObject({
  ...portFields,
  http: field(z.array(routeSchema).min(1).max(MAX_ROUTES), {
    description: 'The only requests allowed on these ports. TCP only. Omit it to allow any traffic on them.',
    write: `a list of 1 to ${MAX_ROUTES} routes such as { method: GET, path: /example }, or remove http to open the whole port`,
  }).optional(),
  authentication: field(z.strictObject({ mode: z.enum(['required']).describe('Always required.') }), {
    description: "Asks for Cilium's mutual authentication, which Cilium has deprecated.",
    write: '{ mode: required }, or remove authentication',
  }).optional(),
  betweenReplicas: z
    .boolean()
    .describe("The service's pods call each other. The subject and the target must then be the same.")
    .optional(),
});

const httpNeedsTcp = rule<z.output<typeof networkFields>>({
  reads: ['http', 'protocol'],
  holds: ({ http, protocol }) => http === undefined || protocol?.toUpperCase() !== 'UDP',
  cel: "!has(self.http) || !has(self.protocol) || self.protocol.upperAscii() != 'UDP'",
  message: 'http routes need TCP: remove http, or write protocol: TCP',
});

const capabilityFields = z.strictObject({
  network: networkFields.check(httpNeedsTcp).describe('The traffic that is allowed.').optional(),
  references: referencesFieldsSchema.optional(),
});

const hasCapability = rule<z.output<typeof capabilityFields>>({
  reads: ['network', 'references'],
  holds: ({ network, references }) => network !== undefined || references !== undefined,
  cel: 'has(self.network) || has(self.references)',
  message: 'is missing: write network: { ports: [8080] }, or references',
});

const specFields = z.strictObject({
  target: serviceSchema('The service that admits the traffic. Its team owns this grant.'),
  subject: serviceSchema('The service that makes the call.'),
  capability: capabilityFields
    .check(hasCapability)
    .describe('What the subject may do: network, references or both.'),
  expiresAt: instantSchema(
    'When both policies are withdrawn: RFC 3339 with a zone, or a date (00:00 UTC that day). Omit it for no expiry.',
  ).optional(),
  reason: field(z.string().max(1024), {
    description: 'Why the call is needed, for audits.',
    write: 'up to 1024 characters of text, or remove the line',
  }).optional(),
});

export const SAME_SERVICE =
  'subject and target are the same service: name the caller as subject and the callee as target. For calls between its own pods, name it alike in both, and write betweenReplicas: true under network';

const REPLICAS_PATH = ['capability', 'network', 'betweenReplicas'];
const SAME_IN_CEL = SERVICE_KEYS.map((key) => `self.subject.${key} == self.target.${key}`).join(' && ');
const REPLICAS_IN_CEL = 'self.capability.?network.?betweenReplicas.orValue(false)';

const partiesDiffer = rule<z.output<typeof specFields>>({
  reads: ['subject', 'target'],
  // The capability may be malformed, which has its own finding.
  holds: (spec) => !sameService(spec.subject, spec.target) || valueAt(spec, ...REPLICAS_PATH) === true,
  cel: `!(${SAME_IN_CEL}) || ${REPLICAS_IN_CEL}`,
  message: SAME_SERVICE,
});

const replicasAreOneService = rule<z.output<typeof specFields>>({
  reads: ['capability', 'subject', 'target'],
  holds: (spec) => sameService(spec.subject, spec.target) || !spec.capability.network?.betweenReplicas,
  cel: `(${SAME_IN_CEL}) || !${REPLICAS_IN_CEL}`,
  message:
    'has betweenReplicas, but the subject and the target differ: remove it, or name one service in both',
});

export const grantSpecSchema = specFields
  .check(partiesDiffer, replicasAreOneService)
  .describe("Lets one team's service call another's, on these ports and routes, until this time.");

export type GrantSpec = z.output<typeof grantSpecSchema>;

export const grantStatusSchema = z
  .strictObject({
    subject: z.string().describe('The caller, as team/product/stage/service.'),
    target: z.string().describe('The callee, as team/product/stage/service.'),
    ports: z.string().describe('The ports and their protocol.'),
    expiresAt: z.string().describe('The expiry, in UTC.'),
    reason: z.string().describe('The reason of the Accepted condition.'),
  })
  .partial()
  .describe('What the function last made of the grant.');

export type GrantStatus = z.output<typeof grantStatusSchema>;

export const grantSchema = memoize((apiGroup) =>
  z.strictObject({
    apiVersion: z.literal(`${apiGroup}/${VERSION}`),
    kind: z.literal(GRANT_KIND),
    metadata: metadataSchema(MAX_NAME_LENGTH),
    spec: grantSpecSchema,
    status: z.unknown().optional(),
  }),
);
