// Usage: node test/release/record.js COMMIT CHECKOUT, where CHECKOUT is a built checkout of that release.
// Never record from a later commit to make the test pass: what it holds is what users have stored and scripted.
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { run, succeed } from '../support/command.js';
import { parseStream, writeTree } from '../support/files.js';
import { connect, startServer } from '../support/server.js';
import { flagsIn } from './flags.js';
import { observeCommand, observeComposition, observeRequest } from './observe.js';
import { recordingPath, RELEASES } from './releases.js';
import { NOW } from './scenarios/helpers.js';

const commit = process.argv[2];
if (process.argv.length !== 4 || !Object.hasOwn(RELEASES, commit)) {
  console.error(`Usage: node test/release/record.js ${Object.keys(RELEASES).join('|')} CHECKOUT`);
  process.exit(2);
}
const { COMMAND_NAMES, COMMANDS, COMPOSITIONS, DIRECTORIES, INSTALLED, REQUESTS } = RELEASES[commit];
const checkout = resolve(process.argv[3]);
const command = join(checkout, 'dist/servicegrant.js');
const program = join(checkout, 'dist/function-servicegrant.js');

/** Writes one result to a line, so that a diff shows which ones changed. */
async function record(recording, entries, observe) {
  const lines = [];
  for (const [name, scenario] of entries) {
    lines.push(`${JSON.stringify(name)}:${JSON.stringify(await observe(scenario, name))}`);
  }
  writeFileSync(recordingPath(commit, recording), `{\n${lines.join(',\n')}\n}\n`);
}

async function installationOf(directory) {
  return parseStream(
    await succeed(process.execPath, [command, 'manifests', writeTree(DIRECTORIES[directory])]),
  );
}

await record(
  'commands',
  COMMANDS.map((scenario) => [scenario.name, scenario]),
  (scenario) =>
    observeCommand(
      (args, options) => run(process.execPath, [command, ...args], options),
      DIRECTORIES,
      scenario,
    ),
);

await record(
  'flags',
  [
    ['function-servicegrant', [program]],
    ['servicegrant', [command]],
    ...COMMAND_NAMES.map((name) => [`servicegrant ${name}`, [command, name]]),
  ],
  async (args) => flagsIn(await succeed(process.execPath, [...args, '--help'])),
);

const server = await startServer({ program, now: NOW });
const connection = connect(server.address);
try {
  await record('responses', Object.entries(REQUESTS), (request) => observeRequest(connection, request));
  await record('compositions', Object.entries(COMPOSITIONS), async (scenario, directory) => {
    const composition = (await installationOf(directory)).find(({ kind }) => kind === 'Composition');
    return { composition, response: await observeComposition(connection, composition, scenario) };
  });
} finally {
  connection.close();
  await server.stop();
}

// The installation that test/cluster/release.test.js upgrades from. Nothing is compared with it.
if (INSTALLED) {
  await record('manifests', [[`manifests ${INSTALLED}`, INSTALLED]], installationOf);
} else {
  const manifests = readdirSync(join(checkout, 'install'))
    .filter((name) => name.endsWith('.yaml') && name !== 'kustomization.yaml')
    .map((name) => `install/${name}`);
  await record(
    'manifests',
    ['apis/definition.yaml', ...manifests].map((path) => [path, path]),
    (path) => parseStream(readFileSync(join(checkout, path), 'utf8')),
  );
}
