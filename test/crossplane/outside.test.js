// Grants that have one policy, or both in one namespace, where no second half ends the call.
import { afterAll, beforeAll, beforeEach, expect, test } from 'vitest';
import { GITOPS, GRANTS, namespace, POLICIES } from '../support/cluster-objects.js';
import { servicegrant } from '../support/command.js';
import { lacking, withoutCrossplanes } from '../support/crossplane-programs.js';
import { NEEDED, startCrossplane } from '../support/crossplane.js';
import { entry, grant, layOut, settings } from '../support/documents.js';
import { parseStream, writeRepository } from '../support/files.js';
import { baseline, create } from '../support/planted.js';
import { eventually } from '../support/processes.js';

const missing = lacking(...NEEDED);
// Well below the minute after which Crossplane would try again by itself.
const PROMPTLY = { timeout: 25_000, interval: 250 };
const API = 'shop/store/prod/api';
const outside = (service) => `security/outside/prod/${service}`;
const call = (name, subject, target, more) =>
  grant({ name, subject, target, ports: [443], http: undefined, ...more });
const ENTRIES = [
  entry('store', 'shop/store/prod', {
    services: { api: {}, db: { serviceAccount: 'db' }, standby: { podLabels: { app: 'db' }, cluster: 'dr' } },
  }),
  entry('outside', 'security/outside/prod', {
    services: {
      cards: { hosts: ['api.cards.example', '*.cdn.example'] },
      bank: { cidrs: ['198.51.100.0/24', '2001:db8::/48'] },
      internet: { entity: 'world' },
      kubernetes: { entity: 'kube-apiserver' },
      nodes: { entity: 'nodes' },
    },
  }),
];
const EVERY_FORM = [
  ...['cards', 'bank', 'internet', 'kubernetes', 'nodes'].map((name) =>
    call(`to-${name}`, API, outside(name)),
  ),
  ...['bank', 'internet', 'kubernetes', 'nodes'].map((name) => call(`from-${name}`, outside(name), API)),
  call('to-standby', 'shop/store/prod/db', 'shop/store/prod/standby'),
  call('from-standby', 'shop/store/prod/standby', 'shop/store/prod/db'),
  call('replicas', API, API, { betweenReplicas: true }),
];
const root = writeRepository(
  layOut(settings({ catalog: true, clusterName: 'main' }), ...ENTRIES, ...EVERY_FORM),
);
let cluster;

beforeEach(({ skip }) => skip(Boolean(missing), missing));

beforeAll(async () => {
  if (missing) return;
  cluster = await startCrossplane({ root });
  await cluster.installConfiguration();
  await cluster.runFunctionPod();
  await cluster.whenServing();
  await cluster.apply(namespace('store'), baseline('store'));
  for (const each of ENTRIES) await eventually(() => create(cluster, each, GITOPS));
}, 500_000);

afterAll(() => cluster?.stop());

const ours = (...args) => servicegrant([...args, '--kubeconfig', cluster.adminKubeconfig]);
const policiesOf = async (name) =>
  (
    await cluster.must(
      'GET',
      `${POLICIES}?labelSelector=servicegrant.fn.crossplane.io/grant${name ? `=${name}` : ''}`,
    )
  ).items;
const rulesOf = async (name) =>
  (await policiesOf(name)).flatMap(({ spec }) => spec.egress ?? spec.ingress).filter((rule) => rule.toPorts);
const expire = (name) =>
  cluster.must('PATCH', `${GRANTS}/${name}`, {
    body: { spec: { expiresAt: new Date(Date.now() + 5000).toISOString() } },
    as: GITOPS,
  });

async function ready(...grants) {
  for (const each of grants) await create(cluster, each, GITOPS);
  for (const { metadata } of grants) await cluster.waitFor('Ready', `servicegrant ${metadata.name}`);
}

/** What a tenant can do to a deletion in the foreground. */
async function hold(name) {
  for (const { apiVersion, kind, metadata } of await policiesOf(name)) {
    const owner = { apiVersion, kind, name: metadata.name, uid: metadata.uid, blockOwnerDeletion: true };
    await cluster.apply({
      apiVersion: 'v1',
      kind: 'ConfigMap',
      metadata: {
        name: metadata.name,
        namespace: 'store',
        ownerReferences: [owner],
        finalizers: ['example.com/keep'],
      },
    });
  }
}

test('a grant with each kind of party is Ready, with the policies that render prints', async () => {
  await ready(...EVERY_FORM);
  const live = (await policiesOf()).map(withoutCrossplanes);
  expect(live).toHaveLength(EVERY_FORM.length + 1);
  expect(new Set(live)).toEqual(
    new Set(parseStream((await servicegrant(['render', root, '--root', root])).stdout)),
  );
  const { findings } = JSON.parse((await ours('doctor', '--format', 'json')).stdout);
  const about = findings.filter(({ file }) => /^(ServiceGrant|CiliumNetworkPolicy|Namespace)\//.test(file));
  expect(about.filter(({ severity }) => severity === 'error')).toEqual([]);
}, 200_000);

test('it expires', async () => {
  await expire('to-bank');
  await eventually(async () => {
    expect(await policiesOf('to-bank')).toEqual([]);
    expect((await cluster.must('GET', `${GRANTS}/to-bank`)).status).toMatchObject({ reason: 'Expired' });
  }, PROMPTLY);
});

test.for([
  ['one half', call('held', API, outside('cards'))],
  ['two halves in one namespace', call('held-twice', API, 'shop/store/prod/db')],
])('a tenant that holds up the deletion of %s keeps no rule past expiry', async ([, document]) => {
  const { name } = document.metadata;
  await ready(document);
  await hold(name);
  expect(await rulesOf(name)).not.toEqual([]);
  await expire(name);
  await eventually(async () => {
    expect(await rulesOf(name)).toEqual([]);
    expect((await policiesOf(name))[0].metadata.deletionTimestamp).toBeDefined();
  }, PROMPTLY);
  expect((await ours('sweep')).status).toBe(0);
  await eventually(async () => expect(await policiesOf(name)).toEqual([]), PROMPTLY);
});

test('a stop of the outside cuts both directions, a held half too, and its lifting brings them back', async () => {
  const names = async () => (await policiesOf()).map(({ metadata }) => metadata.name).sort();
  const before = await names();
  await hold('to-cards');
  expect(await ours('stop', '--team', 'security')).toMatchObject({ status: 0 });
  expect(await names()).toEqual(before.filter((name) => /standby|replicas/.test(name)));
  expect(await ours('stop', '--team', 'security', '--lift')).toMatchObject({ status: 0 });
  await eventually(async () => expect(await names()).toEqual(before), { timeout: 100_000 });
}, 200_000);
