import { cpSync, existsSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { addToCatalog } from '../../src/repo/catalog/plan.ts';
import { readRepository } from '../../src/repo/files/repository.ts';
import { namespace } from '../support/cluster-objects.js';
import { servicegrant } from '../support/command.js';
import { entry, environment, grant, layOut, settings } from '../support/documents.js';
import { temporaryDirectory, writeRepository, writeTree, yamlOf } from '../support/files.js';
import { EXAMPLE, PROJECT } from '../support/paths.js';
import { workload } from './manifests.js';

const NOW = ['--now', '2027-01-01'];
const NAME = 'app.kubernetes.io/name';
const LABELS = ['--team-label', 'team', '--product-label', 'product', '--stage-label', 'stage'];
const ON = settings({ catalog: true });

const read = (root, path) => readFileSync(join(root, path), 'utf8');
const servicesIn = (root, name) => parse(read(root, `catalog/${name}.yaml`)).spec.services;
const ownerOf = (root, name) =>
  Object.values(parse(read(root, `catalog/${name}.yaml`)).metadata.labels).join('/');

function snapshot(root) {
  const files = readdirSync(root, { recursive: true }).filter((path) => /\.(yaml|json)$/.test(path));
  return Object.fromEntries(files.map((path) => [path, read(root, path)]));
}

function catalog(root, documents, ...args) {
  return servicegrant(['catalog', '-', '--out', root, ...NOW, ...args], { input: yamlOf(...documents) });
}

/** Also proves that a second run changes nothing, and that the gate finds no conflict. */
async function written(root, documents, ...args) {
  const first = await catalog(root, documents, ...args);
  expect(first.status, first.stderr).toBe(0);
  const files = snapshot(root);
  expect(await catalog(root, documents.toReversed(), ...args)).toMatchObject({ status: 0, stdout: '' });
  expect(snapshot(root)).toEqual(files);
  const gate = await servicegrant(['check', root, ...NOW]);
  expect(gate.status, gate.stdout).toBe(0);
  return first;
}

function copyOf(directory) {
  const copy = temporaryDirectory();
  cpSync(directory, copy, { recursive: true });
  return copy;
}

test('the existing cluster goes from its workloads to a green check', async () => {
  const example = join(PROJECT, 'examples/existing-cluster');
  const cwd = copyOf(example);
  rmSync(join(cwd, 'gitops/catalog'), { recursive: true });
  const check = () => servicegrant(['check', '--strict', '--workloads', 'workloads', ...NOW], { cwd });
  expect((await check()).status).toBe(1);

  const shared = ['kafka', 'ingress', 'monitoring'].flatMap((name) => ['--all-stages', name]);
  await servicegrant(['catalog', 'workloads', '--out', 'gitops', ...LABELS, ...shared], { cwd });
  expect(snapshot(cwd)).toEqual(snapshot(example));
  expect(await check()).toEqual({
    status: 0,
    stdout: 'Checked 11 grants: 0 errors, 0 warnings.\n',
    stderr: '',
  });
});

describe('selectors', () => {
  const selectorsOf = async (...documents) => {
    const root = join(temporaryDirectory(), 'new/gitops');
    const { stderr } = await written(root, documents);
    return { services: servicesIn(root, 'shop'), stderr };
  };

  test.for([
    { version: 'blue' },
    { 'app.kubernetes.io/version': 'latest' },
    { 'helm.sh/chart': 'api' },
    { 'pod-template-hash': 'x' },
    { 'rollouts-pod-template-hash': 'x' },
    { 'example.com/built-from': '9f8e7d6c' },
    { release: 'canary' },
    { 'spilo-role': 'master' },
  ])('two workloads that differ only in %o are one service', async (label) => {
    const { services } = await selectorsOf(
      workload('shop/api', { [NAME]: 'api' }),
      workload('shop/api-next', { [NAME]: 'api', ...label }),
    );
    expect(services).toEqual({ api: { podLabels: { [NAME]: 'api' } } });
  });

  test('two releases of one chart are told apart, and a lone one needs only its name', async () => {
    const release = (name, instance) => ({ [NAME]: name, 'app.kubernetes.io/instance': instance });
    const { services } = await selectorsOf(
      workload('shop/a', release('redis', 'cache')),
      workload('shop/b', release('redis', 'redis-queue')),
      workload('shop/c', release('nginx', 'site')),
    );
    expect(services).toEqual({
      nginx: { podLabels: { [NAME]: 'nginx' } },
      'redis-cache': { podLabels: release('redis', 'cache') },
      'redis-queue': { podLabels: release('redis', 'redis-queue') },
    });
  });

  test("the platform's own label has the first claim on a name, and odd values stay text", async () => {
    const { services } = await selectorsOf(
      workload('shop/a', { [NAME]: 'api' }),
      workload('shop/b', { app: 'api' }),
      workload('shop/c', { app: 'Order_Book' }),
      workload('shop/d', { app: 'no' }),
      workload('shop/e', { 'k8s-app': '010' }),
      workload('shop/f', { app: 'constructor' }),
    );
    expect(services).toEqual({
      api: {},
      'api-2': { podLabels: { [NAME]: 'api' } },
      'order-book': { podLabels: { app: 'Order_Book' } },
      no: {},
      '010': { podLabels: { 'k8s-app': '010' } },
      constructor: {},
    });
  });

  test("with no label that names it, a workload's own selector is used", async () => {
    const { services } = await selectorsOf(
      workload('shop/db', { tier: 'db', 'cost-centre': 'a' }, { selector: { tier: 'db' } }),
    );
    expect(services).toEqual({ db: { podLabels: { tier: 'db' } } });
  });

  test('what cannot be selected, or not alone, is said', async () => {
    const { services, stderr } = await selectorsOf(
      workload('shop/api', { app: 'api' }),
      workload('shop/migrate', { app: 'api', component: 'migrate' }, { apiVersion: 'batch/v1', kind: 'Job' }),
      workload('shop/bare', { version: 'v1' }),
      workload('shop/agent', { app: 'agent' }, { kind: 'DaemonSet', pod: { hostNetwork: true } }),
    );
    expect(Object.keys(services)).toEqual(['api', 'api-migrate']);
    expect(stderr).toMatch(/api selects both Deployment api and Job migrate/);
    expect(stderr).toMatch(/Deployment bare is left out.*no stable label/);
    expect(stderr).toMatch(/DaemonSet agent is left out.*host network/);
  });
});

describe('owners', () => {
  const api = (name) => workload(`${name}/api`, { app: 'api' });

  test('come from labels, and else from the namespace and --stage, and are never given twice', async () => {
    const root = temporaryDirectory();
    const cards = { team: 'Pay_Ments', product: 'cards', stage: 'prod' };
    const documents = [
      ...[namespace('a', cards), namespace('b', cards), namespace('c', { team: 'data' })],
      ...['a', 'b', 'c', 'd', 'kube-system'].map(api),
    ];
    const { stderr } = await written(root, documents, ...LABELS, '--stage', 'dev');
    expect(['a', 'b', 'c', 'd'].map((name) => ownerOf(root, name))).toEqual([
      'pay-ments/cards/prod',
      'pay-ments/b/prod',
      'data/c/dev',
      'd/d/dev',
    ]);
    expect(stderr).toContain('pay-ments/cards/prod already means the namespace a');
    expect(stderr).toContain('d has no Namespace among the sources');
    expect(existsSync(join(root, 'catalog/kube-system.yaml'))).toBe(false);

    const { stdout } = await written(root, documents, '--only', 'kube-*');
    expect(stdout).toBe(`${join(root, 'catalog/kube-system.yaml')}\n`);
  });

  test('labels take neither the namespace nor the coordinates of an entry or an environment', async () => {
    const root = writeRepository(
      layOut(ON, entry('a', 'red/one/prod'), environment('blue/two/prod', { tier: 'PCI' })),
    );
    const claim = { team: 'blue', product: 'two', stage: 'prod' };
    const documents = [
      namespace('a', claim),
      namespace('b', claim),
      namespace('blue-two-prod', { team: 'red' }),
    ];
    const { stderr } = await written(
      root,
      [...documents, ...['a', 'b', 'blue-two-prod'].map(api)],
      ...LABELS,
    );
    expect(['a', 'b', 'blue-two-prod'].map((name) => ownerOf(root, name))).toEqual([
      'red/one/prod',
      'blue/b/prod',
      'blue/two/prod',
    ]);
    expect(stderr).toContain('a stays red/one/prod, although its labels say blue/two/prod');
    expect(parse(read(root, 'catalog/blue-two-prod.yaml')).spec.tier).toBe('PCI');
  });

  test('a namespace that two environments contest is left out', async () => {
    const root = writeRepository(layOut(environment('a/b-c/dev'), environment('a-b/c/dev')));
    const { stderr } = await catalog(root, [api('a-b-c-dev')]);
    expect(stderr).toContain('a-b-c-dev is left out');
    expect(existsSync(join(root, 'catalog'))).toBe(false);
  });
});

describe('what people have written', () => {
  const head = yamlOf(entry('shop', 'red/one/prod')).replace('spec: {}\n', '');
  const json = JSON.stringify(entry('shop', 'red/one/prod', { services: { web: {} } }), null, 2);
  const indented = `${head}spec:\n  services:\n    web: {}\n`.replace(/^(?=.)/gm, '    ').trimStart();

  test.for([
    [
      'comments',
      `# Ours.\n${head}spec:\n    services:\n        # The site.\n        web: {} # yes\n\n    # Audited.\n    tier: gold\n`,
    ],
    [
      'a block at the end',
      `${head}spec:\n  services:\n    web:\n      podLabels:\n        app: web # yes\n# End.\n`,
    ],
    ['no last line end', `${head}spec:\n  services:\n    web: {}`],
    ['CRLF', `${head}spec:\n  services:\n    web: {}\n`.replaceAll('\n', '\r\n')],
    ['no services', `${head}spec:\n  tier: gold # yes\n`],
    ['an empty spec', `${head}spec: {} # Later.\n`],
    ['empty services', `${head}spec:\n  services: {}\n  tier: gold\n`],
    ['braces', `${head}spec: { services: { web: {} } }\n`],
    ['JSON', json],
    [
      'a second document',
      `${yamlOf(entry('other', 'red/two/prod'))}---\n${head}spec:\n  services:\n    web: {}\n`,
    ],
    ['a List', `apiVersion: v1\nkind: List\nitems:\n  - ${indented}`],
  ])('an entry with %s is only added to', async ([form, text]) => {
    const path = `catalog/teams/red.${form === 'JSON' ? 'json' : 'yaml'}`;
    const root = writeRepository({ ...layOut(ON), [path]: text });
    await written(root, [workload('shop/web', { app: 'web' }), workload('shop/api', { [NAME]: 'api' })]);

    const after = read(root, path);
    // What was there is still there, in order, but for braces that have gained content.
    const kept = [...text.replace(/(spec|services): \{\}/, '$1:')].reduce(
      (from, character) => (from < 0 ? from : after.indexOf(character, from) + 1 || -1),
      0,
    );
    expect(kept).toBeGreaterThan(0);
    if (form === 'JSON') expect(JSON.parse(after).spec.services).toHaveProperty('api');
    if (form === 'CRLF') expect(after).not.toMatch(/[^\r]\n/);
    const { writes, parties } = addToCatalog(
      readRepository(root),
      [{ namespace: 'shop', pods: { podLabels: { [NAME]: 'api' } } }],
      { now: 0 },
    );
    expect(writes).toEqual([]);
    expect(parties).toMatchObject([{ team: 'red', service: 'api' }]);
  });

  test('a renamed or merged service stays, and so does one whose pods are gone', async () => {
    const services = { site: { podLabels: { app: 'web' } }, api: { podLabels: { app: 'old' } } };
    const root = writeRepository(layOut(ON, entry('shop', 'red/one/prod', { services })));
    const { stdout, stderr } = await written(root, [
      workload('shop/a', { app: 'web', component: 'a' }),
      workload('shop/b', { app: 'web', component: 'b' }),
      workload('shop/api', { app: 'api' }),
    ]);
    expect(stdout).toBe('');
    expect(stderr).toContain('api stays app=old, which no workload has');
  });

  test.for([
    [
      '# Ours.\nBASEserviceLabel: app # As ever.\n',
      '# Ours.\nBASEserviceLabel: app # As ever.\ncatalog: true\n',
    ],
    ['BASEcatalog: false # Soon.\nwriters: [a]\n', 'BASEcatalog: true # Soon.\nwriters: [a]\n'],
    ['BASEwriters:\n- a\n', 'BASEwriters:\n- a\ncatalog: true\n'],
    ['# Nothing yet.\n', '# Nothing yet.\nBASEcatalog: true\n'],
  ])('the settings %j keep their comments', async (texts) => {
    const [before, after] = texts.map((text) => text.replace('BASE', yamlOf(settings())));
    const root = writeRepository({ 'servicegrant.yaml': before });
    await written(root, [workload('shop/web', { app: 'web' })]);
    expect(read(root, 'servicegrant.yaml')).toBe(after);
  });
});

describe('a platform that uses only the template', () => {
  const workloads = [
    workload('alpha-shop-dev/orders', { app: 'orders', [NAME]: 'order-service' }),
    // The grants select app=intake, which this lacks: the name must not move to it.
    workload('bravo-dispatch-dev/intake', { [NAME]: 'intake' }),
    workload('bravo-dispatch-dev/new', { [NAME]: 'new' }),
    namespace('elsewhere', { team: 'alpha', product: 'shop', stage: 'prod' }),
    workload('elsewhere/orders', { app: 'orders' }),
  ];

  test.for(['with', 'without'])('%s environments keeps every policy', async (form) => {
    const before = copyOf(EXAMPLE);
    if (form === 'without')
      for (const path of ['environments', 'servicegrant.yaml'])
        rmSync(join(before, path), { recursive: true });
    const after = copyOf(before);
    const { stderr } = await written(after, workloads, ...LABELS);
    expect(stderr).toContain('intake stays app=intake');
    expect(servicesIn(after, 'bravo-dispatch-dev').new).toEqual({ podLabels: { [NAME]: 'new' } });

    const run = async (...args) => (await servicegrant([...args, ...NOW])).stdout;
    const render = (root) => run('render', join(root, 'grants'), '--root', root);
    expect(await render(after)).toContain('kind: CiliumNetworkPolicy');
    expect(await render(after)).toBe(await render(before));
    expect(await run('diff', before, after)).toBe(await run('diff', before, before));
  });

  test('a service that only an environment lists, and no grant names, gets its real pods', async () => {
    const root = writeRepository(layOut(environment('red/one/dev', { services: ['api'] })));
    await written(root, [workload('red-one-dev/api', { [NAME]: 'api' })]);
    expect(servicesIn(root, 'red-one-dev')).toEqual({ api: { podLabels: { [NAME]: 'api' } } });
  });
});

describe('nothing is written', () => {
  const web = workload('shop/web', { app: 'web' });
  const shared = [
    settings({ namespace: '{team}-{stage}' }),
    grant(),
    grant({ name: 'other', target: 'bravo/tracking/dev/api' }),
  ];
  const aliased = `${yamlOf(entry('shop', 'red/one/prod')).replace('spec: {}', 'spec:\n  services: &all {}')}`;
  const list = `kind: List\nitems:\n${[aliased, yamlOf(entry('b', 'red/two/prod')).replace('spec: {}', 'spec: { services: *all }')].map((text) => `- ${text.replace(/\n(?=.)/g, '\n  ')}`).join('')}`;

  test.for([
    ['grants give one namespace two owners', layOut(...shared), [web], /bravo-dev is named both as/],
    ['an entry cannot be read', { ...layOut(ON), 'catalog/a.yaml': 'a: [' }, [web], /catalog\/a.yaml:1/],
    ["catalog/ is another tool's", { 'catalog/a.yaml': { kind: 'Component' } }, [web], /does not belong/],
    [
      'an alias shares the services',
      { ...layOut(ON), 'catalog/a.yaml': list },
      [web],
      /by hand:\s+# shop\s+web: \{\}/,
    ],
    ['no workload has a namespace', {}, [workload('api', { app: 'api' })], /NAMESPACE=PATH/],
    ['there is no workload', {}, [namespace('shop')], /found no workload/],
  ])('when %s', async ([, files, documents, message]) => {
    const root = writeRepository(files);
    const before = snapshot(root);
    const { status, stderr } = await catalog(root, documents);
    expect(stderr).toMatch(message);
    expect(status).toBe(1);
    expect(snapshot(root)).toEqual(before);
  });

  test('from a chart that is not rendered', async () => {
    const chart = writeTree({ 'a.yaml': 'kind: Deployment\nmetadata:\n  name: {{ .Release.Name }}\n' });
    const { status, stderr } = await servicegrant(['catalog', chart, '--out', temporaryDirectory()]);
    expect(stderr).toContain('helm template');
    expect(status).toBe(1);
  });

  test('under --dry-run', async () => {
    const root = join(temporaryDirectory(), 'new');
    expect((await catalog(root, [web], '--dry-run')).stdout).toContain('catalog/shop.yaml');
    expect(existsSync(root)).toBe(false);
  });
});

test('a wanted service never takes the name of other pods', () => {
  const root = writeRepository(layOut(environment('red/one/dev', { services: ['api'] })));
  const forms = [
    { podLabels: { [NAME]: 'api' } },
    { podLabels: { app: 'api' } },
    { allPods: true },
    { entity: 'ingress' },
  ];
  const wanted = [...forms, forms[0]].map((pods) => ({ namespace: 'red-one-dev', pods }));
  const { parties, writes } = addToCatalog(readRepository(root), wanted, { now: 0 });
  expect(parties.map(({ service }) => service)).toEqual(['api-2', 'api', 'any', 'gateway', 'api-2']);
  expect(writes.map(({ path }) => path)).toEqual(['catalog/red-one-dev.yaml', 'servicegrant.yaml']);
  expect(parse(writes[0].text).spec.services).toEqual({
    'api-2': forms[0],
    any: forms[2],
    gateway: forms[3],
  });
});

test("a grant's word does not make its team the owner of a namespace that is labelled as another's", async () => {
  const platform = settings({ namespace: '{product}-{stage}' });
  const claim = (expiresAt) => layOut(platform, grant({ target: 'web/payments/prod/api', expiresAt }));
  const sources = [
    namespace('payments-prod', { team: 'payments' }),
    workload('payments-prod/api', { app: 'api' }),
  ];
  const live = await catalog(writeRepository(claim()), sources, '--team-label', 'team');
  expect(live).toMatchObject({
    status: 1,
    stdout: '',
    stderr: expect.stringContaining('whose label says payments'),
  });
  const root = writeRepository(claim('2020-01-01'));
  await catalog(root, sources, '--team-label', 'team');
  expect(ownerOf(root, 'payments-prod')).toMatch(/^payments\//);
});

test("an operator's pod counts when its StatefulSet is not given", async () => {
  const ownerReferences = [{ apiVersion: 'apps/v1', kind: 'StatefulSet', name: 'db' }];
  const metadata = { name: 'db-0', namespace: 'shop', labels: { app: 'db' }, ownerReferences };
  const root = temporaryDirectory();
  await written(root, [{ apiVersion: 'v1', kind: 'Pod', metadata, spec: {} }]);
  expect(servicesIn(root, 'shop')).toEqual({ db: {} });
});

test('a label that no Namespace has stops the run, before it writes wrong owners', async () => {
  const sources = [namespace('shop', { 'acme.io/team': 'web' }), workload('shop/web', { app: 'web' })];
  const root = temporaryDirectory();
  expect(await catalog(root, sources, '--team-label', 'team')).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('no Namespace has the label or annotation "team"'),
  });
  expect(snapshot(root)).toEqual({});
});

test("a Helm chart's test pod is no service", async () => {
  const metadata = {
    name: 'probe',
    namespace: 'shop',
    labels: { app: 'chart' },
    annotations: { 'helm.sh/hook': 'test' },
  };
  const root = temporaryDirectory();
  await written(root, [
    { apiVersion: 'v1', kind: 'Pod', metadata, spec: {} },
    workload('shop/web', { app: 'web' }),
  ]);
  expect(servicesIn(root, 'shop')).toEqual({ web: {} });
});

test('a Namespace with no workload is entered by its annotation, beside a CronJob that has no namespace', async () => {
  const root = temporaryDirectory();
  const owned = namespace('charts');
  owned.metadata.annotations = { 'example.com/owner': 'Payments' };
  const stray = {
    apiVersion: 'batch/v1',
    kind: 'CronJob',
    metadata: { name: 'nightly' },
    spec: { jobTemplate: { spec: { template: { metadata: { labels: { app: 'nightly' } } } } } },
  };
  const { stderr } = await catalog(
    root,
    [owned, namespace('nobodys'), stray],
    '--team-label',
    'example.com/owner',
  );
  expect(stderr).toContain('CronJob nightly names no namespace');
  expect(readdirSync(join(root, 'catalog'))).toEqual(['charts.yaml']);
  expect([ownerOf(root, 'charts'), servicesIn(root, 'charts')]).toEqual(['payments/charts/prod', {}]);
  expect((await servicegrant(['check', root])).status).toBe(0);
});

test('a selector excludes a workload that names no namespace, since it may be a neighbour', async () => {
  const part = (component) => ({
    'app.kubernetes.io/name': 'shop',
    'app.kubernetes.io/component': component,
  });
  const servicesBeside = async (neighbour) => {
    const root = temporaryDirectory();
    await catalog(root, [workload('shop/web', part('web')), workload(neighbour, part('jobs'))]);
    return Object.values(servicesIn(root, 'shop'));
  };
  expect(await servicesBeside('jobs')).toEqual([{ podLabels: part('web') }]);
  expect(await servicesBeside('other/jobs')).not.toContainEqual({ podLabels: part('web') });
});
