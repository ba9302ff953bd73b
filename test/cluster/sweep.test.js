import { createServer as createTcpServer } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { beforeAll, beforeEach, expect, onTestFinished, test } from 'vitest';
import {
  CROSSPLANE,
  GITOPS,
  GRANTS,
  inBatches,
  namespace,
  POLICIES,
  policyPath,
} from '../support/cluster-objects.js';
import { servicegrant } from '../support/command.js';
import { grant } from '../support/documents.js';
import { expectedPair } from '../support/expected-pair.js';
import { baseline, create, plant } from '../support/planted.js';
import { eventually } from '../support/processes.js';
import { useInstalledCluster, verdictOf } from './installed.js';
import { listening, relay } from './relay.js';

const cluster = useInstalledCluster();
const PAST = '2020-01-01';
const FUTURE = '2999-01-01';
let token, cronArguments;

beforeAll(async () => {
  token = await cluster.tokenOf('crossplane-system', 'servicegrant-sweep');
  const { spec } = await cluster.must(
    'GET',
    '/apis/batch/v1/namespaces/crossplane-system/cronjobs/servicegrant-sweep',
  );
  cronArguments = spec.jobTemplate.spec.template.spec.containers[0].command.slice(2);
});

beforeEach(() => cluster.must('DELETE', GRANTS));

/** The CronJob's own command line, under its own service account. */
function sweep(args = [], address) {
  return servicegrant([...cronArguments, ...args], {
    env: { KUBECONFIG: cluster.kubeconfig(token, address) },
  });
}

function store(expiries) {
  return inBatches(Object.entries(expiries), ([name, expiresAt]) =>
    cluster.must('POST', GRANTS, { body: grant({ name, expiresAt }), as: GITOPS }),
  );
}

async function storedNames() {
  return (await cluster.must('GET', GRANTS)).items.map(({ metadata }) => metadata.name).sort();
}

test('its account may list and delete grants and policies, and nothing else', async () => {
  const rulesOf = async (name) => {
    const args = [
      'auth',
      'can-i',
      '--list',
      '--no-headers',
      '--as',
      `system:serviceaccount:crossplane-system:${name}`,
    ];
    return (await cluster.kubectl(args)).split('\n').map((line) => line.replace(/\s+/g, ' ').trim());
  };
  const everyones = await rulesOf('nobody');
  expect((await rulesOf('servicegrant-sweep')).filter((rule) => !everyones.includes(rule))).toEqual([
    'ciliumnetworkpolicies.cilium.io [] [] [list delete]',
    'servicegrants.platform.refplat.org [] [] [list delete]',
  ]);
});

test("it uses the function's expiry rule, and a dry run deletes nothing", async () => {
  await store({
    at: '2027-03-01',
    before: '2027-03-01T01:00:00+02:00',
    after: '2027-02-28T23:00:01-01:00',
    never: undefined,
  });
  const dry = await sweep(['--now', '2027-03-01', '--dry-run']);
  expect(dry.stderr).toContain('nothing was changed');
  expect(dry.stdout).toBe(
    'would delete at (expired 2027-03-01T00:00:00Z)\nwould delete before (expired 2027-02-28T23:00:00Z)\n',
  );
  expect(await storedNames()).toHaveLength(4);
  expect((await sweep(['--now', '2027-03-01'])).status).toBe(0);
  expect(await storedNames()).toEqual(['after', 'never']);
});

test('a renewal between its list and its delete survives, and a mere status update does not', async () => {
  await store({ renewed: PAST, touched: PAST, gone: PAST, recreated: PAST });
  const races = {
    renewed: () =>
      cluster.must('PATCH', `${GRANTS}/renewed`, { body: { spec: { expiresAt: FUTURE } }, as: GITOPS }),
    touched: () =>
      cluster.must('PATCH', `${GRANTS}/touched/status`, { body: { status: { reason: 'Expired' } } }),
    gone: () => cluster.must('DELETE', `${GRANTS}/gone`),
    recreated: () => cluster.must('DELETE', `${GRANTS}/recreated`).then(() => store({ recreated: FUTURE })),
  };
  const pending = new Set(Object.keys(races));
  const address = await relay(cluster, async (method, url) => {
    const name = url.split('/').at(-1);
    if (method === 'DELETE' && pending.delete(name)) await races[name]();
  });
  expect(await sweep([], address)).toMatchObject({
    status: 0,
    stderr: expect.stringContaining('1 deleted, 2 renewed'),
  });
  expect(await storedNames()).toEqual(['recreated', 'renewed']);
});

test('it carries on past a failure, and then exits non-zero', async () => {
  await store(Object.fromEntries(Array.from({ length: 20 }, (_, index) => [`grant-${index}`, PAST])));
  const address = await relay(cluster, (method, url) => (url.endsWith('/grant-0') ? 500 : undefined));
  expect(await sweep([], address)).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(/failed grant-0: .*HTTP 500/),
  });
  expect(await storedNames()).toEqual(['grant-0']);
});

test('it times out on a server that never answers', async () => {
  const address = await listening(createTcpServer((socket) => socket.resume().on('error', () => {})));
  const stderr = expect.stringContaining(`cannot reach the API server at ${address} (no answer in 1 s)`);
  expect(await sweep(['--timeout', '1'], address)).toEqual({ status: 1, stdout: '', stderr });
});

test('it names a missing XRD, cluster or login', async () => {
  const args = ['--api-group', 'other.example.com', '--kubeconfig', cluster.adminKubeconfig];
  expect(await sweep(args)).toMatchObject({ status: 1, stderr: expect.stringContaining('install the XRD') });
  expect(await sweep(['--kubeconfig', cluster.kubeconfig('stale')])).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('log in again'),
  });
  expect(await sweep(['--kubeconfig', 'missing'])).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('does not exist'),
  });
});

test.for([
  { expiresAt: PAST, wasDeleted: false },
  { expiresAt: PAST, wasDeleted: true },
  { expiresAt: undefined, wasDeleted: true },
])(
  'policies go though Crossplane is down and never lifts its finalizer (expiry $expiresAt, deleted before: $wasDeleted)',
  async ({ expiresAt, wasDeleted }) => {
    await cluster.apply(namespace('alpha-shop-dev'), namespace('bravo-dispatch-dev'));
    await store({ stuck: expiresAt });
    const setFinalizers = (finalizers) =>
      cluster.must('PATCH', `${GRANTS}/stuck`, { body: { metadata: { finalizers } }, as: CROSSPLANE });
    const { apiVersion, kind, metadata } = await setFinalizers(['composite.apiextensions.crossplane.io']);
    onTestFinished(() => setFinalizers([]));
    const ownerReferences = [
      { apiVersion, kind, name: 'stuck', uid: metadata.uid, controller: true, blockOwnerDeletion: true },
    ];
    const halves = Object.values(expectedPair({ name: 'stuck' }));
    await cluster.applyAsCrossplane(
      ...halves.map((policy) => ({ ...policy, metadata: { ...policy.metadata, ownerReferences } })),
    );
    if (wasDeleted) await cluster.must('DELETE', `${GRANTS}/stuck`);

    for (const policy of halves) await cluster.must('GET', policyPath(policy));

    const stdout = expect.stringMatching(wasDeleted ? /^still terminating stuck/ : /^deleted stuck/);
    expect(await sweep()).toMatchObject({ status: 0, stdout });
    for (const policy of halves)
      await eventually(async () => expect((await cluster.api('GET', policyPath(policy))).code).toBe(404));
  },
);

test('it finishes a deletion that a tenant holds up, and its account can delete no other policy', async () => {
  await cluster.apply(namespace('alpha-shop-dev'), namespace('bravo-dispatch-dev'));
  const [held, live] = await plant(cluster, { name: 'held' });
  const own = await create(cluster, baseline('alpha-shop-dev'));
  const { apiVersion, kind, metadata } = await cluster.must('GET', policyPath(held));
  const ownerReferences = [
    { apiVersion, kind, name: metadata.name, uid: metadata.uid, blockOwnerDeletion: true },
  ];
  await create(cluster, {
    apiVersion: 'v1',
    kind: 'ConfigMap',
    metadata: {
      name: 'holder',
      namespace: metadata.namespace,
      ownerReferences,
      finalizers: ['example.com/keep'],
    },
  });
  // The garbage collector would finish the deletion if it had not yet seen the holder.
  await sleep(2000);
  await cluster.must('DELETE', `${policyPath(held)}?propagationPolicy=Foreground`, { as: CROSSPLANE });

  const codeOf = async (policy) => (await cluster.api('GET', policyPath(policy))).code;
  expect((await sweep(['--dry-run'])).stderr).toContain('would finish the deletion');
  expect(await codeOf(held)).toBe(200);
  const failing = (isFailed) => relay(cluster, (method, url) => (isFailed(method, url) ? 500 : undefined));
  expect((await sweep([], await failing((method, url) => url.startsWith(POLICIES)))).status).toBe(1);
  await store({ stuck: PAST });
  expect(await sweep([], await failing((method, url) => url.endsWith('/stuck')))).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('finished the deletion'),
  });
  expect([await codeOf(held), await codeOf(live)]).toEqual([404, 200]);

  const as = 'system:serviceaccount:crossplane-system:servicegrant-sweep';
  for (const policy of [live, own])
    expect(verdictOf(await cluster.api('DELETE', policyPath(policy), { as }))).toBe('sweep');
});

test('2,000 grants over several pages, with the API server going away midway', async () => {
  const expiries = Array.from({ length: 2000 }, (_, index) => [
    `grant-${index}`,
    [PAST, FUTURE, PAST, undefined][index % 4],
  ]);
  const live = expiries.flatMap(([name, expiresAt]) => (expiresAt === PAST ? [] : [name])).sort();
  await store(Object.fromEntries(expiries));

  const requests = { GET: 0, DELETE: 0 };
  const address = await relay(cluster, async (method, url) => {
    if (url.startsWith(GRANTS)) requests[method] += 1;
    if (method === 'DELETE' && requests.DELETE === 300) await cluster.killApiServer();
  });
  expect(await sweep([], address)).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('cannot reach the API server'),
  });
  expect(requests.GET).toBe(4);
  expect(requests.DELETE).toBeLessThan(400);

  await cluster.restartApiServer();
  const afterOutage = await eventually(storedNames);
  expect(afterOutage).toEqual(expect.arrayContaining(live));
  expect(afterOutage.length).toBeGreaterThan(live.length);

  await eventually(async () => expect((await sweep()).status).toBe(0));
  expect(await storedNames()).toEqual(live);
});
