import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { parse } from 'yaml';
import { ciliumCrd, hasCiliumCrd, standIn } from '../support/cluster-objects.js';
import { servicegrant } from '../support/command.js';
import { startControlPlane } from '../support/control-plane.js';
import { temporaryDirectory, yamlOf } from '../support/files.js';
import { PROJECT } from '../support/paths.js';

const EXAMPLE = join(PROJECT, 'examples/existing-cluster');
let cluster;

beforeAll(async () => {
  cluster = await startControlPlane();
});
afterAll(() => cluster?.stop());

function catalog(out, options = [], kubeconfig = cluster.adminKubeconfig) {
  return servicegrant(['catalog', '--cluster', '--kubeconfig', kubeconfig, '--out', out, ...options]);
}

function textsIn(directory) {
  return readdirSync(directory).map((name) => readFileSync(join(directory, name), 'utf8'));
}

async function runPod(name, labels, [apiVersion, kind]) {
  const ownerReferences = [{ apiVersion, kind, name: 'owner', uid: 'owner' }];
  await cluster.must('POST', '/api/v1/namespaces/default/pods', {
    body: {
      metadata: { name, labels, ownerReferences },
      spec: { containers: [{ name: 'main', image: 'main' }] },
    },
  });
}

test("with no Argo Rollouts installed, an operator's pods count and a ReplicaSet's do not", async () => {
  await cluster.must('POST', '/api/v1/namespaces/default/serviceaccounts', {
    body: { metadata: { name: 'default' } },
  });
  for (const name of ['db-1', 'db-2']) {
    const labels = { 'cnpg.io/cluster': 'db', 'cnpg.io/instanceName': name };
    await runPod(name, labels, ['postgresql.cnpg.io/v1', 'Cluster']);
  }
  await runPod('old', { app: 'old' }, ['apps/v1', 'ReplicaSet']);

  const out = temporaryDirectory();
  expect(await catalog(out)).toMatchObject({ status: 0 });
  expect(textsIn(join(out, 'catalog')).map((text) => parse(text).spec.services)).toEqual([
    { db: { podLabels: { 'cnpg.io/cluster': 'db' } } },
  ]);
  await cluster.must('DELETE', '/api/v1/namespaces/default/pods');
});

test("the example's workloads give the example's catalog", async () => {
  await cluster.apply(standIn('argoproj.io/v1alpha1', 'Rollout', 'Namespaced'));
  await cluster.kubectl(['apply', '-f', join(EXAMPLE, 'workloads')]);
  const out = temporaryDirectory();
  const labels = ['team', 'product', 'stage'].flatMap((key) => [`--${key}-label`, key]);
  const shared = ['kafka', 'ingress', 'monitoring'].flatMap((name) => ['--all-stages', name]);
  expect(await catalog(out, [...labels, ...shared])).toMatchObject({ status: 0 });
  expect(textsIn(join(out, 'catalog'))).toEqual(textsIn(join(EXAMPLE, 'gitops/catalog')));
});

test('an account that may not list workloads writes nothing', async () => {
  await cluster.must('POST', '/api/v1/namespaces/default/serviceaccounts', {
    body: { metadata: { name: 'guest' } },
  });
  const out = temporaryDirectory();
  const { status, stderr } = await catalog(
    out,
    [],
    cluster.kubeconfig(await cluster.tokenOf('default', 'guest')),
  );
  expect(stderr).toMatch(/cannot list .*HTTP 403/);
  expect(status).toBe(1);
  expect(readdirSync(out)).toEqual([]);
});

test("the baselines' rules fit Cilium's schema", async ({ skip }) => {
  skip(!hasCiliumCrd(), 'CILIUM_CRD is not set');
  await cluster.apply(ciliumCrd());
  // A clusterwide policy has the same rules as a namespaced one.
  const policies = textsIn(join(PROJECT, 'examples/baseline')).map((text) => ({
    ...parse(text),
    kind: 'CiliumNetworkPolicy',
  }));
  const created = await cluster.kubectl(
    ['create', '--dry-run=server', '--validate=strict', '-f', '-'],
    yamlOf(...policies),
  );
  expect(created.match(/created/g)).toHaveLength(3);
});
