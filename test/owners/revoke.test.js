import { describe, expect, test } from 'vitest';
import { approval, ceiling, environment, grant, INTAKE, ORDERS, settings } from '../support/documents.js';
import { expectedPair } from '../support/expected-pair.js';
import { writeRepository, yamlOf } from '../support/files.js';
import {
  DISPATCH,
  GRANT,
  kustomization,
  moving,
  open,
  platform,
  regulated,
  RENAMED,
  SHOP,
  shipping,
  shop,
  timed,
} from './repository.js';

const [CART, TRACKING] = [`${SHOP}/cart`, `${DISPATCH}/tracking`];
const fromCart = grant({ name: 'from-cart', subject: CART, expiresAt: '2027-01-10' });
const toTracking = grant({ name: 'to-tracking', target: TRACKING });
const callBack = grant({ name: 'call-back', subject: INTAKE, target: ORDERS });
const ALL = [callBack, fromCart, grant(), toTracking];
const namesIn = async ({ json }) => (await json('list')).grants.map(({ name }) => name).sort();

describe('what it selects', () => {
  test.for([
    ['orders-to-intake', 'orders-to-intake'],
    ['call-back to-tracking call-back', 'call-back to-tracking'],
    [`--service ${INTAKE}`, 'call-back from-cart orders-to-intake'],
    ['--service shipping/intake', 'call-back from-cart orders-to-intake'],
    [`--to ${INTAKE}`, 'from-cart orders-to-intake'],
    ['--from bravo', 'call-back'],
    [`--from ${ORDERS} --to bravo/dispatch`, 'orders-to-intake to-tracking'],
    [`--service ${INTAKE} --from ${CART}`, 'from-cart'],
    ['--expiring 30d', 'from-cart'],
    ['call-back to-tracking --to alpha', 'call-back'],
    [`--service ${INTAKE}`, 'call-back from-cart orders-to-intake', moving()],
    [`--service ${RENAMED}/intake`, 'call-back from-cart orders-to-intake', moving()],
  ])('revoke %s deletes %s', async ([words, names, target = shipping()]) => {
    const repository = open(platform(target, ...ALL));
    const args = ['revoke', ...words.split(' ')];
    const dry = await repository.attempt(...args, '--dry-run');
    expect(dry).toMatchObject({ status: 0, isUnchanged: true });
    expect(dry.stdout.match(/^\S+/gm).sort()).toEqual(names.split(' '));

    const kept = Object.entries(repository.files()).filter(
      ([path]) => !names.split(' ').some((name) => path.endsWith(`/${name}.yaml`)),
    );
    expect(await repository.run(...args)).toMatchObject({ status: 0, stdout: dry.stdout });
    expect(repository.files()).toEqual(Object.fromEntries(kept));
  });

  test.for([
    ['', 2, 'name them'],
    ['--dry-run', 2, 'name them'],
    ['--service bravo', 2, 'service'],
    [`--service ${INTAKE} --service ${ORDERS}`, 2, '--service'],
    ['orders-to-intak', 1, 'did you mean orders-to-intake'],
    ['--to brave', 1, 'bravo'],
    ['--stage prod', 1, 'nothing was revoked'],
    [`--service ${DISPATCH}/intak`, 1, 'intake'],
    ['call-back --to bravo', 1, 'nothing was revoked'],
  ])('revoke %s exits with %i, changes no file and says why', async ([words, status, says]) => {
    const result = await open(platform(...ALL)).attempt('revoke', ...words.split(' ').filter(Boolean));
    expect(result).toMatchObject({
      status,
      stdout: '',
      isUnchanged: true,
      stderr: expect.stringContaining(says),
    });
  });

  test.for(['--to', '--from', '--stage', '--service'])(
    'an unset variable after %s does not select everything',
    async (option) => {
      expect(await open(platform(...ALL)).attempt('revoke', option, '')).toMatchObject({
        status: 2,
        isUnchanged: true,
      });
    },
  );

  test('takes expired, refused and malformed grants, and those of a service that has left the catalog', async () => {
    const malformed = grant({ name: 'malformed', htpp: [] });
    const expired = grant({ name: 'expired', expiresAt: '2020-01-01' });
    const repository = open(
      platform(shipping({ services: { tracking: {} } }), grant(), malformed, expired, toTracking),
    );
    expect(await repository.run('revoke', '--service', INTAKE)).toMatchObject({ status: 0 });
    expect(await namesIn(repository)).toEqual(['to-tracking']);
  });

  test('says which file it could not search', async () => {
    const repository = open({ ...platform(grant()), 'grants/bravo/broken.yaml': 'spec: [' });
    expect((await repository.run('revoke', '--service', INTAKE)).stderr).toContain(
      'grants/bravo/broken.yaml',
    );
  });
});

describe('the files that it leaves', () => {
  const noted = (document) => `# ${document.metadata.name}\n${yamlOf(document)}`;
  const list = (...items) => ({ apiVersion: 'v1', kind: 'List', items });

  test.for([
    ['documents', 'yaml', (...all) => all.map(noted).join('---\n')],
    ['CRLF', 'yaml', (...all) => all.map(noted).join('---\n').replaceAll('\n', '\r\n')],
    ['a List', 'yaml', (...all) => `# all\n${yamlOf(list(...all))}`],
    ['a List in JSON', 'json', (...all) => JSON.stringify(list(...all), null, 2)],
  ])(
    'a file of %s keeps its other grants as they are, and goes with its last',
    async ([, extension, write]) => {
      const path = `grants/bravo/all.${extension}`;
      const repository = open({
        ...platform(),
        [path]: write(fromCart, grant(), toTracking),
        'grants/kustomization.yaml': kustomization(`bravo/all.${extension}`),
      });
      await repository.run('revoke', 'orders-to-intake');
      expect(repository.read(path)).toBe(write(fromCart, toTracking));
      await repository.run('revoke', '--to', 'bravo');
      expect([repository.files()[path], repository.document('grants/kustomization.yaml')]).toEqual([
        undefined,
        kustomization(),
      ]);
    },
  );

  test.for([
    [
      'grants/bravo/kustomization.yaml',
      'resources:\n# in\n- orders-to-intake.yaml\n- to-tracking.yaml # stays\n',
      'resources:\n# in\n- to-tracking.yaml # stays\n',
    ],
    [
      'grants/kustomization.yml',
      'resources: [bravo/to-tracking.yaml, "./bravo/orders-to-intake.yaml"] # all\n',
      'resources: [bravo/to-tracking.yaml] # all\n',
    ],
    [
      'kustomization.yaml',
      `resources:\r\n  - grants/bravo/to-tracking.yaml\r\n  - ${GRANT}\r\n`,
      'resources:\r\n  - grants/bravo/to-tracking.yaml\r\n',
    ],
    [
      'grants/kustomization.yaml',
      'resources:\n  [\n    bravo/to-tracking.yaml, # stays\n    bravo/orders-to-intake.yaml,\n  ]\n',
      'resources:\n  [\n    bravo/to-tracking.yaml, # stays\n  ]\n',
    ],
    [
      'grants/bravo/Kustomization',
      '{ "resources": ["orders-to-intake.yaml", "to-tracking.yaml"] }',
      '{ "resources": ["to-tracking.yaml"] }',
    ],
  ])('%s loses only the line of the deleted file', async ([path, before, after]) => {
    const files = { ...platform(grant(), toTracking), [path]: before };
    const repository = open(files);
    expect(await repository.run('revoke', 'orders-to-intake')).toMatchObject({ status: 0 });
    expect(repository.read(path)).toBe(after);
    expect(await repository.run('check', '--base', writeRepository(files), '--strict')).toMatchObject({
      status: 0,
    });
  });

  test("a directory's last grant leaves no entry that leads nowhere", async () => {
    const repository = open({
      ...platform(grant(), callBack),
      'grants/kustomization.yaml': kustomization('alpha/call-back.yaml', 'bravo'),
      'grants/bravo/kustomization.yaml': kustomization('orders-to-intake.yaml'),
    });
    await repository.run('revoke', 'orders-to-intake');
    expect(repository.document('grants/bravo/kustomization.yaml')).toEqual(kustomization());
    expect((await repository.json('check')).findings).toEqual([]);
  });

  test('a document that cannot be read is not deleted with its neighbour', async () => {
    const repository = open({ ...platform(), [GRANT]: `${yamlOf(grant())}---\nspec: [\n` });
    await repository.run('revoke', 'orders-to-intake');
    expect(repository.read(GRANT)).toContain('spec: [');
  });
});

describe('what it says', () => {
  const wholeShop = shop({ services: { orders: {}, any: { allPods: true } } });
  const wide = grant({ name: 'wide', subject: `${SHOP}/any` });
  const policies = (...documents) => ({
    ...platform(settings({ catalog: true, policies: ['policies'] }), grant()),
    'policies/all.yaml': documents,
  });
  const byHand = Object.values(expectedPair({ subjectNamespace: 'shop', targetNamespace: 'shipping' })).map(
    (policy) => ({ ...policy, metadata: { name: 'by-hand', namespace: policy.metadata.namespace } }),
  );
  const deny = {
    apiVersion: 'networking.k8s.io/v1',
    kind: 'NetworkPolicy',
    metadata: { name: 'deny', namespace: 'shipping' },
    spec: { podSelector: {}, policyTypes: ['Ingress'] },
  };
  const consumer = [
    settings({ catalog: true, environments: {} }),
    environment(SHOP, { dependencies: [INTAKE] }),
  ];
  const OPENS = /^warning: .*ingress of intake in shipping.*servicegrant isolate shipping/;

  test.for([
    ['the last grant of some pods opens them', platform(grant()), [OPENS]],
    ['another grant keeps them closed', platform(grant(), fromCart), []],
    ['a default deny keeps them closed', policies(deny), []],
    ['an expired grant opens nothing', platform(grant({ expiresAt: '2020-01-01' })), []],
    [
      'a wider grant still allows the call',
      platform(wholeShop, grant(), wide),
      [/^warning: .*still allowed.* by grant wide/],
    ],
    [
      'a wider grant on another port does not',
      platform(wholeShop, grant(), grant({ name: 'wide', subject: `${SHOP}/any`, ports: [1] })),
      [],
    ],
    [
      'a hand-written policy still allows the call',
      policies(...byHand),
      [/^warning: .*still allowed.*policies\/all\.yaml/],
    ],
    [
      'an approval is left over',
      platform(regulated(approval()), timed()),
      [OPENS, /^note: .*approval of alpha\S+ -> bravo\S+ .*shipping/],
    ],
    [
      'a dependency is left over',
      platform(...consumer, grant()),
      [OPENS, /^note: environments\/alpha\/shop\/dev\.yaml still declares/],
    ],
  ])('%s', async ([, files, lines]) => {
    const { status, stderr } = await open(files).run('revoke', 'orders-to-intake');
    expect(stderr.match(/^(warning|note): .*/gm) ?? []).toEqual(
      lines.map((line) => expect.stringMatching(line)),
    );
    expect(status).toBe(0);
  });

  test.for(['--service', '--from'])('%s only lists a wider grant', async (option) => {
    const repository = open(platform(wholeShop, grant(), wide));
    expect((await repository.run('revoke', option, ORDERS)).stderr).toMatch(/kept wide .*wider/);
    expect(await namesIn(repository)).toEqual(['wide']);
    expect(await repository.attempt('revoke', option, ORDERS)).toMatchObject({
      status: 1,
      isUnchanged: true,
      stderr: expect.stringMatching(/kept wide .*wider/),
    });
  });
});

test('a ceiling that cannot be read does not hold it up', async () => {
  const repository = open(platform(grant(), ceiling({ nope: 1 })));
  expect(await repository.run('revoke', 'orders-to-intake')).toMatchObject({
    status: 0,
    stderr: expect.stringContaining('ceilings/limits.yaml'),
  });
  expect(Object.keys(repository.files())).not.toContain(GRANT);
});

test('it does not ask to remove an approval that another grant needs', async () => {
  const repository = open(platform(regulated(approval()), timed(), timed({ name: 'second' })));
  expect((await repository.run('revoke', 'second')).stderr).not.toContain('remove the approval');
  expect((await repository.run('revoke', 'orders-to-intake')).stderr).toContain('remove the approval');
});
