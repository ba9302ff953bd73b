import { describe, expect, test } from 'vitest';
import { Network } from '../../src/access/network/network.ts';
import { decide } from '../../src/access/network/verdict.ts';
import { podsIn } from '../../src/cilium/read/pods.ts';
import { readPolicies } from '../../src/cilium/read/policies.ts';
import { onePort } from '../../src/cilium/read/policy-rule.ts';
import { BASELINE, CALLS, fileOf, grantsOf, judged, NAMESPACES, SETS } from './verdicts.js';

/**
 * Whether each side lets the caller connect. The recording says "all" for every open side, even for one
 * that has only a grant's routes, so it is no evidence about requests: properties.test.js covers those.
 */
function verdictsOf(files, grants) {
  const network = new Network({ files, grants: judged(grants) });
  const all = CALLS.map(({ key, from, to, port }) => {
    const [caller, callee] = [from, to].map((app) => podsIn(NAMESPACES[app], { app }));
    const [{ egress, ingress }] = network.spansOf({ caller, callee }, onePort(port, 'TCP'));
    return [key, [decide(egress).verdict, decide(ingress).verdict]];
  });
  return Object.fromEntries(all);
}

function recorded(verdicts) {
  const sidesOf = (key) =>
    (verdicts[key] ?? ['none', 'none']).map((side) => (side === 'none' ? 'denied' : 'allowed'));
  return Object.fromEntries(CALLS.map(({ key }) => [key, sidesOf(key)]));
}

describe.skipIf(SETS.length === 0)(
  "Cilium's own verdicts (need ../shared/data/cilium-verdicts.jsonl)",
  () => {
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
    }, 60_000);
  },
);
