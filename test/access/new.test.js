import { readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { servicegrant } from '../support/command.js';
import { ceiling, environment, grant, INTAKE, layOut, ORDERS, settings } from '../support/documents.js';
import { parseStream, temporaryDirectory, writeRepository } from '../support/files.js';
import { CATALOG, REFERENCES } from './catalogued.js';
import { HOSTILE } from './hostile.js';

const FILE = 'grants/bravo/orders-to-intake.yaml';
const NOW = ['--now', '2027-01-01'];
const consumer = environment('alpha/shop/dev', { services: ['orders'] });
const producer = (fields) => environment('bravo/dispatch/dev', { services: ['intake'], ...fields });

const create = (cwd, ...args) =>
  servicegrant(['new', ORDERS, INTAKE, '--port', '8080', ...args, ...NOW], { cwd });
const read = (root) => readFileSync(join(root, FILE), 'utf8');

async function expectRefusal(files, args, status, text) {
  const root = writeRepository(files);
  const before = readdirSync(root, { recursive: true });
  expect(await create(root, ...args)).toEqual({ status, stdout: '', stderr: expect.stringContaining(text) });
  expect(readdirSync(root, { recursive: true })).toEqual(before);
  return root;
}

describe.concurrent('new', () => {
  test('writes a grant that passes the gate, and prints the dependency line', async () => {
    const root = writeRepository(
      layOut(settings({ apiGroup: 'example.com' }), {
        ...ceiling({ maxLifetimeDays: 90 }),
        apiVersion: 'example.com/v1beta1',
      }),
    );
    const routes = ['--route', 'post /shipments', '--route', 'GET /shipments/{id}'];
    expect(
      await create(root, '--port', '81,8080', ...routes, '--expires', '90d', '--reason', 'Checkout'),
    ).toEqual({
      status: 0,
      stdout: '- { team: bravo, product: dispatch, stage: dev, service: intake }\n',
      stderr: expect.stringContaining(FILE),
    });
    expect(read(root)).toBe(`apiVersion: example.com/v1beta1
kind: ServiceGrant
metadata:
  name: orders-to-intake
spec:
  target: { team: bravo, product: dispatch, stage: dev, service: intake }
  subject: { team: alpha, product: shop, stage: dev, service: orders }
  capability:
    network:
      ports: [8080, 81]
      http:
        - { method: POST, path: /shipments }
        - { method: GET, path: "/shipments/{id}" }
  expiresAt: "2027-04-01T00:00:00Z"
  reason: Checkout
`);
    expect((await servicegrant(['check', root, '--strict', ...NOW])).status).toBe(0);
  });

  test.each([HOSTILE, 'no', 'a\n---\nports: [ 1 ]', 'a\nexpiresAt: 2000-01-01', 'http: []\nb'])(
    'keeps the reason %j as text',
    async (reason) => {
      const root = writeRepository({});
      await create(root, '--reason', reason);
      expect(parseStream(read(root))).toEqual([grant({ http: undefined, reason })]);
    },
  );

  test('shortens a long name, and quotes a stage that YAML 1.1 would misread', async () => {
    const cwd = writeRepository({});
    await servicegrant(['new', `a/b/no/${'c'.repeat(63)}`, INTAKE, '--port', '1'], { cwd });
    expect((await servicegrant(['check'], { cwd })).stdout).toContain('1 grant: 0 errors');
  });

  test.each([
    ['PortDenied', [ceiling({ allowedPorts: [1] })], []],
    ['LifetimeExceeded', [ceiling({ maxLifetimeDays: 30 })], ['--expires', '31d']],
    ['RegulatedTier', [consumer, producer({ tier: 'pci' })], []],
    ['EnvironmentNotFound', [consumer], []],
    ['did you mean intakes', [consumer, producer({ services: ['intakes'] })], []],
    ['Expired', [], ['--expires', '2026-01-01']],
  ])('writes nothing on %s', (text, documents, args) => expectRefusal(layOut(...documents), args, 1, text));

  test('never overwrites a file, or a name in another file', async () => {
    expect(read(await expectRefusal({ [FILE]: '# mine' }, [], 1, 'exists'))).toBe('# mine');
    await expectRefusal({ 'grants/charlie/x.yaml': grant() }, [], 1, 'grants/charlie/x.yaml');
    const other = grant({ name: 'mine', subject: 'a/b/dev/c' });
    await expectRefusal({ 'grants/bravo/x.yaml': other }, ['--name', 'mine'], 1, 'grants/bravo/x.yaml');
  });

  test('names a second stage apart, and writes neither call twice', async () => {
    const cwd = writeRepository({});
    const inProd = ['new', 'alpha-shop-prod/orders', 'bravo/dispatch/prod/intake', '--port', '8080'];
    await create(cwd);
    expect((await servicegrant(inProd, { cwd })).stderr).toContain('orders-to-intake-prod.yaml');
    for (const again of [await create(cwd), await servicegrant(inProd, { cwd })])
      expect(again).toMatchObject({ status: 1, stderr: expect.stringContaining('already has a grant') });
    expect(readdirSync(join(cwd, 'grants/bravo'))).toHaveLength(2);
  });

  test('names no environment file where there is none', async () => {
    for (const [files, caller] of [
      [{}, ORDERS],
      [CATALOG, 'shop/orders'],
    ]) {
      const cwd = writeRepository(files);
      const { status, stderr } = await servicegrant(['new', caller, INTAKE, '--port', '1'], { cwd });
      expect(status).toBe(0);
      expect(stderr).toContain('servicegrant check');
      expect(stderr).not.toMatch(/environments\/|dependencies/);
    }
  });

  test('writes references, with no port', async () => {
    const cwd = writeRepository(CATALOG);
    const from = ['--reference-from', 'HTTPRoute', '--reference-from', 'Release.example.com'];
    const args = ['new', 'shop/orders', 'parcels/intake', ...from];
    expect((await servicegrant(args, { cwd })).stderr).toContain('--reference-to');
    expect((await servicegrant([...args, '--reference-to', 'Service'], { cwd })).status).toBe(2);
    expect(await servicegrant([...args, '--reference-to', 'Service/intake'], { cwd })).toEqual({
      status: 0,
      stdout: '',
      stderr: expect.stringContaining('opens no port'),
    });
    expect(parseStream(read(cwd))[0].spec.capability).toEqual({
      references: { ...REFERENCES, from: [...REFERENCES.from, { group: 'example.com', kind: 'Release' }] },
    });
    expect((await servicegrant(['new', ORDERS, INTAKE], { cwd })).status).toBe(2);
  });

  test('writes nothing through a link', async () => {
    const [root, elsewhere] = [writeRepository({}), temporaryDirectory()];
    symlinkSync(elsewhere, join(root, 'grants/bravo'));
    expect((await create(root)).status).toBe(1);
    expect(readdirSync(elsewhere)).toEqual([]);
  });

  test('says what is left to do, and what is probably unintended', async () => {
    const { status, stderr } = await create(
      writeRepository({
        ...layOut(settings({ environments: { requireDependency: true } }), consumer, producer()),
        'grants/bravo/kustomization.yaml': 'resources: []',
      }),
      ...['--port', '443', '--route', 'GET /'],
    );
    expect(status).toBe(0);
    expect(stderr).toMatch(/HttpOnTlsPort[^]*kustomization.yaml[^]*until the dependency is declared/);
    expect(
      (await create(writeRepository(layOut(grant({ name: 'narrow' }))), '--name', 'wide')).stderr,
    ).toContain('Shadowed');
  });

  test.each([
    [['--port', '8080-8090'], '1 to 65535'],
    [['--route', '/x'], "'POST /shipments'"],
    [['--route', '* /x'], 'GET, HEAD'],
    [['--route', 'GET /users/:id'], '/users/{id}'],
    [['--route', 'GET /api/*'], '/**'],
    [['--route', `GET /{id}/${'a'.repeat(85)}`], 'too long for Envoy'],
    [['--expires', '1d', '--expires', '900d'], 'only once'],
    [['--route', 'GET /', '--protocol', 'udp'], 'need TCP'],
    [['--expires', '2027-02-30'], '2030-03-01'],
    [['--expires', ''], '30d'],
    [['--name', '../x'], 'lower-case letters'],
  ])('gives the right form for %j', (args, form) => expectRefusal({}, args, 2, form));
});
