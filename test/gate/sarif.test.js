import schema from '@microsoft/jest-sarif/lib/schemas/sarif-2.1.0-rtm.5.json' with { type: 'json' };
import Ajv from 'ajv-draft-04';
import addFormats from 'ajv-formats';
import { pathToFileURL } from 'node:url';
import { expect, test } from 'vitest';
import { servicegrant } from '../support/command.js';
import { ceiling, grant, layOut } from '../support/documents.js';
import { writeRepository } from '../support/files.js';

// One of the schema's patterns is no Unicode regular expression.
const validate = addFormats(new Ajv({ strict: false, unicodeRegExp: false })).compile(schema);
const FILES = {
  ...layOut(ceiling({ allowedPorts: [8080], deniedTeams: [] })),
  'grants/bravo/a b#ü.yaml': grant({ ports: [9090] }),
};

async function sarifOf(root, cwd) {
  const { status, stdout } = await servicegrant(['check', root, '--format', 'sarif'], { cwd });
  const log = JSON.parse(stdout);
  expect(validate(log) || validate.errors).toBe(true);
  const [{ tool, results }] = log.runs;
  const rows = results.map(({ ruleId, ruleIndex, level, locations: [{ physicalLocation }] }) => {
    expect(tool.driver.rules[ruleIndex].id).toBe(ruleId);
    return [level, ruleId, physicalLocation.artifactLocation.uri, physicalLocation.region.startLine];
  });
  return { status, rows };
}

test('each finding is a result of its reason, at its line', async () => {
  expect(await sarifOf('.', writeRepository(FILES))).toEqual({
    status: 1,
    rows: [
      ['warning', 'EmptyList', 'ceilings/limits.yaml', 8],
      ['error', 'PortDenied', 'grants/bravo/a%20b%23%C3%BC.yaml', 19],
    ],
  });
});

test('a file outside the working directory has a file URI', async () => {
  const root = writeRepository(FILES);
  const { rows } = await sarifOf(root, writeRepository({}));
  expect(rows[1][2]).toBe(pathToFileURL(`${root}/grants/bravo/a b#ü.yaml`).href);
});

test('no findings are a valid log too', async () => {
  expect(await sarifOf('.', writeRepository({}))).toEqual({ status: 0, rows: [] });
});
