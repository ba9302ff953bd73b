import { afterAll, beforeAll, beforeEach, expect, test } from 'vitest';
import { CEILINGS, ENVIRONMENTS, GRANTS } from '../support/cluster-objects.js';
import { ceiling, grant, layOut } from '../support/documents.js';
import { parseStream } from '../support/files.js';
import { createRepository } from '../support/git.js';
import { eventually } from '../support/processes.js';
import { fluxCrds, missing, startFlux } from './flux.js';
import {
  ENTRIES,
  ENTRY,
  expectBaselinesSynced,
  GRANT_WITH_DEPENDENCY,
  readExample,
  startPlatform,
  UNKNOWN_KIND,
} from './platform.js';

const KUSTOMIZATIONS = '/apis/kustomize.toolkit.fluxcd.io/v1/namespaces/flux-system/kustomizations';
const settings = { ...readExample('flux/servicegrant.yaml')[0], catalog: true };
const [WRITER] = settings.writers;
const overtaken = grant({ name: 'overtaken', ports: [7070] });
const fileOf = (name) => `grants/bravo/${name}.yaml`;
let cluster, flux, repository;

async function push(files) {
  await repository.commit(files);
  return flux.publish();
}

/** Crossplane's part: the conditions of a grant that the function accepts, or refuses for `reason`. */
async function report(name, reason = 'Accepted') {
  const status = reason === 'Accepted' ? 'True' : 'False';
  const conditions = [
    { type: 'Synced', status: 'True', reason: 'ReconcileSuccess', observedGeneration: 1 },
    { type: 'Accepted', status, reason },
    { type: 'PoliciesValid', status, reason: status === 'True' ? 'Applied' : 'NoPolicies' },
    { type: 'Ready', status, reason: status === 'True' ? 'Available' : 'Creating' },
  ];
  await eventually(() =>
    cluster.must('PATCH', `${GRANTS}/${name}/status`, { body: { status: { conditions } } }),
  );
}

function expectReady(name, ready) {
  return eventually(async () => {
    const { status } = await cluster.must('GET', `${KUSTOMIZATIONS}/${name}`);
    expect(status.conditions.find(({ type }) => type === 'Ready')).toMatchObject(ready);
  });
}

beforeEach(({ skip, onTestFailed }) => {
  skip(Boolean(missing), missing);
  onTestFailed(() => console.error(flux.log().slice(-5000)));
});

beforeAll(async () => {
  if (missing) return;
  cluster = await startPlatform(settings, fluxCrds());
  repository = await createRepository({
    ...layOut(settings, ceiling({ allowedPorts: [7070, 8080] }), overtaken, grant({ name: 'first' })),
    ...layOut(grant({ name: 'expired', expiresAt: '2020-01-01' })),
    'catalog/payments.yaml': ENTRY,
    [fileOf('people')]: UNKNOWN_KIND,
    'grants/.gitkeep': '',
    'environments/.gitkeep': '',
  });
  const [{ patches }] = readExample('flux/controller-patch.yaml');
  flux = await startFlux(cluster, repository, [parseStream(patches[0].patch)[0][0].value]);
  await cluster.apply(...readExample('flux/account.yaml'), ...readExample('flux/sync.yaml'));
  // Longer than any test waits, so none can pass by sitting out a health check.
  await cluster.must('PATCH', `${KUSTOMIZATIONS}/servicegrant-grants`, {
    body: { spec: { timeout: '10m' } },
  });
  await flux.publish();
});

afterAll(async () => {
  await flux?.stop();
  await cluster?.stop();
});

test('a commit is stored, past a kind that the cluster lacks', async () => {
  await cluster.expectStored(GRANTS, ['first', 'overtaken', 'expired']);
  await cluster.expectStored(CEILINGS, ['limits']);
  await cluster.expectStored(ENTRIES, ['payments']);
});

test('the sync waits for its grants, and is healthy with an expired one', async () => {
  await expectReady('servicegrant-grants', { status: 'Unknown' });
  await Promise.all([report('first'), report('overtaken'), report('expired', 'Expired')]);
  await expectReady('servicegrant-grants', { status: 'True' });
});

test('a re-created grant that a later ceiling refuses fails the health check, and holds up no revocation', async () => {
  await push(layOut(ceiling({ allowedPorts: [8080] })));
  await cluster.whenObjecting(overtaken, WRITER, 'PortDenied');
  await cluster.must('DELETE', `${GRANTS}/overtaken`);
  await push({ [fileOf('first')]: undefined });
  await cluster.expectStored(GRANTS, ['overtaken', 'expired']);
  await report('overtaken', 'PortDenied');
  const message = expect.stringMatching(/failed early.*overtaken status: 'Failed'/);
  await expectReady('servicegrant-grants', { status: 'False', reason: 'HealthCheckFailed', message });
});

test('a revocation does not wait for a grant that never gets a status', async () => {
  await push(layOut(grant({ name: 'pending' })));
  await cluster.expectStored(GRANTS, ['overtaken', 'expired', 'pending']);
  await push({ [fileOf('pending')]: undefined });
  await cluster.expectStored(GRANTS, ['overtaken', 'expired']);
});

test('a wider ceiling with its grant converges, even where admission refuses', async () => {
  await cluster.must(
    'PATCH',
    '/apis/admissionregistration.k8s.io/v1/validatingadmissionpolicybindings/servicegrant-ceilings',
    {
      body: { spec: { validationActions: ['Deny'] } },
    },
  );
  await cluster.whenObjecting(overtaken, WRITER, 'denied request');
  await push(layOut(ceiling({ allowedPorts: [7070, 8080, 9090] }), grant({ name: 'wider', ports: [9090] })));
  await cluster.expectStored(GRANTS, ['overtaken', 'expired', 'wider']);
});

test('a grant with its dependency converges', async () => {
  await push(GRANT_WITH_DEPENDENCY);
  await cluster.expectStored(ENVIRONMENTS, ['alpha-shop-dev']);
});

test("a Kustomization that names no account, and so has the controller's, can write no grant", async () => {
  const [, example] = readExample('flux/sync.yaml');
  await push({ 'other/grant.yaml': grant({ name: 'other' }) });
  await cluster.apply({
    ...example,
    metadata: { ...example.metadata, name: 'other' },
    spec: { ...example.spec, path: './other', serviceAccountName: undefined },
  });
  await expectReady('other', {
    status: 'False',
    message: expect.stringContaining('is not one of the writers'),
  });
});

test('a baseline is synced by an account of its own', () => expectBaselinesSynced(cluster, push));

test('the last grants can be revoked too', async () => {
  await push({ 'grants/bravo': undefined });
  await cluster.expectStored(GRANTS, []);
});
