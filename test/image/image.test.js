import { copyFileSync, existsSync, readdirSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, onTestFinished, test } from 'vitest';
import { clientCredentials, createAuthority } from '../support/certificates.js';
import { succeed } from '../support/command.js';
import { grant } from '../support/documents.js';
import { expectedPair } from '../support/expected-pair.js';
import { parseStream, temporaryDirectory, writeTree } from '../support/files.js';
import { PROJECT } from '../support/paths.js';
import { findProgram, startProcess } from '../support/processes.js';
import { connect, LOOPBACK, policiesOf, requestFor, whenListening } from '../support/server.js';

const NODE = join(PROJECT, '.tools/node24');
const IMAGE = 'localhost/function-servicegrant';
const storage = temporaryDirectory();
// A mount namespace of its own, so that whatever buildah mounts goes when it does.
const BUILDAH = [
  '--mount',
  'buildah',
  '--root',
  join(storage, 'root'),
  '--runroot',
  join(storage, 'run'),
  '--storage-driver',
  'vfs',
];
const buildah = async (...args) => (await succeed('unshare', [...BUILDAH, ...args])).trim();
let config, container;

/** A base made from this machine's programs, laid out as distroless is. No registry is needed. */
async function makeBase(name, programs, extras = [], settings = []) {
  const working = await buildah('from', 'scratch');
  const copies = new Map([...Object.entries(programs), ...extras]);
  for (const source of Object.values(programs)) {
    for (const [library] of (await succeed('ldd', [source])).matchAll(/\/\S+(?= \(0x)/g)) {
      copies.set(library.startsWith(NODE) ? library.replace(NODE, '/nodejs') : library, library);
    }
  }
  for (const [destination, source] of copies)
    await buildah('copy', '--quiet', working, realpathSync(source), join(destination));
  await buildah('config', '--env', 'PATH=/nodejs/bin:/usr/bin:/bin', ...settings, working);
  await buildah('commit', '--quiet', '--rm', working, name);
}

beforeAll(async () => {
  if (!findProgram('buildah') || !existsSync(NODE) || process.getuid() !== 0) {
    throw new Error('This needs root, buildah (apt-get install buildah) and scripts/install-tools.sh.');
  }
  const node = { '/nodejs/bin/node': join(NODE, 'bin/node') };
  const npmSetting = async (name) => (await succeed('npm', ['config', 'get', name])).trim();
  const launcher = writeTree({ npm: '#!/bin/sh\nexec node /nodejs/npm/bin/npm-cli.js "$@"\n' });
  await succeed('chmod', ['+x', join(launcher, 'npm')]);
  await makeBase('localhost/runtime', node, [], ['--workingdir', '/home/nonroot']);
  // The same npm fills the cache out here, so that the build needs neither the network nor its certificates.
  const cwd = temporaryDirectory();
  for (const file of ['package.json', 'package-lock.json'])
    copyFileSync(join(PROJECT, file), join(cwd, file));
  await succeed(
    join(NODE, 'bin/node'),
    [join(NODE, 'bin/npm'), 'ci', '--ignore-scripts', '--prefer-offline'],
    { cwd },
  );
  const npmEnvironment = [
    'npm_config_offline=true',
    'npm_config_cache=/npm-cache',
    `npm_config_registry=${await npmSetting('registry')}`,
  ];
  await makeBase(
    'localhost/build',
    { ...node, '/bin/sh': '/bin/sh' },
    [
      ['/nodejs/npm', join(NODE, 'lib/node_modules/npm')],
      ['/usr/bin/npm', join(launcher, 'npm')],
    ],
    npmEnvironment.flatMap((variable) => ['--env', variable]),
  );

  const bases = [
    '--build-arg',
    'BUILD_IMAGE=localhost/build',
    '--build-arg',
    'RUNTIME_IMAGE=localhost/runtime',
  ];
  const cache = ['--volume', `${await npmSetting('cache')}:/npm-cache`];
  await buildah(
    'build',
    '--isolation',
    'chroot',
    '--pull-never',
    ...bases,
    ...cache,
    '--tag',
    IMAGE,
    PROJECT,
  );
  ({ config } = JSON.parse(await buildah('inspect', '--type', 'image', IMAGE)).OCIv1);
  container = await buildah('from', '--pull-never', IMAGE);
}, 600_000);

const runArguments = (command, ...options) => [
  'run',
  '--isolation',
  'chroot',
  ...options,
  container,
  '--',
  ...command,
];

test('runs Node 24 as uid 2000, and holds no node_modules', async () => {
  expect(config).toMatchObject({ User: '2000:2000', WorkingDir: '/' });
  const probe = '`${process.getuid()} ${process.versions.node}`';
  expect(await buildah(...runArguments([config.Entrypoint[0], '--print', probe]))).toMatch(/^2000 24\./);
  const files = readdirSync(await buildah('mount', container), { recursive: true });
  expect(files).toContain('app/function-servicegrant.js');
  expect(files.filter((path) => /node_modules|package\.yaml/.test(path))).toEqual([]);
});

test('its entry point gives the two policies over mutual TLS', async () => {
  const authority = await createAuthority();
  await succeed('chmod', ['-R', 'a+rX', authority.serverDirectory]);
  const args = runArguments(
    [...config.Entrypoint, ...LOOPBACK],
    '--volume',
    `${authority.serverDirectory}:/tls/server:ro`,
  );
  const running = startProcess('unshare', [...BUILDAH, ...args]);
  onTestFinished(() => running.stop('SIGTERM'));
  const { address } = await whenListening(running);
  const connection = connect(address.replace('127.0.0.1', 'localhost'), clientCredentials(authority));
  onTestFinished(connection.close);
  expect(policiesOf(await connection.call(requestFor(grant())))).toEqual(expectedPair());
});

test("the CronJob's command loads the sweep from the same image", async () => {
  const cronJob = parseStream(await succeed('cat', ['install/sweep.yaml'])).at(-1);
  const { command } = cronJob.spec.jobTemplate.spec.template.spec.containers[0];
  await expect(buildah(...runArguments(command))).rejects.toThrow('no cluster is configured');
});
