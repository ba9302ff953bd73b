import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { pathToRegex } from '../../src/api/route.ts';
import { servicegrant } from '../support/command.js';
import { ceiling, environment, grant } from '../support/documents.js';
import {
  parseStream,
  readTree,
  temporaryDirectory,
  writeRepository,
  writeTree,
  yamlOf,
} from '../support/files.js';
import { EXAMPLE } from '../support/paths.js';
import {
  closed,
  DISPATCH,
  egress,
  gitops,
  ingress,
  inNamespace,
  kubernetes,
  NAMESPACE,
  peer,
  pods,
  policy,
  SHOP,
  tcp,
  workload,
} from './policies.js';

const LONG = '/api/v1/organizations/{id}/projects/{id2}/environments/{id3}/deployments/{id4}';
const PLAIN = 'orders intake 8080/TCP';

function summarise({ spec: { subject, target, capability } }) {
  const { ports, protocol = 'TCP', http = [], authentication } = capability.network;
  const routes = http.map(({ method, path }) => `${method} ${path}`);
  return [subject.service, target.service, `${ports}/${protocol}`, ...routes, authentication?.mode ?? []]
    .flat()
    .join(' ');
}

async function runImport(files, { out = gitops(), args = ['.'], input } = {}) {
  const cwd = writeTree(Array.isArray(files) ? { 'policies.yaml': files } : files);
  const result = await servicegrant(['import', ...args, '--out', out], { cwd, input });
  const written = result.stdout.split('\n').filter((path) => path.includes('/grants/'));
  const documents = written.flatMap((path) => parseStream(readFileSync(path, 'utf8')));
  return { ...result, documents, grants: documents.map(summarise) };
}

const get = (path) => ({ toPorts: tcp(8080, [{ method: 'GET', path }]) });
const ports = (...list) => ({ toPorts: [{ ports: list }] });
const from = (...fromEndpoints) => ingress({ fromEndpoints });
const denying = (rule) => ({ ingressDeny: [{ fromEndpoints: [pods(SHOP)], ...rule }] });

describe.concurrent('import', () => {
  const apps = { key: 'app', operator: 'In', values: ['orders', 'cart'] };
  const openToCallers = policy(DISPATCH, { endpointSelector: {}, egress: [{}] });
  const others = {
    egress: [
      { toEndpoints: [pods('kube-system')], ...ports({ port: '53' }) },
      { toEndpoints: [{}, pods('alpha-search-dev', 'index')] },
      { toFQDNs: [{ matchName: 'example.com' }] },
    ],
  };

  test.each([
    ['a pair among DNS, local and outside rules', [egress(), egress({}, others), ingress()], [PLAIN]],
    [
      'specs inside a List',
      [{ kind: 'List', items: [{ ...egress(), spec: undefined, specs: [egress().spec] }, ingress()] }],
      [PLAIN],
    ],
    [
      'a namespace chosen by its name label',
      [
        egress(),
        from({
          matchLabels: {
            'io.cilium.k8s.namespace.labels.kubernetes.io/metadata.name': SHOP,
            'any:app': 'orders',
          },
        }),
      ],
      [PLAIN],
    ],
    [
      'In, facing a namespace-wide egress',
      [egress({}, { endpointSelector: {} }), from({ ...pods(SHOP), matchExpressions: [apps] })],
      [PLAIN, 'cart intake 8080/TCP'],
    ],
    [
      'a namespace-wide ingress on every port',
      [egress(), ingress({ fromEndpoints: [pods(SHOP)], toPorts: undefined }, { endpointSelector: {} })],
      [PLAIN],
    ],
    [
      'ANY facing an omitted protocol',
      [egress(ports({ port: '8080', protocol: 'ANY' })), ingress(ports({ port: '8080' }))],
      [PLAIN, 'orders intake 8080/UDP'],
    ],
    [
      'overlapping ranges',
      [
        egress(ports({ port: '8000', endPort: 8081 })),
        ingress(ports({ port: '8080', endPort: 9000, protocol: 'TCP' })),
      ],
      ['orders intake 8080,8081/TCP'],
    ],
    ['routes on both halves', [egress(get('/a/b(/.*)?')), ingress(get('/a/b/c'))], [`${PLAIN} GET /a/b/c`]],
    ['a prefix, without its parent', [egress(), ingress(get('/a/.*'))], [`${PLAIN} GET /a/ GET /a/{id}/**`]],
    ['alternatives', [egress(), ingress(get('^/v1\\.0/(a|b)$'))], [`${PLAIN} GET /v1.0/a GET /v1.0/b`]],
    [
      'a long route, as it is rendered',
      [egress(), ingress(get(pathToRegex(LONG)))],
      [`${PLAIN} GET ${LONG}`],
    ],
    [
      'a method list with CONNECT',
      [egress(), ingress({ toPorts: tcp(8080, [{ method: 'GET|CONNECT', path: '/a' }]) })],
      [`${PLAIN} GET /a`],
    ],
    [
      'a Kubernetes NetworkPolicy',
      [
        egress(),
        kubernetes(DISPATCH, {
          podSelector: {},
          ingress: [{ from: [peer(SHOP, 'orders')], ports: [{ port: 8080 }] }],
        }),
      ],
      [PLAIN],
    ],
    [
      'a clusterwide half',
      [
        egress(),
        {
          ...ingress({}, { endpointSelector: pods(DISPATCH, 'intake') }),
          kind: 'CiliumClusterwideNetworkPolicy',
        },
      ],
      [PLAIN],
    ],
    ['an egress half whose callee is open', [egress(), openToCallers], [PLAIN]],
    [
      'an ingress half whose caller is open',
      [ingress(), policy(SHOP, { endpointSelector: {}, ingress: [{}] })],
      [PLAIN],
    ],
    ['routes on egress, where the callee is open', [egress(get('/a')), openToCallers], [`${PLAIN} GET /a`]],
    ['a plain allow beside routes', [egress(), ingress(get('/a')), ingress()], [PLAIN]],
    ['authentication', [egress({ authentication: { mode: 'required' } }), ingress()], [`${PLAIN} required`]],
    ['a deny on another port', [egress(), ingress({}, denying({ toPorts: tcp(9090) }))], [PLAIN]],
  ])('carries over %s', async (_, documents, grants) => {
    expect(await runImport(documents)).toMatchObject({ status: 0, grants });
  });

  const http = (rule) => ingress({ toPorts: tcp(8080, [rule]) });
  const clusterwideDeny = policy(
    undefined,
    { endpointSelector: {}, ...denying() },
    'CiliumClusterwideNetworkPolicy',
  );

  test.each([
    ['an egress rule with no ingress rule', [egress()], 'no ingress rule allows'],
    ['halves on different ports', [egress(), ingress({ toPorts: tcp(9090) })], 'on port 9090/TCP'],
    ['halves with different routes', [egress(get('/a')), ingress(get('/b'))], 'for these requests'],
    [
      'a peer that stays in its own namespace',
      [egress(), from({ matchLabels: { app: 'orders' } })],
      'rule allows',
    ],
    [
      'a caller that NotIn leaves out',
      [egress(), from({ ...pods(SHOP), matchExpressions: [{ ...apps, operator: 'NotIn' }] })],
      'rule allows',
    ],
    ['an extra label', [egress(), from(pods(SHOP, 'orders', { version: 'v2' }))], '"version"'],
    [
      'two namespace-wide halves',
      [egress({}, { endpointSelector: {} }), from(pods(SHOP))],
      'neither half names',
    ],
    ['every port', [egress({ toPorts: undefined }), ingress({ toPorts: undefined })], 'every port'],
    [
      'routes that only the egress has',
      [egress(get('/a')), ingress(get('/a|/b'))],
      'first narrow that ingress rule',
    ],
    [
      'a half that default deny stops',
      [egress(), policy(DISPATCH, { endpointSelector: {}, ingress: [{}] })],
      'stops it',
    ],
    [
      'a Service as the peer',
      [
        egress({
          toEndpoints: undefined,
          toServices: [{ k8sService: { serviceName: 'intake', namespace: DISPATCH } }],
        }),
        ingress(),
      ],
      'toEndpoints',
    ],
    ['a named port', [egress(), ingress({ toPorts: tcp('web') })], '"web"'],
    ['a character class', [egress(), ingress(get('/a/[0-9]+'))], '[0-9]+'],
    ['a required query', [egress(), ingress(get('/a\\?.*'))], 'no route'],
    ['a host', [egress(), http({ path: '/a', host: 'intake' })], 'host'],
    ['a header', [egress(), http({ path: '/a', headers: ['X-Key: 1'] })], 'headers'],
    ['CONNECT', [egress(), http({ method: 'CONNECT' })], '"CONNECT"'],
    ['a lower-case method', [egress(), http({ method: 'get' })], '"get"'],
    [
      'TLS settings',
      [egress({ toPorts: [{ ...tcp(8080)[0], serverNames: ['intake'] }] }), ingress()],
      'serverNames',
    ],
    ['ICMP', [egress(), ingress({ toPorts: undefined, icmps: [{ fields: [{ type: 8 }] }] })], 'ICMP'],
    ['a deny', [egress(), ingress({}, denying())], 'may deny'],
    ['a clusterwide deny', [egress(), ingress(), clusterwideDeny], 'may deny'],
    [
      'a deny that cannot be read',
      [egress(), ingress(), ingress({}, denying({ toPort: [] }))],
      'nothing was written',
    ],
    ['a misspelt field', [egress(), ingress({ toPorts: undefined, toPort: tcp(9090) })], 'toPort'],
    [
      'a policy that Cilium rejects',
      [egress(), ingress({ toPorts: [{ ports: [{ port: '8080' }], rules: { http: [{}] } }] })],
      'protocol: TCP',
    ],
    ['an unknown namespace', [from(pods('monitoring'))], '"monitoring"'],
    ['no namespace', [inNamespace(undefined, egress()), ingress()], '--namespace'],
    [
      'an unknown service',
      [egress({}, { endpointSelector: { matchLabels: { app: 'ghost' } } }), from(pods(SHOP))],
      'UnknownService',
    ],
  ])('writes nothing for %s, and says where and why', async (_, documents, why) => {
    const { status, grants, stderr } = await runImport(documents);
    expect({ status, grants }).toEqual({ status: 1, grants: [] });
    expect(stderr).toContain(why);
    expect(stderr).toMatch(/policies\.yaml:\d+: /);
  });

  test('carries an egress rule with no ingress rule over with --complete, and warns of the first default deny', async () => {
    const result = await runImport([egress()], { args: ['.', '--complete'] });
    expect(result).toMatchObject({ status: 0, grants: [PLAIN] });
    expect(result.stderr).toContain('cuts off every caller');
  });

  test('settles a named port by the workloads', async () => {
    const files = {
      'policies/a.yaml': [egress(), ingress({ toPorts: tcp('web') })],
      'apps.yaml': workload(DISPATCH, { app: 'intake' }, [{ name: 'web', containerPort: 8080 }]),
    };
    const args = ['policies', '--workloads', 'apps.yaml'];
    expect(await runImport(files, { args })).toMatchObject({ status: 0, grants: [PLAIN] });
  });

  test('settles a label that the pods must lack by the workloads', async () => {
    const matchExpressions = [{ key: 'restricted', operator: 'DoesNotExist' }];
    const baseline = policy(
      undefined,
      { endpointSelector: { matchExpressions }, egress: [{ toEntities: ['cluster'] }] },
      'CiliumClusterwideNetworkPolicy',
    );
    const grantsWith = async (labels) => {
      const files = {
        'policies/a.yaml': [baseline, closed(SHOP), ingress()],
        'apps.yaml': workload(SHOP, labels),
      };
      return (await runImport(files, { args: ['policies', '--workloads', 'apps.yaml'] })).grants;
    };
    expect(await grantsWith({ app: 'orders' })).toEqual([PLAIN]);
    expect(await grantsWith({ app: 'orders', restricted: 'yes' })).toEqual([]);
    expect(await grantsWith({ app: 'cart' })).toEqual([]);
  });

  test('a deny that cannot be read stops only the calls of its own namespace', async () => {
    const broken = inNamespace('alpha-search-dev', ingress({}, denying({ toPort: [] })));
    expect(await runImport([egress(), ingress(), broken])).toMatchObject({ status: 1, grants: [PLAIN] });
  });

  test("gives no grant of its own to what passes by another grant's half", async () => {
    const result = await runImport([ingress(get('/a'))], { out: gitops(grant({ expiresAt: '2999-01-01' })) });
    expect(result).toMatchObject({ status: 1, grants: [] });
    expect(result.stderr).toContain('egress half of grant orders-to-intake');
  });

  test('lists a namespace that two teams spell', async () => {
    const out = gitops(environment('a-b/c/dev', { services: ['orders'] }), environment('a/b-c/dev'));
    const result = await runImport([inNamespace('a-b-c-dev', egress()), from(pods('a-b-c-dev'))], { out });
    expect(result).toMatchObject({ status: 1, grants: [], stderr: expect.stringContaining('ambiguous') });
  });

  test('leaves out only the port that a ceiling refuses', async () => {
    const both = { toPorts: [...tcp(8080), ...tcp(22)] };
    const result = await runImport([egress(both), ingress(both)], {
      out: gitops(ceiling({ allowedPorts: [8080] })),
    });
    expect(result).toMatchObject({
      status: 1,
      grants: [PLAIN],
      stderr: expect.stringContaining('PortDenied'),
    });
  });

  test('meets a lifetime ceiling with --expires', async () => {
    const out = gitops(ceiling({ maxLifetimeDays: 90 }));
    const args = ['.', '--now', '2030-01-01', '--expires', '31d'];
    const { documents } = await runImport([egress(), ingress()], { out, args });
    expect(documents.map(({ spec }) => spec.expiresAt)).toEqual(['2030-02-01T00:00:00Z']);
  });

  test('splits past 40 ports and 64 routes, into grants that the gate passes', async () => {
    const http = Array.from({ length: 65 }, (_, index) => ({ method: 'GET', path: `/r${index}` }));
    const toPorts = [{ ports: [{ port: '9000', endPort: 9040, protocol: 'TCP' }], rules: { http } }];
    const out = gitops();
    const { documents } = await runImport([egress({ toPorts: undefined }), ingress({ toPorts })], { out });
    const sizes = documents.map(
      ({
        spec: {
          capability: { network },
        },
      }) => `${network.ports.length}x${network.http.length}`,
    );
    expect(sizes).toEqual(['40x64', '1x64', '40x1', '1x1']);
    expect((await servicegrant(['check', out])).status).toBe(0);
  });

  test('adds only what is not granted, under a free name, and nothing the second time', async () => {
    const out = gitops(grant({ http: [{ method: 'GET', path: '/a/**' }] }));
    const documents = [egress(), ingress(get('/a/b|/c'))];
    const first = await runImport(documents, { out });
    expect(first.grants).toEqual([`${PLAIN} GET /c`]);
    expect(first.documents[0].metadata.name).toBe('orders-to-intake-dev');
    expect(await runImport(documents, { out })).toMatchObject({ status: 0, stdout: '' });
  });

  test('says what it passes over, and once that routes allow queries', async () => {
    const native = { apiVersion: 'networking.k8s.io/v1', kind: 'NetworkPolicy' };
    const { status, stderr } = await runImport([
      egress(),
      ingress(get('/a')),
      ingress(get('/b')),
      native,
      { kind: 'Service' },
    ]);
    expect(status).toBe(0);
    expect(stderr.match(/query string|passed over/g)).toEqual(['passed over', 'query string']);
  });

  test('prints control characters from a policy as text', async () => {
    const { stderr } = await runImport([from({ matchLabels: { [NAMESPACE]: SHOP, app: '\u001b[2J' } })]);
    expect(stderr).toContain('\\u001b[2J');
  });

  test.each([[['missing']], [['.', '--namespace', 'Not A Name']], [[]]])(
    'exits with 2 for %j',
    async (args) => {
      expect((await runImport([egress()], { args })).status).toBe(2);
    },
  );
});

describe.concurrent('import --add-to-catalog', () => {
  const args = ['.', '--add-to-catalog'];
  const api = { 'app.kubernetes.io/name': 'api', 'app.kubernetes.io/component': 'server' };
  const documents = [
    policy('payments', {
      endpointSelector: { matchLabels: api },
      ingress: [
        { fromEndpoints: [pods('shop')], toPorts: tcp(8080) },
        { fromEntities: ['ingress'], toPorts: tcp(8443) },
        { fromEndpoints: [pods('reports', 'nightly')], toPorts: tcp(22) },
      ],
    }),
    policy('shop', { endpointSelector: {}, egress: [{ toEntities: ['cluster'] }] }),
    policy('reports', { endpointSelector: {}, egress: [{}] }),
  ];

  test('starts from an empty grants/, and names whole namespaces, several labels and the Gateway', async () => {
    const out = writeRepository({});
    expect((await runImport(documents, { out, args })).grants).toHaveLength(2);
    const entries = readTree(join(out, 'catalog')).map(({ metadata }) => metadata.name);
    expect(entries.sort()).toEqual(['kube-system', 'payments', 'shop']);
    expect((await servicegrant(['check', out, '--strict'])).status).toBe(0);
    const rendered = parseStream((await servicegrant(['render', '.', '--root', '.'], { cwd: out })).stdout);
    const ingresses = rendered.filter(({ spec }) => spec.ingress).map(({ spec }) => spec);
    expect(ingresses.map(({ endpointSelector }) => endpointSelector.matchLabels)).toEqual([api, api]);
    expect(ingresses.map(({ ingress: [rule] }) => rule.fromEntities ?? rule.fromEndpoints)).toEqual(
      expect.arrayContaining([['ingress'], [pods('shop')]]),
    );
    expect((await runImport(documents, { out, args })).stdout).toBe('');
  });

  test('leaves the catalog off when every service is on record', async () => {
    const { stdout, grants } = await runImport([egress(), ingress()], { args });
    expect(grants).toEqual([PLAIN]);
    expect(stdout).not.toMatch(/catalog|servicegrant\.yaml/);
  });

  test('joins halves that select by different labels, and says so', async () => {
    const halves = [
      egress({ toEndpoints: [pods(DISPATCH, undefined, { role: 'primary' })] }),
      ingress(),
      ...[SHOP, DISPATCH].map(closed),
    ];
    const { grants, stderr } = await runImport(halves, { args });
    expect(grants).toHaveLength(1);
    expect(stderr).toContain('the grant has both');
  });
});

describe.concurrent("a policy's namespace", () => {
  const bare = inNamespace(undefined, egress());
  const listing = (namespace, ...resources) => ({ namespace, resources });

  test.each([
    ['comes from NAMESPACE=PATH', { 'shop/a.yaml': bare }, [`${SHOP}=shop`, 'in.yaml']],
    ['comes from the flag', { 'shop/a.yaml': bare }, ['.', '--namespace', SHOP]],
    [
      'comes from a kustomization above the named directory',
      { 'shop/net/a.yaml': bare, 'shop/kustomization.yaml': listing(SHOP) },
      ['shop/net', 'in.yaml'],
    ],
    [
      'is overridden by a kustomization',
      { 'shop/a.yaml': inNamespace(DISPATCH, bare), 'shop/kustomization.yaml': listing(SHOP, 'a.yaml') },
      ['.'],
    ],
    [
      "is the overlay's, whose base is read too",
      {
        'base/a.yaml': bare,
        'base/kustomization.yaml': listing('default', 'a.yaml'),
        'dev/kustomization.yaml': listing(SHOP, '../base'),
      },
      ['dev', 'in.yaml'],
    ],
  ])('%s', async (_, files, args) => {
    expect(await runImport({ ...files, 'in.yaml': ingress() }, { args })).toMatchObject({
      status: 0,
      grants: [PLAIN],
    });
  });

  test('comes with standard input, which must not be empty', async () => {
    const [files, args] = [{ 'in.yaml': ingress() }, [`${SHOP}=-`, 'in.yaml']];
    expect(await runImport(files, { args, input: yamlOf(bare) })).toMatchObject({
      status: 0,
      grants: [PLAIN],
    });
    expect((await runImport(files, { args })).status).toBe(2);
  });

  test('is not enough when the kustomization leaves the file out, unless the file is named', async () => {
    const files = {
      'shop/old.yaml': bare,
      'shop/kustomization.yaml': listing(SHOP, 'deployment.yaml'),
      'in.yaml': ingress(),
    };
    expect(await runImport(files)).toMatchObject({
      status: 1,
      grants: [],
      stderr: expect.stringContaining('shop/old.yaml:1: its kustomization does not list this file'),
    });
    expect(await runImport(files, { args: ['.', 'shop/old.yaml'] })).toMatchObject({
      status: 0,
      grants: [PLAIN],
    });
  });

  test('is not enough when the kustomization patches policies', async () => {
    const patches = [
      { target: { kind: 'CiliumNetworkPolicy' }, patch: '[{ op: remove, path: /spec/egress/0 }]' },
    ];
    const files = {
      'shop/a.yaml': bare,
      'shop/kustomization.yaml': { ...listing(SHOP, 'a.yaml'), patches },
      'in.yaml': ingress(),
    };
    expect(await runImport(files)).toMatchObject({
      status: 1,
      grants: [],
      stderr: expect.stringContaining('kustomize build'),
    });
  });
});

test('a dry run writes nothing, and the gate passes what a real one writes', async () => {
  const cwd = temporaryDirectory();
  cpSync(EXAMPLE, join(cwd, 'gitops'), { recursive: true });
  cpSync(join(EXAMPLE, '../hand-written'), join(cwd, 'hand-written'), { recursive: true });
  const args = ['import', 'hand-written', '--out', 'gitops'];
  const dry = await servicegrant([...args, '--dry-run'], { cwd });
  expect(dry.stderr).toContain('Would write 2 grants');
  expect((await servicegrant(args, { cwd })).stdout).toBe(dry.stdout);
  expect((await servicegrant(['check', 'gitops'], { cwd })).status).toBe(0);
});
