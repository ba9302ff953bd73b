import { BlockList } from 'node:net';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { importFiles } from '../../src/commands/import/import.ts';
import { evaluate } from '../../src/grant/evaluate.ts';
import { toPolicies } from '../../src/grant/policies.ts';
import { factsOf, readPlatform } from '../../src/repo/platform.ts';
import { baseline, closed, ENVIRONMENTS, NAMESPACE, policy, SHOP, tcp } from '../migration/policies.js';
import { fileOf, workspaceOf } from '../support/workspace.js';

const RUNS = { seed: 20300302, numRuns: 300 };
const PODS = ['orders', 'cart'].map((app) => ({ labels: { app, [NAMESPACE]: SHOP } }));
const PEERS = [
  ...PODS,
  ...[['host'], ['remote-node'], ['remote-node', 'kube-apiserver']].map((entities) => ({ entities })),
  ...['192.0.2.1', '192.0.2.200', '203.0.113.1', '169.254.169.254'].flatMap((address) =>
    [undefined, 'a.example.com', 'example.com', 'evilexample.com'].map((name) => ({
      entities: ['world'],
      address,
      name,
    })),
  ),
];
const CALLS = PODS.flatMap((pod) =>
  PEERS.flatMap((peer) =>
    [80, 443].flatMap((port) => [
      { caller: pod, callee: peer, port },
      { caller: peer, callee: pod, port },
    ]),
  ),
);

function isIn(address, range) {
  const list = new BlockList();
  list.addSubnet(range.split('/')[0], Number(range.split('/')[1]));
  return address !== undefined && list.check(address);
}

/** Cilium's verdict in one namespace, written apart from the code under test. */
function allows(policies, { caller, callee, port }) {
  const selects = ({ matchLabels = {} }, { labels }) =>
    labels && Object.entries(matchLabels).every(([key, value]) => labels[key] === value);
  const passes = (section, way, own, peer) => {
    if (!own.labels) return true;
    const specs = policies
      .map(({ spec }) => spec)
      .filter(({ endpointSelector }) => selects(endpointSelector, own));
    const hasProxy = specs.some(({ egress }) => egress?.some(({ toPorts }) => toPorts?.[0].rules?.dns));
    const names = (rule) =>
      rule[`${way}Endpoints`]?.some((each) => selects(each, peer)) ||
      rule[`${way}Entities`]?.some((each) => peer.entities?.includes(each)) ||
      rule[`${way}CIDR`]?.some((each) => isIn(peer.address, each)) ||
      rule[`${way}CIDRSet`]?.some(
        ({ cidr, except }) => isIn(peer.address, cidr) && !isIn(peer.address, except[0]),
      ) ||
      (hasProxy &&
        rule.toFQDNs?.some(({ matchName, matchPattern = matchName }) =>
          new RegExp(`^${matchPattern.replaceAll('.', '\\.').replace('*', '[a-z]*')}$`).test(peer.name),
        ));
    const has = (key) =>
      specs.some((spec) =>
        spec[key]?.some(
          (rule) => names(rule) && rule.toPorts[0].ports.some((each) => Number(each.port) === port),
        ),
      );
    const isClosed = specs.some(
      (spec) => (spec[section] ?? spec[`${section}Deny`]) && spec.enableDefaultDeny?.[section] !== false,
    );
    const isOwnNode = section === 'ingress' && peer.entities?.includes('host');
    return !has(`${section}Deny`) && Boolean(has(section) || !isClosed || isOwnNode);
  };
  return passes('egress', 'to', caller, callee) && passes('ingress', 'from', callee, caller);
}

test('an import of outside and own calls allows nothing that was denied, alone or beside the old policies', () => {
  const some = (...values) => fc.uniqueArray(fc.constantFrom(...values), { minLength: 1, maxLength: 2 });
  const selector = fc.constantFrom({}, { matchLabels: { app: 'orders' } }, { matchLabels: { app: 'cart' } });
  const peers = (way) => [
    selector.map((each) => ({ [`${way}Endpoints`]: [each] })),
    some('world', 'host', 'remote-node', 'kube-apiserver').map((list) => ({ [`${way}Entities`]: list })),
    some('192.0.2.0/24', '192.0.2.128/25', '0.0.0.0/0').map((list) => ({ [`${way}CIDR`]: list })),
    fc
      .constantFrom('0.0.0.0/0', '192.0.2.0/24')
      .map((cidr) => ({ [`${way}CIDRSet`]: [{ cidr, except: ['192.0.2.0/25'] }] })),
  ];
  const hosts = some(
    { matchName: 'example.com' },
    { matchPattern: '*.example.com' },
    { matchPattern: '*example.com' },
  ).map((toFQDNs) => ({ toFQDNs }));
  const policyWith = (section, ...kinds) =>
    fc
      .tuple(selector, fc.oneof(...kinds), fc.constantFrom(80, 443))
      .map(([endpointSelector, peer, port]) =>
        policy(SHOP, { endpointSelector, [section]: [{ ...peer, toPorts: tcp(port) }] }),
      );
  const allowing = fc.oneof(
    policyWith('egress', hosts, ...peers('to')),
    policyWith('ingress', ...peers('from')),
  );
  const denying = fc.oneof(
    policyWith('egressDeny', ...peers('to')),
    policyWith('ingressDeny', ...peers('from')),
  );
  const workspace = workspaceOf({ environments: ENVIRONMENTS });
  const BASELINE = baseline(SHOP);

  let carried = 0;
  fc.assert(
    fc.property(
      fc.array(allowing, { minLength: 1, maxLength: 5 }),
      fc.array(denying, { maxLength: 1 }),
      fc.subarray([BASELINE, closed(SHOP)]),
      (...parts) => {
        const old = parts.flat();
        const plan = importFiles([fileOf(old)], workspace, { catalog: {}, withinTeams: true, outside: true });
        expect(plan.policies.faults).toEqual([]);
        const facts = factsOf(readPlatform(plan.catalog?.repository ?? workspace.repository), 0);
        const granted = plan.drafts.flatMap(({ entry }) =>
          toPolicies(evaluate(entry.document.value, facts).grant).map((half) => half.policy),
        );
        const denied = CALLS.filter((call) => !allows(old, call));
        // A node reaches its own pods under any baseline, whatever a deny rule did.
        const byGrants = (call) => allows([BASELINE, ...granted], call) && !allows([BASELINE], call);
        expect(denied.filter(byGrants)).toEqual([]);
        expect(denied.filter((call) => allows([...old, ...granted], call))).toEqual([]);
        if (granted.length > 0) carried += 1;
      },
    ),
    RUNS,
  );
  expect(carried).toBeGreaterThan(RUNS.numRuns / 2);
}, 180_000);
