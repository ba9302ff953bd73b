import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { baseline, closed, DISPATCH, policy, SHOP, tcp, workload } from '../migration/policies.js';
import { servicegrant } from '../support/command.js';
import { entry, grant, INTAKE, layOut, ORDERS, settings } from '../support/documents.js';
import { parseStream, readTree, writeRepository, writeTree } from '../support/files.js';
import { entity, logOf, packet, pod, WORLD } from '../support/hubble.js';

const OUTSIDE = {
  cards: { hosts: ['api.cards.example'] },
  cdn: { hosts: ['*.cards.example'] },
  mail: { hosts: ['mail.example'] },
  bank: { cidrs: ['198.51.100.0/24'] },
  branch: { cidrs: ['198.51.100.0/28'] },
  office: { cidrs: ['192.0.2.0/24'] },
  internet: { entity: 'world' },
  kubernetes: { entity: 'kube-apiserver' },
  nodes: { entity: 'nodes' },
};
const outside = (name) => `security/outside/dev/${name}`;
const to = (name, fields) =>
  grant({ name: `to-${name}`, target: outside(name), ports: [443], http: undefined, ...fields });
const orders = pod(SHOP, 'orders');
const inCluster = (name, namespace, app) => pod(namespace, { app, 'io.cilium.k8s.policy.cluster': name });

function platform(documents = [], { services = OUTSIDE, policies, ...fields } = {}) {
  const cwd = writeRepository({
    ...layOut(
      settings({ catalog: true, isolation: 'Baseline', policies: policies && ['policies'], ...fields }),
      entry(SHOP, 'alpha/shop/dev', { services: { orders: {}, job: { serviceAccount: 'job' } } }),
      entry(DISPATCH, 'bravo/dispatch/dev', {
        services: { intake: {}, standby: { podLabels: { app: 'intake' }, cluster: 'dr' } },
      }),
      entry('outside', 'security/outside/dev', { services }),
      ...documents,
    ),
    ...(policies && { 'policies/all.yaml': policies }),
  });
  const run = (...args) => servicegrant(args, { cwd });
  const json = async (args, records) =>
    JSON.parse(
      (await servicegrant([...args, '--format', 'json'], { cwd, input: records && logOf(records) })).stdout,
    );
  return { cwd, run, json, answer: async (...args) => (await run('can-i', ...args)).stdout.split(':')[0] };
}

test.for([
  [{ hosts: ['*.com'] }, 'is too wide'],
  [{ hosts: ['*example.com'] }, 'is too wide'],
  [{ hosts: ['https://api.example.com:8443/v1'] }, 'write api.example.com,'],
  [{ hosts: ['api.example.com:443'] }, 'write api.example.com,'],
  [{ hosts: ['198.51.100.7'] }, 'list it under cidrs'],
  [{ hosts: ['s3-*.example.com'] }, 'list the hosts'],
  [{ hosts: ['Metadata.google.internal.'] }, 'metadata service'],
  [{ hosts: ['pg.shop.svc.cluster.local'] }, 'a Service of this cluster'],
  [{ hosts: ['*.google.internal'] }, 'metadata service'],
  [{ hosts: [] }, 'a list of 1 to 64'],
  [{ hosts: Array.from({ length: 65 }, (_, index) => `h${index}.example.com`) }, 'a list of 1 to 64'],
  [{ cidrs: ['198.51.100.7'] }, 'write 198.51.100.7/32'],
  [{ cidrs: ['198.51.100.7/24'] }, 'write 198.51.100.0/24 for all of it, or 198.51.100.7/32'],
  [{ cidrs: ['010.0.0.0/8'] }, 'leading zero'],
  [{ cidrs: ['198.51.100.0/33'] }, '198.51.100.0/24'],
  [{ cidrs: ['0.0.0.0/0'] }, 'entity: world'],
  [{ cidrs: ['168.0.0.0/6'] }, 'overlaps 169.254.0.0/16'],
  [{ cidrs: ['fd00::/8'] }, 'overlaps fd00:ec2::254/128'],
  [{ cidrs: ['::ffff:a9fe:a9fe/128'] }, 'overlaps ::ffff:0:0/96'],
])('the gate refuses %j', async ([form, advice]) => {
  const { findings } = await platform([], { services: { wrong: form } }).json(['check']);
  expect(findings).toMatchObject([{ reason: 'InvalidSpec', message: expect.stringContaining(advice) }]);
});

describe('can-i', () => {
  test.for([
    ['cards', 'cards', 'yes'],
    ['cdn', 'cards', 'yes'],
    ['cards', 'cdn', 'unknown'],
    ['cards', 'mail', 'no'],
    ['cards', 'bank', 'no'],
    ['bank', 'branch', 'yes'],
    ['branch', 'bank', 'unknown'],
    ['bank', 'office', 'no'],
    ['bank', 'cards', 'unknown'],
    ['internet', 'cards', 'yes'],
    ['internet', 'nodes', 'no'],
    ['nodes', 'nodes', 'yes'],
    ['nodes', 'kubernetes', 'unknown'],
    ['kubernetes', 'kubernetes', 'yes'],
  ])('with a grant to %s, a call to %s is %s', async ([granted, asked, word]) => {
    const { answer } = platform([to(granted)]);
    expect(await answer(ORDERS, outside(asked), '--port', 443)).toBe(word);
    expect(await answer(ORDERS, outside(asked), '--port', 80)).toBe('no');
  });

  test('holds the world to its routes, and a grant to the world reaches no pod', async () => {
    const { answer } = platform([grant({ subject: outside('internet') }), to('internet')]);
    expect(await answer(outside('office'), INTAKE, 'POST', '/shipments')).toBe('yes');
    expect(await answer(outside('office'), INTAKE, 'GET', '/admin')).toBe('no');
    expect(await answer(ORDERS, INTAKE)).toBe('no');
  });

  test('refuses a call that no pod of this cluster is in', async () => {
    expect((await platform().run('can-i', outside('internet'), outside('cards'))).status).toBe(2);
  });

  test("tells another cluster's pods from their namesakes", async () => {
    const standby = 'bravo/dispatch/dev/standby';
    const [remote, local] = [grant({ target: standby }), grant()].map((each) =>
      platform([each], { clusterName: 'main' }),
    );
    expect(await remote.answer(ORDERS, standby, 'POST', '/shipments')).toBe('yes');
    expect(await remote.answer(ORDERS, standby, 'GET', '/admin')).toBe('no');
    expect(await remote.answer(ORDERS, INTAKE)).toBe('no');
    expect(await local.answer(ORDERS, standby)).toBe('no');
  });

  test('finds the pods of a service account among the workloads', async () => {
    const { cwd, answer, json } = platform([grant({ subject: 'alpha/shop/dev/job' })], {
      workloads: ['apps'],
    });
    for (const [serviceAccountName, word, reasons] of [
      ['job', 'yes', []],
      ['other', 'no', ['NoSuchPods']],
    ]) {
      const deployment = workload(SHOP, { app: 'orders' });
      Object.assign(deployment.spec.template.spec, { serviceAccountName });
      writeTree({ 'apps/orders.yaml': deployment }, cwd);
      expect(await answer(ORDERS, INTAKE)).toBe(word);
      expect((await json(['check'])).findings.map(({ reason }) => reason)).toEqual(reasons);
    }
  });
});

/** A default deny under which only these names may be looked up. */
function lookingUp(...dns) {
  const { spec, ...rest } = baseline(SHOP);
  const egress = spec.egress.map((rule) => ({ ...rule, toPorts: [{ ...rule.toPorts[0], rules: { dns } }] }));
  return { ...rest, spec: { ...spec, egress } };
}

test.for([
  ['a DNS rule for other names', [lookingUp({ matchName: 'other.example' })], ['Blocked'], 'no', true],
  ['a DNS rule for its name', [lookingUp({ matchPattern: '*.Cards.example' })], [], 'yes', true],
  ['no DNS proxy', [closed(SHOP)], ['Blocked'], 'no', true],
  ['its baseline', [baseline(SHOP)], [], 'yes', true],
  ['no egress default deny', [policy(SHOP, { endpointSelector: {}, ingress: [{}] })], [], 'yes', false],
])('a host grant under %s', async ([, policies, reasons, word, enforced]) => {
  const { json, answer } = platform([to('cards')], { policies, isolation: 'Grant' });
  expect((await json(['check'])).findings.map(({ reason }) => reason)).toEqual(reasons);
  expect(await answer(ORDERS, outside('cards'), '--port', 443)).toBe(word);
  expect((await json(['list'])).grants).toMatchObject([{ enforced }]);
});

test('diff shows what leaves, and cuts the logged call of a host that leaves the entry', async () => {
  const policies = [baseline(SHOP)];
  const [none, base] = [[], [to('cards')]].map((grants) => platform(grants, { policies }));
  expect((await base.run('diff', none.cwd, '.')).stdout).toContain('to api.cards.example');
  const head = platform([to('cards')], { policies, services: { cards: { hosts: ['new.cards.example'] } } });
  const { broken, gained, lost } = await head.json(
    ['diff', base.cwd, '.', '--flows', '-'],
    packet(orders, WORLD, 443, { destination_names: ['api.cards.example'] }),
  );
  expect(broken).toMatchObject([{ target: outside('cards'), grant: 'to-cards' }]);
  expect([...gained, ...lost].map(({ targetPods }) => targetPods.hosts)).toEqual([
    ['new.cards.example'],
    ['api.cards.example'],
  ]);
});

test('list says what each outside service is', async () => {
  const { run, json } = platform([to('cards'), to('internet')]);
  expect((await json(['list'])).grants.map((each) => each.outside)).toEqual([
    ['api.cards.example'],
    ['world'],
  ]);
  expect((await run('list')).stdout).toContain('outside: api.cards.example');
});

test('graph names the hosts', async () => {
  expect((await platform([to('cards')]).run('graph', '--format', 'dot')).stdout).toContain(
    'api.cards.example',
  );
});

test('new joins a service to itself only when told to', async () => {
  const { run, answer } = platform();
  expect(await run('new', ORDERS, ORDERS, '--port', 7000)).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('betweenReplicas'),
  });
  expect((await run('new', ORDERS, ORDERS, '--port', 7000, '--between-replicas')).status).toBe(0);
  expect(await answer(ORDERS, ORDERS, '--port', 7000)).toBe('yes');
});

describe('flows', () => {
  test.for([
    ['cards', entity('world', '198.51.100.1'), ['api.cards.example']],
    ['cdn', WORLD, ['img.cards.example']],
    ['branch', entity('world', '198.51.100.1')],
    ['bank', entity('world', '198.51.100.99'), ['a.b.cards.example']],
    ['kubernetes', entity('remote-node', '10.0.0.3', 'reserved:kube-apiserver')],
    ['nodes', entity('remote-node')],
    ['internet', WORLD],
  ])('takes %s for the narrowest service', async ([name, peer, names]) => {
    const record = packet(orders, peer, 443, { destination_names: names });
    const report = await platform().json(['flows', '-', '--write'], record);
    expect(report).toMatchObject({ calls: [{ target: outside(name), needsGrant: true }], outside: [] });
    const isWorld = name === 'internet';
    expect(report.written.map((each) => each.grant)).toEqual(isWorld ? [] : [`orders-to-${name}`]);
    expect(report.catalog.map(({ text }) => text)).toEqual(
      isWorld ? [expect.stringContaining('203.0.113.7/32')] : [],
    );
  });

  test('says that a draft from the world admits everyone', async () => {
    const { cwd, json } = platform();
    await json(['flows', '-', '--write'], packet(entity('world', '10.20.0.4'), orders, 5432));
    expect(readFileSync(join(cwd, 'grants/alpha/internet-to-orders.yaml'), 'utf8')).toMatch(
      /^# This admits everyone.*10\.20\.0\.4/,
    );
  });

  test('refuses the log of a cluster that the catalog takes for another', async () => {
    const input = logOf(packet(inCluster('dr', SHOP, 'orders'), inCluster('dr', DISPATCH, 'intake'), 8080));
    expect(await servicegrant(['flows', '-'], { cwd: platform().cwd, input })).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('set clusterName'),
    });
  });

  test("refuses another cluster's log, though it shows pods of this one", async () => {
    const input = logOf(
      packet(inCluster('main', SHOP, 'orders'), inCluster('dr', DISPATCH, 'intake'), 8080, {
        node_name: 'dr/a',
      }),
    );
    const { cwd } = platform([], { clusterName: 'main' });
    expect(await servicegrant(['flows', '-'], { cwd, input })).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('is not of cluster main'),
    });
  });

  test('proposes no service for the metadata address', async () => {
    const { json } = platform([], { services: {} });
    expect(await json(['flows', '-'], packet(orders, entity('world', '169.254.169.254'), 80))).toMatchObject({
      outside: [{ peer: 'world' }],
      catalog: [],
    });
  });

  test('knows a service account, and another cluster', async () => {
    const job = pod(SHOP, { run: 'x', 'io.cilium.k8s.policy.serviceaccount': 'job' });
    const { written } = await platform().json(
      ['flows', '-', '--write'],
      packet(job, inCluster('dr', DISPATCH, 'intake'), 8080),
    );
    expect(written).toMatchObject([{ grant: 'job-to-standby' }]);
  });

  test('under clusterName, a namesake is not granted, and a log of other clusters is refused', async () => {
    const { json, cwd } = platform([grant({ http: undefined })], { clusterName: 'main' });
    const record = packet(inCluster('east', SHOP, 'orders'), inCluster('main', DISPATCH, 'intake'), 8080);
    expect(await json(['flows', '-'], record)).toMatchObject({
      calls: [],
      outside: [{ allowed: false }],
      catalog: [{ text: 'orders-east: { podLabels: { app: orders }, cluster: east }\n' }],
    });
    expect(
      await servicegrant(['flows', '-'], { cwd, input: logOf(packet(orders, WORLD, 443)) }),
    ).toMatchObject({ status: 2, stderr: expect.stringContaining('correct clusterName') });
  });
});

describe('import', () => {
  const rulesOf = (spec) => [
    baseline(SHOP),
    policy(SHOP, { endpointSelector: { matchLabels: { app: 'orders' } }, ...spec }),
  ];
  async function imported(documents, ...flags) {
    const { cwd, run } = platform([], { services: {} });
    const source = writeTree({ 'all.yaml': documents });
    const args = ['import', source, '--workloads', source, '--root', '.', '--add-to-catalog', ...flags];
    const { stderr } = await run(...args);
    expect((await run(...args)).stdout).toBe('');
    const rules = parseStream((await run('render', 'grants', '--root', '.')).stdout).flatMap(
      ({ spec }) => spec.egress ?? spec.ingress,
    );
    return { stderr, rules, grants: readTree(join(cwd, 'grants')) };
  }
  const toPorts = tcp(443);

  test.for([
    ['egress', { toFQDNs: [{ matchPattern: '*.example.com' }, { matchName: 'example.com' }] }],
    ['egress', { toCIDR: ['192.0.2.0/24', '198.51.100.0/24'] }],
    [
      'egress',
      { toCIDRSet: [{ cidr: '192.0.2.0/24', except: ['192.0.2.0/25'] }] },
      { toCIDR: ['192.0.2.128/25'] },
    ],
    ['egress', { toEntities: ['kube-apiserver'] }],
    ['egress', { toEntities: ['host', 'remote-node'] }],
    ['ingress', { fromEntities: ['remote-node'] }, { fromEntities: ['host', 'remote-node'] }],
    ['ingress', { fromEntities: ['world'] }],
  ])('carries %s %j over, only with --outside', async ([direction, peer, rendered = peer]) => {
    const documents = rulesOf({ [direction]: [{ ...peer, toPorts }] });
    expect((await imported(documents)).grants).toEqual([]);
    const { rules, grants } = await imported(documents, '--outside');
    expect(rules).toEqual([{ ...rendered, toPorts }]);
    expect(grants[0].spec[direction === 'egress' ? 'target' : 'subject'].team).toBe('security');
  });

  test.for([
    [{ toCIDRSet: [{ cidr: '11.0.0.0/8', except: ['${LAN}'] }] }, 'is no range'],
    [
      { toEndpoints: [{ matchLabels: { app: 'orders', 'io.cilium.k8s.policy.cluster': 'dr' } }] },
      'set clusterName',
    ],
    [{ toEntities: ['host'] }, 'both host and remote-node'],
    [{ toFQDNs: [{ matchPattern: '*example.com' }] }, 'is too wide'],
    [{ toCIDR: ['169.254.169.254/32'] }, 'metadata service'],
    [{ toEntities: ['world'], toPorts: undefined }, 'name the ports in use'],
    [{ toEntities: ['world'], toPorts: tcp(80, [{ method: 'GET', path: '/a' }]) }, 'outside the cluster'],
  ])('leaves %j', async ([rule, why]) => {
    expect(
      await imported(rulesOf({ egress: [{ toPorts, ...rule }] }), '--outside', '--within-teams'),
    ).toMatchObject({
      grants: [],
      stderr: expect.stringContaining(why),
    });
  });

  test('leaves the hosts that the DNS rule lets nobody look up', async () => {
    const toFQDNs = [
      { matchPattern: '*.s3.example.com' },
      { matchName: 'never.example.org' },
      { matchName: 'a.example' },
    ];
    const [, rule] = rulesOf({ egress: [{ toFQDNs, toPorts }] });
    const dns = lookingUp({ matchName: 'one.s3.example.com' }, { matchName: 'a.example' });
    expect((await imported([dns, rule], '--outside')).rules).toEqual([{ toFQDNs: [toFQDNs[2]], toPorts }]);
  });

  test("leaves an HTTP rule for another cluster's pods, which a grant would void", async () => {
    const matchLabels = {
      app: 'intake',
      'k8s:io.kubernetes.pod.namespace': DISPATCH,
      'io.cilium.k8s.policy.cluster': 'dr',
    };
    const rule = { toEndpoints: [{ matchLabels }], toPorts: tcp(80, [{ method: 'GET', path: '/a' }]) };
    const source = writeTree({ 'all.yaml': rulesOf({ egress: [rule] }) });
    expect(
      await platform([], { clusterName: 'main' }).run('import', source, '--root', '.', '--outside'),
    ).toMatchObject({
      stdout: '',
      stderr: expect.stringContaining('void this HTTP rule'),
    });
  });

  test('says that every address is read without the metadata service', async () => {
    const { stderr } = await imported(rulesOf({ egress: [{ toCIDR: ['0.0.0.0/0'], toPorts }] }), '--outside');
    expect(stderr).toContain('read without 127.0.0.0/8, 169.254.0.0/16');
  });

  test("takes the ports of a rule that has none from the workloads, for a service's replicas too", async () => {
    const own = [{ matchLabels: { app: 'orders' } }];
    const documents = [
      ...rulesOf({ egress: [{ toEndpoints: own }], ingress: [{ fromEndpoints: own }] }),
      workload(SHOP, { app: 'orders' }, [{ containerPort: 7000 }]),
    ];
    const { grants, stderr } = await imported(documents, '--within-teams');
    expect(grants.map(({ spec }) => spec.capability.network)).toEqual([
      { ports: [7000], betweenReplicas: true },
    ]);
    expect(stderr).toContain('which is narrower');
  });
});
