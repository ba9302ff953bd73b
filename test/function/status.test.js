import { Capability, Ready } from '@crossplane-org/function-sdk-typescript';
import { describe, expect, test } from 'vitest';
import { ceiling, grant, settings } from '../support/documents.js';
import { expectedPair } from '../support/expected-pair.js';
import { conditionOf, policiesOf, reconcile, requestFor } from '../support/server.js';
import { useConnection } from './connection.js';

const connection = useConnection();

const [EGRESS, INGRESS] = Object.keys(expectedPair());
const validity = (response) => conditionOf(response, 'PoliciesValid');
const readyKeys = ({ desired }) =>
  Object.keys(desired.resources).filter((key) => desired.resources[key].ready === Ready.READY_TRUE);

describe('a live half', () => {
  const stored = grant();
  stored.metadata.creationTimestamp = '2026-06-01T00:00:00Z';
  const respond = (edit) => {
    const observed = expectedPair();
    edit(observed[INGRESS]);
    return connection.call(requestFor(stored, { observed }));
  };

  test.for([
    ['an added egress rule', 'Altered', (half) => (half.spec.egress = [{ toEntities: ['all'] }])],
    [
      'added specs',
      'Altered',
      (half) => (half.specs = [{ endpointSelector: {}, ingress: [{ fromEntities: ['all'] }] }]),
    ],
    ['a wider selector', 'Altered', (half) => (half.spec.endpointSelector = {})],
    [
      'an age greater than its grant',
      'NameTaken',
      (half) => (half.metadata.creationTimestamp = '2026-05-01T00:00:00Z'),
    ],
    ['a pending deletion', 'Creating', (half) => (half.metadata.deletionTimestamp = '2026-07-01T00:00:00Z')],
  ])('with %s is not ready: %s', async ([, reason, edit]) => {
    const response = await respond(edit);
    expect(readyKeys(response)).toEqual([EGRESS]);
    expect(validity(response)).toMatchObject({
      reason,
      message: expect.stringContaining('servicegrant-orders-to-intake-ingress'),
    });
    expect(policiesOf(response)).toEqual(expectedPair());
  });

  test('with a description is ready', async () => {
    const response = await respond((half) => (half.spec.description = 'A note'));
    expect([validity(response).reason, readyKeys(response)]).toEqual(['Applied', [EGRESS, INGRESS]]);
  });
});

describe('a refused grant', () => {
  const expired = grant({ expiresAt: '2020-01-01' });
  const withdrawing = {
    ...expired,
    status: { conditions: [{ type: 'PoliciesValid', reason: 'Withdrawing' }] },
  };
  const reasonOf = async (composite, observed, objects) =>
    validity(
      (await reconcile(connection, requestFor(composite, { observed, input: settings() }), objects)).last,
    ).reason;

  test('says so while Crossplane still sees its policies', async () => {
    expect(await reasonOf(expired, expectedPair())).toBe('Withdrawing');
  });

  test('and while one that Crossplane has let go of is still there', async () => {
    expect(await reasonOf(withdrawing, {}, [expectedPair()[EGRESS]])).toBe('Withdrawing');
    expect(await reasonOf(withdrawing, {}, [])).toBe('NoPolicies');
  });

  test('and while its ReferenceGrant is', async () => {
    const observed = expectedPair({ network: false, reference: {} });
    const input = settings({ references: {} });
    const { reason, message } = validity(await connection.call(requestFor(expired, { observed, input })));
    const later = { ...expired, status: { conditions: [{ type: 'PoliciesValid', reason, message }] } };
    const { last } = await reconcile(connection, requestFor(later, { input }), Object.values(observed));
    expect(validity(last).reason).toBe('Withdrawing');
  });
});

describe('with the ceilings in the first call', () => {
  const call = (fields, ...ceilings) => {
    const requiredResources = {
      'servicegrant-all-ceilings': { items: ceilings.map((resource) => ({ resource })) },
    };
    return connection.call(
      requestFor(grant(), { input: settings(fields), requiredResources, observed: expectedPair() }),
    );
  };

  test('one call is enough', async () => {
    const response = await call({}, ceiling({ allowedPorts: [8080] }));
    expect([response.requirements, policiesOf(response)]).toEqual([undefined, expectedPair()]);
  });

  test('a stop withdraws with no lookup that could fail', async () => {
    const response = await call({ catalog: true, environments: {} }, ceiling({ deniedTeams: ['alpha'] }));
    expect([response.requirements, conditionOf(response).reason]).toEqual([undefined, 'TeamDenied']);
  });
});

describe('references', () => {
  const composite = grant();
  composite.metadata.managedFields = [{ manager: 'kubectl' }];
  composite.spec.capability.references = {
    from: [{ group: 'a.io', kind: 'Route' }],
    to: [{ group: '', kind: 'Service', name: 'intake' }],
  };
  const call = (schema) =>
    connection.call({
      ...requestFor(composite, { input: settings({ references: {} }), observed: expectedPair() }),
      meta: {
        capabilities: [Capability.CAPABILITY_REQUIRED_RESOURCES, Capability.CAPABILITY_REQUIRED_SCHEMAS],
      },
      requiredResources: { 'servicegrant-all-ceilings': { items: [] } },
      requiredSchemas: { 'servicegrant-reference-kind': schema },
    });

  test('each resource has a readiness of its own', async () => {
    const response = await call({ openapiV3: { type: 'object' } });
    expect(Object.keys(policiesOf(response))).toEqual([EGRESS, INGRESS, 'reference-bravo-dispatch-dev']);
    expect(readyKeys(response)).toEqual([EGRESS, INGRESS]);
  });

  test('a cluster without the kind keeps both policies, and the grant is not ready', async () => {
    const response = await call({});
    expect(policiesOf(response)).toEqual(expectedPair());
    expect([validity(response).reason, response.desired.composite.ready]).toEqual([
      'KindNotServed',
      Ready.READY_FALSE,
    ]);
  });

  test('settings that cannot be read freeze such a grant, and do not cut it', async () => {
    const response = await connection.call(
      requestFor(composite, { input: settings({ references: { apiVersion: 'x' } }) }),
    );
    expect(conditionOf(response).reason).toBe('SettingsUnusable');
  });
});
