import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import {
  baseline,
  closed,
  DISPATCH,
  egress,
  ingress,
  kubernetes,
  loadBalancer,
  LOOKUPS,
  policy,
  SHOP,
  workload,
} from '../migration/policies.js';
import { openCase } from '../support/cases.js';
import { servicegrant } from '../support/command.js';
import { ceiling, grant, INTAKE, layOut, ORDERS, settings } from '../support/documents.js';
import { expectedPair } from '../support/expected-pair.js';
import { readTree, writeRepository, writeTree } from '../support/files.js';
import { createRepository } from '../support/git.js';
import { entity, logOf, packet, pod, request, WORLD } from '../support/hubble.js';
import { PROJECT } from '../support/paths.js';

const [orders, intake] = [pod(SHOP, 'orders'), pod(DISPATCH, 'intake')];
const inCluster = (name, namespace, app) => pod(namespace, { app, 'io.cilium.k8s.policy.cluster': name });
const side = (policies, ...documents) =>
  writeRepository({
    ...layOut(settings({ policies: ['policies'] }), ...documents),
    'policies/all.yaml': policies,
  });

async function diff(base, head, records, format = 'json') {
  const args = ['diff', base, head, '--format', format, ...(records ? ['--flows', '-'] : [])];
  const { stdout } = await servicegrant(args, { input: records && logOf(records) });
  return format === 'json' ? JSON.parse(stdout) : stdout;
}

async function flows(documents, records, ...flags) {
  const cwd = writeRepository(layOut(...documents));
  const { stdout, status } = await servicegrant(['flows', '-', '--format', 'json', ...flags], {
    cwd,
    input: logOf(records),
  });
  return { ...JSON.parse(stdout), status };
}

describe('diff', () => {
  test("a service's first grant cuts its other callers", async () => {
    const { json, run } = openCase('diff-flows-misses-cut');
    expect(await json('diff', 'base', 'gitops', '--flows', 'log.jsonl')).toMatchObject({
      isolated: [{ namespace: 'stock', labels: { app: 'api' }, direction: 'ingress', by: 'prober-to-api' }],
      broken: [{ subject: 'store/store/prod/web', target: 'stock/stock/prod/api', grant: null }],
    });
    expect((await run('diff', 'base', 'gitops')).stdout).toMatch(
      /^It is unknown whether.*\nUnknown for stock: no log/,
    );
  });

  test('its last grant opens it, above the access that is lost', async () => {
    const { json, run } = openCase('diff-flows-misses-cut');
    expect((await json('diff', 'gitops', 'base')).opened).toMatchObject([{ namespace: 'stock' }]);
    for (const format of ['text', 'markdown'])
      expect((await run('diff', 'gitops', 'base', '--format', format)).stdout).toMatch(
        /Leaves default deny[^]*grant removed/,
      );
  });

  test.for([
    ['a namespace with no policy given', [], 'broken'],
    ['a default deny', [closed(DISPATCH), closed(SHOP)], 'broken'],
    [
      "an open callee, and a caller's policies that are not given",
      [ingress({}, { enableDefaultDeny: { ingress: false } })],
      'atRisk',
    ],
    ['rules of both sides', [egress(), ingress()], undefined],
  ])('a call that loses its grant, under %s', async ([, policies, list]) => {
    const { broken, atRisk } = await diff(
      side(policies, grant()),
      side(policies),
      packet(orders, intake, 8080),
    );
    expect({ broken: broken.length, atRisk: atRisk.length }).toEqual({
      broken: 0,
      atRisk: 0,
      ...(list && { [list]: 1 }),
    });
  });

  const toWorld = (names) => packet(orders, WORLD, 443, { destination_names: names });
  const allowing = (rule) => policy(SHOP, { endpointSelector: {}, egress: [rule, LOOKUPS] });
  test.for([
    ['a range that has the address', { toCIDR: ['203.0.113.0/24'] }, toWorld(), undefined],
    [
      'a range that excepts it',
      { toCIDRSet: [{ cidr: '0.0.0.0/0', except: ['203.0.113.0/24'] }] },
      toWorld(),
      'broken',
    ],
    ['its name', { toFQDNs: [{ matchPattern: '*.example.com' }] }, toWorld(['API.example.com.']), undefined],
    [
      'a pattern one label short',
      { toFQDNs: [{ matchPattern: '*.example.com' }] },
      toWorld(['a.b.example.com']),
      'broken',
    ],
    ['a name, where the log has none', { toFQDNs: [{ matchName: 'example.com' }] }, toWorld(), 'atRisk'],
    ['a group', { toGroups: [{ aws: {} }] }, toWorld(), 'atRisk'],
    ['the cluster, for the world', { toEntities: ['cluster'] }, toWorld(), 'broken'],
    [
      'the world, for a node',
      { toEntities: ['world'] },
      packet(orders, entity('remote-node'), 443),
      'broken',
    ],
    [
      'the API server',
      { toEntities: ['kube-apiserver'] },
      packet(orders, entity('remote-node', '10.0.0.9', 'reserved:kube-apiserver'), 6443),
      undefined,
    ],
    [
      'a selector, for another cluster',
      { toEndpoints: [{}] },
      packet(orders, inCluster('east', SHOP, 'cart'), 80),
      'atRisk',
    ],
  ])('an egress default deny that allows %s', async ([, rule, record, list]) => {
    const { broken, atRisk } = await diff(side([]), side([allowing(rule)]), record);
    expect({ broken: broken.length, atRisk: atRisk.length }).toEqual({
      broken: 0,
      atRisk: 0,
      ...(list && { [list]: 1 }),
    });
  });

  test('a rule on a name allows nothing once lookups leave the proxy', async () => {
    const byName = { toFQDNs: [{ matchName: 'example.com' }] };
    const direct = policy(SHOP, {
      endpointSelector: {},
      egress: [byName, { toEndpoints: LOOKUPS.toEndpoints }],
    });
    const { broken } = await diff(side([allowing(byName)]), side([direct]), toWorld(['example.com']));
    expect(broken).toMatchObject([{ fix: expect.stringContaining('through the proxy') }]);
  });

  test.for([
    ['a group', (name) => ({ toCIDRSet: [{ cidrGroupRef: name }] })],
    ['a Service', (serviceName) => ({ toServices: [{ k8sService: { serviceName, namespace: 'a' } }] })],
  ])('a rule that names another %s may cut what the old one may have allowed', async ([, ruleFor]) => {
    const [old, same, other] = ['a', 'a', 'b'].map((name) => side([allowing(ruleFor(name))]));
    expect((await diff(old, same, toWorld())).atRisk).toEqual([]);
    expect((await diff(old, other, toWorld())).atRisk).toHaveLength(1);
  });

  test.for([{ flags: { ACK: true } }, { protocol: 'UDP' }])(
    'packets to a high port with no opening may be a call: %j',
    async (options) => {
      expect(
        await diff(side([]), side([closed(DISPATCH)]), packet(orders, intake, 50051, options)),
      ).toMatchObject({
        broken: [],
        atRisk: [{ port: 50051, fix: expect.stringContaining('may be a reply') }],
      });
    },
  );

  test("a saved copy of a grant's policies does not stand in for it", async () => {
    const policies = [closed(SHOP), closed(DISPATCH), ...Object.values(expectedPair())];
    const { broken } = await diff(side(policies, grant()), side(policies), packet(orders, intake, 8080));
    expect(broken).toHaveLength(1);
  });

  test('names the ceiling that cuts a call', async () => {
    const head = side([], grant(), ceiling({ allowedPorts: [1] }));
    const { broken } = await diff(side([], grant()), head, packet(orders, intake, 8080));
    expect(broken[0].fix).toMatch(/now refused \(PortDenied\).*limits/);
  });

  const withFields = (fields, files) => writeRepository({ ...layOut(settings(fields), grant()), ...files });
  const calico = (order) => ({ ...closed(SHOP), kind: 'GlobalNetworkPolicy', spec: { order } });
  const apps = (labels) => ({ 'apps.yaml': workload(SHOP, { app: 'orders', ...labels }) });
  const namespace = (labels) => ({
    'apps.yaml': { apiVersion: 'v1', kind: 'Namespace', metadata: { name: SHOP, labels } },
    'p.yaml': kubernetes(DISPATCH, {
      podSelector: {},
      ingress: [{ from: [{ namespaceSelector: { matchLabels: { env: 'a' } } }] }],
    }),
  });
  const relabelled = {
    'apps.yaml': { ...workload(SHOP, { app: 'new' }), metadata: { name: 'orders', namespace: SHOP } },
  };
  test.for([
    [
      'a baseline that the settings do not name',
      {},
      {},
      { 'baselines/a.yaml': closed(SHOP) },
      /add baselines/,
    ],
    ['a source that does not exist', { policies: ['gone'] }, {}, {}, /cannot be judged/],
    [
      'a policy of another kind',
      { policies: ['p.yaml'] },
      { 'p.yaml': calico(1) },
      { 'p.yaml': calico(2) },
      /cannot be judged/,
    ],
    ['a grant that is left out', {}, {}, { 'grants/kustomization.yaml': 'resources: []\n' }, /kustomization/],
    ["a workload's label", { workloads: ['apps.yaml'] }, apps(), relabelled, /a label or account that/],
    [
      "a namespace's label",
      { workloads: ['apps.yaml'], policies: ['p.yaml'] },
      namespace({ env: 'a' }),
      namespace({}),
      /a label or account that/,
    ],
    [
      'a workload that is replaced',
      { workloads: ['apps.yaml'] },
      apps(),
      { 'apps.yaml': workload(SHOP, { app: 'new' }) },
      /is gone/,
    ],
    [
      'a port that moves',
      { workloads: ['apps.yaml'] },
      ...[1, 2].map((containerPort) => ({
        'apps.yaml': workload(SHOP, { app: 'orders' }, [{ containerPort }]),
      })),
      /changes a port/,
    ],
    ['no label that is selected by', { workloads: ['apps.yaml'] }, apps({ v: '1' }), apps({ v: '2' }), /^$/],
  ])('says what it cannot judge of %s', async ([, fields, before, after, why]) => {
    const { gaps } = await diff(
      withFields(fields, before),
      withFields(fields, after),
      packet(orders, intake, 8080),
    );
    expect(gaps.map((gap) => gap.why).join()).toMatch(why);
  });

  test('shows a route that loses its only grant, and a Service that nothing lets in', async () => {
    const route = {
      apiVersion: 'networking.k8s.io/v1',
      kind: 'Ingress',
      metadata: { name: 'a', namespace: DISPATCH },
      spec: { defaultBackend: { service: { name: 'intake', port: { number: 8080 } } } },
    };
    const sideWith = (type, ...grants) => {
      const service = loadBalancer(DISPATCH, 'intake');
      return writeRepository({
        ...layOut(settings({ policies: ['p.yaml'], workloads: ['apps.yaml'] }), ...grants),
        'p.yaml': baseline(DISPATCH),
        'apps.yaml': [route, { ...service, spec: { ...service.spec, type } }],
      });
    };
    const base = sideWith('ClusterIP', grant());
    const neededBy = async (head) => (await diff(base, head)).needed.map(({ call }) => call);
    expect(await neededBy(base)).toEqual([]);
    expect(await neededBy(sideWith('ClusterIP'))).toEqual([expect.stringMatching(/^orders .*Ingress a/)]);
    expect(await neededBy(sideWith('NodePort', grant()))).toEqual([
      expect.stringMatching(/^world .*NodePort/),
    ]);
  });

  test('takes packets of no direction for those of a call that it has seen', async () => {
    const unmarked = { is_reply: undefined, flags: { ACK: true } };
    const records = [
      packet(orders, intake, 50051),
      packet(intake, orders, 40000, { ...unmarked, sourcePort: 50051 }),
    ];
    expect((await diff(side([]), side([closed(DISPATCH)]), records)).gaps).toEqual([]);
  });

  test('shows what a deleted policy let through an old default deny', async () => {
    const fromWorld = ingress({ fromEndpoints: undefined, fromEntities: ['world'], toPorts: undefined });
    const [base, head] = [[fromWorld], []].map((more) =>
      withFields(
        { policies: ['p.yaml'], workloads: ['apps.yaml'] },
        { 'p.yaml': [baseline(DISPATCH), ...more], 'apps.yaml': loadBalancer(DISPATCH, 'intake') },
      ),
    );
    expect(await diff(base, head)).toMatchObject({
      needed: [{ call: expect.stringContaining('LoadBalancer') }],
      gaps: [{ why: 'no log is given with --flows' }],
    });
  });

  test("a rule on a namespace's label is settled by the log's own labels", async () => {
    const labelled = (env) =>
      pod(SHOP, {
        app: env,
        'io.cilium.k8s.namespace.labels.kubernetes.io/metadata.name': SHOP,
        [`io.cilium.k8s.namespace.labels.${env}`]: 'yes',
      });
    const only = kubernetes(DISPATCH, {
      podSelector: {},
      ingress: [{ from: [{ namespaceSelector: { matchLabels: { good: 'yes' } } }] }],
    });
    const result = await diff(
      side([]),
      side([only]),
      ['good', 'bad'].map((env) => packet(labelled(env), intake, 80)),
    );
    expect(result).toMatchObject({ broken: [{ subject: 'alpha/shop/dev/bad' }], atRisk: [] });
  });

  test('routes on an open port may cut a connection with no HTTP records', async () => {
    expect(await diff(side([]), side([], grant()), packet(orders, intake, 8080))).toMatchObject({
      broken: [],
      atRisk: [{ subject: ORDERS }],
    });
  });

  test.for([
    ['a policy cannot be read', [{ ...closed(SHOP), spec: { egres: [] } }], [packet(intake, intake, 1)]],
    ['a line of the log is cut', [closed(SHOP)], [packet(entity('host'), orders, 1), '{"flow":']],
    ['the log shows nothing of the namespace', [closed(SHOP)], [packet(intake, intake, 1)]],
    [
      'Hubble could not reach a node',
      [closed(SHOP)],
      [
        packet(entity('host'), orders, 1),
        { node_status: { state_change: 'NODE_UNAVAILABLE', node_names: ['b'] } },
      ],
    ],
    [
      'packets between high ports have no direction',
      [closed(SHOP)],
      [packet(entity('host'), orders, 1), packet(intake, orders, 50051, { is_reply: undefined, flags: {} })],
    ],
    [
      'the log has a ping',
      [closed(SHOP)],
      [packet(entity('host'), orders, 1), packet(orders, intake, 1, { l4: { ICMPv4: { type: 8 } } })],
    ],
  ])('never says that nothing is cut where %s', async ([, policies, records]) => {
    const output = await diff(side([]), side(policies), records, 'text');
    expect(output).toContain('Unknown for');
    expect(output).not.toContain('no observed call');
  });

  test('shows what a Service needs, with no log', async () => {
    const { json, cwd } = openCase('first-grant-cuts-external');
    const base = writeRepository({ 'servicegrant.yaml': settings({ catalog: true }) });
    const { needed } = await json('diff', base, 'gitops', '--workloads', join(cwd, 'workloads'));
    expect(needed).toMatchObject([{ call: expect.stringContaining('LoadBalancer'), certain: true }]);
  });

  test("reads each revision's own policies, and says that a rendered file has no earlier version", async () => {
    const files = {
      'gitops/servicegrant.yaml': settings({ policies: ['../apps'] }),
      'apps/a.yaml': closed(SHOP),
    };
    const { directory: cwd, commit } = await createRepository(files);
    await commit({ 'apps/b.yaml': closed(DISPATCH) });
    writeTree({ 'rendered.yaml': closed('other') }, cwd);
    const { stdout } = await servicegrant(
      ['diff', 'HEAD~', 'HEAD', '--policies', 'rendered.yaml', '--format', 'json'],
      { cwd },
    );
    const { isolated, gaps, editedPolicies } = JSON.parse(stdout);
    expect(isolated.map(({ namespace }) => namespace)).toEqual([DISPATCH, DISPATCH]);
    expect(gaps).toContainEqual({
      about: ['rendered.yaml'],
      why: expect.stringContaining('taken to be unchanged'),
    });
    expect(editedPolicies).toEqual(['apps/b.yaml']);
  });
});

describe('no draft', () => {
  test('of flows closes a database to its replicas', async () => {
    const { run } = openCase('replicas');
    expect((await run('flows', 'log.jsonl', '--write', '--within-teams')).status).toBe(0);
    expect((await run('can-i', 'payments/pay/prod/pg', 'payments/pay/prod/pg')).status).toBe(0);
  });

  test('of flows cuts the world from a public site, and under isolation: Baseline none can', async () => {
    const { run, cwd } = openCase('cuts-no-observed-call');
    expect(await run('flows', 'log.jsonl', '--write')).toMatchObject({
      status: 1,
      stdout: expect.stringMatching(/cuts world -> platform\/ingress\/prod\/nginx.*isolation: Baseline/),
    });
    expect(readTree(join(cwd, 'gitops/grants'))).toEqual([]);
    writeTree(layOut(settings({ catalog: true, isolation: 'Baseline' })), join(cwd, 'gitops'));
    expect((await run('flows', 'log.jsonl', '--write')).status).toBe(0);
    expect(readTree(join(cwd, 'gitops/grants'))).toHaveLength(1);
  });

  test('is refused for a call that another draft allows, but is once that one drops out', async () => {
    const cart = pod(SHOP, 'cart');
    const both = [packet(orders, intake, 80), packet(cart, intake, 80)];
    expect((await flows([], both, '--write')).written).toHaveLength(2);
    const stuck = grant({ subject: 'alpha/shop/dev/cart', ports: [80], expiresAt: '2001-01-01' });
    expect((await flows([stuck], both, '--write')).written).toEqual([]);
  });

  test('of renew closes a public service again, unless it is named', async () => {
    const cwd = writeRepository({
      ...layOut(settings({ workloads: ['apps.yaml'] }), grant({ expiresAt: '2001-01-01' })),
      'apps.yaml': loadBalancer(DISPATCH, 'intake'),
    });
    const renew = (...args) => servicegrant(['renew', ...args, '--expires', '9d'], { cwd });
    const stderr = expect.stringContaining('LoadBalancer');
    expect(await renew('--to', 'bravo')).toMatchObject({ status: 1, stderr });
    expect(await renew(grant().metadata.name)).toMatchObject({ status: 0, stderr });
  });

  test('of import or new closes the resolver', async () => {
    const { run, cwd } = openCase('first-grant-cuts-dns');
    const imported = await run('import', 'policies', '--root', 'gitops', '--add-to-catalog', '--complete');
    expect(imported).toMatchObject({
      status: 1,
      stdout: '',
      stderr: expect.stringContaining("the cluster's DNS"),
    });

    const resolver = [
      workload('kube-system', { 'k8s-app': 'kube-dns', app: 'dns' }),
      workload('metrics', { app: 'scraper' }),
    ];
    writeTree({ 'apps.yaml': resolver }, cwd);
    await run('catalog', 'apps.yaml', '--root', 'gitops', '--only', '*');
    const args = ['new', 'metrics/scraper', 'kube-system/dns', '--port', '9153', '--workloads', 'apps.yaml'];
    expect(await run(...args)).toMatchObject({ status: 1, stderr: expect.stringContaining('Isolates') });
    expect((await run(...args, '--name', 'meant')).stderr).toContain('--name overrides Isolates');
    expect(await run('check', '--strict', '--workloads', 'apps.yaml')).toMatchObject({
      status: 1,
      stdout: expect.stringContaining("the cluster's DNS"),
    });
  });
});

describe('flows', () => {
  test('asks for no grant for DNS', async () => {
    const { json, run } = openCase('flows-drafts-dns');
    expect(await json('flows', 'log.jsonl', '--write')).toMatchObject({ written: [], notWritten: [] });
    expect((await run('flows', 'log.jsonl')).status).toBe(0);
  });

  test('sees what another policy allows', async () => {
    const { run } = openCase('baseline-not-seen');
    expect((await run('flows', 'log.jsonl')).status).toBe(1);
    const { status, stdout } = await run(
      'flows',
      'log.jsonl',
      '--policies',
      join(PROJECT, 'examples/baseline/collector.yaml'),
    );
    expect({ status, stdout }).toEqual({ status: 0, stdout: expect.not.stringContaining('Would break') });
  });

  test("takes a record of a pod with the world's label for that pod's, in any order", async () => {
    const lines = openCase('flows-pod-labelled-world').read('log.jsonl').trim().split('\n');
    for (const order of [
      [0, 1, 2],
      [1, 0, 2],
    ]) {
      const { run, cwd } = openCase('flows-pod-labelled-world');
      writeFileSync(join(cwd, 'log.jsonl'), order.map((index) => `${lines[index]}\n`).join(''));
      await run('flows', 'log.jsonl', '--write');
      expect(readTree(join(cwd, 'gitops/grants'))).toMatchObject([
        { spec: { capability: { network: { http: [{ path: '/status' }] } } } },
      ]);
    }
  });

  test('drafts no whole port where such a record names a pod that no other shows', async () => {
    const unknown = { ...intake, endpoint: { ...WORLD.endpoint, namespace: DISPATCH, pod_name: 'other' } };
    const records = [
      packet(orders, intake, 8080),
      request(orders, unknown, 8080, 'GET /a', { sourcePort: 40001 }),
    ];
    expect(await flows([], records, '--write')).toMatchObject({ status: 1, written: [] });
  });

  test('lists the calls with the world, nodes and the API server', async () => {
    const node = entity(
      'remote-node',
      '10.0.0.7',
      'k8s:app=orders',
      `k8s:io.kubernetes.pod.namespace=${SHOP}`,
    );
    const { outside, calls, status } = await flows(
      [],
      [
        packet(orders, WORLD, 443, { destination_names: ['api.example.com'] }),
        packet(orders, entity('host', '10.0.0.9', 'reserved:kube-apiserver'), 6443),
        packet(node, intake, 8080),
      ],
    );
    expect({ calls, status }).toEqual({ calls: [], status: 0 });
    expect(outside).toMatchObject([
      { service: INTAKE, direction: 'ingress', peer: 'remote-node', port: 8080, count: 1 },
      { service: ORDERS, direction: 'egress', peer: 'kube-apiserver', names: [] },
      { service: ORDERS, peer: 'world', names: ['api.example.com'], protocol: 'TCP', seen: 'passed' },
    ]);
  });

  test('counts a reply by its time and node, and finds a call that is joined to a cut one', async () => {
    const reply = (second) => packet(intake, orders, 40000, { is_reply: true, second, node_name: 'node-b' });
    const cut = logOf(reply(1)).slice(0, -30);
    const { stdout } = await servicegrant(['flows', '-', '--format', 'json'], {
      cwd: writeRepository({}),
      input: cut + logOf(packet(orders, intake, 8080), reply(2.25)),
    });
    expect(JSON.parse(stdout)).toMatchObject({
      calls: [{ port: 8080 }],
      records: 2,
      nodes: ['node-a', 'node-b'],
      window: { from: '2030-03-01T09:00:00Z', to: '2030-03-01T09:00:02.250Z' },
    });
  });

  test('takes any number of addresses of the world', async () => {
    const visitors = Array.from({ length: 10_100 }, (_, index) =>
      packet(entity('world', `100.64.${index >> 8}.${index & 255}`), intake, 443),
    );
    expect((await flows([], visitors)).outside).toMatchObject([{ peer: 'world', count: 10_100 }]);
  });

  test('drafts nothing for a call wholly in another cluster, and takes VRRP and IGMP for no field mask', async () => {
    const elsewhere = packet(inCluster('east', SHOP, 'orders'), inCluster('east', DISPATCH, 'intake'), 80);
    const others = ['VRRP', 'IGMP'].map((protocol) => packet(orders, intake, 1, { l4: { [protocol]: {} } }));
    const report = await flows([], [packet(orders, WORLD, 443), elsewhere, others], '--write');
    expect(report).toMatchObject({ status: 0, written: [], calls: [] });
    expect(report.notes.join()).toMatch(/2 records of neither TCP nor UDP/);
    expect(report.notes.join()).not.toContain('Left out');
  });

  test('counts a call from another cluster as a use of the grant that let it in', async () => {
    const report = await flows(
      [grant({ http: undefined })],
      packet(inCluster('east', SHOP, 'orders'), intake, 8080),
    );
    expect(report).toMatchObject({ unused: [], outside: [{ peer: `orders in ${SHOP} of cluster east` }] });
  });
});

test("catalog says that an operator's pods need the cluster", async () => {
  const { stderr } = await openCase('operator-pods').run('catalog', 'workloads.yaml', '--root', 'gitops');
  expect(stderr).toMatch(/Kafka, Cluster.*--cluster, or add a list of pods/);
});

describe('a change to the workloads', () => {
  const deployment = workload(DISPATCH, { app: 'intake' }, [
    { containerPort: 8080 },
    { containerPort: 8081 },
  ]);
  const withPod = (fields) => {
    const changed = structuredClone(deployment);
    Object.assign(changed.spec.template.spec, fields);
    return changed;
  };
  const service = (spec) => ({
    ...loadBalancer(DISPATCH, 'intake'),
    spec: { selector: { app: 'intake' }, ports: [{ port: 8080 }], ...spec },
  });
  const overlay = (fields) => ({ resources: ['intake.yaml'], patches: [{ path: 'patch.yaml' }], ...fields });
  const byAccount = policy(DISPATCH, {
    endpointSelector: { matchLabels: { 'io.cilium.k8s.policy.serviceaccount': 'default' } },
    egress: [LOOKUPS],
  });
  const tree = (files) =>
    writeRepository({
      ...layOut(settings({ isolation: 'Baseline', policies: ['policies'], workloads: ['apps'] }), grant()),
      'policies/all.yaml': [baseline(SHOP), baseline(DISPATCH), byAccount].map((each, index) => ({
        ...each,
        metadata: { ...each.metadata, name: `p${index}` },
      })),
      'apps/intake.yaml': [deployment, service()],
      'apps/kustomization.yaml': overlay(),
      'apps/patch.yaml': { kind: 'Deployment' },
      ...files,
    });
  const calls = request(orders, intake, 8080, 'POST /shipments');

  test.for([
    [
      'a targetPort',
      { 'apps/intake.yaml': [deployment, service({ ports: [{ port: 8080, targetPort: 8081 }] })] },
    ],
    ["a Service's selector", { 'apps/intake.yaml': [deployment, service({ selector: { app: 'other' } })] }],
    ['a deleted Service', { 'apps/intake.yaml': deployment }],
    ["a Service's type", { 'apps/intake.yaml': [deployment, service({ type: 'ExternalName' })] }],
    [
      "a Service's port",
      { 'apps/intake.yaml': [deployment, service({ ports: [{ port: 80, targetPort: 8080 }] })] },
    ],
    [
      'source ranges',
      { 'apps/intake.yaml': [deployment, service({ loadBalancerSourceRanges: ['192.0.2.0/24'] })] },
    ],
    [
      "a port's name",
      {
        'apps/intake.yaml': [
          withPod({ containers: [{ ports: [{ name: 'moved', containerPort: 8080 }] }] }),
          service(),
        ],
      },
    ],
    ['the host network', { 'apps/intake.yaml': [withPod({ hostNetwork: true }), service()] }],
    ['a service account', { 'apps/intake.yaml': [withPod({ serviceAccountName: 'own' }), service()] }],
    ['a kustomization', { 'apps/kustomization.yaml': overlay({ resources: [] }) }],
    ['a patch', { 'apps/patch.yaml': { kind: 'Service' } }],
  ])('leaves it unknown what %s cuts', async ([, files]) => {
    expect(await diff(tree(), tree(files), calls, 'text')).toMatch(/^It is unknown whether/);
  });

  test('leaves it unknown what a patch above the workloads cuts', async () => {
    const above = (patch) => ({
      'kustomization.yaml': { resources: ['apps', 'grants', 'policies'], patches: [{ path: 'top.yaml' }] },
      'top.yaml': { kind: 'Deployment', ...patch },
    });
    expect(await diff(tree(above()), tree(above({ spec: {} })), calls, 'text')).toMatch(
      /^It is unknown whether[^]*top\.yaml/,
    );
  });

  test('leaves it unknown what a new or deleted kustomization cuts', async () => {
    const without = { 'apps/kustomization.yaml': undefined };
    const relabelling = { 'apps/kustomization.yaml': overlay({ commonLabels: { app: 'other' } }) };
    for (const [base, head] of [
      [without, relabelling],
      [relabelling, without],
    ])
      expect(await diff(tree(base), tree(head), calls, 'text')).toMatch(
        /^It is unknown whether[^]*kustomization\.yaml/,
      );
  });

  test('cuts nothing by a new image', async () => {
    const head = tree({ 'apps/kustomization.yaml': overlay({ images: [{ name: 'main', newTag: 'v2' }] }) });
    expect(await diff(tree(), head, calls, 'text')).toMatch(/^This change cuts no observed call/);
  });

  test("keeps a load balancer's source ranges in its advice", async () => {
    const limited = service({ type: 'LoadBalancer', loadBalancerSourceRanges: ['192.0.2.0/24'] });
    const { needed } = await diff(tree(), tree({ 'apps/intake.yaml': [deployment, limited] }));
    expect(needed).toMatchObject([{ fix: expect.stringContaining('{ cidrs: [192.0.2.0/24] }') }]);
  });

  test('lets a namespace retire with its baseline', async () => {
    const base = tree({
      'policies/gone.yaml': {
        ...baseline('gone'),
        metadata: { name: 'servicegrant-baseline', namespace: 'gone' },
      },
    });
    const { status, stdout } = await servicegrant(['check', tree(), '--base', base, '--strict']);
    expect([status, stdout]).toEqual([0, expect.stringContaining('Opens')]);
  });
});

test('lost events may hide a cut, and a policy that cannot be read opens nothing for sure', async () => {
  const records = [packet(orders, WORLD, 443), { lost_events: { num_events_lost: 5 } }];
  expect((await diff(side([], grant()), side([]), records)).gaps).toMatchObject([
    { why: 'Hubble lost some events' },
  ]);
  const shut = closed(DISPATCH);
  const head = side([shut]);
  writeTree(
    { 'policies/kustomization.yaml': { resources: ['all.yaml'], patches: [{ patch: '[]', target: {} }] } },
    head,
  );
  expect((await diff(side([shut]), head)).opened).toEqual([]);
});

describe('pods that are given', () => {
  const deny = policy(DISPATCH, {
    endpointSelector: { matchLabels: { quarantine: 'yes' } },
    ingressDeny: [{ fromEntities: ['all'] }],
  });
  const withIntake = (labels, ...grants) =>
    writeRepository({
      ...layOut(settings({ policies: ['policies'], workloads: ['apps.yaml'] }), grant(), ...grants),
      'apps.yaml': workload(DISPATCH, labels),
      'policies/deny.yaml': deny,
    });

  test('a new pod label that brings a grant under a deny rule fails that change, and no later one', async () => {
    const [before, after] = [{ app: 'intake' }, { app: 'intake', quarantine: 'yes' }].map((labels) =>
      withIntake(labels),
    );
    const gate = (base) => servicegrant(['check', after, '--base', base, '--strict']);
    expect(await gate(before)).toMatchObject({ status: 1, stdout: expect.stringContaining('Blocked') });
    const passes = { status: 0, stdout: expect.stringContaining('Blocked') };
    expect(await gate(after)).toMatchObject(passes);
    const revoked = grant({ name: 'revoked', ports: [9090] });
    expect(await gate(withIntake({ app: 'intake' }, revoked))).toMatchObject(passes);
  });

  test('a deny rule on one of the workloads of a service blocks its grant', async () => {
    const root = withIntake({ app: 'intake' });
    const held = {
      ...workload(DISPATCH, { app: 'intake', quarantine: 'yes' }),
      metadata: { name: 'held', namespace: DISPATCH },
    };
    writeTree({ 'apps.yaml': [workload(DISPATCH, { app: 'intake' }), held] }, root);
    expect((await servicegrant(['check', root])).stdout).toContain('Blocked');
  });

  test("can-i says when none of a namespace's pods is the service", async () => {
    const ask = async (labels) =>
      (await servicegrant(['can-i', ORDERS, INTAKE, '--root', withIntake(labels)])).stdout;
    expect(await ask({ app: 'intake-v2' })).toContain(`no pod in ${DISPATCH} has app=intake`);
    expect(await ask({ app: 'intake' })).not.toContain('no pod in');
  });
});
