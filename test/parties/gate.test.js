import { describe, expect, test } from 'vitest';
import { check, dispatch, shop } from '../gate/check.js';
import { servicegrant } from '../support/command.js';
import { ceiling, entry, environment, grant, layOut, settings } from '../support/documents.js';
import { writeRepository, yamlOf } from '../support/files.js';

const GRANT = 'grants/bravo/orders-to-intake.yaml';
const ON = settings({ catalog: true });
const caller = entry('shop', 'alpha/shop/dev', { services: { orders: {} } });
const callee = (spec, id = 'bravo/dispatch/dev') =>
  entry('shipping', id, { services: { intake: {} }, ...spec });
const summaryOf = async (files, options) => (await check(files, options)).summary;

describe('an entry', () => {
  test.for([
    [{ services: { intake: { podLabels: {} } } }, 'spec.services.intake.podLabels'],
    [{ services: { intake: { podLabels: { app: 'a' }, allPods: true } } }, 'spec.services.intake'],
    [{ services: { intake: { podLabels: { 'pod-template-hash': 'a' } } } }, 'spec.services.intake.podLabels'],
    [
      { services: { intake: { podLabels: { 'io.kubernetes.pod.namespace': 'a' } } } },
      'spec.services.intake.podLabels',
    ],
    [{ services: { intake: { podlabels: { app: 'a' } } } }, 'spec.services.intake.podlabels'],
    [{ services: { intake: { allPods: false } } }, 'spec.services.intake.allPods'],
    [{ services: { intake: null } }, 'spec.services.intake'],
    [{ services: { Intake: {} } }, 'spec.services.Intake'],
    [{ teir: 'pci' }, 'spec.teir'],
    [{ tier: null }, 'spec.tier'],
  ])('with %j is invalid, and refuses only its own grants', async ([spec, path]) => {
    const other = grant({ name: 'other', target: 'charlie/billing/dev/api' });
    const billing = entry('billing', 'charlie/billing/dev', { services: { api: {} } });
    const { findings, summary } = await check(layOut(ON, caller, callee(spec), billing, grant(), other));
    expect(summary).toEqual([
      'error InvalidSpec catalog/shipping.yaml',
      `error EnvironmentNotFound ${GRANT}`,
    ]);
    expect(findings[0].path).toBe(path);
  });

  test.for([[[]], [[caller]]])(
    "that is not YAML does not leave its party to the environment's namespace: %#",
    async ([others]) => {
      const files = {
        ...layOut(ON, shop(), dispatch(), grant()),
        'catalog/shipping.yaml': `${yamlOf(...others, callee())}kind: Again\n`,
      };
      const root = writeRepository(files);
      expect(await servicegrant(['render', root, '--root', root])).toMatchObject({ status: 1, stdout: '' });
    },
  );

  test('is an error while the catalog is off, and other files there are not', async () => {
    const others = { 'catalog/a.yaml': 'kind: Component', 'catalog/b.yaml': '{{ not yaml' };
    expect(await summaryOf({ ...layOut(caller), ...others })).toEqual([
      'error InvalidSpec catalog/shop.yaml',
    ]);
    expect(await summaryOf({ ...layOut(ON), ...others })).toEqual([
      'error UnexpectedFile catalog/a.yaml',
      'error Unreadable catalog/b.yaml',
    ]);
  });
});

test('one fault in the settings is the only finding', async () => {
  const faulty = settings({ catalog: true, acceptedWarnings: [{ reason: 'WrongPort' }] });
  expect(await summaryOf(layOut(faulty, caller, callee(), grant()))).toEqual([
    'error InvalidSpec servicegrant.yaml',
  ]);
});

test('render says when it leaves out the settings beside a grant', async () => {
  const root = writeRepository(layOut(ON, caller, callee(), grant()));
  for (const path of [root, `${root}/${GRANT}`])
    expect((await servicegrant(['render', path])).stderr).toContain(`--root ${root}`);
  expect((await servicegrant(['render', root, '--root', root])).stderr).toBe('');
});

describe('under --base', () => {
  test('one change may turn the catalog on and bring its entries', async () => {
    expect(await summaryOf(layOut(ON, caller, callee(), grant()), { base: {} })).toEqual([]);
  });

  test.for([
    ['take a namespace', callee({}, 'charlie/billing/dev'), 'NamespaceConflict'],
    ['lower a tier', callee({ tier: 'pci' }), 'RegulatedTier'],
  ])('a change cannot %s and use it', async ([, before, reason]) => {
    const base = layOut(ON, caller, before);
    expect(await summaryOf(layOut(ON, caller, callee(), grant()), { base })).toEqual([
      `error ${reason} ${GRANT}`,
    ]);
  });

  test('turning the catalog on or off answers for the grants and entries that it strands', async () => {
    expect(await summaryOf(layOut(ON, grant()), { base: layOut(grant()) })).toEqual(
      ['error EnvironmentNotFound', 'warning Opens', 'error EnvironmentNotFound'].map(
        (each) => `${each} ${GRANT}`,
      ),
    );
    expect(await summaryOf(layOut(caller), { base: layOut(ON, caller) })).toEqual([
      'error InvalidSpec catalog/shop.yaml',
    ]);
  });

  test('a change cannot bring an entry with allStages and use it', async () => {
    const platform = [
      ON,
      caller,
      environment('bravo/dispatch/prod', { services: ['intake'] }),
      ceiling({ sameStage: true }),
    ];
    const added = [
      callee({ allStages: true }, 'bravo/dispatch/prod'),
      grant({ target: 'bravo/dispatch/prod/intake' }),
    ];
    expect(await summaryOf(layOut(...platform, ...added), { base: layOut(...platform) })).toEqual([
      `error StageDenied ${GRANT}`,
    ]);
  });

  test('a change cannot declare allStages and use it', async () => {
    const platform = (spec) => [
      ON,
      caller,
      callee(spec, 'bravo/dispatch/prod'),
      ceiling({ sameStage: true }),
    ];
    const head = layOut(...platform({ allStages: true }), grant({ target: 'bravo/dispatch/prod/intake' }));
    expect(await summaryOf(head, { base: layOut(...platform()) })).toEqual([`error StageDenied ${GRANT}`]);
  });
});

describe('with nothing on record', () => {
  const prod = ceiling({ appliesTo: { stages: ['prod'] }, sameStage: true });
  const reasons = async (...documents) =>
    (await check(layOut(...documents))).findings.map(({ reason }) => reason);

  test.for([
    ['a template with no team', settings({ namespace: '{product}-{stage}' }), 'web/payments/prod/api'],
    ['a stage that spells -prod', prod, 'payments/card/api-prod/api'],
    [
      'a product that spells a denied team',
      ceiling({ deniedTeams: ['pay-ments'] }),
      'pay/ments-card/dev/api',
    ],
  ])('%s is OwnershipUnknown', async ([, platform, target]) => {
    expect(await reasons(platform, grant({ target }))).toEqual(['OwnershipUnknown']);
  });

  test('a template with no stage could be prod', async () => {
    expect(await reasons(settings({ namespace: '{team}-{product}' }), prod, grant())).toEqual([
      'OwnershipUnknown',
      'OwnershipUnknown',
    ]);
  });

  test('a hyphen that spells nothing a ceiling names is fine', async () => {
    expect(
      await reasons(
        prod,
        grant({ subject: 'alpha/web-shop/prod/orders', target: 'bravo/dispatch/prod/intake' }),
      ),
    ).toEqual([]);
  });
});

test('a whole port to every pod shadows the routes to one service', async () => {
  const shipping = callee({ services: { intake: {}, any: { allPods: true } } });
  const wide = grant({ name: 'wide', target: 'bravo/dispatch/dev/any', http: undefined });
  expect(await summaryOf(layOut(ON, caller, shipping, grant(), wide))).toEqual([`warning Shadowed ${GRANT}`]);
});

test('a namespace in a grant is answered with the catalog', async () => {
  const document = grant();
  document.spec.target.namespace = 'kafka';
  const { findings } = await check(layOut(document));
  expect(findings).toMatchObject([
    { path: 'spec.target.namespace', message: expect.stringContaining('servicegrant catalog') },
  ]);
});

test('a namespace given as a team is answered with its owner', async () => {
  const root = writeRepository(layOut(ON, caller, callee(), grant()));
  expect((await servicegrant(['list', root, '--to', 'shipping'])).stderr).toContain(
    'did you mean bravo/dispatch/dev?',
  );
});

test('new refuses a slip for a well-known kind', async () => {
  const args = [
    'new',
    'shop/orders',
    'shipping/intake',
    '--reference-from',
    'HttpRoute',
    '--reference-to',
    'Service/intake',
  ];
  expect(await servicegrant(args)).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('Write HTTPRoute'),
  });
});

test.for([
  ['shop/orders', 'shipping/intake', 0],
  ['shop/cart', 'shipping/intake', 1],
  ['shop/orders', 'shiping/intake', 2],
])('can-i %s %s exits with %i', async ([subject, target, status]) => {
  const root = writeRepository(layOut(ON, caller, callee(), grant()));
  expect((await servicegrant(['can-i', subject, target, '--root', root])).status).toBe(status);
});
