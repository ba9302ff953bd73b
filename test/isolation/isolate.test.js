import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { describe, expect, test } from 'vitest';
import { closed, DISPATCH, egress, ingress, pods, policy, SHOP } from '../migration/policies.js';
import { servicegrant } from '../support/command.js';
import { environment, grant, INTAKE, layOut, ORDERS, settings } from '../support/documents.js';
import { expectedPair } from '../support/expected-pair.js';
import { parseStream, writeRepository, writeTree, yamlOf } from '../support/files.js';
import { entity, logOf, packet, pod, request, WORLD } from '../support/hubble.js';
import { COMMAND } from '../support/paths.js';

const [orders, cart, intake] = [pod(SHOP, 'orders'), pod(SHOP, 'cart'), pod(DISPATCH, 'intake')];
const resolver = pod('kube-system', { 'k8s-app': 'kube-dns' });
const QUIET = [
  request(orders, intake, 8080, 'POST /shipments'),
  packet(orders, resolver, 53, { protocol: 'UDP' }),
  packet(entity('host'), orders, 80),
];
const FILE = `baselines/${SHOP}.yaml`;

function platform(files = {}, fields = {}) {
  const cwd = writeRepository({
    ...layOut(settings({ isolation: 'Baseline', ...fields }), grant()),
    ...files,
  });
  const run = (...args) => servicegrant(args, { cwd });
  const read = (path) => (existsSync(join(cwd, path)) ? readFileSync(join(cwd, path), 'utf8') : undefined);
  const isolate = (records, ...args) =>
    servicegrant(['isolate', SHOP, ...args, '--flows', '-'], { cwd, input: logOf(records) });
  return { cwd, run, read, isolate, spec: () => parseStream(read(FILE))[0].spec };
}

test('writes a baseline that every command then sees, and writes it once', async () => {
  const { isolate, run, spec } = platform();
  expect((await isolate(QUIET, '--dry-run')).stdout).toBe(`${FILE}\nservicegrant.yaml\n`);
  expect(await isolate(QUIET)).toMatchObject({ status: 0, stdout: `${FILE}\nservicegrant.yaml\n` });
  expect(spec()).toMatchObject({
    endpointSelector: {},
    ingress: [{}],
    egress: [{ toPorts: [{ rules: { dns: [{ matchPattern: '*' }] } }] }],
  });
  expect((await run('check', '--strict')).status).toBe(0);
  expect((await run('can-i', 'alpha/shop/dev/cart', ORDERS)).stdout).toContain(
    `denied by the default deny at ${FILE}`,
  );
  expect(await isolate(QUIET)).toMatchObject({ status: 0, stdout: '' });
});

test.for(['goes on', 'ends with it'])(
  'writes nothing after Ctrl-C on a pipe whose writer %s',
  async (writer) => {
    const { cwd, read } = platform();
    const child = spawn(process.execPath, [COMMAND, 'isolate', SHOP, '--flows', '-'], { cwd });
    // More than a pipe holds, so the command is reading by the time that the write ends.
    await new Promise((done) => child.stdin.write(logOf(QUIET) + '\n'.repeat(2 ** 20), done));
    child.kill('SIGSTOP');
    child.kill('SIGINT');
    if (writer === 'ends with it') await once(child.stdin.destroy(), 'close');
    child.kill('SIGCONT');
    const [stderr, [status]] = await Promise.all([text(child.stderr), once(child, 'close')]);
    expect(stderr).toContain('a call could be cut unseen, because Ctrl-C ended the log');
    expect([status, read(FILE)]).toEqual([1, undefined]);
  },
);

test.for([
  [
    'the world',
    packet(WORLD, orders, 443),
    /world -> .*orders 443.*\n.*\{ entity: world \}/,
    ['--deny', 'none'],
  ],
  ['a host', packet(orders, WORLD, 443), /cidrs: \[203.0.113.7\/32\]/, ['--deny', 'ingress']],
  ['a neighbour', packet(cart, orders, 80), /--within-namespace/, ['--within-namespace']],
  [
    'another resolver',
    packet(orders, pod('kube-system', { 'k8s-app': 'node-local-dns' }), 53),
    /dns in servicegrant.yaml/,
    ['--deny', 'ingress'],
  ],
])('refuses, even with --force, while it would cut a call with %s', async ([, record, why, weaker]) => {
  const { isolate, read } = platform();
  expect(await isolate([QUIET, record], '--force')).toMatchObject({
    status: 1,
    stdout: '',
    stderr: expect.stringMatching(why),
  });
  expect(read(FILE)).toBeUndefined();
  expect((await isolate([QUIET, record], ...weaker)).status).toBe(0);
});

test('writes one namespace and refuses another', async () => {
  const { isolate, read } = platform();
  expect((await isolate([QUIET, packet(WORLD, intake, 443)], DISPATCH)).status).toBe(1);
  expect([read(FILE), read(`baselines/${DISPATCH}.yaml`)]).toEqual([expect.any(String), undefined]);
});

const filter = (endpointSelector) => ({
  'baselines/filter.yaml': policy(SHOP, {
    endpointSelector,
    enableDefaultDeny: { egress: false },
    egress: [
      {
        toEndpoints: [pods('kube-system')],
        toPorts: [
          { ports: [{ port: '53', protocol: 'ANY' }], rules: { dns: [{ matchPattern: '*.example.com' }] } },
        ],
      },
    ],
  }),
});

test.for([
  ['a log of other namespaces', {}, packet(intake, intake, 1), /none of its traffic/],
  ['a line that cannot be read', {}, [QUIET, '{"flow":'], /cannot be read/],
  [
    'a record with no labels',
    {},
    [QUIET, packet(orders, intake, 1, { source: { namespace: SHOP } })],
    /lack fields/,
  ],
  [
    'a policy that cannot be read',
    { 'baselines/a.yaml': 'kind: CiliumNetworkPolicy\nspec: [' },
    packet(entity('host'), orders, 1),
    /a\.yaml cannot be judged/,
  ],
  [
    'a grant that no kustomization lists',
    { 'grants/kustomization.yaml': 'resources: []\n' },
    QUIET,
    /no kustomization lists it/,
  ],
  [
    'what may be a call',
    {},
    [QUIET, packet(intake, orders, 50051, { flags: { ACK: true } })],
    /may be a reply/,
  ],
  ['a DNS filter on some pods', filter({ matchLabels: { app: 'cart' } }), QUIET, /would void the filter/],
  [
    'an edited baseline',
    { [FILE]: closed(SHOP) },
    request(orders, intake, 8080, 'POST /shipments'),
    /was edited/,
  ],
])('needs --force with %s', async ([, files, records, why]) => {
  const { isolate } = platform(files);
  expect(await isolate(records)).toMatchObject({ status: 1, stdout: '', stderr: expect.stringMatching(why) });
  expect(await isolate(records, '--force')).toMatchObject({
    status: 0,
    stdout: expect.stringContaining(FILE),
  });
});

test('says what a baseline cuts that was forced before', async () => {
  const { isolate, run } = platform();
  await run('isolate', SHOP, '--force');
  expect(await isolate([QUIET, packet(WORLD, orders, 443)])).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('already, and it cuts 1 logged call'),
  });
});

test('asks about a misspelt namespace', async () => {
  expect(await platform().run('isolate', 'alpha-shpo-dev', '--deny', 'none')).toMatchObject({
    status: 1,
    stderr: expect.stringContaining(`did you mean ${SHOP}?`),
  });
});

test('names the grants that it relies on and that expire soon', async () => {
  const { isolate } = platform(layOut(grant({ expiresAt: '2030-03-05' })));
  expect((await isolate(QUIET, '--now', '2030-03-01')).stderr).toMatch(/grants expire: \S+ on 2030-03-05/);
});

test('writes nothing where a kustomization would move the baseline', async () => {
  const { run, read } = platform({ 'baselines/kustomization.yaml': 'namespace: other\nresources: []\n' });
  expect((await run('isolate', SHOP, '--force')).status).toBe(1);
  expect(read(FILE)).toBeUndefined();
});

test('advises an address where no proxy shows Cilium the names', async () => {
  const { isolate } = platform({}, { dns: { proxy: false } });
  const { stderr } = await isolate([
    QUIET,
    packet(orders, WORLD, 443, { destination_names: ['example.com'] }),
  ]);
  expect(stderr).toContain('cidrs');
});

test('needs a log, except to turn on only the DNS proxy', async () => {
  const { run, spec } = platform();
  expect((await run('isolate', SHOP)).status).toBe(2);
  expect((await run('isolate', SHOP, '--deny', 'none')).status).toBe(0);
  expect(spec().enableDefaultDeny).toEqual({ ingress: false, egress: false });
});

test.for([['--deny', 'ingress'], ['--within-namespace']])(
  'tightens a baseline of %s, and does not go back to it',
  async (flags) => {
    const { isolate } = platform();
    await isolate(QUIET, ...flags);
    expect((await isolate(QUIET)).stdout).toBe(`${FILE}\n`);
    expect(await isolate(QUIET, ...flags)).toMatchObject({
      status: 1,
      stderr: expect.stringContaining('would weaken'),
    });
  },
);

test("leaves DNS to a platform's filter on the whole namespace", async () => {
  const { isolate, spec } = platform(filter({}));
  expect((await isolate(packet(entity('host'), orders, 1))).status).toBe(0);
  expect(spec().egress).toEqual([{}]);
});

test("allows the settings' resolver", async () => {
  const { run, spec } = platform(
    {},
    { dns: { namespace: 'openshift-dns', podLabels: {}, port: 5353, proxy: false } },
  );
  await run('isolate', SHOP, '--force');
  expect(spec().egress).toEqual([
    {
      toEndpoints: [pods('openshift-dns')],
      toPorts: [{ ports: ['UDP', 'TCP'].map((protocol) => ({ port: '5353', protocol })) }],
    },
  ]);
});

test('says which routes --within-namespace voids', async () => {
  const { isolate } = platform(layOut(grant({ name: 'own', target: 'alpha/shop/dev/cart' })));
  expect((await isolate(QUIET, '--within-namespace')).stderr).toContain('voids the routes of own');
});

test.for([
  ['resources: [a.yaml] # ours\n', `resources: [a.yaml, ${SHOP}.yaml] # ours\n`],
  ['resources:\r\n- a.yaml # ours\r\n', `resources:\r\n- a.yaml # ours\r\n- ${SHOP}.yaml\r\n`],
  ['resources: []\n', `resources: [${SHOP}.yaml]\n`],
  ['resources:\n', `resources: [ "${SHOP}.yaml" ]\n`],
])('lists it in the kustomization %j', async ([before, after]) => {
  const { run, read } = platform({
    'baselines/kustomization.yaml': before,
    'baselines/a.yaml': closed('other'),
  });
  await run('isolate', SHOP, '--force');
  expect(read('baselines/kustomization.yaml')).toBe(after);
});

test("adds to the settings' own sources, and keeps their comments", async () => {
  const text = `${yamlOf(settings())}policies:\n  - apps # rendered\n`;
  const { run, read } = platform({ 'servicegrant.yaml': text, 'apps/a.yaml': closed('other') });
  await run('isolate', SHOP, '--force');
  expect(read('servicegrant.yaml')).toBe(`${text}  - baselines\n`);
});

describe('isolation: Baseline', () => {
  test('changes one field of the ingress half, and reaches the function alone of the new settings', async () => {
    const { run } = platform({}, { policies: ['baselines'], workloads: ['grants'], dns: { port: 5353 } });
    expect(parseStream((await run('render', 'grants', '--root', '.')).stdout)).toEqual(
      Object.values(expectedPair({ isolates: false })),
    );
    const { input } = parseStream((await run('manifests')).stdout).find(({ kind }) => kind === 'Composition')
      .spec.pipeline[0];
    expect(
      Object.keys(input).filter((key) => ['isolation', 'policies', 'workloads', 'dns'].includes(key)),
    ).toEqual(['isolation']);
  });

  test('a grant is not enforced where its namespace is seen to be open', async () => {
    const { run } = platform();
    const enforced = async () =>
      JSON.parse((await run('list', '--format', 'json')).stdout).grants[0].enforced;
    const outputs = () =>
      Promise.all(
        [['list'], ['can-i', ORDERS, INTAKE], ['report']].map(async (args) => (await run(...args)).stdout),
      );
    expect(await enforced()).toBeNull();
    await run('isolate', DISPATCH, '--deny', 'none');
    expect(await enforced()).toBe(false);
    for (const output of await outputs())
      expect(output).toMatch(/, not enforced|(is|are) not enforced|"isEnforced":false/);
    expect((await run('can-i', ORDERS, INTAKE, 'DELETE', '/x')).stdout).toMatch(/^yes/);
    await run('isolate', DISPATCH, '--force');
    expect(await enforced()).toBe(true);
    for (const output of await outputs())
      expect(output).not.toMatch(/, not enforced|(is|are) not enforced|"isEnforced":false/);
    expect((await run('can-i', ORDERS, INTAKE, 'DELETE', '/x')).stdout).toMatch(/^no/);
  });
});

describe("the settings' policies", () => {
  test('leave a namespace that has none to be judged by the grants alone', async () => {
    const { run } = platform({ 'baselines/a.yaml': closed('other') }, { policies: ['baselines'] });
    expect((await run('can-i', 'alpha/shop/dev/cart', INTAKE)).stdout).toMatch(/^no/);
    expect((await run('can-i', 'alpha/shop/dev/cart', INTAKE, '--policies', 'baselines')).stdout).toMatch(
      /^yes/,
    );
  });

  test('bind an import, and are not imported', async () => {
    const environments = [
      environment('alpha/shop/dev', { services: ['orders'] }),
      environment('bravo/dispatch/dev', { services: ['intake'] }),
    ];
    const cwd = writeRepository({
      ...layOut(settings({ policies: ['baselines'] }), ...environments),
      'baselines/a.yaml': ingress(),
      'none.yaml': closed('other'),
    });
    const imported = (source) => servicegrant(['import', source, '--root', '.', '--dry-run'], { cwd });
    expect(await imported('none.yaml')).toMatchObject({ status: 0, stdout: '' });
    writeTree({ 'out.yaml': egress() }, cwd);
    expect(await imported('out.yaml')).toMatchObject({
      status: 0,
      stdout: 'grants/bravo/orders-to-intake.yaml\n',
    });
  });
});

test('advises routes, and not the whole port, for a logged request', async () => {
  const { stderr } = await platform().isolate([QUIET, request(intake, orders, 8080, 'GET /status')]);
  expect(stderr).toContain('servicegrant flows --write');
});
