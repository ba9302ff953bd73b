import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { run } from '../support/command.js';
import { temporaryDirectory } from '../support/files.js';
import { COMMAND, EXAMPLE, PROJECT } from '../support/paths.js';

test('the examples in docs/access.md print what it shows', async () => {
  const cwd = join(temporaryDirectory(), 'gitops');
  cpSync(EXAMPLE, cwd, { recursive: true });
  const manual = readFileSync(join(PROJECT, 'docs/access.md'), 'utf8');
  const examples = [...manual.matchAll(/^\$ (.*)\n([^]*?)(?=^\$ |^```)/gm)];
  expect(examples.length).toBeGreaterThan(5);
  for (const [, command, shown] of examples) {
    const script = `servicegrant() { "$NODE" "$COMMAND" "$@" 2>&1; }; ${command}`;
    const { stdout } = await run('sh', ['-c', script], { cwd, env: { NODE: process.execPath, COMMAND } });
    expect(stdout, command).toBe(shown);
  }
});
