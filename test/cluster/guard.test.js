// Admission on the generated objects. RBAC lets the tenant here do anything, so only admission can refuse.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { beforeAll, describe, expect, test } from 'vitest';
import { CROSSPLANE, GITOPS, GRANTS, namespace, standIn } from '../support/cluster-objects.js';
import { servicegrant } from '../support/command.js';
import { grant, layOut, settings } from '../support/documents.js';
import { parseStream, writeRepository, yamlOf } from '../support/files.js';
import { PROJECT } from '../support/paths.js';
import { eventually } from '../support/processes.js';
import { useInstalledCluster, verdictOf } from './installed.js';

const PLATFORM = { references: {} };
const referenceCrd = standIn('gateway.networking.k8s.io/v1beta1', 'ReferenceGrant', 'Namespaced');
referenceCrd.metadata.annotations = { 'api-approved.kubernetes.io': 'unapproved, a stand-in' };
referenceCrd.spec.versions.push({ ...referenceCrd.spec.versions[0], name: 'v1', storage: false });
const cluster = useInstalledCluster({ crds: [referenceCrd] });

const PLURALS = { CiliumNetworkPolicy: 'ciliumnetworkpolicies', ReferenceGrant: 'referencegrants' };
const listPath = ({ apiVersion, kind, metadata }) =>
  `/apis/${apiVersion}/namespaces/${metadata.namespace}/${PLURALS[kind]}`;
const pathOf = (object) => `${listPath(object)}/${object.metadata.name}`;
const asTenant = async (method, path, body) =>
  verdictOf(await cluster.api(method, path, { body, as: 'tenant' }));
const whenGone = (path) => eventually(async () => expect((await cluster.api('GET', path)).code).toBe(404));
let grants = 0;

/** A new grant with network and references, and what `render` makes of it. */
async function rendered(fields) {
  const document = grant({ name: `grant-${(grants += 1)}`, ...fields });
  document.spec.capability.references = {
    from: [{ group: 'gateway.networking.k8s.io', kind: 'HTTPRoute' }],
    to: [{ group: '', kind: 'Service', name: 'intake' }],
  };
  const root = writeRepository(layOut(settings(PLATFORM), document));
  const { stdout } = await servicegrant(['render', root, '--root', root]);
  return { document, objects: parseStream(stdout) };
}

/** The same, stored with all that Crossplane adds. */
async function composed(fields) {
  const { document, objects } = await rendered(fields);
  const { apiVersion, kind, metadata } = await cluster.must('POST', GRANTS, { body: document, as: GITOPS });
  const { name, uid } = metadata;
  const added = {
    annotations: { 'crossplane.io/composition-resource-name': 'key' },
    ownerReferences: [{ apiVersion, kind, name, uid, controller: true, blockOwnerDeletion: true }],
  };
  expect(objects).toHaveLength(3);
  for (const object of objects) {
    const body = { ...object, metadata: { ...object.metadata, ...added } };
    await cluster.must('POST', listPath(object), { body, as: CROSSPLANE });
  }
  return { name, objects };
}

beforeAll(async () => {
  await cluster.apply(namespace('alpha-shop-dev'), namespace('bravo-dispatch-dev'));
  await cluster.setSettings(PLATFORM);
  const { objects } = await rendered();
  for (const object of objects)
    await eventually(async () =>
      expect(await asTenant('POST', `${listPath(object)}?dryRun=All`, object)).not.toBe('admitted'),
    );
});

describe.for([
  ['CiliumNetworkPolicy', 'generated-policies', { egress: [{ toEntities: ['all'] }] }],
  ['ReferenceGrant', 'generated-references', { to: [{ group: '', kind: 'Secret' }] }],
])('a generated %s', ([kind, guard, wider]) => {
  const pick = ({ objects }) => objects.findLast((object) => object.kind === kind);
  const live = async () => pathOf(pick(await composed()));

  test.for([
    ['lose its annotations', { metadata: { annotations: null } }],
    ['lose its owner', { metadata: { ownerReferences: null } }],
    ['lose its labels', { metadata: { labels: null } }],
    ['lose its field managers', { metadata: { managedFields: [{}] } }],
    ['gain a finalizer', { metadata: { finalizers: ['example.com/keep'] } }],
    ['gain a rule', { spec: wider }],
  ])('cannot %s', async ([, body]) => {
    expect(await asTenant('PATCH', await live(), body)).toBe(guard);
  });

  test('is not replaced by what render prints', async () => {
    const input = yamlOf(pick(await composed()));
    expect(await cluster.tryKubectl(['replace', '-f', '-'], input)).toMatchObject({
      status: 1,
      stderr: expect.stringContaining('only Crossplane may change it'),
    });
  });

  test('is not made ahead of its grant or restored from a backup, by anyone', async () => {
    const body = pick(await rendered());
    for (const as of [
      'tenant',
      GITOPS,
      'system:serviceaccount:velero:velero',
      'system:kube-controller-manager',
    ])
      expect(verdictOf(await cluster.api('POST', listPath(body), { body, as }))).toBe(guard);
  });

  test('is left out of the example backup, while a copy under another name is free and kept', async () => {
    const object = pick(await composed());
    const metadata = { name: `copy-of-${object.metadata.name}`, namespace: object.metadata.namespace };
    expect(await asTenant('POST', listPath(object), { ...object, metadata })).toBe('admitted');
    expect(await asTenant('PATCH', pathOf({ ...object, metadata }), { spec: wider })).toBe('admitted');

    const [schedule] = parseStream(readFileSync(join(PROJECT, 'examples/backup/schedule.yaml'), 'utf8'));
    const [{ key, operator }] = schedule.spec.template.labelSelector.matchExpressions;
    expect(operator).toBe('DoesNotExist');
    const { items } = await cluster.must('GET', `${listPath(object)}?labelSelector=!${key}`);
    expect(items.map((item) => item.metadata.name)).toEqual([metadata.name]);
  });

  test('takes a status, which changes nothing else', async () => {
    const path = await live();
    const { metadata, spec } = await cluster.must('GET', path);
    const conditions = [{ type: 'Valid', status: 'True' }];
    const body = {
      metadata: { annotations: null, ownerReferences: null },
      spec: wider,
      status: { conditions },
    };
    expect(await cluster.must('PATCH', `${path}/status`, { body, as: 'cilium-operator' })).toMatchObject({
      metadata: { annotations: metadata.annotations, ownerReferences: metadata.ownerReferences },
      status: { conditions },
    });
    expect((await cluster.must('GET', path)).spec).toEqual(spec);
  });

  test('can be written back unchanged, as a storage migration does', async () => {
    const path = await live();
    expect(await asTenant('PUT', path, await cluster.must('GET', path))).toBe('admitted');
  });

  test('is deleted by anyone whom RBAC lets, but only at once', async () => {
    const object = pick(await composed());
    const path = pathOf(object);
    const collection = `${listPath(object)}?fieldSelector=metadata.name%3D${object.metadata.name}`;
    for (const body of [
      { propagationPolicy: 'Foreground' },
      { propagationPolicy: 'Orphan' },
      { orphanDependents: true },
    ])
      for (const target of [path, collection]) expect(await asTenant('DELETE', target, body)).toBe(guard);
    expect(await asTenant('DELETE', path)).toBe('admitted');
    expect((await cluster.api('GET', path)).code).toBe(404);
  });

  test('that already has a finalizer can lose it, and nothing with it', async () => {
    const path = await live();
    await cluster.must('PATCH', path, {
      body: { metadata: { finalizers: ['example.com/keep'] } },
      as: CROSSPLANE,
    });
    await cluster.must('DELETE', path);
    expect(await asTenant('PATCH', path, { metadata: { finalizers: null, annotations: null } })).toBe(guard);
    expect(await asTenant('PATCH', path, { metadata: { finalizers: null }, spec: wider })).toBe(guard);
    expect(await asTenant('PATCH', path, { metadata: { finalizers: null } })).toBe('admitted');
    await whenGone(path);
  });

  test('goes when Crossplane deletes it in the foreground', async () => {
    const path = await live();
    await cluster.must('DELETE', `${path}?propagationPolicy=Foreground`, { as: CROSSPLANE });
    await whenGone(path);
  });
});

test("a policy's status is written by whoever may do so in every namespace, and by no tenant", async () => {
  const [policy] = (await composed()).objects;
  const { namespace: home } = policy.metadata;
  const role = [
    '--verb=*',
    '--resource=ciliumnetworkpolicies.cilium.io,ciliumnetworkpolicies.cilium.io/status',
  ];
  await cluster.kubectl(['create', 'clusterrole', 'cilium', ...role]);
  await cluster.kubectl([
    'create',
    'rolebinding',
    'own',
    '-n',
    home,
    '--clusterrole=cilium',
    '--user=own-admin',
  ]);
  await cluster.kubectl([
    'create',
    'clusterrolebinding',
    'cilium',
    '--clusterrole=cilium',
    '--user=any-operator',
  ]);
  const metadata = { name: 'tenants-own', namespace: home };
  await cluster.must('POST', listPath(policy), { body: { ...policy, metadata } });
  const write = async (user, name) => {
    const body = JSON.stringify({ status: { conditions: [{ type: 'Valid', status: 'False' }] } });
    const args = ['ciliumnetworkpolicy', name, '-n', home];
    return (
      await cluster.tryKubectl([
        'patch',
        ...args,
        '--subresource=status',
        '--type=merge',
        '-p',
        body,
        '--as',
        user,
      ])
    ).stderr;
  };
  await eventually(async () => expect(await write('own-admin', metadata.name)).toBe(''));
  await eventually(async () => expect(await write('any-operator', policy.metadata.name)).toBe(''));
  expect(await write('own-admin', policy.metadata.name)).toContain('servicegrant-policy-status');
  await cluster.must('DELETE', pathOf({ ...policy, metadata }));
});

test('a generated policy cannot gain specs', async () => {
  const [policy] = (await composed()).objects;
  expect(await asTenant('PATCH', pathOf(policy), { specs: [policy.spec] })).toBe('generated-policies');
});

test('a plain delete removes a policy that a dependent holds up', async () => {
  const [policy] = (await composed()).objects;
  const { apiVersion, kind, metadata } = await cluster.must('GET', pathOf(policy));
  const ownerReferences = [
    { apiVersion, kind, name: metadata.name, uid: metadata.uid, blockOwnerDeletion: true },
  ];
  const holder = `/api/v1/namespaces/${metadata.namespace}/configmaps`;
  await cluster.must('POST', holder, {
    body: { metadata: { name: 'holder', ownerReferences, finalizers: ['example.com/keep'] } },
  });
  // The collector must know the dependent first.
  await sleep(1000);
  await cluster.must('DELETE', `${pathOf(policy)}?propagationPolicy=Foreground`, { as: CROSSPLANE });
  await eventually(async () =>
    expect((await cluster.must('GET', `${holder}/holder`)).metadata).toHaveProperty('deletionTimestamp'),
  );
  await cluster.kubectl(['delete', '--wait=false', '-f', '-'], yamlOf(policy));
  await whenGone(pathOf(policy));
});

test('a policy that only starts like ours is not reserved', async () => {
  const [policy] = (await rendered()).objects;
  const body = { ...policy, metadata: { ...policy.metadata, name: 'servicegrant-sweep' } };
  expect(await asTenant('POST', `${listPath(body)}?dryRun=All`, body)).toBe('admitted');
});

test('a ReferenceGrant is guarded in its other versions too', async () => {
  const object = { ...(await composed()).objects.at(-1), apiVersion: 'gateway.networking.k8s.io/v1' };
  expect(await asTenant('PATCH', pathOf(object), { metadata: { annotations: null } })).toBe(
    'generated-references',
  );
});

test.for(['Background', 'Foreground'])(
  "a grant's deletion in the %s removes all that it gave",
  async (policy) => {
    const { name, objects } = await composed();
    await cluster.must('DELETE', `${GRANTS}/${name}?propagationPolicy=${policy}`);
    for (const path of [...objects.map(pathOf), `${GRANTS}/${name}`]) await whenGone(path);
  },
);

test('a namespace that holds generated objects can be deleted', async () => {
  await cluster.apply(namespace('bravo-dispatch-test'));
  await composed({ target: 'bravo/dispatch/test/intake' });
  await cluster.must('DELETE', '/api/v1/namespaces/bravo-dispatch-test');
  await whenGone('/api/v1/namespaces/bravo-dispatch-test');
});
