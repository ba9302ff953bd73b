import { beforeAll, beforeEach, describe, expect, onTestFinished, test } from 'vitest';
import { GITOPS, namespace } from '../support/cluster-objects.js';
import { servicegrant } from '../support/command.js';
import { layOut, settings } from '../support/documents.js';
import { readTree, writeRepository } from '../support/files.js';
import { clear, collectionOf, create, pathOf, plant, referenceCrd } from '../support/planted.js';
import { eventually } from '../support/processes.js';
import { useInstalledCluster, verdictOf } from './installed.js';

const cluster = useInstalledCluster({ crds: [referenceCrd()] });
const DISPATCH = 'bravo-dispatch-dev';
const verdict = async (method, path, body, as = 'tenant') =>
  verdictOf(await cluster.api(method, path, { body, as }));
const run = (...args) => servicegrant(args, { env: { KUBECONFIG: cluster.adminKubeconfig } });

async function baselineOf(name, ...flags) {
  const cwd = writeRepository({});
  await servicegrant(['isolate', name, '--force', ...flags], { cwd });
  return readTree(`${cwd}/baselines`)[0];
}

beforeAll(async () => {
  await cluster.apply(...['alpha-shop-dev', DISPATCH, 'kept', 'doomed'].map((name) => namespace(name)));
  const body = await baselineOf('kept');
  await eventually(async () =>
    expect(await verdict('POST', `${collectionOf(body)}?dryRun=All`, body)).toBe('baselines'),
  );
});

describe('a baseline', () => {
  test.for([[], ['--within-namespace'], ['--deny', 'ingress'], ['--deny', 'none']])(
    'with %j passes the CRD',
    async (flags) => {
      const body = await baselineOf('kept', ...flags);
      expect(
        await verdict('POST', `${collectionOf(body)}?dryRun=All&fieldValidation=Strict`, body, GITOPS),
      ).toBe('admitted');
    },
  );

  test('is for the writers alone, and for whoever writes its status', async () => {
    const body = await baselineOf('kept');
    await create(cluster, body, GITOPS);
    const path = pathOf(body);
    for (const patch of [
      { spec: { ingress: [{ fromEntities: ['all'] }] } },
      { metadata: { finalizers: ['example.com/keep'] } },
    ])
      expect(await verdict('PATCH', path, patch)).toBe('baselines');
    expect(await verdict('DELETE', path)).toBe('baselines');
    expect(await verdict('DELETE', collectionOf(body))).toBe('baselines');
    expect(await verdict('PATCH', `${path}/status`, { status: { conditions: [] } }, 'cilium-operator')).toBe(
      'admitted',
    );
    expect(await verdict('DELETE', path, { propagationPolicy: 'Foreground' }, GITOPS)).toBe('admitted');
    await eventually(async () => expect((await cluster.api('GET', path)).code).toBe(404), {
      timeout: 90_000,
    });
  });

  test('lets its namespace be deleted', async () => {
    await create(cluster, await baselineOf('doomed'), GITOPS);
    await cluster.must('DELETE', '/api/v1/namespaces/doomed');
    await eventually(
      async () => expect((await cluster.api('GET', '/api/v1/namespaces/doomed')).code).toBe(404),
      { timeout: 90_000 },
    );
  });
});

describe('a grant that only adds', () => {
  beforeEach(async () => {
    await cluster.api('DELETE', pathOf(await baselineOf(DISPATCH)), { as: GITOPS });
    await clear(cluster);
    await eventually(() => plant(cluster, { isolates: false }));
  });
  const listed = async () => JSON.parse((await run('list', '--cluster', '--format', 'json')).stdout).grants;

  test('is not enforced in an open namespace, where a stop fails', async () => {
    expect(await listed()).toMatchObject([{ enforced: false }]);
    const root = writeRepository({});
    const asked = await run(
      'can-i',
      'alpha/shop/dev/orders',
      'bravo/dispatch/dev/intake',
      '--cluster',
      '--root',
      root,
    );
    expect(asked.stdout).toContain('are not enforced');
    expect(await run('stop', '--team', 'alpha')).toMatchObject({
      status: 1,
      stderr: expect.stringContaining('was not enforced'),
    });
  });

  test('is enforced under a baseline, where a stop holds', async () => {
    await create(cluster, await baselineOf(DISPATCH), GITOPS);
    expect(await listed()).toMatchObject([{ enforced: true }]);
    expect((await run('stop', '--team', 'alpha')).status).toBe(0);
  });

  test("is judged by the pods' labels where a default deny selects on another than the grant's", async () => {
    const spec = { endpointSelector: { matchLabels: { tier: 'backend' } }, ingress: [{}] };
    const metadata = { name: 'backend', namespace: DISPATCH };
    await create(cluster, { ...(await baselineOf(DISPATCH)), metadata, spec }, GITOPS);
    expect(await listed()).toMatchObject([{ enforced: null }]);
    expect((await run('stop', '--team', 'alpha', '--dry-run')).stderr).toContain(
      `may have no default deny (depending on the pods' label "tier")`,
    );

    await create(cluster, { apiVersion: 'v1', kind: 'ServiceAccount', metadata });
    const pod = await create(cluster, {
      apiVersion: 'v1',
      kind: 'Pod',
      metadata: { ...metadata, labels: { app: 'intake', tier: 'backend' } },
      spec: { serviceAccountName: 'backend', containers: [{ name: 'intake', image: 'none' }] },
    });
    onTestFinished(() => cluster.must('DELETE', pathOf(pod)));
    await cluster.must('PATCH', `${pathOf(pod)}/status`, { body: { status: { phase: 'Running' } } });
    const root = writeRepository(layOut(settings({ isolation: 'Baseline' })));
    const complaint = 'nothing denies ingress';
    expect(await listed()).toMatchObject([{ enforced: true }]);
    expect((await run('doctor', root)).stdout).not.toContain(complaint);
    expect((await run('stop', '--team', 'alpha', '--dry-run')).stderr).not.toContain('default deny');

    await cluster.must('PATCH', pathOf(pod), { body: { metadata: { labels: { tier: 'front' } } } });
    expect(await listed()).toMatchObject([{ enforced: false }]);
    expect((await run('doctor', root)).stdout).toContain(complaint);
    expect((await run('stop', '--team', 'alpha')).status).toBe(1);
  });

  test('is not enforced beside a rule that opens its port to all pods', async () => {
    const spec = { endpointSelector: {}, ingress: [{ fromEntities: ['cluster'] }] };
    await create(
      cluster,
      { ...(await baselineOf(DISPATCH)), metadata: { name: 'wide', namespace: DISPATCH }, spec },
      GITOPS,
    );
    expect(await listed()).toMatchObject([{ enforced: false }]);
    const root = writeRepository(layOut(settings({ isolation: 'Baseline' })));
    expect((await run('doctor', root)).stdout).toContain('to everyone, so its grants are not enforced');
    expect(await run('stop', '--team', 'alpha')).toMatchObject({
      status: 1,
      stderr: expect.stringContaining('was not enforced'),
    });
  });
});
