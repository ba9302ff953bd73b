import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { NOTICE } from '../../scripts/generated-files.ts';
import { settingsSchema } from '../../src/api/settings.ts';
import { fieldsOf, unwrap } from '../../src/base/schema/field.ts';
import { parseStream, writeRepository } from '../support/files.js';
import { layOut } from '../support/documents.js';
import { PROJECT } from '../support/paths.js';
import { openTranscript, outputOf } from '../support/transcript.js';
import { check } from '../gate/check.js';

const read = (path) => readFileSync(join(PROJECT, path), 'utf8');
const pages = [
  'README.md',
  ...readdirSync(join(PROJECT, 'docs'))
    .filter((name) => name.endsWith('.md'))
    .map((name) => `docs/${name}`),
];
const yamlIn = (page) => [...read(page).matchAll(/^```yaml\n([^]*?)^```/gm)].map(([, block]) => block);

const transcripts = pages.filter((page) => /^\$ /m.test(read(page)));

test.for(transcripts)('the commands in %s print what it shows', async (page) => {
  const { steps, cwd } = openTranscript(page);
  expect(steps).not.toEqual([]);
  for (const { command, shown } of steps) expect(await outputOf(command, cwd), command).toBe(shown);
});

test("the README's grant is the file that its command renders", () => {
  const [file] = /examples\/\S+\.yaml/.exec(read('README.md'));
  expect(yamlIn('README.md')).toEqual([read(file)]);
});

test.for(['README.md', 'docs/existing-cluster.md', 'docs/installation.md', 'docs/formats.md'])(
  'the documents in %s are valid',
  async (page) => {
    const { findings } = await check(writeRepository(layOut(...yamlIn(page).flatMap(parseStream))));
    expect(findings.filter(({ reason }) => reason !== 'NotGranted')).toEqual([]);
  },
);

test('the reference has every setting and command', () => {
  const namesIn = (schema) =>
    Object.entries(fieldsOf(unwrap(schema))).flatMap(([key, field]) => {
      const below = namesIn(field);
      return below.length > 0 ? below.map((name) => `${key}.${name}`) : [key];
    });
  for (const name of namesIn(settingsSchema.omit({ apiVersion: true, kind: true, metadata: true }))) {
    expect(read('docs/fields.md')).toContain(`| \`${name}\``);
  }
  for (const name of readdirSync(join(PROJECT, 'src/commands'))) {
    expect(read('docs/commands.md')).toContain(`\nUsage: servicegrant ${name} `);
  }
});

test('the manual has at most 20 pages, and 15,000 words that are not generated', () => {
  const written = pages.map(read).filter((text) => !text.includes(NOTICE));
  // Code blocks count. The rules of a table do not.
  const words = written.flatMap((text) => text.split(/\s+/)).filter((word) => /\w/.test(word));
  expect(pages.length).toBeLessThanOrEqual(20);
  expect(words.length).toBeLessThanOrEqual(15_000);
});

test.for(pages.slice(1))('the README links to %s', (page) => {
  expect(read('README.md')).toContain(`](${page})`);
});

test.for(pages)('the links in %s lead somewhere', (page) => {
  const anchorsOf = (path) =>
    [...read(path).matchAll(/^#+ (.*)/gm)].map(([, title]) =>
      title
        .toLowerCase()
        .replace(/[^\w -]/g, '')
        .replaceAll(' ', '-'),
    );
  const broken = [...read(page).matchAll(/\]\(([^)#]*)#?([^)]*)\)/g)].filter(([, target, anchor]) => {
    const path = target === '' ? page : join(dirname(page), target);
    return !existsSync(join(PROJECT, path)) || (anchor !== '' && !anchorsOf(path).includes(anchor));
  });
  expect(broken.map(([link]) => link)).toEqual([]);
});

test("every package tag in the manual and the examples is package.json's version", () => {
  const { version } = JSON.parse(read('package.json'));
  const tags = [...pages, 'examples/render/functions.yaml'].flatMap(
    (page) => read(page).match(/(?<=-servicegrant:)v[\d.]+/g) ?? [],
  );
  expect(new Set(tags)).toEqual(new Set([`v${version}`]));
});
