// The second release: the catalog, references and stops. After adding a scenario, see ../record.js.
import { ceiling, entry, environment, grant, settings } from '../../support/documents.js';
import { expectedPair } from '../../support/expected-pair.js';
import { yamlOf } from '../../support/files.js';
import { drop, exchange, logOf, pod, request } from '../../support/hubble.js';
import * as first from './f09d05c.js';
import { gitops, mapped, NOW, routes, scenarios, WHOLE_PORT, words } from './helpers.js';

export const ORDERS = 'alpha/shop/prod/orders';
export const INTAKE = 'bravo/dispatch/prod/intake';
const CART = 'alpha/shop/prod/cart';
const ROUTES = 'alpha/shop/prod/routes';
const TRACKING = 'bravo/dispatch/prod/tracking';
const GATEWAY = 'platform/edge/prod/gateway';
const KAFKA = 'data/kafka/prod/kafka';
const CARDS = 'payments/cards/prod/api';

const CART_PODS = { 'app.kubernetes.io/name': 'cart', 'app.kubernetes.io/component': 'web' };
const TRACKING_PODS = { 'k8s-app': 'tracking' };
const SHOP = { services: { orders: {}, cart: { podLabels: CART_PODS }, routes: { allPods: true } } };
const SHIPPING = { services: { intake: {}, tracking: { podLabels: TRACKING_PODS } } };

/** Between them, every form that an entry can take. */
export const ENTRIES = [
  entry('shop', 'alpha/shop/prod', SHOP),
  entry('shop-stg', 'alpha/shop/staging', SHOP),
  entry('shipping', 'bravo/dispatch/prod', SHIPPING),
  entry('shipping-stg', 'bravo/dispatch/staging', SHIPPING),
  entry('edge', 'platform/edge/prod', { services: { gateway: { entity: 'ingress' } } }),
  entry('kafka', 'data/kafka/prod', { allStages: true, services: { kafka: {}, any: { allPods: true } } }),
  entry('cards', 'payments/cards/prod', { tier: 'pci', services: { api: {} } }),
];
const entriesWith = (changed) =>
  ENTRIES.map((each) => (each.metadata.name === changed.metadata.name ? changed : each));

export const SETTINGS = settings({ catalog: true, references: {} });
const SOLAR = 'solar.opendefense.cloud';
const solar = settings({ references: { apiVersion: `${SOLAR}/v1alpha1` } });

const HTTP_ROUTE = { group: 'gateway.networking.k8s.io', kind: 'HTTPRoute' };
const toServices = (...names) => ({
  from: [HTTP_ROUTE],
  to: names.map((name) => ({ group: '', kind: 'Service', name })),
});

/** By default from orders to intake. `network: false` leaves only the references. */
function call({ references, network = true, ...fields } = {}) {
  const document = grant({ subject: ORDERS, target: INTAKE, ...fields });
  document.spec.capability = { ...(network && document.spec.capability), ...(references && { references }) };
  return document;
}

const REFERENCE = { subject: ROUTES, network: false, references: toServices('intake') };
const solarGrant = call({
  name: 'releases',
  network: false,
  references: { from: [{ group: SOLAR, kind: 'Release' }], to: [{ group: SOLAR, kind: 'ComponentVersion' }] },
});

/** Every form that an accepted grant can take with the catalog and references. */
export const GRANT_FORMS = mapped(
  {
    'orders-to-intake': {},
    'pod-labels': { subject: CART, target: TRACKING, authentication: { mode: 'required' } },
    'from-all-pods': { subject: ROUTES, ports: [9090] },
    'to-all-pods': { target: 'data/kafka/prod/any', ports: [9404], ...WHOLE_PORT },
    'from-the-gateway': { subject: GATEWAY, http: routes('GET /parcels/{id}') },
    'to-all-stages': { subject: 'alpha/shop/staging/orders', target: KAFKA, ports: [9092], ...WHOLE_PORT },
    'references-only': { ...REFERENCE, expiresAt: '2099-03-01' },
    'ports-and-references': {
      target: TRACKING,
      references: {
        from: [HTTP_ROUTE, { ...HTTP_ROUTE, kind: 'GRPCRoute' }],
        to: [...toServices('tracking').to, { group: '', kind: 'Secret', name: 'tracking-tls' }],
      },
    },
    ['r'.repeat(63)]: REFERENCE,
  },
  (name, fields) => [name, call({ name, ...fields })],
);

/** Each refuses the default grant, or the one beside it. */
export const CEILING_FORMS = {
  'denied-grant': [{ deniedGrants: ['orders-to-intake'] }],
  'real-namespace': [{ deniedNamespaces: ['ship*'] }],
  kind: [{ allowedReferenceKinds: [{ group: '', kind: 'Secret' }] }, REFERENCE],
};

/** The ceilings that `stop` creates for these names. */
export const stopsOf = (team, namespace, grantName) => [
  ceiling({ deniedTeams: [team] }, `stop-team-${team}`),
  ceiling({ deniedNamespaces: [namespace] }, `stop-namespace-${namespace}`),
  ceiling({ deniedGrants: [grantName] }, `stop-grant-${grantName}`),
];
const STOPS = stopsOf('alpha', 'shipping', 'orders-to-intake');

/** The grant, and the entries or ceilings, of each way to be refused. */
const REFUSALS = {
  ...mapped(CEILING_FORMS, (name, [spec, fields]) => [
    `ceiling-${name}`,
    [call(fields), ...ENTRIES, ceiling(spec)],
  ]),
  'no-entry': [call({ target: 'charlie/billing/prod/invoices' }), ...ENTRIES],
  'no-service': [call({ target: 'bravo/dispatch/prod/labels' }), ...ENTRIES],
  'regulated-entry': [call({ target: CARDS }), ...ENTRIES],
  'two-entries': [call(), ...ENTRIES, entry('shipping-2', 'bravo/dispatch/prod', SHIPPING)],
  'gateway-as-target': [call({ target: GATEWAY }), ...ENTRIES],
  'unnamed-reference': [
    call({ ...REFERENCE, references: { from: [HTTP_ROUTE], to: [{ group: '', kind: 'Service' }] } }),
    ...ENTRIES,
  ],
};

const catalogued = (...documents) => gitops(SETTINGS, ...ENTRIES, ...documents);
const lifetime = ceiling({ appliesTo: { stages: ['staging'] }, sameStage: true, maxLifetimeDays: 90 });
const toTracking = { name: 'cart-to-tracking', subject: CART, target: TRACKING, reason: 'Shows parcels' };
const toKafka = { name: 'orders-to-kafka', target: KAFKA, ports: [9092, 9093], ...WHOLE_PORT };
const kept = [lifetime, call({ name: 'gateway-to-intake', subject: GATEWAY, http: routes('GET /') })];
const platform = catalogued(
  ...kept,
  call({ expiresAt: '2027-01-10' }),
  call({ ...toTracking, http: routes('GET /parcels/{id}', 'GET /maps/**'), expiresAt: '2027-06-01' }),
  call(toKafka),
  call({ ...REFERENCE, name: 'routes', references: toServices('intake', 'labels') }),
);

const COMMENTED = `# Agreed with alpha.
apiVersion: platform.refplat.org/v1beta1
kind: ServiceGrant
metadata:
  name: orders-to-intake
  labels: { cost-centre: logistics }
spec:
  target: { team: bravo, product: dispatch, stage: prod, service: intake }
  subject: { team: alpha, product: shop, stage: prod, service: orders }
  capability:
    network: { ports: [8080] }
  expiresAt: '2026-12-01' # Review first.
`;

export const cilium = (namespace, name, spec) => ({
  apiVersion: 'cilium.io/v2',
  kind: 'CiliumNetworkPolicy',
  metadata: { name, namespace },
  spec,
});
export const defaultDeny = (namespace) =>
  cilium(namespace, 'default-deny', { endpointSelector: {}, ingress: [{}], egress: [{}] });
const baselines = ['shop', 'shipping', 'kafka'].map(defaultDeny);
const peers = (namespace, labels) => [
  { matchLabels: { 'k8s:io.kubernetes.pod.namespace': namespace, ...labels } },
];

/** Both halves of a call from orders to intake. `labels` narrows the caller, and `more` adds to the ingress rule. */
export function handWritten(port, { labels, rules, ...more } = {}) {
  const ports = [{ port: `${port}`, protocol: 'TCP' }];
  return [
    cilium('shop', `to-intake-${port}`, {
      endpointSelector: { matchLabels: { app: 'orders' } },
      egress: [{ toEndpoints: peers('shipping', { app: 'intake' }), toPorts: [{ ports }] }],
    }),
    cilium('shipping', `from-orders-${port}`, {
      endpointSelector: { matchLabels: { app: 'intake' } },
      ingress: [
        {
          fromEndpoints: peers('shop', { app: 'orders', ...labels }),
          toPorts: [{ ports, ...(rules && { rules }) }],
          ...more,
        },
      ],
    }),
  ];
}

const denial = cilium('shipping', 'deny-orders', {
  endpointSelector: { matchLabels: { app: 'intake' } },
  ingressDeny: [{ fromEndpoints: peers('shop', { app: 'orders' }) }],
});
const networkPolicy = {
  apiVersion: 'networking.k8s.io/v1',
  kind: 'NetworkPolicy',
  metadata: { name: 'from-shop', namespace: 'shipping' },
  spec: {
    podSelector: { matchLabels: { app: 'intake' } },
    ingress: [
      {
        from: [{ namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': 'shop' } } }],
        ports: [{ port: 9090 }],
      },
    ],
  },
};

const deployment = (namespace, name, labels, port = 8080) => ({
  apiVersion: 'apps/v1',
  kind: 'Deployment',
  metadata: { name, namespace },
  spec: {
    selector: { matchLabels: labels },
    template: {
      metadata: { labels },
      spec: { containers: [{ name, image: name, ports: [{ name: 'web', containerPort: port }] }] },
    },
  },
});
const labelled = (name, owner, system, tier) => ({
  apiVersion: 'v1',
  kind: 'Namespace',
  metadata: { name, labels: { owner, system, tier } },
});
const shopWorkloads = [
  deployment('shop', 'orders', { app: 'orders', zone: 'blue' }),
  deployment('shop', 'cart', CART_PODS),
];
const intakeWorkload = deployment('shipping', 'intake', { app: 'intake' });

const [orders, cart, kafka] = [pod('shop', 'orders'), pod('shop', CART_PODS), pod('kafka', 'kafka')];
const [intake, tracking] = [pod('shipping', 'intake'), pod('shipping', TRACKING_PODS, 'node-b')];
const granted = [
  request(orders, intake, 8080, 'POST /shipments'),
  request(cart, tracking, 8080, 'GET /maps/north', { sourcePort: 40001, second: 60 }),
  exchange(orders, kafka, 9092, { sourcePort: 40002, second: 120 }),
];
const ungranted = [
  request(cart, intake, 8080, 'GET /quotes/7731', { sourcePort: 40003 }),
  exchange(orders, tracking, 9090, { sourcePort: 40004 }),
  drop(cart, kafka, 9092, { sourcePort: 40005 }),
  exchange(intake, tracking, 9091, { sourcePort: 40006 }),
];

const install = {
  registry: 'registry.example.com/acme',
  version: 'v9.9.9',
  imagePullSecrets: ['pull'],
  crossplaneNamespace: 'control',
  crossplaneServiceAccount: 'controller',
  sweepSchedule: '0 * * * *',
  ceilingAdmission: 'Warn',
  sendCeilings: false,
  kyverno: true,
  dependencyAdmission: 'Enforce',
};
const everySetting = settings({
  apiGroup: 'example.com',
  catalog: true,
  namespace: 'tenant-{team}-{product}-{stage}',
  serviceLabel: 'app.kubernetes.io/name',
  regulatedTiers: ['sox'],
  writers: ['system:serviceaccount:ci:*'],
  references: { apiVersion: 'gateway.networking.k8s.io/v1beta1' },
  acceptedWarnings: [{ reason: 'Ungoverned', file: 'baseline/prometheus.yaml', because: 'It scrapes all' }],
  environments: {
    apiVersion: 'example.org/v1',
    kind: 'Estate',
    plural: 'estates',
    name: '{stage}-{team}-{product}',
    regulatedTiers: ['hipaa'],
    requireDependency: true,
  },
  install,
});
const inGroup = (document) => ({ ...document, apiVersion: 'example.com/v1beta1' });
const estate = (id, name, fields) => ({
  ...environment(id, { name, ...fields }),
  apiVersion: 'example.org/v1',
  kind: 'Estate',
});
const estates = [
  estate('alpha/shop/prod', 'prod-alpha-shop', { services: ['orders'], dependencies: [INTAKE] }),
  estate('bravo/dispatch/prod', 'prod-bravo-dispatch', { services: ['intake'] }),
];

/** Commands run with these as the subdirectories of their working directory. */
export const DIRECTORIES = {
  ...mapped(REFUSALS, (name, documents) => [name, gitops(SETTINGS, ...documents)]),
  example: first.DIRECTORIES.example,
  environments: first.DIRECTORIES.main,
  empty: gitops(),
  forms: catalogued(...Object.values(GRANT_FORMS)),
  solar: gitops(solar, solarGrant),
  'every-setting': gitops(everySetting),
  'catalog-off': gitops(ENTRIES[0]),
  'references-off': gitops(call(REFERENCE)),
  'bad-settings': gitops(settings({ catalog: 'yes' })),
  stopped: catalogued(call(), STOPS[0]),
  one: catalogued(call()),
  ungranted: catalogued(),
  accepting: gitops(
    {
      ...SETTINGS,
      acceptedWarnings: [
        { reason: 'ExpiresSoon', file: 'grants/bravo/orders-to-intake.yaml', because: 'It ends' },
      ],
    },
    ...ENTRIES,
    call({ expiresAt: '2027-01-10' }),
  ),
  commented: { ...catalogued(), 'grants/bravo/orders-to-intake.yaml': COMMENTED },
  platform,
  proposed: catalogued(
    ...kept,
    call({ expiresAt: '2027-02-10', authentication: { mode: 'required' } }),
    call({ ...toTracking, http: routes('GET /parcels/**'), expiresAt: '2027-06-01' }),
    call({ ...toKafka, ports: [9092], http: routes('GET /metrics') }),
    call({
      ...REFERENCE,
      name: 'routes',
      references: toServices('intake', 'tracking'),
      expiresAt: '2027-06-01',
    }),
  ),
  'one-more': catalogued(call(), call({ name: 'to-cards', target: CARDS })),
  relabelled: gitops(
    SETTINGS,
    ...entriesWith(
      entry('shop', 'alpha/shop/prod', { services: { orders: { podLabels: { run: 'orders' } } } }),
    ),
    call(),
  ),
  policies: {
    'baseline.yaml': baselines,
    'by-hand.yaml': [...baselines, ...handWritten(9090)],
    'routes.yaml': [
      ...baselines,
      ...handWritten(9090, {
        rules: { http: [{ method: 'GET', path: '/quotes/[^/]+' }] },
        authentication: { mode: 'required' },
      }),
    ],
    'regex.yaml': [...baselines, ...handWritten(9090, { rules: { http: [{ path: '/quotes/[0-9]+' }] } })],
    'by-label.yaml': [...baselines, ...handWritten(9090, { labels: { zone: 'blue' } })],
    'named-port.yaml': [...baselines, handWritten(8080)[0], handWritten('web')[1]],
    'wider.yaml': [...baselines, ...handWritten(8080)],
    'deny.yaml': [...baselines, denial],
    'kubernetes.yaml': [defaultDeny('shipping'), networkPolicy],
    'no-namespace.yaml': defaultDeny(undefined),
    'rejected.yaml': [...baselines, cilium('shop', 'empty', { endpointSelector: {}, ingress: [] })],
    'name-taken.yaml': [
      ...baselines,
      {
        ...defaultDeny('shipping'),
        metadata: { name: 'servicegrant-orders-to-intake-ingress', namespace: 'shipping' },
      },
    ],
  },
  workloads: {
    'all.yaml': [
      labelled('shop', 'alpha', 'shop', 'prod'),
      labelled('shipping', 'bravo', 'dispatch', 'prod'),
      labelled('kafka', 'data', 'kafka', 'prod'),
      ...shopWorkloads,
      intakeWorkload,
      deployment('shipping', 'tracking', TRACKING_PODS),
      deployment('kafka', 'kafka', { app: 'kafka' }, 9092),
    ],
    'wrong.yaml': [
      deployment('shop', 'orders', { app: 'order' }),
      deployment('shipping', 'intake', { app: 'intake' }, 8000),
    ],
    'route.yaml': [
      ...shopWorkloads,
      intakeWorkload,
      {
        apiVersion: 'gateway.networking.k8s.io/v1',
        kind: 'HTTPRoute',
        metadata: { name: 'parcels', namespace: 'shop' },
        spec: { rules: [{ backendRefs: [{ name: 'tracking', namespace: 'shipping', port: 8080 }] }] },
      },
    ],
    'no-namespace.yaml': deployment(undefined, 'labels', { app: 'labels' }),
  },
  logs: {
    'granted.jsonl': logOf(granted),
    'all.jsonl': logOf(granted, ungranted),
    'unmatched.jsonl': logOf(
      exchange(pod('monitoring', 'prometheus'), intake, 9100),
      exchange(pod('shipping', 'labels'), intake, 8080),
    ),
    'elsewhere.jsonl': logOf(exchange(pod('shop-stg', 'orders'), kafka, 9092)),
    'text.log': 'shop/orders:40000 -> shipping/intake:8080 FORWARDED\n',
  },
};

const json = (...lines) => scenarios('json', ...lines.map((line) => `${line} --format json`));
const canI = (question, root = 'one') => `can-i ${question} --root ${root}`;
const withPolicies = (question, file) =>
  `${canI(`shop/orders shipping/intake ${question}`)} --policies policies/${file}.yaml`;
const OWNERS = '--team-label owner --product-label system --stage-label tier';
const fromInput = (pin, line, input) => ({ ...scenarios(pin, line)[0], input });
const drawn = (...lines) =>
  scenarios('names', ...lines).map((scenario) => ({
    ...scenario,
    names: words('orders cart gateway intake tracking kafka'),
  }));

export const COMMANDS = [
  ...scenarios(
    'bytes',
    'render example/grants/bravo/orders-to-intake.yaml',
    'render example --copies',
    'render forms --root forms',
    'render forms/grants/bravo/ports-and-references.yaml --root forms --copies',
    'render solar --root solar',
    'render stopped --root stopped',
  ),
  ...json(
    ...[...Object.keys(REFUSALS), 'platform', 'catalog-off', 'references-off', 'stopped'].map(
      (root) => `check ${root}`,
    ),
    'check accepting --strict',
    'check one-more --base one',
    'check one-more --base one-more',
    ...['baseline', 'by-hand', 'wider', 'deny', 'rejected', 'name-taken'].map(
      (file) => `check one --policies policies/${file}.yaml`,
    ),
    'check one --policies policies/by-hand.yaml --strict',
    ...['all', 'wrong', 'route'].map((file) => `check one --workloads workloads/${file}.yaml`),
    'check one --workloads workloads/no-namespace.yaml',

    canI('shop/orders shipping/intake POST /shipments'),
    canI(`${GATEWAY} ${INTAKE} GET /`, 'platform'),
    canI(`${ORDERS} ${INTAKE} POST /admin`),
    canI(`${ORDERS} ${INTAKE} --port 8080 --protocol UDP`),
    canI(`${INTAKE} ${ORDERS}`),
    canI('shop-stg/orders shipping-stg/intake'),
    canI(`${ORDERS} ${CARDS}`),
    canI(`${ORDERS} ${INTAKE}`, 'stopped'),
    withPolicies('POST /shipments', 'baseline'),
    withPolicies('GET /shipments --port 8080', 'baseline'),
    withPolicies('--port 9090', 'baseline'),
    withPolicies('--port 9090', 'by-hand'),
    withPolicies('--port 9090', 'kubernetes'),
    withPolicies('--port 8080', 'deny'),
    withPolicies('--port 9090', 'by-label'),
    `${withPolicies('--port 9090', 'by-label')} --workloads workloads/all.yaml`,
    `${canI(`${ORDERS} ${INTAKE} --port 9090`)} --policies shipping=policies/no-namespace.yaml`,

    'list platform',
    'list forms --stage staging',
    'list platform --to shipping/tracking --from alpha',
    'list platform --expiring 14d --exit-code',
    'list one --expiring 14d --exit-code',
    'list stopped',

    'diff platform proposed',
    'diff platform proposed --flows logs/granted.jsonl',
    'diff one relabelled',
    'diff one stopped',
    'diff one stopped --flows logs/elsewhere.jsonl',

    'flows logs/granted.jsonl --root platform',
    'flows logs/all.jsonl --root platform',
    'flows logs/all.jsonl --root platform --within-teams',
    'flows logs/unmatched.jsonl --root one',
    'flows logs/elsewhere.jsonl --root one',
  ),
  fromInput('json', 'flows - --root one --format json', logOf(granted[0])),
  ...scenarios(
    ['json', 'drafts'],
    'flows logs/all.jsonl --root platform --write --format json',
    'flows logs/all.jsonl --root platform --write --within-teams --include-blocked --expires 90d --format json',
  ),
  ...scenarios(
    'sarif',
    'check one-more --policies policies/by-hand.yaml --format sarif',
    'check one --format sarif',
  ),
  ...scenarios('annotations', 'check one-more --policies policies/by-hand.yaml --format github'),
  ...scenarios('header', 'list platform --format csv'),
  ...scenarios(
    ['bytes', 'documents'],
    'new shop/cart shipping/intake --port 8080 --port 9090 --root one',
    'new shop/orders shipping/intake --port 9090 --root one',
    'new shop/orders shipping/intake --port 9090 --name second --root one',
    'new shop-stg/orders shipping-stg/intake --port 8080 --root one',
    'new shop/routes shipping/intake --reference-from HTTPRoute --reference-to Service/intake --root one',
    'new shop/orders cards/api --port 8443 --root one',

    `catalog workloads/all.yaml --out start ${OWNERS} --all-stages kaf*`,
    'catalog workloads/all.yaml --out empty --only ship* --stage dev',
    'catalog shipping=workloads/no-namespace.yaml --out one',
    `catalog workloads/all.yaml --out one ${OWNERS}`,
    `catalog workloads/all.yaml --out empty ${OWNERS} --dry-run`,
    'catalog workloads/all.yaml --out empty --team-label missing',
  ),
  ...scenarios(
    ['bytes', 'drafts'],
    'import policies/routes.yaml --out ungranted --expires 2027-06-01',
    'import policies/by-hand.yaml --out empty --add-to-catalog --stage dev',
    'import policies/by-hand.yaml --out ungranted --dry-run',
    'import policies/named-port.yaml --out ungranted --workloads workloads/all.yaml',
    'import policies/regex.yaml --out ungranted',
  ),
  fromInput(['bytes', 'drafts'], 'import - --out ungranted --complete', yamlOf(handWritten(9090)[1])),
  ...scenarios(
    'documents',
    'promote orders-to-intake cart-to-tracking --stage staging --expires 30d --root platform',
    'promote orders-to-kafka --stage staging --name events --expires 2027-02-01 --root platform',
    'promote routes --stage staging --expires 30d --root platform',
    'promote orders-to-intake --stage staging --root platform --dry-run',
    'promote orders-to-kafka --stage staging --root platform',
    'promote orders-to-intake --stage staging --expires 30d --root commented',
  ),
  ...scenarios(
    'files',
    'renew orders-to-intake --expires 90d --root commented',
    'renew --to bravo --expiring 30d --expires 2027-04-01T12:00:00Z --root platform',
    'renew cart-to-tracking orders-to-kafka --expires 30d --root platform',
    'renew cart-to-tracking orders-to-kafka --expires 30d --shorten --root platform',
    'renew orders-to-intake --expires 90d --root platform --dry-run',
    'renew missing --expires 90d --root platform',
  ),
  ...drawn(
    'graph platform --from shop/cart',
    'graph platform --format mermaid --expiring 14d',
    'graph platform --format dot --to bravo --stage prod',
    'report platform --flows logs/granted.jsonl --title Shipping',
  ),
  ...scenarios(
    'installation',
    ...['example', 'environments', 'platform', 'solar', 'every-setting'].map((root) => `manifests ${root}`),
  ),
  ...scenarios(
    'status',
    ...['list', 'graph', 'report', 'manifests'].flatMap((name) => [
      `${name} bad-settings`,
      `${name} missing`,
    ]),
    'flows logs/text.log --root one',
    'diff one one --flows logs/missing.jsonl',
    'renew orders-to-intake --root one',
    'promote orders-to-intake --root one',
    'catalog workloads/all.yaml',
    'import policies/by-hand.yaml',
    'new shop/orders shipping/intake --port 0 --root one',
  ),
];

/** The settings in these directories are also pinned as a cluster stores them, in the Composition. */
export const COMPOSITIONS = {
  example: { composite: grant() },
  platform: { composite: GRANT_FORMS['ports-and-references'], objects: ENTRIES },
  solar: { composite: solarGrant },
  'every-setting': { composite: inGroup(call()), objects: [inGroup(ENTRIES[0]), ...estates] },
};

/** The directory whose installation test/cluster/release.test.js upgrades. */
export const INSTALLED = 'ungranted';

export const COMMAND_NAMES = [
  ...first.COMMAND_NAMES,
  ...words('renew promote report catalog flows doctor stop'),
];

const inCatalog = (composite, more) => ({ composite, input: SETTINGS, objects: ENTRIES, ...more });
const both = call({ references: toServices('intake') });
// The function asks whether a kind is served only for a grant that an API server has stored.
const stored = { ...both, metadata: { ...both.metadata, managedFields: [{ manager: 'argocd-controller' }] } };
const live = expectedPair({
  subject: ORDERS,
  target: INTAKE,
  subjectNamespace: 'shop',
  targetNamespace: 'shipping',
  reference: { ...toServices('intake'), from: [{ ...HTTP_ROUTE, namespace: 'shop' }] },
});
const [EGRESS, INGRESS] = Object.keys(live);
const halves = { [EGRESS]: live[EGRESS], [INGRESS]: live[INGRESS] };
const widened = { ...live[INGRESS], spec: { ...live[INGRESS].spec, ingress: [{ fromEntities: ['all'] }] } };
const consumer = environment('alpha/shop/prod', { services: ['orders', 'search'], dependencies: [INTAKE] });
const withEnvironments = settings({ catalog: true, environments: {} });

/** One reconcile each: see observeRequest. */
export const REQUESTS = {
  ...mapped(GRANT_FORMS, (name, composite) => [`grant ${name}`, inCatalog(composite)]),
  ...mapped(REFUSALS, (name, [composite, ...objects]) => [name, inCatalog(composite, { objects })]),
  ...mapped(STOPS, (_, stop) => [stop.metadata.name, inCatalog(both, { objects: [...ENTRIES, stop] })]),
  'a stop, with live objects': inCatalog(both, { objects: [...ENTRIES, STOPS[0]], observed: live }),
  'a stop that the Composition sends': inCatalog(both, { sent: { 'servicegrant-all-ceilings': [STOPS[2]] } }),
  'a stop beside an unreadable ceiling': inCatalog(both, {
    objects: [...ENTRIES, STOPS[0], ceiling({ allowedPorts: 'all' })],
  }),
  'the stops of others': inCatalog(both, { objects: [...ENTRIES, ...stopsOf('data', 'kafka', 'other')] }),
  'everything live': inCatalog(stored, { observed: live, isServed: true }),
  'no ReferenceGrant yet': inCatalog(both, { observed: halves }),
  'no ReferenceGrant kind': inCatalog(stored, { observed: halves, isServed: false }),
  'an altered half': inCatalog(both, { observed: { ...live, [INGRESS]: widened } }),
  expired: inCatalog(call({ ...REFERENCE, expiresAt: NOW })),
  'the catalog, in the older dialect': inCatalog(both, { dialect: 'extra' }),
  'an unreadable entry': inCatalog(call(), {
    objects: entriesWith(entry('shop', 'alpha/shop/prod', { services: { orders: { podLabels: {} } } })),
  }),
  'a service for all stages, under sameStage': inCatalog(GRANT_FORMS['to-all-stages'], {
    objects: [...ENTRIES, ceiling({ sameStage: true })],
  }),
  'other regulated tiers': inCatalog(call({ target: CARDS }), {
    input: { ...SETTINGS, regulatedTiers: ['sox'] },
  }),
  "an entry with its environment's service": inCatalog(call({ subject: 'alpha/shop/prod/search' }), {
    input: withEnvironments,
    objects: [...ENTRIES, consumer],
  }),
  'entries with the catalog off': inCatalog(call(), { input: settings() }),
  'references that are off': inCatalog(both, { input: settings({ catalog: true }) }),
  'an environment whose dependency is granted': inCatalog(consumer, {
    input: withEnvironments,
    objects: [...ENTRIES, ...Object.values(halves)],
  }),
  'an environment whose dependency is not': inCatalog(consumer, { input: withEnvironments }),
};
