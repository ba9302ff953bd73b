import { describe, expect, test } from 'vitest';
import { openCase } from '../support/cases.js';
import { servicegrant } from '../support/command.js';
import { INTAKE, ORDERS } from '../support/documents.js';
import { parseStream, writeTree } from '../support/files.js';
import { egress, gitops, ingress, pods } from './policies.js';

function open(name) {
  const { run } = openCase(name);
  return {
    run,
    runImport: (...args) => run('import', ...(args.length > 0 ? args : ['policies']), '--out', 'gitops'),
    findings: async () =>
      JSON.parse(
        (await run('check', 'gitops', '--policies', 'policies', '--format', 'json')).stdout,
      ).findings.filter(({ file }) => file.startsWith('policies/')),
  };
}

const WEB_TO_API = 'gitops/grants/blue/web-to-api.yaml\n';

describe.concurrent('known pitfalls', () => {
  test('a filter on egress only gives no grant yet, and the edit to make first', async () => {
    const result = await open('filter-on-egress-only').runImport();
    expect(result).toMatchObject({ status: 1, stdout: '' });
    expect(result.stderr).toMatch(/ingress rule at policies\/p\.yaml:\d+ .* first narrow/);
  });

  test("a rule that rides on a grant's egress is a finding", async () => {
    const findings = await open('rides-on-grant-egress').findings();
    expect(findings.map(({ message }) => message).join('\n')).toMatch(
      /covers orders in .* for DELETE \/admin/,
    );
  });

  test('NAMESPACE=PATH gives the namespace that Argo CD would', async () => {
    const { runImport } = open('namespace-from-argo');
    expect((await runImport()).stderr).toContain('NAMESPACE=PATH');
    const result = await runImport('red-store-dev=policies/store', 'blue-books-dev=policies/books');
    expect(result).toMatchObject({ status: 0, stdout: WEB_TO_API });
  });

  test('a directory that Flux applies with no kustomization is imported, with a note', async () => {
    const result = await open('flux-dir-without-kustomization').runImport();
    expect(result).toMatchObject({ status: 0, stdout: WEB_TO_API });
    expect(result.stderr).toContain('taken to be live');
  });

  test('a file with no policy is never a finding', async () => {
    const { runImport, findings } = open('alias-as-key');
    expect(await runImport()).toMatchObject({ status: 0, stdout: WEB_TO_API });
    expect(await findings()).toEqual([]);
  });

  test('an egress rule whose callee has no policy may be live, and is not to be deleted', async () => {
    const { runImport, findings } = open('lone-half-callee-has-no-policy');
    for (const text of [(await runImport()).stderr, (await findings())[0].message]) {
      expect(text).toContain('may be live');
      expect(text).not.toContain('delete');
    }
  });

  test.each([
    ['flux-target-namespace', ['Shadowed']],
    ['baseline-cilium-rejects', ['RejectedByCilium']],
    ['policy-with-our-name', ['NameTaken']],
  ])('%s gives %j', async (name, reasons) => {
    expect((await open(name).findings()).map(({ reason }) => reason)).toEqual(reasons);
  });

  test("check and import both take a product's own database namespace for its team's", async () => {
    const { runImport, findings } = open('own-db-namespace');
    expect(await findings()).toEqual([]);
    expect(await runImport()).toMatchObject({ status: 0, stdout: '' });
  });

  test.each([
    ['two-label-keys', { 'app.kubernetes.io/name': 'api' }],
    ['label-differs-from-service-key', { app: 'books-api' }],
  ])("%s renders with the policies' own labels after --add-to-catalog", async (name, matchLabels) => {
    const { run, runImport, findings } = open(name);
    expect((await runImport('policies', '--add-to-catalog')).status).toBe(0);
    const rendered = parseStream((await run('render', 'gitops', '--root', 'gitops')).stdout);
    expect(rendered.map(({ spec }) => spec.endpointSelector.matchLabels)).toEqual([
      { app: 'web' },
      matchLabels,
    ]);
    expect(await findings()).toEqual([]);
  });
});

test.each([
  ['envoy-gateway-system', false, "is no team's"],
  ['delta-maps-dev', true, "is named like a team's"],
])("check and import agree on whether %s is a team's", async (namespace, isTeams, words) => {
  const [root, policies] = [
    gitops(),
    writeTree({ 'a.yaml': egress({ toEndpoints: [pods(namespace, 'x')] }) }),
  ];
  expect((await servicegrant(['import', policies, '--out', root])).stderr).toContain(words);
  const { stdout } = await servicegrant(['check', root, '--policies', policies]);
  expect([stdout.includes('Ungoverned'), stdout.includes(words)]).toEqual([isTeams, isTeams]);
});

describe('a kustomization above a pair of policies', () => {
  const references = (kind) => ({
    nameReference: [{ kind: 'ConfigMap', fieldSpecs: [{ kind, path: 'spec/name' }] }],
  });
  const configured = { configurations: ['config.yaml'] };
  test.for([
    ['a remote base', { resources: ['pair.yaml', 'https://example.com/crds.yaml'] }, undefined, 'unknown', 0],
    ["a HelmRelease's name references", configured, references('HelmRelease'), 'yes', 0],
    ["a policy's name references", configured, references('CiliumNetworkPolicy'), 'unknown', 1],
  ])('with %s', async ([, fields, config, word, status]) => {
    const kustomization = { resources: ['pair.yaml'], ...fields };
    const apps = writeTree({
      'kustomization.yaml': kustomization,
      'pair.yaml': [egress(), ingress()],
      'config.yaml': config,
    });
    const cwd = gitops();
    const asked = await servicegrant(['can-i', ORDERS, INTAKE, '--port', '8080', '--policies', apps], {
      cwd,
    });
    expect(asked.stdout.split(':')[0]).toBe(word);
    const imported = await servicegrant(['import', apps, '--root', '.'], { cwd });
    expect(imported.status).toBe(status);
    expect(imported.stderr.includes('kustomize build')).toBe(word === 'unknown');
  });
});

test.for([
  ['import-invents-pods', ['--workloads', 'workloads'], ['proxy-to-web']],
  ['import-namespace-label', [], ['cli-to-srv']],
  ['import-names', [], ['store-to-cache', 'store-to-queue', 'store-to-search']],
])('%s gives just its grants', async ([name, flags, names]) => {
  const { run, json } = openCase(name);
  await run('import', 'policies', '--root', 'gitops', '--add-to-catalog', ...flags);
  expect((await json('list', 'gitops')).grants.map((each) => each.name)).toEqual(names);
});

test('a Flux Kustomization for the top of another repository moves no policy of this one', async () => {
  const spec = { path: '.', targetNamespace: 'elsewhere' };
  const flux = {
    apiVersion: 'kustomize.toolkit.fluxcd.io/v1',
    kind: 'Kustomization',
    metadata: { name: 'a' },
    spec,
  };
  const source = writeTree({ 'all.yaml': [flux, egress(), ingress()] });
  expect((await servicegrant(['import', source, '--root', gitops()])).stdout).toContain('orders-to-intake');
});
