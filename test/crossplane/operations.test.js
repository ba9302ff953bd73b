import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, beforeEach, expect, test } from 'vitest';
import { baseline, create, namesAt, referenceCrd, REFERENCES } from '../support/planted.js';
import { GITOPS, GRANTS, namespace, POLICIES } from '../support/cluster-objects.js';
import { servicegrant } from '../support/command.js';
import { lacking } from '../support/crossplane-programs.js';
import { NEEDED, startCrossplane } from '../support/crossplane.js';
import { entry, grant, layOut, settings } from '../support/documents.js';
import { expectedPair } from '../support/expected-pair.js';
import { writeRepository } from '../support/files.js';
import { PROJECT } from '../support/paths.js';
import { eventually } from '../support/processes.js';

const missing = lacking(...NEEDED);
const PATIENT = { timeout: 300_000, interval: 1000 };
const ENTRIES = [
  entry('shop', 'alpha/shop/dev', { services: { orders: {} } }),
  entry('dispatch', 'bravo/dispatch/dev', { services: { intake: {} } }),
  entry('nowhere', 'charlie/billing/dev', { services: { api: {} } }),
];
const GRANT = grant();
GRANT.spec.capability.references = {
  from: [{ group: 'gateway.networking.k8s.io', kind: 'HTTPRoute' }],
  to: [{ group: '', kind: 'Service', name: 'intake' }],
};
let cluster, root;

beforeEach(({ skip }) => skip(Boolean(missing), missing));

beforeAll(async () => {
  if (missing) return;
  root = writeRepository(layOut(settings({ catalog: true, references: {} }), GRANT, ...ENTRIES));
  cluster = await startCrossplane({ root, crds: [referenceCrd()] });
  await cluster.installConfiguration();
  await cluster.runFunctionPod();
  await cluster.whenServing();
  await cluster.apply(namespace('shop'), namespace('dispatch'), baseline('shop'), baseline('dispatch'));
  for (const each of [...ENTRIES, GRANT]) await eventually(() => create(cluster, each, GITOPS));
  await expectState('orders-to-intake', 'Accepted');
}, 500_000);

afterAll(() => cluster?.stop());

const run = (...args) => servicegrant([...args, '--kubeconfig', cluster.adminKubeconfig]);
const generated = async () =>
  (await namesAt(cluster, POLICIES, REFERENCES)).filter((name) => name !== 'default-deny');
const doctor = async (...args) =>
  JSON.parse((await run('doctor', ...args, '--format', 'json')).stdout).findings;
const finding = (reason, file, message) =>
  expect.objectContaining({ reason, file, message: expect.stringMatching(message) });

/** The state must also be one that the runbook explains. It lists again only when the grant has changed. */
async function expectState(name, state, message) {
  expect(readFileSync(join(PROJECT, 'docs/runbook.md'), 'utf8')).toContain(
    state === 'TeamDenied' ? 'reasons.md' : `| \`${state}\``,
  );
  let seen, row;
  await eventually(async () => {
    const { resourceVersion } = (await cluster.must('GET', `${GRANTS}/${name}`)).metadata;
    if (resourceVersion !== seen)
      row = JSON.parse((await run('list', '--cluster', '--format', 'json')).stdout).grants.find(
        (each) => each.name === name,
      );
    seen = resourceVersion;
    expect(row).toMatchObject({ state, ...(message && { message: expect.stringMatching(message) }) });
  }, PATIENT);
}

/** Any change starts a reconcile, which saves waiting for the next. */
function nudge(name = 'orders-to-intake') {
  return cluster.must('PATCH', `${GRANTS}/${name}`, {
    body: { metadata: { annotations: { nudge: `${Date.now()}` } } },
    as: GITOPS,
  });
}

test('doctor finds nothing wrong with what the package and Crossplane made', async () => {
  // No kubelet or Cilium runs here.
  expect((await doctor(root)).map(({ severity, reason, file }) => `${severity} ${reason} ${file}`)).toEqual([
    'warning NotChecked Cluster',
    'warning NoSuchPods Namespace/dispatch',
    'warning NoSuchPods Namespace/shop',
  ]);
});

test('stop removes the policies and the ReferenceGrant for good, and --lift brings them back', async () => {
  expect(await generated()).toHaveLength(3);
  expect(await run('stop', '--namespace', 'shop')).toMatchObject({
    status: 0,
    stdout: expect.stringContaining('3 objects of 1 grant'),
  });
  expect(await generated()).toEqual([]);
  expect((await run('stop', '--team', 'alpha')).status).toBe(0);
  expect((await run('stop', '--namespace', 'shop', '--lift')).status).toBe(0);
  await nudge();
  await expectState('orders-to-intake', 'TeamDenied');
  expect(await generated()).toEqual([]);

  expect((await run('stop', '--team', 'alpha', '--lift')).status).toBe(0);
  await nudge();
  await expectState('orders-to-intake', 'Accepted');
  expect(await generated()).toHaveLength(3);
});

test('a policy of the generated name that was there first is named', async () => {
  const [, older] = Object.values(
    expectedPair({ name: 'taken', subjectNamespace: 'shop', targetNamespace: 'dispatch' }),
  );
  const annotations = { 'kubectl.kubernetes.io/last-applied-configuration': '{}' };
  await create(cluster, { ...older, metadata: { ...older.metadata, annotations } });
  await create(cluster, grant({ name: 'taken' }), GITOPS);
  await expectState('taken', 'NameTaken', 'servicegrant-taken-ingress');
  expect(await doctor()).toContainEqual(
    finding(
      'NameTaken',
      'CiliumNetworkPolicy/dispatch/servicegrant-taken-ingress',
      /run kubectl .*delete ciliumnetworkpolicy/,
    ),
  );
});

test("a party's missing namespace freezes its grant, with Crossplane's error", async () => {
  await create(cluster, grant({ name: 'lost', subject: 'charlie/billing/dev/api' }), GITOPS);
  await expectState('lost', 'Frozen', /namespaces "nowhere" not found/);
  expect(await doctor()).toEqual(
    expect.arrayContaining([
      finding('Frozen', 'ServiceGrant/lost', /"nowhere" not found/),
      finding('NamespaceMissing', 'Namespace/nowhere', /lost/),
    ]),
  );
});

// Crossplane waits two minutes before it reports either fault, so one test waits for both.
test("with the function down and then the ceiling CRD gone, stop cuts, and list and doctor give Crossplane's errors", async () => {
  await cluster.killFunction();
  expect(await run('stop', '--grant', 'orders-to-intake')).toMatchObject({
    status: 0,
    stderr: expect.stringContaining('yet to refuse 1 grant'),
  });
  const crd = 'servicegrantceilings.platform.refplat.org';
  await cluster.kubectl(['delete', 'crd', crd]);
  expect(await run('stop', '--grant', 'taken')).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('does not serve them'),
  });
  expect((await generated()).filter((name) => !name.includes('lost'))).toEqual([]);

  for (const [name, error] of [
    ['orders-to-intake', /cannot run Function/i],
    ['taken', /ceiling/i],
  ]) {
    await expectState(name, 'Frozen', error);
    expect(await doctor()).toEqual(
      expect.arrayContaining([
        finding('Frozen', `ServiceGrant/${name}`, new RegExp(`\\n.*${error.source}`, 'i')),
        finding('NotInstalled', `CustomResourceDefinition/${crd}`, /install directory/),
      ]),
    );
  }
}, 500_000);
