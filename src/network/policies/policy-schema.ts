import * as z from 'zod';
import { field } from '../../base/schema/field.ts';

// Objects are strict: a misspelt `toPorts` would otherwise read as every port.
export const list = <T extends z.ZodType>(item: T) => z.array(item).nullish();
export const unread = z.unknown().optional();
const unreadList = list(z.unknown());

export const selectorSchema = z.strictObject({
  matchLabels: z.record(z.string(), z.string()).nullish(),
  matchExpressions: list(
    z.strictObject({
      key: z.string(),
      operator: z.enum(['In', 'NotIn', 'Exists', 'DoesNotExist']),
      values: list(z.string()),
    }),
  ),
});

const httpRule = z.strictObject({
  method: z.string().nullish(),
  path: z.string().nullish(),
  host: z.string().nullish(),
  headers: unreadList,
  headerMatches: unreadList,
});

export const MULTICAST_PROTOCOLS = ['VRRP', 'IGMP'];
export const TUNNEL_PROTOCOLS = ['GRE', 'IPIP', 'IPV6', 'ESP', 'AH'];

const portNumber = z.int().min(0).max(65535);
const portDigits = z
  .string()
  .regex(/^(0|[1-9]\d*)$/)
  .transform(Number)
  .pipe(portNumber);

export const policyPortSchema = z
  .strictObject({
    port: field(z.union([portNumber, portDigits, z.string().regex(/^(?=.*[a-z])[-a-z\d]{1,15}$/i)]), {
      description: 'A port.',
      write: 'a number up to 65535 or a port name, and endPort for a range',
    }).nullish(),
    endPort: field(portNumber, {
      description: 'The end of a range.',
      write: 'a number up to 65535',
    }).nullish(),
    protocol: z.enum(['TCP', 'UDP', 'SCTP', 'ANY', ...MULTICAST_PROTOCOLS, ...TUNNEL_PROTOCOLS]).nullish(),
  })
  .refine(
    ({ port: first, endPort }) => !endPort || typeof first !== 'number' || endPort >= first,
    'endPort is below port: swap them',
  );

const portRule = z.strictObject({
  ports: field(z.array(policyPortSchema), {
    description: 'The ports.',
    write: 'a list of entries such as { port: "8080", protocol: TCP }',
  }).nullish(),
  rules: z
    .strictObject({
      http: list(httpRule),
      dns: unreadList,
      kafka: unreadList,
      l7: unreadList,
      l7proto: unread,
    })
    .nullish(),
  terminatingTLS: unread,
  originatingTLS: unread,
  serverNames: unreadList,
  listener: unread,
});

const traffic = {
  toPorts: list(portRule),
  icmps: unreadList,
  authentication: z.strictObject({ mode: z.enum(['disabled', 'required', 'test-always-fail']) }).nullish(),
};

const PEER_KIND = /^(from|to)(?!Ports$|Requires$)/;

/** The fields of a rule that name peers, such as `toEndpoints` or `fromCIDR`. */
export function peerKinds(rule: object): [kind: string, peers: unknown[]][] {
  return Object.entries(rule).filter(([key, value]) => PEER_KIND.test(key) && Array.isArray(value));
}

const ingressRule = z.strictObject({
  fromEndpoints: list(selectorSchema),
  fromEntities: list(z.string()),
  fromRequires: unreadList,
  fromCIDR: unreadList,
  fromCIDRSet: unreadList,
  fromGroups: unreadList,
  fromNodes: unreadList,
  ...traffic,
});

const egressRule = z.strictObject({
  toEndpoints: list(selectorSchema),
  toEntities: list(z.string()),
  toRequires: unreadList,
  toServices: unreadList,
  toCIDR: unreadList,
  toCIDRSet: unreadList,
  toFQDNs: unreadList,
  toGroups: unreadList,
  toNodes: unreadList,
  ...traffic,
});

const spec = z.strictObject({
  endpointSelector: selectorSchema.nullish(),
  nodeSelector: unread,
  ingress: list(ingressRule),
  ingressDeny: list(ingressRule),
  egress: list(egressRule),
  egressDeny: list(egressRule),
  enableDefaultDeny: z
    .strictObject({ ingress: z.boolean().nullish(), egress: z.boolean().nullish() })
    .nullish(),
  description: unread,
  labels: unread,
  log: unread,
});

export const RULE_SECTIONS = ['ingress', 'ingressDeny', 'egress', 'egressDeny'] as const;

/** As much of a Cilium policy as decides which pods may call which. */
export const policySchema = z.strictObject({
  apiVersion: z.literal('cilium.io/v2'),
  kind: unread,
  metadata: z.looseObject({ namespace: z.string().nullish() }),
  spec: spec.nullish(),
  specs: list(spec),
  status: unread,
});

export type RuleSection = (typeof RULE_SECTIONS)[number];
export type Selector = z.output<typeof selectorSchema>;
export type HttpRule = z.output<typeof httpRule>;
export type Port = z.output<typeof policyPortSchema>;
export type PortRule = z.output<typeof portRule>;
export type CiliumRule = z.output<typeof ingressRule> & z.output<typeof egressRule>;
export type Spec = z.output<typeof spec>;
