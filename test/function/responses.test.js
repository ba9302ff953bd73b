import { Capability, Ready, Severity } from '@crossplane-org/function-sdk-typescript';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { ceiling, environment, grant, INTAKE, settings } from '../support/documents.js';
import { expectedPair } from '../support/expected-pair.js';
import {
  conditionOf,
  connect,
  policiesOf,
  reconcile,
  requestFor,
  startServer,
  withAnswers,
} from '../support/server.js';

const NOW = '2027-01-01T00:00:00Z';
const EGRESS = 'egress-alpha-shop-dev';
const INGRESS = 'ingress-bravo-dispatch-dev';
const live = expectedPair();
let server, connection;

beforeAll(async () => {
  server = await startServer({ now: NOW });
  connection = connect(server.address);
});

afterAll(async () => {
  connection.close();
  await server.stop();
});

const call = (composite, more) => connection.call(requestFor(composite, more));
const severitiesOf = ({ results }) => results.map(({ severity }) => Severity[severity]);
const readinessOf = ({ desired }) => [EGRESS, INGRESS].map((key) => Ready[desired.resources[key].ready]);
const marked = (policy, status, message) => ({
  ...policy,
  status: { conditions: [{ type: 'Valid', status, message }] },
});

describe('a grant', () => {
  test('shows its parties, ports, reason and expiry, and makes no event', async () => {
    const response = await call(grant({ ports: [8080, 9090], expiresAt: '2027-03-01T01:00:00+02:00' }), {
      observed: live,
    });
    expect(response.desired.composite.resource).toEqual({
      status: {
        subject: 'alpha/shop/dev/orders',
        target: 'bravo/dispatch/dev/intake',
        ports: '8080,9090/TCP',
        reason: 'Accepted',
        expiresAt: '2027-02-28T23:00:00Z',
      },
    });
    expect(response.meta.tag).toBe('tag');
    expect(response.results).toEqual([]);
  });

  test.for([
    ['neither half is observed', {}, ['READY_FALSE', 'READY_FALSE'], 'UNKNOWN'],
    ['one half is observed', { [EGRESS]: live[EGRESS] }, ['READY_TRUE', 'READY_FALSE'], 'UNKNOWN'],
    [
      'Cilium has marked one and not the other',
      { ...live, [INGRESS]: marked(live[INGRESS], 'True') },
      ['READY_TRUE', 'READY_TRUE'],
      'TRUE',
    ],
  ])('readiness when %s', async ([, observed, readiness, valid]) => {
    const response = await call(grant(), { observed });
    expect(readinessOf(response)).toEqual(readiness);
    expect(conditionOf(response, 'PoliciesValid').status).toBe(valid);
  });

  test("passes on Cilium's reason for rejecting a half", async () => {
    const response = await call(grant(), {
      observed: { ...live, [INGRESS]: marked(live[INGRESS], 'False', 'L7 proxy is off') },
    });
    expect(readinessOf(response)).toEqual(['READY_TRUE', 'READY_FALSE']);
    expect(conditionOf(response, 'PoliciesValid')).toMatchObject({
      status: 'FALSE',
      message: expect.stringContaining('L7 proxy is off'),
    });
  });

  test.for([
    [undefined, 60],
    ['2027-01-02', 60],
    ['2027-01-01T00:01:00Z', 54],
    ['2027-01-01T00:00:02Z', 1],
    ['2027-01-01T00:00:00.001Z', 1],
    ['2026-12-31', 60],
  ])('that expires at %s has a TTL of %i s', async ([expiresAt, seconds]) => {
    expect((await call(grant({ expiresAt }))).meta.ttl).toEqual({ seconds, nanos: 0 });
  });

  test.for([
    [undefined, 600],
    ['2027-01-01T00:10:00Z', 270],
    ['2027-01-01T00:02:00Z', 60],
    ['2027-01-01T00:01:00Z', 54],
    ['2026-12-31', 600],
  ])('that expires at %s has a TTL of %i s under reconcileSeconds: 600', async ([expiresAt, seconds]) => {
    const more = {
      input: settings({ reconcileSeconds: 600 }),
      requiredResources: { 'servicegrant-all-ceilings': { items: [] } },
    };
    expect((await call(grant({ expiresAt }), more)).meta.ttl.seconds).toBe(seconds);
  });

  test('moves a half to a new key when its namespace changes', async () => {
    const response = await call(grant({ target: 'bravo/dispatch/test/intake' }), { observed: live });
    expect(policiesOf(response)).toEqual(
      expectedPair({ target: 'bravo/dispatch/test/intake', targetNamespace: 'bravo-dispatch-test' }),
    );
  });

  test('makes an event only on the call that withdraws its policies', async () => {
    const expired = grant({ expiresAt: '2026-01-01' });
    expect(severitiesOf(await call(expired, { observed: live }))).toEqual(['SEVERITY_WARNING']);
    expect(severitiesOf(await call(expired))).toEqual([]);
  });

  test.for([undefined, '2026-01-01'])(
    "keeps other steps' state and the context (expiry %s)",
    async (expiresAt) => {
      const other = { resource: { kind: 'ConfigMap' }, ready: Ready.READY_TRUE, connectionDetails: {} };
      const desired = { composite: { resource: { status: { note: 'kept' } } }, resources: { other } };
      const response = await call(grant({ expiresAt }), { desired, context: { earlier: [1, null] } });
      expect(response.desired.resources.other).toEqual(other);
      expect(response.desired.composite.resource.status.note).toBe('kept');
      expect(response.context).toEqual({ earlier: [1, null] });
    },
  );

  test('skips the managed fields of live objects however deep, and of nothing that it passes on', async () => {
    const nested = (depth) => (depth === 0 ? {} : { 'f:deeper': nested(depth - 1) });
    const composite = grant({ reason: 'fieldsV1' });
    composite.metadata.managedFields = [{ fieldsV1: nested(50), manager: 'fieldsV1' }];
    const kept = { fieldsV1: { a: 1 } };
    const response = await call(composite, {
      context: kept,
      desired: { resources: { other: { resource: kept } } },
    });
    expect(policiesOf(response)).toEqual({ ...live, other: kept });
    expect(response.context).toEqual(kept);
  });

  test('replaces what an earlier step put under its key, and does not merge with it', async () => {
    const desired = { resources: { [INGRESS]: { resource: expectedPair({ ports: [22] })[INGRESS] } } };
    expect(policiesOf(await call(grant(), { desired }))).toEqual(live);
  });
});

describe('lookups', () => {
  const input = settings({ environments: {} });
  const environments = [environment('alpha/shop/dev'), environment('bravo/dispatch/dev')];
  const unreadable = ceiling({ deniedTeam: ['alpha'] }, 'typo');

  test('ask for all ceilings and both environments, with no TTL', async () => {
    const { requirements, meta, desired } = await call(grant(), { input });
    const apiVersion = 'platform.refplat.org/v1beta1';
    expect(Object.values(requirements.resources)).toEqual([
      { apiVersion, kind: 'ServiceGrantCeiling', matchLabels: { labels: {} } },
      { apiVersion, kind: 'XEnvironment', matchName: 'bravo-dispatch-dev' },
      { apiVersion, kind: 'XEnvironment', matchName: 'alpha-shop-dev' },
    ]);
    expect(requirements.extraResources).toEqual(requirements.resources);
    expect(meta.ttl).toEqual({ seconds: 0, nanos: 0 });
    expect(desired.composite.ready).toBe(Ready.READY_FALSE);
  });

  test('use one dialect when Crossplane says that it speaks it', async () => {
    const meta = { capabilities: [Capability.CAPABILITY_REQUIRED_RESOURCES] };
    const { requirements } = await call(grant(), { input: settings(), meta });
    expect(Object.values(requirements.resources).map(({ kind }) => kind)).toEqual(['ServiceGrantCeiling']);
    expect(requirements.extraResources).toEqual({});
  });

  test.for([0, 1, 2])('compose nothing while answer %i is missing', async (index) => {
    const request = requestFor(grant(), { input });
    const answered = withAnswers(request, await connection.call(request), environments);
    const requiredResources = Object.fromEntries(
      Object.entries(answered.requiredResources).toSpliced(index, 1),
    );
    const response = await connection.call({ ...request, requiredResources });
    expect(policiesOf(response)).toEqual({});
    expect(conditionOf(response)).toMatchObject({ status: 'UNKNOWN', reason: 'LookupsPending' });
  });

  test('freeze the grant on an unreadable ceiling', async () => {
    const { last } = await reconcile(connection, requestFor(grant(), { input }), [
      unreadable,
      ...environments,
    ]);
    expect(severitiesOf(last)).toEqual(['SEVERITY_FATAL']);
    expect(last.results[0].message).toMatch(/"typo".*spec\.deniedTeam/);
    expect(policiesOf(last)).toEqual({});
  });

  test("let a readable ceiling's deny stand beside an unreadable one", async () => {
    const objects = [unreadable, ceiling({ deniedTeams: ['alpha'] }), ...environments];
    const { last } = await reconcile(connection, requestFor(grant(), { input }), objects);
    expect(severitiesOf(last)).toEqual([]);
    expect(conditionOf(last).reason).toBe('TeamDenied');
  });

  test('give the same refusal whatever order the ceilings come in', async () => {
    const ceilings = [ceiling({ allowedPorts: [1] }, 'a'), ceiling({ deniedTeams: ['alpha'] }, 'b')];
    const request = requestFor(grant(), { input: settings() });
    const { last } = await reconcile(connection, request, ceilings);
    expect((await reconcile(connection, request, ceilings.toReversed())).last).toEqual(last);
  });

  test('refuse a party whose environment has an unreadable tier', async () => {
    const objects = [environments[0], environment('bravo/dispatch/dev', { tier: ['pci'] })];
    const { last } = await reconcile(connection, requestFor(grant(), { input }), objects);
    expect(conditionOf(last).reason).toBe('EnvironmentNotFound');
  });
});

describe("the platform's mistakes", () => {
  const mistakes = [
    settings({ namespce: 'x' }),
    settings({ namespace: 'fixed' }),
    settings({ apiGroup: 'other.example.com' }),
    {},
  ];

  test.for(mistakes)('the input %j freezes a grant', async (input) => {
    const response = await call(grant(), { input });
    expect(severitiesOf(response)).toEqual(['SEVERITY_FATAL']);
    expect(policiesOf(response)).toEqual({});
  });

  test.for(mistakes)('the input %j does not keep an expired grant alive', async (input) => {
    const response = await call(grant({ expiresAt: '2026-01-01' }), { input });
    expect(severitiesOf(response)).toEqual([]);
    expect(conditionOf(response).reason).toBe('Expired');
  });

  test('a request with no composite is fatal', async () => {
    expect(severitiesOf(await connection.call({}))).toEqual(['SEVERITY_FATAL']);
  });
});

describe("as a step of an environment's Composition", () => {
  const consumer = environment('alpha/shop/dev', { dependencies: [INTAKE] });
  const half = live[EGRESS];
  const withMetadata = (fields) => ({ ...half, metadata: { ...half.metadata, ...fields } });
  const verdict = async (objects, dialect, composite = consumer) => {
    const { last } = await reconcile(connection, requestFor(composite), objects, dialect);
    expect(policiesOf(last)).toEqual({});
    expect(last.results).toEqual([]);
    return conditionOf(last, 'DependenciesGranted');
  };

  test.for(['required', 'extra'])('a live egress half grants the dependency (%s)', async (dialect) => {
    expect(await verdict([half], dialect)).toMatchObject({ status: 'TRUE', reason: 'Granted' });
  });

  test.for([
    ['no policy', []],
    ['only the ingress half', [live[INGRESS]]],
    ['a half for another service', [expectedPair({ target: 'bravo/dispatch/dev/tracking' })[EGRESS]]],
    ['a look-alike in another namespace', [withMetadata({ namespace: 'elsewhere' })]],
    ['a half that is being deleted', [withMetadata({ deletionTimestamp: NOW })]],
    ['a half that Cilium rejects', [marked(half, 'False', 'no')]],
  ])('%s leaves it NotGranted', async ([, objects]) => {
    expect(await verdict(objects, 'extra')).toEqual({
      status: 'FALSE',
      reason: 'NotGranted',
      message: `${INTAKE} is not granted: ask team bravo to create grants/bravo/alpha-shop-dev-to-intake.yaml`,
    });
  });

  test('an unanswered lookup is not an empty one', async () => {
    const response = await call(consumer);
    expect(conditionOf(response, 'DependenciesGranted').status).toBe('UNKNOWN');
    expect(response.meta.ttl.seconds).toBe(0);
  });

  test('no dependencies need no lookup', async () => {
    const response = await call(environment('alpha/shop/dev'));
    expect(response.requirements).toBeUndefined();
    expect(conditionOf(response, 'DependenciesGranted').status).toBe('TRUE');
  });
});

describe('a policy that its tenant could hold up', () => {
  const expired = grant({ expiresAt: '2020-01-01' });
  const lone = expectedPair({ ingress: null, egress: { toEntities: ['world'] } });
  const emptied = (policy, direction) => ({ ...policy, spec: { ...policy.spec, [direction]: [{}] } });

  test('loses its rules first, and goes in the next reconcile', async () => {
    const first = await call(expired, { observed: lone });
    expect(policiesOf(first)).toEqual({ [EGRESS]: emptied(lone[EGRESS], 'egress') });
    expect([conditionOf(first).reason, Number(first.meta.ttl.seconds)]).toEqual(['Expired', 1]);
    expect(policiesOf(await call(expired, { observed: policiesOf(first) }))).toEqual({});
  });

  test('does so with the other half of its namespace, and when its grant moves', async () => {
    const own = expectedPair({ subjectNamespace: 'one', targetNamespace: 'one' });
    expect(policiesOf(await call(grant(), { observed: own }))).toEqual({
      ...live,
      'egress-one': emptied(own['egress-one'], 'egress'),
      'ingress-one': emptied(own['ingress-one'], 'ingress'),
    });
  });

  test('does so after the function was down, too', async () => {
    const message = 'cannot compose resources: cannot run Composition pipeline step "grant": unavailable';
    const status = { conditions: [{ type: 'Synced', status: 'False', message }] };
    const [afterOutage, usual] = [{ ...expired, status }, expired];
    expect(policiesOf(await call(afterOutage, { observed: lone }))).toEqual(
      policiesOf(await call(usual, { observed: lone })),
    );
  });

  test('goes at once after a reconcile that failed', async () => {
    const status = { conditions: [{ type: 'Synced', status: 'False' }] };
    expect(policiesOf(await call({ ...expired, status }, { observed: lone }))).toEqual({});
  });
});
