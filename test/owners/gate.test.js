import { describe, expect, test } from 'vitest';
import { check } from '../gate/check.js';
import { approval, ceiling, entry, environment, INTAKE, settings } from '../support/documents.js';
import {
  DISPATCH,
  GRANT,
  kustomization,
  moving,
  platform,
  regulated,
  RENAMED,
  SHOP,
  shipping,
  shop,
  timed,
} from './repository.js';

const change = (base, head) => check(platform(...head), { base: platform(...base), args: ['--strict'] });
const errorsOf = ({ summary }) => summary.filter((line) => line.startsWith('error'));
const required = ceiling({ requireApproval: true });
const approving = (fields) => shipping({ approvals: [approval(fields)] });

describe('one change cannot both approve a call and use it', () => {
  const toVault = { target: 'delta/cards/dev/api' };
  const vault = (spec) => entry('vault', 'delta/cards/dev', { services: { api: {} }, ...spec });

  test.for([
    ['a new approval', 'RegulatedTier', [regulated()], [regulated(approval())], timed()],
    [
      "the caller's approval",
      'RegulatedTier',
      [shop({ tier: 'pci' })],
      [shop({ tier: 'pci', approvals: [approval()] })],
      timed(),
    ],
    [
      'a new port',
      'RegulatedTier',
      [regulated(approval()), timed()],
      [regulated(approval({ ports: [1, 8080] }))],
      timed({ ports: [1, 8080] }),
    ],
    [
      'a later end',
      'RegulatedTier',
      [regulated(approval()), timed()],
      [regulated(approval({ until: '2028-01-01' }))],
      timed({ expiresAt: '2028-01-01' }),
    ],
    ['a new tier', 'RegulatedTier', [], [regulated(approval())], timed()],
    ['a dropped tier', 'RegulatedTier', [regulated()], [shipping()], timed()],
    [
      'a new entry',
      'RegulatedTier',
      [],
      [vault({ tier: 'pci', approvals: [approval(toVault)] })],
      timed(toVault),
    ],
    ['a standing ceiling', 'NotApproved', [required], [required, approving()], timed()],
    ['a new ceiling', 'NotApproved', [], [required, approving()], timed()],
    ['a dropped ceiling', 'NotApproved', [required], [], timed()],
    [
      'a new entry under a ceiling',
      'NotApproved',
      [required],
      [required, vault({ approvals: [approval(toVault)] })],
      timed(toVault),
    ],
  ])('%s: %s, and it passes as two changes', async ([, reason, base, approved, use]) => {
    const atOnce = await change(base, [...approved, use]);
    expect(atOnce.status).toBe(1);
    expect(atOnce.findings).toMatchObject([
      { reason, severity: 'error', message: expect.stringContaining('merge first') },
    ]);

    const between = [...approved, ...base.filter(({ kind }) => kind === 'ServiceGrant')];
    expect(await change(base, between)).toMatchObject({ status: 0, summary: [] });
    expect(await change(between, [...approved, use])).toMatchObject({ status: 0, summary: [] });
  });

  test("nor can it give a caller the name that another's approval has", async () => {
    const approved = regulated(approval({ subject: 'gone/shop/dev/orders' }));
    const result = await change([approved], [approved, shop({ former: 'gone/shop/dev' }), timed()]);
    expect(errorsOf(result)).toEqual([`error RegulatedTier ${GRANT}`]);
  });

  test('nor can it revive a refused grant by an edit and an approval', async () => {
    const result = await change(
      [regulated(), timed({ expiresAt: '2020-01-01' })],
      [regulated(approval()), timed()],
    );
    expect(errorsOf(result)).toEqual([`error RegulatedTier ${GRANT}`]);
  });
});

test.for([
  ['removing an approval', [regulated(approval())], [regulated()], 'catalog/shipping.yaml'],
  [
    'shortening one',
    [regulated(approval())],
    [regulated(approval({ until: '2027-02-01' }))],
    'catalog/shipping.yaml',
  ],
  ['removing one under a ceiling', [required, approving()], [required], 'catalog/shipping.yaml'],
  ['requiring one', [], [required], 'ceilings/limits.yaml'],
  ['denying a service', [], [ceiling({ deniedServices: [INTAKE] })], 'ceilings/limits.yaml'],
])('%s warns of the grant that it withdraws, and passes --strict', async ([, base, head, file]) => {
  const { status, findings } = await change([...base, timed()], [...head, timed()]);
  expect(findings[0]).toMatchObject({
    reason: 'Withdraws',
    severity: 'warning',
    file,
    message: expect.stringContaining('orders-to-intake'),
  });
  expect(status).toBe(0);
});

test('a malformed approval is an error at its field', async () => {
  const { status, findings } = await change([], [regulated(approval(), approval({ until: undefined }))]);
  expect(findings).toMatchObject([
    { reason: 'InvalidSpec', file: 'catalog/shipping.yaml', path: 'spec.approvals[1].until' },
  ]);
  expect(status).toBe(1);
});

describe('a grant under a former name', () => {
  const routes = [
    { method: 'POST', path: '/shipments' },
    { method: 'GET', path: '/status' },
  ];
  const old = (fields) => timed({ ports: [8080, 9090], http: routes, ...fields });
  const edit = (fields) => change([moving(), old()], [moving(), old(fields)]);

  test('never fails --strict by itself', async () => {
    expect(await check(platform(moving(), timed()), { args: ['--strict'] })).toMatchObject({
      status: 0,
      findings: [
        {
          reason: 'FormerOwner',
          severity: 'warning',
          file: GRANT,
          path: 'spec.target',
          message: expect.stringContaining(RENAMED),
        },
      ],
    });
  });

  test.for([
    ['left alone', {}],
    ['given a reason', { reason: 'Shipments' }],
    ['given fewer ports', { ports: [8080] }],
    ['given fewer routes', { http: routes.slice(1) }],
    ['shortened', { expiresAt: '2027-05-01' }],
  ])('may be %s', async ([, fields]) => {
    expect(await edit(fields)).toMatchObject({ status: 0, summary: [`warning FormerOwner ${GRANT}`] });
  });

  test.for([
    ['another port', { ports: [8080, 22] }],
    ['another route', { http: [...routes, { method: 'GET', path: '/admin' }] }],
    ['the whole port', { http: undefined }],
    ['another caller', { subject: `${SHOP}/cart` }],
    ['another service', { target: `${DISPATCH}/tracking` }],
    ['a later end', { expiresAt: '2027-06-02' }],
    ['no end', { expiresAt: undefined }],
  ])('may not get %s', async ([, fields]) => {
    const result = await edit(fields);
    expect([result.status, errorsOf(result)]).toEqual([1, [`error FormerOwner ${GRANT}`]]);
  });

  test.for([
    ['as target', [moving()], [moving()]],
    ['as subject', [shop({ former: SHOP }, 'golf/shop/dev')], [shop({ former: SHOP }, 'golf/shop/dev')]],
    ['in the change that makes it former', [], [moving()]],
  ])('may not be new, %s', async ([, base, head]) => {
    const result = await change(base, [...head, timed()]);
    expect([result.status, errorsOf(result)]).toEqual([1, [`error FormerOwner ${GRANT}`]]);
  });

  test('may not be put in force by narrowing it under a ceiling', async () => {
    const limit = ceiling({ allowedPorts: [8080] });
    const result = await change([moving(), limit, old()], [moving(), limit, old({ ports: [8080] })]);
    expect([result.status, errorsOf(result)]).toEqual([1, [`error FormerOwner ${GRANT}`]]);
  });

  test('may not be put in force by a kustomization', async () => {
    const listing = (...names) => ({
      ...platform(moving(), old()),
      'grants/bravo/kustomization.yaml': kustomization(...names),
    });
    const result = await check(listing('orders-to-intake.yaml'), { base: listing() });
    expect([result.status, errorsOf(result)]).toEqual([1, [`error FormerOwner ${GRANT}`]]);
  });

  test('may be deleted', async () => {
    const { status, summary } = await change([moving(), timed()], [moving()]);
    expect([status, summary.filter((line) => !line.includes('Opens'))]).toEqual([0, []]);
  });
});

describe('the steps of a move', () => {
  const renamed = timed({ target: `${RENAMED}/intake` });
  const done = shipping({}, RENAMED);
  const states = [[timed()], [moving(), timed()], [moving(), renamed], [done, renamed]];

  test.for([1, 2, 3])('step %i passes --strict', async (step) => {
    expect(await change(states[step - 1], states[step])).toMatchObject({
      status: 0,
      summary: step === 1 ? [`warning FormerOwner ${GRANT}`] : [],
    });
  });

  test.for([
    [0, 2, 'NamespaceConflict'],
    [1, 3, 'FormerOwner'],
    [0, 3, 'NamespaceConflict'],
  ])('from step %i straight to step %i fails: %s', async ([from, to, reason]) => {
    const result = await change(states[from], states[to]);
    expect([result.status, errorsOf(result)]).toEqual([1, [expect.stringContaining(reason)]]);
  });

  test.for([
    ['has expired', { expiresAt: '2020-01-01' }],
    ['is over a ceiling', { ports: [22] }],
  ])('the second step does not answer for a grant that %s', async ([, fields]) => {
    const others = [moving(), ceiling({ allowedPorts: [8080] })];
    const after = timed({ target: `${RENAMED}/intake`, ...fields });
    expect(await change([...others, timed(fields)], [...others, after])).toMatchObject({ status: 0 });
  });

  test('one party may take its new name before the other', async () => {
    const both = [moving(), shop({ former: SHOP }, 'golf/shop/dev')];
    expect(await change([...both, timed()], [...both, renamed])).toMatchObject({ status: 0 });
  });

  test.for([
    [
      'only the former stage',
      { stages: ['dev'] },
      'bravo/dispatch/live',
      ['warning FormerOwner catalog/shipping.yaml'],
    ],
    ['the former team in another stage', { teams: ['bravo'], stages: ['prod'] }, RENAMED, []],
  ])('the last step, under a ceiling for %s', async ([, appliesTo, owner, summary]) => {
    const limit = ceiling({ appliesTo, requireHttp: true });
    expect(
      await change([limit, shipping({ former: DISPATCH }, owner)], [limit, shipping({}, owner)]),
    ).toMatchObject({ status: summary.length, summary });
  });

  test('the first step may be taken back', async () => {
    expect(await change(states[1], states[0])).toMatchObject({ status: 0, summary: [] });
  });

  test("the former team's directory cannot hold a grant under the new name", async () => {
    const { status, findings } = await check(
      { ...platform(moving()), [GRANT]: renamed },
      { base: platform(moving()) },
    );
    expect([status, findings]).toMatchObject([
      1,
      [{ severity: 'error', message: expect.stringContaining('grants/delta/') }],
    ]);
  });

  const consumer = [
    settings({ catalog: true, environments: {} }),
    environment(SHOP, { dependencies: [INTAKE] }),
  ];
  test.for([
    ['a grant', [timed()], GRANT],
    ['an approval', [shop({ approvals: [approval()] })], 'catalog/shop.yaml'],
    ['a dependency', [...consumer, renamed], 'environments/alpha/shop/dev.yaml'],
    ['deniedTeams', [ceiling({ deniedTeams: ['bravo'] })], 'ceilings/limits.yaml'],
    ['deniedServices', [ceiling({ deniedServices: [INTAKE] })], 'ceilings/limits.yaml'],
    ['appliesTo', [ceiling({ appliesTo: { teams: ['bravo'] }, requireHttp: true })], 'ceilings/limits.yaml'],
  ])('the former labels stay while %s has that name', async ([, users, file]) => {
    const { status, findings } = await change([moving(), ...users], [done, ...users]);
    expect(findings).toContainEqual(
      expect.objectContaining({
        reason: 'FormerOwner',
        severity: 'error',
        file: 'catalog/shipping.yaml',
        message: expect.stringContaining(file),
      }),
    );
    expect(status).toBe(1);
  });

  test('they stay until a ceiling has merged with the new name, and may go then', async () => {
    const [old, both] = [['bravo'], ['bravo', 'delta']].map((deniedTeams) => ceiling({ deniedTeams }));
    expect(errorsOf(await change([moving(), old], [done, both]))).toEqual([
      'error FormerOwner catalog/shipping.yaml',
    ]);
    expect(await change([moving(), both], [done, both])).toMatchObject({ status: 0, summary: [] });
  });

  test('a second move cannot replace former labels that are in use', async () => {
    const again = shipping({ former: RENAMED }, 'echo/dispatch/dev');
    expect(errorsOf(await change(states[1], [again, timed()]))).toContain(
      'error FormerOwner catalog/shipping.yaml',
    );
  });

  test('a new entry cannot take a name that is still a former one', async () => {
    const result = await change(states[1], [
      ...states[1],
      entry('other', DISPATCH, { services: { intake: {} } }),
    ]);
    expect([result.status, errorsOf(result)]).toEqual([1, ['error NamespaceConflict catalog/shipping.yaml']]);
  });
});

test('a malformed approval that the base has does not hold up the removal of another', async () => {
  const malformed = approval({ until: 'soon' });
  expect(await change([regulated(approval(), malformed)], [regulated(malformed)])).toMatchObject({
    status: 0,
  });
});

test.for([
  [{ until: '2020-01-01' }, 'Expired'],
  [{ subject: `${SHOP}/order` }, 'UnknownService'],
  [{ target: `${SHOP}/cart` }, 'InvalidSpec'],
])('an approval with %j approves nothing, and gets a warning', async ([fields, reason]) => {
  expect(await change([], [approving(fields)])).toMatchObject({
    status: 0,
    summary: [`warning ${reason} catalog/shipping.yaml`],
  });
});
