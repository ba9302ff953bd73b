import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { CONTROL, HOSTILE } from '../access/hostile.js';
import { servicegrant } from '../support/command.js';
import {
  ceiling,
  entry,
  environment,
  grant,
  INTAKE,
  layOut,
  ORDERS,
  settings,
} from '../support/documents.js';
import { writeRepository, writeTree } from '../support/files.js';
import { drop, exchange, GATEWAY, logOf, packet, pod, request, WORLD } from '../support/hubble.js';
import { PROJECT } from '../support/paths.js';

const NOW = ['--now', '2030-03-02'];
const orders = pod('alpha-shop-dev', 'orders');
const cart = pod('alpha-shop-dev', 'cart');
const intake = pod('bravo-dispatch-dev', 'intake', 'node-b');
const ACK = { flags: { ACK: true } };
const call = (options, port = 8080) => packet(orders, intake, port, options);
const send = (line, options) => request(orders, intake, 8080, line, options);
const sendAll = (lines) => lines.map((line, index) => send(line, { sourcePort: 40000 + index }));
// No folding joins paths of different depths, and all are on one connection.
const CROWDED = Array.from({ length: 320 }, (_, index) =>
  send(`GET /a${'/a'.repeat(index % 20)}/b${'/a'.repeat(Math.floor(index / 20))}`),
);
const withCatalog = (shop, dispatch) => [
  settings({ catalog: true }),
  entry('alpha-shop-dev', 'alpha/shop/dev', { services: shop }),
  entry('bravo-dispatch-dev', 'bravo/dispatch/dev', { services: dispatch }),
];

async function flows(documents, records, ...flags) {
  const root = typeof documents === 'string' ? documents : writeRepository(layOut(...documents));
  const result = await servicegrant(['flows', '-', ...NOW, ...flags], { cwd: root, input: logOf(records) });
  return { ...result, root };
}

async function reportOn(documents, records, ...flags) {
  const { stdout, status, root } = await flows(documents, records, '--format', 'json', ...flags);
  return { ...JSON.parse(stdout), status, root };
}

const briefly = ({ calls }) =>
  calls.map(({ port, request: line, seen, count }) => [port, line, seen, count].filter(Boolean).join(' '));

/** The `network` of each grant that `--write` added. */
function networksOf({ written, root }) {
  return written.map(({ file }) => parse(readFileSync(join(root, file), 'utf8')).spec.capability.network);
}

describe('records to calls', () => {
  const egress = { event_type: { type: 5 }, traffic_direction: 'EGRESS', trace_observation_point: undefined };
  const back = (options) => packet(intake, orders, 40000, { sourcePort: 8080, ...ACK, ...options });
  test.each([
    [
      'many records of two connections',
      [call(), call(ACK), call(egress), call({ sourcePort: 40001 })],
      ['8080 passed 2'],
    ],
    [
      'a drop that is logged twice, and retried',
      [drop(orders, intake, 8080), drop(orders, intake, 8080)],
      ['8080 blocked 1'],
    ],
    ['a reply', [back({ is_reply: true })], []],
    ["an old log's reply", [back({ is_reply: undefined, reply: true })], []],
    ['a reply with no is_reply', [back({ is_reply: undefined })], []],
    ['a reply that passes as new', [back()], []],
    ['a dropped reply', [drop(intake, orders, 40000, { sourcePort: 8080, ...ACK })], []],
    ['a SYN with ACK', [back({ flags: { SYN: true, ACK: true }, sourcePort: 50051 })], []],
    ['UDP to a client port', [back({ protocol: 'UDP', sourcePort: 45000 })], []],
    ['a SYN to a high port', [call({}, 50051)], ['50051 passed 1']],
    ['a connection that was open already', [call(ACK)], ['8080 passed 1']],
    [
      "the Service's port, before translation",
      [
        call({ trace_observation_point: 'FROM_ENDPOINT' }, 80),
        call({ event_type: { type: 7 }, verdict: 'TRACED' }, 80),
      ],
      [],
    ],
    [
      'egress that passes, and ingress that drops',
      [drop(orders, intake, 8080), call(egress)],
      ['8080 blocked 1'],
    ],
    [
      'the same, with one drop missing from the log',
      [call(egress), drop(orders, intake, 8080, { sourcePort: 40001 })],
      ['8080 blocked 2'],
    ],
    [
      'one connection blocked, and one not',
      [call(), drop(orders, intake, 8080, { sourcePort: 40001 })],
      ['8080 blocked 1', '8080 passed 1'],
    ],
    [
      'a fault on a connection that works',
      [drop(orders, intake, 8080, { drop_reason_desc: 'CT_MAP_INSERTION_FAILED' }), call()],
      ['8080 passed 1'],
    ],
    ['audit mode', [call({ verdict: 'AUDIT' })], ['8080 passed 1']],
    ['two requests on one connection', [send('GET /a?x=1'), send('GET /a')], ['8080 GET /a passed 1']],
    ['a refused request, and its 403', [send('GET /a', { isRefused: true })], ['8080 GET /a blocked 1']],
    [
      'an aggregated export',
      [3, 4].map((amount) => call({ IP: undefined, aggregate: { ingress_flow_count: amount } })),
      ['8080 passed 7'],
    ],
    [
      'the world, ICMP and another cluster',
      [
        packet(orders, WORLD, 443),
        call({ l4: { ICMPv4: { type: 8 } } }),
        packet(
          orders,
          pod('bravo-dispatch-dev', { app: 'intake', 'io.cilium.k8s.policy.cluster': 'other' }),
          8080,
        ),
      ],
      [],
    ],
    [
      'a namespace that only the label gives',
      [call({ source: { ...orders.endpoint, namespace: 'stale' } })],
      ['8080 passed 1'],
    ],
  ])('%s', async (_, records, expected) => {
    const report = await reportOn([], records);
    expect(briefly(report)).toEqual(expected);
    expect(report.calls).toMatchObject(
      expected.map(() => ({ subject: ORDERS, target: INTAKE, grant: null })),
    );
    expect(report.status).toBe(Number(expected.length > 0));
  });

  test('an identity number that is used again for other labels', async () => {
    const reused = { ...cart, endpoint: { ...cart.endpoint, identity: orders.endpoint.identity } };
    const { calls } = await reportOn([], [call(), packet(reused, intake, 8080)]);
    expect(calls.map(({ subject }) => subject)).toEqual(['alpha/shop/dev/cart', ORDERS]);
  });

  test("a team's own calls count only with --within-teams", async () => {
    const records = [packet(orders, cart, 80)];
    expect(await reportOn([], records)).toMatchObject({
      status: 0,
      calls: [{ port: 80, needsGrant: false }],
    });
    expect(await reportOn([], records, '--within-teams')).toMatchObject({ status: 1 });
  });

  test('a grant for a whole namespace, or for the Gateway, covers its calls', async () => {
    const documents = [
      ...withCatalog({ orders: {}, any: { allPods: true }, edge: { entity: 'ingress' } }, { intake: {} }),
      ...['any', 'edge'].map((name) => grant({ name, subject: `alpha/shop/dev/${name}`, http: undefined })),
    ];
    expect(await reportOn(documents, [call(), packet(GATEWAY, intake, 8080)])).toMatchObject({
      status: 0,
      calls: [{ grant: 'edge' }, { subject: ORDERS, grant: 'any' }],
      unused: [],
    });
  });

  test('names the line of a grant in use that fails the gate', async () => {
    const { stderr } = await flows(writeRepository({ 'grants/alpha/a.yaml': grant() }), call());
    expect(stderr).toMatch(/grants\/alpha\/a\.yaml:[2-9] is counted, but fails the gate/);
  });

  test('any number of paths is judged by the routes, in a bounded number of rows', async () => {
    const word = (index) => String(index).replace(/\d/g, (digit) => 'ghijklmnop'[digit]);
    const paths = Array.from({ length: 500 }, (_, index) => [
      `GET /a/${index}`,
      `GET /b/${word(index)}`,
    ]).flat();
    const http = ['/a/{id}', '/b/{name}', '/c/7'].map((path) => ({ method: 'GET', path }));
    const report = await reportOn([grant({ http })], sendAll([...paths, 'GET /c/7', 'GET /c/8']));
    expect(report.calls.length).toBeLessThanOrEqual(300);
    expect(report.calls.reduce((sum, { count }) => sum + count, 0)).toBe(1002);
    expect(report.calls.filter(({ grant: name }) => !name)).toMatchObject([{ request: 'GET /c/{any}' }]);
    expect(report.unused).toEqual([]);
  });

  test('requests past the limit on paths fail it, unless the whole port is granted', async () => {
    const routed = grant({ http: [{ method: 'GET', path: '/a/**' }] });
    for (const flags of [[], ['--write']]) {
      const result = await flows([routed], CROWDED, ...flags);
      expect(result).toMatchObject({ status: 1, stdout: expect.stringContaining('were not judged') });
    }
    expect((await flows([grant({ http: undefined })], CROWDED)).status).toBe(0);
  });

  test.each([[[]], [['--write']]])('says so when no call was judged, with %j', async (flags) => {
    const saved = [entry('legacy', 'old/batch/prod', { services: { a: {}, b: {} } })];
    const { stdout } = await flows(saved, packet(pod('legacy', 'a'), pod('legacy', 'b'), 80), ...flags);
    expect(stdout).toMatch(/No call was judged.*\nThe calls of pods that no service matches are not judged/);
    expect(stdout).toContain('write catalog: true in servicegrant.yaml');
    expect(stdout).not.toContain('To name them');
  });

  test('compares a call with a bounded number of grants, and still finds the nearest', async () => {
    const others = Array.from({ length: 40 }, (_, index) =>
      grant({ name: `a${index}`, subject: `alpha/shop/dev/a${index}`, ports: [1] }),
    );
    const last = grant({ name: 'z', subject: 'alpha/shop/dev/z' });
    expect((await flows([...others, last], call())).stdout).toMatch(/nearest +z .*another service/);
    const own = grant({ ports: [1] });
    expect((await flows([...others, own], call())).stdout).toMatch(
      /nearest +orders-to-intake .*another port/,
    );
  });
});

describe('why a call was blocked', () => {
  const dropped = (options) => drop(orders, intake, 8080, options);
  test.each([
    ['the nearest miss', [grant({ ports: [9090] })], dropped(), /opens another port.*\n +ask +team bravo/, 1],
    ['a refused request', [grant()], send('GET /shipments', { isRefused: true }), /allows another method/, 1],
    ['an expired grant', [grant({ expiresAt: '2030-01-01' })], dropped(), /Expired[^]*to renew/, 1],
    ['a granted call', [grant()], dropped(), /granted by orders-to-intake, so look at another policy/, 0],
    [
      'a deny rule',
      [grant()],
      dropped({ drop_reason_desc: 'POLICY_DENY', ingress_denied_by: [{ name: 'lockdown' }] }),
      /deny rule[^]*denied by lockdown/,
      0,
    ],
    [
      'a fault',
      [grant()],
      dropped({ drop_reason_desc: 'STALE_OR_UNROUTABLE_IP' }),
      /STALE_OR_UNROUTABLE_IP, which is no policy/,
      0,
    ],
    ['audit mode', [grant()], call({ verdict: 'AUDIT' }), /would have been dropped, though granted/, 0],
  ])('%s', async (_, documents, records, message, status) => {
    expect(await flows(documents, records)).toMatchObject({ status, stdout: expect.stringMatching(message) });
  });
});

describe('what was not seen', () => {
  const http = [
    { method: 'GET', path: '/a' },
    { method: 'GET', path: '/b' },
  ];
  const other = packet(orders, cart, 80);
  test.each([
    ['a route', { http }, send('GET /a'), ['8080 GET /b NotSeen']],
    ['routes with no HTTP records', { http }, call(), ['8080 GET /a Unknown', '8080 GET /b Unknown']],
    ['a port', { ports: [8080, 9090], http: undefined }, call(ACK), ['9090 NotSeen']],
    ['a log of drops', {}, drop(orders, cart, 80), ['8080 Unknown']],
    [
      'a log of HTTP alone',
      { http: undefined },
      request(orders, cart, 80, 'GET /').slice(1),
      ['8080 Unknown'],
    ],
    ['a log of other namespaces', {}, packet(pod('a', 'a'), pod('b', 'b'), 80), ['8080 Unknown']],
    [
      'records with no labels',
      {},
      [other, call({ source: { namespace: 'alpha-shop-dev' } })],
      ['8080 Unknown'],
    ],
    ['a high port in use', { ports: [50051], http: undefined }, call(ACK, 50051), []],
    [
      'a high port with no direction',
      { ports: [50051] },
      [other, call({ ...ACK, is_reply: undefined }, 50051)],
      ['50051 Unknown'],
    ],
  ])('%s', async (_, fields, records, expected) => {
    const { unused } = await reportOn([grant(fields)], records);
    expect(unused.map(({ port, route, state }) => [port, route, state].filter(Boolean).join(' '))).toEqual(
      expected,
    );
  });

  test('warns of an expiry only where a call depends on it', async () => {
    const soon = grant({ expiresAt: '2030-03-05' });
    expect((await flows([soon], call())).stdout).toContain('orders-to-intake expires 2030-03-05');
    expect((await reportOn([soon], other)).expiring).toEqual([]);
    expect((await reportOn([soon, grant({ name: 'lasting' })], call())).expiring).toEqual([]);
  });
});

describe('--write', () => {
  const getting = (...paths) => ({ ports: [8080], http: paths.map((path) => ({ method: 'GET', path })) });
  test.each([
    [
      'ports, by protocol',
      [],
      [exchange(orders, intake, 80), call(), call({ protocol: 'UDP' }, 8125)],
      [{ ports: [80, 8080] }, { ports: [8125], protocol: 'UDP' }],
    ],
    ['routes on one port only', [], [send('GET /a?k=v'), call({}, 5432)], [{ ports: [5432] }, getting('/a')]],
    [
      'identifiers',
      [],
      sendAll(
        [
          '/v1/a/17',
          '/v1/a/me',
          '/oauth2/chk-1001',
          '/u/3f2b8c1e-9d4a-4c6b-8e1f-0a2b3c4d5e6f/x',
          '/w/a%40b',
        ].map((path) => `GET ${path}`),
      ),
      [getting('/oauth2/{id}', '/u/{id}/x', '/v1/a/{id}', '/w/{id}')],
    ],
    [
      'a first segment and a date as they are',
      [],
      sendAll(['GET /404', 'GET /api/2024-01-01/users/7']),
      [getting('/404', '/api/2024-01-01/users/{id}')],
    ],
    ['routes for a redirected port', [], [call({ verdict: 'REDIRECTED' }), send('GET /a')], [getting('/a')]],
    ['only the route that is missing', [grant()], sendAll(['POST /shipments', 'GET /a']), [getting('/a')]],
  ])('drafts %s, which pass the gate and leave nothing to draft', async (_, documents, records, expected) => {
    const report = await reportOn(
      [
        environment('alpha/shop/dev', { services: ['orders'] }),
        environment('bravo/dispatch/dev', { services: ['intake'] }),
        ...documents,
      ],
      records,
      '--write',
    );
    expect(networksOf(report)).toEqual(expected);
    expect(report.status).toBe(0);
    expect((await servicegrant(['check', report.root, ...NOW])).status).toBe(0);
    expect(await reportOn(report.root, records, '--write')).toMatchObject({ status: 0, written: [] });
  });

  test('says that {id} is a proposal, and proposes none over a refused request', async () => {
    const { stdout, root } = await flows([], send('GET /a/1'), '--write', '--expires', '30d');
    expect(stdout).toContain('{id} is proposed');
    expect(readFileSync(join(root, 'grants/bravo/orders-to-intake.yaml'), 'utf8')).toMatch(
      /^# .*proposed[^]*2030-04-01/,
    );
    const records = [send('GET /a/1'), send('GET /a/2', { isRefused: true })];
    expect(networksOf(await reportOn([], records, '--write'))).toEqual([getting('/a/1')]);
  });

  test('drafts a blocked call only when asked', async () => {
    const records = drop(orders, intake, 8080);
    expect(await reportOn([], records, '--write')).toMatchObject({ status: 1, written: [] });
    expect(networksOf(await reportOn([], records, '--write', '--include-blocked'))).toEqual([
      { ports: [8080] },
    ]);
    expect((await flows([], records, '--include-blocked')).status).toBe(2);
  });

  const words = Array.from(
    { length: 70 },
    (_, index) => `GET /${'a'.repeat(1 + (index % 35))}/${index < 35 ? 'x' : 'y'}`,
  );
  test.each([
    [/HttpRequired/, [ceiling({ requireHttp: true })], call()],
    [/Expired.*renew/, [grant({ expiresAt: '2030-01-01' })], call()],
    [/no connection was seen to open/, [], call(ACK)],
    [/POLICY_DENY,/, [], drop(orders, intake, 8080, { drop_reason_desc: 'POLICY_DENY' })],
    [/no route fits "GET \/\*\*"/, [], sendAll(['GET /a', 'GET /**'])],
    [/no route fits "GET \/{x}"/, [], send('GET /{x}')],
    [/no route fits "GET \/a;b"/, [], send('GET /a;b')],
    [/no route fits "CONNECT/, [], send('CONNECT :443')],
    [/no route fits "GET \/{id}"/, [], send('GET /{id}')],
    [/through the proxy/, [], call({ verdict: 'REDIRECTED', event_type: { type: 5 } })],
    [
      /through the proxy/,
      [],
      call({ verdict: 'REDIRECTED', event_type: { type: 5 }, traffic_direction: 'EGRESS' }),
    ],
    [/through the proxy/, [], [call({ verdict: 'REDIRECTED' }), call(ACK)]],
    [/through the proxy/, [], call({ trace_observation_point: 'TO_PROXY' })],
    [
      /would void the routes of grant web .grants\/bravo\/web.yaml/,
      [
        ...withCatalog({ orders: {}, web: { podLabels: { app: 'orders', tier: 'web' } } }, { intake: {} }),
        grant({ name: 'web', subject: 'alpha/shop/dev/web' }),
      ],
      call(),
    ],
    [/too many distinct paths/, [], sendAll(words)],
    [/more than one team/, [], packet(pod('a-b-c-dev', 'x'), intake, 8080)],
  ])('writes nothing, and says %s', async (message, documents, records) => {
    const report = await reportOn(documents, records, '--write', '--include-blocked');
    expect(report).toMatchObject({ status: 1, written: [] });
    expect(report.notWritten[0].message).toMatch(message);
  });

  test.each([
    ['two namespaces', intake, ['orders: {}\n', 'intake: {}\n']],
    ['one namespace', cart, ['cart: {}\norders: {}\n']],
  ])('names the pods that only allPods matches in %s, and drafts nothing', async (_, callee, texts) => {
    const any = { any: { allPods: true } };
    const report = await reportOn(
      withCatalog(any, any),
      packet(orders, callee, 80),
      '--write',
      '--within-teams',
    );
    expect(report).toMatchObject({
      status: 1,
      written: [],
      notWritten: [{ message: expect.stringContaining('/any is every pod of') }],
      catalog: texts.map((text) => ({ text, isAddition: true })),
    });
  });

  test.each([
    [/seen only leaving the caller/, call({ trace_observation_point: 'TO_OVERLAY' })],
    [
      /caller's side sends this through the proxy/,
      [call({ trace_observation_point: 'TO_PROXY', traffic_direction: 'EGRESS' }), call()],
    ],
    [/2024-01-01.*may be an API version/, send('GET /api/2024-01-01')],
  ])('says %s beside the draft, and in it', async (doubt, records) => {
    const { stdout, root } = await flows([], records, '--write');
    expect(stdout).toMatch(doubt);
    expect(readFileSync(join(root, 'grants/bravo/orders-to-intake.yaml'), 'utf8')).toMatch(doubt);
  });

  test('has no doubt of a call that was seen at both ends', async () => {
    const records = [call({ trace_observation_point: 'TO_OVERLAY' }), call()];
    expect((await reportOn([], records, '--write')).written).toMatchObject([{ doubts: [] }]);
  });

  test("proposes one service for pods that differ in an injector's label", async () => {
    const marks = [
      {},
      { 'sidecar.opentelemetry.io/injected': 'otel' },
      { 'dapr.io/metrics-enabled': 'true' },
    ];
    const records = marks.map((mark) => packet(pod('legacy', { app: 'reviews', ...mark }), intake, 80));
    const { unmatched } = await reportOn([], records);
    expect(unmatched.map(({ labels }) => labels)).toEqual([{ app: 'reviews' }]);
  });

  test('opens no whole port on which a request was refused', async () => {
    const records = [call({ sourcePort: 40001 }), send('DELETE /admin', { isRefused: true })];
    expect(await reportOn([], records, '--write')).toMatchObject({ status: 1, written: [] });
  });

  test('the catalog entry that it shows names the pods that no service matches', async () => {
    const versions = ['v1', 'v2'].map((version) => pod('legacy', { 'k8s-app': 'batch', version }));
    const records = [...versions, cart].map((from) => packet(from, intake, 8080));
    const first = await reportOn(withCatalog({ orders: {} }, { intake: {} }), records, '--write');
    expect(first).toMatchObject({
      written: [],
      unmatched: [
        { labels: { app: 'cart' } },
        { namespace: 'legacy', labels: { 'k8s-app': 'batch' }, passed: 2 },
      ],
      catalog: [{ text: 'cart: {}\n', isAddition: true }, { file: 'catalog/legacy.yaml' }],
    });
    writeTree({ [first.catalog[1].file]: first.catalog[1].text }, first.root);
    expect((await reportOn(first.root, records)).calls).toMatchObject([
      { subject: 'legacy/legacy/prod/batch', count: 2 },
    ]);
  });
});

describe('diff --flows', () => {
  async function diff(base, head, records, format = 'json') {
    const roots = [base, head].map((side) => writeRepository(layOut(...side)));
    const args = ['diff', ...roots, '--flows', '-', '--format', format, ...NOW];
    const { status, stdout } = await servicegrant(args, { input: logOf(records) });
    expect(status).toBe(0);
    return format === 'json' ? JSON.parse(stdout) : stdout;
  }
  const whole = grant({ http: undefined });
  const cut = (line) => ({
    broken: [{ subject: ORDERS, request: line, grant: 'orders-to-intake', count: 1 }],
  });
  const none = { broken: [], atRisk: [], unknown: [] };
  const selecting = (podLabels) => [grant(), ...withCatalog({ orders: { podLabels } }, { intake: {} })];
  test.each([
    ['a deleted grant', [grant()], [], call(), cut(null)],
    ['a narrowed port', [whole], [grant()], sendAll(['POST /shipments', 'GET /a']), cut('GET /a')],
    [
      'a narrowed port with no HTTP records',
      [whole],
      [grant()],
      call(),
      { broken: [], atRisk: [{ port: 8080 }] },
    ],
    ['a new ceiling', [grant()], [grant(), ceiling({ allowedPorts: [1] })], call(), cut(null)],
    [
      'a narrower selector',
      selecting({ app: 'orders' }),
      selecting({ app: 'orders', tier: 'web' }),
      call(),
      cut(null),
    ],
    [
      'fewer routes, and more paths than are kept',
      [whole],
      [grant({ http: [{ method: 'GET', path: '/a/**' }] })],
      CROWDED,
      { broken: [], atRisk: [{ port: 8080 }] },
    ],
    ['a renamed grant', [grant()], [grant({ name: 'other' })], call(), none],
    ['a call that had no grant', [grant()], [], call({}, 9090), none],
    ['a call that was blocked already', [grant()], [], [drop(orders, intake, 8080), call({}, 1)], none],
  ])('%s', async (_, base, head, records, expected) => {
    expect(await diff(base, head, records)).toMatchObject(expected);
  });

  test.each(['text', 'markdown'])('says in %s what the log cannot tell', async (format) => {
    const output = await diff([grant()], [], [packet(pod('a', 'a'), pod('b', 'b'), 80), 'noise'], format);
    expect(output).toMatch(/unknown whether[^]*orders-to-intake.*either namespace[^]*Skipped 1 line/);
    expect(output).not.toContain('no observed call');
  });

  test('says to repeat the option after a glob', async () => {
    expect(await servicegrant(['diff', '.', '.', '--flows', 'a', 'b'])).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('repeat it'),
    });
  });

  test('comes first in a comment, and leaves room for the gains', async () => {
    const paths = Array.from({ length: 90 }, (_, index) => `GET /${'x'.repeat(400 + index)}`);
    const comment = await diff([whole], [grant({ ports: [1] })], sendAll(paths), 'markdown');
    expect(comment).toMatch(
      /^### This change cuts 90 observed calls\n[^]*broken rows cut[^]*#### Gained\n\n\|/,
    );
    expect(comment.length).toBeLessThan(65_536);
  });

  test("no output has a header or a query, and a log's text stays text", async () => {
    const headers = [{ key: 'Authorization', value: 'secret' }];
    const odd = HOSTILE.replace(/[?#]/g, '');
    const records = [
      send(`GET /a${odd}?token=secret`, { headers, node_name: HOSTILE }),
      drop(orders, intake, 1, { drop_reason_desc: HOSTILE, ingress_denied_by: [{ name: HOSTILE }] }),
      packet(pod(HOSTILE, HOSTILE), intake, 8080),
      call({ l7: { type: 'REQUEST', http: { method: 'GET', url: 'https://me:secret@host?secret' } } }),
    ];
    const comment = await diff([whole], [], records, 'markdown');
    const outputs = [comment, await diff([whole], [], records, 'text')];
    for (const flags of [[], ['--write'], ['--format', 'json']]) {
      const { stdout, stderr } = await flows([], records, ...flags);
      outputs.push(stdout + stderr);
    }
    for (const output of outputs) {
      expect(output).toContain('GET /a');
      expect(output).not.toContain('secret');
      expect(output).not.toMatch(CONTROL);
    }
    expect(comment.replace(/`[^`|\n]*`/g, '')).not.toMatch(/[<@[`]/);
  });
});

const CAPTURES = join(PROJECT, '../shared/data/flows');

test("Cilium's own captures of bookinfo become its four grants, and no more", async ({ skip }) => {
  if (!existsSync(CAPTURES)) skip('the captures are not in ../shared/data/flows');
  const names = ['productpage', 'details', 'reviews', 'ratings'];
  const services = Object.fromEntries(names.map((name) => [name, {}]));
  const root = writeRepository(
    layOut(settings({ catalog: true }), entry('bookinfo', 'books/info/prod', { services })),
  );
  const logs = readdirSync(CAPTURES).flatMap((name) => (name.endsWith('.json') ? join(CAPTURES, name) : []));
  const run = (...args) => servicegrant(args, { cwd: root });

  expect((await run('flows', ...logs, '--within-teams', '--write')).status).toBe(0);
  expect((await run('check', '--strict')).status).toBe(0);
  expect((await run('flows', ...logs, '--within-teams')).status).toBe(0);
  const { grants } = JSON.parse((await run('list', '--format', 'json')).stdout);
  expect(
    grants
      .map(({ name, ports, routes }) => `${name} ${ports} ${routes?.map(({ path }) => path) ?? 'any'}`)
      .sort(),
  ).toEqual([
    'productpage-to-details 9080 /details/{id}',
    'productpage-to-reviews 9080 /reviews/{id}',
    'ratings-to-productpage 9080 /productpage',
    'reviews-to-ratings 9080 /ratings/{id}',
  ]);
});
