import { describe, expect, test } from 'vitest';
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
import { temporaryDirectory, writeRepository } from '../support/files.js';
import { createRepository, under } from '../support/git.js';
import { EXAMPLE } from '../support/paths.js';
import { CONTROL, HOSTILE } from './hostile.js';

const getting = (paths, fields) => grant({ http: paths.map((path) => ({ method: 'GET', path })), ...fields });
const whole = (fields) => grant({ name: 'whole', http: undefined, ...fields });
const NOTHING = { gained: [], lost: [], changed: [] };

async function diff(base, head, format) {
  const roots = [base, head].map((side) => writeRepository(Array.isArray(side) ? layOut(...side) : side));
  const result = await servicegrant(['diff', ...roots, '--format', format, '--now', '2027-01-01']);
  expect(result.status).toBe(0);
  return result;
}

const diffOf = async (base, head) => JSON.parse((await diff(base, head, 'json')).stdout);

describe.concurrent('diff', () => {
  test.each([
    [
      'a rename and a reorder',
      [getting(['/a', '/b/{id}'], { ports: [1, 2] })],
      [getting(['/b/{key}', '/a'], { name: 'b', ports: [2, 1] })],
    ],
    ['a route under another', [getting(['/a/**'])], [getting(['/a/**', '/a/{id}'])]],
    [
      'a subtree in pieces',
      [getting(['/a/**'])],
      [getting(['/a', '/a/']), getting(['/a/{x}/**'], { name: 'b' })],
    ],
    ['routes beside a whole port', [whole()], [whole(), grant({ expiresAt: '2028-01-01' })]],
    ['a grant that is refused', [], [grant({ expiresAt: '2026-01-01' })]],
    [
      'a renewal that another grant outlives',
      [whole(), grant({ expiresAt: '2028-01-01' })],
      [whole(), grant()],
    ],
  ])('finds nothing in %s', async (_, base, head) => {
    expect(await diffOf(base, head)).toMatchObject({ ...NOTHING, isolated: [], opened: [] });
  });

  test('finds the one path by which two spellings differ', async () => {
    expect(await diffOf([getting(['/a', '/a/{x}/**'])], [getting(['/a/**'])])).toMatchObject({
      ...NOTHING,
      gained: [
        {
          subject: ORDERS,
          target: INTAKE,
          ports: [8080],
          route: { path: '/a/**' },
          except: [{ path: '/a' }, { path: '/a/{x}/**' }],
        },
      ],
    });
  });

  test('takes a whole port for more than any routes, and names only the new ports', async () => {
    const { gained } = await diffOf(
      [whole({ ports: [1] }), getting(['/**'])],
      [whole({ ports: [1, 2, 3, 8080] })],
    );
    expect(gained).toMatchObject([
      { ports: [2, 3], route: null, except: [] },
      { ports: [8080], route: null, except: [{ path: '/**' }] },
    ]);
  });

  test("loses one caller's access alone when its grant is deleted", async () => {
    const cart = grant({ name: 'cart', subject: 'alpha/shop/dev/cart' });
    expect(await diffOf([grant(), cart], [cart])).toMatchObject({
      ...NOTHING,
      lost: [{ subject: ORDERS, otherSide: null }],
    });
  });

  const environments = (tier) => [environment('alpha/shop/dev'), environment('bravo/dispatch/dev', { tier })];
  test.each([
    ['PortDenied', [], [ceiling({ allowedPorts: [1] })]],
    ['RegulatedTier', environments('standard'), environments('pci')],
  ])('shows a revocation by %s', async (reason, base, head) => {
    expect((await diff([grant(), ...base], [grant(), ...head], 'text')).stdout).toContain(
      `- 8080/TCP POST /shipments  [orders-to-intake: now refused (${reason})]`,
    );
  });

  test.each([
    [{ namespace: '{team}-{stage}' }, 'alpha-dev/app=orders'],
    [{ serviceLabel: 'name' }, 'alpha-shop-dev/name=orders'],
  ])('moves access with the settings %j', async (fields, pods) => {
    const { stdout } = await diff([grant()], [grant(), settings(fields)], 'text');
    expect(stdout).toContain(`settings changed, pods ${pods}`);
    expect(stdout).toContain('1 gained, 1 lost');
  });

  test('shows a renewal and dropped authentication', async () => {
    const sides = [[grant({ expiresAt: '2027-03-01', authentication: { mode: 'required' } })], [grant()]];
    expect(await diffOf(...sides)).toMatchObject({
      ...NOTHING,
      changed: [
        {
          before: { expiresAt: '2027-03-01T00:00:00Z', authentication: true },
          after: { expiresAt: null, authentication: false },
        },
      ],
    });
    expect((await diff(...sides, 'markdown')).stdout).toContain(
      `| \`${ORDERS}\` | \`${INTAKE}\` | 8080/TCP | \`POST /shipments\` | \`orders-to-intake\` | expiry extended from 2027-03-01 to never, authentication dropped |`,
    );
  });

  test('counts a misplaced grant, and names an unreadable file as plain text', async () => {
    const head = { 'grants/alpha/a.yaml': grant(), [`grants/${HOSTILE.replaceAll('/', '')}.yaml`]: 'a: [' };
    const { stdout, stderr } = await diff([], head, 'markdown');
    expect(stdout).toContain('1 gained');
    expect(stdout).toMatch(/^\*\*Not counted:\*\* [a-z ]+`grants[^`|\n]+`\.$/m);
    expect(stderr).toMatch(/Unreadable[^]*WrongDirectory/);
    expect(stdout + stderr).not.toMatch(CONTROL);
  });

  test('fits a comment, gains first, and says what was cut', async () => {
    const paths = Array.from({ length: 64 }, (_, index) => `/items/${index}`);
    const many = (port) =>
      Array.from({ length: 5 }, (_, index) => getting(paths, { name: `g${index}`, ports: [port + index] }));
    const { stdout } = await diff(many(100), many(200), 'markdown');
    expect(stdout.length).toBeLessThan(65_536);
    const cut = Number(/\*\*(\d+) lost rows cut\*\*/.exec(stdout)[1]);
    expect(stdout.match(/new grant|grant edited/g)).toHaveLength(640 - cut);
    expect(stdout).not.toContain('gained rows cut');
  });

  test('takes a git revision for either side', async () => {
    const { directory, commit, first } = await createRepository(under('gitops', layOut(grant())));
    await commit(under('gitops', layOut(grant({ ports: [9090] }))));
    for (const head of ['gitops', 'HEAD']) {
      const { stdout } = await servicegrant(['diff', first, head, '--format', 'json'], { cwd: directory });
      expect(JSON.parse(stdout)).toMatchObject({ gained: [{ ports: [9090] }], lost: [{ ports: [8080] }] });
    }
  });

  test('exits with 2 where there is no gitops directory', async () => {
    expect(await servicegrant(['diff', temporaryDirectory(), EXAMPLE])).toMatchObject({
      status: 2,
      stdout: '',
    });
  });
});

const SERVICES = { orders: {}, any: { allPods: true }, edge: { entity: 'ingress' } };
const catalog = ({ services, owner = 'bravo', tier, references } = {}) => [
  settings({ catalog: true, references }),
  entry('shop', 'alpha/shop/dev', { services: { ...SERVICES, ...services } }),
  entry('dispatch', `${owner}/dispatch/dev`, { services: { intake: {} }, tier }),
];

describe.concurrent('diff with a catalog', () => {
  const from = (name, fields) => grant({ name, subject: `alpha/shop/dev/${name}`, ...fields });

  test('shows what a wider selector opens, and loses nothing', async () => {
    const sides = [
      [grant(), ...catalog()],
      [grant(), ...catalog({ services: { orders: { allPods: true } } })],
    ];
    expect(await diffOf(...sides)).toMatchObject({
      ...NOTHING,
      gained: [{ subjectPods: { namespace: 'shop' }, catalogChanged: true }],
    });
    expect((await diff(...sides, 'text')).stdout).toMatch(
      /catalog changed, pods shop\/\* .*from every pod in shop/,
    );
  });

  test('says that the catalog lifted a refusal', async () => {
    const { stdout } = await diff([grant(), ...catalog({ tier: 'pci' })], [grant(), ...catalog()], 'text');
    expect(stdout).toContain('was refused (RegulatedTier), catalog changed');
  });

  test('shows the same pods and access, under another team, as a change of owner', async () => {
    const target = 'delta/dispatch/dev/intake';
    const sides = [
      [grant(), ...catalog()],
      [grant({ target }), ...catalog({ owner: 'delta' })],
    ];
    expect(await diffOf(...sides)).toMatchObject({
      ...NOTHING,
      changed: [{ before: { target: INTAKE }, after: { target }, catalogChanged: true }],
    });
    expect((await diff(...sides, 'markdown')).stdout).toContain(
      'owner of the callee changed from bravo/dispatch/dev to delta/dispatch/dev',
    );
  });

  const soon = { expiresAt: '2027-02-01' };
  test.each([
    ['a grant that a whole namespace still covers', [from('any'), from('orders')], [from('any')], {}],
    [
      'a grant that it covers in part',
      [from('any'), whole()],
      [from('any')],
      { lost: [{ route: null, except: [{ path: '/shipments' }] }] },
    ],
    [
      'a grant that it covers for less long',
      [from('any', soon), from('orders')],
      [from('any', soon)],
      { changed: [{ subject: ORDERS, after: { grant: 'any' } }] },
    ],
    [
      'a renewal of both, once for each',
      [from('any', soon), from('orders', soon)],
      [from('any'), from('orders')],
      { changed: [{ subject: 'alpha/shop/dev/any' }, { subject: ORDERS }] },
    ],
    ['a namespace narrowed to one service', [from('any')], [from('orders')], { lost: [{ grant: 'any' }] }],
    [
      'the Gateway, which is none of its pods',
      [from('any'), from('edge')],
      [from('any')],
      { lost: [{ subjectPods: { entity: 'ingress' } }] },
    ],
  ])('%s', async (_, base, head, expected) => {
    expect(await diffOf([...base, ...catalog()], [...head, ...catalog()])).toMatchObject({
      ...NOTHING,
      ...expected,
    });
  });
});

describe.concurrent('diff of references', () => {
  function referring(names, fields) {
    const document = grant(fields);
    const to = names.map((name) => ({ group: '', kind: 'Service', name }));
    document.spec.capability = {
      references: { from: [{ group: 'gateway.networking.k8s.io', kind: 'HTTPRoute' }], to },
    };
    return document;
  }
  const on = catalog({ references: {} });
  const sides = [
    [referring(['a', 'b'], { expiresAt: '2027-02-01' }), ...on],
    [referring(['b', 'c']), ...on],
  ];

  test('keeps them out of the released lists in JSON', async () => {
    expect(await diffOf(...sides)).toMatchObject({
      ...NOTHING,
      references: {
        gained: [
          { from: { kind: 'HTTPRoute', namespace: 'shop' }, to: { name: 'c', namespace: 'dispatch' } },
        ],
        lost: [{ to: { name: 'a' }, otherSide: 'Accepted' }],
        changed: [
          { to: { name: 'b' }, before: { expiresAt: '2027-02-01T00:00:00Z' }, after: { expiresAt: null } },
        ],
      },
    });
  });

  test.each(['text', 'markdown'])('shows them in %s', async (format) => {
    const { stdout } = await diff(...sides, format);
    expect(stdout).toContain('1 gained, 1 lost, 1 changed');
    expect(stdout).toMatch(/in shop to Service\/c[^]*Service\/a[^]*Service\/b.*expiry extended/);
  });

  test('loses none that another service of the namespace still has', async () => {
    const other = referring(['a'], { name: 'other', subject: 'alpha/shop/dev/edge' });
    expect((await diffOf([referring(['a']), other, ...on], [other, ...on])).references).toEqual(NOTHING);
  });
});
