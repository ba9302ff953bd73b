// The admin of a caller's namespace tries every verb on its half, and the grant then ends in each way.
import { join } from 'node:path';
import { afterAll, beforeAll, beforeEach, expect, test } from 'vitest';
import { GITOPS, GRANTS, inBatches, namespace, POLICIES } from '../support/cluster-objects.js';
import { servicegrant } from '../support/command.js';
import { lacking } from '../support/crossplane-programs.js';
import { NEEDED, startCrossplane } from '../support/crossplane.js';
import { grant } from '../support/documents.js';
import { writeTree } from '../support/files.js';
import { baseline, collectionOf, create, namesAt } from '../support/planted.js';
import { eventually } from '../support/processes.js';

const missing = lacking(...NEEDED);
// Well below the minute after which Crossplane would try again by itself.
const PROMPTLY = { timeout: 25_000, interval: 250 };
const HUGE = {
  status: {
    conditions: [
      {
        type: 'Valid',
        status: 'False',
        message: 'x'.repeat(1_400_000),
        lastTransitionTime: '2030-01-01T00:00:00Z',
      },
    ],
  },
};
const STATUS = '--subresource=status';
const KEPT = { finalizers: ['example.com/keep'] };
let cluster;

const withMetadata = (object, metadata) => ({ ...object, metadata: { ...object.metadata, ...metadata } });
const bare = ({ apiVersion, kind, metadata: { name, namespace }, spec }) => ({
  apiVersion,
  kind,
  metadata: { name, namespace },
  spec,
});
const remove = (half, mode = 'background') => [['delete', `--cascade=${mode}`, '--wait=false'], bare(half)];
const patch = (half, body, ...more) => [
  [
    'patch',
    'ciliumnetworkpolicy',
    half.metadata.name,
    '--type=merge',
    '--patch-file',
    join(writeTree({ patch: JSON.stringify(body) }), 'patch'),
    ...more,
  ],
];
const apply = (body, ...more) => [['apply', '--server-side', '--force-conflicts', ...more], body];
const holder = ({ apiVersion, kind, metadata: { name, uid } }) => [
  ['create'],
  {
    apiVersion: 'v1',
    kind: 'ConfigMap',
    metadata: {
      name: 'holder',
      ownerReferences: [{ apiVersion, kind, name, uid, blockOwnerDeletion: true }],
      ...KEPT,
    },
  },
];

/** What kubectl is given: its arguments, and its input. */
const REFUSED = {
  create: (half) => [['create'], withMetadata(bare(half), KEPT)],
  update: (half) => [['replace'], withMetadata(half, { ownerReferences: [], resourceVersion: undefined })],
  patch: (half) => patch(half, { metadata: KEPT }),
  apply: (half) => apply(bare(half)),
  'update-status': (half) => [['replace', STATUS], { ...bare(half), ...HUGE }],
  'patch-status': (half) => patch(half, HUGE, STATUS),
  'apply-status': (half) => apply({ ...bare(half), spec: undefined, ...HUGE }, STATUS),
  'delete-foreground': (half) => remove(half, 'foreground'),
  'delete-orphan': (half) => remove(half, 'orphan'),
  'deletecollection-foreground': (half) => [
    ['delete', '--raw', `${collectionOf(half)}?propagationPolicy=Foreground`],
  ],
};
const ADMITTED = {
  delete: (half) => remove(half),
  deletecollection: (half) => [['delete', '--raw', collectionOf(half)]],
  'hold-half': (half) => holder(half),
  'hold-grant': (half, owner) => holder(owner),
};
/** Only Crossplane or the garbage collector could prevent this, by not deleting in the foreground. */
const HELD = 'hold-half';

beforeEach(({ skip }) => skip(Boolean(missing), missing));

beforeAll(async () => {
  if (missing) return;
  cluster = await startCrossplane();
  await cluster.installConfiguration();
  await cluster.runFunctionPod();
  await cluster.whenServing();
  const rules = [
    { apiGroups: ['cilium.io'], resources: ['*'], verbs: ['*'] },
    { apiGroups: [''], resources: ['configmaps'], verbs: ['*'] },
    // Most clusters do not ask for this before they let an object block its owner's deletion.
    { apiGroups: ['platform.refplat.org'], resources: ['servicegrants/finalizers'], verbs: ['update'] },
  ];
  const apiVersion = 'rbac.authorization.k8s.io/v1';
  await cluster.apply(
    { apiVersion, kind: 'ClusterRole', metadata: { name: 'tenant' }, rules: rules.slice(0, 2) },
    { apiVersion, kind: 'ClusterRole', metadata: { name: 'blocker' }, rules: rules.slice(2) },
  );
  await cluster.kubectl([
    'create',
    'clusterrolebinding',
    'blocker',
    '--clusterrole=blocker',
    '--user=tenant',
  ]);
}, 500_000);

afterAll(() => cluster?.stop());

/** Gives the attempt a namespace and a grant of its own. Returns kubectl's error. */
async function attempt(team, verb, write) {
  const [name, home] = [`${team}-${verb}`, `caller-${team}-${verb}-dev`];
  await cluster.apply(namespace(home));
  await cluster.kubectl([
    'create',
    'rolebinding',
    'own',
    '-n',
    home,
    '--clusterrole=tenant',
    '--user=tenant',
  ]);
  const parties = { subject: `caller/${name}/dev/orders`, target: `${team}/dispatch/dev/intake` };
  const owner = await eventually(() => create(cluster, grant({ name, ...parties }), GITOPS));
  await cluster.waitFor('Ready', `servicegrant ${name}`);
  const half = await cluster.must(
    'GET',
    `/apis/cilium.io/v2/namespaces/${home}/ciliumnetworkpolicies/servicegrant-${name}-egress`,
  );
  const [args, body] = write(half, owner);
  const file = body ? ['-f', '-'] : [];
  return (await cluster.tryKubectl([...args, ...file, '-n', home, '--as', 'tenant'], JSON.stringify(body)))
    .stderr;
}

const eachGrant = (team, work) =>
  inBatches(Object.keys({ ...REFUSED, ...ADMITTED }), (verb) => work(`${GRANTS}/${team}-${verb}`));
const stop = async (team) =>
  expect(await servicegrant(['stop', '--team', team, '--kubeconfig', cluster.adminKubeconfig])).toMatchObject(
    {
      status: 0,
    },
  );

test.for([
  [
    'expiry',
    (team) => {
      const body = { spec: { expiresAt: new Date(Date.now() + 8000).toISOString() } };
      return eachGrant(team, (path) => cluster.must('PATCH', path, { body, as: GITOPS }));
    },
    [HELD],
  ],
  ['deletion', (team) => eachGrant(team, (path) => cluster.must('DELETE', path)), []],
  [
    'foreground',
    (team) => eachGrant(team, (path) => cluster.must('DELETE', `${path}?propagationPolicy=Foreground`)),
    [HELD],
  ],
  ['stop', stop, []],
])(
  'nothing that a tenant writes keeps a call open past %s',
  { timeout: 300_000 },
  async ([team, end, held]) => {
    const callee = `${team}-dispatch-dev`;
    await cluster.apply(namespace(callee), baseline(callee));
    for (const [verb, write] of Object.entries(REFUSED))
      expect(await attempt(team, verb, write), verb).toMatch(/ValidatingAdmissionPolicy 'servicegrant-/);
    for (const [verb, write] of Object.entries(ADMITTED))
      expect(await attempt(team, verb, write), verb).toBe('');

    const left = async () =>
      (await namesAt(cluster, POLICIES)).filter((name) => name.startsWith(`servicegrant-${team}-`));
    await eventually(
      async () => expect(await left()).toHaveLength(2 * Object.keys({ ...REFUSED, ...ADMITTED }).length),
      PROMPTLY,
    );
    await end(team);
    const stuck = held.map((verb) => `servicegrant-${team}-${verb}-egress`);
    await eventually(async () => expect(await left()).toEqual(stuck), PROMPTLY);
    if (stuck.length === 0) return;
    await stop(team);
    expect(await left()).toEqual([]);
  },
);
