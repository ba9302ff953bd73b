import { beforeAll, beforeEach, expect, test } from 'vitest';
import { CEILINGS, CROSSPLANE, GITOPS, GRANTS, namespace, POLICIES } from '../support/cluster-objects.js';
import { servicegrant } from '../support/command.js';
import { ceiling, entry } from '../support/documents.js';
import { eventually } from '../support/processes.js';
import { useInstalledCluster } from './installed.js';
import {
  baseline,
  clear,
  create,
  namesAt,
  pathOf,
  plant,
  referenceCrd,
  REFERENCES,
  tokenWithRole,
} from '../support/planted.js';
import { relay } from './relay.js';

// Crossplane is down throughout. test/crossplane/operations.test.js has it running.
const cluster = useInstalledCluster({ crds: [referenceCrd()] });
const BILLING = { subject: 'charlie/billing/dev/api', subjectNamespace: 'charlie-billing-dev' };
const REFERENCE = {
  from: [{ group: 'gateway.networking.k8s.io', kind: 'HTTPRoute', namespace: 'alpha-shop-dev' }],
  to: [{ group: '', kind: 'Service', name: 'intake' }],
};
const halvesOf = (name) => [`servicegrant-${name}-egress`, `servicegrant-${name}-ingress`];
let token, halves;

beforeAll(async () => {
  await cluster.apply(
    ...['alpha-shop-dev', 'bravo-dispatch-dev', 'charlie-billing-dev', 'edge'].map((name) => namespace(name)),
  );
  token = await tokenWithRole(cluster, 'servicegrant:stop');
});

beforeEach(async () => {
  await clear(cluster);
  await create(cluster, baseline('bravo-dispatch-dev'));
  // Admission may still hold the last test's ceiling.
  halves = await eventually(() => plant(cluster));
  await eventually(() => plant(cluster, { name: 'billing', ...BILLING }));
});

/** Under the shipped role, and no more. */
function stop(args, address) {
  return servicegrant(['stop', ...args.split(' ')], {
    env: { KUBECONFIG: cluster.kubeconfig(token, address) },
  });
}

const left = async () =>
  (await namesAt(cluster, POLICIES, REFERENCES)).filter((name) => name !== 'default-deny');

test('a team loses its policies and ReferenceGrants, keeps its grants, and is told how to undo that', async () => {
  await plant(cluster, { name: 'route', network: false, reference: REFERENCE });
  expect(await stop('--team alpha --context test')).toEqual({
    status: 0,
    stdout: [
      'created ServiceGrantCeiling/stop-team-alpha',
      'deleted CiliumNetworkPolicy/alpha-shop-dev/servicegrant-orders-to-intake-egress',
      'deleted CiliumNetworkPolicy/bravo-dispatch-dev/servicegrant-orders-to-intake-ingress',
      'deleted ReferenceGrant/bravo-dispatch-dev/servicegrant-route',
      'Stopped team alpha: deleted 3 objects of 2 grants, and they have stayed gone.',
      'To undo: servicegrant stop --team alpha --lift --context test\n',
    ].join('\n'),
    stderr: expect.stringMatching(
      /^Cluster: test \(https:.*\nnote: Crossplane has yet to refuse 2 grants[^\n]*\n$/,
    ),
  });
  expect(await namesAt(cluster, POLICIES, REFERENCES)).toEqual(['default-deny', ...halvesOf('billing')]);
  expect(await namesAt(cluster, GRANTS)).toEqual(['billing', 'orders-to-intake', 'route']);
  const { metadata, spec } = await cluster.must('GET', `${CEILINGS}/stop-team-alpha`);
  // With nothing to select it by, no GitOps tool prunes it.
  expect([spec, metadata.labels, metadata.annotations]).toEqual([
    { deniedTeams: ['alpha'] },
    undefined,
    undefined,
  ]);
});

test("a namespace loses both halves, a lone half that names it, and its Gateway's policy", async () => {
  const [egress] = await plant(cluster, { name: 'lone', subjectNamespace: 'edge' });
  await cluster.must('DELETE', pathOf(egress));
  await plant(cluster, { name: 'both', subjectNamespace: 'edge' });
  await create(
    cluster,
    entry('edge', 'infra/edge/dev', { services: { gateway: { entity: 'ingress' } } }),
    GITOPS,
  );
  await plant(cluster, { name: 'gateway', subject: 'infra/edge/dev/gateway', subjectPods: 'ingress' });
  expect((await stop('--namespace edge')).status).toBe(0);
  expect(await left()).toEqual([...halvesOf('billing'), ...halvesOf('orders-to-intake')]);
});

test('a policy that has lost its labels and its owner goes too', async () => {
  const body = { metadata: { labels: null, ownerReferences: null } };
  for (const half of halves) await cluster.must('PATCH', pathOf(half), { body, as: CROSSPLANE });
  expect((await stop('--team alpha')).status).toBe(0);
  expect(await left()).toEqual(halvesOf('billing'));
});

test('stops at once and repeated all hold, and each is lifted alone', async () => {
  const results = await Promise.all(
    ['--team alpha', '--team alpha', '--grant billing'].map((args) => stop(args)),
  );
  expect(results.map(({ status }) => status)).toEqual([0, 0, 0]);
  expect(await left()).toEqual([]);
  expect(await stop('--grant billing')).toMatchObject({
    status: 0,
    stdout: expect.stringMatching(/^kept .*\n.*nothing to delete/),
  });

  await create(cluster, ceiling({ deniedTeams: ['alpha'] }, 'mergers'));
  expect((await stop('--team alpha --lift')).stdout).toMatch(
    /still denied by the ceiling mergers.*\nStill in force: --grant billing/,
  );
  expect(await namesAt(cluster, CEILINGS)).toEqual(['mergers', 'stop-grant-billing']);
  expect(await stop('--team alpha --lift')).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('in force: --grant billing'),
  });
});

test('a dry run changes nothing, and warns of a callee that would be left open', async () => {
  expect((await stop('--team alpha --dry-run')).stderr).not.toContain('warning');
  await cluster.must('DELETE', pathOf(baseline('bravo-dispatch-dev')));
  // The other grant's policy still closes the callee.
  expect((await stop('--team alpha --dry-run')).stderr).not.toContain('warning');
  expect(await stop('--team bravo --dry-run')).toMatchObject({
    status: 0,
    stdout: expect.stringContaining('would delete 4 objects of 2 grants'),
    stderr: expect.stringMatching(/warning: bravo-dispatch-dev\/app=intake has no default deny/),
  });
  expect([(await left()).length, await namesAt(cluster, CEILINGS)]).toEqual([4, []]);
});

test('a name that the cluster does not know is no stop', async () => {
  for (const [args, meant] of [
    ['--team alhpa', 'alpha'],
    ['--namespace alpha-shop-dve', 'alpha-shop-dev'],
    ['--grant biling', 'billing'],
  ])
    expect(await stop(args)).toMatchObject({
      status: 1,
      stdout: '',
      stderr: expect.stringContaining(`Did you mean ${meant}?`),
    });
  for (const args of [
    '--dry-run',
    '--team alpha --grant billing',
    '--team alpha --team bravo',
    '--namespace *',
  ])
    expect((await stop(args)).status).toBe(2);
  expect(await namesAt(cluster, CEILINGS)).toEqual([]);
  expect((await stop('--team newcomer --force')).status).toBe(0);
  expect(await namesAt(cluster, CEILINGS)).toEqual(['stop-team-newcomer']);
});

/** Puts a half back ahead of each of the first `times` looks that stop takes after deleting. */
function recreating(times) {
  let hasDeleted = false;
  return relay(cluster, async (method, url) => {
    hasDeleted ||= method === 'DELETE';
    if (hasDeleted && url.startsWith(POLICIES) && times-- > 0) await create(cluster, halves[1]);
  });
}

test('a policy that a stale reconcile puts back is deleted again', async () => {
  expect((await stop('--team alpha', await recreating(2))).status).toBe(0);
  expect(await left()).toEqual(halvesOf('billing'));
});

test('it fails when a policy keeps coming back, or a finalizer holds one', async () => {
  await cluster.must('PATCH', pathOf(halves[0]), {
    body: { metadata: { finalizers: ['example.com/hold'] } },
    as: CROSSPLANE,
  });
  const { status, stdout, stderr } = await stop('--team alpha --wait 1', await recreating(Infinity));
  expect([status, stdout]).toEqual([1, expect.not.stringContaining('Stopped')]);
  expect(stderr).toMatch(
    /egress is not gone: the finalizer example.com\/hold.*\n.*ingress is not gone: something keeps creating it.*\n.*NOT confirmed/,
  );
});

test.for([
  ['the ceiling CRD is missing', 404, 'does not serve them'],
  ['the installation is too old for deniedGrants', 400, 'older than deniedGrants'],
  ['the ceiling may not be created', 403, 'HTTP 403'],
])('when %s, it cuts all the same, and fails', async ([, code, cause]) => {
  const address = await relay(cluster, (method) => (method === 'POST' ? code : undefined));
  expect(await stop('--grant orders-to-intake', address)).toMatchObject({
    status: 1,
    stdout: expect.not.stringContaining('To undo'),
    stderr: expect.stringMatching(new RegExp(`no ceiling keeps the policies from coming back.*${cause}`)),
  });
  expect(await left()).toEqual(halvesOf('billing'));
});

test('it fails when its ceiling is pruned meanwhile, or a kind cannot be listed', async () => {
  const address = await relay(cluster, async (method, url) => {
    if (method === 'DELETE') await cluster.must('DELETE', CEILINGS);
    return url.startsWith(REFERENCES) ? 403 : undefined;
  });
  expect(await stop('--team alpha', address)).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(
      /something deleted the ceiling.*\n.*cannot tell what is left: cannot list referencegrants/,
    ),
  });
});

test("it neither trusts nor lifts a ceiling of its name that is someone else's", async () => {
  await create(cluster, ceiling({ deniedTeams: ['mergers'] }, 'stop-team-alpha'));
  expect(await stop('--team alpha')).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('does not deny team alpha'),
  });
  expect(await stop('--team alpha --lift')).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('has been edited'),
  });

  const synced = ceiling({ deniedGrants: ['billing'] }, 'stop-grant-billing');
  synced.metadata.labels = { 'kustomize.toolkit.fluxcd.io/name': 'ceilings' };
  await create(cluster, synced);
  expect(await stop('--grant billing --lift')).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('delete its file'),
  });
  expect(await namesAt(cluster, CEILINGS)).toHaveLength(2);
});

test('it warns when a function from before deniedGrants freezes on its ceiling', async () => {
  const conditions = [
    { type: 'Accepted', status: 'Unknown', reason: 'CeilingUnreadable' },
    { type: 'Synced', status: 'False', message: 'ceiling "stop-grant-billing" cannot be read' },
  ];
  await cluster.must('PATCH', `${GRANTS}/billing/status`, { body: { status: { conditions } } });
  expect((await stop('--grant billing')).stderr).toMatch(/warning: .*freezes every grant/);
});

test('its role cannot give access or delete a grant', async () => {
  const as = ['--as', 'system:serviceaccount:default:servicegrant-stop'];
  for (const request of [
    'create ciliumnetworkpolicies',
    'create servicegrants',
    'delete servicegrants',
    'patch servicegrantceilings',
  ])
    expect((await cluster.tryKubectl(['auth', 'can-i', ...request.split(' '), ...as])).stdout).toBe('no\n');
});
