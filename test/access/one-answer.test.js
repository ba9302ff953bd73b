import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { closed, DISPATCH, egress, ENVIRONMENTS, ingress, SHOP, tcp } from '../migration/policies.js';
import { openCase } from '../support/cases.js';
import { servicegrant } from '../support/command.js';
import { grant, INTAKE, layOut, ORDERS } from '../support/documents.js';
import { writeTree } from '../support/files.js';
import { logOf, pod, request } from '../support/hubble.js';

const JSON_FORMAT = ['--format', 'json'];
const WITH_BASELINE = ['--policies', 'baseline.yaml'];
const WITH_WORKLOADS = ['--workloads', 'workloads.yaml'];

describe('a request that Envoy refuses before it tries a rule', () => {
  test.for([
    ['/items/%00', 8080, '403'],
    ['/items/%00', 9090, '403'],
    ['/items/a%2Fb', 8080, 'redirect'],
    ['/items/a%2Fb', 9090, 'redirect'],
  ])('GET %s on %i is stopped, with and without the baseline', async ([path, port, outcome]) => {
    const { json } = openCase('two-evaluators');
    const ask = (...more) => json('can-i', ORDERS, INTAKE, 'GET', path, '--port', port, ...more);
    expect(await ask()).toMatchObject({ allowed: false, outcome });
    expect(await ask(...WITH_BASELINE)).toMatchObject({ allowed: false, granted: false, outcome });
  });

  test('passes on a port that no rule sends through the proxy', async () => {
    const routed = grant({ name: 'routed', ports: [8080] });
    const cwd = writeTree(layOut(routed, grant({ ports: [8080, 9090], http: undefined })));
    const { stdout } = await servicegrant(['can-i', ORDERS, INTAKE, 'GET', '/a%2Fb', ...JSON_FORMAT], {
      cwd,
    });
    expect(JSON.parse(stdout).grants).toMatchObject([{ name: 'orders-to-intake', ports: [9090] }]);
  });
});

describe('pods that are in two services', () => {
  const ADMIN = ['can-i', 'shop/orders', 'dispatch/intake', 'DELETE', '/admin'];

  test.for([[[]], [WITH_BASELINE]])('have the grants of both, by the workloads %j', async ([more]) => {
    expect(await openCase('overlap').json(...ADMIN, ...WITH_WORKLOADS, ...more)).toMatchObject({
      allowed: true,
      grants: [{ name: 'whole' }],
    });
  });

  test.for([[[]], [WITH_BASELINE]])('are in doubt without them %j', async ([more]) => {
    const answer = await openCase('overlap').json(...ADMIN, ...more);
    expect(answer).toMatchObject({ allowed: false, outcome: 'unknown' });
    expect(answer.notes.join()).toMatch(/grant whole .* label "tier".*--workloads/);
  });

  test('have the grants of both in a log', async () => {
    const { calls } = await openCase('overlap').json('flows', 'log.jsonl');
    expect(calls).toMatchObject([{ request: 'DELETE /admin', grant: 'whole' }]);
  });

  test("void the one's routes by the other's whole port", async () => {
    const { json } = openCase('overlap');
    expect((await json('check')).findings).toEqual([]);
    expect((await json('check', ...WITH_WORKLOADS)).findings).toMatchObject([
      { reason: 'Shadowed', file: 'gitops/grants/bravo/routed.yaml' },
    ]);
  });
});

describe('a service that only allPods takes in', () => {
  test.for([[[]], [WITH_BASELINE]])("has its namespace's grants %j", async ([more]) => {
    const answer = await openCase('allpods').json('can-i', 'shop/orders', 'dispatch/intake', ...more);
    expect(answer).toMatchObject({ allowed: true, grants: [{ name: 'all' }] });
    expect(answer.notes.join()).toContain('does not list alpha/shop/dev/orders');
  });

  test('finds them in a list', async () => {
    const { grants } = await openCase('allpods').json('list', '--from', 'shop/orders');
    expect(grants).toMatchObject([{ name: 'all' }]);
  });
});

test('every command gives the same answer on a call', async () => {
  const CART = 'alpha/shop/dev/cart';
  const route = fc.record({
    method: fc.constantFrom('GET', 'GET', 'POST'),
    path: fc.constantFrom('/a', '/a/{id}', '/a/**', '/**'),
  });
  const terms = fc.record({
    subject: fc.constantFrom(ORDERS, ORDERS, ORDERS, CART),
    ports: fc.constantFrom([80], [80], [81], [80, 81]),
    http: fc.option(fc.array(route, { minLength: 1, maxLength: 2 }), { nil: undefined, freq: 3 }),
    expiresAt: fc.constantFrom(undefined, undefined, undefined, '2001-01-01'),
  });
  const asked = fc.record({
    method: fc.constantFrom('GET', 'GET', 'POST'),
    path: fc.constantFrom('/a', '/a', '/a/b', '/b', '/b/../a', '/a/%00', '/a/x%2Fy', '/a/b;c'),
  });
  const seen = { true: 0, false: 0 };

  const agree = async (all, { method, path }) => {
    const grants = all.map((each, index) => grant({ name: `grant-${index}`, ...each }));
    const line = `${method} ${path}`;
    const byHand = tcp(80, [{ method, path: path.replaceAll('.', '\\.') }]);
    const cwd = writeTree({
      ...Object.fromEntries(
        Object.entries(layOut(...ENVIRONMENTS, ...grants)).map(([file, each]) => [`gitops/${file}`, each]),
      ),
      'empty/grants/.gitkeep': '',
      'baseline.yaml': [closed(SHOP), closed(DISPATCH)],
      'by-hand.yaml': [egress({ toPorts: tcp(80) }), ingress({ toPorts: byHand })],
      'log.jsonl': logOf(request(pod(SHOP, 'orders'), pod(DISPATCH, 'intake'), 80, line)),
    });
    const run = async (...args) => (await servicegrant(args, { cwd })).stdout;
    const json = async (...args) => JSON.parse(await run(...args, ...JSON_FORMAT));
    const canI = (...more) => json('can-i', ORDERS, INTAKE, method, path, '--port', 80, ...more);
    writeTree({ 'rendered.yaml': `# By render\n${await run('render', 'gitops')}` }, cwd);
    const page = JSON.parse(/id="data">(.*?)<\/script>/.exec(await run('report', '--flows', 'log.jsonl'))[1]);

    const { allowed } = await canI();
    const answers = {
      withBaseline: (await canI(...WITH_BASELINE)).allowed,
      asRendered: (await canI(...WITH_BASELINE, '--policies', 'rendered.yaml', '--root', 'empty')).allowed,
      flows: (await json('flows', 'log.jsonl')).calls[0].grant !== null,
      diff: (await json('diff', 'gitops', 'empty', '--flows', 'log.jsonl')).broken.length === 1,
      report: page.flows.calls[0].grant !== undefined,
    };
    // A route can stand for such a request, so import and check speak of the same call.
    if (/^[/a-z]+$/.test(path)) {
      const imported = await servicegrant(['import', 'by-hand.yaml', '--root', '.', '--dry-run'], { cwd });
      answers.import = imported.status === 0 && imported.stdout === '';
      const { findings } = await json('check', '--policies', 'by-hand.yaml');
      answers.check = !findings.some(({ reason }) => reason === 'Ungoverned');
    }
    expect(answers).toEqual(Object.fromEntries(Object.keys(answers).map((command) => [command, allowed])));
    seen[allowed] += 1;
  };

  await fc.assert(fc.asyncProperty(fc.array(terms, { minLength: 1, maxLength: 3 }), asked, agree), {
    seed: 20270301,
    numRuns: 60,
  });
  expect(Math.min(seen.true, seen.false)).toBeGreaterThan(15);
});
