import { describe, expect, test } from 'vitest';
import { servicegrant } from '../support/command.js';
import { ceiling, environment, grant, INTAKE, layOut, ORDERS, settings } from '../support/documents.js';
import { writeRepository } from '../support/files.js';
import { EXAMPLE } from '../support/paths.js';

const get = (path) => ({ method: 'GET', path });

function canI(files, args, parties = [ORDERS, INTAKE]) {
  return servicegrant(['can-i', ...parties, ...args, '--now', '2027-01-01'], { cwd: writeRepository(files) });
}

async function ask(documents, words, parties) {
  const { status, stdout } = await canI(
    layOut(...documents),
    [...words.split(' ').filter(Boolean), '--format', 'json'],
    parties,
  );
  const answer = JSON.parse(stdout);
  expect(status).toBe(answer.allowed ? 0 : 1);
  return answer;
}

describe.concurrent('can-i', () => {
  const routes = grant({
    http: [{ method: 'POST', path: '/shipments' }, get('/status'), get('/v1.0/items'), get('/maps/**')],
  });

  test.each([
    'POST /shipments?dry=1',
    'post //shipments',
    'GET /maps/../status',
    'GET /maps/a?x=%2F;y',
    '--port 8080',
  ])('allows %s', async (words) => {
    expect(await ask([routes], words)).toMatchObject({
      allowed: true,
      grants: [{ name: 'orders-to-intake' }],
    });
  });

  test.each([
    ['HEAD /status', '403', 'method', 'GET /status'],
    ['GET /status/200', '403', 'path', 'GET /status'],
    ['GET /v1x0/items', '403', 'path', 'GET /v1.0/items'],
    ['GET /maps/../admin', '403', 'path', 'GET'],
    ['GET /maps/%2e%2E/admin', '403', 'path', 'GET'],
    ['GET /maps/..;/admin', '403', 'path', 'GET'],
    ['GET /maps/a%2fb', 'redirect', 'path', 'GET /maps/**'],
    ['GET /status --port 9090', 'drop', 'port', '8080/TCP'],
    ['--protocol udp', 'drop', 'port', '8080/TCP'],
  ])('denies %s', async (words, outcome, kind, near) => {
    expect(await ask([routes], words)).toMatchObject({
      allowed: false,
      outcome,
      nearest: { kind, message: expect.stringContaining(near) },
    });
  });

  test.each([
    [
      'an expired grant',
      [grant({ expiresAt: '2027-01-01T01:00:00+02:00' })],
      { kind: 'refused', state: 'Expired' },
    ],
    ['a ceiling', [grant(), ceiling({ allowedPorts: [1] })], { kind: 'refused', state: 'PortDenied' }],
    ['a misspelt field', [grant({ http: undefined, htpp: [] })], { kind: 'refused', state: 'InvalidSpec' }],
    ['another stage', [grant({ target: 'bravo/dispatch/test/intake' })], { kind: 'stage' }],
    ['the reverse direction', [grant({ subject: INTAKE, target: ORDERS })], { kind: 'reverse' }],
    ['another caller', [grant({ subject: 'alpha/shop/dev/cart' })], { kind: 'service' }],
    [
      'a misspelt service, ahead of another stage',
      [
        grant({ target: 'bravo/dispatch/test/intake' }),
        grant({ name: 'typo', target: 'bravo/dispatch/dev/intkae' }),
      ],
      { kind: 'service', name: 'typo' },
    ],
    ['no grant', [], null],
  ])('names the nearest miss with %s', async (_, documents, nearest) => {
    expect(await ask(documents, 'POST /shipments')).toMatchObject({
      allowed: false,
      outcome: 'drop',
      nearest,
    });
  });

  test('prefers the expired grant that would have allowed the call', async () => {
    const documents = [grant({ http: [get('/shipments')] }), grant({ name: 'z', expiresAt: '2026-01-01' })];
    expect(await ask(documents, 'POST /shipments')).toMatchObject({ outcome: '403', nearest: { name: 'z' } });
  });

  test('takes the union of grants, and never the port of one with the route of another', async () => {
    const whole = grant({ name: 'whole', http: undefined, ports: [8080, 81] });
    expect(await ask([grant(), whole], 'DELETE /x --port 8080')).toMatchObject({
      grants: [{ name: 'whole' }],
    });
    const other = grant({ name: 'other', ports: [81], http: [get('/x')] });
    expect(await ask([grant(), other], 'GET /x --port 8080')).toMatchObject({
      allowed: false,
      outcome: '403',
    });
  });

  test("mentions the authentication that another grant puts on the call's port", async () => {
    const strict = grant({ name: 'strict', http: [get('/x')], authentication: { mode: 'required' } });
    expect((await ask([grant(), strict], 'POST /shipments')).notes).toEqual([
      expect.stringContaining('strict requires'),
    ]);
  });

  test('takes a port for TCP, and a bare question for either protocol', async () => {
    const udp = [grant({ http: undefined, protocol: 'UDP' })];
    const answers = await Promise.all(
      ['', '--port 8080', 'GET /', '--port 8080 --protocol UDP'].map((words) => ask(udp, words)),
    );
    expect(answers.map(({ allowed }) => allowed)).toEqual([true, false, false, true]);
  });

  test('judges pods under the settings, and gives Hubble the same pods', async () => {
    const documents = [grant(), settings({ namespace: '{team}-{stage}', serviceLabel: 'example.com/name' })];
    expect((await ask(documents, '', ['alpha/blog/dev/orders', INTAKE])).allowed).toBe(true);
    expect((await ask(documents, '--port 81')).hubble).toContain(
      '--from-namespace alpha-dev --from-label example.com/name=orders --to-namespace bravo-dev --to-label example.com/name=intake --to-port 81',
    );
  });

  test('says that a connection is limited to routes', async () => {
    const { stdout } = await canI(layOut(grant({ expiresAt: '2027-03-01' })), []);
    expect(stdout).toMatch(/^yes: .*only for the routes/);
    expect(stdout).toContain('grants/bravo/orders-to-intake.yaml');
    expect(stdout).toContain('POST /shipments on 8080/TCP, until 2027-03-01');
  });

  test('sends the caller to the platform team when no grant could be accepted', async () => {
    const { stdout } = await servicegrant([
      'can-i',
      'alpha/shop/prod/orders',
      'charlie/billing/prod/invoices',
      '--root',
      EXAMPLE,
    ]);
    expect(stdout).toMatch(/RegulatedTier[^]*ask +the platform team/);
  });

  test('counts a grant that only the gate refuses, and notes it beside unreadable files', async () => {
    const { status, stdout, stderr } = await canI(
      {
        ...layOut(environment('alpha/shop/dev'), environment('bravo/dispatch/dev')),
        'grants/alpha/\u001b[2J.yaml': grant(),
        'grants/bravo/twin.yaml': grant({ ports: [1] }),
        'grants/bravo/broken.yaml': 'a: [',
      },
      [],
    );
    expect(status).toBe(0);
    for (const reason of ['WrongDirectory', 'UnknownService', 'DuplicateName', 'Unreadable'])
      expect(stderr).toContain(reason);
    expect(stdout + stderr).not.toContain('\u001b');
  });

  test('gives no answer past an unreadable ceiling', async () => {
    expect(await canI({ ...layOut(grant()), 'ceilings/a.yaml': 'a: [' }, [])).toMatchObject({
      status: 1,
      stdout: '',
    });
  });

  test.each([
    [['orders', INTAKE], 'team/product/stage/service'],
    [[ORDERS, INTAKE, '/shipments'], 'POST /shipments'],
    [[ORDERS, INTAKE, 'GET'], 'GET /shipments'],
    [[ORDERS, INTAKE, 'GET', 'http://intake/x'], 'no host'],
    [[ORDERS, INTAKE, '--port', '010'], '1 to 65535'],
    [[ORDERS, INTAKE, '--port', '1', '--port', '8080'], 'only once'],
    [[ORDERS, INTAKE, '--protocol', 'sctp'], 'TCP or UDP'],
    [[ORDERS, INTAKE, 'GET', '/', '--protocol', 'udp'], 'needs TCP'],
  ])('gives the right form for %j', async (args, form) => {
    expect(await servicegrant(['can-i', ...args], { cwd: EXAMPLE })).toEqual({
      status: 2,
      stdout: '',
      stderr: expect.stringContaining(form),
    });
  });
});

test.each([
  ['POST /shipments', 'two arguments'],
  ['8080', '--port 8080'],
])('can-i explains %s in place of a method', async (word, says) => {
  expect(await canI({}, [word])).toMatchObject({ status: 2, stderr: expect.stringContaining(says) });
});
