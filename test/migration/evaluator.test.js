import { describe, expect, test } from 'vitest';
import { importFiles } from '../../src/commands/import/import.ts';
import { Network } from '../../src/network/network.ts';
import { podsIn } from '../../src/network/pods.ts';
import { onePort } from '../../src/network/policies/policy-rule.ts';
import { readPolicies } from '../../src/network/policies/read.ts';
import { reviewPolicies } from '../../src/repo/review/policies/review.ts';

import { fileOf } from '../support/workspace.js';
import { BASELINE, CALLS, grantsOf, NAMESPACES, SETS, workspaceWith } from './verdicts.js';

/**
 * Whether each side lets the caller connect. The recording says "all" for every open side, even for one
 * that has only a grant's routes, so it is no evidence about requests: properties.test.js covers those.
 */
function verdictsOf(files, grants) {
  const network = Network.of({
    policies: files,
    entries: workspaceWith(grants).entries,
    cilium: { version: '1.19.0' },
  });
  const all = CALLS.map(({ key, from, to, port }) => {
    const [caller, callee] = [from, to].map((app) => podsIn(NAMESPACES[app], { app }));
    const { egress, ingress } = network.decide({ caller, callee, ports: onePort(port, 'TCP') });
    return [key, [egress.verdict, ingress.verdict]];
  });
  return Object.fromEntries(all);
}

function recorded(verdicts) {
  const sidesOf = (key) =>
    (verdicts[key] ?? ['none', 'none']).map((side) => (side === 'none' ? 'denied' : 'allowed'));
  return Object.fromEntries(CALLS.map(({ key }) => [key, sidesOf(key)]));
}

describe("Cilium's own verdicts", () => {
  test('the evaluator gives the same for each side of every call', () => {
    expect(SETS).toHaveLength(400);
    for (const [index, set] of SETS.entries()) {
      const files = [fileOf([...set.policies, ...BASELINE])];
      const rejected = readPolicies(files).faults.map(
        ({ reason, about }) => `${reason} ${about[0].value.metadata.name}`,
      );
      expect(
        {
          rejected: [...new Set(rejected)],
          alone: verdictsOf(files, []),
          withGrants: verdictsOf(files, grantsOf(set)),
        },
        `line ${index + 1}`,
      ).toEqual({
        rejected: set.rejected.map((name) => `RejectedByCilium ${name}`),
        alone: recorded(set.alone),
        withGrants: recorded(set.withGrants),
      });
    }
  }, 180_000);

  const passes = (sides) => sides?.every((side) => side !== 'none') ?? false;
  const isBetween =
    ({ from, to, port }) =>
    (each) =>
      each.from === from && each.to === to && each.port === port;

  test('import grants nothing that Cilium denied', () => {
    let granted = 0;
    for (const [index, set] of SETS.entries()) {
      const plan = importFiles([fileOf([...set.policies, ...BASELINE])], workspaceWith([]), {});
      const keys = plan.drafts
        .map(({ need }) => need)
        .flatMap(
          ({
            spec: {
              subject,
              target,
              capability: { network },
            },
          }) =>
            network.protocol
              ? []
              : network.ports.map((port) => `${subject.service}>${target.service}:${port}`),
        );
      const asked = CALLS.filter(({ key }) => keys.includes(key));
      expect(
        asked.filter(({ key }) => !passes(set.alone[key])),
        `line ${index + 1}`,
      ).toEqual([]);
      granted += asked.length;
    }
    expect(granted).toBeGreaterThan(50);
  }, 180_000);

  test('check reports every ungranted call that gets through, and every granted one that does not', () => {
    for (const [index, set] of SETS.entries()) {
      const files = [fileOf([...set.policies, ...BASELINE])];
      const workspace = workspaceWith(grantsOf(set));
      const { findings } = reviewPolicies(workspace, Network.of({ ...workspace, policies: files }));
      const messagesOf = (wanted) =>
        findings.filter(({ reason }) => reason === wanted).map(({ message }) => message);
      const pods = (app) => `(${app}|(some )?pods) in (${NAMESPACES[app]}|any namespace)`;
      for (const call of CALLS) {
        const [isGranted, getsThrough] = [set.grants.some(isBetween(call)), passes(set.withGrants[call.key])];
        const names = new RegExp(`${pods(call.from)} to ${pods(call.to)} on `);
        const where = `line ${index + 1}, ${call.key}`;
        if (getsThrough && !isGranted) expect(messagesOf('Ungoverned').join(), where).toMatch(names);
        if (isGranted && !getsThrough) expect(messagesOf('Blocked').join(), where).toMatch(names);
      }
      if (set.grants.every(({ from, to, port }) => passes(set.withGrants[`${from}>${to}:${port}`])))
        expect(messagesOf('Blocked'), `line ${index + 1}`).toEqual([]);
    }
  }, 180_000);
});
