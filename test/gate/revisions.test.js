import { readdirSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'vitest';
import { servicegrant } from '../support/command.js';
import { ceiling, grant, layOut } from '../support/documents.js';
import { expectedPair } from '../support/expected-pair.js';
import { temporaryDirectory, writeRepository, writeTree, yamlOf } from '../support/files.js';
import { createRepository, under } from '../support/git.js';

const narrow = layOut(ceiling({ allowedPorts: [8080] }));
/** It passes by itself, and fails against a base with `narrow`. */
const selfApproving = layOut(ceiling({ allowedPorts: [9090] }), grant({ ports: [9090] }));

async function check(cwd, ...args) {
  const { status, stdout, stderr } = await servicegrant(['check', ...args, '--format', 'json'], { cwd });
  const findings = stdout === '' ? [] : JSON.parse(stdout).findings;
  return { status, stderr, reasons: findings.map(({ reason }) => reason) };
}

const REFUSED = { status: 1, reasons: ['PortDenied'] };

async function proposal(base, change) {
  const repository = await createRepository(base);
  await repository.git('switch', '--quiet', '--create', 'change');
  await repository.commit(change);
  return repository;
}

describe.concurrent('--base as a revision', () => {
  test('takes a branch, an expression or an id, and leaves nothing behind', async ({ expect }) => {
    const { directory, first, git } = await proposal(narrow, selfApproving);
    for (const base of ['main', 'HEAD~1', first.slice(0, 8)])
      expect(await check(directory, '--base', base)).toMatchObject(REFUSED);
    expect((await check(directory, '--base', 'HEAD')).status).toBe(0);

    const TMPDIR = temporaryDirectory();
    expect(
      (await servicegrant(['check', '--base', 'main'], { cwd: directory, env: { TMPDIR } })).status,
    ).toBe(1);
    expect([readdirSync(TMPDIR), await git('status', '--porcelain')]).toEqual([[], '']);
  });

  test('finds a root that is a subdirectory, from anywhere', async ({ expect }) => {
    const { directory } = await proposal(under('ü b/gitops', narrow), under('ü b/gitops', selfApproving));
    for (const [cwd, root] of [
      [directory, 'ü b'],
      [directory, 'ü b/gitops/'],
      [join(directory, 'ü b/gitops/grants'), '..'],
      [temporaryDirectory(), join(directory, 'ü b')],
    ])
      expect(await check(cwd, root, '--base', 'main')).toMatchObject(REFUSED);
  });

  test('works in a linked worktree with a sparse checkout', async ({ expect }) => {
    const { git } = await createRepository(under('gitops', narrow));
    const worktree = temporaryDirectory();
    await git('worktree', 'add', '--quiet', '--detach', worktree);
    await git('-C', worktree, 'sparse-checkout', 'set', '--sparse-index', 'apps');
    expect(await check(writeTree(under('gitops', selfApproving), worktree), '--base', 'main')).toMatchObject(
      REFUSED,
    );
  });

  test("is not changed by export attributes, or by the change's own", async ({ expect }) => {
    const { directory } = await proposal(
      { ...narrow, '.gitattributes': 'ceilings/** export-ignore export-subst\n' },
      selfApproving,
    );
    writeTree({ '.gitattributes': '* export-ignore working-tree-encoding=UTF-16LE\n' }, directory);
    expect(await check(directory, '--base', 'main')).toMatchObject(REFUSED);
  });

  test("follows the base's links, and not one that the change puts in the root's place", async ({
    expect,
  }) => {
    const { directory, commit, git } = await createRepository({
      'deploy/grants/.gitkeep': '',
      ...under('shared', narrow),
    });
    symlinkSync('../shared/ceilings', join(directory, 'deploy/ceilings'));
    await commit({});
    await git('switch', '--quiet', '--create', 'change');
    rmSync(join(directory, 'deploy'), { recursive: true });
    symlinkSync('moved', join(directory, 'deploy'));
    await commit(under('moved', selfApproving));
    expect(await check(directory, 'deploy', '--base', 'main')).toMatchObject(REFUSED);
  });

  test('gives way to a directory', async ({ expect }) => {
    const { directory } = await proposal(narrow, selfApproving);
    writeTree(under('main', selfApproving), directory);
    expect((await check(directory, '--base', 'main')).status).toBe(0);
  });

  test('does not give way to a directory that the change commits', async ({ expect }) => {
    const { directory, first, commit } = await proposal(narrow, selfApproving);
    await commit({ ...under('main', selfApproving), ...under(first, selfApproving) });
    expect(await check(directory, '--base', first)).toMatchObject(REFUSED);
    expect(await check(directory, '--base', 'main')).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('"./main"'),
    });
    expect((await check(directory, '--base', './main')).status).toBe(0);
  });

  test('with no gitops directory yet, makes everything new', async ({ expect }) => {
    const { directory } = await proposal(
      { 'README.md': '' },
      { ...narrow, ...layOut(grant({ ports: [9090] })) },
    );
    expect(await check(directory, '--base', 'main')).toMatchObject({
      ...REFUSED,
      stderr: expect.stringContaining('counts as empty'),
    });
  });

  test('does not take a submodule for empty', async ({ expect }) => {
    const { directory } = await createRepository({ 'grants/.gitkeep': '' }).then(async (outer) => {
      await createRepository(
        { 'limits.yaml': ceiling({}) },
        writeTree({ '.keep': '' }, join(outer.directory, 'ceilings')),
      );
      await outer.commit({});
      return outer;
    });
    expect(await check(directory, '--base', 'main')).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('submodule'),
    });
  });

  test.for(['nowhere', '^main', '--all', 'main..change'])('%s is wrong usage', async (base, { expect }) => {
    const { directory } = await proposal(narrow, {});
    expect(await check(directory, `--base=${base}`)).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('no revision'),
    });
  });

  test.for([
    ['a patch', { patches: [{ path: 'patches/widen.txt' }] }],
    ['a patch above the gitops directory', { patchesStrategicMerge: ['../shared/widen/patch.yaml'] }],
    ['a file of replacements', { replacements: [{ path: 'replacements.yaml' }] }],
    ["a component's component", { components: ['outer'] }],
  ])('has %s that the top kustomization names, so a revocation passes', async ([, fields], { expect }) => {
    const component = { apiVersion: 'kustomize.config.k8s.io/v1alpha1', kind: 'Component' };
    const plain = { resources: ['grants'] };
    const files = {
      ...under('gitops', layOut(grant())),
      'gitops/grants/kustomization.yaml': { resources: ['bravo/orders-to-intake.yaml'] },
      'gitops/patches/widen.txt': yamlOf(grant({ http: undefined })),
      'gitops/replacements.yaml': { targets: [{ select: { name: 'orders-to-intake' } }] },
      'gitops/outer/kustomization.yaml': { ...component, components: ['../../shared/widen'] },
      'shared/widen/kustomization.yaml': { ...component, patches: [{ path: 'patch.yaml' }] },
      'shared/widen/patch.yaml': grant({ http: undefined }),
    };
    const patched = { 'gitops/kustomization.yaml': { ...plain, ...fields } };
    const revoking = await proposal(
      { ...files, ...patched },
      { 'gitops/grants/bravo': undefined, 'gitops/grants/kustomization.yaml': { resources: [] } },
    );
    const patching = await proposal({ ...files, 'gitops/kustomization.yaml': plain }, patched);
    const reasons = ['UnexpectedFile'];
    expect(await check(revoking.directory, '--base', 'main', '--strict')).toMatchObject({
      status: 0,
      reasons: ['Opens', ...reasons],
    });
    expect(await check(patching.directory, '--base', 'main')).toMatchObject({ status: 1, reasons });
  });

  test('outside a repository, says so', async ({ expect }) => {
    expect((await check(writeRepository({}), '--base', 'main')).stderr).toContain('is in no git repository');
  });

  test('has its own side of --policies, so an old policy does not fail the change', async ({ expect }) => {
    const pair = Object.values(expectedPair({ http: null })).map(({ metadata, ...policy }, index) => ({
      ...policy,
      metadata: { name: `by-hand-${index}`, namespace: metadata.namespace },
    }));
    const base = under('gitops', layOut(grant()));
    const args = ['gitops', '--base', 'main', '--policies', 'apps', '--strict'];
    const old = await proposal({ ...base, 'apps/policies.yaml': pair }, {});
    const added = await proposal(base, { 'apps/policies.yaml': pair });
    expect(await check(old.directory, ...args)).toMatchObject({
      status: 0,
      reasons: expect.arrayContaining(['Shadowed']),
    });
    expect((await check(added.directory, ...args)).status).toBe(1);
    const overlay = {
      'apps/kustomization.yaml': { resources: ['../base'] },
      'base/kustomization.yaml': { resources: ['policies.yaml'] },
      'base/policies.yaml': pair,
    };
    expect(await check((await proposal({ ...base, ...overlay }, {})).directory, ...args)).toMatchObject({
      status: 0,
      reasons: expect.arrayContaining(['Shadowed']),
    });
  });
});
