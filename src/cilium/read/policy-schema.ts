import { RE2JS } from 're2js';
import * as z from 'zod';
import { MAX_PORTS } from '../../api/grant-schema.ts';
import { field } from '../../schema/field.ts';

// Objects are strict: a misspelt `toPorts` would otherwise read as every port.
const list = <T extends z.ZodType>(item: T) => z.array(item).nullish();
const unread = z.unknown().optional();
const unreadList = list(z.unknown());

const selector = z.strictObject({
  matchLabels: z.record(z.string(), z.string()).nullish(),
  matchExpressions: list(
    z.strictObject({
      key: z.string(),
      operator: z.enum(['In', 'NotIn', 'Exists', 'DoesNotExist']),
      values: list(z.string()),
    }),
  ),
});

function compiles(pattern: string): boolean {
  try {
    RE2JS.compile(pattern);
    return true;
  } catch {
    return false;
  }
}

const regex = z.string().refine(compiles, 'is not a regex, so Cilium rejects the whole policy: correct it');

const httpRule = z.strictObject({
  method: regex.nullish(),
  path: regex.nullish(),
  host: z.string().nullish(),
  headers: unreadList,
  headerMatches: unreadList,
});

const portNumber = z.int().min(0).max(65535);
const portDigits = z
  .string()
  .regex(/^(0|[1-9]\d*)$/)
  .transform(Number)
  .pipe(portNumber);

const port = z
  .strictObject({
    port: field(z.union([portNumber, portDigits, z.string().regex(/^(?=.*[a-z])[-a-z\d]{1,15}$/i)]), {
      description: 'A port.',
      write: 'a number up to 65535 or a port name, and endPort for a range',
    }).nullish(),
    endPort: field(portNumber, {
      description: 'The end of a range.',
      write: 'a number up to 65535',
    }).nullish(),
    protocol: z.enum(['TCP', 'UDP', 'SCTP', 'VRRP', 'IGMP', 'ANY']).nullish(),
  })
  .refine(
    ({ port: first, endPort }) => !endPort || typeof first !== 'number' || endPort >= first,
    'endPort is below port: swap them',
  );

const portRule = z
  .strictObject({
    ports: field(z.array(port).max(MAX_PORTS), {
      description: 'The ports.',
      write: `a list of up to ${MAX_PORTS} entries such as { port: "8080", protocol: TCP }`,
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
  })
  .refine(
    ({ ports, rules }) =>
      !rules?.http?.length || (ports ?? []).every((one) => one.protocol === 'TCP' && one.port),
    'Cilium rejects the whole policy unless each port with HTTP rules has a number and protocol: TCP: add them',
  );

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

const onePeerKind = z.refine<object>(
  (rule) => peerKinds(rule).filter(([, peers]) => peers.length > 0).length <= 1,
  'Cilium rejects a policy with two kinds of peer in one rule: write a rule for each',
);

const ingressRule = z
  .strictObject({
    fromEndpoints: list(selector),
    fromEntities: list(z.string()),
    fromRequires: unreadList,
    fromCIDR: unreadList,
    fromCIDRSet: unreadList,
    fromGroups: unreadList,
    fromNodes: unreadList,
    ...traffic,
  })
  .check(onePeerKind);

const egressRule = z
  .strictObject({
    toEndpoints: list(selector),
    toEntities: list(z.string()),
    toRequires: unreadList,
    toServices: unreadList,
    toCIDR: unreadList,
    toCIDRSet: unreadList,
    toFQDNs: unreadList,
    toGroups: unreadList,
    toNodes: unreadList,
    ...traffic,
  })
  .check(onePeerKind);

const spec = z
  .strictObject({
    endpointSelector: selector.nullish(),
    nodeSelector: unread,
    ingress: list(ingressRule),
    ingressDeny: list(ingressRule),
    egress: list(egressRule),
    egressDeny: list(egressRule),
    enableDefaultDeny: unread,
    description: unread,
    labels: unread,
    log: unread,
  })
  .refine(
    ({ endpointSelector, nodeSelector }) => Boolean(endpointSelector) !== Boolean(nodeSelector),
    'Cilium needs either endpointSelector or nodeSelector: write endpointSelector: {} for every pod',
  );

/** As much of a Cilium policy as decides which pods may call which. */
export const policySchema = z.strictObject({
  apiVersion: z.literal('cilium.io/v2'),
  kind: unread,
  metadata: z.looseObject({ namespace: z.string().nullish() }),
  spec: spec.nullish(),
  specs: list(spec),
  status: unread,
});

export type Selector = z.output<typeof selector>;
export type HttpRule = z.output<typeof httpRule>;
export type Port = z.output<typeof port>;
export type PortRule = z.output<typeof portRule>;
export type CiliumRule = z.output<typeof ingressRule> & z.output<typeof egressRule>;
export type Spec = z.output<typeof spec>;
