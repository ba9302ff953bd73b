import { spawnSync } from 'node:child_process';
import { existsSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { Command } from 'commander';
import { DEFAULT_SETTINGS, readSettings, type Settings } from '../src/api/settings.ts';
import { openCheckout, requirePlatform } from '../src/cli/workspace.ts';
import { CommandError } from '../src/base/exit.ts';
import { RELEASE } from '../src/base/release.ts';
import { configurationImage, functionImage } from '../src/install/packages.ts';
import { configurationFiles, functionPackageFiles, installFiles, writeFiles } from './generated-files.ts';

const program = new Command('npm run xpkg --')
  .description('Build the Function and Configuration packages, and install/, for one registry.')
  .option('--root <directory>', 'a gitops directory, whose settings replace the default conventions')
  .option('--registry <path>', "where the packages will live (default: the settings' install.registry)")
  .option('--platform <platform...>', 'what docker buildx builds the image for', [
    'linux/amd64',
    'linux/arm64',
  ])
  .option('--runtime <tarball...>', 'images of the Dockerfile that are built already, one for each platform')
  .option('--pull-secret <name>', "a Secret in Crossplane's namespace, for a private registry")
  .option('--out <directory>', 'where to write', 'build/xpkg')
  .option('--push', 'push both packages')
  .parse();
const options = program.opts<{
  root?: string;
  registry?: string;
  platform: string[];
  runtime?: string[];
  pullSecret?: string;
  out: string;
  push?: true;
}>();
const EARLIER_TAGS = ['v0.1.0'];
const crossplane = process.env.CROSSPLANE_CLI ?? 'crossplane';
const out = resolve(options.out);

function run(command: string, args: string[], fix: string): void {
  const { error, status } = spawnSync(command, args, { stdio: 'inherit' });
  if (error) program.error(`error: cannot run ${command} (${error.message}): ${fix}`);
  if (status !== 0) program.error(`error: ${command} ${args.join(' ')} failed, as it says above: ${fix}`);
}

function xpkg(...args: string[]): void {
  run(
    crossplane,
    ['xpkg', ...args],
    'this needs a v2 Crossplane CLI, on PATH or in CROSSPLANE_CLI, and a login to push',
  );
}

function buildRuntime(platform: string): string {
  const tarball = join(out, `runtime-${platform.replaceAll('/', '-')}.tar`);
  const args = ['buildx', 'build', '--platform', platform, '--output', `type=docker,dest=${tarball}`, '.'];
  run(
    'docker',
    args,
    'this needs Docker with buildx, or build the Dockerfile another way and pass --runtime',
  );
  return tarball;
}

function buildPackage(directory: string, name: string, ...more: string[]): string {
  const file = join(out, `${name}.xpkg`);
  const root = join(stage, directory);
  xpkg(
    'build',
    '--package-root',
    root,
    '--examples-root',
    join(root, 'examples'),
    '--package-file',
    file,
    ...more,
  );
  return file;
}

function platformSettings(root: string): Settings {
  try {
    // npm runs a script in the project's directory, and names the user's in INIT_CWD.
    const directory = root && resolve(process.env.INIT_CWD ?? '.', root);
    return requirePlatform(openCheckout(directory, { grants: false })).settings;
  } catch (error) {
    if (error instanceof CommandError) return program.error(`error: ${error.message}`);
    throw error;
  }
}

function withFlags(settings: Settings): Settings {
  const { registry = settings.install.registry, pullSecret } = options;
  const imagePullSecrets = pullSecret === undefined ? settings.install.imagePullSecrets : [pullSecret];
  const parsed = readSettings({ ...settings, install: { ...settings.install, registry, imagePullSecrets } });
  if (parsed.ok) return parsed.value;
  const faults = parsed.findings.map(
    ({ path, message }) => `error: ${path[1] === 'registry' ? '--registry' : '--pull-secret'} ${message}`,
  );
  return program.error(faults.join('\n'));
}

const settings = withFlags(options.root === undefined ? DEFAULT_SETTINGS : platformSettings(options.root));
// Nodes pull an image only when they lack its tag.
if (EARLIER_TAGS.includes(settings.install.version ?? ''))
  program.error(
    `error: install.version is the tag of an earlier release, under which a cluster would keep running the old function: remove it, or write v${RELEASE}`,
  );
const { registry } = settings.install;
if (options.push && registry === DEFAULT_SETTINGS.install.registry)
  program.error(`error: ${registry} is a placeholder: pass --registry with a path of your own`);
const absent = options.runtime?.find((tarball) => !existsSync(tarball));
if (absent !== undefined) program.error(`error: ${absent} does not exist: pass --runtime a saved image`);

// Staged apart, because `xpkg build` parses every YAML file under its root.
const stage = mkdtempSync(join(tmpdir(), 'servicegrant-xpkg-'));
process.once('exit', () => rmSync(stage, { recursive: true, force: true }));
writeFiles(join(stage, 'function'), functionPackageFiles());
writeFiles(join(stage, 'configuration'), configurationFiles(settings));
writeFiles(join(out, 'install'), installFiles(settings));

const configuration = buildPackage('configuration', 'configuration');
const functions = (options.runtime ?? options.platform.map(buildRuntime)).map((tarball, index) =>
  buildPackage('function', `function-${index + 1}`, '--embed-runtime-image-tarball', tarball),
);
if (options.push) {
  xpkg('push', '--package-files', functions.join(','), functionImage(settings));
  xpkg('push', '--package-files', configuration, configurationImage(settings));
}

console.log(`Built ${[...functions, configuration].join(', ')}.
${options.push ? 'Both packages are pushed' : 'Run this again with --push'}. Then install with:
  kubectl apply -k ${join(options.out, 'install')}
  crossplane xpkg install configuration ${configurationImage(settings)}`);
