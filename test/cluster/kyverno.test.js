import { join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { cases, ENFORCED_BY } from '../conformance/cases.js';
import { ENVIRONMENTS, GITOPS, GRANTS } from '../support/cluster-objects.js';
import { run } from '../support/command.js';
import { API_VERSION, entry, environment, grant, INTAKE, service, settings } from '../support/documents.js';
import { writeTree, yamlOf } from '../support/files.js';
import { manifestsFor } from '../support/kyverno.js';
import { eventually, requireTool } from '../support/processes.js';
import { useInstalledCluster } from './installed.js';

const cluster = useInstalledCluster();
const kyverno = requireTool('kyverno');
const RBAC = { apiVersion: 'rbac.authorization.k8s.io/v1' };
const ENTRIES = `/apis/${API_VERSION}/servicenamespaces`;
const kubeconfigs = {};

const referring = grant();
referring.spec.capability = {
  references: {
    from: [{ group: 'gateway.networking.k8s.io', kind: 'HTTPRoute' }],
    to: [{ group: '', kind: 'Service', name: 'intake' }],
  },
};

async function account(name, role) {
  const subject = { name, namespace: 'default' };
  await cluster.apply(
    { apiVersion: 'v1', kind: 'ServiceAccount', metadata: subject },
    { ...RBAC, kind: 'ClusterRole', metadata: { name }, ...role },
    {
      ...RBAC,
      kind: 'ClusterRoleBinding',
      metadata: { name },
      roleRef: { apiGroup: 'rbac.authorization.k8s.io', kind: 'ClusterRole', name },
      subjects: [{ kind: 'ServiceAccount', ...subject }],
    },
  );
  await eventually(async () =>
    expect((await cluster.must('GET', `/apis/${RBAC.apiVersion}/clusterroles/${name}`)).rules).toBeTruthy(),
  );
  kubeconfigs[name] = cluster.kubeconfig(await cluster.tokenOf('default', name));
}

beforeAll(async () => {
  // The installation has the default settings, under which references are refused and the catalog is unread.
  const everything = await manifestsFor(settings({ catalog: true, environments: {}, references: {} }));
  const wider = everything.filter(({ metadata }) =>
    ['servicegrant:kyverno', 'servicegrant-shape'].includes(metadata.name),
  );
  await cluster.kubectl(['apply', '-f', '-'], yamlOf(...wider));
  await eventually(() => cluster.must('POST', `${GRANTS}?dryRun=All`, { body: referring, as: GITOPS }));

  const matchLabels = { 'rbac.kyverno.io/aggregate-to-admission-controller': 'true' };
  await account('kyverno', { aggregationRule: { clusterRoleSelectors: [{ matchLabels }] } });
  for (const resource of ['servicegrants', 'xenvironments']) {
    await account(resource, {
      rules: [{ apiGroups: ['platform.refplat.org'], resources: [resource], verbs: ['get', 'list'] }],
    });
  }
});

const manifests = new Map();

async function policyFrom(name, platform = settings({ environments: {} })) {
  const key = JSON.stringify(platform);
  if (!manifests.has(key)) manifests.set(key, await manifestsFor(platform));
  return manifests
    .get(key)
    .find(({ kind, metadata }) => kind === 'ValidatingPolicy' && metadata.name === name);
}

async function store(grants, environments, entries = []) {
  for (const [path, bodies] of [
    [GRANTS, grants],
    [ENVIRONMENTS, environments],
    [ENTRIES, entries],
  ]) {
    await cluster.must('DELETE', path, { as: GITOPS });
    for (const body of bodies) await cluster.must('POST', path, { body, as: GITOPS });
  }
}

/** Each stored resource's result, by name. An exit status proves nothing: it is 0 when nothing matches. */
async function resultsOf(policy, user = 'kyverno') {
  const file = join(writeTree({ 'policy.yaml': policy }), 'policy.yaml');
  const args = [
    'apply',
    file,
    '--cluster',
    '--kubeconfig',
    kubeconfigs[user],
    '--policy-report',
    '--output-format',
    'json',
  ];
  const { stdout, stderr } = await run(kyverno, args);
  const report = stdout.split('\n').find((line) => line.startsWith('{'));
  if (!report) throw new Error(`Kyverno made no report:\n${stdout}${stderr}`);
  return Object.fromEntries(
    JSON.parse(report).results.map(({ resources, result, message }) => [
      resources[0].name,
      { result, message },
    ]),
  );
}

test.for([
  [{ environments: {} }, { parties: 'Deny Fail', dependencies: 'Audit Ignore' }],
  [
    { environments: {}, install: { dependencyAdmission: 'Enforce', ceilingAdmission: 'Warn' } },
    { parties: 'Warn Ignore', dependencies: 'Deny Fail' },
  ],
  [{ catalog: true }, { parties: 'Deny Fail' }],
  [{ catalog: true, install: { kyverno: undefined } }, {}],
  [{}, {}],
])('under %j, a policy fails closed only if it denies', async ([fields, expected]) => {
  const policies = (await manifestsFor(settings(fields))).filter(({ kind }) => kind === 'ValidatingPolicy');
  expect(
    Object.fromEntries(
      policies.map(({ metadata, spec }) => [
        metadata.name.replace('servicegrant-', ''),
        `${spec.validationActions} ${spec.failurePolicy}`,
      ]),
    ),
  ).toEqual(expected);
});

describe('conformance', () => {
  const isAboutParties = ({ given, settings: { catalog, environments } }) =>
    (catalog ?? environments) && (given.catalog ?? given.environments ?? given.set?.['spec.target.team']);

  test.for(cases.filter(isAboutParties))('$why', async (each) => {
    await store([each.grant], each.environments, each.entries);
    const { refused } = each.expected;
    const verdict = ENFORCED_BY.kyverno.includes(refused)
      ? { result: 'fail', message: expect.stringMatching(new RegExp(`^${refused}: `)) }
      : { result: 'pass' };
    expect(await resultsOf(await policyFrom('servicegrant-parties', each.settings))).toMatchObject({
      'orders-to-intake': verdict,
    });
  });
});

test("an environment that cannot be read fails nobody's grant, and hides no regulated entry", async () => {
  const [dispatch, cards] = ['bravo/dispatch/dev', 'delta/cards/dev'];
  await store(
    [grant(), grant({ name: 'to-vault', target: `${cards}/vault` })],
    [
      environment(dispatch, { tier: null }),
      environment(dispatch, { name: 'odd-tier', tier: { level: 1 } }),
      environment(dispatch, { name: 'odd-team', team: ['bravo'] }),
      environment(cards, { tier: 5 }),
    ],
    [entry('vault', cards, { tier: 'pci' })],
  );
  const policy = await policyFrom('servicegrant-parties', settings({ catalog: true, environments: {} }));
  expect(await resultsOf(policy)).toMatchObject({
    'orders-to-intake': { result: 'pass' },
    'to-vault': { result: 'fail', message: expect.stringContaining(`RegulatedTier: ${cards}`) },
  });
});

describe('dependencies', () => {
  const grantsFor = {
    forever: {},
    timed: { expiresAt: '2999-01-01T00:00:00+02:00' },
    dated: { expiresAt: '2999-01-01' },
    distant: { expiresAt: '9999-12-31T23:59:59-12:00' },
    expired: { expiresAt: '2020-01-01' },
    elsewhere: { target: 'bravo/dispatch/dev/tracking' },
  };

  test('need a matching, unexpired grant', async () => {
    const consumers = [...Object.keys(grantsFor), 'absent'].map((team) =>
      environment(`${team}/shop/dev`, { dependencies: [INTAKE] }),
    );
    await store(
      Object.entries(grantsFor).map(([team, fields]) =>
        grant({ name: team, subject: `${team}/shop/dev/orders`, ...fields }),
      ),
      [
        ...consumers,
        environment('forever/shop/dev', { name: 'customer', customer: 'acme', dependencies: [INTAKE] }),
      ],
    );
    const results = await resultsOf(await policyFrom('servicegrant-dependencies'));
    expect(
      Object.fromEntries(Object.entries(results).map(([name, { result }]) => [name.split('-')[0], result])),
    ).toEqual({
      ...{ forever: 'pass', timed: 'pass', dated: 'pass', distant: 'pass' },
      ...{ expired: 'fail', elsewhere: 'fail', absent: 'fail', customer: 'fail' },
    });
    expect(results['absent-shop-dev'].message).toBe(
      `NotGranted: ${INTAKE} is not granted: ask team bravo to create grants/bravo/absent-shop-dev-to-intake.yaml`,
    );
  });

  test('are not met by a grant with only references', async () => {
    await store([referring], [environment('alpha/shop/dev', { dependencies: [INTAKE] })]);
    expect(await resultsOf(await policyFrom('servicegrant-dependencies'))).toMatchObject({
      'alpha-shop-dev': { result: 'fail', message: expect.stringMatching(/^NotGranted: /) },
    });
  });

  test('that are malformed get a message that names the field', async () => {
    const intake = service(INTAKE);
    const malformed = {
      lacking: [
        [intake, { ...intake, stage: undefined }],
        'spec.dependencies[1].stage is missing or not a name',
      ],
      numeric: [[{ ...intake, service: 8080 }], 'spec.dependencies[0].service is missing or not a name'],
      capital: [[{ ...intake, team: 'Bravo' }], 'spec.dependencies[0].team is missing or not a name'],
      text: [[intake, INTAKE], 'spec.dependencies[1] is not a map'],
      blank: [[null], 'spec.dependencies[0] is not a map'],
      single: [intake, 'spec.dependencies is not a list'],
    };
    const consumers = Object.entries(malformed).map(([name, [dependencies]]) => {
      const consumer = environment('alpha/shop/dev', { name });
      return { ...consumer, spec: { ...consumer.spec, dependencies } };
    });
    await store([grant()], consumers);
    const results = await resultsOf(await policyFrom('servicegrant-dependencies'));
    for (const [name, [, says]] of Object.entries(malformed))
      expect(results[name], name).toEqual({
        result: 'fail',
        message: expect.stringContaining(`InvalidSpec: ${says}`),
      });
  });

  test('a forbidden lookup is an error, never a pass', async () => {
    await store([grant()], [environment('alpha/shop/dev', { dependencies: [INTAKE] })]);
    const forbidden = { result: 'error', message: expect.stringContaining('forbidden') };
    expect(await resultsOf(await policyFrom('servicegrant-dependencies'), 'xenvironments')).toEqual({
      'alpha-shop-dev': forbidden,
    });
    expect(await resultsOf(await policyFrom('servicegrant-parties'), 'servicegrants')).toEqual({
      'orders-to-intake': forbidden,
    });
  });

  // Kyverno's CLI judges everything as a create. So the API server runs the same CEL here, with no grants.
  test('are enforced only when an update adds them', async () => {
    await store([], [environment('alpha/shop/dev', { dependencies: [INTAKE] })]);
    const enforcing = settings({ environments: {}, install: { dependencyAdmission: 'Enforce' } });
    const { matchConstraints, matchConditions, variables, validations } = (
      await policyFrom('servicegrant-dependencies', enforcing)
    ).spec;
    const lookups = ['grants', 'live'];
    const native = { apiVersion: 'admissionregistration.k8s.io/v1', metadata: { name: 'dependencies' } };
    const spec = {
      matchConstraints,
      matchConditions,
      variables: variables.map((variable) =>
        lookups.includes(variable.name) ? { ...variable, expression: 'dyn([])' } : variable,
      ),
      validations: validations.map(({ expression }) => ({ expression, message: 'NotGranted' })),
    };
    await cluster.apply(
      { ...native, kind: 'ValidatingAdmissionPolicy', spec },
      {
        ...native,
        kind: 'ValidatingAdmissionPolicyBinding',
        spec: { policyName: 'dependencies', validationActions: ['Deny'] },
      },
    );
    const update = async (fields) => {
      const { code, body } = await cluster.api('PATCH', `${ENVIRONMENTS}/alpha-shop-dev?dryRun=All`, {
        body: { spec: fields },
      });
      return code === 200 ? 'admitted' : body.message.split(': ').at(-1);
    };
    const added = { dependencies: [service('bravo/dispatch/dev/tracking'), service(INTAKE)] };
    await eventually(async () => expect(await update(added)).toBe('NotGranted'));
    expect(await update({ stage: 'prod' })).toBe('NotGranted');
    expect(await update({ customer: 'acme' })).toBe('NotGranted');
    expect(await update({ tier: 'elevated' })).toBe('admitted');
    expect(await update({ dependencies: null })).toBe('admitted');
  });
});
