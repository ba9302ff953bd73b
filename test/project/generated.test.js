import { readdirSync, readFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import Ajv from 'ajv';
import { describe, expect, test } from 'vitest';
import * as z from 'zod';
import { referencePages } from '../../scripts/generated-pages.ts';
import { generatedFiles } from '../../scripts/generated-files.ts';
import { REASONS } from '../../src/api/reasons.ts';
import { DEFAULT_SETTINGS } from '../../src/api/settings.ts';
import { toOpenApi } from '../../src/install/openapi.ts';
import { cases } from '../conformance/cases.js';
import { servicegrant, succeed } from '../support/command.js';
import { ceiling, entry, grant, layOut, settings } from '../support/documents.js';
import { parseStream, writeRepository } from '../support/files.js';
import { runInProcess } from '../support/in-process.js';
import { PROJECT, SERVER } from '../support/paths.js';

const generated = generatedFiles(DEFAULT_SETTINGS);
const read = (path) => readFileSync(join(PROJECT, path), 'utf8');

describe('what `npm run generate` writes', () => {
  test.for(Object.keys(generated))('%s is fresh', (path) => {
    expect(read(path)).toBe(generated[path]);
  });

  test('the reference pages are fresh', async () => {
    const pages = await referencePages({
      command: async (args) =>
        (await runInProcess(args, { input: '', cwd: PROJECT, env: process.env })).stdout,
      server: (args) => succeed(process.execPath, [SERVER, ...args]),
    });
    for (const [path, page] of Object.entries(pages)) expect(read(path), path).toBe(page);
  });

  test.for(['apis', 'install', 'package', 'schemas'])('is all that %s holds', (directory) => {
    const files = readdirSync(join(PROJECT, directory), { recursive: true, withFileTypes: true })
      .filter((entry) => entry.isFile())
      .map((entry) => relative(PROJECT, join(entry.parentPath, entry.name)));
    expect(Object.keys(generated)).toEqual(expect.arrayContaining(files));
  });
});

test.for([
  ['a refinement with no CEL twin', z.string().refine(() => true)],
  ['a union', z.union([z.string(), z.number()])],
  ['a transform', z.string().transform(Number)],
  ['a rewrite', z.string().trim()],
  ['a map of any size', z.record(z.string().regex(/^a$/), z.string())],
  ['a lookahead', z.string().regex(/^(?!a)/)],
])('the CRD generator throws on %s', ([, schema]) => {
  expect(() => toOpenApi(z.strictObject({ field: schema.optional() }), { keepMistakes: true })).toThrow(
    /CRD|CEL|Go|maxProperties/,
  );
});

test.for([
  ['servicegrant', grant(), grant({ htpp: [] })],
  ['servicegrantceiling', ceiling({ allowedPorts: [1] }), ceiling({ allowedPorts: [0] })],
  [
    'servicenamespace',
    entry('shop', 'a/b/c', { services: { api: {} } }),
    entry('shop', 'a/b/c', { services: { api: { pods: {} } } }),
  ],
  ['settings', settings({ environments: {} }), settings({ namespace: 'fixed' })],
])("an editor's %s schema tells good from bad", ([name, good, bad]) => {
  const validate = new Ajv().compile(JSON.parse(read(`schemas/${name}.schema.json`)));
  expect([validate(good), validate(bad)]).toEqual([true, false]);
});

describe('servicegrant manifests', () => {
  const manifests = (fields) => servicegrant(['manifests', writeRepository(layOut(settings(fields)))]);
  const objectsOf = async (fields) => parseStream((await manifests(fields)).stdout);
  const inputOf = async (fields) =>
    (await objectsOf(fields)).find(({ kind }) => kind === 'Composition').spec.pipeline[0].input;

  test("by default gives the function only what the release's can read", async () => {
    expect(await inputOf({ catalog: false, regulatedTiers: ['hipaa', 'pci'] })).toEqual(
      settings({
        apiGroup: 'platform.refplat.org',
        namespace: '{team}-{product}-{stage}',
        serviceLabel: 'app',
      }),
    );
  });

  test('gives the function the newer settings that a platform uses', async () => {
    const fields = {
      catalog: true,
      regulatedTiers: [],
      references: { apiVersion: 'solar.opendefense.cloud/v1alpha1' },
    };
    expect(await inputOf(fields)).toMatchObject(fields);
  });

  test.for([
    [undefined, []],
    [{}, ['gateway.networking.k8s.io']],
    [{ apiVersion: 'solar.opendefense.cloud/v1alpha1' }, ['solar.opendefense.cloud']],
  ])('with references %j lets Crossplane write the ReferenceGrants of %j', async ([references, groups]) => {
    const { rules } = (await objectsOf({ references })).find(
      ({ metadata }) => metadata.name === 'servicegrant:crossplane',
    );
    const onReferences = rules.filter(({ resources }) => resources.includes('referencegrants'));
    expect(onReferences.flatMap(({ apiGroups }) => apiGroups)).toEqual(groups);
  });

  test.for(['*', '*-deployer', 'system:*:deployer'])('refuses the writer %s', async (writer) => {
    expect(await manifests({ writers: [writer] })).toMatchObject({
      status: 1,
      stdout: '',
      stderr: expect.stringContaining('* may only stand last'),
    });
  });
});

test('every reason that the function can give has a conformance case', () => {
  const refusing = Object.keys(REASONS).filter((reason) => REASONS[reason].function?.startsWith('refuses'));
  expect(new Set(cases.flatMap(({ expected }) => expected.refused ?? []))).toEqual(new Set(refusing));
});
