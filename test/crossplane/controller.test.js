import { readFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, beforeEach, describe, expect, test } from 'vitest';
import {
  CEILINGS,
  CROSSPLANE,
  ENVIRONMENTS,
  GITOPS,
  GRANTS,
  namespace,
  POLICIES,
  policyPath,
} from '../support/cluster-objects.js';
import { servicegrant, succeed } from '../support/command.js';
import { lacking, withoutCrossplanes } from '../support/crossplane-programs.js';
import { FUNCTION_NAME, NEEDED, startCrossplane } from '../support/crossplane.js';
import { ceiling, environment, grant, layOut, settings } from '../support/documents.js';
import { expectedPair } from '../support/expected-pair.js';
import { parseStream, temporaryDirectory, writeRepository, yamlOf } from '../support/files.js';
import { COMMAND } from '../support/paths.js';
import { eventually, requireTool } from '../support/processes.js';

const missing = lacking(...NEEDED);
// Crossplane does not watch what a function looks up, so a change there waits for the 60 s TTL.
const AFTER_TTL = { timeout: 100_000, interval: 500 };
const REVISIONS = '/apis/apiextensions.crossplane.io/v1/compositionrevisions';
let cluster, deployment;

beforeEach(({ skip }) => skip(Boolean(missing), missing));

beforeAll(async () => {
  if (missing) return;
  cluster = await startCrossplane();
  await cluster.installConfiguration();
  deployment = await cluster.runFunctionPod();
  await cluster.whenServing();
  const names = ['alpha-shop-dev', 'bravo-dispatch-dev', 'bravo-dispatch-test', 'charlie-billing-dev'];
  await cluster.apply(...names.map((name) => namespace(name)));
}, 400_000);

afterAll(() => cluster?.stop());

function commit(fields) {
  return cluster.kubectl(
    ['apply', '--as', GITOPS, '--as-group', 'system:masters', '-f', '-'],
    yamlOf(grant(fields)),
  );
}

async function storedPolicies(name) {
  return (await cluster.must('GET', `${POLICIES}?labelSelector=servicegrant.fn.crossplane.io/grant=${name}`))
    .items;
}

async function conditionsOf(name) {
  const { status } = await cluster.must('GET', `${GRANTS}/${name}`);
  return Object.fromEntries(
    status.conditions.map(({ type, status: holds, reason }) => [type, `${holds} ${reason}`]),
  );
}

function expectLive(pair, options) {
  return eventually(async () => {
    expect(await conditionsOf(pair.name)).toMatchObject({
      Accepted: 'True Accepted',
      Ready: 'True Available',
    });
    expect((await storedPolicies(pair.name)).map(withoutCrossplanes)).toEqual(
      Object.values(expectedPair(pair)),
    );
  }, options);
}

function expectWithdrawn(name, reason, options) {
  return eventually(async () => {
    const conditions = {
      Accepted: `False ${reason}`,
      Ready: 'False Creating',
      Synced: 'True ReconcileSuccess',
    };
    expect(await conditionsOf(name)).toMatchObject(conditions);
    expect(await storedPolicies(name)).toEqual([]);
  }, options);
}

const identitiesOf = async (name) => (await storedPolicies(name)).map(({ metadata }) => metadata.uid);

describe('installed as a package', () => {
  test('the Function is multi-platform, and has the name that the Composition calls', async () => {
    const [{ metadata, spec }] = (await cluster.must('GET', '/apis/pkg.crossplane.io/v1/functions')).items;
    const [composition] = (await cluster.must('GET', '/apis/apiextensions.crossplane.io/v1/compositions'))
      .items;
    expect([metadata.name, composition.spec.pipeline[0].functionRef.name]).toEqual(
      Array(2).fill(FUNCTION_NAME),
    );
    const { manifests } = JSON.parse(await succeed(requireTool('crane'), ['manifest', spec.package]));
    expect(manifests.map(({ platform }) => platform.architecture)).toEqual(['amd64', 'arm64']);
    const contents = await succeed(requireTool('crane'), ['export', spec.package, '-']);
    expect(contents).toContain('name: settings.servicegrant.fn.crossplane.io');
    expect(contents).toContain('function-servicegrant.js');
  });

  test('its pods have our runtime config, and meet the restricted standard', async () => {
    expect(deployment.spec).toMatchObject({
      replicas: 2,
      template: { spec: { containers: [{ readinessProbe: {}, livenessProbe: {} }] } },
    });
    const copy = {
      apiVersion: 'apps/v1',
      kind: 'Deployment',
      metadata: { name: 'copy', namespace: 'crossplane-system' },
      spec: deployment.spec,
    };
    await cluster.kubectl(['create', '--dry-run=server', '--warnings-as-errors', '-f', '-'], yamlOf(copy));
  });

  test('a committed grant becomes Ready with both policies, and then stays quiet', async () => {
    await commit({ name: 'steady', expiresAt: '2999-01-01' });
    await expectLive({ name: 'steady' });
    expect(
      (await cluster.kubectl(['get', 'servicegrant', 'steady', '--no-headers'])).split(/\s+/).slice(0, 8),
    ).toEqual(
      'steady alpha/shop/dev/orders bravo/dispatch/dev/intake 8080/TCP Accepted 2999-01-01T00:00:00Z True True'.split(
        ' ',
      ),
    );
    await sleep(2000);
    const versionOf = async () => (await cluster.must('GET', `${GRANTS}/steady`)).metadata.resourceVersion;
    const settled = await versionOf();
    await sleep(3000);
    expect(await versionOf()).toBe(settled);
  });

  test('admission is in force on the real CRD', async () => {
    await expect(commit({ name: 'typo', http: undefined, htpp: [] })).rejects.toThrow(
      'InvalidSpec: spec.capability.network.htpp',
    );
    await expect(commit({ name: 'empty', expiresAt: null })).rejects.toThrow(
      /InvalidSpec: .*expiresAt is .*empty/,
    );
    await expect(cluster.must('POST', GRANTS, { body: grant() })).rejects.toThrow('not one of the writers');
  });

  test('a policy cannot be edited or replaced, and a deleted one is made again', async () => {
    const [egress, ingress] = await storedPolicies('steady');
    for (const body of [
      { spec: { ingress: [{ fromEntities: ['all'] }] } },
      { metadata: { annotations: null } },
    ])
      await expect(cluster.must('PATCH', policyPath(ingress), { body })).rejects.toThrow('only Crossplane');
    const { stdout } = await servicegrant(['render', '-'], { input: yamlOf(grant({ name: 'steady' })) });
    await expect(cluster.kubectl(['replace', '-f', '-'], stdout)).rejects.toThrow('only Crossplane');
    await cluster.must('DELETE', policyPath(egress));
    await expectLive({ name: 'steady' }, AFTER_TTL);
  });

  test('an older policy of a generated name is adopted, and its own rules keep the grant from Ready', async () => {
    const [egress] = Object.values(expectedPair({ name: 'adopted' }));
    const body = { ...egress, spec: { ...egress.spec, ingress: [{ fromEntities: ['all'] }] } };
    // Stands in for one that was stored before the guard.
    await cluster.must('POST', dirname(policyPath(egress)), { body, as: CROSSPLANE });
    await commit({ name: 'adopted' });
    await eventually(async () =>
      expect(await conditionsOf('adopted')).toMatchObject({
        Accepted: 'True Accepted',
        Ready: 'False Creating',
        PoliciesValid: expect.stringMatching(/^False /),
      }),
    );
    await cluster.must('DELETE', policyPath(egress));
    await expectLive({ name: 'adopted' }, AFTER_TTL);
  });

  test("Cilium's rejection of a half reaches the grant", async () => {
    await commit({ name: 'rejected' });
    await expectLive({ name: 'rejected' });
    const condition = {
      type: 'Valid',
      status: 'False',
      message: 'no proxy',
      lastTransitionTime: '2020-01-01T00:00:00Z',
    };
    await cluster.must('PATCH', `${policyPath((await storedPolicies('rejected'))[1])}/status`, {
      body: { status: { conditions: [condition] } },
    });
    const conditions = { Ready: 'False Creating', PoliciesValid: 'False RejectedByCilium' };
    await eventually(async () => expect(await conditionsOf('rejected')).toMatchObject(conditions), AFTER_TTL);
  });

  test('a changed target leaves nothing behind, and nor do dropped routes', async () => {
    await commit({ name: 'moved' });
    await expectLive({ name: 'moved' });
    const moved = { name: 'moved', target: 'bravo/dispatch/test/intake' };
    await commit({ ...moved, http: undefined });
    await expectLive({ ...moved, targetNamespace: 'bravo-dispatch-test', http: null });
  });

  test('expiry withdraws both, and a renewal brings them back', async () => {
    await commit({ name: 'brief', expiresAt: new Date(Date.now() + 10_000).toISOString() });
    await expectLive({ name: 'brief' });
    await expectWithdrawn('brief', 'Expired');
    await commit({ name: 'brief', expiresAt: '2999-01-01' });
    await expectLive({ name: 'brief' });
  });

  test('an expired grant that GitOps re-creates after the sweep stays inert', async () => {
    const KUBECONFIG = cluster.kubeconfig(await cluster.tokenOf('crossplane-system', 'servicegrant-sweep'));
    for (let round = 0; round < 2; round += 1) {
      await commit({ name: 'swept', expiresAt: '2020-01-01' });
      await expectWithdrawn('swept', 'Expired');
      expect((await servicegrant(['sweep'], { env: { KUBECONFIG } })).stdout).toMatch(/^deleted swept /);
      await eventually(async () => expect((await cluster.api('GET', `${GRANTS}/swept`)).code).toBe(404));
    }
  });

  test('a tightened ceiling withdraws both, and the grant can still be deleted', async () => {
    const capped = { name: 'capped', target: 'charlie/billing/dev/invoices' };
    await commit(capped);
    await expectLive({ ...capped, targetNamespace: 'charlie-billing-dev' });
    await cluster.must('POST', CEILINGS, { body: ceiling({ deniedTeams: ['charlie'] }) });
    await expectWithdrawn('capped', 'TeamDenied', AFTER_TTL);
    await cluster.kubectl(['delete', 'servicegrant', 'capped', '--timeout=60s']);
  });

  test('a Composition that brings no ceilings, as the release stored it, still heeds them', async () => {
    const path = '/apis/apiextensions.crossplane.io/v1/compositions/servicegrants.platform.refplat.org';
    const late = { name: 'late', target: 'charlie/billing/dev/invoices' };
    const before = await identitiesOf('steady');
    const body = [{ op: 'remove', path: '/spec/pipeline/0/requirements' }];
    await cluster.must('PATCH', path, { body, type: 'application/json-patch+json' });
    await eventually(async () => {
      const { spec } = await cluster.must('GET', `${GRANTS}/steady`);
      const revision = await cluster.must(
        'GET',
        `${REVISIONS}/${spec.crossplane.compositionRevisionRef.name}`,
      );
      expect(revision.spec.pipeline[0]).not.toHaveProperty('requirements');
    });
    await cluster.must('DELETE', CEILINGS);
    await eventually(() => commit(late));
    await expectLive({ ...late, targetNamespace: 'charlie-billing-dev' });
    await cluster.must('POST', CEILINGS, { body: ceiling({ deniedGrants: ['late'] }) });
    // Any change starts a reconcile, which saves waiting for the TTL.
    await cluster.must('PATCH', `${GRANTS}/late`, { body: { metadata: { labels: { a: 'b' } } }, as: GITOPS });
    await expectWithdrawn('late', 'GrantDenied', AFTER_TTL);
    expect(await identitiesOf('steady')).toEqual(before);
  });

  test('a killed and restarted function loses nothing', async () => {
    const before = await identitiesOf('steady');
    await cluster.killFunction();
    await commit({ name: 'steady', ports: [9090] });
    await sleep(3000);
    expect((await storedPolicies('steady')).map(withoutCrossplanes)).toEqual(
      Object.values(expectedPair({ name: 'steady' })),
    );
    await cluster.runFunctionPod();
    await expectLive({ name: 'steady', ports: [9090] }, AFTER_TTL);
    expect(await identitiesOf('steady')).toEqual(before);
  });

  test('deleting a grant removes its two policies, and no others', async () => {
    await cluster.kubectl(['delete', 'servicegrant', 'brief', '--timeout=60s']);
    await eventually(async () => expect(await storedPolicies('brief')).toEqual([]));
    expect(await storedPolicies('steady')).toHaveLength(2);
  });
});

describe('switched to manifests, by the steps in the manual', () => {
  let before;

  test('no policy is replaced', async () => {
    before = await identitiesOf('steady');
    await cluster.apply(
      ...['alpha/shop/dev', 'bravo/dispatch/dev', 'bravo/dispatch/test'].map((id) => environment(id)),
    );
    const [, steps] = /### Switching[^]*?```sh\n([^]*?)```/.exec(
      readFileSync('docs/installation.md', 'utf8'),
    );
    const programs = `kubectl() { "${requireTool('kubectl')}" "$@"; }; servicegrant() { node "${COMMAND}" "$@"; }`;
    await succeed('bash', ['-c', `${programs}\n${steps}`], {
      cwd: writeRepository(layOut(settings({ environments: {}, install: { registry: cluster.registry } }))),
      env: {
        KUBECONFIG: cluster.adminKubeconfig,
        KUBECACHEDIR: temporaryDirectory(),
        name: 'acme-net-work-configuration-servicegrant',
      },
    });
    await eventually(async () =>
      expect(await cluster.kubectl(['get', 'configurations,configurationrevisions', '-o', 'name'])).toBe(''),
    );
    await commit({ name: 'steady' });
    await expectLive({ name: 'steady' }, AFTER_TTL);
    expect(await identitiesOf('steady')).toEqual(before);
  });

  test.for(['Baseline', 'Grant'])('isolation: %s updates the ingress half in place', async (isolation) => {
    const before = await identitiesOf('steady');
    const root = writeRepository(
      layOut(settings({ isolation, environments: {}, install: { registry: cluster.registry } })),
    );
    const composition = parseStream((await servicegrant(['manifests', root])).stdout).find(
      ({ kind }) => kind === 'Composition',
    );
    await cluster.must(
      'PATCH',
      `/apis/apiextensions.crossplane.io/v1/compositions/${composition.metadata.name}`,
      {
        body: { spec: composition.spec },
      },
    );
    await expectLive({ name: 'steady', isolates: isolation === 'Grant' }, AFTER_TTL);
    expect(await identitiesOf('steady')).toEqual(before);
  });

  test('a raised tier withdraws both', async () => {
    await cluster.must('PATCH', `${ENVIRONMENTS}/bravo-dispatch-test`, { body: { spec: { tier: 'pci' } } });
    await expectWithdrawn('moved', 'RegulatedTier', AFTER_TTL);
  });

  test('a party with no environment is refused', async () => {
    await commit({ name: 'homeless', target: 'delta/none/dev/api' });
    await expectWithdrawn('homeless', 'EnvironmentNotFound');
  });

  test('and back to the package, again with no policy replaced', async () => {
    await cluster.installConfiguration();
    await cluster.waitFor('Healthy', 'configurations --all');
    await expectLive(
      {
        name: 'moved',
        target: 'bravo/dispatch/test/intake',
        targetNamespace: 'bravo-dispatch-test',
        http: null,
      },
      AFTER_TTL,
    );
    expect(await identitiesOf('steady')).toEqual(before);
  });
});
