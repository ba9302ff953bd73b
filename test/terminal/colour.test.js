import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import { describe, test } from 'vitest';
import { run, servicegrantProcess } from '../support/command.js';
import { grant, INTAKE, ORDERS } from '../support/documents.js';
import { temporaryDirectory, writeRepository } from '../support/files.js';
import { COMMAND } from '../support/paths.js';

const COLOUR = '\u001b[';
const REFUSED = 'grants/bravo/refused.yaml';
const cwd = writeRepository({
  'grants/bravo/orders-to-intake.yaml': grant(),
  [REFUSED]: grant({ name: 'refused', ports: ['8080'] }),
});
const PAINTED = [
  { stream: 'stdout', args: ['check'] },
  { stream: 'stdout', args: ['can-i', ORDERS, INTAKE, 'POST', '/shipments'] },
  { stream: 'stdout', args: ['list'] },
  { stream: 'stdout', args: ['diff', writeRepository({}), '.'] },
  { stream: 'stderr', args: ['render', REFUSED] },
];

describe.concurrent('a pipe', () => {
  test.for(PAINTED)(
    'gets colour from $args.0 when forced, and not in CI',
    async ({ stream, args }, { expect }) => {
      const forced = await servicegrantProcess(args, { cwd, env: { FORCE_COLOR: '1' } });
      expect(forced[stream]).toContain(COLOUR);
      const inCi = await servicegrantProcess(args, { cwd, env: { CI: 'true', GITHUB_ACTIONS: 'true' } });
      expect(inCi[stream]).not.toContain(COLOUR);
      expect(inCi[stream]).toBe(stripVTControlCharacters(forced[stream]));
    },
  );

  test.for([
    { FORCE_COLOR: '0' },
    { FORCE_COLOR: 'false' },
    { FORCE_COLOR: '' },
    { FORCE_COLOR: '1', NO_COLOR: '1' },
  ])('gets none with %j', async (env, { expect }) => {
    expect((await servicegrantProcess(['check'], { cwd, env })).stdout).toContain(
      `  error InvalidSpec at ${REFUSED}:`,
    );
  });
});

const hasScript = spawnSync('script', ['--version'], { encoding: 'utf8' }).stdout?.includes('util-linux');

describe.concurrent.skipIf(!hasScript)("a terminal (needs util-linux's script)", () => {
  /** `env -i`, because Node reads a dozen variables to decide what a terminal can show. */
  async function onTerminal(commandLine, variables = '') {
    const line = `env -i TERM=xterm-256color ${variables} "$NODE" "$COMMAND" ${commandLine}`;
    const env = { SHELL: '/bin/sh', NODE: process.execPath, COMMAND };
    return (await run('script', ['--quiet', '--command', line, '/dev/null'], { cwd, env })).stdout;
  }

  test('gets colour', async ({ expect }) => {
    expect(await onTerminal('check')).toContain(`${COLOUR}31merror InvalidSpec`);
  });

  test.for(['NO_COLOR=1', 'FORCE_COLOR=0', 'TERM=dumb'])(
    'gets none with %s',
    async (variable, { expect }) => {
      expect(await onTerminal('check', variable)).toContain(`  error InvalidSpec at ${REFUSED}:`);
    },
  );

  test('on standard output puts none into errors sent to a file', async ({ expect }) => {
    const log = join(temporaryDirectory(), 'errors.log');
    await onTerminal(`render ${REFUSED} 2>'${log}'`);
    expect(readFileSync(log, 'utf8')).toContain(`  error InvalidSpec at ${REFUSED}:`);
  });
});
