// Usage: node test/release/record.js CHECKOUT, where CHECKOUT is a built checkout of the release (f09d05c).
// Never record from a later commit to make the test pass: what it holds is what users have stored and scripted.
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { run, succeed } from '../support/command.js';
import { parseStream } from '../support/files.js';
import { connect, startServer } from '../support/server.js';
import { flagsIn, observeCommand, observeRequest } from './observe.js';
import { COMMAND_NAMES, COMMANDS, NOW, REQUESTS } from './scenarios.js';

if (process.argv.length !== 3) {
  console.error('Usage: node test/release/record.js CHECKOUT');
  process.exit(2);
}
const checkout = resolve(process.argv[2]);
const command = join(checkout, 'dist/servicegrant.js');
const program = join(checkout, 'dist/function-servicegrant.js');

/** Writes one result to a line, so that a diff shows which ones changed. */
async function record(file, entries, observe) {
  const lines = [];
  for (const [name, scenario] of entries) {
    lines.push(`${JSON.stringify(name)}:${JSON.stringify(await observe(scenario))}`);
  }
  writeFileSync(join(import.meta.dirname, 'recorded', file), `{\n${lines.join(',\n')}\n}\n`);
}

await record(
  'commands.json',
  COMMANDS.map((scenario) => [scenario.name, scenario]),
  (scenario) =>
    observeCommand((args, options) => run(process.execPath, [command, ...args], options), scenario),
);

await record(
  'flags.json',
  [
    ['function-servicegrant', [program]],
    ['servicegrant', [command]],
    ...COMMAND_NAMES.map((name) => [`servicegrant ${name}`, [command, name]]),
  ],
  async (args) => flagsIn(await succeed(process.execPath, [...args, '--help'])),
);

const server = await startServer({ program, now: NOW });
const connection = connect(server.address);
await record('responses.json', Object.entries(REQUESTS), (request) => observeRequest(connection, request));
connection.close();
await server.stop();

const manifests = readdirSync(join(checkout, 'install'))
  .filter((name) => name.endsWith('.yaml') && name !== 'kustomization.yaml')
  .map((name) => `install/${name}`);
await record(
  'manifests.json',
  ['apis/definition.yaml', ...manifests].map((path) => [path, path]),
  (path) => parseStream(readFileSync(join(checkout, path), 'utf8')),
);
