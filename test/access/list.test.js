import { once } from 'node:events';
import { createServer } from 'node:http';
import { join } from 'node:path';
import picocolors from 'picocolors';
import { describe, expect, test } from 'vitest';
import { listTable } from '../../src/commands/list/table.ts';
import { servicegrant } from '../support/command.js';
import { ceiling, grant, INTAKE, layOut, ORDERS, service, settings } from '../support/documents.js';
import { writeRepository, writeTree } from '../support/files.js';
import { CATALOG, referenceOnly, REFERENCES } from './catalogued.js';
import { CONTROL, HOSTILE } from './hostile.js';

function list(files, ...args) {
  return servicegrant(['list', ...args, '--now', '2027-01-01'], { cwd: writeRepository(files) });
}

const rowsOf = async (files, ...args) =>
  JSON.parse((await list(files, ...args, '--format', 'json')).stdout).grants;

describe.concurrent('list', () => {
  const files = layOut(
    grant({ name: 'soon', expiresAt: '2027-01-05', reason: 'Checkout' }),
    grant({ name: 'gone', expiresAt: '2026-01-01', subject: 'alpha/shop/dev/cart' }),
    grant({
      name: 'denied',
      subject: INTAKE,
      target: 'alphabet/a/dev/b',
      ports: [22],
      expiresAt: '2028-01-01',
    }),
    grant({ name: 'typo', target: ORDERS, subject: INTAKE, http: undefined, htpp: [] }),
    ceiling({ allowedPorts: [8080] }),
  );

  test('gives each grant its state and reason', async () => {
    expect(await rowsOf(files)).toMatchObject([
      { name: 'typo', state: 'InvalidSpec', target: ORDERS, ports: [], routes: [] },
      { name: 'denied', state: 'PortDenied', message: expect.stringContaining('port 22') },
      { name: 'gone', state: 'Expired' },
      {
        name: 'soon',
        state: 'Accepted',
        reason: 'Checkout',
        file: 'grants/bravo/soon.yaml',
        expiresAt: '2027-01-05T00:00:00Z',
      },
    ]);
    expect((await list(files)).stdout).toMatch(
      /^soon .* POST \/shipments +2027-01-05 \(soon\) +Accepted +Checkout$/m,
    );
  });

  test.each([
    [['--to', 'alpha'], ['typo']],
    [
      ['--from', 'alpha/shop/'],
      ['gone', 'soon'],
    ],
    [['--from', ORDERS, '--to', 'bravo/dispatch/dev'], ['soon']],
    [
      ['--expiring', '30d'],
      ['gone', 'soon'],
    ],
    [['--to', 'nobody'], []],
  ])('filters by %j', async (args, names) => {
    expect((await rowsOf(files, ...args)).map(({ name }) => name)).toEqual(names);
  });

  test('keeps hostile text as text', async () => {
    const hostile = {
      'grants/bravo/a.yaml': JSON.stringify(
        grant({ reason: HOSTILE.replace('\uffff', '').replace('\u009b', '') }),
      ),
      'grants/bravo/b.yaml': grant({ name: '-2\u001b' }),
    };
    const [table, csv, json] = await Promise.all(
      ['table', 'csv', 'json'].map((format) => list(hostile, '--format', format)),
    );
    for (const { stdout, stderr } of [table, csv, json]) expect(stdout + stderr).not.toMatch(CONTROL);
    for (const { stdout } of [table, csv]) expect(stdout.trimEnd().split('\n')).toHaveLength(3);
    expect(csv.stdout).toContain(`,"'=1+1;'@x,""];`);
    expect(csv.stdout).toMatch(/^'-2/m);
    expect(JSON.parse(json.stdout).grants[1].reason).toContain('\u202e\nend');
  });

  test('mentions unreadable files, however it is filtered', async () => {
    expect((await list({ 'grants/a.yaml': 'a: [' }, '--to', 'bravo')).stderr).toMatch(
      /grants\/a.yaml:1 .*Unreadable/,
    );
  });

  test.each([
    [['--to', 'a/b/c/d/e'], 'team/product/stage/service'],
    [['--from', 'alpha/*'], 'team/product/stage/service'],
    [['--expiring', '30'], '30d'],
    [['--format', 'yaml'], 'csv'],
    [['--api-group', 'example.com'], '--cluster'],
  ])('gives the right form for %j', async (args, form) => {
    expect(await list({}, ...args)).toEqual({ status: 2, stdout: '', stderr: expect.stringContaining(form) });
  });
});

describe('with a catalog', () => {
  const files = {
    ...CATALOG,
    ...layOut(
      grant({ name: 'one' }),
      grant({ name: 'all-pods', target: 'bravo/dispatch/dev/any', ports: [9090] }),
      grant({ name: 'live', subject: 'alpha/shop/prod/orders', target: 'bravo/dispatch/prod/intake' }),
      referenceOnly({ name: 'refers', subject: INTAKE, target: ORDERS }),
    ),
  };

  test.each([
    ['--to parcels/intake', ['all-pods', 'one']],
    ['--to bravo/dispatch', ['all-pods', 'one', 'live']],
    ['--from shop-live/orders', ['live']],
    ['--stage prod', ['live']],
  ])('list %s', async (args, names) => {
    expect((await rowsOf(files, ...args.split(' '))).map(({ name }) => name)).toEqual(names);
  });

  test('a mistyped namespace or stage gets a suggestion', async () => {
    expect((await list(files, '--to', 'parcel/intake')).stderr).toContain('did you mean parcels/intake?');
    expect((await list(files, '--stage', 'prd')).stderr).toContain('did you mean prod?');
  });

  test('--exit-code fails only when something is listed', async () => {
    expect((await list(files, '--exit-code')).status).toBe(1);
    expect((await list(files, '--exit-code', '--expiring', '30d')).status).toBe(0);
  });

  test('a grant with only references opens no port in any format', async () => {
    expect(await rowsOf(files, '--to', 'alpha')).toMatchObject([
      { ports: [], protocol: null, routes: [], references: REFERENCES },
    ]);
    const cwd = writeRepository(files);
    for (const args of ['list', 'list --format csv', 'graph --format dot', 'graph --format mermaid']) {
      const { stdout } = await servicegrant([...args.split(' '), '--to', 'alpha'], { cwd });
      expect(stdout).toMatch(/HTTPRoute.*Service\/intake/);
      expect(stdout).not.toMatch(/any traffic|TCP/);
    }
  });
});

test.each([400, 150, 80, 40])('the table fits %i columns, and leaves nothing out', (width) => {
  const routes = [{ method: 'GET', path: '/shipments/{id}' }];
  const reason = 'Customers follow their parcels from the order page, and from the mail that they get';
  const row = { name: 'orders-to-intake', subject: service(ORDERS), target: service(INTAKE) };
  const live = { state: 'Frozen', message: 'cannot run function: connection refused' };
  const rows = [{ ...row, ...live, grant: { ports: [8080], protocol: 'TCP', routes, reason } }];
  const text = listTable(rows, 0, picocolors.createColors(false), width);
  expect(text.split('\n').filter((line) => line.length > width)).toEqual([]);
  for (const fact of [row.name, ORDERS, INTAKE, '8080/TCP', 'GET /shipments/{id}', reason, live.message])
    expect(text.replace(/\s+/g, ' ')).toContain(fact);
});

test('list --cluster shows live states, and with a root, how they differ from git', async ({
  onTestFinished,
}) => {
  const own = (fields) => ({ ...grant(fields), apiVersion: 'example.com/v1beta1' });
  const live = (fields, reason, observedGeneration = 2) => {
    const { metadata, spec, ...type } = own(fields);
    const status = { conditions: [{ type: 'Accepted', reason, observedGeneration }] };
    return { ...type, metadata: { ...metadata, generation: 2 }, spec: { ...spec, crossplane: {} }, status };
  };
  const items = [
    live({ name: 'a', ports: [2, 1], protocol: 'tcp' }, 'Accepted'),
    live({ name: 'b', target: 'charlie/billing/dev/invoices' }, 'Accepted', 1),
    live({ name: 'c' }, 'TeamDenied'),
  ];
  const server = createServer((request, response) => {
    const status = request.url.startsWith('/apis/example.com/v1beta1/servicegrants') ? 200 : 404;
    response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify({ items }));
  }).listen(0, '127.0.0.1');
  onTestFinished(() => server.close());
  await once(server, 'listening');
  const cluster = { server: `http://127.0.0.1:${server.address().port}`, 'insecure-skip-tls-verify': true };
  const config = {
    clusters: [{ name: 'test', cluster }],
    users: [{ name: 'test', user: {} }],
    contexts: [{ name: 'test', context: { cluster: 'test', user: 'test' } }],
    'current-context': 'test',
  };
  const args = ['--cluster', '--kubeconfig', join(writeTree({ config }), 'config')];
  const files = layOut(
    settings({ apiGroup: 'example.com' }),
    own({ name: 'a', ports: [1, 2] }),
    own({ name: 'b' }),
    own({ name: 'd' }),
  );

  expect(await rowsOf(files, '.', ...args, '--to', 'bravo')).toMatchObject([
    { name: 'a', state: 'Accepted', git: 'same' },
    { name: 'c', state: 'TeamDenied', git: 'not in git' },
    { name: 'd', state: 'NotApplied', git: 'not in cluster' },
    { name: 'b', state: 'Pending', git: 'differs' },
  ]);
  expect((await rowsOf(files, ...args, '--api-group', 'example.com')).map(({ git }) => git)).toEqual([
    null,
    null,
    null,
  ]);
  expect(await list(files, ...args)).toMatchObject({ status: 1, stdout: '' });
});

test.each(['list', 'graph'])('%s suggests the name when a mistyped one matches nothing', async (command) => {
  const { stderr } = await servicegrant([
    command,
    writeRepository(layOut(grant())),
    '--to',
    'brvao/dispatch',
  ]);
  expect(stderr).toContain('did you mean bravo/dispatch?');
});
