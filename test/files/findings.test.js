import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { DEFAULT_SETTINGS } from '../../src/api/settings.ts';
import { parseFile } from '../../src/base/yaml/parse.ts';
import { standaloneFacts } from '../../src/grant/facts.ts';
import { findShadowsAmong } from '../../src/network/shadowing.ts';
import { reportShadowedGrants } from '../../src/repo/review/shadowed.ts';
import { judgeFiles } from '../../src/repo/workspace.ts';

import { check, NOW } from '../gate/check.js';
import { servicegrant } from '../support/command.js';
import { ceiling, grant, INTAKE, layOut, ORDERS } from '../support/documents.js';
import { writeRepository } from '../support/files.js';
import { conditionOf, connect, policiesOf, requestFor, startServer } from '../support/server.js';

const FILE = 'grants/bravo/orders-to-intake.yaml';
const stop = ceiling({ deniedTeams: ['alpha'] }, 'stop');
const whole = (name, fields) => grant({ name, http: undefined, ...fields });

test('spec.fieldsV1 is InvalidSpec to the function, as to the gate', async ({ onTestFinished }) => {
  const composite = grant();
  composite.metadata.managedFields = [{ fieldsV1: { 'f:spec': {} } }];
  composite.spec.fieldsV1 = { a: 1 };
  const server = await startServer();
  const connection = connect(server.address);
  onTestFinished(async () => {
    connection.close();
    await server.stop();
  });
  const response = await connection.call(requestFor(composite));
  expect(conditionOf(response)).toMatchObject({ status: 'FALSE', reason: 'InvalidSpec' });
  expect(policiesOf(response)).toEqual({});
  expect((await check({ [FILE]: { ...grant(), spec: composite.spec } })).findings).toMatchObject([
    { reason: 'InvalidSpec', path: 'spec.fieldsV1' },
  ]);
});

describe('a ceiling file that restricts nothing', () => {
  test.for([
    ['ceiling/stop.yaml', 'error', stop, [ceiling({})]],
    ['ceilings.yaml', 'error', stop, [ceiling({})]],
    ['ceilings.yaml', 'error', stop, []],
    ['ceilings/production.yaml', 'warning', '', []],
    ['ceilings/production.yaml', 'warning', '# lifted\n', []],
  ])('%s is a finding (%s), and stops nothing else', async ([file, severity, content, others]) => {
    const without = layOut(grant(), ...others);
    const files = { ...without, [file]: content };
    const root = writeRepository(files);
    const expected = { status: Number(severity === 'error'), summary: [`${severity} Unreadable ${file}`] };
    expect(await check(root)).toMatchObject(expected);
    expect(await check(root, { base: without })).toMatchObject(expected);

    expect((await servicegrant(['render', join(root, FILE), '--root', root])).status).toBe(0);
    expect((await servicegrant(['can-i', ORDERS, INTAKE, '--root', root])).status).toBe(0);
    const revoked = { ...files, [FILE]: undefined };
    expect((await check(revoked, { base: files, args: ['--strict'] })).status).toBe(0);
  });

  test("an archive, a kustomization and another tool's file are left alone", async () => {
    const files = {
      'ceilings/kustomization.yaml': { resources: [] },
      'ceilings-old/stop.yaml': stop,
      'ceilings.yaml': { cpu: 4 },
    };
    expect(await check(files)).toMatchObject({ status: 0, findings: [] });
  });
});

describe('Shadowed', () => {
  test('is given once for each shadowed grant', () => {
    const items = Array.from({ length: 2000 }, (_, index) =>
      index % 2 ? whole(`g${index}`) : grant({ name: `g${index}` }),
    );
    const file = parseFile('all.json', Buffer.from(JSON.stringify({ kind: 'List', items })));
    const shadows = findShadowsAmong(judgeFiles([file], standaloneFacts(DEFAULT_SETTINGS, 0)).entries);
    const findings = reportShadowedGrants(shadows);
    expect(findings).toHaveLength(1000);
    expect(findings[0].message).toContain('g1 (all.json) and others');

    const added = file.documents.at(-1);
    const [{ about, message }] = reportShadowedGrants(shadows, (document) => document === added);
    expect(about).toEqual([file.documents[0], added]);
    expect(message).toContain('g1999');
  });

  test.for([
    [8080, 1],
    [9090, 0],
  ])('under --base, with one more whole-port grant on %i', async ([port, status]) => {
    const base = layOut(grant(), whole('a'), whole('b'));
    const head = { ...base, ...layOut(whole('z', { ports: [port] })) };
    expect(await check(head, { base, args: ['--strict'] })).toMatchObject({
      status,
      summary: [`warning Shadowed ${FILE}`],
    });
  });
});

test('GitHub gets the new warning before 30 inherited ones', async () => {
  const expiring = (name) => grant({ name, expiresAt: '2027-01-05' });
  const base = layOut(...Array.from({ length: 30 }, (_, index) => expiring(`old-${index}`)));
  const head = writeRepository({ ...base, ...layOut(expiring('z-new')) });
  const args = ['check', head, '--base', writeRepository(base), '--now', NOW, '--format', 'github'];
  const lines = (await servicegrant(args)).stdout.trimEnd().split('\n');
  expect(lines).toHaveLength(31);
  expect(lines[0]).toContain('z-new.yaml');
});
