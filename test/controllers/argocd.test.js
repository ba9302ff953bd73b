import { afterAll, beforeAll, beforeEach, expect, test } from 'vitest';
import { CEILINGS, ENVIRONMENTS, GITOPS, GRANTS } from '../support/cluster-objects.js';
import { lacking } from '../support/crossplane-programs.js';
import { ceiling, grant, layOut, settings } from '../support/documents.js';
import { createRepository, under } from '../support/git.js';
import { eventually } from '../support/processes.js';
import { ARGO_CRDS, startArgoCd } from './argocd.js';
import {
  ENTRIES,
  ENTRY,
  expectBaselinesSynced,
  GRANT_WITH_DEPENDENCY,
  readExample,
  startPlatform,
  UNKNOWN_KIND,
} from './platform.js';

// The controller serves metrics on every interface, and has no flag to stop that.
const missing = lacking('isolation');
const APPLICATIONS = '/apis/argoproj.io/v1alpha1/namespaces/argocd/applications';
const KUSTOMIZATION = { apiVersion: 'kustomize.config.k8s.io/v1beta1', kind: 'Kustomization', resources: [] };
const overtaken = grant({ name: 'overtaken', ports: [7070] });
const fileOf = (name) => `grants/bravo/${name}.yaml`;
let cluster, argo, repository;

/** The example's objects, with the test's repository for the placeholder. */
function example(file) {
  const text = JSON.stringify(readExample(`argocd/${file}`));
  return JSON.parse(text.replaceAll('https://git.example.com/platform/gitops.git', argo.url));
}

/** The annotation does the part of a webhook from the git host. */
async function push(files) {
  await repository.commit(files);
  const body = { metadata: { annotations: { 'argocd.argoproj.io/refresh': 'normal' } } };
  for (const { metadata } of example('application.yaml'))
    await cluster.must('PATCH', `${APPLICATIONS}/${metadata.name}`, { body });
}

function expectStatus(status, application = 'tenants') {
  return eventually(async () =>
    expect((await cluster.must('GET', `${APPLICATIONS}/${application}`)).status).toMatchObject(status),
  );
}

const whenSynced = () => expectStatus({ sync: { status: 'Synced' }, operationState: { phase: 'Succeeded' } });

beforeEach(({ skip, onTestFailed }) => {
  skip(Boolean(missing), missing);
  onTestFailed(() => console.error(argo.log().slice(-5000)));
});

beforeAll(async () => {
  if (missing) return;
  cluster = await startPlatform(settings({ catalog: true }), ARGO_CRDS);
  repository = await createRepository({
    ...layOut(settings({ catalog: true }), ceiling({ allowedPorts: [7070, 8080] }), overtaken),
    ...layOut(...['first', 'second', 'third'].map((name) => grant({ name }))),
    'catalog/payments.yaml': ENTRY,
    'grants/kustomization.yaml': KUSTOMIZATION,
    'grants/bravo/kustomization.yml': KUSTOMIZATION,
    'grants/README.md': '# Grants',
  });
  const patches = ['health.yaml', 'global-projects.yaml'].map(
    (file) => readExample(`argocd/${file}`)[0].data,
  );
  argo = await startArgoCd(cluster, repository.directory, Object.assign({}, ...patches));
  await cluster.apply(...example('projects.yaml'), ...example('application.yaml'));
});

afterAll(async () => {
  await argo?.stop();
  await cluster?.stop();
});

test('a commit is stored, past the settings and kustomizations that have a kind', async () => {
  await cluster.expectStored(GRANTS, ['first', 'second', 'third', 'overtaken']);
  await cluster.expectStored(CEILINGS, ['limits']);
  await cluster.expectStored(ENTRIES, ['payments']);
  await whenSynced();
});

test("the health check shows a refusal's reason, and takes an expired grant for healthy", async () => {
  const report = async (name, reason) => {
    const conditions = [{ type: 'Accepted', status: 'False', reason, message: 'why' }];
    await cluster.must('PATCH', `${GRANTS}/${name}/status`, { body: { status: { conditions } } });
  };
  await report('first', 'Expired');
  await report('second', 'PortDenied');
  const showing = (name, status, message) => expect.objectContaining({ name, health: { status, message } });
  await expectStatus({
    resources: expect.arrayContaining([
      showing('first', 'Healthy', 'Expired: why'),
      showing('second', 'Degraded', 'PortDenied: why'),
    ]),
  });
});

test('a deleted file revokes its grant', async () => {
  await push({ [fileOf('first')]: undefined });
  await cluster.expectStored(GRANTS, ['second', 'third', 'overtaken']);
});

test('a revocation goes through while the re-creation of a refused grant is being retried', async () => {
  await push(layOut(ceiling({ allowedPorts: [8080] })));
  await cluster.whenObjecting(overtaken, GITOPS, 'PortDenied');
  await whenSynced();
  await cluster.must('DELETE', `${GRANTS}/overtaken`);
  await expectStatus({ operationState: { phase: 'Running', message: expect.stringContaining('Retrying') } });
  await push({ [fileOf('second')]: undefined });
  await cluster.expectStored(GRANTS, ['third']);
});

test('a wider ceiling with its grant converges', async () => {
  await push(layOut(ceiling({ allowedPorts: [7070, 8080, 9090] }), grant({ name: 'wider', ports: [9090] })));
  await cluster.expectStored(GRANTS, ['third', 'overtaken', 'wider']);
});

test('a grant with its dependency converges', async () => {
  await push(GRANT_WITH_DEPENDENCY);
  await cluster.expectStored(ENVIRONMENTS, ['alpha-shop-dev']);
});

test('environments move out of tenants by the documented steps, and none is pruned', async () => {
  const [tenants, , environments] = example('application.yaml');
  const change = (spec) => cluster.must('PATCH', `${APPLICATIONS}/tenants`, { body: { spec } });
  const including = (include, prune) => ({
    source: { directory: { include } },
    syncPolicy: { automated: { prune } },
  });
  const stored = () => cluster.must('GET', `${ENVIRONMENTS}/alpha-shop-dev`);
  const whenTrackedBy = (name) =>
    eventually(async () =>
      expect((await stored()).metadata.annotations['argocd.argoproj.io/tracking-id']).toMatch(`${name}:`),
    );
  await cluster.must('DELETE', `${APPLICATIONS}/environments`);
  await change(including('{catalog,ceilings,grants,environments}/**', true));
  await whenTrackedBy('tenants');
  const { uid } = (await stored()).metadata;

  const { include } = tenants.spec.source.directory;
  await change(including(include, false));
  await cluster.apply(environments);
  await expectStatus({ sync: { status: 'Synced' } }, 'environments');
  await whenTrackedBy('environments');
  await change(including(include, true));
  await push({ 'grants/README.md': '# Moved' });
  // Argo CD clears the annotation when it is done, and would clear the next test's with it.
  for (const name of ['tenants', 'environments'])
    await eventually(async () => {
      const { metadata } = await cluster.must('GET', `${APPLICATIONS}/${name}`);
      expect(metadata.annotations?.['argocd.argoproj.io/refresh']).toBeUndefined();
    });
  await whenSynced();
  expect((await stored()).metadata.uid).toBe(uid);
});

test('a kind that the cluster lacks holds up no revocation', async () => {
  await push({ [fileOf('people')]: UNKNOWN_KIND, [fileOf('third')]: undefined });
  await cluster.expectStored(GRANTS, ['overtaken', 'wider', 'needed']);
});

test('a forbidden kind among the environments holds up no revocation', async () => {
  const quota = { apiVersion: 'v1', kind: 'ResourceQuota', metadata: { name: 'a', namespace: 'shop' } };
  await push({ 'environments/alpha/quota.yaml': quota, [fileOf('wider')]: undefined });
  await cluster.expectStored(GRANTS, ['overtaken', 'needed']);
  await expectStatus({ operationState: { message: expect.stringContaining('not valid') } }, 'environments');
});

test('another project, which allows everything, can write no grant, ceiling or entry', async () => {
  const [application] = example('application.yaml');
  const everything = {
    sourceRepos: ['*'],
    destinations: [{ server: '*', namespace: '*' }],
    clusterResourceWhitelist: [{ group: '*', kind: '*' }],
  };
  await repository.commit(
    under('other', {
      'all.yaml': [
        grant({ name: 'other' }),
        ceiling({}, 'other'),
        { ...ENTRY, metadata: { ...ENTRY.metadata, name: 'other' } },
      ],
    }),
  );
  const source = {
    repoURL: argo.url,
    targetRevision: await repository.git('rev-parse', 'HEAD'),
    path: 'other',
  };
  await cluster.apply(
    {
      ...application,
      kind: 'AppProject',
      metadata: { name: 'default', namespace: 'argocd' },
      spec: everything,
    },
    {
      ...application,
      metadata: { name: 'other', namespace: 'argocd' },
      spec: { ...application.spec, project: 'default', source },
    },
  );
  const refusal = expect.objectContaining({
    message: expect.stringContaining('is not permitted in project'),
  });
  await expectStatus({ operationState: { syncResult: { resources: [refusal, refusal, refusal] } } }, 'other');
  for (const path of [GRANTS, CEILINGS, ENTRIES]) expect(await cluster.namesAt(path)).not.toContain('other');
});

test('a baseline is synced by an Application of its own', () => expectBaselinesSynced(cluster, push));

test('the last files can be deleted too', async () => {
  await push({ grants: undefined, ceilings: undefined, catalog: undefined, environments: undefined });
  for (const path of [GRANTS, CEILINGS, ENTRIES]) await cluster.expectStored(path, []);
});
