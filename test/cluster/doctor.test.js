import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, beforeEach, expect, onTestFinished, test } from 'vitest';
import { DOCTOR_REASONS } from '../../src/commands/doctor/finding.ts';
import {
  CROSSPLANE,
  GITOPS,
  GRANTS,
  inBatches,
  namespace,
  POLICIES,
  standIn,
} from '../support/cluster-objects.js';
import { servicegrant } from '../support/command.js';
import { ceiling, entry, grant, layOut, settings } from '../support/documents.js';
import { expectedPair } from '../support/expected-pair.js';
import { writeRepository } from '../support/files.js';
import { PROJECT } from '../support/paths.js';
import { eventually } from '../support/processes.js';
import { useInstalledCluster } from './installed.js';
import {
  baseline,
  clear,
  create,
  namesAt,
  pathOf,
  plant,
  plantCrossplane,
  referenceCrd,
  tokenWithRole,
} from '../support/planted.js';
import { relay } from './relay.js';

const cluster = useInstalledCluster({
  crds: [
    referenceCrd(),
    standIn('apiextensions.crossplane.io/v2', 'CompositeResourceDefinition'),
    standIn('apiextensions.crossplane.io/v1', 'Composition'),
    standIn('pkg.crossplane.io/v1', 'Function'),
    standIn('cilium.io/v2', 'CiliumClusterwideNetworkPolicy'),
  ],
});
const [CALLER, CALLEE] = ['alpha-shop-dev', 'bravo-dispatch-dev'];
const INGRESS = `CiliumNetworkPolicy/${CALLEE}/servicegrant-orders-to-intake-ingress`;
const SWEEP = '/apis/batch/v1/namespaces/crossplane-system/cronjobs/servicegrant-sweep';
const CONFIG = '/api/v1/namespaces/kube-system/configmaps/cilium-config';
const FUNCTION = '/apis/pkg.crossplane.io/v1/functions/platform-function-servicegrant';
const condition = (type, status, more) => ({ status: { conditions: [{ type, status, ...more }] } });
const patch = (path, body) => cluster.must('PATCH', path, { body, as: CROSSPLANE });
let token, halves;

async function install(root) {
  const { stdout } = await servicegrant(['manifests', root]);
  await cluster.kubectl(['apply', '--server-side', '--force-conflicts', '-f', '-'], stdout);
}

/** The kubelet's part too. */
async function runPod(inNamespace, name, labels) {
  const spec = { containers: [{ name, image: 'none', ports: [{ name: 'web', containerPort: 8080 }] }] };
  const pod = await create(cluster, {
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: { name, namespace: inNamespace, labels },
    spec,
  });
  await patch(`${pathOf(pod)}/status`, { status: { phase: 'Running' } });
}

beforeAll(async () => {
  await cluster.apply(namespace(CALLER), namespace(CALLEE));
  await install(writeRepository({}));
  await patch(`${FUNCTION}/status`, condition('Healthy', 'True'));
  const xrd =
    '/apis/apiextensions.crossplane.io/v2/compositeresourcedefinitions/servicegrants.platform.refplat.org';
  await patch(`${xrd}/status`, condition('Established', 'True'));
  await cluster.kubectl(['create', 'configmap', 'cilium-config', '-n', 'kube-system']);
  for (const [name, app] of [
    [CALLER, 'orders'],
    [CALLEE, 'intake'],
  ]) {
    await create(cluster, {
      apiVersion: 'v1',
      kind: 'ServiceAccount',
      metadata: { name: 'default', namespace: name },
    });
    await runPod(name, app, { app, tier: 'backend' });
  }
  await cluster.kubectl(['create', 'serviceaccount', 'crossplane', '-n', 'crossplane-system']);
  await plantCrossplane(cluster);
  token = await tokenWithRole(cluster, 'servicegrant:doctor');
});

beforeEach(async () => {
  await clear(cluster);
  for (const name of [CALLER, CALLEE]) await create(cluster, baseline(name));
  halves = await eventually(() => plant(cluster));
});

/** Under the shipped role, unless the arguments name another kubeconfig. */
function run(args, address) {
  return servicegrant(['doctor', ...args], { env: { KUBECONFIG: cluster.kubeconfig(token, address) } });
}

async function findings(args = [], address) {
  const { status, stdout, stderr } = await run([...args, '--format', 'json'], address);
  expect(stdout, stderr).not.toBe('');
  const found = JSON.parse(stdout).findings;
  expect(status).toBe(Number(found.some(({ severity }) => severity === 'error')));
  return found;
}

const briefly = async (...args) =>
  (await findings(...args)).map(({ severity, reason, file, path }) =>
    [severity, reason, file, path].join(' ').trim(),
  );

test('a sound cluster has no finding, and is only read', async () => {
  const methods = new Set();
  const address = await relay(cluster, (method) => void methods.add(method));
  expect(await run([writeRepository(layOut(grant())), '--strict'], address)).toEqual({
    status: 0,
    stdout: 'Checked the cluster and its 1 grant: 0 errors, 0 warnings.\n',
    stderr: `Cluster: test (${address})\n`,
  });
  expect([...methods]).toEqual(['GET']);
});

test('a missing, stale or unhealthy part of the installation', async () => {
  const root = writeRepository(layOut(grant()));
  const bindings = '/apis/admissionregistration.k8s.io/v1/validatingadmissionpolicybindings';
  onTestFinished(async () => {
    await cluster.must('DELETE', `${bindings}/servicegrant-writers`);
    await install(root);
    await patch(`${FUNCTION}/status`, condition('Healthy', 'True'));
  });
  await cluster.must('DELETE', `${bindings}/servicegrant-deletion`);
  await patch(`${bindings}/servicegrant-writers`, {
    spec: { matchResources: { objectSelector: { matchLabels: { a: 'b' } } } },
  });
  await patch(`${FUNCTION}/status`, condition('Healthy', 'False', { message: 'cannot pull' }));
  expect((await briefly([root])).sort()).toEqual([
    'error NotInstalled ValidatingAdmissionPolicyBinding/servicegrant-deletion',
    'error Stale ValidatingAdmissionPolicyBinding/servicegrant-writers spec.matchResources',
    'error Unhealthy Function/platform-function-servicegrant',
  ]);
});

test('isolation that differs from git, and a grant that it leaves unenforced', async () => {
  const root = writeRepository(layOut(settings({ isolation: 'Baseline' }), grant()));
  onTestFinished(() => install(writeRepository({})));
  expect(await briefly([root])).toContainEqual(
    expect.stringMatching(/^error Stale Composition.*input\.isolation$/),
  );
  await install(root);
  await cluster.must('DELETE', pathOf(baseline(CALLEE)));
  const { stdout } = await servicegrant(['doctor', root], { env: { KUBECONFIG: cluster.kubeconfig(token) } });
  expect(stdout).toContain('its grants are not enforced');
});

test('a Crossplane that is gone, hung, or set up to fail', async () => {
  onTestFinished(async () => {
    await plantCrossplane(cluster);
    await install(writeRepository({}));
  });
  const POD = 'Pod/crossplane-system/crossplane';
  await cluster.must('DELETE', await plantCrossplane(cluster));
  expect(await briefly()).toEqual(['error CrossplaneDown Cluster']);

  await plantCrossplane(cluster, { env: [{ name: 'LEADER_ELECTION', value: 'true' }] });
  for (const [seconds, expected] of [
    [10, []],
    [200, ['error CrossplaneDown Cluster']],
  ]) {
    const renewTime = new Date(Date.now() - 1000 * seconds).toISOString().replace('Z', '000Z');
    const metadata = { name: 'crossplane-leader-election-core', namespace: 'crossplane-system' };
    await cluster.apply({
      apiVersion: 'coordination.k8s.io/v1',
      kind: 'Lease',
      metadata,
      spec: { renewTime, leaseDurationSeconds: 60 },
    });
    expect(await briefly()).toEqual(expected);
  }

  await plantCrossplane(cluster, { args: [] });
  expect(await briefly()).toEqual([`warning CrossplaneSetting ${POD}`]);
  await install(writeRepository(layOut(settings({ reconcileSeconds: 600 }))));
  for (const [version, watches] of Object.entries({
    'v2.3.4': false,
    'v2.4.0-rc.0': false,
    'v2.4.0-rc.1': true,
    'v2.4.0': true,
    'v2.10.0': true,
  })) {
    await plantCrossplane(cluster, { version });
    expect(await briefly(), version).toEqual(watches ? [] : [`error CrossplaneSetting ${POD}`]);
  }
});

test.for([
  [undefined, ['error Stale Cluster']],
  ['function-servicegrant v0.1.9', ['error Stale Cluster']],
  ['function-servicegrant v99.0.0', []],
])('a grant that is signed %s', async ([message, expected]) => {
  await patch(
    `${GRANTS}/orders-to-intake/status`,
    condition('PoliciesValid', 'True', { reason: 'Applied', message }),
  );
  expect(await briefly()).toEqual(expected);
});

test('a sweep that is suspended, or has stopped succeeding', async () => {
  const at = (minutes) => ['--now', new Date(Date.now() + minutes * 60_000).toISOString()];
  const stuck = ['error SweepNotRunning CronJob/crossplane-system/servicegrant-sweep'];
  await patch(`${SWEEP}/status`, {
    status: { lastSuccessfulTime: new Date().toISOString().replace(/\.\d+/, '') },
  });
  expect([await briefly(at(10)), await briefly(at(20))]).toEqual([[], stuck]);
  onTestFinished(() => patch(SWEEP, { spec: { suspend: false } }));
  await patch(SWEEP, { spec: { suspend: true } });
  expect(await briefly()).toEqual(stuck);
});

test("Cilium's settings, and default deny from any source", async () => {
  onTestFinished(() => patch(CONFIG, { data: null }));
  await patch(CONFIG, {
    data: {
      'policy-audit-mode': 'true',
      'enable-l7-proxy': 'false',
      'enable-non-default-deny-policies': 'false',
    },
  });
  for (const name of [CALLER, CALLEE]) await cluster.must('DELETE', pathOf(baseline(name)));
  expect(await briefly()).toEqual([
    'error CiliumSetting ConfigMap/kube-system/cilium-config data.policy-audit-mode',
    'error CiliumSetting ConfigMap/kube-system/cilium-config data.enable-l7-proxy',
    'warning CiliumSetting ConfigMap/kube-system/cilium-config data.enable-non-default-deny-policies',
    `warning NoDefaultDeny Namespace/${CALLER}`,
    `error NoDefaultDeny Namespace/${CALLEE}`,
  ]);

  await patch(CONFIG, { data: null });
  await patch(CONFIG, { data: { 'enable-policy': 'always' } });
  expect(await briefly()).toEqual([]);

  await patch(CONFIG, { data: null });
  const others = [
    {
      apiVersion: 'networking.k8s.io/v1',
      kind: 'NetworkPolicy',
      metadata: { name: 'deny', namespace: CALLEE },
      spec: { podSelector: {} },
    },
    {
      apiVersion: 'cilium.io/v2',
      kind: 'CiliumClusterwideNetworkPolicy',
      metadata: { name: 'deny' },
      spec: {
        endpointSelector: {
          matchLabels: { 'io.cilium.k8s.namespace.labels.kubernetes.io/metadata.name': CALLER },
        },
        egress: [{}],
      },
    },
  ];
  for (const policy of others) {
    await create(cluster, policy);
    onTestFinished(() => cluster.must('DELETE', pathOf(policy)));
  }
  expect(await briefly()).toEqual([]);
  await patch(CONFIG, { data: { 'enable-k8s-networkpolicy': 'false' } });
  expect(await briefly()).toEqual([`error NoDefaultDeny Namespace/${CALLEE}`]);
});

test.for([
  ['specs', { specs: [{ endpointSelector: {}, ingress: [{ fromEntities: ['all'] }] }] }, 'Altered'],
  ['an egress rule', { spec: { egress: [{ toEntities: ['world'] }] } }, 'Altered'],
  ['a finalizer', { metadata: { finalizers: ['example.com/hold'] } }, 'Altered'],
  ['no annotations', { metadata: { annotations: null } }, 'Altered'],
  ['no owner', { metadata: { ownerReferences: null } }, 'NameTaken'],
])('a generated policy with %s', async ([, body, reason]) => {
  await patch(pathOf(halves[1]), body);
  expect(await findings()).toContainEqual(
    expect.objectContaining({ severity: 'error', reason, file: INGRESS }),
  );
});

test('a half that is missing, and halves that outlive their grant while Crossplane is down', async () => {
  await cluster.must('DELETE', pathOf(halves[0]));
  await plant(cluster, { name: 'old', expiresAt: '2020-01-01' });
  expect(await briefly()).toEqual([
    `error NotWithdrawn CiliumNetworkPolicy/${CALLER}/servicegrant-old-egress`,
    `error NotWithdrawn CiliumNetworkPolicy/${CALLEE}/servicegrant-old-ingress`,
    'warning Expired ServiceGrant/old spec.expiresAt',
    'error NotComposed ServiceGrant/orders-to-intake',
  ]);
});

test('a grant to a host is blocked with no DNS proxy, and unenforced with no egress default deny', async () => {
  const target = 'security/outside/dev/cards';
  await create(
    cluster,
    entry('outside', 'security/outside/dev', { services: { cards: { hosts: ['api.cards.example'] } } }),
    GITOPS,
  );
  await create(cluster, entry(CALLER, 'alpha/shop/dev', { services: { orders: {} } }), GITOPS);
  await create(cluster, entry(CALLEE, 'bravo/dispatch/dev', { services: { intake: {} } }), GITOPS);
  const root = writeRepository(layOut(settings({ catalog: true })));
  await install(root);
  onTestFinished(() => install(writeRepository({})));
  await plant(cluster, {
    name: 'outward',
    document: grant({ name: 'outward', target, http: undefined }),
    target,
    targetNamespace: 'outside',
    egress: { toFQDNs: [{ matchName: 'api.cards.example' }] },
    ingress: null,
  });
  expect(await briefly()).toEqual(['warning Blocked ServiceGrant/outward spec.target']);
  await cluster.must('DELETE', pathOf(baseline(CALLER)));
  expect(await briefly()).toEqual([`error NoDefaultDeny Namespace/${CALLER}`]);
});

test("a clusterName that is not Cilium's", async () => {
  await install(writeRepository(layOut(settings({ clusterName: 'main' }))));
  onTestFinished(() => Promise.all([install(writeRepository({})), patch(CONFIG, { data: null })]));
  for (const [name, expected] of [
    ['main', []],
    ['dr', ['error CiliumSetting ConfigMap/kube-system/cilium-config data.cluster-name']],
  ]) {
    await patch(CONFIG, { data: { 'cluster-name': name } });
    expect(
      (await briefly()).filter((line) => line.includes('CiliumSetting')),
      name,
    ).toEqual(expected);
  }
});

test("a team's stop that was lost while Crossplane is down", async () => {
  for (const half of halves) await cluster.must('DELETE', pathOf(half));
  const message = 'ceiling stop-team-alpha denies team alpha';
  const { status } = condition('Accepted', 'False', { reason: 'TeamDenied', message });
  await patch(`${GRANTS}/orders-to-intake/status`, { status: { ...status, reason: 'TeamDenied' } });
  expect(await findings()).toContainEqual(
    expect.objectContaining({
      reason: 'StopLost',
      message: expect.stringMatching(/servicegrant stop .*--team alpha/),
    }),
  );
});

test('restored policies with no owner are orphans, and --remove-orphans deletes only those', async () => {
  await create(cluster, grant({ name: 'expired', expiresAt: '2020-01-01' }), GITOPS);
  const [unmarked] = Object.values(expectedPair({ name: 'unmarked' }));
  delete unmarked.metadata.labels;
  for (const policy of [
    ...['expired', 'swept'].flatMap((name) => Object.values(expectedPair({ name }))),
    unmarked,
  ])
    await create(cluster, policy);
  expect((await briefly()).filter((line) => line.startsWith('error Orphaned'))).toHaveLength(5);

  // Under the wrong group no grant is found, which must not make orphans of them all.
  const remove = ['--remove-orphans', '--kubeconfig', cluster.adminKubeconfig];
  expect((await run([...remove, '--api-group', 'other.example.com'])).stderr).not.toContain('deleted');
  expect((await run(['--remove-orphans'])).stderr).toMatch(/failed CiliumNetworkPolicy.*HTTP 403/);
  expect((await run(remove)).stderr.match(/^deleted /gm)).toHaveLength(4);
  expect((await namesAt(cluster, POLICIES)).filter((name) => name !== 'default-deny')).toEqual([
    'servicegrant-orders-to-intake-egress',
    'servicegrant-orders-to-intake-ingress',
    'servicegrant-unmarked-egress',
  ]);
});

test('a selector that matches no running pod, and a hand-written policy that voids the routes', async () => {
  await plant(cluster, { name: 'typo', target: 'bravo/dispatch/dev/intakes' });
  const {
    ingress: [{ fromEndpoints }],
    endpointSelector,
  } = halves[1].spec;
  await create(cluster, {
    ...baseline(CALLEE),
    metadata: { name: 'wide', namespace: CALLEE },
    spec: { endpointSelector, ingress: [{ fromEndpoints }] },
  });
  const found = await findings();
  expect(found).toContainEqual(
    expect.objectContaining({
      reason: 'NoSuchPods',
      message: expect.stringContaining('nearest is Pod intake'),
    }),
  );
  expect(found).toContainEqual(expect.objectContaining({ reason: 'Shadowed' }));
});

test("a deny rule is judged by the running pods' other labels and named ports", async () => {
  const deny = (name, tier) => ({
    ...baseline(CALLEE),
    metadata: { name, namespace: CALLEE },
    spec: {
      endpointSelector: { matchLabels: { tier } },
      ingressDeny: [{ fromEntities: ['cluster'], toPorts: [{ ports: [{ port: 'web', protocol: 'TCP' }] }] }],
    },
  });
  await create(cluster, deny('hits', 'backend'));
  await create(cluster, deny('misses', 'frontend'));
  expect((await findings()).map(({ reason, file }) => `${reason} ${file}`)).toEqual([
    `Blocked CiliumNetworkPolicy/${CALLEE}/hits`,
  ]);
  await plant(cluster, { name: 'idle', target: 'bravo/dispatch/dev/idle' });
  expect((await run([])).stderr).toMatch(/note: .*misses.* may deny granted calls .*\)\n/);
});

test("a tenant's cilium-config hides no policy, and is reported", async () => {
  await cluster.must('DELETE', pathOf(baseline(CALLEE)));
  for (const object of [
    {
      apiVersion: 'v1',
      kind: 'ConfigMap',
      metadata: { name: 'cilium-config', namespace: CALLER },
      data: { 'enable-k8s-networkpolicy': 'false' },
    },
    {
      apiVersion: 'networking.k8s.io/v1',
      kind: 'NetworkPolicy',
      metadata: { name: 'open', namespace: CALLEE },
      spec: { podSelector: {}, ingress: [{}] },
    },
  ]) {
    await create(cluster, object);
    onTestFinished(() => cluster.must('DELETE', pathOf(object)));
  }
  expect((await findings()).map(({ reason, file }) => `${reason} ${file}`)).toEqual(
    expect.arrayContaining([
      `CiliumSetting ConfigMap/${CALLER}/cilium-config`,
      `NoDefaultDeny Namespace/${CALLEE}`,
      `Shadowed NetworkPolicy/${CALLEE}/open`,
    ]),
  );
});

test('the commands in its fixes go to the same cluster', async () => {
  await patch(pathOf(halves[1]), { metadata: { annotations: null } });
  await create(cluster, ceiling({ deniedTeams: ['mergers'] }, 'stop-team-mergers'));
  const flags = `--kubeconfig ${cluster.adminKubeconfig} --context test`;
  const { stdout } = await run([...flags.split(' '), '--api-group', 'platform.refplat.org']);
  expect(stdout).toContain(`run kubectl ${flags} annotate ciliumnetworkpolicy`);
  expect(stdout).toContain(
    `run servicegrant stop ${flags} --api-group platform.refplat.org --team mergers --lift`,
  );
});

test('drift from git, in which a stop and a swept grant are none', async () => {
  await plant(cluster, { name: 'extra' });
  await create(cluster, ceiling({ deniedTeams: ['mergers'] }, 'stop-team-mergers'));
  await create(cluster, ceiling({ allowedPorts: [8080, 9090] }));
  const root = writeRepository(
    layOut(
      grant({ ports: [8080], http: undefined }),
      grant({ name: 'new' }),
      grant({ name: 'swept', expiresAt: '2020-01-01' }),
      ceiling({ allowedPorts: [8080] }),
    ),
  );
  expect((await briefly([root])).map((line) => line.replace(`${root}/`, ''))).toEqual([
    'error Drift ServiceGrant/extra',
    'warning Stopped ServiceGrantCeiling/stop-team-mergers',
    'error Drift ceilings/limits.yaml',
    'error Drift grants/bravo/new.yaml',
    'error Drift grants/bravo/orders-to-intake.yaml',
  ]);
});

test('what it may not read is not checked, and never fine', async () => {
  const address = await relay(cluster, (_, url) =>
    /pods|servicegrants\?|configmaps|cronjobs/.test(url) ? 403 : undefined,
  );
  const { status, stdout } = await run([], address);
  expect([status, stdout.match(/^ {2}\w+ \w+/gm)]).toEqual([1, Array(5).fill('  error NotChecked')]);
  expect(stdout).toMatch(
    /the grants are not checked.*bind the ClusterRole servicegrant:doctor[^]*Some of it was not checked/,
  );
});

test('only the status 403 asks for the role, whatever the text of an error says', async () => {
  const address = await relay(cluster, (_, url) =>
    url.includes('/pods') ? [502, 'the upstream refused (HTTP 403)'] : undefined,
  );
  const { status, stdout } = await run([], address);
  expect(status).toBe(1);
  expect(stdout).toMatch(/pods are not checked.*HTTP 502.*correct that, and run doctor again/);
});

test('it makes as many requests for 40 grants as for one', async () => {
  let requests = 0;
  const address = await relay(cluster, () => void (requests += 1));
  await run([], address);
  const forOne = requests;
  await inBatches(
    Array.from({ length: 39 }, (_, index) => `grant-${index}`),
    (name) => plant(cluster, { name }),
  );
  expect((await run([], address)).stdout).toContain('its 40 grants: 0 errors');
  expect(requests).toBe(2 * forOne);
});

test('it follows the catalog and references, once the Composition has them', async () => {
  await clear(cluster);
  for (const name of [CALLER, CALLEE]) await create(cluster, baseline(name));
  const entries = [
    entry(CALLER, 'web/store/prod', { services: { front: { podLabels: { app: 'orders' } } } }),
    entry(CALLEE, 'ship/api/prod', { services: { all: { allPods: true } } }),
  ];
  const parties = { name: 'front', subject: 'web/store/prod/front', target: 'ship/api/prod/all' };
  const document = grant(parties);
  const [from, to] = [
    { group: 'gateway.networking.k8s.io', kind: 'HTTPRoute' },
    [{ group: '', kind: 'Service', name: 'intake' }],
  ];
  document.spec.capability.references = { from: [from], to };
  const root = writeRepository(layOut(settings({ catalog: true, references: {} }), document, ...entries));
  expect(await briefly([root])).toContainEqual(
    expect.stringMatching(/^error Stale Composition.*input\.catalog$/),
  );

  await install(root);
  for (const each of entries) await create(cluster, each, GITOPS);
  const reference = { from: [{ ...from, namespace: CALLER }], to };
  const objects = await eventually(() =>
    plant(cluster, { ...parties, document, subjectPods: { app: 'orders' }, targetPods: {}, reference }),
  );
  expect(await briefly([root])).toEqual([]);
  await patch(pathOf(objects[2]), { spec: { to: [{ group: '', kind: 'Service' }] } });
  expect(await briefly([root])).toEqual([`error Altered ReferenceGrant/${CALLEE}/servicegrant-front`]);
});

test('its page explains every reason of its own', () => {
  const page = readFileSync(join(PROJECT, 'docs/runbook.md'), 'utf8');
  for (const reason of Object.keys(DOCTOR_REASONS)) expect(page).toContain(`| \`${reason}\``);
});
