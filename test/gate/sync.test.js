import { describe, expect, test } from 'vitest';
import { servicegrant } from '../support/command.js';
import { API_VERSION, ceiling, grant, INTAKE, layOut, ORDERS, settings } from '../support/documents.js';
import { writeRepository, yamlOf } from '../support/files.js';
import { check } from './check.js';

const FILE = 'grants/bravo/orders-to-intake.yaml';
const LIMITS = 'ceilings/limits.yaml';
const SKIP = '# +argocd:skip-file-rendering\n';
const limits = ceiling({ allowedPorts: [8080] });
const other = grant({ name: 'other' });
const onFlux = layOut(settings({ writers: ['system:serviceaccount:flux-system:servicegrant'] }));
const strictly = (base) => ({ base, args: ['--strict'] });

const person = (metadata = { name: 'on-call' }) => ({
  apiVersion: API_VERSION,
  kind: 'AccessGrant',
  metadata,
});
const writtenBy = (...names) =>
  layOut(settings({ writers: names.map((name) => `system:serviceaccount:${name}:sync`) }));

function marked(document, key, value, section = 'annotations') {
  return { ...document, metadata: { ...document.metadata, [section]: { [key]: value } } };
}

describe.concurrent('annotations', () => {
  test.for([
    ['argocd.argoproj.io/sync-options', 'Prune=confirm'],
    ['argocd.argoproj.io/sync-options', 'Prune=false,Replace=true'],
    ['argocd.argoproj.io/hook', 'Skip'],
    ['helm.sh/hook', 'pre-install'],
    ['kustomize.toolkit.fluxcd.io/reconcile', 'disabled'],
    ['kustomize.toolkit.fluxcd.io/ssa', 'IfNotPresent'],
    ['kustomize.toolkit.fluxcd.io/force', 'enabled'],
    ['config.kubernetes.io/local-config', 'true'],
  ])('%s: %s is refused on a grant and on a ceiling', async (mark, { expect }) => {
    expect(await check(layOut(marked(grant(), ...mark), marked(limits, ...mark)))).toMatchObject({
      status: 1,
      summary: [`error ReservedField ${LIMITS}`, `error ReservedField ${FILE}`],
    });
  });

  test.for([
    ['argocd.argoproj.io/sync-options', 'ServerSideApply=true'],
    ['argocd.argoproj.io/sync-wave', '0'],
    ['kustomize.toolkit.fluxcd.io/prune', 'enabled'],
    ['example.com/ticket', 'Prune=false'],
  ])('%s: %s is harmless', async (mark, { expect }) => {
    expect((await check(layOut(marked(grant(), ...mark)))).summary).toEqual([]);
  });

  test.for([
    ['argocd.argoproj.io/sync-options', 'Validate=false, Prune=false'],
    ['argocd.argoproj.io/sync-options', 'Delete=false'],
    ['argocd.argoproj.io/sync-options', 'PruneLast=true'],
    ['argocd.argoproj.io/compare-options', 'IgnoreExtraneous'],
    ['kustomize.toolkit.fluxcd.io/prune', 'Disabled'],
    ['kustomize.toolkit.fluxcd.io/prune', 'disabled', 'labels'],
  ])('%s: %s is refused on a grant, and not on a ceiling or an AccessGrant', async (mark, { expect }) => {
    const files = layOut(marked(grant(), ...mark), marked(limits, ...mark));
    const { summary } = await check({ ...files, 'grants/bravo/x.yaml': marked(person(), ...mark) });
    expect(summary).toEqual([`error ReservedField ${FILE}`]);
  });

  test('an AccessGrant may not hold up the whole sync', async ({ expect }) => {
    const files = { [FILE]: marked(person(), 'argocd.argoproj.io/sync-options', 'Prune=confirm') };
    expect((await check(files)).summary).toEqual([`error ReservedField ${FILE}`]);
  });

  test('a grant that already has one can be narrowed or moved, and no other gains it', async ({ expect }) => {
    const kept = (document) => marked(document, 'argocd.argoproj.io/sync-options', 'Prune=false');
    const wide = kept(grant({ ports: [8080, 9090] }));
    const base = { [FILE]: wide };
    expect(await check({ 'grants/bravo/moved.yaml': kept(grant()) }, strictly(base))).toMatchObject({
      status: 0,
      summary: ['warning ReservedField grants/bravo/moved.yaml'],
    });
    const added = kept(grant({ name: 'other', ports: [7070] }));
    expect((await check({ [FILE]: [wide, added] }, { base })).status).toBe(1);
  });

  test('the catalog is judged only once it is on', async ({ expect }) => {
    const entry = { apiVersion: API_VERSION, kind: 'Component', metadata: { name: 'x' } };
    const files = { 'catalog/x.yaml': marked(entry, 'helm.sh/hook', 'pre-install'), 'catalog/x.json': '' };
    expect((await check(files)).summary).toEqual([]);
    expect((await check({ ...files, ...layOut(settings({ catalog: true })) })).summary).toEqual(
      expect.arrayContaining(['error ReservedField catalog/x.yaml', 'error Unreadable catalog/x.json']),
    );
  });
});

describe.concurrent('files', () => {
  test.for([
    ['an empty .json', 'grants/bravo/x.json', ''],
    ['YAML in a .json', 'grants/bravo/x.json', yamlOf(other)],
    ['JSON with a comment', 'grants/bravo/x.json', `# note\n${JSON.stringify(other)}`],
    ['an upper-case ending', 'ceilings/x.YAML', limits],
    ['the marker that Argo CD skips', 'ceilings/x.yaml', SKIP + yamlOf(limits)],
    ["Flux's ignore file", 'grants/bravo/.sourceignore', '*.yaml'],
  ])('%s fails the gate, and no other command', async ([, path, content], { expect }) => {
    const root = writeRepository({ [FILE]: grant(), [path]: content });
    expect(await check(root)).toMatchObject({ status: 1, summary: [`error Unreadable ${path}`] });
    expect((await servicegrant(['render', root, '--root', root])).status).toBe(0);
    expect((await servicegrant(['can-i', ORDERS, INTAKE, 'POST', '/shipments', '--root', root])).status).toBe(
      0,
    );
  });

  test('a comment that hides a ceiling is the fault of the change that adds it', async ({ expect }) => {
    const result = await check({ [LIMITS]: SKIP + yamlOf(limits) }, { base: layOut(limits) });
    expect(result).toMatchObject({ status: 1, summary: [`error Unreadable ${LIMITS}`] });
  });

  test('a grant can be revoked out of a faulty file, and none added to it', async ({ expect }) => {
    const [one, both] = [[grant()], [grant(), other]].map((grants) => ({ 'grants/bravo/x.YAML': grants }));
    expect((await check(one, strictly(both))).status).toBe(0);
    expect((await check(both, { base: one })).status).toBe(1);
  });

  test('JSON is fine, unless only Flux writes and no kustomization lists it', async ({ expect }) => {
    const files = { 'grants/bravo/x.json': `\ufeff${JSON.stringify(grant())}\r\n` };
    const listing = { 'grants/bravo/kustomization.yaml': { resources: ['x.json'] } };
    expect((await check(files)).summary).toEqual([]);
    expect((await check({ ...files, ...onFlux })).summary).toEqual(['error Unreadable grants/bravo/x.json']);
    expect((await check({ ...files, ...onFlux, ...listing })).summary).toEqual([]);
  });

  test.for([
    ['the default writers', {}, 'warning'],
    ['Flux and Argo CD', writtenBy('argocd', 'flux-system'), 'error'],
    ['Argo CD alone', writtenBy('argocd'), undefined],
  ])('a ceiling that Flux would skip, under %s', async ([, writers, severity], { expect }) => {
    const at = (file) => (severity ? [`${severity} Unreadable ${file}`] : []);
    const json = { ...writers, 'ceilings/x.json': JSON.stringify(limits) };
    expect((await check(json)).summary).toEqual(at('ceilings/x.json'));
    const base = { ...writers, ...layOut(limits) };
    const ignored = await check({ ...base, '.sourceignore': 'ceilings/*.yaml' }, { base });
    expect(ignored.summary).toEqual(at('.sourceignore'));
  });

  test.for([
    ['ceilings', 1],
    ['*.yaml\r\n', 1],
    ['**/l?mit[a-z].yaml', 1],
    ['/*\n!/grants/', 1],
    ['/*\n!/ceilings/', 0],
    ['# ceilings\n*.md\n/limits.yaml\nlimits.yaml/\ndocs/ceilings\n[z-a]\n(', 0],
  ])('a .sourceignore at the top with %j gives status %i', async ([text, status], { expect }) => {
    expect((await check({ ...onFlux, ...layOut(limits), '.sourceignore': text })).status).toBe(status);
  });

  test.for([
    ['a grant', grant(), 'UnexpectedFile'],
    ['a ceiling', limits, 'UnexpectedFile'],
    ['a grant that cannot be read', `${yamlOf(grant())}kind: ServiceGrant\n`, 'Unreadable'],
  ])('%s in catalog/ is refused while the catalog is off', async ([, content, reason], { expect }) => {
    expect((await check({ 'catalog/x.yaml': content })).summary).toEqual([`error ${reason} catalog/x.yaml`]);
  });

  test.for([
    ['x.jsonnet', '{}', 'UnexpectedFile'],
    ['x.json', '', 'Unreadable'],
    ['kustomization.yaml', { resources: ['https://example.com/x.yaml'] }, 'UnexpectedFile'],
    ['Kustomization', 'components: [../apps]', 'UnexpectedFile'],
  ])('environments/%s warns the change that adds it', async ([name, content, reason], { expect }) => {
    const files = { [`environments/${name}`]: content };
    expect(await check(files, strictly({}))).toMatchObject({
      status: 1,
      summary: [`warning ${reason} environments/${name}`],
    });
    expect((await check(files, strictly(files))).status).toBe(0);
  });

  test.for([
    ['one name twice', [person(), person()], ['DuplicateName', 'DuplicateName']],
    ['no name', [person({})], ['InvalidSpec']],
    ['a name that Kubernetes refuses', [person({ name: 'On Call' })], ['InvalidSpec']],
    ['one name in two namespaces', ['a', 'b'].map((namespace) => person({ name: 'x', namespace })), []],
    ["a grant's name", [grant(), person(grant().metadata)], []],
  ])('AccessGrants with %s', async ([, documents, reasons], { expect }) => {
    const files = { [FILE]: documents };
    expect((await check(files)).summary).toEqual(reasons.map((reason) => `error ${reason} ${FILE}`));
    expect((await check(files, strictly(files))).status).toBe(0);
  });

  test('under Flux, a directory that goes with its last file is warned of', async ({ expect }) => {
    const base = strictly({ ...onFlux, ...layOut(limits) });
    expect(await check(onFlux, base)).toMatchObject({
      status: 0,
      summary: ['warning Unreadable servicegrant.yaml'],
    });
    expect((await check({ ...onFlux, 'ceilings/.gitkeep': '' }, base)).summary).toEqual([]);
  });
});

describe.concurrent('kustomizations', () => {
  const OWN = 'grants/bravo/kustomization.yaml';
  const listed = { [FILE]: grant(), [OWN]: { resources: ['orders-to-intake.yaml'] } };

  test.for([
    ['beside it', { [OWN]: { resources: [] } }],
    ['above it', { ...listed, 'grants/kustomization.yaml': { resources: [] } }],
    ['at the top', { 'kustomization.yaml': { resources: ['grants/bravo/other.yaml'] }, ...layOut(other) }],
  ])('a grant that the one %s fails to list is warned of', async ([, files], { expect }) => {
    expect(await check({ [FILE]: grant(), ...files })).toMatchObject({
      status: 0,
      summary: [`warning Unreadable ${FILE}`],
    });
  });

  test('one at the top that builds other things has no say', async ({ expect }) => {
    const top = { 'kustomization.yaml': { resources: ['https://example.com/x.yaml', 'apps'], patches: [] } };
    expect((await check({ [FILE]: grant(), ...top })).summary).toEqual([]);
  });

  test('--strict fails an unlisted new grant, and one that is taken off the list', async ({ expect }) => {
    expect((await check({ ...listed, ...layOut(other) }, strictly(listed))).status).toBe(1);
    expect((await check({ ...listed, [OWN]: { resources: [] } }, strictly(listed))).status).toBe(1);
  });

  test('an unlisted ceiling is an error', async ({ expect }) => {
    const files = { ...layOut(limits), 'ceilings/kustomization.yaml': { resources: [] } };
    expect((await check(files, { base: layOut(limits) })).summary).toEqual([`error Unreadable ${LIMITS}`]);
  });

  test.for([
    ['a missing file', { [OWN]: { resources: ['orders-to-intake.yaml', 'typo.yaml'] } }, 'does not exist'],
    ['a file twice', { [OWN]: { resources: ['orders-to-intake.yaml', './orders-to-intake.yaml'] } }, 'twice'],
    [
      "another team's directory",
      { 'grants/alpha/kustomization.yaml': { resources: ['../bravo/'] } },
      'twice',
    ],
    ['itself', { [OWN]: { resources: ['orders-to-intake.yaml', '.'] } }, 'twice'],
    [
      'a plain directory',
      { [OWN]: undefined, 'grants/kustomization.yaml': { resources: ['bravo'] } },
      'has no kustomization',
    ],
    ['nothing', { 'grants/alpha/kustomization.yaml': '' }, 'is empty'],
    ['in a second document', { [OWN]: [{ resources: [] }, listed[OWN]] }, 'only the first'],
    ['beside another', { 'grants/bravo/kustomization.yml': { resources: [] } }, 'second kustomization'],
  ])('one that lists %s would stop the sync', async ([, files, words], { expect }) => {
    expect(await check({ ...listed, ...files }, { base: listed })).toMatchObject({
      status: 1,
      findings: [{ severity: 'error', message: expect.stringContaining(words) }],
    });
  });

  test.for([
    [{ apiVersion: 'kustomize.config.k8s.io/v1' }, 1],
    [{ kind: 1 }, 1],
    [{ metadata: 'x' }, 1],
    [{ metadata: { owner: 'bravo' } }, 1],
    [{ metadata: { labels: { tier: 1 } } }, 1],
    [{ metadata: { name: 'bravo', labels: { tier: '1' } } }, 0],
  ])('one with %j gives status %i', async ([fields, status], { expect }) => {
    const result = await check({ ...listed, [OWN]: { ...listed[OWN], ...fields } }, { base: listed });
    expect(result).toMatchObject({ status, summary: status ? [`error Unreadable ${OWN}`] : [] });
  });

  test.for([
    ['emptying it', { [OWN]: '' }],
    ['renaming a listed file', { [FILE]: undefined, 'grants/bravo/renamed.yaml': grant() }],
    ['renaming a grant with its file', { [FILE]: undefined, ...layOut(other) }],
  ])('%s is no revocation', async ([, files], { expect }) => {
    const head = { ...listed, ...files };
    expect((await check(head, { base: listed })).summary).toContain(`error Unreadable ${OWN}`);
    expect((await check(head, strictly(head))).status).toBe(0);
  });

  test('a revocation that empties one is warned of, and merges', async ({ expect }) => {
    expect(await check({ [OWN]: 'resources:\n' }, strictly(listed))).toMatchObject({
      status: 0,
      summary: [`warning Unreadable ${OWN}`, 'warning Opens grants/bravo/orders-to-intake.yaml'],
    });
  });
});

test.for([
  ['.argocd-source.yaml', { directory: { exclude: 'grants/bravo/*' } }, 1],
  ['.argocd-source-tenants.yaml', { directory: { exclude: 'grants/bravo/*' } }, 1],
  ['.argocd-source-tenants.yaml', { kustomize: {} }, 1],
  ['.argocd-source-other.yaml', 'a: [', 1],
  ['.argocd-source-other.yaml', { kustomize: { images: ['a:1'] } }, 0],
])('%s, which Argo CD merges into a source', async ([name, content, status]) => {
  expect((await check({ [name]: content })).status).toBe(status);
});

test.for(['-1', '1'])('sync wave %s is a warning, and fails the change that adds it', async (wave) => {
  const head = layOut(marked(grant(), 'argocd.argoproj.io/sync-wave', wave));
  const warned = { status: 0, summary: [`warning ReservedField ${FILE}`] };
  expect(await check(head, { args: ['--strict'] })).toMatchObject(warned);
  expect(await check(head, { base: head })).toMatchObject(warned);
  expect((await check(head, { base: layOut(grant()) })).status).toBe(1);
});

test("files past Argo CD's limit fail the change that takes them there", async () => {
  const padded = (name) => ({
    [`grants/bravo/${name}.yaml`]: `${yamlOf(grant({ name }))}# ${'x'.repeat(5_100_000)}\n`,
  });
  const [base, head] = [padded('one'), { ...padded('one'), ...padded('two') }];
  expect((await check(head, strictly(base))).status).toBe(1);
  expect((await check(head, strictly(head))).status).toBe(0);
});

test.for([true, false])(
  'with requireDependency %s, another kind among the environments',
  async (requireDependency) => {
    const base = layOut(settings({ environments: { requireDependency } }));
    const quota = { apiVersion: 'v1', kind: 'ResourceQuota', metadata: { name: 'a', namespace: 'shop' } };
    expect((await check({ ...base, 'environments/alpha/quota.yaml': quota }, strictly(base))).status).toBe(
      Number(requireDependency),
    );
  },
);
