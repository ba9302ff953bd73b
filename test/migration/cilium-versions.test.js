import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { Network } from '../../src/network/network.ts';
import { podsIn } from '../../src/network/pods.ts';
import { onePort } from '../../src/network/policies/policy-rule.ts';
import { readRequest } from '../../src/network/request.ts';
import { readWorkloads } from '../../src/network/workloads/read.ts';
import { load } from '../../src/repo/workspace.ts';
import { openCase } from '../support/cases.js';
import { servicegrant } from '../support/command.js';
import { entry, grant, layOut, settings } from '../support/documents.js';
import { parseStream, writeRepository, writeTree } from '../support/files.js';
import { PROJECT } from '../support/paths.js';
import { fileOf } from '../support/workspace.js';
import { closed, DISPATCH, egress, ingress, SHOP, tcp, workload } from './policies.js';
import { REQUESTS } from './verdicts.js';

const read = (name) => readFileSync(join(PROJECT, 'test/data', name));
const WORLDS = gunzipSync(read('cilium-verdicts-1.20.jsonl.gz'))
  .toString()
  .trim()
  .split('\n')
  .map(JSON.parse);
const [{ cases: EXAMPLES }] = parseStream(read('cilium-1.20-examples.yaml').toString());
const LATEST = { version: '1.20.0', clusterName: 'default', hasPortlessProtocols: false };

function workloadsOf(pods, namespaces = {}) {
  const documents = pods.map(({ name, namespace, labels, serviceAccount, ports = {} }) => ({
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: { name, namespace, labels },
    spec: {
      serviceAccountName: serviceAccount,
      containers: [
        { ports: Object.entries(ports).map(([name, containerPort]) => ({ name, containerPort })) },
      ],
    },
  }));
  const spaces = Object.entries(namespaces).map(([name, labels]) => ({
    apiVersion: 'v1',
    kind: 'Namespace',
    metadata: { name, labels },
  }));
  return readWorkloads([fileOf([...documents, ...spaces])]);
}

/** Each party gets a service of its own in the catalog. */
function entriesOf({ grants, namespaces }) {
  const services = Object.fromEntries(Object.keys(namespaces).map((name) => [name, { spare: {} }]));
  const serviceOf = ({ namespace, podLabels = {} }, name) => {
    services[namespace][name] = Object.keys(podLabels).length > 0 ? { podLabels } : { allPods: true };
    return `${namespace}/main/dev/${name}`;
  };
  const documents = grants.map(({ from, to, port, routes }, index) =>
    grant({
      name: `grant-${index}`,
      subject: serviceOf(from, `from-${index}`),
      target: serviceOf(to, `to-${index}`),
      ports: [port],
      http: routes,
    }),
  );
  const repository = {
    settings: [fileOf([settings({ catalog: true })], 'servicegrant.yaml')],
    catalog: Object.keys(services).map((name) =>
      fileOf([entry(name, `${name}/main/dev`, { services: services[name] })], `catalog/${name}.yaml`),
    ),
    ceilings: [],
    environments: [],
    grants: [fileOf(documents)],
  };
  return load({ directory: '.', repository, display: String, textOf: () => undefined }, 0).entries;
}

/** Every question about a world, with the engine's answer and ours. */
function* answersOn(world, cilium) {
  const input = {
    policies: [fileOf(world.policies)],
    workloads: workloadsOf(world.pods, world.namespaces),
    cilium,
  };
  const entries = entriesOf(world);
  expect(entries.filter(({ state }) => state !== 'Accepted').map(({ refusal }) => refusal)).toEqual([]);
  for (const [verdicts, network] of [
    [world.alone, Network.of(input)],
    [world.withGrants, Network.of({ ...input, entries })],
  ])
    for (const from of world.pods)
      for (const to of world.pods.filter((each) => each !== from))
        for (const port of [8080, 9090]) {
          const key = `${from.name}>${to.name}:${port}`;
          const [caller, callee] = [from, to].map(({ namespace, labels }) => podsIn(namespace, labels));
          for (const line of [undefined, ...REQUESTS]) {
            const passes = (verdicts[key] ?? ['none']).every(
              (side) => side !== 'none' && (side === 'all' || !line || side.includes(line)),
            );
            const request = line && readRequest(...line.split(' '));
            const decision = network.decide({ caller, callee, ports: onePort(port, 'TCP'), request });
            yield { question: `${key} ${line}`, passes, decision };
          }
        }
}

describe("the verdicts of Cilium 1.20's engine", () => {
  test.for([
    ['1.20', LATEST],
    ['any version', { clusterName: 'default' }],
  ])('are ours for %s, or unknown', { timeout: 180_000 }, ([, cilium]) => {
    expect(WORLDS).toHaveLength(300);
    const wrong = [];
    let [asked, unknown] = [0, 0];
    for (const [index, world] of WORLDS.entries())
      for (const { question, passes, decision } of answersOn(world, cilium)) {
        const doubts = [...decision.egress.doubts, ...decision.ingress.doubts];
        asked++;
        if (decision.outcome === 'unknown')
          unknown += Number(!doubts.some((doubt) => doubt.includes('whether Cilium is')));
        else if (passes !== (decision.outcome === 'allowed')) wrong.push(`line ${index + 1}: ${question}`);
      }
    expect(wrong.slice(0, 10)).toEqual([]);
    expect(unknown / asked).toBeLessThan(1 / 50);
  });

  test('reject the policies that we report', () => {
    for (const [index, { policies, rejected }] of WORLDS.entries()) {
      const { faults } = Network.of({ policies: [fileOf(policies)], cilium: LATEST }).policies;
      const reported = faults.map(({ reason, about }) => `${reason} ${about[0].value.metadata.name}`);
      expect([...new Set(reported)], `line ${index + 1}`).toEqual(
        rejected.map((name) => `RejectedByCilium ${name}`),
      );
    }
  });

  const pods = workloadsOf([
    { name: 'web', namespace: 'shop', labels: { app: 'web' }, serviceAccount: 'web' },
    { name: 'api', namespace: 'mail', labels: { app: 'api', 'pod-template-hash': 'abc' } },
  ]);
  const BY_VERSION = [
    'cluster-mesh allow',
    'cluster-mesh deny',
    'rejected: from-requires',
    'port 0 with endPort',
  ];
  test.for(EXAMPLES.map((each) => [each.title, each]))(
    '%s',
    ([title, { policies, engine, rejectedBecause }]) => {
      const call = {
        caller: podsIn('shop', { app: 'web' }),
        callee: podsIn('mail', { app: 'api' }),
        ports: onePort(8080, 'TCP'),
        request: readRequest('GET', '/a'),
      };
      const [latest, any] = [LATEST, {}].map((cilium) =>
        Network.of({ policies: [fileOf(policies)], workloads: pods, cilium }),
      );
      const outcome = [true, 'yes'].includes(engine) ? 'allowed' : 'drop';
      expect(latest.decide(call).outcome).toBe(outcome);
      expect(any.decide(call).outcome).toBe(BY_VERSION.includes(title) ? 'unknown' : outcome);
      expect(any.policies.faults.map(({ reason }) => reason)).toEqual(
        rejectedBecause ? ['RejectedByCilium'] : [],
      );
    },
  );
});

describe('an answer that differs between versions', () => {
  const web = (containerPort) => [{ name: 'web', containerPort }];
  const zone = { 'topology.kubernetes.io/zone': 'a' };
  const workloads = readWorkloads([
    fileOf([
      workload(SHOP, { app: 'orders' }, web(80)),
      workload(DISPATCH, { app: 'intake', ...zone }, web(8080)),
    ]),
  ]);
  test('a port with no quotes is rejected by every one', () => {
    const policies = [fileOf([ingress({ toPorts: [{ ports: [{ port: 8080 }] }] })])];
    expect(Network.of({ policies }).policies.faults).toMatchObject([{ reason: 'RejectedByCilium' }]);
  });

  const unfiltered = { enableDefaultDeny: { ingress: false } };
  test.for([
    ['a port name with two numbers', [egress({ toPorts: tcp('web') })], '1.19.4', 'drop', 'allowed'],
    [
      'a topology label',
      [closed(DISPATCH), ingress({}, { endpointSelector: { matchLabels: zone } })],
      '1.19.2',
      'allowed',
      'drop',
    ],
    [
      'routes with no default deny',
      [ingress({ toPorts: tcp(8080, [{ path: '/b' }]) }, unfiltered)],
      '1.17.3',
      '403',
      'allowed',
    ],
    [
      'a new protocol',
      [closed(DISPATCH), ingress({ toPorts: [...tcp(8080), { ports: [{ port: '0', protocol: 'GRE' }] }] })],
      '1.19.4',
      'drop',
      'allowed',
    ],
  ])('%s', ([, policies, version, before, after]) => {
    const call = {
      caller: podsIn(SHOP, { app: 'orders' }),
      callee: podsIn(DISPATCH, { app: 'intake' }),
      ports: onePort(8080, 'TCP'),
      request: readRequest('GET', '/a'),
    };
    const outcomes = [{ version }, LATEST, {}].map(
      (cilium) => Network.of({ policies: [fileOf(policies)], workloads, cilium }).decide(call).outcome,
    );
    expect(outcomes).toEqual([before, after, 'unknown']);
  });
});

describe('pods as Cilium sees them', () => {
  const sources = ['--root', 'gitops', '--policies', 'policies', '--workloads', 'workloads'];
  test("a policy cannot name a sidecar's port", async () => {
    const { run } = openCase('sidecar-named-port');
    expect((await run('can-i', 'a/cli', 'b/srv', '--port', '7001', ...sources)).stdout).toMatch(/^no/);
    expect((await run('import', 'policies', '--root', 'gitops', '--workloads', 'workloads')).stdout).toBe('');
  });

  test('a pod on the host network is its node', async () => {
    const { stdout } = await openCase('can-i-host-network').run(
      'can-i',
      'a/cli',
      'b/srv',
      '--port',
      '9100',
      ...sources,
    );
    expect(stdout).toMatch(/^unknown[^]*host network/);
  });

  test.for([
    ['named-target-port-differs', /add 8080/, [80, 8080]],
    ['ambient-mesh', /port 15008/, [8080, 15008]],
  ])('%s is a WrongPort until the grant lists the other port', async ([name, message, ports]) => {
    const { json, cwd } = openCase(name);
    const findings = async () => (await json('check', '--workloads', 'workloads')).findings;
    expect(await findings()).toMatchObject([
      { reason: 'WrongPort', message: expect.stringMatching(message) },
    ]);
    const mended = grant({
      name: 'cli-to-srv',
      subject: 'a/a/prod/cli',
      target: 'b/b/prod/srv',
      ports,
      http: undefined,
    });
    writeTree(layOut(mended), join(cwd, 'gitops'));
    expect(await findings()).toEqual([]);
  });

  test('an entry that selects on a topology label gets a warning', async () => {
    const services = { orders: { podLabels: { 'topology.kubernetes.io/zone': 'a' } } };
    const root = writeRepository(
      layOut(settings({ catalog: true }), entry(SHOP, 'alpha/shop/dev', { services })),
    );
    expect(await servicegrant(['check', root])).toMatchObject({
      status: 0,
      stdout: expect.stringContaining('drop this label'),
    });
  });
});

test.for([
  [
    'a list in one value',
    { fromEndpoints: [{ matchExpressions: [{ key: 'app', operator: 'In', values: ['a,b'] }] }] },
    {},
    1,
    'allowed',
  ],
  ['a space in a key', { fromEndpoints: [{ matchLabels: { 'app name': 'a' } }] }, {}, 1, 'allowed'],
  ['fromRequires', { fromRequires: [{ matchLabels: { app: 'orders' } }] }, {}, 1, 'unknown'],
  [
    'fromNodes, where the cluster does not tell',
    { fromEndpoints: undefined, fromNodes: [{}] },
    { selectsNodes: null },
    0,
    'unknown',
  ],
  ['another port, in audit mode', { toPorts: tcp(1) }, { unenforcedBy: 'policy-audit-mode' }, 0, 'unknown'],
])('an ingress rule with %s', ([, rule, cilium, faults, outcome]) => {
  const policies = [fileOf([ingress(rule), ...(rule.fromRequires ? [closed(DISPATCH)] : [])])];
  const network = Network.of({ policies, cilium });
  const ends = { caller: podsIn(SHOP, { app: 'orders' }), callee: podsIn(DISPATCH, { app: 'intake' }) };
  expect([
    network.policies.faults.length,
    network.decide({ ...ends, ports: onePort(8080, 'TCP') }).outcome,
  ]).toEqual([faults, outcome]);
});

test('can-i names the grant that pods on the host network cannot use', async () => {
  const args = ['can-i', 'a/cli', 'b/srv', '--root', 'gitops', '--workloads', 'workloads'];
  expect((await openCase('can-i-host-network').json(...args)).nearest).toMatchObject({ kind: 'pods' });
});
