// Holds every commit to what each release gave. Fields, conditions and flags may be added. Policies may not change.
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { run, servicegrant, servicegrantProcess } from '../support/command.js';
import { SERVER } from '../support/paths.js';
import { connect, startServer } from '../support/server.js';
import { accepts, flagsIn } from './flags.js';
import { observeCommand, observeComposition, observeRequest } from './observe.js';
import { recorded, RELEASES } from './releases.js';
import { NOW } from './scenarios/helpers.js';

let server, connection;

beforeAll(async () => {
  server = await startServer({ now: NOW });
  connection = connect(server.address);
});

afterAll(async () => {
  connection.close();
  await server.stop();
});

function expectResponse(result, released) {
  expect(result.policies).toEqual(released.policies);
  expect(result).toMatchObject(released);
}

describe.for(Object.keys(RELEASES))('as released at %s', (commit) => {
  const { COMMANDS, COMPOSITIONS, DIRECTORIES, REQUESTS } = RELEASES[commit];
  const commands = recorded(commit, 'commands');
  const responses = recorded(commit, 'responses');
  const compositions = recorded(commit, 'compositions');

  // Of the first release, a real process runs one scenario of each exit status, and one that reads standard input.
  const kindOf = ({ name, input }) => `${commands[name]?.status} ${Boolean(input)}`;
  const asProcess = new Set(
    commit === 'f09d05c' ? new Map(COMMANDS.map((scenario) => [kindOf(scenario), scenario])).values() : [],
  );

  test('every recorded result has its scenario, and every scenario its result', () => {
    expect(COMMANDS.map(({ name }) => name)).toEqual(Object.keys(commands));
    expect(Object.keys(REQUESTS)).toEqual(Object.keys(responses));
    expect(Object.keys(COMPOSITIONS)).toEqual(Object.keys(compositions));
  });

  test.for(COMMANDS.map((scenario) => [scenario.name, scenario]))('%s', async ([name, scenario]) => {
    const runner = asProcess.has(scenario) ? servicegrantProcess : servicegrant;
    const result = await observeCommand(runner, DIRECTORIES, scenario);
    // Columns may be added at the end.
    result.header?.splice(commands[name].header.length);
    expect(result).toMatchObject(commands[name]);
    // A field that a written grant or entry gains could change what it allows.
    expect(result.documents).toEqual(commands[name].documents);
  });

  test.for(Object.entries(REQUESTS))('the function: %s', async ([name, request]) => {
    expectResponse(await observeRequest(connection, request), responses[name]);
  });

  test.for(Object.entries(COMPOSITIONS))(
    'the function, under the Composition of %s',
    async ([name, request]) => {
      const { composition, response } = compositions[name];
      expectResponse(await observeComposition(connection, composition, request), response);
    },
  );
});

describe('flags', () => {
  const released = Object.keys(RELEASES).flatMap((commit) => Object.entries(recorded(commit, 'flags')));
  const flagsOf = (command) => new Set(released.flatMap(([name, flags]) => (name === command ? flags : [])));

  function runnerOf(command) {
    const [program, ...words] = command.split(' ');
    if (program === 'servicegrant') return (args) => servicegrant([...words, ...args]);
    return (args) => run(process.execPath, [SERVER, ...args]);
  }

  test.for([...new Set(released.map(([name]) => name))])('%s takes every released flag', async (command) => {
    const runner = runnerOf(command);
    const listed = flagsIn((await runner(['--help'])).stdout);
    const lost = [];
    for (const flag of flagsOf(command)) {
      if (!listed.includes(flag) && !(await accepts(runner, command, flag))) lost.push(flag);
    }
    expect(lost).toEqual([]);
  });

  test.for([
    ['servicegrant import', '--dry-run', true],
    ['servicegrant import', '--out=', true],
    ['servicegrant list', '--format=csv', true],
    ['servicegrant import', '--wet-run', false],
    ['servicegrant import', '--into=', false],
    ['servicegrant import', '--dry-run=', false],
    ['servicegrant list', '--format=xml', false],
  ])('without its help, whether %s takes %s is %s', async ([command, flag, expected]) => {
    expect(await accepts(runnerOf(command), command, flag)).toBe(expected);
  });
});
