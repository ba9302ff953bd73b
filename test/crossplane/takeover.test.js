import { readFileSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { isDeepStrictEqual } from 'node:util';
import { afterAll, beforeAll, beforeEach, expect, test } from 'vitest';
import { GITOPS, GRANTS, namespace, POLICIES } from '../support/cluster-objects.js';
import { servicegrant, succeed } from '../support/command.js';
import { lacking, programs } from '../support/crossplane-programs.js';
import { FUNCTION_NAME, NEEDED, startCrossplane } from '../support/crossplane.js';
import { API_VERSION, grant, layOut, settings } from '../support/documents.js';
import { expectedPair } from '../support/expected-pair.js';
import { parseStream, temporaryDirectory, writeRepository, writeTree } from '../support/files.js';
import { COMMAND } from '../support/paths.js';
import { eventually, freePort, requireTool, startProcess } from '../support/processes.js';

const missing = lacking(...NEEDED, 'templating');
/** Each grant's port. The last has no file, so it gets no copies, and shows what they are for. */
const PORTS = { bridged: 8080, pinned: 8081, unbridged: 8082 };
const BRIDGED = ['bridged', 'pinned'];
const [, GUIDE] = readFileSync('docs/migration.md', 'utf8').split('\n## Take over an existing XRD\n');
const STEPS = [...GUIDE.matchAll(/```sh\n([^]*?)```/g)].map(([, step]) => step);

const grantOf = (name) => grant({ name, ports: [PORTS[name]], http: undefined });
const halvesOf = (name) => Object.values(expectedPair({ name, ports: [PORTS[name]], http: null }));

let cluster, templating, root, events;
/** The policies as of the last event, and the grants that lacked a half after any event. */
const live = new Map();
const interrupted = new Set();

function isAllowed(name) {
  const policies = [...live.values()];
  return halvesOf(name).every((half) =>
    policies.some(
      ({ metadata, spec }) =>
        metadata.namespace === half.metadata.namespace && isDeepStrictEqual(spec, half.spec),
    ),
  );
}

/** A watch has every change in order, so no gap can fall between two looks. */
async function watchPolicies() {
  const { items, metadata } = await cluster.must('GET', POLICIES);
  for (const policy of items) live.set(policy.metadata.uid, policy);
  events = await cluster.watch(POLICIES, metadata.resourceVersion);
  createInterface(events)
    .on('error', () => {})
    .on('line', (line) => {
      const { type, object } = JSON.parse(line);
      if (type === 'DELETED') live.delete(object.metadata.uid);
      else live.set(object.metadata.uid, object);
      for (const name of Object.keys(PORTS)) if (!isAllowed(name)) interrupted.add(name);
    });
}

function expectPolicies(prefix, names) {
  const expected = names.flatMap((name) => [`${prefix}${name}-egress`, `${prefix}${name}-ingress`]);
  return eventually(() =>
    expect([...live.values()].map(({ metadata }) => metadata.name).sort()).toEqual(expected.sort()),
  );
}

function follow(step) {
  const commands = `kubectl() { "${requireTool('kubectl')}" "$@"; }; servicegrant() { node "${COMMAND}" "$@"; }`;
  const env = { KUBECONFIG: cluster.adminKubeconfig, KUBECACHEDIR: temporaryDirectory() };
  return succeed('bash', ['-eo', 'pipefail', '-c', `${commands}\n${step.replace('10m', '3m')}`], {
    cwd: root,
    env,
  });
}

/** function-go-templating with the certificate of our Deployment, under a revision that the package manager leaves alone. */
async function runTemplating({ spec }) {
  const secret = spec.template.spec.volumes[0].secret.secretName;
  const { data } = await cluster.must('GET', `/api/v1/namespaces/crossplane-system/secrets/${secret}`);
  const certificates = writeTree(
    Object.fromEntries(Object.entries(data).map(([key, value]) => [key, Buffer.from(value, 'base64')])),
  );
  const port = await freePort();
  templating = startProcess(programs.templating, [
    '--address',
    `127.0.0.1:${port}`,
    '--tls-certs-dir',
    certificates,
  ]);
  await cluster.apply({
    apiVersion: 'pkg.crossplane.io/v1',
    kind: 'FunctionRevision',
    metadata: {
      name: 'templating',
      labels: { 'pkg.crossplane.io/package': 'templating' },
      annotations: { 'crossplane.io/paused': 'true' },
    },
    spec: { desiredState: 'Active', image: `${cluster.registry}/templating:v1.0.0`, revision: 1 },
  });
  const status = {
    endpoint: `dns:///${FUNCTION_NAME}.crossplane-system:${port}`,
    capabilities: ['composition'],
  };
  await cluster.must('PATCH', '/apis/pkg.crossplane.io/v1/functionrevisions/templating/status', {
    body: { status },
  });
}

/** An XRD of our name with a schema of its own, and a Composition whose policies have other names and keys. */
function oldPlatform() {
  const apiVersion = 'apiextensions.crossplane.io';
  const open = { type: 'object', 'x-kubernetes-preserve-unknown-fields': true };
  const schema = {
    type: 'object',
    properties: { spec: { type: 'object', properties: { target: open, subject: open, capability: open } } },
  };
  const policies = halvesOf('bridged').map(({ metadata, ...policy }) => {
    const direction = metadata.name.split('-').at(-1);
    const annotations = {
      'gotemplating.fn.crossplane.io/composition-resource-name': direction,
      'gotemplating.fn.crossplane.io/ready': 'True',
    };
    const name = `old-{{ .observed.composite.resource.metadata.name }}-${direction}`;
    return JSON.stringify({ ...policy, metadata: { name, namespace: metadata.namespace, annotations } });
  });
  const template = `---\n${policies.join('\n---\n')}`.replaceAll(
    '8080',
    '{{ index .observed.composite.resource.spec.capability.network.ports 0 }}',
  );
  const input = {
    apiVersion: 'gotemplating.fn.crossplane.io/v1beta1',
    kind: 'GoTemplate',
    source: 'Inline',
    inline: { template },
  };
  return [
    {
      apiVersion: `${apiVersion}/v2`,
      kind: 'CompositeResourceDefinition',
      metadata: { name: 'servicegrants.platform.refplat.org' },
      spec: {
        group: 'platform.refplat.org',
        names: { kind: 'ServiceGrant', plural: 'servicegrants' },
        scope: 'Cluster',
        defaultCompositionRef: { name: 'old' },
        versions: [
          { name: 'v1beta1', served: true, referenceable: true, schema: { openAPIV3Schema: schema } },
        ],
      },
    },
    {
      apiVersion: `${apiVersion}/v1`,
      kind: 'Composition',
      metadata: { name: 'old' },
      spec: {
        compositeTypeRef: { apiVersion: API_VERSION, kind: 'ServiceGrant' },
        mode: 'Pipeline',
        pipeline: [{ step: 'policies', functionRef: { name: 'templating' }, input }],
      },
    },
  ];
}

beforeEach(({ skip }) => skip(Boolean(missing), missing));

beforeAll(async () => {
  if (missing) return;
  cluster = await startCrossplane();
  root = writeRepository(
    layOut(settings({ install: { registry: cluster.registry } }), ...BRIDGED.map(grantOf)),
  );
  // Our Function comes early, for its certificate, and our admission policies come with the takeover.
  const installation = parseStream((await servicegrant(['manifests', root])).stdout);
  await cluster.apply(...installation.filter(({ kind }) => kind === 'Function'));
  await cluster.kubectl(['delete', 'validatingadmissionpolicybindings', '--all']);
  await runTemplating(await cluster.runFunctionPod());
  await cluster.apply(namespace('alpha-shop-dev'), namespace('bravo-dispatch-dev'), ...oldPlatform());
  await cluster.whenServing();

  for (const name of Object.keys(PORTS)) {
    const body = grantOf(name);
    if (name === 'pinned') body.spec.crossplane = { compositionUpdatePolicy: 'Manual' };
    await eventually(() => cluster.must('POST', GRANTS, { body, as: GITOPS }));
  }
  await cluster.waitFor('Ready', 'servicegrants --all');
  await watchPolicies();
  await expectPolicies('old-', Object.keys(PORTS));
}, 400_000);

afterAll(async () => {
  events?.destroy();
  await templating?.stop();
  await cluster?.stop();
});

test("by the manual's steps, a takeover interrupts no grant that has copies", async () => {
  expect(Object.keys(PORTS).filter(isAllowed)).toEqual(Object.keys(PORTS));
  for (const step of STEPS) await follow(step);
  await expectPolicies('servicegrant-', Object.keys(PORTS));
  // The other one races the garbage collector here. The removal shows that a gap is seen.
  expect(BRIDGED.filter((name) => interrupted.has(name))).toEqual([]);
});

test('copies outlive a removal', async () => {
  await follow(STEPS[0]);
  await cluster.kubectl(['delete', 'servicegrants', '--all', '--timeout=60s']);
  await cluster.kubectl(['delete', 'xrd,compositions', '--all', '--timeout=60s']);
  await expectPolicies('copy-of-', BRIDGED);
  expect([...interrupted]).toEqual(['unbridged']);
});
