import { cpSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { servicegrant } from '../support/command.js';
import { grant, INTAKE, ORDERS } from '../support/documents.js';
import { readTree, temporaryDirectory, writeRepository, writeTree, yamlOf } from '../support/files.js';
import { CASES } from '../support/paths.js';
import { closed, DISPATCH, egress, gitops, ingress, policy, SHOP, workload } from '../migration/policies.js';

const MIB = 2 ** 20;
const deny = policy(DISPATCH, { endpointSelector: {}, ingressDeny: [{ fromEntities: ['all'] }] });
const granted = () => gitops(grant({ http: undefined }));

/** Whether orders may call intake, as a grant allows, given the policies in `cwd`. */
async function canI(cwd, { source = '.', root = granted(), input, more = [] } = {}) {
  const args = ['can-i', ORDERS, INTAKE, '--port', '8080', '--root', root, '--policies', source];
  const { stdout, stderr } = await servicegrant([...args, ...more], { cwd, input });
  return { answer: /^\w+/.exec(stdout)?.[0].toLowerCase(), stderr };
}

describe('an empty file', () => {
  const files = { 'apps/all.yaml': '', 'apps/blank.yaml': ' \n\n', 'apps/comment.yaml': '# none yet\n' };

  test.for(['apps/all.yaml', './apps/blank.yaml', 'shop=apps/all.yaml'])(
    'named to --policies as %s is a usage error',
    async (source) => {
      const [cwd, root] = [writeTree(files), granted()];
      for (const command of [['check'], ['can-i', ORDERS, INTAKE, '--port', '8080']])
        expect(await servicegrant([...command, '--root', root, '--policies', source], { cwd })).toMatchObject(
          {
            status: 2,
            stdout: '',
            stderr: expect.stringMatching(/"apps\/\w+\.yaml" is empty: check the command that wrote it/),
          },
        );
    },
  );

  test.for(['apps', 'apps/comment.yaml'])('is not what --policies %s names', async (source) => {
    expect((await canI(writeTree(files), { source })).answer).toBe('yes');
  });
});

describe('under a kustomization', () => {
  const listing = (fields) => ({
    'app/closed.yaml': closed(DISPATCH),
    'app/kustomization.yaml': { resources: ['closed.yaml'], ...fields },
  });
  const addDeny = '- { op: add, path: /spec/ingressDeny, value: [{ fromEntities: [all] }] }';

  test('commonLabels rewrite the peers of a NetworkPolicy, so only the built output gives an answer', async () => {
    const cwd = temporaryDirectory();
    cpSync(join(CASES, 'common-labels'), cwd, { recursive: true });
    expect(await servicegrant(['import', 'apps', '--out', 'gitops'], { cwd })).toMatchObject({
      status: 1,
      stdout: '',
      stderr: expect.stringMatching(/commonLabels at apps\/dispatch\/kustomization.yaml:2 .*kustomize build/),
    });
    expect(readTree(join(cwd, 'gitops/grants'))).toEqual([]);
    // The rewritten peer asks for a label that only the workloads show the caller to lack.
    const options = { root: 'gitops', more: ['--workloads', 'built.yaml'] };
    expect((await canI(cwd, { ...options, source: 'apps' })).answer).toBe('unknown');
    expect((await canI(cwd, { ...options, source: 'built.yaml' })).answer).toBe('no');
  });

  test.for([
    { patches: [{ target: { kind: 'Cilium.*' }, patch: addDeny }] },
    { components: ['../deny'] },
    { labels: [{ pairs: { a: 'b' }, fields: [{ path: 'spec/endpointSelector/matchLabels' }] }] },
    { commonAnnotations: { 'config.kubernetes.io/local-config': 'true' } },
    { transformers: ['labels.yaml'] },
    { resources: [], helmCharts: [{ name: 'baseline' }] },
    { resources: ['https://example.com/baseline.yaml'] },
  ])('%j makes the answer unknown', async (fields) => {
    const component = { kind: 'Component', patches: [{ target: { name: '.*' }, patch: addDeny }] };
    const cwd = writeTree({ ...listing(fields), 'deny/kustomization.yaml': component });
    expect(await canI(cwd, { source: 'app' })).toEqual({
      answer: 'unknown',
      stderr: expect.stringContaining('kustomize build'),
    });
  });

  test.for([
    { patches: [{ target: { kind: 'NetworkPolicy' }, patch: addDeny }] },
    { commonLabels: { a: 'b' }, namePrefix: 'prod-', images: [{ name: 'web', newTag: 'v2' }] },
    { commonAnnotations: { 'kustomize.toolkit.fluxcd.io/prune': 'disabled' } },
  ])('%j leaves a CiliumNetworkPolicy as it is', async (fields) => {
    expect(await canI(writeTree(listing(fields)))).toEqual({ answer: 'yes', stderr: '' });
  });

  test('its output is read as it is, even when saved beside it', async () => {
    const cwd = writeTree({ ...listing({ transformers: ['labels.yaml'] }), 'app/all.yaml': deny });
    expect(await canI(cwd, { source: 'app/all.yaml' })).toEqual({ answer: 'no', stderr: '' });
  });

  test('a chart leaves no doubt outside the namespace of its kustomization', async () => {
    const chart = { 'chart/kustomization.yaml': { namespace: 'other', helmCharts: [{ name: 'x' }] } };
    expect((await canI(writeTree({ ...listing(), ...chart }))).answer).toBe('yes');
  });

  test('a base may deny, behind a link, a file named Kustomization, or one that cannot be read', async () => {
    const base = { 'base/deny.yaml': deny, 'base/kustomization.yaml': { resources: ['deny.yaml'] } };
    const answerUnder = async (files) => {
      const cwd = writeTree({ ...base, ...files });
      symlinkSync('../base', join(cwd, 'app/link'));
      return (await canI(cwd, { source: 'app' })).answer;
    };
    expect(await answerUnder({ 'app/kustomization.yaml': 'resources: [link]' })).toBe('no');
    expect(await answerUnder({ 'app/Kustomization': 'resources: [../base]' })).toBe('no');
    expect(await answerUnder({ 'app/kustomization.yaml': 'resources: !!seq [../base]' })).toBe('unknown');
  });
});

describe('a policy file that cannot be read may deny', () => {
  test.for([
    ['padded past 8 MiB', () => `${yamlOf(deny)}#${'x'.repeat(8 * MIB)}`, 'limit of 8 MiB'],
    [
      'in a file past 64 MiB',
      () => yamlOf(deny) + `---\n#${'x'.repeat(MIB)}\n`.repeat(64),
      'limit of 64 MiB',
    ],
    ['among too many documents', () => yamlOf(deny) + '---\n'.repeat(100_000), 'limit of 100000 documents'],
    ['in UTF-16 with no byte order mark', () => Buffer.from(yamlOf(deny), 'utf16le'), 'UTF-8'],
    ['with its key escaped', () => yamlOf(deny).replace('ingressDeny:', '"ingress\\x44eny": !!seq'), 'tag'],
    ['as a template', () => 'kind: CiliumNetworkPolicy\nspec: {{ toYaml .Values.spec }}\n', 'helm template'],
  ])('%s', async ([, content, says]) => {
    const cwd = writeTree({ 'deny.yaml': content() });
    for (const options of [{}, { source: '-', input: content() }])
      expect(await canI(cwd, options)).toEqual({ answer: 'unknown', stderr: expect.stringContaining(says) });
  });
});

describe('9 MB of kustomize build output', () => {
  const CRD = 'apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\n';
  const fields = Array.from({ length: 5000 }, (_, index) => `  field${index}:\n    type: string\n`).join('');
  const crds = `${CRD}spec:\n  names:\n    kind: CiliumNetworkPolicy\n${fields}---\n`.repeat(62);
  const workloads = [workload(SHOP, { app: 'orders' }), workload(DISPATCH, { app: 'intake' })];
  const built = crds + yamlOf(egress(), ingress(), ...workloads);

  describe.for(['all.yaml', '-'])('as %s', (source) => {
    const run = (...args) => servicegrant(args, { cwd: writeTree({ 'all.yaml': built }), input: built });

    test('is read by can-i', async () => {
      expect(built.length).toBeGreaterThan(9_000_000);
      const options = { source, root: gitops(), input: built };
      expect(await canI(writeTree({ 'all.yaml': built }), options)).toEqual({ answer: 'yes', stderr: '' });
    });

    test('is read by import and catalog', async () => {
      expect(await run('import', source, '--out', gitops())).toMatchObject({
        status: 0,
        stdout: expect.stringContaining('orders-to-intake.yaml'),
      });
      expect(await run('catalog', source, '--out', writeRepository({}))).toMatchObject({
        status: 0,
        stdout: expect.stringContaining(`${DISPATCH}.yaml`),
      });
    });

    test('is read by check --workloads', async () => {
      const root = gitops(grant({ target: 'bravo/dispatch/dev/tracking' }));
      expect((await run('check', root, '--workloads', source)).stdout).toContain('NoSuchPods');
    });
  });

  test('keeps its line numbers, and a fault costs only its own document', async () => {
    const text = `${built}---\nkind: CiliumNetworkPolicy\nspec: !!map {}\n`;
    const args = ['check', gitops(), '--policies', '-', '--format', 'json'];
    const { findings } = JSON.parse((await servicegrant(args, { input: text })).stdout);
    expect(findings.filter(({ reason }) => reason === 'Unreadable')).toMatchObject([
      { line: text.split('\n').length - 1 },
    ]);
  });

  test('a policy cannot pass for a CRD', async () => {
    expect((await canI(writeTree({ 'x.yaml': CRD + yamlOf(deny) }))).answer).toBe('unknown');
  });

  test('is still too large for the gitops directory', async () => {
    const { stdout } = await servicegrant(['check', writeRepository({ 'grants/all.yaml': built })]);
    expect(stdout).toContain('the file is over the limit of 8 MiB');
  });
});
