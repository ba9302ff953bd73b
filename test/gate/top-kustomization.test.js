import { join } from 'node:path';
import { expect, test } from 'vitest';
import { grant, layOut } from '../support/documents.js';
import { yamlOf } from '../support/files.js';
import { CASES } from '../support/paths.js';
import { check } from './check.js';

const FILE = 'grants/bravo/orders-to-intake.yaml';
const REFUSED = { status: 1, summary: ['error UnexpectedFile kustomization.yaml'] };
const remove = '- { op: remove, path: /spec/capability/network/http }';
const deployment = { apiVersion: 'apps/v1', kind: 'Deployment', metadata: { name: 'web' } };
const patchOf = (target, patch = remove) => ({ patches: [{ target, patch }] });
const replacementOf = (select, path = 'spec.reason') => ({
  sourceValue: 'x',
  targets: [{ select, fieldPaths: [path] }],
});
const component = (fields) => ({
  apiVersion: 'kustomize.config.k8s.io/v1alpha1',
  kind: 'Component',
  ...fields,
});

const base = {
  ...layOut(grant()),
  'widen.yaml': grant({ http: undefined }),
  'scale.yaml': deployment,
  'broken.yaml': 'kind: !!binary U2VydmljZUdyYW50',
  'by-name.yaml': yamlOf([replacementOf({ name: 'orders-to-intake' })]),
  'by-kind.yaml': yamlOf([replacementOf({ kind: 'Deployment' })]),
  'widen/kustomization.yaml': component({ patches: [{ path: 'patch.yaml' }] }),
  'widen/patch.yaml': grant({ http: undefined }),
  'nested/kustomization.yaml': component({ components: ['../widen'] }),
  'loop/kustomization.yaml': component({ components: ['.'] }),
  'github.com/org/repo/kustomization.yaml': component({ images: [] }),
  'scale/kustomization.yaml': component(patchOf({ kind: 'Deployment' })),
};
const checkTop = (content) => check({ ...base, 'kustomization.yaml': content }, { base });

test('a patch that names a grant, and no kind, is refused on its line', async () => {
  expect(await check(join(CASES, 'top-patch/gitops'))).toMatchObject({
    ...REFUSED,
    findings: [{ line: 3, message: expect.stringContaining('kustomize build') }],
  });
});

test.for([
  patchOf({ kind: 'ServiceGrant' }),
  patchOf({ kind: 'Service.*' }),
  patchOf({ kind: '(?i)deployment|servicegrant' }),
  patchOf({ kind: '(' }),
  patchOf({ labelSelector: 'a!=b' }),
  patchOf({}, yamlOf(deployment)),
  patchOf({ kind: 'Deployment', '\u212aind': 'ServiceGrant' }),
  patchOf({ kind: 'ConfigMap' }, '- { op: replace, path: /kind, value: ServiceGrant }'),
  patchOf({ kind: 'ConfigMap' }, '- { op: replace, path: "", value: {} }'),
  { patches: [{ Target: { name: 'orders-to-intake' }, path: 'scale.yaml' }] },
  { patches: [{ target: { kind: 'ConfigMap' }, path: 'widen.yaml', options: { allowKindChange: true } }] },
  { patches: [{ patch: yamlOf({ kind: 'List', items: [grant()] }) }] },
  {
    patches: [
      {
        patch: yamlOf({
          ...deployment,
          metadata: { annotations: { 'internal.config.kubernetes.io/previousKinds': 'ServiceGrant' } },
        }),
      },
    ],
  },
  { patches: [{ path: 'widen.yaml' }] },
  { patches: [{ path: 'broken.yaml' }] },
  { patches: [{ path: 'https://example.com/patch.yaml' }] },
  { patchesStrategicMerge: ['widen.yaml'] },
  { patchesStrategicMerge: [yamlOf(grant())] },
  { patchesJson6902: [{ target: { name: 'orders-to-intake' }, patch: remove }] },
  { Patches: patchOf({ kind: 'Deployment' }).patches },
  { replacements: [{ path: 'by-name.yaml' }] },
  { replacements: [replacementOf({ kind: 'ConfigMap' }, 'kind')] },
  { components: ['widen'] },
  { components: ['nested'] },
  { components: ['loop'] },
  { components: ['https://example.com/component'] },
  { components: ['github.com/org/repo'] },
  { namePrefix: 'prod-' },
  { nameSuffix: '-prod' },
  { commonAnnotations: { 'argocd.argoproj.io/sync-options': 'Prune=false' } },
  { commonAnnotations: { 'config.kubernetes.io/local-config': 'true' } },
  { commonAnnotations: { 'crossplane.io/paused': 'true' } },
  { commonLabels: { 'kustomize.toolkit.fluxcd.io/prune': 'disabled' } },
  { labels: [{ pairs: { 'servicegrant.fn.crossplane.io/team': 'alpha' } }] },
  { labels: [{ pairs: { service: 'cart' }, fields: [{ path: 'spec/subject' }] }] },
  { transformers: ['scale.yaml'] },
  { generators: ['scale.yaml'] },
  { helmCharts: [{ name: 'grants' }] },
  { vars: [{ name: 'PORT' }] },
  { configurations: ['scale.yaml'] },
  { openapi: { path: 'schema.json' } },
  { keyOfTheFuture: true },
  { resources: undefined, bases: [FILE], namePrefix: 'prod-' },
  { resources: undefined, Resources: [FILE] },
])('a kustomization at the top with %j is refused', async (fields) => {
  expect(await checkTop({ resources: [FILE], ...fields })).toMatchObject(REFUSED);
});

test.for([
  { ...patchOf({ kind: 'Deployment' }), commonAnnotations: { owner: 'platform' } },
  patchOf({ kind: 'Service' }),
  patchOf({ kind: '(Deploy|Stateful).*' }),
  patchOf({ group: 'apps' }),
  { patches: [{ path: 'scale.yaml' }], patchesStrategicMerge: ['scale.yaml', yamlOf(deployment)] },
  { replacements: [{ path: 'by-kind.yaml' }, replacementOf({ kind: 'Ingress' })] },
  { components: ['scale'] },
  { namespace: 'platform', namePrefix: '', transformers: [], sortOptions: { order: 'fifo' } },
  { images: [{ name: 'web', newTag: 'v2' }], replicas: [{ name: 'web', count: 2 }] },
  { configMapGenerator: [{ name: 'web' }], generatorOptions: { disableNameSuffixHash: true } },
  { commonLabels: { owner: 'platform' }, commonAnnotations: { 'argocd.argoproj.io/sync-wave': '2' } },
  { labels: [{ pairs: { a: 'b' }, includeSelectors: true, fields: [{ kind: 'Rollout', path: 'spec/x' }] }] },
])('a kustomization at the top with %j passes', async (fields) => {
  expect(await checkTop({ resources: [FILE], ...fields })).toMatchObject({ status: 0, summary: [] });
});

test('a kustomization at the top that cannot be read is an error, since Kustomize may read it', async () => {
  expect(await checkTop(`resources: !!seq [${FILE}]\nnamePrefix: prod-\n`)).toMatchObject({
    status: 1,
    summary: ['error Unreadable kustomization.yaml'],
  });
});
