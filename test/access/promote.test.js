import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { servicegrant } from '../support/command.js';
import { ceiling, environment, grant, layOut } from '../support/documents.js';
import { parseStream, writeRepository, yamlOf } from '../support/files.js';
import { CATALOG, referenceOnly } from './catalogued.js';

const NOW = ['--now', '2027-01-01'];
const IN_PROD = { subject: 'alpha/shop/prod/orders', target: 'bravo/dispatch/prod/intake' };
const promote = (cwd, args) =>
  servicegrant(['promote', ...args.split(' '), '--stage', 'prod', ...NOW], { cwd });
const read = (cwd, file) => readFileSync(join(cwd, 'grants', file), 'utf8');

describe.concurrent('promote', () => {
  test('copies a file with its comments, under the ceilings of the stage, and only once', async () => {
    const text = (fields) => `# Agreed with the shop\n${yamlOf(grant(fields))}`;
    const cwd = writeRepository({
      'grants/bravo/a.yaml': text({ name: 'orders-dev' }),
      ...layOut(ceiling({ appliesTo: { stages: ['prod'] }, maxLifetimeDays: 30 })),
    });
    expect(await promote(cwd, 'orders-dev')).toEqual({
      status: 1,
      stdout: '',
      stderr: expect.stringContaining('--expires 30d'),
    });
    expect((await promote(cwd, 'orders-dev --expires 30d --dry-run')).stdout).toContain('orders-prod.yaml');
    expect(readdirSync(join(cwd, 'grants/bravo'))).toEqual(['a.yaml']);

    expect((await promote(cwd, 'orders-dev --expires 30d')).status).toBe(0);
    const copy = text({ name: 'orders-prod', ...IN_PROD, expiresAt: '2027-01-31T00:00:00Z' });
    expect(read(cwd, 'bravo/orders-prod.yaml')).toBe(copy);
    expect((await servicegrant(['check', '--strict', ...NOW], { cwd })).status).toBe(0);
    expect(await promote(cwd, 'orders-dev --expires 9d')).toMatchObject({ status: 0, stdout: '' });
    expect(readdirSync(join(cwd, 'grants/bravo'))).toHaveLength(2);
  });

  test.for([
    ['reopen a stopped call', { ports: [9090] }, [ceiling({ deniedGrants: ['live'] })], 'has stopped'],
    ["void the stage's routes", { http: undefined }, [], 'would void'],
  ])('does not %s', async ([, fields, ceilings, says]) => {
    const cwd = writeRepository(layOut(grant(fields), grant({ name: 'live', ...IN_PROD }), ...ceilings));
    expect(await promote(cwd, 'orders-to-intake')).toEqual({
      status: 1,
      stdout: '',
      stderr: expect.stringContaining(says),
    });
  });

  test('leaves a party that serves all stages as it is, and copies references and annotations', async () => {
    const annotations = { 'example.com/ticket': 'NET-1' };
    const refers = (name, fields) => ({ ...referenceOnly(fields), metadata: { name, annotations } });
    const cwd = writeRepository({
      ...CATALOG,
      ...layOut(grant({ name: 'events', target: 'data/kafka/shared/broker' })),
      'grants/bravo/two.yaml': [refers('refers'), grant()],
    });
    expect((await promote(cwd, 'events refers')).stdout).toMatch(/^team bravo\n.*references.*\nteam data\n/);
    expect(parseStream(read(cwd, 'data/events-prod.yaml'))).toEqual([
      grant({ name: 'events-prod', subject: IN_PROD.subject, target: 'data/kafka/shared/broker' }),
    ]);
    expect(parseStream(read(cwd, 'bravo/refers-prod.yaml'))).toEqual([refers('refers-prod', IN_PROD)]);
  });

  test('never overwrites, and does the rest when one is refused', async () => {
    const cwd = writeRepository({
      ...layOut(grant({ name: 'a' }), grant({ name: 'ssh', ports: [22] })),
      ...layOut(ceiling({ appliesTo: { stages: ['prod'] }, allowedPorts: [8080] })),
      'grants/bravo/a-prod.yaml': '# mine',
    });
    expect(await promote(cwd, 'a --name a-prod')).toMatchObject({ status: 1, stdout: '' });
    expect(await promote(cwd, 'ssh a')).toEqual({
      status: 1,
      stdout: expect.stringContaining('grants/bravo/orders-to-intake.yaml'),
      stderr: expect.stringMatching(/cannot promote ssh .*PortDenied/),
    });
    expect(read(cwd, 'bravo/a-prod.yaml')).toBe('# mine');
  });

  test('says which dependency the caller has to declare', async () => {
    const environments = ['dev', 'prod'].flatMap((stage) => [
      environment(`alpha/shop/${stage}`, { services: ['orders'] }),
      environment(`bravo/dispatch/${stage}`, { services: ['intake'] }),
    ]);
    const { stderr } = await promote(writeRepository(layOut(grant(), ...environments)), 'orders-to-intake');
    expect(stderr).toMatch(/environments\/alpha\/shop\/prod.yaml: - \{ team: bravo.* stage: prod/);
  });
});
