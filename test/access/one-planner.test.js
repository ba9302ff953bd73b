import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import {
  closed,
  DISPATCH,
  egress,
  ENVIRONMENTS,
  gitops,
  ingress,
  pods,
  SHOP,
  tcp,
  workload,
} from '../migration/policies.js';
import { openCase } from '../support/cases.js';
import { servicegrant, servicegrantProcess } from '../support/command.js';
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
import { parseStream, readTree, writeRepository, writeTree, yamlOf } from '../support/files.js';
import { exchange, logOf, pod, request } from '../support/hubble.js';

const WHOLE = { http: undefined };
const ANY_CALLER = 'alpha/shop/dev/any';
const read = (root, path) => readFileSync(join(root, path), 'utf8');
const grantFiles = (root) => readdirSync(join(root, 'grants/bravo'));

// Each asks for the same grant: orders to intake in dev, on the whole of 8080.
const WRITERS = {
  new: ['new', ORDERS, INTAKE, '--port', '8080'],
  promote: ['promote', 'original', '--stage', 'dev'],
  flows: ['flows', 'log.jsonl', '--write'],
  import: ['import', 'policies.yaml', '--root', '.'],
};

function platformWith(...documents) {
  const catalog = ['dev', 'test'].flatMap((stage) => [
    entry(`alpha-shop-${stage}`, `alpha/shop/${stage}`, { services: { orders: {}, any: { allPods: true } } }),
    entry(`bravo-dispatch-${stage}`, `bravo/dispatch/${stage}`, { services: { intake: {} } }),
  ]);
  const inTest = { subject: 'alpha/shop/test/orders', target: 'bravo/dispatch/test/intake' };
  return writeRepository({
    ...layOut(
      settings({ catalog: true }),
      ...catalog,
      grant({ name: 'original', ...inTest, ...WHOLE }),
      ...documents,
    ),
    'policies.yaml': [egress(), ingress()],
    'log.jsonl': logOf(exchange(pod(SHOP, 'orders'), pod(DISPATCH, 'intake'), 8080)),
  });
}

describe.for(Object.keys(WRITERS))('%s', (command) => {
  test('writes the grant where nothing is in its way', async () => {
    const cwd = platformWith();
    expect((await servicegrant(WRITERS[command], { cwd })).status).toBe(0);
    expect(grantFiles(cwd)).toHaveLength(2);
  });

  const stop = ceiling({ deniedGrants: ['old'] }, 'stop-grant-old');
  test.for([
    ['a ceiling', [ceiling({ appliesTo: { stages: ['dev'] }, allowedPorts: [443] })], /PortDenied/],
    ["a team's stop", [ceiling({ appliesTo: { stages: ['dev'] }, deniedTeams: ['alpha'] })], /TeamDenied/],
    ['a stopped grant for the call', [stop, grant({ name: 'old', ...WHOLE })], /has stopped .* old /],
    ['a stopped grant on another port', [stop, grant({ name: 'old', ports: [9090] })], /has stopped .* old /],
    [
      'a stopped grant for its namespace',
      [stop, grant({ name: 'old', subject: ANY_CALLER })],
      /has stopped .* old /,
    ],
    [
      'an expired grant for the call',
      [grant({ name: 'old', expiresAt: '2001-01-01', ...WHOLE })],
      /old\.yaml/,
    ],
    [
      'an expired grant for its namespace',
      [grant({ name: 'old', subject: ANY_CALLER, expiresAt: '2001-01-01' })],
      /old .* is refused \(Expired\)/,
    ],
    [
      'a malformed grant for the call',
      [grant({ name: 'old', ports: ['8080'] })],
      /old .* is refused \(InvalidSpec\)/,
    ],
  ])('writes none past %s', async ([, documents, why]) => {
    const cwd = platformWith(...documents);
    const before = readTree(cwd);
    const { status, stdout, stderr } = await servicegrant(WRITERS[command], { cwd });
    expect(stdout + stderr).toMatch(why);
    expect(status).toBe(1);
    expect(readTree(cwd)).toEqual(before);
  });

  // To flows, a connection on a port with routes has its grant.
  if (command !== 'flows')
    test("writes none that would void another grant's routes", async () => {
      const cwd = platformWith(grant({ name: 'routed', subject: ANY_CALLER }));
      const { status, stderr } = await servicegrant(WRITERS[command], { cwd });
      expect(stderr).toContain('would void the routes of grant routed');
      expect(status).toBe(1);
      expect(grantFiles(cwd)).toHaveLength(2);
    });
});

describe.for(['new', 'promote'])('%s --name', (command) => {
  test.for([
    ['GrantDenied', [ceiling({ deniedGrants: ['old'] }), grant({ name: 'old', ...WHOLE })]],
    ['DuplicateName', [grant({ name: 'old', ...WHOLE })]],
    ['Expired', [grant({ name: 'old', subject: ANY_CALLER, expiresAt: '2001-01-01' })]],
    ['Shadowed', [grant({ name: 'old', subject: ANY_CALLER })]],
  ])('writes a second grant, and says that it overrides %s', async ([reason, documents]) => {
    const cwd = platformWith(...documents);
    const { status, stderr } = await servicegrant([...WRITERS[command], '--name', 'second'], { cwd });
    expect(stderr).toMatch(new RegExp(`--name overrides ${reason}: .*old\\.yaml`));
    expect(status).toBe(0);
    expect(grantFiles(cwd)).toContain('second.yaml');
  });

  test('overrides no ceiling', async () => {
    const cwd = platformWith(ceiling({ appliesTo: { stages: ['dev'] }, requireHttp: true }));
    expect((await servicegrant([...WRITERS[command], '--name', 'second'], { cwd })).status).toBe(1);
  });
});

test.for([
  ['stopped', /has stopped this call's grant, orders-to-intake/],
  ['expired', /orders-to-intake .* is refused \(Expired\)/],
])('import into a directory whose grant is %s writes nothing, and says why', async ([root, why]) => {
  const { run, cwd } = openCase('import-undoes-stop');
  expect(await run('import', 'policies', '--root', root)).toEqual({
    status: 1,
    stdout: '',
    stderr: expect.stringMatching(why),
  });
  expect(grantFiles(join(cwd, root))).toEqual(['orders-to-intake.yaml']);
});

test("flows does not undo the stop of another service that has the log's pods", async () => {
  const { run, cwd } = openCase('overlap');
  writeTree(layOut(ceiling({ deniedGrants: ['whole'] })), join(cwd, 'gitops'));
  const { status, stdout } = await run('flows', 'log.jsonl', '--write');
  expect(stdout).toContain("has stopped this call's grant, whole");
  expect(status).toBe(1);
  expect(grantFiles(join(cwd, 'gitops'))).toHaveLength(2);
});

test('a whole namespace goes by its product in a name, and a third namesake by both products', async () => {
  const callers = ['store', 'kiosk', 'portal'];
  const cwd = writeRepository({
    ...layOut(settings({ catalog: true })),
    'policies.yaml': [
      ...callers.map((namespace) => ({
        ...egress({ toEndpoints: [pods(DISPATCH, 'intake')] }),
        metadata: { name: 'out', namespace },
      })),
      ingress({ fromEndpoints: callers.map((namespace) => pods(namespace, 'orders')) }),
      egress({ toEndpoints: [pods('cache')] }, { endpointSelector: {} }),
      {
        ...ingress({ fromEndpoints: [pods(SHOP)] }, { endpointSelector: {} }),
        metadata: { name: 'in', namespace: 'cache' },
      },
    ],
  });
  const { stdout } = await servicegrant(['import', 'policies.yaml', '--root', '.', '--add-to-catalog'], {
    cwd,
  });
  expect(stdout.match(/(?<=^grants\/.*\/).*(?=\.yaml)/gm)).toEqual([
    'alpha-shop-dev-to-cache',
    'orders-to-intake',
    'orders-to-intake-prod',
    'portal-orders-to-bravo-dispatch-dev-intake-prod',
  ]);
});

describe('promote', () => {
  test('writes no second grant after the original has changed, and shows how the two differ', async () => {
    const { run, read, cwd } = openCase('promote-drift');
    const path = 'gitops/grants/b/web-to-api.yaml';
    writeFileSync(join(cwd, path), read(path).replace('path: /a', 'path: /b'));
    const { status, stdout, stderr } = await run('promote', 'web-to-api', '--stage', 'prod');
    expect(stderr).toContain(
      'web-to-api-prod.yaml (only the original has GET /b on 8080/TCP; only prod has GET /a on 8080/TCP)',
    );
    expect({ status, stdout }).toEqual({ status: 1, stdout: '' });
    expect(readdirSync(join(cwd, 'gitops/grants/b'))).toHaveLength(2);
  });

  test('copies each of two grants for one call, in one run or in two', async () => {
    const both = [grant({ name: 'a' }), grant({ name: 'b', http: [{ method: 'GET', path: '/b' }] })];
    for (const runs of [[['a', 'b']], [['a'], ['b']]]) {
      const cwd = writeRepository(layOut(...both));
      for (const names of runs) await servicegrant(['promote', ...names, '--stage', 'prod'], { cwd });
      expect(grantFiles(cwd)).toEqual(['a-prod.yaml', 'a.yaml', 'b-prod.yaml', 'b.yaml']);
    }
  });

  const withParties = (parties) => `# Agreed in the review
apiVersion: platform.refplat.org/v1beta1
kind: ServiceGrant
metadata:
  name: a
spec:
${parties}
  capability:
    network: { ports: [8080] } # the API
`;
  const TARGET = 'team: bravo, product: dispatch, service: intake';
  const SUBJECT = 'team: alpha, product: shop, service: orders';
  const plain = withParties(`  target: { ${TARGET}, stage: dev }\n  subject: { ${SUBJECT}, stage: dev }`);
  test.for([
    [
      'an alias of a value',
      withParties(`  target: { ${TARGET}, stage: &stage dev }\n  subject: { ${SUBJECT}, stage: *stage }`),
    ],
    [
      'a merge',
      withParties(
        `  target: &party { ${TARGET}, stage: dev }\n  subject:\n    <<: *party\n    ${SUBJECT.replaceAll(', ', '\n    ')}`,
      ),
    ],
    ['a neighbour in its file', `${yamlOf(grant({ name: 'b', ports: [1] }))}---\n${plain}`],
    ['CRLF', plain.replaceAll('\n', '\r\n')],
  ])('keeps the comments of a grant with %s', async ([, text]) => {
    const cwd = writeRepository({ 'grants/bravo/all.yaml': text });
    expect((await servicegrant(['promote', 'a', '--stage', 'prod'], { cwd })).status).toBe(0);
    expect(read(cwd, 'grants/bravo/a-prod.yaml')).toMatch(/^# Agreed in the review[^]*# the API/);
    const { grants } = JSON.parse(
      (await servicegrant(['list', '--stage', 'prod', '--format', 'json'], { cwd })).stdout,
    );
    expect(grants).toMatchObject([
      { subject: 'alpha/shop/prod/orders', target: 'bravo/dispatch/prod/intake', state: 'Accepted' },
    ]);
  });
});

test.for(['utf8', 'utf16le'])(
  'catalog keeps the comments and the byte order mark of an entry in %s',
  async (encoding) => {
    const text = `\ufeff# Ours\n${yamlOf(entry('shop', 'alpha/shop/dev', { services: { cart: {} } }))}`;
    const cwd = writeRepository({
      ...layOut(settings({ catalog: true })),
      'catalog/.gitkeep': '',
      'apps.yaml': workload('shop', { app: 'orders' }),
    });
    const path = join(cwd, 'catalog/shop.yaml');
    writeFileSync(path, text, encoding);
    expect((await servicegrant(['catalog', 'apps.yaml', '--root', '.'], { cwd })).status).toBe(0);
    expect(readFileSync(path, encoding)).toBe(`${text}    orders: {}\n`);
  },
);

test('renewals of one file at once each keep their edit, or refuse', async () => {
  const names = ['a', 'b', 'c', 'd'];
  const grants = names.map((name, index) => grant({ name, ports: [80 + index], expiresAt: '2090-01-01' }));
  const cwd = writeRepository({ 'grants/bravo/all.yaml': grants });
  const results = await Promise.all(
    names.map((name) => servicegrantProcess(['renew', name, '--expires', '2091-01-01'], { cwd })),
  );
  const renewed = parseStream(read(cwd, 'grants/bravo/all.yaml')).map(
    ({ spec }) => spec.expiresAt === '2091-01-01',
  );
  expect(renewed).toEqual(results.map(({ status }) => status === 0));
  expect(renewed).toContain(true);
  expect(grantFiles(cwd)).toEqual(['all.yaml']);
});

describe('a message', () => {
  const adviceOn = async (cwd, ...args) =>
    JSON.parse((await servicegrant(['check', ...args, '--format', 'json'], { cwd })).stdout)
      .findings.filter(({ reason }) => ['Ungoverned', 'NotGranted'].includes(reason))
      .map(({ message }) => message)
      .join('\n');

  test('does not advise an import into a regulated tier', async () => {
    const advice = await adviceOn(openCase('pci-advice').cwd, '--policies', 'policy.yaml');
    expect(advice).toMatch(/no grant covers web in web .* none can be written \(RegulatedTier/);
    expect(advice).not.toContain('import');
  });

  test.for([
    ['both halves', [], [egress(), ingress()], true],
    ['one half that may be live', [], [ingress()], false],
    ['a rule on a header', [], [egress(), ingress({ toPorts: tcp(8080, [{ headers: ['a: b'] }]) })], false],
    ['every port', [], [egress({ toPorts: undefined }), ingress({ toPorts: undefined })], false],
    [
      'a whole port where routes are required',
      [ceiling({ requireHttp: true })],
      [egress(), ingress()],
      false,
    ],
    ['a port over a ceiling', [ceiling({ allowedPorts: [443] })], [egress(), ingress()], false],
    ['an expired grant', [grant({ expiresAt: '2001-01-01' })], [egress(), ingress(), closed(SHOP)], false],
  ])(
    'advises an import of %s only if that would write a grant',
    async ([, documents, policies, isWritten]) => {
      const cwd = writeTree({ 'policies.yaml': policies }, gitops(...documents));
      const advice = await adviceOn(cwd, '--policies', 'policies.yaml');
      expect(advice).toContain('no grant covers');
      expect(advice.includes('servicegrant import')).toBe(isWritten);
      expect((await servicegrant([...WRITERS.import, '--dry-run'], { cwd })).stdout !== '').toBe(isWritten);
    },
  );

  test('proposes no grant for a dependency that would be refused', async () => {
    const consumer = environment('alpha/shop/dev', { services: ['orders'], dependencies: [INTAKE] });
    const regulated = environment('bravo/dispatch/dev', { services: ['intake'], tier: 'pci' });
    expect(await adviceOn(writeRepository(layOut(...ENVIRONMENTS, consumer)))).toContain(
      'kind: ServiceGrant',
    );
    const advice = await adviceOn(writeRepository(layOut(consumer, regulated)));
    expect(advice).toContain('no grant can be written (RegulatedTier');
    expect(advice).not.toContain('kind: ServiceGrant');
  });

  test('sends whoever asks about a stopped call to the platform team, and not to --write', async () => {
    const cwd = platformWith(ceiling({ deniedGrants: ['old'] }), grant({ name: 'old', ...WHOLE }));
    expect((await servicegrant(['can-i', ORDERS, INTAKE], { cwd })).stdout).toContain(
      'the platform team, to lift the stop',
    );
    expect((await servicegrant(['flows', 'log.jsonl'], { cwd })).stdout).not.toContain('--write');
    expect((await servicegrant(['flows', 'log.jsonl'], { cwd: platformWith() })).stdout).toContain('--write');
  });
});

describe('beside a stopped grant', () => {
  const stopped = [ceiling({ deniedGrants: ['old'] }), grant({ name: 'old', ports: [9090] })];
  const lapsed = grant({ name: 'wide', subject: ANY_CALLER, expiresAt: '2001-01-01', ...WHOLE });

  test('renew reopens the call only for a grant that is named, and says so', async () => {
    const cwd = platformWith(...stopped, lapsed);
    const before = readTree(cwd);
    const filtered = await servicegrant(['renew', '--expiring', '1d', '--expires', '9d'], { cwd });
    expect(filtered).toMatchObject({ status: 1, stderr: expect.stringContaining('to lift the stop') });
    expect(readTree(cwd)).toEqual(before);
    const named = await servicegrant(['renew', 'wide', '--expires', '9d'], { cwd });
    expect(named).toMatchObject({
      status: 0,
      stderr: expect.stringMatching(/has stopped, that of grant old/),
    });
  });

  test('new advises nothing but lifting the stop', async () => {
    const { stderr } = await servicegrant(WRITERS.new, { cwd: platformWith(...stopped, lapsed) });
    expect(stderr).toContain('GrantDenied');
    expect(stderr).not.toContain('renew');
  });

  test('promote says that the original is stopped', async () => {
    const { stderr } = await servicegrant(WRITERS.promote, {
      cwd: platformWith(ceiling({ deniedGrants: ['original'] })),
    });
    expect(stderr).toContain('the original is refused (GrantDenied)');
  });

  test('new sees from the workloads that another service has the stopped pods', async () => {
    const services = { orders: {}, batch: { podLabels: { tier: 'batch' } } };
    const cwd = writeRepository({
      ...layOut(
        settings({ catalog: true }),
        entry(SHOP, 'alpha/shop/dev', { services }),
        entry(DISPATCH, 'bravo/dispatch/dev', { services: { intake: {} } }),
        ceiling({ deniedGrants: ['old'] }),
        grant({ name: 'old', subject: 'alpha/shop/dev/batch' }),
      ),
      'apps.yaml': workload(SHOP, { app: 'orders', tier: 'batch' }),
    });
    const { status, stderr } = await servicegrant([...WRITERS.new, '--workloads', 'apps.yaml'], { cwd });
    expect({ status, stderr }).toEqual({ status: 1, stderr: expect.stringContaining('GrantDenied') });
    expect((await servicegrant(WRITERS.new, { cwd })).status).toBe(0);
  });
});

test('promote names the copy that an edited target leaves behind, and a life that it does not change', async () => {
  const stale = { subject: 'alpha/shop/prod/orders', target: 'bravo/dispatch/prod/older' };
  const cwd = writeRepository(layOut(grant({ name: 'a' }), grant({ name: 'a-prod', ...stale })));
  const promote = (...args) => servicegrant(['promote', 'a', '--stage', 'prod', ...args], { cwd });
  expect((await promote()).stderr).toMatch(/a-prod \(.*\) stays, for .*older: delete it/);
  expect((await promote('--expires', '9d')).stderr).toContain('it keeps its own life (no expiry)');
});

describe('a file that its kustomization does not list', () => {
  test.for([
    ['list'],
    ['graph'],
    ['report'],
    ['can-i', ORDERS, INTAKE],
    ['flows', 'log.jsonl'],
    WRITERS.import,
  ])('is a grant that %s says is not synced', async (args) => {
    const cwd = platformWith(grant({ name: 'old', ...WHOLE }));
    const listing = (...resources) => writeTree({ 'grants/bravo/kustomization.yaml': { resources } }, cwd);
    listing('original.yaml');
    expect((await servicegrant(args, { cwd })).stderr).toMatch(/old\.yaml:1 is counted, but is not synced/);
    listing('original.yaml', 'old.yaml');
    expect((await servicegrant(args, { cwd })).stderr).not.toContain('not synced');
  });

  test('is a policy that neither can-i nor import relies on', async () => {
    const cwd = writeTree(
      {
        'apps/kustomization.yaml': { resources: ['listed.yaml'] },
        'apps/listed.yaml': [egress(), closed(DISPATCH)],
        'apps/unlisted.yaml': ingress(),
      },
      platformWith(),
    );
    const asked = await servicegrant(['can-i', ORDERS, INTAKE, '--port', '8080', '--policies', 'apps'], {
      cwd,
    });
    expect(asked).toMatchObject({
      stdout: expect.stringMatching(/^unknown/),
      stderr: expect.stringContaining('does not list'),
    });
    expect((await servicegrant(['import', 'apps', '--root', '.'], { cwd })).stdout).toBe('');
  });
});

test('advice on an expired grant for more pods is never to renew it', async () => {
  const cwd = platformWith(grant({ name: 'old', subject: ANY_CALLER, expiresAt: '2001-01-01' }));
  const { stderr } = await servicegrant(WRITERS.new, { cwd });
  expect(stderr).toContain('delete that grant, if this one is to replace it');
  expect(stderr).not.toContain('renew');
});

test('promote tells grants apart by their authentication and their life', async () => {
  const prod = { subject: 'alpha/shop/prod/orders', target: 'bravo/dispatch/prod/intake' };
  const authenticated = grant({ name: 'a', authentication: { mode: 'required' } });
  const unlike = await servicegrant(['promote', 'a', '--stage', 'prod'], {
    cwd: writeRepository(layOut(authenticated, grant({ name: 'a-prod', ...prod }))),
  });
  expect(unlike).toMatchObject({ status: 1, stderr: expect.stringContaining('original has authentication') });

  const cwd = writeRepository(layOut(grant({ name: 'a', expiresAt: '2090-01-01' }), grant({ name: 'b' })));
  await servicegrant(['promote', 'a', 'b', '--stage', 'prod'], { cwd });
  expect(grantFiles(cwd)).toEqual(['a-prod.yaml', 'a.yaml', 'b-prod.yaml', 'b.yaml']);
});

describe('flows, where one service is some of the pods of another', () => {
  const [orders, canary] = [pod(SHOP, 'orders'), pod(SHOP, { app: 'orders', track: 'canary' })];
  const intake = pod(DISPATCH, 'intake');
  const run = async (grants, log, ...args) => {
    const services = { orders: {}, canary: { podLabels: { app: 'orders', track: 'canary' } } };
    const cwd = writeRepository({
      ...layOut(
        settings({ catalog: true, isolation: 'Baseline' }),
        entry(SHOP, 'alpha/shop/dev', { services }),
        entry(DISPATCH, 'bravo/dispatch/dev', { services: { intake: {} } }),
        ...grants,
      ),
      'log.jsonl': logOf(log),
    });
    return { ...(await servicegrant(['flows', 'log.jsonl', ...args], { cwd })), files: grantFiles(cwd) };
  };

  test("writes no draft that voids another draft's routes", async () => {
    const log = [exchange(orders, intake, 8080), request(canary, intake, 8080, 'GET /a')];
    expect(await run([], log, '--write')).toMatchObject({ status: 1, files: ['canary-to-intake.yaml'] });
  });

  test('does not take the pods of the log for all that there are', async () => {
    const whole = grant({ name: 'whole', subject: 'alpha/shop/dev/canary', ...WHOLE });
    const { stdout, files } = await run([whole], request(orders, intake, 8080, 'GET /a'), '--write');
    expect(stdout).toContain('Shadowed');
    expect(files).toEqual(['whole.yaml']);
  });

  test('asks for no grant for a path that the proxy refuses', async () => {
    const { stdout } = await run([grant()], request(orders, intake, 8080, 'GET /a%2fb'));
    expect(stdout).toContain('whatever is granted');
    expect(stdout).not.toMatch(/--write|for a grant/);
  });
});

test('promote refuses the grant that voids routes, in whichever order the two are named', async () => {
  const cwd = writeRepository(layOut(grant({ name: 'routed' }), grant({ name: 'whole', ...WHOLE })));
  await servicegrant(['promote', 'whole', 'routed', '--stage', 'prod'], { cwd });
  expect(grantFiles(cwd)).toEqual(['routed-prod.yaml', 'routed.yaml', 'whole.yaml']);
});

test('can-i advises a renewal only where that would allow the call', async () => {
  const cwd = writeRepository(layOut(grant({ expiresAt: '2001-01-01' })));
  const ask = async (...request) =>
    (await servicegrant(['can-i', ORDERS, INTAKE, ...request], { cwd })).stdout;
  expect(await ask('POST', '/shipments')).toContain('to renew the grant');
  expect(await ask('DELETE', '/x')).toContain('team bravo, for a grant');
});

test('diff names what a kustomization takes in or leaves out, and can-i a stop that is left out', async () => {
  const listing = (resources) =>
    writeRepository({
      ...layOut(grant(), ceiling({ deniedGrants: ['orders-to-intake'] }, 'stop')),
      'ceilings/kustomization.yaml': { resources },
    });
  const [listed, unlisted] = [listing(['stop.yaml']), listing([])];
  for (const sides of [
    [listed, unlisted],
    [unlisted, listed],
  ])
    expect((await servicegrant(['diff', ...sides])).stdout).toContain('leaves out: ceilings/stop.yaml');
  const { stderr } = await servicegrant(['can-i', ORDERS, INTAKE], { cwd: unlisted });
  expect(stderr).toContain('stop.yaml:1 is counted, but is not synced');
});
