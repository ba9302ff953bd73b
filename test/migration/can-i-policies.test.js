import { describe, expect, test } from 'vitest';
import { servicegrant } from '../support/command.js';
import { entry, grant, INTAKE, layOut, ORDERS, settings } from '../support/documents.js';
import { writeRepository, writeTree } from '../support/files.js';
import {
  closed,
  DISPATCH,
  egress,
  gitops,
  ingress,
  kubernetes,
  pods,
  SHOP,
  tcp,
  workload,
} from './policies.js';

const CLOSED = [SHOP, DISPATCH].map(closed);
const DENY = ingress({}, { ingress: undefined, ingressDeny: [{ fromEndpoints: [pods(SHOP)] }] });

function canI(documents, words, { grants = [], workloads, format = 'json' } = {}) {
  const cwd = writeTree({ 'policies.yaml': documents, ...(workloads && { 'apps.yaml': workloads }) });
  const options = ['--root', gitops(...grants), '--policies', 'policies.yaml', '--format', format];
  if (workloads) options.push('--workloads', 'apps.yaml');
  return servicegrant(['can-i', ORDERS, INTAKE, ...words.split(' ').filter(Boolean), ...options], { cwd });
}

async function ask(...args) {
  const { status, stdout } = await canI(...args);
  const { outcome, egress: out, ingress: into } = JSON.parse(stdout);
  expect(status).toBe(outcome === 'allowed' ? 0 : 1);
  return `${outcome}: ${out.cause}, ${into.cause}`;
}

describe.concurrent('can-i --policies', () => {
  const http = (...rules) => ingress({ toPorts: tcp(8080, rules) });
  const maps = http({ method: 'GET', path: '/maps/[a-z]+' });
  const native = (rule, spec) => kubernetes(DISPATCH, { podSelector: {}, ingress: [rule], ...spec });
  const byTeam = native({ from: [{ namespaceSelector: { matchLabels: { team: 'alpha' } } }] });
  const shop = (team) => ({
    apiVersion: 'v1',
    kind: 'Namespace',
    metadata: { name: SHOP, labels: { team } },
  });
  const toService = egress({
    toEndpoints: undefined,
    toServices: [{ k8sService: { serviceName: 'intake', namespace: DISPATCH } }],
  });

  test.each([
    ['both halves', [egress(), ingress()], '', 'allowed: allow, allow'],
    ['another port', [egress(), ingress()], '--port 22', 'drop: default-deny, default-deny'],
    ['an open caller', [ingress()], '', 'allowed: open, allow'],
    ['a deny beside an allow', [ingress(), DENY], '', 'drop: open, deny'],
    ['a regex that no route could be', [maps], 'GET /%6daps/north', 'allowed: open, allow'],
    ['a query that the regex lacks', [maps], 'GET /maps/north?x=1', '403: open, filter'],
    ['an escaped slash', [maps], 'GET /maps%2Fnorth', 'redirect: open, redirect'],
    ['a plain allow beside HTTP rules', [maps, ingress()], 'DELETE /admin', 'allowed: open, allow'],
    [
      'HTTP rules with no default deny',
      [{ ...maps, spec: { ...maps.spec, enableDefaultDeny: { ingress: false } } }],
      'DELETE /admin --port 8080',
      'unknown: open, filter',
    ],
    ['a header', [http({ headers: ['X-Key: 1'] })], 'GET /', 'unknown: open, allow'],
    ['a Service', [toService, ingress()], '', 'unknown: allow, allow'],
    [
      'an empty list of groups',
      [ingress({ fromEndpoints: undefined, fromGroups: [] })],
      '',
      'allowed: open, allow',
    ],
    ['a policy that cannot be read', [ingress({ toPort: [] })], '', 'unknown: open, allow'],
    ['an empty Kubernetes rule', [native({})], '', 'allowed: open, allow'],
    ['an ipBlock', [native({ from: [{ ipBlock: { cidr: '0.0.0.0/0' } }] })], '', 'drop: open, default-deny'],
    ['a podSelector alone', [native({ from: [{ podSelector: {} }] })], '', 'drop: open, default-deny'],
    [
      'a Kubernetes port, which is TCP',
      [native({ ports: [{ port: 53 }] })],
      '--protocol UDP',
      'drop: open, default-deny',
    ],
    [
      'policyTypes with no rules',
      [kubernetes(SHOP, { policyTypes: ['Egress'] })],
      '',
      'drop: default-deny, open',
    ],
    ["a namespace's label", [byTeam], '', 'unknown: open, allow'],
    ['that label on its Namespace', [byTeam, shop('alpha')], '', 'allowed: open, allow'],
    ['another on its Namespace', [byTeam, shop('delta')], '', 'drop: open, default-deny'],
  ])('%s', async (_, documents, words, expected) => {
    expect(await ask(documents, words)).toBe(expected);
  });

  test.each([
    [[], 'unknown'],
    [['v2'], 'allowed'],
    [['v1'], 'drop'],
    [['v1', 'v2'], 'unknown'],
  ])('workloads of the versions %j settle a label as %s', async (versions, outcome) => {
    const documents = [
      ingress({ fromEndpoints: [pods(SHOP, 'orders', { version: 'v2' })], toPorts: tcp('web') }),
    ];
    const workloads = [
      workload(DISPATCH, { app: 'intake' }, [{ name: 'web', containerPort: 8080 }]),
      ...versions.map((version) => workload(SHOP, { app: 'orders', version })),
    ];
    expect(await ask(documents, '--port 8080', { workloads })).toMatch(new RegExp(`^${outcome}:`));
  });

  test('names the rule that denies a granted call, and the one that lets an ungranted one in', async () => {
    const options = { grants: [grant()], format: 'text' };
    const denied = await canI([DENY, ...CLOSED], 'POST /shipments', options);
    expect(denied.stdout).toMatch(
      /^no: .* granted, but denied\n.*grant orders-to-intake.*\n.*denied by the rule at policies\.yaml:12\n/,
    );
    const letIn = await canI([ingress(), ...CLOSED], 'DELETE /admin', options);
    expect(letIn.stdout).toMatch(
      /^yes: .* not granted, but let in\n.*\n.*allowed by the rule at policies\.yaml:12\n/,
    );
  });
});

describe.concurrent("can-i on the catalog's parties", () => {
  const root = () =>
    writeRepository(
      layOut(
        settings({ catalog: true }),
        entry('edge', 'platform/edge/dev', {
          services: { gateway: { entity: 'ingress' }, any: { allPods: true } },
        }),
        entry('pay', 'pay/cards/dev', { services: { api: { podLabels: { name: 'api', part: 'server' } } } }),
      ),
    );
  const answerFor = async (subject, ...more) =>
    JSON.parse(
      (await servicegrant(['can-i', subject, 'pay/api', '--root', root(), '--format', 'json', ...more]))
        .stdout,
    );

  test.each([
    ['edge/gateway', '--from-label reserved:ingress'],
    ['edge/any', '--from-namespace edge'],
  ])('watches %s with %s', async (subject, filter) => {
    expect((await answerFor(subject)).hubble).toBe(
      `hubble observe --follow --verdict DROPPED ${filter} --to-namespace pay --to-label name=api,part=server -o jsonpb`,
    );
  });

  test('has nothing to watch or judge for a service that it cannot locate', async () => {
    const policies = ['--policies', writeTree({ 'a.yaml': closed('pay') })];
    const ghost = 'no/such/dev/ghost';
    expect(await answerFor(ghost)).toMatchObject({ outcome: 'drop', hubble: null });
    expect(await answerFor(ghost, ...policies)).toMatchObject({ allowed: false, outcome: 'unknown' });
    expect(await answerFor('edge/ghost')).toMatchObject({ outcome: 'drop', hubble: null });
  });

  test.each([
    [{ fromEntities: ['ingress'] }, true],
    [{ fromEntities: ['cluster'] }, true],
    [{ fromEndpoints: [pods('edge')] }, false],
  ])('the Gateway passes %j: %s', async (rule, allowed) => {
    const document = { ...closed('pay'), spec: { endpointSelector: {}, ingress: [rule] } };
    expect(await answerFor('edge/gateway', '--policies', writeTree({ 'a.yaml': document }))).toMatchObject({
      allowed,
    });
  });
});
