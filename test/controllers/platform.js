import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { ciliumCrd, compositeCrd, GRANTS, namespace, standIn } from '../support/cluster-objects.js';
import { servicegrant } from '../support/command.js';
import { startControlPlane } from '../support/control-plane.js';
import { API_VERSION, environment, grant, INTAKE, layOut } from '../support/documents.js';
import { parseStream, readTree, writeRepository } from '../support/files.js';
import { PROJECT } from '../support/paths.js';
import { eventually } from '../support/processes.js';

const ADMISSION = 'admissionregistration.k8s.io/v1';

export const ENTRIES = `/apis/${API_VERSION}/servicenamespaces`;

export const ENTRY = {
  apiVersion: API_VERSION,
  kind: 'ServiceNamespace',
  metadata: {
    name: 'payments',
    labels: Object.fromEntries(
      Object.entries({ team: 'delta', product: 'cards', stage: 'dev' }).map(([key, value]) => [
        `servicegrant.fn.crossplane.io/${key}`,
        value,
      ]),
    ),
  },
  spec: { services: { api: {} } },
};

/** One commit's files: an environment that admission refuses until the grant beside it is stored. */
export const GRANT_WITH_DEPENDENCY = layOut(
  grant({ name: 'needed' }),
  environment('alpha/shop/dev', { dependencies: [INTAKE] }),
);

export const UNKNOWN_KIND = { apiVersion: API_VERSION, kind: 'AccessGrant', metadata: { name: 'on-call' } };

/** Stands in for Kyverno in Enforce. */
const DEPENDENCY_CHECK = [
  {
    apiVersion: ADMISSION,
    kind: 'ValidatingAdmissionPolicy',
    metadata: { name: 'dependency' },
    spec: {
      paramKind: { apiVersion: API_VERSION, kind: 'ServiceGrant' },
      matchConstraints: {
        resourceRules: [
          { apiGroups: ['*'], apiVersions: ['*'], operations: ['CREATE'], resources: ['xenvironments'] },
        ],
      },
      validations: [{ expression: 'true' }],
    },
  },
  {
    apiVersion: ADMISSION,
    kind: 'ValidatingAdmissionPolicyBinding',
    metadata: { name: 'dependency' },
    spec: {
      policyName: 'dependency',
      validationActions: ['Deny'],
      paramRef: { name: 'needed', parameterNotFoundAction: 'Deny' },
    },
  },
];

/** What `isolate` writes under baselines/ for the namespace `shop`. */
async function baselineFiles(...flags) {
  const cwd = writeRepository({});
  await servicegrant(['isolate', 'shop', '--force', ...flags], { cwd });
  return { 'baselines/shop.yaml': readTree(join(cwd, 'baselines')) };
}

/** Pushes a baseline, changes it and deletes it, beside a tenant who tries the same. */
export async function expectBaselinesSynced(cluster, push) {
  const path = `/apis/cilium.io/v2/namespaces/shop/ciliumnetworkpolicies/servicegrant-baseline`;
  const expectDeny = (enableDefaultDeny) =>
    eventually(
      async () => expect((await cluster.must('GET', path)).spec).toMatchObject({ enableDefaultDeny }),
      { timeout: 90_000 },
    );
  await push(await baselineFiles('--deny', 'ingress'));
  await expectDeny({ ingress: true, egress: false });
  await push(await baselineFiles());
  await expectDeny({ ingress: true, egress: true });
  expect((await cluster.api('DELETE', path, { as: 'tenant' })).body.message).toContain('Only the writers');
  await push({ 'baselines/shop.yaml': undefined, 'baselines/.gitkeep': '' });
  await eventually(async () => expect((await cluster.api('GET', path)).code).toBe(404), { timeout: 90_000 });
}

export function readExample(path) {
  return parseStream(readFileSync(join(PROJECT, 'examples', path), 'utf8'));
}

/** An API server with the kinds and the admission that `settings` give, and the controller's `crds`. No Crossplane runs. */
export async function startPlatform(settings, crds) {
  const cluster = await startControlPlane();
  const installation = parseStream(
    (await servicegrant(['manifests', writeRepository(layOut(settings))])).stdout,
  );
  const ofKind = (pattern) => installation.filter(({ kind }) => pattern.test(kind));
  await cluster.apply(
    ...ofKind(/^CompositeResourceDefinition$/).map(compositeCrd),
    ...ofKind(/^CustomResourceDefinition$/),
    standIn(API_VERSION, 'XEnvironment'),
    ciliumCrd(),
    namespace('shop'),
    ...crds,
  );
  await cluster.apply(...ofKind(/^ValidatingAdmissionPolicy/), ...DEPENDENCY_CHECK);
  cluster.startControllers();

  const namesAt = async (path) =>
    (await cluster.must('GET', path)).items.map(({ metadata }) => metadata.name);
  return {
    ...cluster,
    namesAt,
    /** The time allowed is far below the minutes that a blocked sync takes. */
    expectStored: (path, names) =>
      eventually(async () => expect(await namesAt(path)).toEqual(names.toSorted()), {
        timeout: 90_000,
        interval: 250,
      }),
    /** Waits until admission refuses `body` for `reason`, or warns of it. */
    whenObjecting: (body, as, reason) =>
      eventually(async () => {
        const probe = { ...body, metadata: { name: 'probe' } };
        expect(
          JSON.stringify(await cluster.api('POST', `${GRANTS}?dryRun=All`, { body: probe, as })),
        ).toContain(reason);
      }),
  };
}

export function clusterAdmin(namespace, name) {
  const apiGroup = 'rbac.authorization.k8s.io';
  return [
    { apiVersion: 'v1', kind: 'ServiceAccount', metadata: { namespace, name } },
    {
      apiVersion: `${apiGroup}/v1`,
      kind: 'ClusterRoleBinding',
      metadata: { name },
      roleRef: { apiGroup, kind: 'ClusterRole', name: 'cluster-admin' },
      subjects: [{ kind: 'ServiceAccount', namespace, name }],
    },
  ];
}
