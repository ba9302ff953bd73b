// Stops, admission and drift while a team has two names. test/crossplane/owners.test.js has Crossplane running.
import { join } from 'node:path';
import { beforeAll, beforeEach, describe, expect, test } from 'vitest';
import { CEILINGS, GITOPS, GRANTS, namespace, POLICIES } from '../support/cluster-objects.js';
import { servicegrant } from '../support/command.js';
import { ceiling, entry, grant, INTAKE, layOut, ORDERS, settings } from '../support/documents.js';
import { readTree, writeRepository, yamlOf } from '../support/files.js';
import {
  baseline,
  clear,
  create,
  ENTRIES,
  namesAt,
  plant,
  referenceCrd,
  tokenWithRole,
} from '../support/planted.js';
import { eventually } from '../support/processes.js';
import { AS_GITOPS, useInstalledCluster, verdictOf } from './installed.js';

const cluster = useInstalledCluster({ crds: [referenceCrd()] });
const [CART, ANY, RENAMED] = ['alpha/shop/dev/cart', 'alpha/shop/dev/any', 'delta/shop/dev/orders'];
const CATALOG = [
  entry('shop', 'alpha/shop/dev', { services: { orders: {}, cart: {}, any: { allPods: true } } }),
  entry('dispatch', 'bravo/dispatch/dev', { services: { intake: {} } }),
];
const CALLS = {
  cart: [CART, INTAKE],
  inward: [INTAKE, ORDERS],
  outward: [ORDERS, INTAKE],
  wider: [INTAKE, ANY],
};
const ALL = Object.keys(CALLS);
const ORDERS_STOP = 'stop-service-alpha.shop.dev.orders';
let kubeconfig;

const labelled = (labels) => ({
  metadata: {
    labels: Object.fromEntries(
      Object.entries(labels).map(([key, value]) => [`servicegrant.fn.crossplane.io/${key}`, value]),
    ),
  },
});
const FORMER = { 'former-team': 'alpha', 'former-product': 'shop', 'former-stage': 'dev' };
const NO_FORMER = { 'former-team': null, 'former-product': null, 'former-stage': null };
const relabel = (labels, query = '') =>
  cluster.api('PATCH', `${ENTRIES}/shop${query}`, { body: labelled(labels), as: GITOPS });
const beginMove = async () => expect(verdictOf(await relabel({ team: 'delta', ...FORMER }))).toBe('admitted');

function plantCall(name, [subject, target]) {
  const [subjectNamespace, targetNamespace] =
    subject === INTAKE ? ['dispatch', 'shop'] : ['shop', 'dispatch'];
  const targetPods = target === ANY ? {} : undefined;
  return plant(cluster, { name, subject, target, subjectNamespace, targetNamespace, targetPods });
}

/** Under the shipped role, and no more. */
const stop = (args) => servicegrant(['stop', ...args.split(' ')], { env: { KUBECONFIG: kubeconfig } });
const asAdmin = (...args) => servicegrant([...args, '--kubeconfig', cluster.adminKubeconfig]);
const doctor = async (...args) => JSON.parse((await asAdmin('doctor', ...args, '--format', 'json')).stdout);

async function expectLeft(...names) {
  const halves = names.flatMap((name) => [`servicegrant-${name}-egress`, `servicegrant-${name}-ingress`]);
  expect(await namesAt(cluster, POLICIES)).toEqual(['default-deny', 'default-deny', ...halves]);
}

beforeAll(async () => {
  await cluster.apply(namespace('shop'), namespace('dispatch'));
  kubeconfig = cluster.kubeconfig(await tokenWithRole(cluster, 'servicegrant:stop'));
});

beforeEach(async () => {
  await clear(cluster);
  await cluster.setCeilings();
  await cluster.must('DELETE', CEILINGS);
  for (const each of CATALOG) {
    await create(cluster, each, GITOPS);
    await create(cluster, baseline(each.metadata.name));
  }
  for (const [name, parties] of Object.entries(CALLS)) await plantCall(name, parties);
});

describe('stop --service', () => {
  test("cuts both directions, leaves the team's other grants, names the wider one, and is lifted", async () => {
    const { status, stdout, stderr } = await stop(`--service ${ORDERS}`);
    expect([status, stdout]).toEqual([0, expect.stringContaining('deleted 4 objects of 2 grants')]);
    expect(stdout).toContain(`To undo: servicegrant stop --service ${ORDERS} --lift`);
    expect(stderr.match(/grant \S+ is left.*/g)).toEqual([expect.stringMatching(/stop --grant wider$/)]);
    await expectLeft('cart', 'wider');
    expect(await namesAt(cluster, GRANTS)).toEqual(ALL);
    expect((await cluster.must('GET', `${CEILINGS}/${ORDERS_STOP}`)).spec).toEqual({
      deniedServices: [ORDERS],
    });

    const admit = (subject) =>
      cluster.api('POST', `${GRANTS}?dryRun=All`, { body: grant({ name: 'new', subject }), as: GITOPS });
    await eventually(async () => expect((await admit(ORDERS)).body.message).toContain('ServiceDenied'));
    expect(verdictOf(await admit(CART))).toBe('admitted');
    expect((await doctor()).findings.filter(({ reason }) => reason === 'Stopped')).toMatchObject([
      {
        file: `ServiceGrantCeiling/${ORDERS_STOP}`,
        message: expect.stringContaining(`--service ${ORDERS} --lift`),
      },
    ]);

    expect((await stop(`--service ${ORDERS} --lift`)).status).toBe(0);
    expect(await namesAt(cluster, CEILINGS)).toEqual([]);
  });

  test.for([
    [`--service ${ORDERS} --dry-run`, 0, 'would delete 4 objects of 2 grants'],
    ['--service alpha/shop/dev/ordres', 1, `Did you mean ${ORDERS}?`],
    [`--service ${ORDERS} --lift`, 1, 'nothing was lifted'],
    ['--service shop/orders', 2, 'team/product/stage/service'],
    [`--service ${ORDERS} --team alpha`, 2, 'exactly one of'],
  ])('%s changes nothing', async ([args, expected, says]) => {
    const { status, stdout, stderr } = await stop(args);
    expect([status, stdout + stderr]).toEqual([expected, expect.stringContaining(says)]);
    await expectLeft(...ALL);
    expect(await namesAt(cluster, CEILINGS)).toEqual([]);
  });
});

describe('midway through a move', () => {
  beforeEach(beginMove);

  test.for([
    [`--service ${ORDERS}`, ['cart', 'wider']],
    [`--service ${RENAMED}`, ['cart', 'wider']],
    ['--team alpha', []],
    ['--team delta', []],
  ])('stop %s cuts the grants of both names', async ([args, left]) => {
    await plantCall('rewritten', [RENAMED, INTAKE]);
    const { status, stderr } = await stop(args);
    expect([status, stderr.includes('grant wider is left')]).toEqual([0, left.length > 0]);
    await expectLeft(...left);
    expect((await stop(`${args} --lift`)).status).toBe(0);
    expect(await namesAt(cluster, CEILINGS)).toEqual([]);
  });

  const tryToEnd = (labels = NO_FORMER) => relabel(labels, '?dryRun=All');

  test.for([
    ['a stop of the team', { deniedTeams: ['alpha'] }, { deniedTeams: ['alpha', 'delta'] }],
    ['a stop of a service', { deniedServices: [ORDERS] }, { deniedServices: [ORDERS, RENAMED] }],
  ])('the former labels stay while %s has only that name', async ([, spec, both]) => {
    await create(cluster, ceiling(spec));
    await eventually(async () => expect(verdictOf(await tryToEnd())).toBe('former-owners'));
    expect((await tryToEnd()).body.message).toContain('FormerOwner: ceiling limits');
    expect(verdictOf(await tryToEnd({ 'former-team': 'zulu' }))).toBe('former-owners');
    // Another edit passes, and so does going back to the former name.
    expect(verdictOf(await tryToEnd({ other: 'label' }))).toBe('admitted');
    expect(verdictOf(await tryToEnd({ team: 'alpha', ...NO_FORMER }))).toBe('admitted');

    await cluster.must('PATCH', `${CEILINGS}/limits`, { body: { spec: both } });
    await eventually(async () => expect(verdictOf(await tryToEnd())).toBe('admitted'));
  });

  test("the former labels may go past others' stops, and past a limit that the gate can see", async () => {
    await cluster.setCeilings(
      ceiling({ deniedTeams: ['bravo'], deniedServices: ['alpha/stock/dev/api'] }),
      ceiling({ appliesTo: { teams: ['alpha'] }, requireHttp: true }, 'http'),
    );
    expect(verdictOf(await tryToEnd())).toBe('admitted');
  });
});

test('list and doctor see drift only until each step of a move has synced', async () => {
  const grants = Object.entries(CALLS).map(([name, [subject, target]]) => grant({ name, subject, target }));
  const root = writeRepository(layOut(settings({ catalog: true }), ...CATALOG, ...grants));
  const sync = (...documents) =>
    cluster.kubectl(['apply', '--server-side', ...AS_GITOPS, '-f', '-'], yamlOf(...documents));
  const listed = async () =>
    JSON.parse((await asAdmin('list', root, '--cluster', '--format', 'json')).stdout).grants;
  const drifted = async () => (await doctor(root)).findings.filter(({ reason }) => reason === 'Drift');
  await clear(cluster);
  await sync(...CATALOG, ...grants);

  for (const step of [1, 2, 3]) {
    const { stderr } = await servicegrant(['move', 'alpha', 'delta'], { cwd: root });
    expect(stderr).toContain(`Step ${step} of 3`);
    // The next step waits for this, so a grant that still has the former name must count as drift.
    expect(await drifted()).toHaveLength(step === 2 ? ALL.length : 1);
    await sync(...['catalog', 'grants'].flatMap((name) => readTree(join(root, name))));
    expect((await listed()).map(({ git }) => git)).toEqual(ALL.map(() => 'same'));
    expect(await drifted()).toEqual([]);
  }
});
