import { afterAll, describe, expect, test } from 'vitest';
import { cases, ENFORCED_BY } from '../conformance/cases.js';
import { CEILINGS, CROSSPLANE, GITOPS, GRANTS } from '../support/cluster-objects.js';
import { ceiling, grant } from '../support/documents.js';
import { yamlOf } from '../support/files.js';
import { eventually } from '../support/processes.js';
import { AS_GITOPS, useInstalledCluster, verdictOf } from './installed.js';

const cluster = useInstalledCluster();
const FINALIZER = 'composite.apiextensions.crossplane.io';

const create = (body, as = GITOPS) =>
  cluster.api('POST', `${GRANTS}?dryRun=All&fieldValidation=Ignore`, { body, as });
const patch = (name, body, as = GITOPS) => cluster.api('PATCH', `${GRANTS}/${name}`, { body, as });
const applyAsGitops = (document, ...args) =>
  cluster.tryKubectl(['apply', ...AS_GITOPS, '-f', '-', ...args], yamlOf(document));

/** A stored grant with all that Crossplane adds to one. */
async function liveGrant(name, fields) {
  expect(await applyAsGitops(grant({ name, ...fields }))).toMatchObject({ status: 0 });
  const body = {
    metadata: { finalizers: [FINALIZER], labels: { 'crossplane.io/composite': name } },
    spec: { crossplane: { compositionRef: { name: 'servicegrants' }, resourceRefs: [{ name: 'egress' }] } },
  };
  return cluster.must('PATCH', `${GRANTS}/${name}`, { body, as: CROSSPLANE });
}

test('every policy fails closed and passes type checking', async () => {
  await eventually(async () => {
    const { items } = await cluster.must(
      'GET',
      '/apis/admissionregistration.k8s.io/v1/validatingadmissionpolicies',
    );
    expect(items.map(({ spec, status }) => [spec.failurePolicy, status.typeChecking])).toEqual(
      Array(13).fill(['Fail', {}]),
    );
  });
});

describe('conformance, without strict field validation', () => {
  // Native admission does not read environments.
  const settingsOf = ({ settings }) => ({ ...settings, environments: undefined });
  const keyOf = (each) => JSON.stringify(settingsOf(each));
  const bySettings = cases.toSorted((left, right) => keyOf(left).localeCompare(keyOf(right)));
  afterAll(() => cluster.setSettings());

  test.for(bySettings)('$why', async (each) => {
    const { grant: document, ceilings, expected } = each;
    await cluster.setSettings(settingsOf(each));
    await cluster.setCeilings(...ceilings);
    const reason =
      expected.admission ?? (ENFORCED_BY.native.includes(expected.refused) ? expected.refused : 'admitted');
    const answer = await create(document);
    if (reason === 'admitted') {
      expect(verdictOf(answer)).toBe('admitted');
      expect(answer.body.spec).toEqual(document.spec);
    } else if (reason === 'InvalidSpec') {
      expect(['schema', 'shape']).toContain(verdictOf(answer));
      // A rule that spans fields is reported on their parent.
      const field = /need TCP|same service|has betweenReplicas/.test(expected.says)
        ? expected.says
        : expected.field.split('.').at(-1);
      expect(answer.body.message).toContain(field);
    } else {
      expect(verdictOf(answer)).toBe(reason === 'ReservedField' ? 'reserved-fields' : 'ceilings');
      expect(answer.body.message).toContain(`${reason}: `);
    }
  });
});

describe('writers', () => {
  test.for([
    [GITOPS, 'admitted'],
    ['system:serviceaccount:flux-system:kustomize-controller', 'admitted'],
    ['cluster-admin', 'writers'],
    [CROSSPLANE, 'writers'],
  ])('a create by %s: %s', async ([user, verdict]) => {
    await cluster.setCeilings();
    expect(verdictOf(await create(grant(), user))).toBe(verdict);
  });

  test('nobody else changes a grant, Crossplane included', async () => {
    await liveGrant('changed', { expiresAt: '2099-01-01' });
    for (const spec of [
      { expiresAt: null },
      { capability: { network: { ports: [22] } } },
      { reason: 'new' },
    ]) {
      for (const user of ['cluster-admin', CROSSPLANE])
        expect(verdictOf(await patch('changed', { spec }, user))).toBe('writers');
    }
    expect(verdictOf(await patch('changed', { metadata: { labels: { a: 'b' } } }, 'cluster-admin'))).toBe(
      'writers',
    );
  });
});

describe('a writer that ends in *', () => {
  const ROLE = 'arn:aws:sts::111122223333:assumed-role/Deployer';
  afterAll(() => cluster.setSettings());

  test.for([
    [`${ROLE}/session-1`, 'admitted'],
    [`${ROLE}Admin/session-1`, 'writers'],
    [`other:${ROLE}/session-1`, 'writers'],
    ['ci.bot', 'admitted'],
    ['ci.bot-2', 'writers'],
    [GITOPS, 'writers'],
  ])('a create by %s: %s', async ([user, verdict]) => {
    await cluster.setSettings({ writers: [`${ROLE}/*`, 'ci.bot'] });
    expect(verdictOf(await create(grant(), user))).toBe(verdict);
  });
});

describe('with ceilingAdmission: Warn', () => {
  afterAll(() => cluster.setSettings());

  test('a grant over a ceiling is admitted with a warning, and other faults are still refused', async () => {
    await cluster.setSettings({ install: { ceilingAdmission: 'Warn' } });
    await cluster.setCeilings(ceiling({ allowedPorts: [1] }));
    await eventually(async () =>
      expect(await create(grant())).toMatchObject({
        code: 201,
        warnings: expect.stringContaining('PortDenied: '),
      }),
    );
    expect(verdictOf(await create(grant({ htpp: [] })))).toBe('shape');
    expect(verdictOf(await create(grant(), 'cluster-admin'))).toBe('writers');
  });
});

describe('a live grant', () => {
  test.for([[[]], [['--server-side', '--force-conflicts']]])(
    'is renewed through GitOps %j',
    async ([args]) => {
      const name = `renewed-${args.length}`;
      await liveGrant(name, { expiresAt: '2020-01-01' });
      expect(await applyAsGitops(grant({ name, expiresAt: '2099-01-01' }), ...args)).toMatchObject({
        status: 0,
      });
      const { metadata, spec } = await cluster.must('GET', `${GRANTS}/${name}`);
      expect([spec.expiresAt, metadata.finalizers]).toEqual(['2099-01-01', [FINALIZER]]);
    },
  );

  test.for([[[]], [['--server-side', '--force-conflicts']]])(
    'is not widened by an emptied field %j',
    async ([args]) => {
      const name = `emptied-${args.length}`;
      await liveGrant(name, { expiresAt: '2099-01-01' });
      for (const fields of [{ expiresAt: null }, { expiresAt: '2099-01-01', http: null }]) {
        for (const target of [name, `${name}-new`]) {
          const { status, stderr } = await applyAsGitops(grant({ name: target, ...fields }), ...args);
          expect({ status, stderr }).toEqual({
            status: 1,
            stderr: expect.stringMatching(/InvalidSpec: .*empty/),
          });
        }
      }
    },
  );

  test('cannot be frozen', async () => {
    await liveGrant('frozen');
    for (const body of [
      { metadata: { annotations: { 'crossplane.io/paused': 'true' } } },
      { metadata: { labels: { 'crossplane.io/composite': 'other' } } },
      { metadata: { finalizers: [FINALIZER, 'orphan'] } },
      { spec: { crossplane: { compositionUpdatePolicy: 'Manual' } } },
      { spec: { crossplane: { resourceRefs: [] } } },
      { spec: { crossplane: null } },
    ]) {
      expect(verdictOf(await patch('frozen', body)), JSON.stringify(body)).toBe('reserved-fields');
    }
  });

  test('is deleted by anyone whom RBAC lets, but never by orphaning', async () => {
    await cluster.must('POST', GRANTS, { body: grant({ name: 'deleted' }), as: GITOPS });
    const remove = async (path, body) =>
      verdictOf(await cluster.api('DELETE', path, { body, as: 'on-call' }));
    expect(await remove(`${GRANTS}/deleted`, { propagationPolicy: 'Orphan' })).toBe('deletion');
    expect(await remove(`${GRANTS}/deleted`, { orphanDependents: true })).toBe('deletion');
    expect(await remove(`${GRANTS}/deleted?propagationPolicy=Orphan`)).toBe('deletion');
    expect(
      await remove(`${GRANTS}?fieldSelector=metadata.name%3Ddeleted`, { propagationPolicy: 'Orphan' }),
    ).toBe('deletion');
    expect(await remove(`${GRANTS}/deleted`)).toBe('admitted');
  });

  test('over a tightened ceiling cannot be edited, and can be deleted', async () => {
    await liveGrant('over');
    await cluster.setCeilings(ceiling({ allowedPorts: [1] }));
    expect(verdictOf(await patch('over', { spec: { expiresAt: '2099-01-01' } }))).toBe('ceilings');
    await cluster.must('DELETE', `${GRANTS}/over`, {
      body: { propagationPolicy: 'Foreground' },
      as: 'on-call',
    });
    await eventually(async () =>
      expect((await cluster.must('GET', `${GRANTS}/over`)).metadata.finalizers).toEqual([FINALIZER]),
    );
    expect(verdictOf(await patch('over', { metadata: { finalizers: [] } }, CROSSPLANE))).toBe('admitted');
    expect((await cluster.api('GET', `${GRANTS}/over`)).code).toBe(404);
  });
});

test('a grant is admitted where there is no ceiling at all', async () => {
  await cluster.must('DELETE', CEILINGS);
  await eventually(async () => expect(verdictOf(await create(grant()))).toBe('admitted'));
});

test.for([
  [{ deniedTeams: ['alpha'] }, 'admitted'],
  [{ deniedTeam: ['alpha'] }, 'ceiling-shape'],
  [{ deniedTeams: null }, 'ceiling-shape'],
  [{ appliesTo: { stage: ['prod'] } }, 'ceiling-shape'],
  [{ deniedNamespaces: ['.*'] }, 'schema'],
])('the ceiling %j, made outside GitOps: %s', async ([spec, verdict]) => {
  const answer = await cluster.api('POST', `${CEILINGS}?dryRun=All&fieldValidation=Ignore`, {
    body: ceiling(spec),
    as: 'on-call',
  });
  expect(verdictOf(answer)).toBe(verdict);
});
