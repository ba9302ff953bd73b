// Each test breaks the cluster, does what doctor says in the order given, and watches what becomes of the policies.
import { dirname } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, beforeEach, expect, test } from 'vitest';
import { CEILINGS, CROSSPLANE, GITOPS, GRANTS, namespace, POLICIES } from '../support/cluster-objects.js';
import { run, servicegrant } from '../support/command.js';
import { lacking } from '../support/crossplane-programs.js';
import { NEEDED, startCrossplane } from '../support/crossplane.js';
import { entry, grant, layOut, settings } from '../support/documents.js';
import { temporaryDirectory, writeRepository, yamlOf } from '../support/files.js';
import { baseline, create, ENTRIES, namesAt, pathOf } from '../support/planted.js';
import { eventually, requireTool } from '../support/processes.js';

const missing = lacking(...NEEDED);
const PATIENT = { timeout: 120_000, interval: 500 };
const IN_GIT = [
  entry('shop', 'alpha/shop/dev', { services: { orders: {}, cart: {} } }),
  entry('dispatch', 'bravo/dispatch/dev', { services: { intake: {} } }),
  grant({ name: 'live' }),
  grant({ name: 'stopped', subject: 'alpha/shop/dev/cart' }),
];
const half = (home, name) =>
  `/apis/cilium.io/v2/namespaces/${home}/ciliumnetworkpolicies/servicegrant-${name}`;
const INGRESS = half('dispatch', 'live-ingress');
const STOP = `${CEILINGS}/stop-grant-stopped`;
const SWEEP = '/apis/batch/v1/namespaces/crossplane-system/cronjobs/servicegrant-sweep';
const GUARDS = '/apis/admissionregistration.k8s.io/v1/validatingadmissionpolicies';
const HALVES = ['servicegrant-live-egress', 'servicegrant-live-ingress'];
let cluster, root, watch;
let harm = [];

const ours = (...args) => servicegrant([...args, '--kubeconfig', cluster.adminKubeconfig]);
const patch = (path, body, as = CROSSPLANE) => cluster.must('PATCH', path, { body, as });
const sync = () =>
  eventually(
    () =>
      cluster.kubectl(
        [
          'apply',
          '--server-side',
          '--force-conflicts',
          '--as',
          GITOPS,
          '--as-group',
          'system:masters',
          '-f',
          '-',
        ],
        yamlOf(...IN_GIT),
      ),
    PATIENT,
  );
const generated = async () => (await namesAt(cluster, POLICIES)).filter((name) => name !== 'default-deny');
const errors = async () =>
  JSON.parse((await ours('doctor', root, '--format', 'json')).stdout).findings.filter(
    ({ severity }) => severity === 'error',
  );

/** The runbook's command. */
const reconcileAll = () =>
  cluster.kubectl([
    'annotate',
    'compositionrevisions',
    '-l',
    'crossplane.io/composition-name=servicegrants.platform.refplat.org',
    '--overwrite',
    `reconciled-at=${Date.now()}`,
  ]);

beforeEach(({ skip }) => {
  skip(Boolean(missing), missing);
  harm = [];
});

beforeAll(async () => {
  if (missing) return;
  root = writeRepository(layOut(settings({ catalog: true }), ...IN_GIT));
  cluster = await startCrossplane({ root });
  await cluster.installConfiguration();
  await cluster.runFunctionPod();
  await cluster.whenServing();
  await cluster.apply(namespace('shop'), namespace('dispatch'), baseline('shop'), baseline('dispatch'));
  await sync();
  await eventually(async () => expect(await generated()).toHaveLength(4), PATIENT);
  expect((await ours('stop', '--grant', 'stopped')).status).toBe(0);
  await eventually(async () => expect(await errors()).toEqual([]), PATIENT);

  const present = new Set();
  watch = await cluster.watch(POLICIES);
  createInterface(watch)
    .on('error', () => {})
    .on('line', (line) => {
      const { type, object } = JSON.parse(line);
      const { name } = object.metadata;
      present[type === 'DELETED' ? 'delete' : 'add'](name);
      if (type === 'ADDED' && name.includes('stopped')) harm.push(`${name} came back`);
      if (
        type === 'DELETED' &&
        HALVES.some((each) => name.endsWith(each) && !present.has(each) && !present.has(`copy-of-${each}`))
      )
        harm.push(`${name} was cut`);
    });
}, 500_000);

afterAll(async () => {
  watch?.destroy();
  await cluster?.stop();
});

/** One line of a fix. The test does the part of the kubelet, of GitOps and of a person's patience. */
async function follow(line, cwd) {
  const [, program, args] = /\brun (kubectl|servicegrant) (.*)$/.exec(line) ?? [];
  if (line.startsWith('once Crossplane has made it again'))
    await eventually(async () => expect(await generated()).toEqual(expect.arrayContaining(HALVES)), PATIENT);
  if (/ scale deployment crossplane -n crossplane-system /.test(line))
    await (line.endsWith('=0') ? cluster.stopCore() : cluster.startCore());
  else if (program === 'servicegrant')
    expect(await servicegrant(args.split(' '))).toMatchObject({ status: 0 });
  else if (program) {
    const env = { PATH: `${dirname(requireTool('kubectl'))}:${process.env.PATH}`, HOME: cwd };
    expect(await run('sh', ['-c', `kubectl ${args}`], { cwd, env }), line).toMatchObject({ status: 0 });
  } else if (line.includes('apply its install directory'))
    await cluster.applyInstallDirectory().then(() => cluster.whenEstablished());
  else if (/\bsync\b/.test(line)) await sync();
}

const setStatus = (path, type, status) =>
  patch(`${path}/status`, {
    status: { conditions: [{ type, status, lastTransitionTime: new Date().toISOString() }] },
  });
async function setFunctionAvailable(status) {
  const deployments = '/apis/apps/v1/namespaces/crossplane-system/deployments';
  await setStatus(`${deployments}/${(await namesAt(cluster, deployments))[0]}`, 'Available', status);
}
const setAuditMode = (value) =>
  cluster.apply({
    apiVersion: 'v1',
    kind: 'ConfigMap',
    metadata: { name: 'cilium-config', namespace: 'kube-system' },
    data: { 'policy-audit-mode': value },
  });
const deleteCrd = (plural) => cluster.kubectl(['delete', 'crd', `${plural}.platform.refplat.org`]);
const pruneEntry = () => cluster.must('DELETE', `${ENTRIES}/shop`);
// The last column is what a person does where the fix is no command.
test.for([
  ['Altered', 'an added rule', () => patch(INGRESS, { specs: [{ endpointSelector: {}, ingress: [{}] }] })],
  ['Altered', 'a lost annotation', () => patch(INGRESS, { metadata: { annotations: null } })],
  ['Altered', 'a finalizer', () => patch(INGRESS, { metadata: { finalizers: ['example.com/hold'] } })],
  [
    'NameTaken',
    'a merged policy',
    () =>
      patch(INGRESS, {
        metadata: { annotations: { 'kubectl.kubernetes.io/last-applied-configuration': '{}' } },
      }),
  ],
  [
    'Frozen',
    'a pause',
    () => patch(`${GRANTS}/live`, { metadata: { annotations: { 'crossplane.io/paused': 'true' } } }),
  ],
  [
    'Frozen',
    'a pin',
    () => patch(`${GRANTS}/live`, { spec: { crossplane: { compositionUpdatePolicy: 'Manual' } } }),
  ],
  ['SweepNotRunning', 'a suspended sweep', () => patch(SWEEP, { spec: { suspend: true } })],
  [
    'Orphaned',
    'a restored policy',
    async () => {
      const { metadata, ...policy } = await cluster.must('GET', INGRESS);
      await create(cluster, {
        ...policy,
        metadata: { name: 'servicegrant-gone-ingress', namespace: 'dispatch', labels: metadata.labels },
      });
    },
  ],
  ['CrossplaneDown', 'no Crossplane', () => cluster.stopCore()],
  [
    'CrossplaneDown',
    'a stop whose ceiling was lost meanwhile',
    () => cluster.stopCore().then(() => cluster.must('DELETE', CEILINGS)),
  ],
  ['NotInstalled', 'a lost guard', () => cluster.must('DELETE', `${GUARDS}/servicegrant-policy-status`)],
  ['Stale', 'a changed sweep', () => patch(SWEEP, { spec: { schedule: '0 0 * * *' } })],
  [
    'Drift',
    'an edit past git',
    () => patch(`${GRANTS}/live`, { spec: { capability: { network: { ports: [8080, 9090] } } } }, GITOPS),
  ],
  [
    'NoDefaultDeny',
    'a lost baseline',
    () => cluster.must('DELETE', pathOf(baseline('dispatch'))),
    () => cluster.apply(baseline('dispatch')),
  ],
  [
    'InvalidSpec',
    "a stop's ceiling that cannot be read",
    async () => {
      await cluster.must('DELETE', `${GUARDS}/servicegrant-ceiling-shape`);
      await eventually(() => patch(STOP, { spec: { typo: true } }));
      await cluster.applyInstallDirectory();
    },
    () => patch(STOP, { spec: { typo: null } }),
  ],
  [
    'NotComposed',
    'a half lost while Crossplane is down',
    () => cluster.stopCore().then(() => cluster.must('DELETE', INGRESS)),
  ],
  [
    'NotWithdrawn',
    "a stopped grant's half that a finalizer holds",
    async () => {
      const { metadata, ...policy } = await cluster.must('GET', INGRESS);
      const { uid } = (await cluster.must('GET', `${GRANTS}/stopped`)).metadata;
      const ownerReferences = [{ ...metadata.ownerReferences[0], name: 'stopped', uid }];
      const name = 'servicegrant-stopped-ingress';
      await create(cluster, {
        ...policy,
        metadata: { name, namespace: 'dispatch', ownerReferences, finalizers: ['example.com/hold'] },
      });
    },
  ],
  [
    'NamespaceMissing',
    "the caller's namespace",
    () => cluster.kubectl(['delete', 'namespace', 'shop']),
    () => cluster.apply(namespace('shop'), baseline('shop')),
  ],
  [
    'RejectedByCilium',
    'a half',
    () => setStatus(INGRESS, 'Valid', 'False'),
    () => setStatus(INGRESS, 'Valid', 'True'),
  ],
  [
    'Unhealthy',
    'a function with no pod',
    () => setFunctionAvailable('False'),
    () => setFunctionAvailable('True'),
  ],
  ['CiliumSetting', 'audit mode', () => setAuditMode('true'), () => setAuditMode('false')],
  [
    'EnvironmentNotFound',
    'an entry pruned while Crossplane is down',
    () => cluster.stopCore().then(pruneEntry),
  ],
  ['NotInstalled', 'a lost ceiling CRD', () => deleteCrd('servicegrantceilings')],
  ['NotInstalled', 'a lost catalog CRD', () => cluster.stopCore().then(() => deleteCrd('servicenamespaces'))],
])('%s, for %s', { timeout: 400_000 }, async ([reason, , damage, correct]) => {
  await damage();
  const cwd = temporaryDirectory();
  await eventually(async () => expect((await errors()).map((each) => each.reason)).toContain(reason));
  // Only what the fixes do counts.
  harm = [];
  await eventually(async () => {
    const [first] = await errors();
    for (const line of first?.message.split('\n') ?? []) await follow(line, cwd);
    if (first) await correct?.();
    expect(first).toBeUndefined();
  }, PATIENT);
  await reconcileAll();
  await sleep(4000);
  expect({ harm, policies: await generated(), errors: await errors() }).toEqual({
    harm: [],
    policies: HALVES,
    errors: [],
  });
});

test('a tenant that keeps deleting its half delays an edit, which list and doctor show, and never a stop', async () => {
  await eventually(
    async () => {
      await cluster.api('DELETE', half('shop', 'live-egress'), { as: 'tenant' });
      expect((await cluster.must('GET', pathOf(IN_GIT[2]))).status.conditions).toContainEqual(
        expect.objectContaining({ type: 'Responsive', status: 'False' }),
      );
    },
    { timeout: 200_000, interval: 100 },
  );
  for (const args of [['list', '--cluster'], ['doctor']])
    expect((await ours(...args)).stdout).toContain('Responsive=False');
  expect((await ours('stop', '--grant', 'live')).status).toBe(0);
  expect(await generated()).toEqual([]);
}, 300_000);
