import { describe, expect, test } from 'vitest';
import { servicegrant } from '../support/command.js';
import { grant, layOut, settings } from '../support/documents.js';
import { writeRepository, writeTree, yamlOf } from '../support/files.js';
import {
  closed,
  kubernetes,
  peer,
  DISPATCH,
  egress,
  ENVIRONMENTS,
  gitops,
  ingress,
  pods,
  policy,
  SHOP,
  tcp,
} from './policies.js';

async function reasonsFor(documents, ...grants) {
  const policies = writeTree({ 'policies.yaml': documents });
  const { status, stdout } = await servicegrant([
    'check',
    gitops(...grants),
    '--policies',
    policies,
    '--format',
    'json',
  ]);
  expect(status).toBe(0);
  return JSON.parse(stdout)
    .findings.filter(({ file }) => file.endsWith('policies.yaml'))
    .map(({ reason }) => reason);
}

describe.concurrent('check --policies', () => {
  const post = (path) => ingress({ toPorts: tcp(8080, [{ method: 'POST', path }]) });
  const from = (peer) => ingress({ fromEndpoints: [peer] });
  const clusterwide = policy(
    undefined,
    { endpointSelector: {}, ingress: [{ fromEndpoints: [{}] }] },
    'CiliumClusterwideNetworkPolicy',
  );

  test.each([
    ['the pair that the grant replaces', [egress(), post('/shipments')], []],
    ['another route', [post('/refunds')], ['Ungoverned']],
    ['another port', [egress({ toPorts: tcp(9090) })], ['Ungoverned']],
    ['another caller', [from(pods(SHOP, 'cart'))], ['Ungoverned']],
    ["a team's namespace with no environment", [from(pods('delta-maps-dev', 'tiles'))], ['Ungoverned']],
    ['local and platform peers', [from({}), from(pods('monitoring'))], []],
    ['a plain allow', [ingress()], ['Shadowed']],
    ['a plain allow for some of the pods', [from(pods(SHOP, 'orders', { version: 'v2' }))], ['Shadowed']],
    ['an empty HTTP rule', [ingress({ toPorts: tcp(8080, [{}]) })], ['Ungoverned', 'Shadowed']],
    ['every port', [ingress({ toPorts: undefined })], ['Ungoverned', 'Shadowed']],
    ['the whole namespace', [from(pods(SHOP))], ['Ungoverned', 'Shadowed']],
    ['any peer', [ingress({ fromEndpoints: undefined })], ['Ungoverned', 'Shadowed']],
    [
      'the cluster entity',
      [ingress({ fromEndpoints: undefined, fromEntities: ['cluster'] })],
      ['Ungoverned', 'Shadowed'],
    ],
    ['a clusterwide allow', [clusterwide], ['Ungoverned', 'Shadowed']],
    ['a default deny', [policy(DISPATCH, { endpointSelector: {}, ingress: [{}] })], []],
    ['a half that default deny stops', [from(pods(SHOP, 'cart')), closed(SHOP)], []],
    [
      'a Kubernetes NetworkPolicy for the caller',
      [
        kubernetes(DISPATCH, {
          podSelector: { matchLabels: { app: 'intake' } },
          ingress: [{ from: [peer(SHOP, 'orders')], ports: [{ port: 8080 }] }],
        }),
      ],
      ['Shadowed'],
    ],
    [
      'a deny of the granted call',
      [ingress({}, { ingress: undefined, ingressDeny: [{ fromEntities: ['all'] }] })],
      ['Blocked'],
    ],
    [
      'a deny on the way out',
      [egress({}, { egress: undefined, egressDeny: [{ toEndpoints: [pods(DISPATCH)] }] })],
      ['Blocked'],
    ],
    ['a deny of another port', [egress({}, { egress: undefined, egressDeny: [{ toPorts: tcp(22) }] })], []],
    ['two kinds of peer', [ingress({ fromEntities: ['world'] })], ['RejectedByCilium']],
    ['a variable in a CIDR', [ingress({ fromEndpoints: undefined, fromCIDR: ['${LAN}'] })], []],
    ['a Helm template', 'kind: CiliumNetworkPolicy\nspec: {{ toYaml .Values.spec }}: [', ['Unreadable']],
    ['a broken document beside a policy', `${yamlOf(ingress())}---\nkind: ConfigMap\ndata: [`, ['Shadowed']],
    ['a mistyped kind', [{ ...ingress(), kind: 'CiliumNetworkpolicy' }], ['Unreadable']],
    ['no kind', [{ ...ingress(), kind: undefined }], ['Unreadable']],
    ['a broken policy', 'kind: CiliumNetworkPolicy\nspec: [', ['Unreadable']],
    ['a broken file with no policy', 'spec: [', []],
  ])('beside a grant with routes: %s', async (_, documents, reasons) => {
    expect(await reasonsFor(documents, grant())).toEqual(reasons);
  });

  test.each([
    ['authentication', { authentication: { mode: 'required' } }, { authentication: { mode: 'disabled' } }],
    ['protocols', {}, { toPorts: [{ ...tcp(8080)[0], rules: { kafka: [{ topic: 'a' }] } }] }],
  ])('a clash of %s is reported on the grant', async (_, fields, rule) => {
    const policies = writeTree({ 'a.yaml': ingress(rule) });
    const { stdout } = await servicegrant(['check', gitops(grant(fields)), '--policies', policies]);
    expect(stdout).toMatch(/Blocked at .*orders-to-intake\.yaml/);
  });

  test('--strict passes a warning that the settings accept', async () => {
    const cwd = writeTree({ 'policies/baseline.yaml': clusterwide });
    const acceptedWarnings = [{ reason: 'Ungoverned', file: 'baseline.yaml', because: 'It is ours' }];
    const statusOf = async (root) =>
      (await servicegrant(['check', root, '--strict', '--policies', 'policies'], { cwd })).status;
    expect([await statusOf(gitops()), await statusOf(gitops(settings({ acceptedWarnings })))]).toEqual([
      1, 0,
    ]);
  });

  test('notes the services that have no default deny', async () => {
    const { stderr } = await servicegrant([
      'check',
      gitops(),
      '--policies',
      writeTree({ 'a.yaml': ingress() }),
    ]);
    expect(stderr).toContain(`gives tracking in ${DISPATCH} a default deny`);
  });

  test('an expired grant governs nothing', async () => {
    expect(await reasonsFor([egress()], grant({ expiresAt: '2020-01-01' }))).toEqual(['Ungoverned']);
  });

  test('a copy of a rendered policy passes only while its grant covers it', async () => {
    const { stdout } = await servicegrant(['render', '-'], { input: JSON.stringify(grant()) });
    expect(await reasonsFor(stdout, grant())).toEqual([]);
    expect(await reasonsFor(stdout)).toEqual(['Ungoverned', 'Ungoverned']);
    expect(await reasonsFor(stdout.replaceAll('8080', '22'), grant())).toEqual(['Ungoverned', 'Ungoverned']);
  });

  test("shows the policy's source line", async () => {
    const cwd = writeTree({ 'policies/a.yaml': egress() });
    const { stdout } = await servicegrant(['check', gitops(), '--policies', 'policies'], { cwd });
    expect(stdout).toMatch(/Ungoverned at policies\/a\.yaml:12\n.*\n +12 \| +- matchLabels:/);
  });

  const old = { 'policies/a.yaml': egress(), 'policies/broken.yaml': 'kind: NetworkPolicy\nspec: [' };
  const moved = (namespace) => ({
    ...old,
    'policies/kustomization.yaml': { namespace, resources: ['a.yaml'] },
  });

  test.each([
    ['leaves the policies alone', old, old, 0],
    ['revokes the grant that covered one', { ...old, ...layOut(grant()) }, old, 0],
    ['edits one', old, { ...old, 'policies/a.yaml': egress({ toPorts: tcp(9090) }) }, 1],
    ['moves one to another namespace', moved(SHOP), moved('alpha-search-dev'), 1],
    ['adds the directory', {}, old, 1],
  ])('under --base --strict, a change that %s', async (_, before, after, status) => {
    const [base, cwd] = [before, after].map((files) =>
      writeRepository({ ...layOut(...ENVIRONMENTS), ...files }),
    );
    const result = await servicegrant(['check', '--base', base, '--strict', '--policies', 'policies'], {
      cwd,
    });
    expect(result).toMatchObject({ status, stdout: expect.stringContaining('Ungoverned') });
  });
});
