import { describe, expect, test } from 'vitest';
import { servicegrant } from '../support/command.js';
import { grant, INTAKE, ORDERS } from '../support/documents.js';
import { writeTree } from '../support/files.js';
import {
  closed,
  DISPATCH,
  egress,
  gitops,
  ingress,
  kubernetes,
  NAMESPACE,
  pods,
  policy,
  SHOP,
  tcp,
  workload,
} from './policies.js';

const CLOSED = [SHOP, DISPATCH].map(closed);
const http = (method, path) => ({ toPorts: tcp(8080, [{ method, path }]) });
const clusterwide = (spec) => policy(undefined, spec, 'CiliumClusterwideNetworkPolicy');

function given(documents, ...grants) {
  const [cwd, root] = [writeTree({ 'p.yaml': documents }), gitops(...grants)];
  const run = (...args) => servicegrant(args, { cwd });
  return {
    runImport: (...more) => run('import', 'p.yaml', '--out', root, '--dry-run', ...more),
    canI: (...more) => run('can-i', ORDERS, INTAKE, '--root', root, '--policies', 'p.yaml', ...more),
    findings: async (...more) =>
      JSON.parse((await run('check', root, '--policies', 'p.yaml', '--format', 'json', ...more)).stdout)
        .findings.filter(({ file, reason }) => file.endsWith('p.yaml') || reason === 'Blocked')
        .map(({ reason, message }) => `${reason}: ${message}`),
  };
}

describe.concurrent('check --policies', () => {
  const backend = { endpointSelector: { matchLabels: { tier: 'backend' } } };

  test.each([
    ['callee', ingress({}, backend)],
    ['caller', ingress({ fromEndpoints: [pods(SHOP, undefined, { tier: 'web' })] })],
  ])("reports a plain allow that selects a grant's %s by another label", async (_, rule) => {
    expect(await given([...CLOSED, rule], grant()).findings()).toEqual([
      expect.stringMatching(/^Shadowed: .*depending on the pods' label "tier"/),
    ]);
  });

  test('leaves it to workloads to show that it selects other pods', async () => {
    const apps = [
      workload(DISPATCH, { app: 'intake' }),
      workload(DISPATCH, { app: 'tracking', tier: 'backend' }),
    ];
    const { canI } = given([...CLOSED, ingress({}, backend), ...apps], grant());
    expect((await canI('DELETE', '/admin', '--workloads', 'p.yaml')).stdout).toMatch(/^no: /);
  });

  test.each([
    ['/a/[^/]+', '/a/{id}', 'paths with ";"'],
    ['/a.*', '/a/**', 'what "GET /a.*" matches beyond'],
  ])('says to delete a rule for %s that was imported as %s', async (regex, path, excess) => {
    const { findings } = given(
      [...CLOSED, ingress(http('GET', regex))],
      grant({ http: [{ method: 'GET', path }] }),
    );
    const [finding] = await findings();
    expect(finding).toContain(`except for ${excess}`);
    expect(finding).toContain('delete this rule');
  });
});

describe.concurrent('import', () => {
  const fromGateway = ingress({ fromEndpoints: undefined, fromEntities: ['ingress'] });
  const denyAll = (...matchExpressions) =>
    clusterwide({ endpointSelector: { matchExpressions }, egress: [{}] });

  test.each([
    ['every namespace', denyAll({ key: NAMESPACE, operator: 'Exists' }), 0],
    ['all but the Gateway', denyAll({ key: 'reserved:ingress', operator: 'DoesNotExist' }), 0],
    ['every endpoint', denyAll(), 1],
  ])(
    "beside a default deny for %s, the Gateway's call is granted only if that leaves it out",
    async (_, baseline, status) => {
      const result = await given([baseline, fromGateway]).runImport('--add-to-catalog');
      expect([result.status, result.stdout.includes('/grants/')]).toEqual([status, status === 0]);
    },
  );

  const configMap = { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'c', namespace: DISPATCH } };
  const readable = kubernetes(DISPATCH, { podSelector: {}, policyTypes: ['Egress'] });
  const rejected = { endpointSelector: {}, ingress: [{ fromEntities: ['hosts'] }] };

  test.each([
    ['a ConfigMap', [configMap], 'pass --complete'],
    [
      'a rejected policy beside a readable one',
      [readable, policy(DISPATCH, rejected)],
      'correct that policy',
    ],
    ['a rejected clusterwide policy', [readable, clusterwide(rejected)], 'correct that policy'],
  ])('does not take a namespace for open from %s', async (_, documents, advice) => {
    const { runImport } = given([egress(), ...documents]);
    expect(await runImport()).toMatchObject({
      status: 1,
      stdout: '',
      stderr: expect.stringContaining(advice),
    });
    expect((await runImport('--complete')).stdout).toContain('orders-to-intake');
  });

  test.each([
    ['the whole port', [egress(), ingress()]],
    ['every request', [egress(), ingress({ toPorts: tcp(8080, [{}]) })]],
  ])("writes no grant for %s beside a grant's routes, and counts one item", async (_, documents) => {
    const result = await given(documents, grant()).runImport();
    expect(result).toMatchObject({ status: 1, stdout: '' });
    expect(result.stderr).toMatch(/void the routes of grant orders-to-intake.*also for p\.yaml:\d+/);
    expect(result.stderr).toContain('1 item not carried over');
  });

  test('says how many policies it read, and that none crosses teams', async () => {
    expect((await given(CLOSED).runImport()).stderr).toContain(
      'Read 2 policies, and found no rule between teams',
    );
  });
});

describe.concurrent('two versions of one policy', () => {
  const wide = ingress();
  const narrow = { ...ingress(http('GET', '/a')), metadata: wide.metadata };

  test('are both in doubt', async () => {
    const { runImport, findings, canI } = given([...CLOSED, egress(), wide, narrow]);
    expect(await runImport()).toMatchObject({ status: 1, stdout: '' });
    expect((await findings()).filter((each) => each.includes('another version'))).toHaveLength(2);
    expect((await canI('DELETE', '/admin')).stdout).toMatch(/^unknown: /);
  });

  test('are one where they agree', async () => {
    expect((await given([egress(), wide, structuredClone(wide)]).runImport()).status).toBe(0);
  });
});

describe.concurrent('can-i --policies', () => {
  test("is unknown where Cilium cannot compute the callee's policy, as check reports", async () => {
    const disabled = ingress({ authentication: { mode: 'disabled' }, ...http('POST', '/shipments') });
    const authenticated = grant();
    authenticated.spec.capability.network.authentication = { mode: 'required' };
    const { canI, findings } = given([...CLOSED, disabled], authenticated);
    expect(await findings()).toContainEqual(expect.stringMatching(/^Blocked: .*disables authentication/));
    expect((await canI('POST', '/shipments')).stdout).toMatch(/^unknown: .*cannot compute/s);
  });

  test.each([
    [undefined, 'unknown'],
    [DISPATCH, 'unknown'],
    ['elsewhere', 'yes'],
  ])('a policy of another kind in the namespace %s gives %s, and a note', async (namespace, word) => {
    const other = {
      ...policy(namespace, { tier: 'Admin' }, 'ClusterNetworkPolicy'),
      apiVersion: 'example.org/v1',
    };
    const { stdout, stderr } = await given([egress(), ingress(), other]).canI();
    expect(stdout.split(':')[0]).toBe(word);
    expect(stderr).toContain('ClusterNetworkPolicy is passed over');
  });

  test('says in its first line that a side is open only because nothing was given for it', async () => {
    const { stdout } = await given([ingress()]).canI();
    expect(stdout).toMatch(new RegExp(`^yes: .*open only because the input has no policy from ${SHOP}\n`));
  });
});
