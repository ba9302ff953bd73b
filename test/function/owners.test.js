import { describe, expect, test } from 'vitest';
import { approval, entry, environment, grant, INTAKE, ownerLabels, settings } from '../support/documents.js';
import { expectedPair } from '../support/expected-pair.js';
import { conditionOf, policiesOf, requestFor } from '../support/server.js';
import { useConnection } from './connection.js';
import { passesOf } from './passes.js';

const connection = useConnection();

const [SHOP, DISPATCH, FREIGHT] = ['alpha/shop/dev', 'bravo/dispatch/dev', 'delta/freight/dev'];
const shop = (id = SHOP, spec = {}) => entry('shop', id, { services: { orders: {} }, ...spec });
const shipping = (id = DISPATCH, spec = {}) => entry('shipping', id, { services: { intake: {} }, ...spec });
const moved = shipping(FREIGHT, { former: DISPATCH });
const movedShop = shop('golf/shop/dev', { former: SHOP });
const approving = (fields) =>
  shipping(DISPATCH, { tier: 'pci', approvals: [approval({ until: '2999-01-01', ...fields })] });
const live = expectedPair({ subjectNamespace: 'shop', targetNamespace: 'shipping' });

const compose = (objects, fields, observed) =>
  passesOf(
    connection,
    requestFor(grant({ expiresAt: '2999-01-01' }), {
      observed,
      input: settings({ catalog: true, ...fields }),
    }),
    objects,
  );
const formerLookups = ({ requirements }) =>
  Object.values(requirements.resources)
    .map(({ matchLabels }) => matchLabels?.labels ?? {})
    .filter((labels) => Object.keys(labels).some((key) => key.includes('/former-')));

describe('lookups', () => {
  test.for([
    ['two entries', [shop(), shipping()]],
    ['an approved call', [shop(), approving()]],
    ['a grant under the new name', [shop(), shipping(DISPATCH, { former: FREIGHT })]],
    ['a party with only an environment', [shop(), environment(DISPATCH)], { environments: {} }],
  ])(
    'the usual reconcile makes two calls, and asks for no more than it did: %s',
    async ([, objects, fields]) => {
      const passes = await compose(objects, fields);
      expect(passes.map(formerLookups)).toEqual([[], []]);
      // The ceilings and each party's entries. With environments, those too, and each party's namespace.
      expect(Object.keys(passes[1].requirements.resources)).toHaveLength(fields ? 6 : 3);
      expect(conditionOf(passes[1]).reason).toBe('Accepted');
    },
  );

  test('with no catalog, a miss asks for nothing more', async () => {
    const passes = await compose([environment(SHOP)], { catalog: false, environments: {} });
    expect(passes.map(formerLookups)).toEqual([[], []]);
    expect(conditionOf(passes[1]).reason).toBe('EnvironmentNotFound');
  });

  test.for([
    ['the target', [shop(), moved], [DISPATCH], 'Accepted'],
    ['the subject', [movedShop, shipping()], [SHOP], 'Accepted'],
    ['both', [movedShop, moved], [SHOP, DISPATCH], 'Accepted'],
    ['a target that never was', [shop()], [DISPATCH], 'EnvironmentNotFound'],
  ])('a miss of %s costs one call, by the former labels', async ([, objects, missed, reason]) => {
    const passes = await compose(objects);
    const asked = new Set(missed.map((id) => ownerLabels(id, 'former-')));
    expect(passes.map((each) => new Set(formerLookups(each)))).toEqual([new Set(), asked, asked]);
    expect(conditionOf(passes[2]).reason).toBe(reason);
  });
});

test.for([
  ['the target moves', [shop(), moved]],
  [
    "the caller moves, and the approval has the caller's new name",
    [movedShop, approving({ subject: 'golf/shop/dev/orders' })],
  ],
])(
  'no pass refuses a live grant, and its policies keep their names and rules, when %s',
  async ([, objects]) => {
    const passes = await compose(objects, {}, live);
    const rulesOf = (policies) =>
      Object.entries(policies).map(([key, { metadata, spec }]) => [
        key,
        metadata.namespace,
        metadata.name,
        spec,
      ]);
    expect(passes.map((each) => conditionOf(each).status)).not.toContain('FALSE');
    expect(new Set(rulesOf(policiesOf(passes.at(-1))))).toEqual(new Set(rulesOf(live)));
  },
);

describe("the environment's step", () => {
  const reasonWith = async (dependency, policies) => {
    const composite = environment(SHOP, { dependencies: [dependency] });
    const request = requestFor(composite, { input: settings({ catalog: true }) });
    const passes = await passesOf(connection, request, [shop(), moved, ...Object.values(policies)]);
    expect(passes).toHaveLength(2);
    return conditionOf(passes[1], 'DependenciesGranted').reason;
  };

  test.for([
    [INTAKE, 'Granted'],
    [`${FREIGHT}/intake`, 'Granted'],
    [`${DISPATCH}/tracking`, 'NotGranted'],
    ['delta/dispatch/dev/intake', 'NotGranted'],
  ])('during a move, a dependency on %s is %s', async ([dependency, reason]) => {
    const policies = policiesOf((await compose([shop(), moved])).at(-1));
    expect(await reasonWith(dependency, policies)).toBe(reason);
  });
});
