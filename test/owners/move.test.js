import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { NOW } from '../gate/check.js';
import { servicegrant } from '../support/command.js';
import {
  approval,
  ceiling,
  entry,
  environment,
  grant,
  INTAKE,
  layOut,
  ORDERS,
  service,
  settings,
} from '../support/documents.js';
import { parseStream, writeTree, yamlOf } from '../support/files.js';
import { createRepository, under } from '../support/git.js';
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

const MOVE = ['move', 'bravo', 'delta'];
const MOVED = 'grants/delta/orders-to-intake.yaml';
const toTracking = grant({ name: 'to-tracking', target: `${DISPATCH}/tracking` });
const callBack = grant({ name: 'call-back', subject: INTAKE, target: ORDERS });
const billing = entry('billing', 'bravo/billing/dev', { services: { api: {} } });
const toBilling = grant({ name: 'to-billing', target: 'bravo/billing/dev/api' });
const grantFiles = (files) =>
  Object.keys(files)
    .filter((path) => /^grants\/.*\.(yaml|json)$/.test(path))
    .sort();
const commentsIn = (files) =>
  Object.values(files)
    .flatMap((text) => text.match(/# .*/g) ?? [])
    .sort();

/** Each policy's place and rules. Its labels follow the owner. */
async function policiesIn({ run }) {
  const { status, stdout, stderr } = await run('render', 'grants', '--root', '.');
  expect(status, stderr).toBe(0);
  return parseStream(stdout)
    .map(({ metadata, spec }) => JSON.stringify([metadata.namespace, metadata.name, spec]))
    .sort();
}

/** Makes and commits the three steps. Each must pass the gate, and keep every policy whichever half syncs first. */
async function moveAll(files, args = MOVE) {
  const { directory, commit } = await createRepository(files);
  const repository = open(directory);
  const policies = await policiesIn(repository);
  expect(policies).not.toEqual([]);
  const states = [repository.files()];
  for (const step of [1, 2, 3]) {
    expect(await repository.run(...args)).toMatchObject({
      status: 0,
      stderr: expect.stringContaining(`Step ${step} of 3`),
    });
    const gate = await repository.run('check', '--base', 'HEAD', '--strict');
    expect(gate.status, gate.stdout).toBe(0);
    states.push(repository.files());
    for (const [catalog, grants] of [
      [step, step],
      [step, step - 1],
      [step - 1, step],
    ]) {
      const half = (state, isCatalog) =>
        Object.entries(states[state]).filter(([path]) => path.startsWith('catalog/') === isCatalog);
      expect(
        await policiesIn(open(Object.fromEntries([...half(catalog, true), ...half(grants, false)]))),
      ).toEqual(policies);
    }
    await commit({});
  }
  expect(commentsIn(states[3])).toEqual(commentsIn(states[0]));
  expect(await repository.attempt(...args)).toMatchObject({ status: 0, isUnchanged: true });
  return { ...repository, states };
}

describe('three steps with no lost call', () => {
  test('rename a team in its entries, grants, approvals and dependencies', async () => {
    const before = [
      settings({ catalog: true, environments: { requireDependency: true } }),
      environment(SHOP, { services: ['orders'], dependencies: [INTAKE, 'bravo/billing/dev/api'] }),
      regulated(approval(), approval({ subject: INTAKE, target: ORDERS })),
      shop({ approvals: [approval({ subject: INTAKE, target: ORDERS })] }),
      billing,
      timed(),
      timed({ name: 'call-back', subject: INTAKE, target: ORDERS }),
      toBilling,
    ];
    const { states } = await moveAll(platform(...before));
    const renamed = (text) => text.replaceAll('bravo', 'delta');
    expect(states[3]).toEqual(Object.fromEntries(Object.entries(states[0]).map((pair) => pair.map(renamed))));
    const changedBy = (step) =>
      Object.keys(states[step])
        .filter((path) => states[step][path] !== states[step - 1][path])
        .sort();
    for (const step of [1, 3])
      expect(changedBy(step)).toEqual(['catalog/billing.yaml', 'catalog/shipping.yaml']);
    expect(parseStream(states[1]['catalog/billing.yaml'])).toEqual([
      entry('billing', 'delta/billing/dev', { ...billing.spec, former: 'bravo/billing/dev' }),
    ]);
  });

  test.for([
    ['bravo/dispatch', 'bravo/freight', 'bravo/freight/dev', GRANT],
    [DISPATCH, 'bravo/dispatch/test', 'bravo/dispatch/test', GRANT],
    [DISPATCH, 'alpha/freight/prod', 'alpha/freight/prod', 'grants/alpha/orders-to-intake.yaml'],
    [DISPATCH, 'no/123/on', 'no/123/on', 'grants/no/orders-to-intake.yaml'],
  ])('move %s to %s, and leave the rest of the team', async ([from, to, id, path]) => {
    const { document, states } = await moveAll(platform(billing, grant(), toBilling), ['move', from, to]);
    expect([document('catalog/shipping.yaml'), document(path)]).toEqual([
      shipping({}, id),
      grant({ target: `${id}/intake` }),
    ]);
    for (const other of ['catalog/billing.yaml', 'grants/bravo/to-billing.yaml'])
      expect(states[3][other]).toBe(states[0][other]);
  });

  const commented = (document) =>
    `# About ${document.metadata.name}\n${yamlOf(document).replace(/(team: bravo)$/gm, '$1 # the owner')}# The end\n`;
  test.for([
    ['comments', 'yaml', commented],
    ['CRLF', 'yaml', (document) => commented(document).replaceAll('\n', '\r\n')],
    [
      'quotes and no last line end',
      'yaml',
      (document) => yamlOf(document).replaceAll(': bravo', ": 'bravo'").trimEnd(),
    ],
    [
      'flow maps',
      'yaml',
      (document) => `${JSON.stringify(document, null, 1).replace(/\n */g, ' ').replaceAll('"', '')} # flow\n`,
    ],
    ['JSON', 'json', (document) => `${JSON.stringify(document, null, 2)}\n`],
    ['JSON on one line', 'json', (document) => JSON.stringify(document)],
    [
      'a List',
      'yaml',
      (document) => `# All\n${yamlOf({ apiVersion: 'v1', kind: 'List', items: [document] })}`,
    ],
  ])('change nothing but the name in files with %s', async ([, extension, write]) => {
    const { states } = await moveAll({
      // The gate warns of a JSON file where Flux may be the writer.
      ...layOut(settings({ catalog: true, writers: ['argocd'] }), shop()),
      [`catalog/shipping.${extension}`]: write(shipping()),
      [`grants/bravo/in.${extension}`]: write(grant()),
    });
    expect(states[3]).toEqual(
      Object.fromEntries(
        Object.entries(states[0]).map((pair) => pair.map((text) => text.replaceAll('bravo', 'delta'))),
      ),
    );
    if (extension === 'json') expect(JSON.parse(states[1]['catalog/shipping.json'])).toEqual(moving());
    expect(/(?<!\r)\n/.test(states[1][`catalog/shipping.${extension}`])).toBe(
      /(?<!\r)\n/.test(write(shipping())),
    );
  });

  const list = (...items) => ({ apiVersion: 'v1', kind: 'List', items });
  const anchored = `apiVersion: v1
kind: List
items:
  - apiVersion: &version ${grant().apiVersion}
    kind: ServiceGrant
    metadata: { name: orders-to-intake } # first
    spec:
      subject: &caller { team: alpha, product: shop, stage: dev, service: orders }
      target: { team: &team bravo, product: dispatch, stage: dev, service: intake }
      capability: &open { network: { ports: [8080] } }
  - apiVersion: *version
    kind: ServiceGrant
    metadata: { name: to-billing } # second
    spec:
      subject: *caller
      target: { team: *team, product: billing, stage: dev, service: api }
      capability: *open
`;
  test.for([
    ['documents', 'all.yaml', [grant(), toBilling].map(commented).join('---\n')],
    ['a List', 'all.yaml', list(grant(), toBilling)],
    ['a List in JSON', 'all.json', JSON.stringify(list(toBilling, grant()), null, 2)],
    ['anchors that both share', 'all.yaml', anchored],
    ['a directory of its own', 'more/all.yaml', [toBilling, grant()]],
  ])('split a file of %s, where only one grant moves', async ([, name, content]) => {
    const { read, files } = await moveAll({ ...platform(billing), [`grants/bravo/${name}`]: content }, [
      'move',
      DISPATCH,
      RENAMED,
    ]);
    const targetsIn = (path) =>
      parseStream(read(path))
        .flatMap((each) => each.items ?? each)
        .map(({ spec }) => spec.target);
    expect(Object.fromEntries(grantFiles(files()).map((path) => [path, targetsIn(path)]))).toEqual({
      [`grants/bravo/${name}`]: [toBilling.spec.target],
      [`grants/delta/${name}`]: [service(`${RENAMED}/intake`)],
    });
  });

  test('move a whole file with anchors', async () => {
    const { files } = await moveAll({ ...platform(billing), 'grants/bravo/all.yaml': anchored });
    expect(grantFiles(files())).toEqual(['grants/delta/all.yaml']);
  });

  test('edit entries that share a file', async () => {
    const { read } = await moveAll({
      ...layOut(settings({ catalog: true }), grant()),
      'catalog/all.yaml': [shop(), shipping(), billing],
    });
    expect(read('catalog/all.yaml')).toBe(yamlOf(shop(), shipping(), billing).replaceAll('bravo', 'delta'));
  });

  test("never overwrite the new team's file of the same name", async () => {
    const own = grant({ name: 'own', target: 'delta/cards/dev/api' });
    const cards = entry('cards', 'delta/cards/dev', { services: { api: {} } });
    const { document, files } = await moveAll({ ...platform(cards, grant()), [MOVED]: own });
    expect(grantFiles(files()).map(document)).toEqual([grant({ target: `${RENAMED}/intake` }), own]);
  });

  test.for([
    [
      'at the top',
      {
        'kustomization.yaml': kustomization(
          'catalog/shop.yaml',
          'catalog/shipping.yaml',
          GRANT,
          'grants/alpha/call-back.yaml',
        ),
      },
    ],
    [
      'in grants/',
      {
        'grants/kustomization.yaml': `resources: # all\n  # calls in\n  - ./bravo/orders-to-intake.yaml\n  - alpha/call-back.yaml # back\n`,
      },
    ],
    [
      'in each directory',
      {
        'grants/kustomization.yaml': kustomization('alpha', 'bravo'),
        'grants/alpha/kustomization.yaml': kustomization('call-back.yaml'),
        'grants/bravo/kustomization.yaml': kustomization('orders-to-intake.yaml'),
      },
    ],
    [
      'in the new directory too',
      {
        'grants/kustomization.yaml': kustomization('alpha/call-back.yaml', 'bravo', 'delta'),
        'grants/bravo/kustomization.yaml': 'resources: [orders-to-intake.yaml]\n',
        'grants/delta/kustomization.yaml': kustomization(),
      },
    ],
  ])('update a kustomization %s', async ([, kustomizations]) => {
    const { json, files } = await moveAll({ ...platform(grant(), callBack), ...kustomizations });
    // The gate reports a file that no kustomization leads to, and an entry that leads nowhere.
    expect((await json('check')).findings).toEqual([]);
    expect(grantFiles(files()).filter((path) => !path.includes('kustomization'))).toEqual([
      'grants/alpha/call-back.yaml',
      MOVED,
    ]);
  });
});

test('a namespace that nothing names needs only the first step and the last', async () => {
  const repository = open(platform());
  for (const step of [1, 3]) expect((await repository.run(...MOVE)).stderr).toContain(`Step ${step} of 3`);
  expect(repository.document('catalog/shipping.yaml')).toEqual(shipping({}, RENAMED));
});

test.for(['.', 'clusters/prod'])(
  'in git, at %s, a run makes no further step until the last is committed',
  async (root) => {
    const { directory, commit, git } = await createRepository(under(root, platform(grant())));
    const repository = open(join(directory, root));
    for (const step of [1, 2, 3]) {
      const says = expect.stringContaining(`Step ${step} of 3`);
      expect(await repository.attempt(...MOVE)).toMatchObject({
        status: 0,
        isUnchanged: false,
        stderr: says,
      });
      await git('add', '--all');
      expect(await repository.attempt(...MOVE)).toMatchObject({ status: 0, isUnchanged: true, stderr: says });
      await commit({});
    }
  },
);

test('a dry run lists the files of each step, and changes none', async () => {
  const repository = open(platform(grant()));
  for (const paths of [['catalog/shipping.yaml'], [MOVED, GRANT], ['catalog/shipping.yaml']]) {
    const dry = await repository.attempt(...MOVE, '--dry-run');
    expect(dry).toMatchObject({ status: 0, isUnchanged: true });
    expect(dry.stdout.match(/\S+$/gm)).toEqual(paths);
    expect((await repository.run(...MOVE)).stdout).toBe(dry.stdout);
  }
});

describe('a step that is cut short after any of its writes', () => {
  const files = {
    ...platform(shop({ approvals: [approval()] }), grant(), callBack, billing),
    'grants/bravo/mixed.yaml': [toTracking, toBilling],
  };
  const listed = {
    'grants/kustomization.yaml': kustomization(
      'alpha/call-back.yaml',
      'bravo/mixed.yaml',
      'bravo/orders-to-intake.yaml',
    ),
  };
  const nested = {
    'grants/kustomization.yaml': kustomization('alpha/call-back.yaml', 'bravo'),
    'grants/bravo/kustomization.yaml': kustomization('mixed.yaml', 'orders-to-intake.yaml'),
  };

  test.for([
    [2, 'with no kustomization', files, ['move', DISPATCH, RENAMED]],
    [2, 'with one kustomization', { ...files, ...listed }, ['move', DISPATCH, RENAMED]],
    [2, 'with two kustomizations', { ...files, ...nested }, ['move', DISPATCH, RENAMED]],
    [1, 'of two entries', files, MOVE],
    [3, 'of two entries', files, MOVE],
  ])('is finished by the next run: step %i, %s', async ([step, , start, args]) => {
    const whole = open(start);
    for (let made = 1; made < step; made++) await whole.run(...args);
    const before = whole.files();
    // It prints its writes in the order that it makes them.
    const paths = (await whole.run(...args)).stdout.match(/\S+$/gm);
    const after = whole.files();
    expect(paths.length).toBeGreaterThan(1);
    for (let made = 1; made < paths.length; made++) {
      const { directory } = await createRepository(before);
      const repository = open(directory);
      for (const path of paths.slice(0, made))
        if (after[path] === undefined) rmSync(join(directory, path));
        else writeTree({ [path]: after[path] }, directory);
      const { status, stderr } = await repository.run(...args);
      expect([status, repository.files()], `after ${paths[made - 1]}: ${stderr}`).toEqual([0, after]);
    }
  });
});

test('after Ctrl-C in the middle of step 2, the next run finishes it, and no other file is left', async () => {
  const [whole, repository] = [0, 1].map(() => open(platform(moving(), grant(), toTracking, callBack)));
  const NODE_OPTIONS = `--import ${new URL('interrupt.js', import.meta.url)}`;
  await servicegrant([...MOVE, '--now', NOW], { cwd: repository.cwd, env: { NODE_OPTIONS } });
  expect(grantFiles(repository.files())).toContain(MOVED);
  // A run may also finish its writes before it takes the signal.
  if (GRANT in repository.files()) await repository.run(...MOVE);
  await whole.run(...MOVE);
  expect(repository.files()).toEqual(whole.files());
});

describe('a refusal changes no file, and says why', () => {
  const own = grant({ name: 'own', subject: INTAKE, target: 'bravo/billing/dev/api' });
  const withEnvironments = settings({ catalog: true, environments: {} });
  const between = ceiling({ appliesTo: { betweenTeams: true }, allowedPorts: [1] });
  const limit = (teams) => ceiling({ appliesTo: { teams }, allowedPorts: [8080] });
  const renamed = grant({ target: `${RENAMED}/intake` });

  test.for([
    ['a name that is taken', [entry('other', RENAMED)], 'bravo delta', 'catalog/other.yaml'],
    ['one taken name among several', [billing, entry('other', RENAMED)], 'bravo delta', 'catalog/other.yaml'],
    [
      "another's former name",
      [entry('other', 'echo/x/dev', { former: RENAMED })],
      'bravo delta',
      'catalog/other.yaml',
    ],
    [
      "an environment's name",
      [withEnvironments, environment(RENAMED)],
      'bravo delta',
      'environments/delta/dispatch/dev.yaml',
    ],
    [
      'a party with an environment',
      [withEnvironments, environment(DISPATCH)],
      'bravo delta',
      'has an environment',
    ],
    ['no catalog', [settings()], 'bravo delta', 'catalog'],
    ['a misspelt owner', [], 'brave delta', 'did you mean bravo'],
    ['an unknown owner', [], 'zulu delta', 'zulu'],
    ['an unknown owner, to a team that exists', [], 'brave alpha', 'did you mean bravo'],
    ['a second move of the new name', [moving()], 'delta echo', 'another move'],
    ['a second move of the former name', [moving()], 'bravo echo', 'another move'],
    ['a denied team', [ceiling({ deniedTeams: ['delta'] })], 'bravo delta', 'TeamDenied'],
    [
      'a denied service',
      [ceiling({ deniedServices: [`${RENAMED}/intake`] })],
      'bravo delta',
      'ServiceDenied',
    ],
    [
      "the new team's ports",
      [ceiling({ appliesTo: { teams: ['delta'] }, allowedPorts: [1] })],
      'bravo delta',
      'orders-to-intake',
    ],
    [
      "the new stage's approvals",
      [ceiling({ appliesTo: { stages: ['prod'] }, requireApproval: true })],
      `${DISPATCH} bravo/dispatch/prod`,
      'NotApproved',
    ],
    [
      'a call across stages',
      [ceiling({ sameStage: true })],
      `${DISPATCH} bravo/dispatch/prod`,
      'StageDenied',
    ],
    ['a call between teams while one entry has synced', [billing, own, between], 'bravo delta', '(own)'],
    [
      'a ceiling with only the former name, at the last step',
      [moving(), renamed, limit(['bravo'])],
      'bravo delta',
      'spec.appliesTo',
    ],
  ])('%s', async ([, documents, words, says]) => {
    const hasGrant = documents.some(({ kind }) => kind === 'ServiceGrant');
    const repository = open(platform(...(hasGrant ? [] : [grant()]), ...documents));
    expect(await repository.attempt('move', ...words.split(' '))).toMatchObject({
      status: 1,
      stdout: '',
      isUnchanged: true,
      stderr: expect.stringContaining(says),
    });
  });

  test.for([
    ['a grant that cannot be read', { 'grants/alpha/broken.yaml': 'spec: [' }, 'broken.yaml'],
    [
      'an entry that cannot be read',
      { 'catalog/broken.yaml': entry('broken', 'bravo/x/dev', { teir: 'pci' }) },
      'broken.yaml',
    ],
    [
      'a grant that the move would put in force',
      { 'grants/bravo/kustomization.yaml': kustomization() },
      GRANT,
    ],
    ['a file where the new directory goes', { 'grants/delta': '' }, 'grants/delta'],
  ])('%s', async ([, files, says]) => {
    const repository = open({ ...platform(moving(), grant(), callBack), ...files });
    expect(await repository.attempt(...MOVE)).toMatchObject({
      status: 1,
      isUnchanged: true,
      stderr: expect.stringContaining(says),
    });
  });

  test.for([
    'bravo',
    'bravo bravo',
    'bravo delta/dispatch',
    'bravo Delta',
    'bravo ../x',
    `${INTAKE} ${RENAMED}/intake`,
  ])('move %s is a usage error', async (words) => {
    expect(await open(platform(grant())).attempt('move', ...words.split(' '))).toMatchObject({
      status: 2,
      isUnchanged: true,
    });
  });

  test('a ceiling that lists both names holds nothing up', async () => {
    const { document } = await moveAll(platform(grant(), limit(['bravo', 'delta'])));
    expect(document(MOVED)).toEqual(renamed);
  });
});

test("a grant in another team's directory does not gain consent by a move", async () => {
  const repository = open({ ...platform(moving()), 'grants/alpha/mine.yaml': grant() });
  await repository.run(...MOVE);
  expect(grantFiles(repository.files())).toEqual(['grants/alpha/mine.yaml']);
});

test('a move is taken back with the names swapped', async () => {
  const repository = open(platform(timed()));
  const before = repository.files();
  for (const args of [MOVE, MOVE, ...Array(3).fill(['move', 'delta', 'bravo'])])
    expect(await repository.run(...args)).toMatchObject({ status: 0 });
  expect(repository.files()).toEqual(before);
});

test('a team that listed its own grants does so under its new name', async () => {
  const repository = open({
    ...platform(timed()),
    'grants/kustomization.yaml': kustomization('bravo'),
    'grants/bravo/kustomization.yaml': kustomization('orders-to-intake.yaml'),
  });
  await repository.run(...MOVE);
  await repository.run(...MOVE);
  expect(
    ['', 'bravo/', 'delta/'].map((each) => repository.document(`grants/${each}kustomization.yaml`).resources),
  ).toEqual([['bravo', 'delta'], [], ['orders-to-intake.yaml']]);
});

test("a namespace's name is not taken for a move that is over", async () => {
  expect(await open(platform()).attempt('move', 'shipping', 'alpha')).toMatchObject({
    status: 1,
    isUnchanged: true,
    stderr: expect.stringContaining(DISPATCH),
  });
});

test("it says to clear the former team's directory only once no grant is left there", async () => {
  const repository = open(platform(billing, timed(), toBilling));
  await repository.run(...MOVE);
  expect((await repository.run('move', DISPATCH, RENAMED)).stderr).not.toContain('remove what remains');
  expect((await repository.run(...MOVE)).stderr).toContain('remove what remains of grants/bravo/');
});
