import { createHash } from 'node:crypto';
import { describe, expect, test } from 'vitest';
import { entry, environment, grant, INTAKE, settings } from '../support/documents.js';
import { expectedPair } from '../support/expected-pair.js';
import { conditionOf, policiesOf, reconcile, requestFor } from '../support/server.js';
import { useConnection } from './connection.js';

const connection = useConnection();

const shop = entry('shop', 'alpha/shop/dev', { services: { orders: {}, gateway: { entity: 'ingress' } } });
const shipping = (spec) => entry('shipping', 'bravo/dispatch/dev', { services: { intake: {} }, ...spec });
const pair = expectedPair({ subjectNamespace: 'shop', targetNamespace: 'shipping' });
const compose = (objects, fields = { catalog: true }) =>
  reconcile(connection, requestFor(grant(), { input: settings(fields) }), objects);
const listsAll = ({ matchLabels }) => matchLabels && Object.keys(matchLabels.labels).length === 0;
const kindsListed = ({ requirements }) =>
  Object.values(requirements.resources)
    .filter(listsAll)
    .map(({ kind }) => kind);

describe('lookups', () => {
  test('the catalog is never listed, and two passes are enough', async () => {
    const { first, last } = await compose([shop, shipping()]);
    expect(kindsListed(first)).toEqual(['ServiceGrantCeiling']);
    expect(last.requirements).toEqual(first.requirements);
    expect(policiesOf(last)).toEqual(pair);
  });

  test.for([
    [{}, []],
    [{ environments: { name: '{team}.{product}.{stage}' } }, []],
    [{ namespace: '{team}-{stage}' }, ['XEnvironment']],
    [{ catalog: true }, ['XEnvironment']],
  ])('environments are listed only where no name can find them: %j', async ([fields, listed]) => {
    const { first } = await compose([], { environments: {}, ...fields });
    expect(kindsListed(first)).toEqual(['ServiceGrantCeiling', ...listed]);
  });
});

test.for([
  [{ namespace: '{team}-{stage}' }, 'standard', 'Accepted'],
  [{ catalog: true }, 'pci', 'RegulatedTier'],
])('the order of two environments of one party does not count: %j', async ([fields, tier, reason]) => {
  const twins = [
    environment('bravo/dispatch/dev'),
    environment('bravo/dispatch/dev', { name: 'another', tier }),
  ];
  for (const order of [twins, twins.toReversed()]) {
    const { last } = await compose([shipping(), environment('alpha/shop/dev'), ...order], {
      environments: {},
      ...fields,
    });
    expect(conditionOf(last).reason).toBe(reason);
  }
});

test('a namespace that spells a shortened one meets its rival', async () => {
  const long = `bravo-${'p'.repeat(60)}-dev`;
  const hash = createHash('sha256').update(long).digest('hex').slice(0, 6);
  const literal = `bravo/${'p'.repeat(50)}/${hash}`;
  const objects = ['alpha/shop/dev', literal, `bravo/${'p'.repeat(60)}/dev`].map((id) => environment(id));
  const request = requestFor(grant({ target: `${literal}/api` }), { input: settings({ environments: {} }) });
  expect(conditionOf((await reconcile(connection, request, objects)).last).reason).toBe('NamespaceConflict');
});

describe('what cannot be read', () => {
  const environments = [environment('alpha/shop/dev'), environment('bravo/dispatch/dev')];
  const both = { catalog: true, environments: {} };

  test("an entry refuses its own grants, and never falls back to the party's environment", async () => {
    const { last } = await compose(
      [shop, shipping({ services: { intake: { podLabels: {} } } }), ...environments],
      both,
    );
    expect(policiesOf(last)).toEqual({});
    expect(conditionOf(last)).toMatchObject({
      reason: 'EnvironmentNotFound',
      message: expect.stringContaining('"shipping" cannot be read'),
    });
  });

  test('an entry that is being deleted gives no access', async () => {
    const deleted = shipping();
    deleted.metadata.deletionTimestamp = '2026-01-01T00:00:00Z';
    expect(conditionOf((await compose([shop, deleted, ...environments], both)).last).reason).toBe(
      'EnvironmentNotFound',
    );
  });

  test("another party's entry refuses nothing", async () => {
    const { last } = await compose([shop, shipping(), entry('other', 'c/d/dev', { teir: 'pci' })]);
    expect(policiesOf(last)).toEqual(pair);
  });

  test('an environment may be regulated, whatever the entry says', async () => {
    const { last } = await compose(
      [shop, shipping(), environment('bravo/dispatch/dev', { tier: ['pci'] })],
      both,
    );
    expect(conditionOf(last).reason).toBe('EnvironmentNotFound');
  });
});

describe("the environment's step", () => {
  const reasonWith = async (objects) => {
    const composite = environment('alpha/shop/dev', { dependencies: [INTAKE] });
    const { first, last } = await reconcile(
      connection,
      requestFor(composite, { input: settings({ catalog: true }) }),
      objects,
    );
    expect(last.requirements).toEqual(first.requirements);
    return conditionOf(last, 'DependenciesGranted').reason;
  };

  test("finds the egress half in the entry's namespace, and nowhere else", async () => {
    expect(await reasonWith([shop, ...Object.values(pair)])).toBe('Granted');
    expect(await reasonWith([shop, ...Object.values(expectedPair())])).toBe('NotGranted');
    expect(await reasonWith([shop, pair['ingress-shipping']])).toBe('NotGranted');
  });

  test("takes the ingress half for a call from Cilium's Gateway", async () => {
    const halves = expectedPair({ subject: 'alpha/shop/dev/gateway', subjectPods: 'ingress' });
    expect(await reasonWith([shop, ...Object.values(halves)])).toBe('Granted');
  });
});
