import { cpSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, onTestFinished, test } from 'vitest';
import { DISPATCH, loadBalancer } from '../migration/policies.js';
import { ceiling, grant, layOut, settings } from '../support/documents.js';
import { temporaryDirectory, writeTree } from '../support/files.js';
import { createRepository, git, under } from '../support/git.js';
import { PROJECT } from '../support/paths.js';
import { ACTION, BOT, REPOSITORY, runAction, runStep, startApi } from './github.js';

const narrow = layOut(ceiling({ allowedPorts: [8080] }));
const wide = layOut(ceiling({ allowedPorts: [8080, 9090] }));
const overNarrow = layOut(grant({ ports: [9090] }));
const actionPath = temporaryDirectory();

beforeAll(async () => {
  for (const name of ['package.json', 'package-lock.json', '.npmrc', 'tsconfig.json', 'src', 'scripts'])
    cpSync(join(PROJECT, name), join(actionPath, name), { recursive: true });
  const build = ACTION.runs.steps.find(({ name }) => name === 'Build');
  const env = { npm_config_prefer_offline: 'true' };
  const { status, stderr } = await runStep(build, { github: { action_path: actionPath } }, { env });
  expect(status, stderr).toBe(0);
}, 400_000);

/** A pull request against `base`. Each `push` adds a commit to it, and runs the action on GitHub's test merge. */
async function openPullRequest(base, apiOptions) {
  const repository = await createRepository(base);
  const api = await startApi(apiOptions);
  onTestFinished(api.stop);
  await repository.git('branch', 'change');
  const runOn = (commit, name, event, inputs, before) =>
    runAction({ actionPath, origin: repository.directory, commit, name, event, api, inputs, before });

  async function push(files, { from = REPOSITORY, inputs, before, name = 'pull_request' } = {}) {
    await repository.git('switch', '--quiet', 'change');
    const head = { sha: await repository.commit(files), repo: { full_name: from } };
    await repository.git('switch', '--quiet', '--detach', 'main');
    if (name === 'pull_request') await repository.git('merge', '--quiet', '--no-ff', '--no-edit', 'change');
    const event = { pull_request: { number: 1, head, base: { sha: repository.first } } };
    return runOn(await repository.git('rev-parse', 'HEAD'), name, event, inputs, before);
  }
  return { ...repository, push, runOn, comments: api.comments };
}

test('it keeps one comment up to date, among those of others', async () => {
  const marker = '<!-- servicegrant . -->';
  const others = Array.from({ length: 100 }, (_, id) =>
    id === 0
      ? { id, user: { login: 'author', type: 'User' }, body: `${marker} pasted` }
      : { id, user: BOT, body: 'coverage' },
  );
  const { push, comments } = await openPullRequest(narrow, { comments: structuredClone(others) });
  const own = () => comments.slice(100).map(({ body }) => body);

  expect((await push({ 'README.md': 'no access changes' })).status).toBe(0);
  expect(own()).toEqual([]);
  const { status, summary } = await push(layOut(grant()));
  expect([status, summary]).toEqual([0, expect.stringContaining('POST /shipments')]);
  expect(own()).toEqual([expect.stringContaining(`${marker}\n${summary}`)]);
  await push({ grants: undefined });
  expect(own()).toEqual([expect.not.stringContaining('/shipments')]);
  await push({ 'ceilings/broken.yaml': 'spec: [' });
  expect(own()).toEqual([expect.stringContaining('cannot be shown')]);
  expect(comments.slice(0, 100)).toEqual(others);
});

test('a change that only gains references gets a comment', async () => {
  const group = 'solar.opendefense.cloud';
  const base = layOut(settings({ references: { apiVersion: `${group}/v1alpha1` } }));
  const references = { from: [{ group, kind: 'Release' }], to: [{ group, kind: 'ComponentVersion' }] };
  const { push, comments } = await openPullRequest(base);
  const { spec, ...rest } = grant();
  await push(layOut({ ...rest, spec: { ...spec, capability: { references } } }));
  expect(comments.map(({ body }) => body)).toEqual([expect.stringContaining('ComponentVersion')]);
});

test('a change cannot approve itself, whatever directories it adds', async () => {
  const { push, first } = await openPullRequest(narrow);
  const change = { ...wide, ...overNarrow };
  const decoys = [first, 'main', 'HEAD^1', '.base'].map((name) => under(name, change));
  const { status, stdout } = await push(Object.assign({}, change, ...decoys));
  expect(status).toBe(1);
  expect(stdout).toMatch(/^::error file=grants\/bravo\/orders-to-intake.yaml,line=\d+,title=PortDenied::/);
});

test("the base is the merge commit's parent, where the event's has fallen behind", async () => {
  const { push, commit } = await openPullRequest(narrow);
  await commit({ ...wide, ...layOut(grant({ name: 'merged-meanwhile', ports: [7070] })) });
  expect((await push(overNarrow)).status).toBe(0);
});

test("a fork's pull request is checked, and gets the summary in place of a comment", async () => {
  const { push, comments } = await openPullRequest(narrow);
  const { status, summary } = await push(layOut(grant()), { from: 'someone/gitops' });
  expect([status, summary, comments]).toEqual([0, expect.stringContaining('POST /shipments'), []]);
});

test('a token that cannot comment fails nothing', async () => {
  const { push } = await openPullRequest(narrow, { isReadOnly: true });
  expect(await push(layOut(grant()))).toMatchObject({
    status: 0,
    stdout: expect.stringContaining('pull-requests: write'),
  });
});

test('a merge queue that rebases is judged from before its first commit', async () => {
  const { commit, first, runOn, comments } = await openPullRequest(narrow);
  await commit(wide);
  await commit(overNarrow);
  const { status, stdout } = await runOn(await commit({}), 'merge_group', {
    merge_group: { base_sha: first },
  });
  expect([status, stdout, comments]).toEqual([1, expect.stringContaining('PortDenied'), []]);
});

test('pull_request_target, which checks out the base, is refused', async () => {
  const { push } = await openPullRequest(narrow);
  const result = await push(overNarrow, { name: 'pull_request_target' });
  expect(result).toMatchObject({
    status: 2,
    stdout: expect.stringContaining('run the action on pull_request'),
  });
});

test('a push has no base, so every fault fails it', async () => {
  const { first, runOn } = await openPullRequest({ ...narrow, ...overNarrow });
  expect((await runOn(first, 'push', {})).status).toBe(1);
});

test('the pull request that adopts it can bring a root of its own, with every input', async () => {
  const { push, comments } = await openPullRequest({ 'README.md': '' });
  const files = {
    ...under('my platform', layOut(grant({ ports: [443] }))),
    'apps/none.yaml': { kind: 'ConfigMap' },
  };
  const inputs = {
    root: 'my platform',
    strict: 'true',
    policies: 'apps\n\n',
    'sarif-file': 'out/grants.sarif',
    comment: 'false',
  };
  const { status, stdout, workspace } = await push(files, { inputs });
  expect([status, stdout, comments]).toEqual([
    1,
    expect.stringContaining('::warning file=my platform/grants/'),
    [],
  ]);
  const { runs } = JSON.parse(readFileSync(join(workspace, 'out/grants.sarif'), 'utf8'));
  expect(runs[0].results.map(({ ruleId }) => ruleId)).toEqual(['HttpOnTlsPort']);
});

test('a change too long for a comment still gets one', async () => {
  const { push, comments } = await openPullRequest(narrow);
  const grants = Array.from({ length: 900 }, (_, index) =>
    grant({ name: `g${index}`, subject: `alpha/shop/dev/caller-${index}` }),
  );
  const { status, summary } = await push({ 'grants/bravo/all.yaml': grants });
  expect([status, comments.length]).toEqual([0, 1]);
  expect(comments[0].body).toContain(summary.slice(0, 1000));
});

test.for([
  ['an empty workspace', () => {}],
  [
    'a checkout of the base',
    (workspace, origin) => git(workspace, 'clone', '--quiet', '--branch', 'main', origin, '.'),
  ],
])(
  'it reads what an earlier step rendered into %s, leaves that as it was, and uploads a failure',
  async ([, prepare]) => {
    const { push, directory } = await openPullRequest(
      layOut(grant({ name: 'old', target: 'bravo/dispatch/dev/old' })),
    );
    let found;
    const before = async (workspace) => {
      await prepare(workspace, directory);
      writeTree({ 'rendered/all.yaml': loadBalancer(DISPATCH, 'intake') }, workspace);
      found = readdirSync(workspace, { recursive: true });
    };
    const inputs = {
      workloads: 'rendered',
      strict: 'true',
      'sarif-file': join(temporaryDirectory(), 'a.sarif'),
    };
    const { status, summary, workspace, uploads } = await push(
      { 'grants/bravo/old.yaml': undefined, ...layOut(grant()) },
      { before, inputs },
    );
    expect([status, summary]).toEqual([1, expect.stringMatching(/LoadBalancer[^]*grant removed/)]);
    expect(readdirSync(workspace, { recursive: true })).toEqual(found);
    expect(uploads[0].runs[0].results.map(({ ruleId }) => ruleId)).toContain('Isolates');
  },
);
