import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, beforeEach, describe, expect, test } from 'vitest';
import { CEILINGS, GITOPS, GRANTS, POLICIES } from '../support/cluster-objects.js';
import { servicegrant } from '../support/command.js';
import { lacking, withoutCrossplanes } from '../support/crossplane-programs.js';
import { NEEDED, startCrossplane } from '../support/crossplane.js';
import { API_VERSION, ceiling, entry, grant, settings } from '../support/documents.js';
import { parseStream, readTree, temporaryDirectory, writeTree, yamlOf } from '../support/files.js';
import { PROJECT } from '../support/paths.js';
import { eventually } from '../support/processes.js';

const EXAMPLE = join(PROJECT, 'examples/existing-cluster');
const ENTRIES = `/apis/${API_VERSION}/servicenamespaces`;
const REFERENCES = '/apis/gateway.networking.k8s.io/v1beta1/referencegrants';
const missing = lacking(...NEEDED);
const root = temporaryDirectory();
let cluster;

beforeEach(({ skip }) => skip(Boolean(missing), missing));

const commit = (...documents) =>
  cluster.kubectl(['apply', '--as', GITOPS, '--as-group', 'system:masters', '-f', '-'], yamlOf(...documents));
const listed = async (path, name) =>
  (
    await cluster.must(
      'GET',
      `${path}?labelSelector=servicegrant.fn.crossplane.io/grant${name ? `=${name}` : ''}`,
    )
  ).items;

async function reasonsOf(name) {
  const { status } = await cluster.must('GET', `${GRANTS}/${name}`);
  return Object.fromEntries(status.conditions.map(({ type, reason }) => [type, reason]));
}

const expectReasons = (name, reasons) =>
  eventually(async () => expect(await reasonsOf(name)).toMatchObject(reasons), { timeout: 100_000 });

/** Crossplane does not watch what a function looks up. This spares the wait for the TTL. */
const reconcileNow = (name) =>
  cluster.must('PATCH', `${GRANTS}/${name}`, {
    as: GITOPS,
    body: { metadata: { annotations: { nudge: `${Date.now()}` } } },
  });

beforeAll(async () => {
  if (missing) return;
  cpSync(join(EXAMPLE, 'gitops'), root, { recursive: true });
  const [own] = parseStream(readFileSync(join(root, 'servicegrant.yaml'), 'utf8'));
  writeTree({ 'servicegrant.yaml': settings({ ...own, references: {} }) }, root);
  cluster = await startCrossplane({ root });
  await cluster.installConfiguration();
  await cluster.runFunctionPod();
  await cluster.whenServing();
  await cluster.apply(...readTree(join(EXAMPLE, 'workloads')).filter(({ kind }) => kind === 'Namespace'));
  await commit(...['catalog', 'ceilings', 'grants'].flatMap((name) => readTree(join(root, name))));
}, 400_000);

afterAll(() => cluster?.stop());

test("the existing cluster's grants become Ready, with selectors that match its pods", async () => {
  const grants = readTree(join(root, 'grants'));
  for (const { metadata } of grants)
    await expectReasons(metadata.name, { Accepted: 'Accepted', Ready: 'Available' });
  const live = (await listed(POLICIES)).map(withoutCrossplanes);
  const rendered = parseStream((await servicegrant(['render', root, '--root', root])).stdout);
  expect(new Set(live)).toEqual(new Set(rendered));
  expect(live.length).toBeGreaterThan(grants.length);

  const pods = readTree(join(EXAMPLE, 'workloads')).flatMap(({ metadata, spec }) => {
    const template = spec?.template ?? spec?.jobTemplate?.spec.template;
    return template
      ? [{ 'k8s:io.kubernetes.pod.namespace': metadata.namespace, ...template.metadata.labels }]
      : [];
  });
  for (const { metadata, spec } of live) {
    const [rule] = spec.ingress ?? spec.egress;
    const own = {
      'k8s:io.kubernetes.pod.namespace': metadata.namespace,
      ...spec.endpointSelector.matchLabels,
    };
    const peers = (rule.fromEndpoints ?? rule.toEndpoints ?? []).map(({ matchLabels }) => matchLabels);
    for (const selector of [own, ...peers]) expect(pods).toContainEqual(expect.objectContaining(selector));
  }
});

describe('with two more entries', () => {
  const callee = (spec, name = 'shipping') =>
    entry(name, 'bravo/dispatch/dev', { services: { intake: {} }, ...spec });
  const ingressOf = async (name) => (await listed(POLICIES, name)).filter(({ spec }) => spec.ingress);

  beforeAll(async () => {
    if (missing) return;
    await cluster.apply(
      ...['shop', 'shipping', 'parcels'].map((name) => ({
        apiVersion: 'v1',
        kind: 'Namespace',
        metadata: { name },
      })),
    );
    await commit(entry('shop', 'alpha/shop/dev', { services: { orders: {} } }), callee());
  });

  test('an edited entry moves the live policies, and a raised tier or a deleted entry withdraws them', async () => {
    const name = 'follows';
    const after = async (change, expectation) => {
      await change;
      await eventually(async () => (await reconcileNow(name), expectation()), { interval: 1500 });
    };
    const expectWithdrawn = async (reason) => {
      expect(await reasonsOf(name)).toMatchObject({ Accepted: reason, PoliciesValid: 'NoPolicies' });
      expect(await listed(POLICIES, name)).toEqual([]);
    };
    await commit(grant({ name }));
    await expectReasons(name, { Ready: 'Available' });

    const podLabels = { tier: 'api' };
    await after(commit(callee({ services: { intake: { podLabels } } })), async () =>
      expect((await ingressOf(name)).map(({ spec }) => spec.endpointSelector)).toEqual([
        { matchLabels: podLabels },
      ]),
    );
    await after(commit(callee({ tier: 'pci' })), () => expectWithdrawn('RegulatedTier'));
    await after(cluster.must('DELETE', `${ENTRIES}/shipping`), () => expectWithdrawn('EnvironmentNotFound'));
    await after(commit(callee({}, 'parcels')), async () =>
      expect((await ingressOf(name)).map(({ metadata }) => metadata.namespace)).toEqual(['parcels']),
    );
  });

  describe('a grant with references', () => {
    const CRD = process.env.REFERENCE_GRANT_CRD;
    const references = {
      from: [{ group: 'gateway.networking.k8s.io', kind: 'HTTPRoute' }],
      to: [{ group: '', kind: 'Service', name: 'intake' }],
    };
    const referring = (name, fields) => {
      const document = grant({ name, ...fields });
      document.spec.capability.references = references;
      return document;
    };
    const whenLive = async (name, fields) => {
      await commit(referring(name, fields));
      await expectReasons(name, { Ready: 'Available' });
      expect(await listed(REFERENCES, name)).toHaveLength(1);
    };
    const expectGone = (name) =>
      eventually(
        async () => expect([await listed(REFERENCES, name), await listed(POLICIES, name)]).toEqual([[], []]),
        { timeout: 100_000 },
      );

    test('keeps its policies on a cluster without the CRD, and still expires', async () => {
      await commit(referring('early'));
      await expectReasons('early', {
        PoliciesValid: 'KindNotServed',
        Synced: 'ReconcileSuccess',
        Ready: 'Creating',
      });
      await eventually(async () => expect(await listed(POLICIES, 'early')).toHaveLength(2));
      await commit(referring('early', { expiresAt: '2020-01-01' }));
      await eventually(async () => expect(await listed(POLICIES, 'early')).toEqual([]));
    });

    describe('with the CRD', () => {
      beforeEach(({ skip }) => skip(!CRD, "needs Gateway API's ReferenceGrant CRD (REFERENCE_GRANT_CRD)"));
      beforeAll(async () => {
        if (missing || !CRD) return;
        await cluster.apply(...parseStream(readFileSync(CRD, 'utf8')));
        await cluster.whenServing();
      });

      test("gives exactly one ReferenceGrant in the target's namespace, which goes with the grant", async () => {
        await whenLive('deleted');
        const [{ metadata, spec }] = await listed(REFERENCES, 'deleted');
        expect([metadata.namespace, metadata.name]).toEqual(['parcels', 'servicegrant-deleted']);
        expect(spec).toEqual({ from: [{ ...references.from[0], namespace: 'shop' }], to: references.to });
        await cluster.must('DELETE', `${GRANTS}/deleted`);
        await expectGone('deleted');
      });

      test('expiry removes it', async () => {
        await whenLive('expiring', { expiresAt: new Date(Date.now() + 20_000).toISOString() });
        await expectGone('expiring');
      });

      test('stop removes it', async () => {
        await whenLive('stopped');
        const stop = await servicegrant([
          'stop',
          '--grant',
          'stopped',
          '--kubeconfig',
          cluster.adminKubeconfig,
        ]);
        expect(stop).toMatchObject({ status: 0 });
        expect(await listed(REFERENCES, 'stopped')).toEqual([]);
      });

      test('a ceiling removes it', async () => {
        await whenLive('capped');
        await cluster.must('POST', CEILINGS, {
          body: ceiling({ allowedReferenceKinds: [{ group: '', kind: 'Secret' }] }),
        });
        await reconcileNow('capped');
        await expectGone('capped');
        await expectReasons('capped', { Accepted: 'KindDenied' });
      });
    });
  });
});
