import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { servicegrant } from '../support/command.js';
import { runInProcess } from '../support/in-process.js';
import { createRepository, under } from '../support/git.js';
import { grant, layOut } from '../support/documents.js';
import { temporaryDirectory } from '../support/files.js';
import { EXAMPLE, PROJECT } from '../support/paths.js';

const COMMANDS = readdirSync(join(PROJECT, 'src/commands'));
const NOW = ['--now', '2030-01-01'];
const helpOf = async (...args) =>
  (await runInProcess([...args, '--help'], { input: '', cwd: PROJECT, env: process.env })).stdout;

test.for([[], ...COMMANDS.map((name) => [name])])(
  'the help of servicegrant %s starts with an example',
  async (args) => {
    expect(await helpOf(...args)).toMatch(new RegExp(`^Examples?:\\n  .*servicegrant ${args[0] ?? ''}`));
  },
);

test('only the commands that never read a gitops directory lack --root', async () => {
  const helps = await Promise.all(COMMANDS.map((name) => helpOf(name)));
  expect(COMMANDS.filter((_, index) => !helps[index].includes('--root <root>'))).toEqual(['stop', 'sweep']);
});

describe('--root', () => {
  const policies = join(PROJECT, 'examples/hand-written');
  test.for([
    [['check', ...NOW], []],
    [['list', ...NOW], []],
    [['graph', '--format', 'dot', ...NOW], []],
    [['report', ...NOW], []],
    [['manifests'], []],
    [['import', policies, '--dry-run', ...NOW], ['--out']],
    [['catalog', join(PROJECT, 'examples/existing-cluster/workloads'), '--dry-run', ...NOW], ['--out']],
  ])('means what the released form does in %j', async ([args, released]) => {
    const run = (...more) => servicegrant([...args, ...more], { cwd: temporaryDirectory() });
    const result = await run('--root', EXAMPLE);
    expect(result.stdout).not.toBe('');
    expect(result).toEqual(await run(...released, EXAMPLE));
    expect(await run(...released, EXAMPLE, '--root', EXAMPLE)).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('named twice'),
    });
  });

  test('tells diff where two revisions keep their grants', async () => {
    const files = (port) => under('deploy', layOut(grant({ ports: [port] })));
    const { directory: cwd, commit } = await createRepository(files(80));
    await commit(files(81));
    const { stdout } = await servicegrant(['diff', 'HEAD~', 'HEAD', '--root', 'deploy'], { cwd });
    expect(stdout).toContain('1 gained, 1 lost');
  });
});
