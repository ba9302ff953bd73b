import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { check } from '../gate/check.js';
import {
  baseline,
  closed,
  DISPATCH,
  egress,
  ingress,
  loadBalancer,
  SHOP,
  workload,
} from '../migration/policies.js';
import { openCase } from '../support/cases.js';
import { servicegrant } from '../support/command.js';
import { ceiling, entry, grant, layOut, settings } from '../support/documents.js';
import { expectedPair } from '../support/expected-pair.js';
import { writeRepository, writeTree, yamlOf } from '../support/files.js';
import { createRepository } from '../support/git.js';

const SOURCES = { policies: ['baselines'] };
const DISPATCH_BASELINE = baseline(DISPATCH);
const CART = 'alpha/shop/dev/cart';

async function verdictOn(head, base) {
  const { status, findings } = await check(head, { base, args: ['--strict'] });
  const reasons = findings.map(({ reason }) => reason);
  return { status, reasons: reasons.filter((each) => ['Isolates', 'Opens', 'Withdraws'].includes(each)) };
}

describe('Isolates', () => {
  test.for(['text', 'json', 'sarif'])('a target behind a LoadBalancer, in %s', async (format) => {
    const { run } = openCase('first-grant-cuts-external');
    const { status, stdout } = await run('check', '--strict', '--workloads', 'workloads', '--format', format);
    expect({ status, stdout }).toEqual({
      status: 1,
      stdout: expect.stringMatching(/Isolates[^]*of type LoadBalancer/),
    });
  });

  const metadata = { name: 'intake', namespace: DISPATCH };
  const service = (type) => ({
    apiVersion: 'v1',
    kind: 'Service',
    metadata,
    spec: { type, selector: { app: 'intake' }, ports: [{ name: 'web', port: 80, targetPort: 'http' }] },
  });
  const route = {
    apiVersion: 'gateway.networking.k8s.io/v1',
    kind: 'HTTPRoute',
    metadata,
    spec: {
      parentRefs: [{ name: 'edge', namespace: 'infra-edge-dev' }],
      rules: [{ backendRefs: [{ name: 'intake', port: 80 }] }],
    },
  };
  const ingressRoute = {
    apiVersion: 'networking.k8s.io/v1',
    kind: 'Ingress',
    metadata,
    spec: { defaultBackend: { service: { name: 'intake', port: { name: 'web' } } } },
  };
  const fromProxy = grant({ name: 'proxy', subject: 'infra/edge/dev/proxy' });
  const fromWorld = ingress(
    { fromEndpoints: undefined, fromEntities: ['world'] },
    { enableDefaultDeny: { ingress: false } },
  );
  const cartsRule = egress({}, { endpointSelector: { matchLabels: { app: 'cart' } } });
  test.for([
    ['a NodePort', { apps: [service('NodePort')] }, true],
    ['a NodePort that a policy allows', { apps: [service('NodePort')], policies: [fromWorld] }, false],
    [
      'a NodePort that was closed already',
      { apps: [service('NodePort')], policies: [closed(DISPATCH)] },
      false,
    ],
    [
      'a NodePort, where grants only add',
      { apps: [service('NodePort')], fields: { isolation: 'Baseline' } },
      false,
    ],
    ['a ClusterIP', { apps: [service('ClusterIP')] }, false],
    ['a route', { apps: [service(), route] }, true],
    ['a route whose proxy has a grant', { apps: [service(), route], grants: [fromProxy] }, false],
    ['an Ingress', { apps: [service(), ingressRoute] }, true],
    ["another's egress rule", { policies: [cartsRule] }, true],
    ["its own caller's egress rule", { policies: [egress()] }, false],
  ])('a first grant, and %s', async ([, { apps = [], policies = [], grants = [], fields }, isCut]) => {
    const pods = [
      workload(DISPATCH, { app: 'intake' }, [{ name: 'http', containerPort: 8080 }]),
      workload(SHOP, { app: 'orders' }),
    ];
    const files = {
      ...layOut(settings({ ...SOURCES, workloads: ['apps.yaml'], ...fields }), grant(), ...grants),
      'apps.yaml': [...pods, ...apps],
      'baselines/all.yaml': policies,
    };
    expect((await verdictOn(files)).reasons).toEqual(isCut ? ['Isolates'] : []);
  });

  test('fails only the change that causes it, and never a revocation', async () => {
    const platform = {
      ...layOut(settings({ ...SOURCES, acceptedWarnings: [{ reason: 'Ungoverned', because: 'Old' }] })),
      'baselines/cart.yaml': cartsRule,
    };
    const [one, two] = [layOut(grant()), layOut(grant(), grant({ name: 'cart', subject: CART }))].map(
      (files) => ({ ...platform, ...files }),
    );
    expect(await verdictOn(one, platform)).toEqual({ status: 1, reasons: ['Isolates'] });
    expect(await verdictOn(one, two)).toEqual({ status: 0, reasons: ['Isolates'] });
    expect(await verdictOn({ ...one, ...layOut(grant({ reason: 'Edited' })) }, one)).toEqual({
      status: 0,
      reasons: ['Isolates'],
    });
  });

  test.for([
    ['an untracked file', 'rendered.yaml'],
    ['standard input', '-'],
  ])('holds up no revocation when the workloads are %s', async ([, source]) => {
    const files = layOut(settings(), grant(), grant({ name: 'cart', subject: CART }));
    const { directory: cwd, commit } = await createRepository(files);
    await commit({ 'grants/bravo/cart.yaml': undefined });
    // The grant that stays has no caller's pods, which is an older fault.
    const apps = [workload(SHOP, { app: 'cart' }), workload(DISPATCH, { app: 'intake' })];
    const input = yamlOf(...apps, loadBalancer(DISPATCH, 'intake'));
    writeTree({ 'rendered.yaml': input }, cwd);
    const args = ['check', '--base', 'HEAD~', '--strict', '--workloads', source];
    expect(await servicegrant(args, { cwd, input })).toMatchObject({
      status: 0,
      stdout: expect.stringContaining('Isolates'),
    });
  });

  test.for([
    ['a Service', undefined, baseline(DISPATCH), 1],
    ['DNS', undefined, closed(SHOP), 1],
    ['DNS, in an edit', baseline(SHOP), closed(SHOP), 1],
    ['nothing', undefined, baseline(SHOP), 0],
  ])('a baseline that cuts %s', async ([, before, after, status]) => {
    const [base, head] = [before, after].map((policy) => ({
      ...layOut(settings({ ...SOURCES, workloads: ['apps.yaml'] })),
      'apps.yaml': loadBalancer(DISPATCH, 'intake'),
      'baselines/a.yaml': policy,
    }));
    expect(await verdictOn(head, base)).toEqual({ status, reasons: status ? ['Isolates'] : [] });
  });

  test.for([
    ['a new Service', [], [loadBalancer(DISPATCH, 'intake')], 1],
    [
      "the end of the world's rule",
      [loadBalancer(DISPATCH, 'intake'), fromWorld],
      [loadBalancer(DISPATCH, 'intake')],
      0,
    ],
  ])('an old baseline, and %s', async ([, before, after, status]) => {
    const [base, head] = [before, after].map((documents) => ({
      ...layOut(settings({ policies: ['baselines', 'apps.yaml'], workloads: ['apps.yaml'] })),
      'apps.yaml': documents,
      'baselines/a.yaml': DISPATCH_BASELINE,
    }));
    expect(await verdictOn(head, base)).toEqual({ status, reasons: ['Isolates'] });
  });

  test.for([SHOP, DISPATCH])('a baseline of %s that could sync before its grants', async (namespace) => {
    const open = layOut(settings({ ...SOURCES, isolation: 'Baseline' }));
    const granted = { ...open, ...layOut(grant()) };
    const head = { ...granted, 'baselines/a.yaml': baseline(namespace) };
    expect(await verdictOn(head, open)).toEqual({ status: 1, reasons: ['Isolates'] });
    expect(await verdictOn(head, granted)).toEqual({ status: 0, reasons: [] });
  });
});

describe('Opens', () => {
  const closing = { 'baselines/a.yaml': closed(DISPATCH) };
  const [plain, additive] = [
    layOut(settings(SOURCES)),
    layOut(settings({ ...SOURCES, isolation: 'Baseline' })),
  ];
  const granted = layOut(grant());
  const copied = (isolation) => ({
    ...layOut(settings({ policies: ['copy.yaml'], isolation })),
    'copy.yaml': expectedPair()[`ingress-${DISPATCH}`],
  });
  test.for([
    ['a last grant is revoked', { ...plain, ...granted }, plain, 0, ['Opens']],
    ['the same under a baseline', { ...plain, ...granted, ...closing }, { ...plain, ...closing }, 0, []],
    ['isolation is switched', { ...plain, ...granted }, { ...additive, ...granted }, 1, ['Opens']],
    [
      'the same under a baseline',
      { ...plain, ...granted, ...closing },
      { ...additive, ...granted, ...closing },
      0,
      [],
    ],
    [
      'the settings have a fault',
      { ...plain, ...closing },
      { ...layOut(settings({ isolation: 'baseline' })), ...closing },
      1,
      [],
    ],
    [
      'isolation is switched beside a saved copy of the policies',
      { ...copied('Grant'), ...granted },
      { ...copied('Baseline'), ...granted },
      1,
      ['Opens'],
    ],
    ['a baseline is deleted', { ...plain, ...closing }, plain, 1, ['Opens']],
  ])('%s', async ([, base, head, status, reasons]) => {
    expect(await verdictOn(head, base)).toEqual({ status, reasons });
  });

  test("reads the base revision's own sources, outside the gitops directory too", async () => {
    const files = {
      'gitops/servicegrant.yaml': settings({ policies: ['../platform'] }),
      'platform/baselines/a.yaml': closed(SHOP),
      'platform/b.yaml': closed(DISPATCH),
    };
    const { directory: cwd, commit } = await createRepository(files);
    await commit({ 'platform/baselines': undefined });
    const { status, stdout } = await servicegrant(['check', '--base', 'HEAD~', '--strict'], { cwd });
    expect({ status, stdout }).toEqual({
      status: 1,
      stdout: expect.stringContaining('Opens at platform/baselines/a.yaml'),
    });
  });
});

describe('Withdraws', () => {
  const catalog = [
    entry(SHOP, 'alpha/shop/dev', { services: { orders: {} } }),
    entry(DISPATCH, 'bravo/dispatch/dev', { services: { intake: {} } }),
  ];
  const grants = Array.from({ length: 72 }, (_, index) =>
    grant({ name: `a${index}`, ports: [1000 + index] }),
  );
  const base = layOut(settings({ catalog: true }), ...catalog, ...grants);
  const tiered = entry(DISPATCH, 'bravo/dispatch/dev', { services: { intake: {} }, tier: 'gold' });
  test.for([
    ['a ceiling', base, layOut(ceiling({ allowedPorts: [1] })), 'ceilings/limits.yaml', 0],
    ['a deleted entry', base, { [`catalog/${SHOP}.yaml`]: undefined }, `catalog/${SHOP}.yaml`, 1],
    [
      'a deleted service',
      base,
      layOut(entry(SHOP, 'alpha/shop/dev', { services: { cart: {} } })),
      `catalog/${SHOP}.yaml`,
      1,
    ],
    [
      'a tier that the settings now regulate',
      { ...base, ...layOut(tiered) },
      layOut(settings({ catalog: true, regulatedTiers: ['gold'] })),
      'servicegrant.yaml',
      0,
    ],
  ])('%s is one finding, shown first, with the count', async ([, before, changes, file, status]) => {
    const result = await check({ ...before, ...changes }, { base: before, args: ['--strict'] });
    expect(result.findings.filter(({ reason }) => reason === 'Withdraws')).toEqual([result.findings[0]]);
    expect(result).toMatchObject({
      status,
      findings: { 0: { file, message: expect.stringContaining('72 grants') } },
    });
  });

  test('the summary does not call those grants untouched', async () => {
    const head = writeRepository({ ...base, ...layOut(ceiling({ allowedPorts: [1] })) });
    expect((await servicegrant(['check', head, '--base', writeRepository(base)])).stdout).toContain(
      '(72 on grants that this change withdraws)',
    );
  });
});

test.for([
  ['a grant', grant()],
  ["a copy of a grant's policy", expectedPair()[`ingress-${DISPATCH}`]],
  ['a ConfigMap', { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'a' } }],
  [
    "another product's policy",
    { apiVersion: 'projectcalico.org/v3', kind: 'NetworkPolicy', metadata: { name: 'a' } },
  ],
])('baselines/ takes no %s', async ([, document]) => {
  expect(await check({ 'baselines/a.yaml': document })).toMatchObject({
    status: 1,
    summary: ['error UnexpectedFile baselines/a.yaml'],
  });
});

describe('a source in the settings', () => {
  test.for(['/etc', '-'])('may not be %s', async (source) => {
    expect((await check(layOut(settings({ policies: [source] })))).summary).toEqual([
      'error InvalidSpec servicegrant.yaml',
    ]);
  });

  test.for([
    ['gone', 'does not exist'],
    ['../outside', 'is outside the repository'],
  ])('%s is named, and holds up no change', async ([source, why]) => {
    const top = writeTree({ 'outside/a.yaml': closed(SHOP) });
    writeTree({ 'repository/grants/.gitkeep': '' }, top);
    const { directory: cwd } = await createRepository(
      layOut(settings({ policies: [source] })),
      join(top, 'repository'),
    );
    expect(await servicegrant(['check', '--strict', '--base', 'HEAD'], { cwd })).toMatchObject({
      status: 0,
      stdout: expect.stringContaining(why),
    });
  });
});

describe('under --strict', () => {
  const soon = { expiresAt: '2027-01-05', ports: [80, 81] };
  test.for([
    ['loses a port', { ...soon, ports: [80] }, 0],
    ['ends sooner', { ...soon, expiresAt: '2027-01-02' }, 0],
    ['is backdated', { ...soon, expiresAt: '2026-01-01' }, 0],
    ['trades a port', { ...soon, ports: [82] }, 1],
    ['only gets another reason', { ...soon, reason: 'Another' }, 1],
  ])('a grant that expires soon, and %s', async ([, fields, status]) => {
    expect((await verdictOn(layOut(grant(fields)), layOut(grant(soon)))).status).toBe(status);
  });

  test("relabelling a party's pods fails, whichever workload is nearest", async () => {
    const [base, head] = ['orders', 'something-else'].map((app) => ({
      ...layOut(settings({ workloads: ['apps.yaml'] }), grant()),
      'apps.yaml': [workload(SHOP, { app }), workload(SHOP, { app: 'orders-db' })],
    }));
    expect((await verdictOn(head, base)).status).toBe(1);
    expect((await verdictOn(head, head)).status).toBe(0);
  });

  test('taking a policy out of its kustomization fails', async () => {
    const [base, head] = ['a.yaml, b.yaml', 'a.yaml'].map((listed) => ({
      ...layOut(settings(SOURCES)),
      'baselines/kustomization.yaml': `resources: [${listed}]\n`,
      'baselines/a.yaml': DISPATCH_BASELINE,
      'baselines/b.yaml': { ...DISPATCH_BASELINE, metadata: { name: 'b', namespace: DISPATCH } },
    }));
    expect((await verdictOn(head, base)).status).toBe(1);
  });
});
