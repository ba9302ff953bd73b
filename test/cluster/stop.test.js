import { beforeAll, beforeEach, expect, onTestFinished, test } from 'vitest';
import { CEILINGS, CROSSPLANE, GITOPS, GRANTS, namespace, POLICIES } from '../support/cluster-objects.js';
import { servicegrant } from '../support/command.js';
import { ceiling, entry, grant, INTAKE, layOut, ORDERS } from '../support/documents.js';
import { expectedPair } from '../support/expected-pair.js';
import { writeRepository } from '../support/files.js';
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

/** A grant from the callee's pods to a host, which has an egress half alone. */
async function plantOutward() {
  const services = { cards: { hosts: ['api.cards.example'] } };
  await create(cluster, entry('outside', 'security/outside/dev', { services }), GITOPS);
  await plant(cluster, {
    name: 'outward',
    document: grant({
      name: 'outward',
      subject: INTAKE,
      target: 'security/outside/dev/cards',
      http: undefined,
    }),
    subject: INTAKE,
    subjectNamespace: 'bravo-dispatch-dev',
    target: 'security/outside/dev/cards',
    targetNamespace: 'outside',
    egress: { toFQDNs: [{ matchName: 'api.cards.example' }] },
    ingress: null,
  });
}

test.for(['--team security', '--namespace outside', '--grant outward'])(
  '%s cuts a grant to a host, which has no policy on its side',
  async (args) => {
    await plantOutward();
    expect(await stop(args)).toMatchObject({
      status: 0,
      stdout: expect.stringContaining('deleted 1 object'),
    });
    expect(await left()).toEqual([...halvesOf('billing'), ...halvesOf('orders-to-intake')]);
  },
);

test('a stop of a grant to a host fails where the caller may reach everything', async () => {
  await plantOutward();
  await cluster.must('DELETE', pathOf(baseline('bravo-dispatch-dev')));
  expect(await stop('--grant outward')).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('api.cards.example still passes'),
  });
  expect(await left()).not.toContain('servicegrant-outward-egress');
});

test.for([
  { 'policy-audit-mode': 'true' },
  { 'enable-policy': 'never' },
  { 'enable-cilium-network-policy': 'false' },
])("it fails under %j, whatever a tenant's ConfigMap says", async (real) => {
  for (const [namespace, data] of [
    ['kube-system', real],
    ['alpha-shop-dev', {}],
  ]) {
    const metadata = { name: 'cilium-config', namespace };
    const config = await create(cluster, { apiVersion: 'v1', kind: 'ConfigMap', metadata, data });
    onTestFinished(() => cluster.must('DELETE', pathOf(config)));
  }
  expect(await stop('--team alpha')).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(/may drop nothing under .* in ConfigMap\/kube-system/),
  });
  expect(await left()).toEqual(halvesOf('billing'));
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
  expect(await stop('--team alpha --wait 1', address)).toMatchObject({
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
  expect(await stop('--team alpha --lift --context test')).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(/has been edited.*run kubectl --context test delete/),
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

test("it keeps and names a person's policy and another API group's, whatever they are called", async () => {
  const namespace = 'bravo-dispatch-dev';
  await create(cluster, {
    ...baseline(namespace),
    metadata: { name: 'servicegrant-baseline-ingress', namespace },
  });
  const ownerReferences = [
    { apiVersion: 'other.example.org/v1beta1', kind: 'ServiceGrant', name: 'theirs', uid: 'u' },
  ];
  for (const half of Object.values(expectedPair({ name: 'theirs' })))
    await create(cluster, { ...half, metadata: { ...half.metadata, ownerReferences } });
  const { status, stderr } = await stop(`--namespace ${namespace} --context test`);
  expect([status, await left()]).toEqual([0, ['servicegrant-baseline-ingress', ...halvesOf('theirs')]]);
  expect(stderr).toMatch(/kept .*baseline-ingress.*run kubectl --context test delete/);
  expect(stderr).toMatch(/kept .*theirs-egress.*--api-group other.example.org/);
});

test('it names the rule that still allows a call that it has cut', async () => {
  const { metadata, ...ingress } = halves[1];
  await create(cluster, { ...ingress, metadata: { name: 'copy', namespace: metadata.namespace } });
  const warning =
    /warning: .*orders.*intake.*8080.* is still allowed by the rule at CiliumNetworkPolicy\/bravo-dispatch-dev\/copy spec.ingress/;
  expect((await stop('--team alpha --dry-run')).stderr).toMatch(warning);
  // The caller's own default deny ends the call.
  await create(cluster, baseline('alpha-shop-dev'));
  expect((await stop('--team alpha --dry-run')).stderr).not.toContain('warning');
  await cluster.must('DELETE', pathOf(baseline('alpha-shop-dev')));
  expect(await stop('--team alpha')).toMatchObject({ status: 0, stderr: expect.stringMatching(warning) });
});

test('lists that fail do not count as time in which the policies stayed gone', async () => {
  let looks;
  const address = await relay(cluster, async (method, url) => {
    if (method === 'DELETE') looks ??= 0;
    if (looks === undefined || !url.startsWith(POLICIES)) return undefined;
    // Seven looks take most of the quiet period, and a few good ones would end it.
    if (++looks <= 7) return 403;
    if (looks === 9) await create(cluster, halves[1]);
  });
  expect((await stop('--team alpha', address)).status).toBe(0);
  expect(looks).toBeGreaterThan(9);
  expect(await left()).toEqual(halvesOf('billing'));
});

/** As the administrator, or through a relay under the role. */
const run = (args, address) =>
  servicegrant(args, {
    env: { KUBECONFIG: address ? cluster.kubeconfig(token, address) : cluster.adminKubeconfig },
  });
const canI = () =>
  run(['can-i', ORDERS, INTAKE, '--port', '8080', '--root', writeRepository(layOut(grant())), '--cluster']);

test("stop and can-i go by Cilium's settings, and stop works without them", async () => {
  const namespace = 'bravo-dispatch-dev';
  await cluster.must('DELETE', pathOf(baseline(namespace)));
  const config = {
    apiVersion: 'v1',
    kind: 'ConfigMap',
    metadata: { name: 'cilium-config', namespace: 'kube-system' },
    data: { 'enable-k8s-networkpolicy': 'false' },
  };
  const ignored = {
    apiVersion: 'networking.k8s.io/v1',
    kind: 'NetworkPolicy',
    metadata: { name: 'deny', namespace },
    spec: { podSelector: {} },
  };
  for (const object of [config, ignored]) {
    await create(cluster, object);
    onTestFinished(() => cluster.must('DELETE', pathOf(object)));
  }
  const address = await relay(cluster, (_, url) => (url.includes('configmaps') ? 403 : undefined));
  expect(await stop('--team bravo --dry-run', address)).toMatchObject({
    status: 0,
    stderr: expect.stringContaining('taken to enforce every kind'),
  });
  expect((await stop('--team bravo')).stderr).toContain('has no default deny');
  expect((await canI()).stdout).toMatch(/^yes/);

  await cluster.must('PATCH', pathOf(config), { body: { data: { 'enable-policy': 'always' } } });
  expect((await canI()).stdout).toMatch(/^no[^]*enable-policy: always/);
});

test('list and can-i name a stop that Crossplane has not seen, and a lift promises no more than it does', async () => {
  await Promise.all([stop('--team alpha'), stop('--grant orders-to-intake'), stop('--grant billing')]);
  const note = 'the emergency stop of team alpha is in force';
  expect((await run(['list', '--cluster'])).stderr).toContain(note);
  const { stdout } = await canI();
  expect([
    stdout.includes(note),
    stdout.includes('stop of grant orders-to-intake'),
    stdout.includes('billing'),
  ]).toEqual([true, true, false]);
  await stop(`--service ${INTAKE}`);
  expect((await canI()).stdout).toContain(`the emergency stop of service ${INTAKE} is in force`);
  await stop(`--service ${INTAKE} --lift`);
  const address = await relay(cluster, (_, url) => (url.startsWith(CEILINGS) ? 403 : undefined));
  expect(await run(['list', '--cluster'], address)).toMatchObject({
    status: 0,
    stdout: expect.stringContaining('orders-to-intake'),
    stderr: expect.stringContaining('would not show here'),
  });

  expect((await stop('--grant orders-to-intake --lift')).stdout).toContain(
    'still denied by the ceiling stop-team-alpha',
  );
  expect((await stop('--team alpha --lift')).stdout).toContain('except what another stop covers');
});
