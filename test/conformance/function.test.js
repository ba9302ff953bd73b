import { Ready, Severity } from '@crossplane-org/function-sdk-typescript';
import { CiliumNetworkPolicy } from '@kubernetes-models/cilium/cilium.io/v2';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { passesOf } from '../function/passes.js';
import { expectedPair } from '../support/expected-pair.js';
import { conditionOf, connect, policiesOf, requestFor, startServer } from '../support/server.js';
import { allCases } from './cases.js';

const servers = new Map();

beforeAll(async () => {
  for (const now of new Set(allCases.map((each) => each.now))) {
    const server = await startServer({ now });
    servers.set(now, { server, connection: connect(server.address) });
  }
});

afterAll(async () => {
  for (const { server, connection } of servers.values()) {
    connection.close();
    await server.stop();
  }
});

function expectVerdict(response, expected) {
  expect(response.results.filter(({ severity }) => severity === Severity.SEVERITY_FATAL)).toEqual([]);
  if (expected.pair) {
    expect(policiesOf(response)).toEqual(expectedPair(expected.pair));
    expect(conditionOf(response)).toMatchObject({ status: 'TRUE', reason: 'Accepted' });
    for (const policy of Object.values(policiesOf(response)))
      if (policy.kind === 'CiliumNetworkPolicy') new CiliumNetworkPolicy(policy).validate();
    return;
  }
  expect(policiesOf(response)).toEqual({});
  expect(response.desired.composite.ready).toBe(Ready.READY_FALSE);
  expect(conditionOf(response)).toMatchObject({ status: 'FALSE', reason: expected.refused });
  expect(conditionOf(response).message).toContain(`${expected.field}: `);
  expect(conditionOf(response).message).toContain(expected.says ?? '');
}

// Every grant is live, so a refusal here is a withdrawal.
const observed = expectedPair();

describe('with no input', () => {
  test.for(allCases.filter((each) => !each.needsPlatform))('$why', async ({ grant, now, expected }) => {
    const response = await servers.get(now).connection.call(requestFor(grant, { observed }));
    expect(response.requirements).toBeUndefined();
    expectVerdict(response, expected);
  });
});

describe.for(['required', 'extra'])('with settings, answered in %s_resources', (dialect) => {
  test.for(allCases)('$why', async ({ grant, now, settings, ceilings, environments, entries, expected }) => {
    const request = requestFor(grant, { observed, input: settings });
    const passes = await passesOf(
      servers.get(now).connection,
      request,
      [...ceilings, ...environments, ...entries],
      dialect,
    );
    const [first, last] = [passes[0], passes.at(-1)];
    expect(policiesOf(first)).toEqual({});
    expect(first.requirements === undefined).toBe(
      ['InvalidSpec', 'Expired'].includes(expected.refused) && !expected.afterLookups,
    );
    const isByFormerName = ([key]) => key.endsWith('-former');
    const asked = Object.entries(last.requirements?.resources ?? {});
    expect(asked.filter((each) => !isByFormerName(each))).toEqual(
      Object.entries(first.requirements?.resources ?? {}),
    );
    const isMiss = ({ team, product, stage }) =>
      !entries.some(
        ({ metadata }) => Object.values(metadata.labels).slice(0, 3).join() === [team, product, stage].join(),
      );
    for (const [key] of asked.filter(isByFormerName))
      expect(isMiss(grant.spec[key.split('-')[1]])).toBe(true);
    expect(passes.length).toBeLessThanOrEqual(asked.some(isByFormerName) ? 3 : 2);
    expectVerdict(last, expected);
  });
});
