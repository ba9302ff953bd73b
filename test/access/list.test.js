import { once } from 'node:events';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { servicegrant } from '../support/command.js';
import { ceiling, grant, INTAKE, layOut, ORDERS, settings } from '../support/documents.js';
import { writeRepository, writeTree } from '../support/files.js';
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
