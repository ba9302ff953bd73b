// Holds every commit to what the release gave. Fields, conditions and flags may be added. Policies may not change.
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { servicegrant, servicegrantProcess, succeed } from '../support/command.js';
import { SERVER } from '../support/paths.js';
import { connect, startServer } from '../support/server.js';
import { flagsIn, observeCommand, observeRequest } from './observe.js';
import { recorded } from './recorded.js';
import { COMMANDS, NOW, REQUESTS } from './scenarios.js';

const commands = recorded('commands');
const responses = recorded('responses');

test('every recorded result has its scenario, and every scenario its result', () => {
  expect(COMMANDS.map(({ name }) => name)).toEqual(Object.keys(commands));
  expect(Object.keys(REQUESTS)).toEqual(Object.keys(responses));
});

// A real process runs one scenario of each exit status, and the one that reads standard input.
const kindOf = ({ name, input }) => `${commands[name]?.status} ${Boolean(input)}`;
const asProcess = new Set(new Map(COMMANDS.map((scenario) => [kindOf(scenario), scenario])).values());

describe('as released', () => {
  test.for(COMMANDS.map((scenario) => [scenario.name, scenario]))('%s', async ([name, scenario]) => {
    const result = await observeCommand(
      asProcess.has(scenario) ? servicegrantProcess : servicegrant,
      scenario,
    );
    // Columns may be added at the end.
    result.header?.splice(commands[name].header.length);
    expect(result).toMatchObject(commands[name]);
  });

  test.for(Object.entries(recorded('flags')))('the flags of %s', async ([name, flags]) => {
    const [program, ...args] = [...name.split(' '), '--help'];
    const help =
      program === 'servicegrant'
        ? (await servicegrant(args)).stdout
        : await succeed(process.execPath, [SERVER, ...args]);
    expect(flagsIn(help)).toEqual(expect.arrayContaining(flags));
  });
});

describe('the function answers as released', () => {
  let server, connection;

  beforeAll(async () => {
    server = await startServer({ now: NOW });
    connection = connect(server.address);
  });

  afterAll(async () => {
    connection.close();
    await server.stop();
  });

  test.for(Object.entries(REQUESTS))('%s', async ([name, request]) => {
    const result = await observeRequest(connection, request);
    expect(result.policies).toEqual(responses[name].policies);
    expect(result).toMatchObject(responses[name]);
  });
});
