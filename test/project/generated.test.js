import { readdirSync, readFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import Ajv from 'ajv';
import { describe, expect, test } from 'vitest';
import * as z from 'zod';
import { generatedFiles } from '../../scripts/generated-files.ts';
import { REASONS } from '../../src/api/reasons.ts';
import { DEFAULT_SETTINGS } from '../../src/api/settings.ts';
import { toOpenApi } from '../../src/manifests/openapi.ts';
import { cases } from '../conformance/cases.js';
import { ceiling, grant, settings } from '../support/documents.js';
import { PROJECT } from '../support/paths.js';

const generated = generatedFiles(DEFAULT_SETTINGS);
const read = (path) => readFileSync(join(PROJECT, path), 'utf8');

describe('what `npm run generate` writes', () => {
  test.for(Object.keys(generated))('%s is fresh', (path) => {
    expect(read(path)).toBe(generated[path]);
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
  ['a lookahead', z.string().regex(/^(?!a)/)],
])('the CRD generator throws on %s', ([, schema]) => {
  expect(() => toOpenApi(z.strictObject({ field: schema.optional() }), { keepMistakes: true })).toThrow(
    /CRD|CEL|Go/,
  );
});

test.for([
  ['servicegrant', grant(), grant({ htpp: [] })],
  ['servicegrantceiling', ceiling({ allowedPorts: [1] }), ceiling({ allowedPorts: [0] })],
  ['settings', settings({ environments: {} }), settings({ namespace: 'fixed' })],
])("an editor's %s schema tells good from bad", ([name, good, bad]) => {
  const validate = new Ajv().compile(JSON.parse(read(`schemas/${name}.schema.json`)));
  expect([validate(good), validate(bad)]).toEqual([true, false]);
});

test('every reason that the function can give has a conformance case', () => {
  const refusing = Object.keys(REASONS).filter((reason) => REASONS[reason].function?.startsWith('refuses'));
  expect(new Set(cases.flatMap(({ expected }) => expected.refused ?? []))).toEqual(new Set(refusing));
});
