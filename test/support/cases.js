import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { servicegrant } from './command.js';
import { temporaryDirectory } from './files.js';
import { CASES } from './paths.js';

/** A copy of one of `test/cases/`, and the command run in it. */
export function openCase(name) {
  const cwd = temporaryDirectory();
  cpSync(join(CASES, name), cwd, { recursive: true });
  const run = (...args) => servicegrant(args, { cwd });
  return {
    cwd,
    run,
    json: async (...args) => JSON.parse((await run(...args, '--format', 'json')).stdout),
    read: (path) => readFileSync(join(cwd, path), 'utf8'),
  };
}
