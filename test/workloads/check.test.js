import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { servicegrant } from '../support/command.js';
import { ceiling, entry, grant, layOut, settings } from '../support/documents.js';
import { writeRepository, writeTree, yamlOf } from '../support/files.js';
import { CASES } from '../support/paths.js';
import { kubernetesService, metadataOf, workload } from './manifests.js';

const INTAKE = 'bravo-dispatch-dev/intake';
const APP = { app: 'intake' };
const SERVICE_PORT_CASE = join(CASES, 'service-port');

async function run(args, input) {
  const { status, stdout, stderr } = await servicegrant(
    ['check', ...args, '--now', '2027-01-01', '--format', 'json'],
    { input },
  );
  const { findings } = JSON.parse(stdout);
  return { status, stderr, findings, lines: findings.map(({ reason, message }) => `${reason}: ${message}`) };
}

function check(repository, manifests, ...args) {
  return run([writeRepository(layOut(...repository)), '--workloads', '-', ...args], yamlOf(...manifests));
}

describe('NoSuchPods', () => {
  test('names the nearest labels, and fails only under --strict', async () => {
    const manifests = [
      workload('bravo-dispatch-dev/tracking', { app: 'tracking' }),
      workload(INTAKE, { 'app.kubernetes.io/name': 'intake', tier: 'web' }),
    ];
    const { status, findings, stderr } = await check([grant()], manifests);
    expect(findings).toMatchObject([
      { reason: 'NoSuchPods', severity: 'warning', path: 'spec.target.service' },
    ]);
    expect(findings[0].message).toContain('Deployment intake, with app.kubernetes.io/name=intake)');
    expect(stderr).toMatch(/no workloads were given for 1 namespace.*alpha-shop-dev/);
    expect(status).toBe(0);
    expect((await check([grant()], manifests, '--strict')).status).toBe(1);
  });

  test("prefers the workload with the service's name to one with closer labels", async () => {
    const manifests = [
      workload('bravo-dispatch-dev/other', { app: 'intakes' }),
      workload('bravo-dispatch-dev/prod-intake', { app: 'inta' }),
    ];
    expect((await check([grant()], manifests)).findings[0].message).toContain(
      'Deployment prod-intake, with app=inta)',
    );
  });

  const { spec } = workload(INTAKE, APP);
  const object = (apiVersion, kind, fields) => ({
    apiVersion,
    kind,
    metadata: metadataOf(INTAKE),
    ...fields,
  });
  const other = workload('bravo-dispatch-dev/other', { app: 'other' });

  test.for([
    object('apps/v1', 'StatefulSet', { spec }),
    object('apps/v1', 'DaemonSet', { spec }),
    object('batch/v1', 'Job', { spec }),
    object('batch/v1', 'CronJob', { spec: { jobTemplate: { spec } } }),
    object('argoproj.io/v1alpha1', 'Rollout', { spec }),
    object('v1', 'Pod', { metadata: { ...metadataOf(INTAKE), labels: APP } }),
  ])("a $kind's pods count", async (manifest) => {
    expect((await check([grant()], [other, manifest])).lines).toEqual([]);
  });

  test.for([
    [
      'in another namespace',
      workload('elsewhere/intake', APP),
      /no pod in bravo-dispatch-dev has app=intake/,
    ],
    ['of a kind of another group', object('example.com/v1', 'Deployment', { spec }), /no pod/],
    ['on the host network', workload(INTAKE, APP, { pod: { hostNetwork: true } }), /host network/],
  ])('pods %s do not', async ([, manifest, message]) => {
    expect((await check([grant()], [other, manifest])).lines).toEqual([expect.stringMatching(message)]);
  });

  test("judges the subject too, but neither Cilium's Gateway nor a service of every pod", async () => {
    const services = { gateway: { entity: 'ingress' }, any: { allPods: true }, web: {} };
    const repository = [
      settings({ catalog: true }),
      entry('edge', 'alpha/shop/dev', { services }),
      entry('bravo-dispatch-dev', 'bravo/dispatch/dev', { services: { intake: {} } }),
      ...Object.keys(services).map((name) => grant({ name, subject: `alpha/shop/dev/${name}` })),
    ];
    const { findings } = await check(repository, [workload('edge/www', { app: 'www' })]);
    expect(findings).toMatchObject([
      { path: 'spec.subject.service', message: expect.stringContaining('podLabels in catalog/edge.yaml') },
    ]);
  });

  test('a file that cannot be read is reported, and its pods are not called missing', async () => {
    const directory = writeTree({
      'other.yaml': other,
      'intake.yaml': `${yamlOf(workload(INTAKE, APP))}\tbroken`,
      'values.yaml': 'not: [ours',
      'homeless.yaml': workload('api', { app: 'api' }),
    });
    const { findings } = await run([writeRepository(layOut(grant())), '--workloads', directory]);
    expect(findings.map(({ severity, reason, file }) => [severity, reason, file.split('/').at(-1)])).toEqual([
      ['warning', 'Unreadable', 'homeless.yaml'],
      ['warning', 'Unreadable', 'intake.yaml'],
    ]);
  });
});

describe('WrongPort', () => {
  const pods = (...ports) => workload(INTAKE, APP, { ports });
  const service = (targetPort) => kubernetesService(INTAKE, APP, { port: 80, targetPort });
  const http = { name: 'http', containerPort: 8080 };
  const sidecar = {
    initContainers: [{ name: 'proxy', restartPolicy: 'Always', ports: [{ containerPort: 80 }] }],
  };
  const patch = {
    ...pods({ containerPort: 80 }),
    spec: { template: { spec: { containers: [{ ports: [{ containerPort: 80 }] }] } } },
  };
  const rollout = {
    apiVersion: 'argoproj.io/v1alpha1',
    kind: 'Rollout',
    metadata: metadataOf(INTAKE),
    spec: { workloadRef: { kind: 'Deployment', name: 'intake' } },
  };

  test.for([
    ["the Service's", [pods(http), service(8080)], /80 is the port of Service intake.*write 8080$/],
    ["the Service's, to a named port", [pods(http), service('http')], /write 8080$/],
    ["the Service's, with no workload given", [service(8080)], /write 8080$/],
    ["the Service's, to a name that is nowhere", [pods(http), service('web')], /the number behind web/],
    [
      "no container's",
      [pods(http), rollout],
      /no container of Deployment intake has port 80\/TCP.*8080\/TCP/,
    ],
    ['of another protocol', [pods({ containerPort: 80, protocol: 'UDP' })], /\(80\/UDP\)/],
  ])('a port that is %s', async ([, manifests, message]) => {
    const { findings } = await check([grant({ ports: [80] })], manifests);
    expect(findings).toMatchObject([
      {
        reason: 'WrongPort',
        path: 'spec.capability.network.ports[0]',
        message: expect.stringMatching(message),
      },
    ]);
  });

  test.for([
    ['the pods declare no port', [pods()]],
    ['only a Service names it', [pods(http), service(undefined)]],
    ['a container has it too', [pods(http, { containerPort: 80 }), service(8080)]],
    ['a sidecar has it', [workload(INTAKE, APP, { ports: [http], pod: sidecar })]],
    ['a Kustomize patch adds it', [patch, pods(http)]],
    [
      'the Service is for other pods',
      [pods(), kubernetesService(INTAKE, { app: 'x' }, { port: 80, targetPort: 1 })],
    ],
    ['a name could stand for it', [service('http')]],
  ])('is not given where %s', async ([, manifests]) => {
    expect((await check([grant({ ports: [80] })], manifests)).lines).toEqual([]);
  });

  test('the service-port case names 8080', async () => {
    const { lines } = await run([SERVICE_PORT_CASE, '--workloads', join(SERVICE_PORT_CASE, 'policies')]);
    expect(lines).toEqual([expect.stringMatching(/^WrongPort: .*8080/)]);
  });
});

describe('a route to another namespace', () => {
  const GROUP = 'gateway.networking.k8s.io';
  const backend = { name: 'intake-svc', namespace: 'dispatch', port: 80 };
  const route = (
    kind = 'HTTPRoute',
    spec = { rules: [{ backendRefs: [backend] }, { backendRefs: [backend] }] },
  ) => ({
    apiVersion: `${GROUP}/v1`,
    kind,
    metadata: metadataOf('shop/site'),
    spec,
  });
  const platform = (fields = { references: {} }) => [
    settings({ catalog: true, ...fields }),
    entry('shop', 'alpha/shop/dev', { services: { orders: {} } }),
    entry('dispatch', 'bravo/dispatch/dev', { services: { admin: {}, intake: {} } }),
  ];
  const from = { group: GROUP, kind: 'HTTPRoute' };
  const to = { group: '', kind: 'Service', name: 'intake-svc' };
  const consent = (fields, references) => {
    const document = grant(fields);
    document.spec.capability = { references: { from: [from], to: [to], ...references } };
    return document;
  };
  const handWritten = (spec, metadata) => ({
    apiVersion: `${GROUP}/v1beta1`,
    kind: 'ReferenceGrant',
    metadata: { ...metadataOf('dispatch/shop'), ...metadata },
    spec: { from: [{ ...from, namespace: 'shop' }], to: [to], ...spec },
  });

  test.for(['HTTPRoute', 'GRPCRoute', 'TLSRoute', 'TCPRoute', 'UDPRoute'])(
    'a %s is told whom to ask for which file, and that file is enough',
    async (kind) => {
      const repository = [...platform(), ceiling({ maxLifetimeDays: 30 })];
      const manifests = [route(kind), kubernetesService('dispatch/intake-svc', APP)];
      const { status, findings } = await check(repository, manifests);
      expect(findings).toMatchObject([{ reason: 'NotGranted', path: 'spec.rules[0].backendRefs[0]' }]);
      expect(status).toBe(1);
      const [advice, ...file] = findings[0].message.split('\n');
      expect(advice).toContain('ask team bravo to create grants/bravo/orders-to-intake.yaml');
      expect((await check([...repository, parse(file.join('\n'))], manifests)).lines).toEqual([]);
    },
  );

  test.for([
    ['a hand-written ReferenceGrant', [route(), handWritten()]],
    ['one for every Service', [route(), handWritten({ to: [{ group: '', kind: 'Service' }] })]],
    [
      'a backend at home',
      [route('HTTPRoute', { rules: [{ backendRefs: [{ name: 'a' }, { name: 'b', namespace: 'shop' }] }] })],
    ],
    [
      'a mesh route',
      [route('HTTPRoute', { ...route().spec, parentRefs: [{ group: '', kind: 'Service', name: 'a' }] })],
    ],
  ])('needs no grant with %s', async ([, manifests]) => {
    expect((await check(platform(), manifests)).lines).toEqual([]);
  });

  const mirror = { rules: [{ filters: [{ requestMirror: { backendRef: backend } }] }] };
  const generated = { labels: { 'servicegrant.fn.crossplane.io/grant': 'gone' } };

  test.for([
    ['a network grant', [grant()], [route()], /create grants\/bravo/],
    ['a grant for another kind', [consent()], [route('GRPCRoute')], /create grants\/bravo/],
    ['a grant for another Service', [consent({}, { to: [{ ...to, name: 'x' }] })], [route()], /create/],
    [
      'an expired grant',
      [consent({ expiresAt: '2020-01-01' })],
      [route()],
      /refused \(Expired\), so ask team bravo/,
    ],
    [
      "a ReferenceGrant in the route's namespace",
      [],
      [route(), handWritten({}, { namespace: 'shop' })],
      /create/,
    ],
    [
      'one for another namespace',
      [],
      [route(), handWritten({ from: [{ ...from, namespace: 'x' }] })],
      /create/,
    ],
    ['a copy of a generated one', [], [route(), handWritten({}, generated)], /create/],
    ['nothing, as a mirror', [], [route('HTTPRoute', mirror)], /create/],
  ])('is not granted by %s', async ([, grants, manifests, message]) => {
    const { lines } = await check([...platform(), ...grants], manifests);
    expect(lines.filter((line) => line.startsWith('NotGranted'))).toEqual([expect.stringMatching(message)]);
  });

  test.for([
    [
      'references are off',
      platform({}),
      /write references: \{\} in servicegrant.yaml, and then ask team bravo/,
    ],
    [
      "they are SolAr's",
      platform({ references: { apiVersion: 'solar.opendefense.cloud/v1alpha1' } }),
      /hand-written/,
    ],
    ['the namespace has no owner', platform().slice(0, 2), /no grant can name dispatch yet/],
  ])('says what comes first where %s', async ([, repository, message]) => {
    expect((await check(repository, [route()])).lines).toEqual([expect.stringMatching(message)]);
  });

  test('does not block the revocation of its grant', async () => {
    const base = writeRepository(layOut(...platform(), consent()));
    const { status, findings } = await check(platform(), [route()], '--base', base, '--strict');
    expect(findings).toMatchObject([{ reason: 'NotGranted', severity: 'warning' }]);
    expect(status).toBe(0);
  });
});
