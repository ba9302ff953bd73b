import { cpSync, existsSync, readdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { succeed } from '../support/command.js';
import { expectedPair } from '../support/expected-pair.js';
import { parseStream, temporaryDirectory, writeTree } from '../support/files.js';
import { EXAMPLE, PROJECT } from '../support/paths.js';

const INSTALL = { timeout: 300_000 };
const NPM = ['--prefer-offline', '--no-audit', '--no-fund', '--no-update-notifier'];
let checkout;

// A copy, since packing rebuilds dist/ under the other tests.
beforeAll(async () => {
  checkout = temporaryDirectory();
  const files = await succeed('git', ['ls-files', '-z', '--cached', '--others', '--exclude-standard']);
  for (const file of files.split('\0').filter((name) => name && existsSync(join(PROJECT, name)))) {
    cpSync(join(PROJECT, file), join(checkout, file));
  }
  const identity = [
    '-c',
    'user.name=test',
    '-c',
    'user.email=test@example.com',
    '-c',
    'commit.gpgsign=false',
  ];
  for (const args of [['init'], ['add', '.'], ['commit', '-m', 'copy']])
    await succeed('git', [...identity, ...args], { cwd: checkout });
});

async function expectWorking(bin, cwd) {
  const policies = await succeed(
    join(bin, 'servicegrant'),
    ['render', join(EXAMPLE, 'grants/bravo/orders-to-intake.yaml')],
    { cwd },
  );
  expect(parseStream(policies)).toEqual(Object.values(expectedPair()));
  expect(await succeed(join(bin, 'function-servicegrant'), ['--help'], { cwd })).toContain('--tls-certs-dir');
}

test('a packed tarball installs globally', INSTALL, async () => {
  const prefix = temporaryDirectory();
  // The git URL below installs the dependencies afresh. Here it is enough that the lock file would.
  await succeed('npm', ['ci', '--dry-run', '--ignore-scripts', ...NPM], { cwd: checkout });
  symlinkSync(join(PROJECT, 'node_modules'), join(checkout, 'node_modules'));
  await succeed('npm', ['pack', '--pack-destination', prefix], { cwd: checkout });
  await succeed(
    'npm',
    ['install', '--global', '--prefix', prefix, join(prefix, readdirSync(prefix)[0]), ...NPM],
    { cwd: prefix },
  );
  await expectWorking(join(prefix, 'bin'), prefix);
});

test('a git URL installs into another project', INSTALL, async () => {
  const cwd = writeTree({ 'package.json': '{}' });
  await succeed('npm', ['install', `git+file://${checkout}`, ...NPM], { cwd });
  await expectWorking(join(cwd, 'node_modules/.bin'), cwd);
});
