import { describe, expect, test } from 'vitest';
import { cases } from '../conformance/cases.js';
import { CLEAN, SAME_GRANT } from '../render/forms.js';
import { GITOPS, GRANTS, hasCiliumCrd, namespace, POLICIES, policyPath } from '../support/cluster-objects.js';
import { servicegrant } from '../support/command.js';
import { grant, layOut, settings } from '../support/documents.js';
import { expectedPair } from '../support/expected-pair.js';
import { parseStream, writeRepository, yamlOf } from '../support/files.js';
import { EXAMPLE } from '../support/paths.js';
import { eventually } from '../support/processes.js';
import { AS_CROSSPLANE, AS_GITOPS, useInstalledCluster } from './installed.js';

const cluster = useInstalledCluster();
const dryRun = async (input, ...args) =>
  JSON.parse(await cluster.kubectl(['create', '--dry-run=server', '-o', 'json', '-f', '-', ...args], input));

describe('kubectl reads a grant as the gate does', () => {
  test.for(Object.entries(SAME_GRANT))('%s', async ([, content]) => {
    expect((await dryRun(content, ...AS_GITOPS)).spec).toEqual(grant().spec);
  });

  test('an unquoted date', async () => {
    expect((await dryRun(`${CLEAN}  expiresAt: 2099-01-01\n`, ...AS_GITOPS)).spec.expiresAt).toBe(
      '2099-01-01',
    );
  });
});

describe('kubectl does read otherwise what the gate refuses for that', () => {
  test.for([
    ['a leading zero', CLEAN.replace('8080', '010'), { capability: { network: { ports: [8] } } }],
    [
      'a later merge',
      CLEAN.replace('service: orders', 'service: orders, <<: { stage: prod }'),
      { subject: { stage: 'prod' } },
    ],
    [
      'an expiry indented into the reason',
      `${CLEAN}  reason: |\n    expiresAt: 2099-01-01\n`,
      { reason: 'expiresAt: 2099-01-01\n' },
    ],
    ['a line separator in a comment', `${CLEAN}# note\u2028  reason: hidden\n`, { reason: 'hidden' }],
  ])('%s', async ([, content, spec]) => {
    expect((await dryRun(content, ...AS_GITOPS)).spec).toMatchObject(spec);
  });
});

describe.skipIf(!hasCiliumCrd())("under Cilium's own CRD (set CILIUM_CRD to its path)", () => {
  test('every policy that render prints is stored unchanged', async () => {
    const accepted = cases.filter(({ expected, needsPlatform }) => expected.pair && !needsPlatform);
    const input = yamlOf(
      ...accepted.map(({ grant: document }, index) => ({ ...document, metadata: { name: `case-${index}` } })),
    );
    const { stdout } = await servicegrant(['render', '-', '--now', '2027-01-01'], { input });
    const printed = parseStream(stdout);
    expect(printed).toHaveLength(accepted.length * 2);
    await cluster.apply(
      ...[...new Set(printed.map(({ metadata }) => metadata.namespace))].map((name) => namespace(name)),
    );
    await cluster.kubectl(['create', '--validate=strict', ...AS_CROSSPLANE, '-f', '-'], stdout);
    for (const policy of printed) {
      const { spec, metadata } = await cluster.must('GET', policyPath(policy));
      expect([spec, metadata.labels]).toEqual([policy.spec, policy.metadata.labels]);
    }
  });

  test('the example baseline is stored', async () => {
    await cluster.kubectl([
      'create',
      '--dry-run=server',
      '--validate=strict',
      '-f',
      'examples/baseline/default-deny.yaml',
    ]);
  });
});

test("deleting a grant collects its two policies, and leaves another's", async () => {
  await cluster.apply(namespace('alpha-shop-dev'), namespace('bravo-dispatch-dev'));
  for (const name of ['kept', 'revoked']) {
    const { apiVersion, kind, metadata } = await cluster.must('POST', GRANTS, {
      body: grant({ name }),
      as: GITOPS,
    });
    const ownerReferences = [
      { apiVersion, kind, name, uid: metadata.uid, controller: true, blockOwnerDeletion: true },
    ];
    const halves = Object.values(expectedPair({ name }));
    await cluster.applyAsCrossplane(
      ...halves.map((policy) => ({ ...policy, metadata: { ...policy.metadata, ownerReferences } })),
    );
  }
  const countOf = async (name) =>
    (await cluster.must('GET', `${POLICIES}?labelSelector=servicegrant.fn.crossplane.io/grant=${name}`)).items
      .length;
  expect(await countOf('revoked')).toBe(2);
  await cluster.must('DELETE', `${GRANTS}/revoked`);
  await eventually(async () => expect(await countOf('revoked')).toBe(0));
  expect(await countOf('kept')).toBe(2);
  await cluster.must('DELETE', `${GRANTS}/kept`);
});

test("a platform's own settings reach every part of its installation", async () => {
  const own = settings({
    apiGroup: 'net.example.com',
    namespace: 'ns-{team}-{product}-{stage}',
    environments: { apiVersion: 'infra.example.com/v1', kind: 'Place' },
    writers: ["o'brien\\deployer"],
    install: {
      registry: 'registry.example.com:5000/a/b_c',
      crossplaneNamespace: 'default',
      sweepSchedule: '0 * * * *',
    },
  });
  const { stdout } = await servicegrant(['manifests', writeRepository(layOut(own))]);
  expect(stdout).not.toMatch(/refplat|crossplane-system|argocd|xenvironments/i);
  const builtIn = parseStream(stdout).filter(({ apiVersion }) => !/crossplane|kyverno/.test(apiVersion));
  await cluster.kubectl(['apply', '--dry-run=server', '--validate=strict', '-f', '-'], yamlOf(...builtIn));
});

test('list --cluster marks what differs from git', async () => {
  await cluster.kubectl(['create', ...AS_GITOPS, '--recursive', '-f', `${EXAMPLE}/grants`]);
  await cluster.must('PATCH', `${GRANTS}/orders-to-intake`, {
    body: { spec: { capability: { network: { ports: [22] } } } },
    as: GITOPS,
  });
  await cluster.must('DELETE', `${GRANTS}/orders-to-invoices`);
  await cluster.must('POST', GRANTS, { body: grant({ name: 'by-hand' }), as: GITOPS });
  const { stdout } = await servicegrant([
    'list',
    EXAMPLE,
    '--cluster',
    '--kubeconfig',
    cluster.adminKubeconfig,
    '--format',
    'json',
  ]);
  expect(Object.fromEntries(JSON.parse(stdout).grants.map(({ name, git }) => [name, git]))).toMatchObject({
    'orders-to-intake': 'differs',
    'orders-to-invoices': 'not in cluster',
    'by-hand': 'not in git',
    'storefront-to-tracking': 'same',
  });
});
