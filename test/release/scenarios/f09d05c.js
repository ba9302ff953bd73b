// The first release: grants, ceilings and environments. After adding a scenario, see ../record.js.
import { ceiling, environment, grant, INTAKE, ORDERS, settings } from '../../support/documents.js';
import { expectedPair } from '../../support/expected-pair.js';
import { yamlOf } from '../../support/files.js';
import { gitops, mapped, NOW, routes, scenarios, WHOLE_PORT, words } from './helpers.js';

const TRACKING = 'bravo/dispatch/dev/tracking';
const CART = 'alpha/shop/dev/cart';
const PROD = { subject: 'alpha/shop/prod/orders', target: 'bravo/dispatch/prod/intake' };

const EXAMPLE_GRANT = `apiVersion: platform.refplat.org/v1beta1
kind: ServiceGrant
metadata:
  name: orders-to-intake
spec:
  target: { team: bravo, product: dispatch, stage: dev, service: intake }
  subject: { team: alpha, product: shop, stage: dev, service: orders }
  capability:
    network:
      ports: [8080]
      http:
        - { method: POST, path: /shipments }
`;

/** Every form that an accepted grant can take. */
export const GRANT_FORMS = Object.fromEntries(
  Object.entries({
    plain: {},
    'whole-port': { ...WHOLE_PORT, ports: [9090, 80, 65535] },
    udp: { ...WHOLE_PORT, ports: [53], protocol: 'udp' },
    routes: {
      ports: [8080, 9090],
      http: routes(
        'get /',
        'GET /shipments/{id}/events',
        'DELETE /maps/**',
        'HEAD /**',
        'PUT /a-b_c~d/x:y@z,k=v/',
        'POST /billing.v1.Invoices/Create',
      ),
    },
    'longest-route': { http: routes(`GET /${'a'.repeat(84)}`) },
    authenticated: { authentication: { mode: 'required' } },
    'until-a-date': { expiresAt: '2099-03-01', reason: 'Checkout books a shipment' },
    'until-a-time': { expiresAt: '2099-03-01T01:00:00+02:00' },
    'one-namespace': { subject: TRACKING },
    'long-namespace': { target: `bravo/${'dispatch'.repeat(7)}/staging/intake` },
    'yaml-lookalikes': { subject: 'alpha/shop/no/1e3', target: 'bravo/123/dev/true' },
    ['n'.repeat(63)]: {},
  }).map(([name, fields]) => [name, grant({ name, ...fields })]),
);

/** Each refuses the default grant, or the one beside it. */
export const CEILING_FORMS = {
  'denied-team': [{ deniedTeams: ['alpha'] }],
  'denied-namespace': [{ deniedNamespaces: ['*-dispatch-*'] }],
  'allowed-namespace': [{ allowedNamespaces: ['alpha-*'] }],
  port: [{ allowedPorts: [9090], appliesTo: { teams: ['bravo'], stages: ['dev'] } }],
  stage: [{ sameStage: true }, { target: PROD.target }],
  http: [{ requireHttp: true }, WHOLE_PORT],
  lifetime: [{ maxLifetimeDays: 30 }, { expiresAt: '2027-03-01' }],
};

const MALFORMED = {
  'unknown field': grant({ htpp: [] }),
  'no ports': grant({ ports: [] }),
  'port out of range': grant({ ports: [65536] }),
  'routes over UDP': grant({ protocol: 'UDP' }),
  'regex as a path': grant({ http: routes('GET /a/.*') }),
  'time with no zone': grant({ expiresAt: '2099-01-01T00:00:00' }),
  'call to itself': grant({ subject: INTAKE }),
};

const shop = (more) => environment('alpha/shop/dev', { services: ['orders', 'cart'], ...more });
const dispatch = (more) => environment('bravo/dispatch/dev', { services: ['intake', 'tracking'], ...more });
const declared = shop({ dependencies: [INTAKE] });
const production = ceiling(
  { appliesTo: { stages: ['prod'] }, allowedPorts: [8080], sameStage: true, maxLifetimeDays: 90 },
  'production',
);
const tenants = settings({
  namespace: 'tenant-{team}-{product}-{stage}',
  serviceLabel: 'app.kubernetes.io/name',
});
const otherGroup = settings({ apiGroup: 'example.com' });
const inOtherGroup = { ...grant(), apiVersion: 'example.com/v1beta1' };

const platform = [
  shop({ dependencies: [INTAKE, TRACKING] }),
  dispatch(),
  environment('alpha/shop/prod', { services: ['orders'], dependencies: [PROD.target] }),
  environment('bravo/dispatch/prod', { services: ['intake'] }),
  production,
];
const tracking = { name: 'cart-to-tracking', subject: CART, target: TRACKING };
const inProd = { name: 'orders-to-intake-prod', ...PROD, reason: 'Checkout, "live"' };

function handWritten(namespace, app, direction, peerNamespace, peer, rules) {
  const peers = [{ matchLabels: { 'k8s:io.kubernetes.pod.namespace': peerNamespace, app: peer } }];
  const rule = {
    [direction === 'egress' ? 'toEndpoints' : 'fromEndpoints']: peers,
    toPorts: [{ ports: [{ port: '8080', protocol: 'TCP' }], ...(rules && { rules }) }],
  };
  return {
    apiVersion: 'cilium.io/v2',
    kind: 'CiliumNetworkPolicy',
    metadata: { name: `${app}-${direction}`, namespace },
    spec: { endpointSelector: { matchLabels: { app } }, [direction]: [rule] },
  };
}

const pair = (rules) => [
  handWritten('alpha-shop-dev', 'orders', 'egress', 'bravo-dispatch-dev', 'intake'),
  handWritten('bravo-dispatch-dev', 'intake', 'ingress', 'alpha-shop-dev', 'orders', rules),
];

/** Directories that fail the gate, or draw a warning. */
const FAULTY = {
  ...mapped(CEILING_FORMS, (name, [spec, fields]) => [
    `ceiling-${name}`,
    gitops(ceiling(spec), grant(fields)),
  ]),
  malformed: gitops(MALFORMED['port out of range']),
  expired: gitops(grant({ expiresAt: '2026-06-01' })),
  'expires-soon': gitops(grant({ expiresAt: '2027-01-03' })),
  regulated: gitops(declared, dispatch({ tier: 'PCI' }), grant()),
  'no-environment': gitops(declared, grant()),
  'unknown-service': gitops(declared, dispatch({ services: ['tracking'] }), grant()),
  'not-granted': gitops(declared, dispatch()),
  undeclared: gitops(shop(), dispatch(), grant()),
  'tls-port': gitops(grant({ ports: [443] })),
  shadowed: gitops(grant(), grant({ name: 'wide', ...WHOLE_PORT })),
  'wrong-directory': { 'grants/alpha/orders-to-intake.yaml': grant() },
  unreadable: { 'grants/bravo/broken.yaml': 'spec: [\n' },
};

/** Commands run with these as the subdirectories of their working directory. */
export const DIRECTORIES = {
  ...FAULTY,
  example: { 'grants/bravo/orders-to-intake.yaml': EXAMPLE_GRANT },
  forms: gitops(...Object.values(GRANT_FORMS)),
  tenants: gitops(tenants, grant()),
  'other-group': gitops(otherGroup, inOtherGroup),
  encodings: {
    'grants/bravo/json.json': JSON.stringify(grant({ name: 'json' })),
    'grants/bravo/list.yml': { apiVersion: 'v1', kind: 'List', items: [grant({ name: 'listed' })] },
    'grants/bravo/utf16.yaml': Buffer.from(`\uFEFF${EXAMPLE_GRANT.replaceAll('\n', '\r\n')}`, 'utf16le'),
  },
  main: gitops(
    ...platform,
    grant(),
    grant({ ...tracking, http: routes('GET /parcels/{id}', 'GET /maps/**') }),
    grant({ ...inProd, expiresAt: '2027-03-01' }),
  ),
  changed: gitops(
    ...platform,
    grant({ ports: [8080, 9090] }),
    grant({ ...tracking, http: routes('GET /parcels/{id}') }),
    grant({ ...inProd, expiresAt: '2027-03-15' }),
  ),
  fresh: gitops(declared, dispatch()),
  policies: {
    'whole-port.yaml': pair(),
    'routes.yaml': pair({ http: [{ method: 'POST', path: '/shipments' }] }),
    'one-half.yaml': pair()[0],
  },
};

const canI = (question, root = 'main') => `can-i ${question} --root ${root} --format json`;

export const COMMANDS = [
  ...scenarios(
    'bytes',
    'render example/grants/bravo/orders-to-intake.yaml',
    'render forms',
    'render encodings',
    ...['main', 'tenants', 'other-group', 'regulated', 'ceiling-port'].map(
      (root) => `render ${root} --root ${root}`,
    ),
    'render expired main/grants/bravo/cart-to-tracking.yaml',
  ),
  { name: 'render from standard input', args: words('render -'), input: yamlOf(grant()), pin: 'bytes' },
  ...scenarios(
    'json',
    ...['main', 'tenants', ...Object.keys(FAULTY)].map((root) => `check ${root} --format json`),
    'check changed --base main --format json',
    'check main --base ceiling-denied-team --format json',
    canI(`${ORDERS} ${INTAKE}`),
    canI(`${ORDERS} ${INTAKE} POST /shipments?dry=1 --port 8080`),
    canI(`${ORDERS} ${INTAKE} GET /shipments`),
    canI(`${ORDERS} ${INTAKE} --port 9090`),
    canI(`${CART} ${TRACKING} GET /maps/a/b`),
    canI(`${CART} ${INTAKE}`),
    canI(`${ORDERS} ${INTAKE}`, 'expired'),
    'diff main changed --format json',
    'diff main main --format json',
    'diff example ceiling-denied-team --format json',
    'list main --format json',
    'list main --to bravo/dispatch/dev --from alpha/shop/dev/cart --format json',
    'list main --expiring 90d --format json',
    'list expired --format json',
    'list malformed --format json',
  ),
  ...scenarios('header', 'list main --format csv'),
  ...scenarios(
    'files',
    `new ${ORDERS} ${INTAKE} --port 8080,9090 --root fresh`,
    `new ${ORDERS} ${INTAKE} --port 53 --protocol UDP --name lookups --expires 2027-06-01 --root fresh`,
    `new ${ORDERS} ${INTAKE} --port 8080 --root ceiling-port --name refused`,
    'import policies/whole-port.yaml --out fresh',
    'import policies/routes.yaml --out fresh --expires 90d',
    'import policies/routes.yaml --out fresh --dry-run',
    'import policies/one-half.yaml --out fresh',
  ),
  {
    name: 'new with routes, an expiry and a reason',
    args: [
      ...words(`new ${ORDERS} ${INTAKE} --port 8080 --expires 90d --root fresh`),
      ...['--route', 'POST /quotes', '--route', 'GET /quotes/{id}', '--reason', 'Cart: shows a price'],
    ],
    pin: 'files',
  },
  ...scenarios(
    'status',
    'check expires-soon --strict',
    'check expired --format github',
    'check missing',
    'check main --format xml',
    'can-i orders',
    'diff main changed --format markdown',
    'graph main --format mermaid',
    'graph main --format dot',
    'no-such-command',
  ),
];

/** The settings in these directories are also pinned as a cluster stores them, in the Composition. */
export const COMPOSITIONS = {
  example: { composite: grant() },
  tenants: { composite: grant() },
  'other-group': { composite: inOtherGroup },
  main: { composite: grant(), objects: platform },
};

export const COMMAND_NAMES = words('render check can-i diff list graph new import manifests sweep');

const live = expectedPair();
const [EGRESS, INGRESS] = Object.keys(live);
const rejected = { ...live[INGRESS], status: { conditions: [{ type: 'Valid', status: 'False' }] } };
const withEnvironments = settings({ environments: {} });
const strict = settings({ environments: { requireDependency: true } });

/** One reconcile each. `objects` is what the cluster holds, and `loose` names results that are not pinned. */
export const REQUESTS = {
  ...mapped(GRANT_FORMS, (name, composite) => [`grant ${name}`, { composite }]),
  ...mapped(MALFORMED, (name, composite) => [name, { composite }]),
  ...mapped(CEILING_FORMS, (name, [spec, fields]) => [
    `ceiling ${name}`,
    { composite: grant(fields), input: settings(), objects: [ceiling(spec)] },
  ]),
  'both halves live': { composite: grant(), observed: live },
  'one half live': { composite: grant(), observed: { [EGRESS]: live[EGRESS] } },
  'a half that Cilium rejects': { composite: grant(), observed: { ...live, [INGRESS]: rejected } },
  expired: { composite: grant({ expiresAt: NOW }), loose: ['ready'] },
  'expired, with live policies': {
    composite: grant({ expiresAt: NOW }),
    observed: live,
    loose: ['ready', 'PoliciesValid'],
  },
  'within a ceiling': {
    composite: grant({ ...PROD, expiresAt: '2027-03-01' }),
    input: settings(),
    objects: [production],
  },
  'a ceiling, in the older dialect': {
    composite: grant(),
    input: settings(),
    objects: [ceiling({ deniedTeams: ['bravo'] })],
    dialect: 'extra',
  },
  'an unreadable ceiling': {
    composite: grant(),
    input: settings(),
    objects: [ceiling({ allowedPorts: 'all' })],
  },
  'no input, and so no lookups': { composite: grant(), objects: [ceiling({ deniedTeams: ['bravo'] })] },
  'other namespaces and labels': { composite: grant(), input: tenants },
  'another API group': { composite: inOtherGroup, input: otherGroup },
  'unusable settings': { composite: grant(), input: settings({ namespace: 7 }) },
  'both environments': { composite: grant(), input: strict, objects: [declared, dispatch()] },
  'a missing environment': { composite: grant(), input: withEnvironments, objects: [declared] },
  'a regulated tier': {
    composite: grant(),
    input: withEnvironments,
    objects: [declared, dispatch({ tier: 'hipaa' })],
  },
  'an undeclared dependency': { composite: grant(), input: strict, objects: [shop(), dispatch()] },
  'an environment whose dependency is granted': { composite: declared, objects: Object.values(live) },
  'an environment whose dependency is not': { composite: declared },
  'no composite': {},
};
