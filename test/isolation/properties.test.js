// The oracle here shares no code with the product. It judges what render prints, and the policies as generated.
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { policy, tcp } from '../migration/policies.js';
import { servicegrant } from '../support/command.js';
import { grant, layOut, settings } from '../support/documents.js';
import { parseStream, writeRepository } from '../support/files.js';
import { entity, logOf, packet, pod, request } from '../support/hubble.js';

const NAMESPACE = 'k8s:io.kubernetes.pod.namespace';
const NAMESPACES = ['a-p-dev', 'b-p-dev'];
const SERVICES = NAMESPACES.flatMap((namespace) =>
  ['web', 'db'].map((app) => ({
    name: `${namespace.replaceAll('-', '/')}/${app}`,
    namespace,
    app,
    record: pod(namespace, app),
  })),
);
const ENDS = [
  ...SERVICES,
  { name: 'job in tools', namespace: 'tools', app: 'job', record: pod('tools', 'job') },
  ...['world', 'host', 'remote-node', 'kube-apiserver'].map((name) => ({
    name,
    record: entity(name, '203.0.113.7'),
  })),
];
const CALLS = ENDS.flatMap((from) =>
  ENDS.filter((to) => from.namespace ?? to.namespace).flatMap((to) => [
    { from, to, port: 80 },
    ...['/a', '/b'].map((path) => ({ from, to, port: 8080, path })),
  ]),
);

const selects = ({ matchLabels = {} }, end, home) =>
  end.namespace === (matchLabels[NAMESPACE] ?? home) && (matchLabels.app ?? end.app) === end.app;

function admits(rule, peer, { port, path }, home) {
  const { Endpoints, Entities, CIDR } = Object.fromEntries(
    Object.entries(rule).map(([key, value]) => [key.replace(/^(from|to)/, ''), value]),
  );
  const isPeer =
    Endpoints?.some((selector) => selects(selector, peer, home)) ??
    Entities?.some(
      (name) => [peer.name, 'all'].includes(name) || (name === 'cluster' && peer.name !== 'world'),
    ) ??
    CIDR?.some((range) => peer.name === 'world' && range.startsWith('203.')) ??
    rule.toPorts !== undefined;
  const takes = ({ ports, rules }) =>
    ports.some((each) => Number(each.port) === port) &&
    (rules?.http.some((each) => new RegExp(`^${each.path}$`).test(path)) ?? true);
  return isPeer && (rule.toPorts?.some(takes) ?? true);
}

function passes(policies, call) {
  return [
    ['egress', call.from, call.to],
    ['ingress', call.to, call.from],
  ].every(([direction, own, peer]) => {
    const specs = policies
      .filter(
        ({ spec, metadata }) => own.namespace && selects(spec.endpointSelector, own, metadata.namespace),
      )
      .map(({ spec }) => spec);
    const some = (section) =>
      specs.some((spec) => spec[section]?.some((rule) => admits(rule, peer, call, own.namespace)));
    const isClosed = specs.some(
      (spec) =>
        (spec[direction] ?? spec[`${direction}Deny`]) && spec.enableDefaultDeny?.[direction] !== false,
    );
    return (
      !some(`${direction}Deny`) &&
      (!isClosed || some(direction) || (direction === 'ingress' && peer.name === 'host'))
    );
  });
}

const grants = fc
  .record({
    pair: fc.shuffledSubarray(SERVICES, { minLength: 2, maxLength: 2 }),
    kind: fc.constantFrom('80', '8080', '/a', '/b'),
  })
  .map(
    ({ pair: [subject, target], kind }) =>
      (name) =>
        grant({
          name,
          subject: subject.name,
          target: target.name,
          ports: [kind === '80' ? 80 : 8080],
          http: kind.startsWith('/') ? [{ method: 'GET', path: kind }] : undefined,
        }),
  );
const peers = fc.constantFrom(
  ['Endpoints', [{}]],
  ...ENDS.filter(({ namespace }) => namespace).map(({ namespace, app }) => [
    'Endpoints',
    [{ matchLabels: { [NAMESPACE]: namespace, app } }],
  ]),
  ...['world', 'cluster', 'all', 'remote-node', 'kube-apiserver'].map((name) => ['Entities', [name]]),
  ...['203.0.113.0/24', '198.51.100.0/24'].map((range) => ['CIDR', [range]]),
);
const policies = fc
  .record({
    namespace: fc.constantFrom(...NAMESPACES),
    app: fc.constantFrom(undefined, 'web', 'db'),
    section: fc.constantFrom('ingress', 'egress', 'ingress', 'egress', 'ingressDeny', 'egressDeny'),
    peer: fc.option(peers),
    port: fc.constantFrom(undefined, 80, 8080),
    isolates: fc.boolean(),
  })
  .map(({ namespace, app, section, peer, port, isolates }) => {
    const rule = {
      ...(peer && { [(section.startsWith('egress') ? 'to' : 'from') + peer[0]]: peer[1] }),
      ...(port && { toPorts: tcp(port) }),
    };
    const enableDefaultDeny = { ingress: isolates, egress: isolates };
    return policy(namespace, {
      endpointSelector: app ? { matchLabels: { app } } : {},
      enableDefaultDeny,
      [section]: [rule],
    });
  });
const parts = (maxLength) =>
  fc.record({
    grants: fc.array(grants, { maxLength }),
    policies: fc.array(policies, { maxLength }),
    isolation: fc.constantFrom('Grant', 'Baseline'),
  });

/** Each namespace has a policy that does nothing, so that its policies count as given. */
const SEEN = NAMESPACES.map((namespace) =>
  policy(namespace, { endpointSelector: {}, enableDefaultDeny: { ingress: false }, ingress: [{}] }),
);

async function sideOf(common, own) {
  const written = [...SEEN, ...common.policies, ...own.policies];
  const documents = [...common.grants, ...own.grants].map((make, index) => make(`grant-${index}`));
  const root = writeRepository({
    ...layOut(settings({ policies: ['baselines'], isolation: own.isolation }), ...documents),
    'baselines/all.yaml': written,
  });
  const rendered =
    documents.length > 0 ? (await servicegrant(['render', `${root}/grants`, '--root', root])).stdout : '';
  return { root, policies: [...written, ...parseStream(rendered)] };
}

test('diff --flows reports exactly the logged calls that a change cuts, whoever their ends are', async () => {
  const cutEnds = new Set();
  let kept = 0;
  await fc.assert(
    fc.asyncProperty(parts(3), parts(2), parts(2), async (common, removed, added) => {
      const [base, head] = [await sideOf(common, removed), await sideOf(common, added)];
      const logged = CALLS.filter((call) => passes(base.policies, call));
      const records = logged.map(({ from, to, port, path }, index) =>
        path
          ? request(from.record, to.record, port, `GET ${path}`, { sourcePort: 40000 + index })
          : packet(from.record, to.record, port),
      );
      const { stdout } = await servicegrant(
        ['diff', base.root, head.root, '--flows', '-', '--format', 'json'],
        { input: logOf(records) },
      );
      const { broken, atRisk } = JSON.parse(stdout);
      const cut = logged.filter((call) => !passes(head.policies, call));
      expect(
        broken
          .map(({ subject, target, port, request: line }) => `${subject} ${target} ${port} ${line}`)
          .sort(),
      ).toEqual(
        cut
          .map(({ from, to, port, path }) => `${from.name} ${to.name} ${port} ${path ? `GET ${path}` : null}`)
          .sort(),
      );
      expect(atRisk).toEqual([]);
      for (const { from, to } of cut) cutEnds.add(from).add(to);
      kept += Number(cut.length === 0);
    }),
    { seed: 20270401, numRuns: 120 },
  );
  expect(cutEnds).toEqual(new Set(ENDS));
  expect(kept).toBeGreaterThan(5);
}, 120_000);
