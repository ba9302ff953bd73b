import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { PROJECT } from './paths.js';

/** Tests run the bundles that ship, built afresh. Workers are killed, so their files are removed here. */
export default function setUp() {
  execFileSync(process.execPath, ['scripts/build.js'], { cwd: PROJECT, stdio: 'inherit' });
  const scratch = mkdtempSync(join(tmpdir(), 'servicegrant-tests-'));
  process.env.SERVICEGRANT_TEST_SCRATCH = scratch;
  return () => rmSync(scratch, { recursive: true, force: true });
}
