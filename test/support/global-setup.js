import { execFileSync } from 'node:child_process';
import { mkdtempSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { compileSource } from './compiled-source.js';
import { PROJECT } from './paths.js';

/** Tests run the bundles that ship, built afresh. Workers are killed, so their files are removed here. */
export default async function setUp() {
  const scratch = mkdtempSync(join(tmpdir(), 'servicegrant-tests-'));
  // Asynchronous: a blocked event loop makes Vitest report that its workers did not stop.
  const remove = () => rm(scratch, { recursive: true, force: true });
  const bundle = join(scratch, 'program');
  const source = join(bundle, 'source');
  try {
    execFileSync(process.execPath, ['scripts/build.js', bundle], { cwd: PROJECT, stdio: 'inherit' });
    await compileSource(source);
  } catch (error) {
    await remove();
    throw error;
  }
  process.env.SERVICEGRANT_TEST_SCRATCH = scratch;
  process.env.SERVICEGRANT_TEST_PROGRAM = join(bundle, 'program.mjs');
  process.env.SERVICEGRANT_TEST_SOURCE = source;
  return remove;
}
