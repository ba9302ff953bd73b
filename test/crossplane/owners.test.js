// The tests run in order, and each finds the team under the name that the last one gave it.
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { isDeepStrictEqual } from 'node:util';
import { afterAll, beforeAll, beforeEach, expect, onTestFinished, test } from 'vitest';
import { GITOPS, GRANTS, namespace, POLICIES } from '../support/cluster-objects.js';
import { servicegrant } from '../support/command.js';
import { lacking } from '../support/crossplane-programs.js';
import { NEEDED, startCrossplane } from '../support/crossplane.js';
import { entry, grant, INTAKE, layOut, ORDERS, settings } from '../support/documents.js';
import { readTree, yamlOf } from '../support/files.js';
import { createRepository } from '../support/git.js';
import { namesAt } from '../support/planted.js';
import { eventually } from '../support/processes.js';

const missing = lacking(...NEEDED);
const [STOCK, CARDS] = ['alpha/stock/dev/api', 'payments/cards/dev/api'];
const APPROVAL = { subject: ORDERS, target: CARDS, ports: [8080], until: '2099-06-30', because: 'Review 14' };
const CATALOG = [
  entry('shop', 'alpha/shop/dev', { services: { orders: {} } }),
  entry('stock', 'alpha/stock/dev', { services: { api: {} } }),
  entry('dispatch', 'bravo/dispatch/dev', { services: { intake: {} } }),
  entry('cards', 'payments/cards/dev', { tier: 'pci', services: { api: {} }, approvals: [APPROVAL] }),
];
const CALLS = [
  grant({ name: 'approved', target: CARDS, expiresAt: '2099-01-01' }),
  grant({ name: 'inside', target: STOCK }),
  grant({ name: 'inward', subject: INTAKE, target: STOCK }),
  grant({ name: 'outward' }),
];
const NAMES = CALLS.map(({ metadata }) => metadata.name);
const HALVES = NAMES.flatMap((name) => [`servicegrant-${name}-egress`, `servicegrant-${name}-ingress`]);
const AS_GITOPS = ['--as', GITOPS, '--as-group', 'system:masters'];
let cluster, repository;

const inGit = (directory) => readTree(join(repository.directory, directory));
const sync = (...documents) =>
  cluster.kubectl(['apply', '--server-side', ...AS_GITOPS, '-f', '-'], yamlOf(...documents));
const stop = async (...args) =>
  expect(await servicegrant(['stop', ...args, '--kubeconfig', cluster.adminKubeconfig])).toMatchObject({
    status: 0,
  });

/** A reconcile writes the reason back. The first may have begun before the change, but not the second. */
async function reconcile(name) {
  const path = `${GRANTS}/${name}`;
  let status;
  for (const round of [1, 2]) {
    await cluster.must('PATCH', `${path}/status`, { body: { status: { reason: 'Erased' } } });
    const annotations = { nudge: `${Date.now()}-${round}` };
    await cluster.must('PATCH', path, { body: { metadata: { annotations } }, as: GITOPS });
    await eventually(async () => {
      ({ status } = await cluster.must('GET', path));
      expect(status.reason, JSON.stringify(status.conditions)).not.toBe('Erased');
    });
  }
  return status;
}

async function expectEveryGrant(reason) {
  const statuses = await Promise.all(NAMES.map(reconcile));
  expect(statuses.map((status) => status.reason)).toEqual(NAMES.map(() => reason));
}

const whenReady = (name) => cluster.waitFor('Ready', `servicegrant/${name}`);

/** Every event from now on, after one for each policy that there is. */
async function watchPolicies() {
  const events = [];
  const watch = await cluster.watch(POLICIES);
  onTestFinished(() => watch.destroy());
  createInterface(watch)
    .on('error', () => {})
    .on('line', (line) => events.push(JSON.parse(line)));
  return events;
}

/** Makes the next step, and merges it if the gate passes it. */
async function mergeStep(from, to, step) {
  const cwd = repository.directory;
  expect(await servicegrant(['move', from, to], { cwd })).toMatchObject({
    status: 0,
    stderr: expect.stringContaining(`Step ${step} of 3`),
  });
  await repository.commit({});
  expect(await servicegrant(['check', '.', '--base', 'HEAD~'], { cwd })).toMatchObject({ status: 0 });
}

/** Entries sync one at a time, so the team is also seen with one namespace ahead of the other. */
async function syncInOrder(directories, reason) {
  for (const directory of directories) {
    const documents = inGit(directory);
    for (const batch of directory === 'catalog' ? documents.map((each) => [each]) : [documents]) {
      await sync(...batch);
      await expectEveryGrant(reason);
    }
  }
}

beforeEach(({ skip }) => skip(Boolean(missing), missing));

beforeAll(async () => {
  if (missing) return;
  repository = await createRepository(layOut(settings({ catalog: true }), ...CATALOG, ...CALLS));
  // So many forced reconciles would open Crossplane's circuit breaker, which then drops them.
  cluster = await startCrossplane({
    root: repository.directory,
    coreArgs: ['--circuit-breaker-burst=10000'],
  });
  await cluster.installConfiguration();
  await cluster.runFunctionPod();
  await cluster.whenServing();
  await cluster.apply(...CATALOG.map(({ metadata }) => namespace(metadata.name)));
  await eventually(() => sync(...CATALOG, ...CALLS));
  for (const name of NAMES) await whenReady(name);
}, 500_000);

afterAll(() => cluster?.stop());

test('an approved call into a pci namespace is Ready, and loses its policies with its approval', async () => {
  const cards = CATALOG.at(-1);
  expect(await namesAt(cluster, POLICIES)).toEqual(HALVES);
  await sync({ ...cards, spec: { ...cards.spec, approvals: undefined } });
  expect((await reconcile('approved')).reason).toBe('RegulatedTier');
  await eventually(async () => expect(await namesAt(cluster, POLICIES)).toEqual(HALVES.slice(2)));
  await cluster.waitFor('Ready=False', 'servicegrant/approved');

  await sync(cards);
  await reconcile('approved');
  await whenReady('approved');
  expect(await namesAt(cluster, POLICIES)).toEqual(HALVES);
});

test.for([
  [['catalog', 'grants'], 'alpha', 'delta'],
  [['grants', 'catalog'], 'delta', 'echo'],
])(
  'a rename that syncs in the order %j deletes no policy, and changes no rule',
  async ([order, from, to]) => {
    const { items } = await cluster.must('GET', POLICIES);
    const events = await watchPolicies();
    for (const step of [1, 2, 3]) {
      await mergeStep(from, to, step);
      await syncInOrder(order, 'Accepted');
    }
    expect(await cluster.kubectl(['get', 'servicegrants,servicenamespaces', '-o', 'yaml'])).not.toContain(
      from,
    );

    // The labels do change, which shows that the watch has followed every policy.
    await eventually(() => {
      const relabelled = events.filter(({ object }) => Object.values(object.metadata.labels).includes(to));
      expect(new Set(relabelled.map(({ object }) => object.metadata.name))).toEqual(new Set(HALVES));
    });
    const isIntact = ({ metadata, spec }) =>
      !metadata.deletionTimestamp &&
      isDeepStrictEqual(spec, items.find((before) => before.metadata.uid === metadata.uid)?.spec);
    expect(events.filter(({ type, object }) => type === 'DELETED' || !isIntact(object))).toEqual([]);
    expect((await cluster.must('GET', POLICIES)).items.filter(isIntact)).toHaveLength(HALVES.length);
    for (const name of NAMES) await whenReady(name);
  },
);

test('a stop of the former team holds through a rename, which cannot end until the new name is stopped', async () => {
  await stop('--team', 'echo');
  const events = await watchPolicies();
  for (const step of [1, 2]) {
    await mergeStep('echo', 'foxtrot', step);
    await syncInOrder(['catalog', 'grants'], 'TeamDenied');
  }
  await mergeStep('echo', 'foxtrot', 3);
  await expect(sync(...inGit('catalog'))).rejects.toThrow('FormerOwner: ceiling stop-team-echo');
  await expectEveryGrant('TeamDenied');

  await stop('--team', 'foxtrot');
  await stop('--team', 'echo', '--lift');
  await eventually(() => sync(...inGit('catalog')));
  await expectEveryGrant('TeamDenied');
  expect(events).toEqual([]);

  await stop('--team', 'foxtrot', '--lift');
  await expectEveryGrant('Accepted');
  await eventually(() => expect(events.filter(({ type }) => type === 'ADDED')).toHaveLength(HALVES.length));
});
