import { cpSync, existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { settingsSchema } from '../../src/api/settings.ts';
import { fieldsOf, unwrap } from '../../src/base/schema/field.ts';
import { run, servicegrantTranscript, succeed } from '../support/command.js';
import { parseStream, temporaryDirectory, writeRepository } from '../support/files.js';
import { layOut } from '../support/documents.js';
import { COMMAND, PROJECT, SERVER } from '../support/paths.js';
import { QUICK_START } from '../support/processes.js';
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

/** The shell splits every line. One that only calls the command then runs in this process. */
async function outputOf(line, cwd) {
  const shell = async (body) => {
    const env = { ...QUICK_START, NODE: process.execPath, COMMAND };
    return (await run('sh', ['-c', `servicegrant() { ${body}; }; ${line}`], { cwd, env })).stdout;
  };
  if (!/^servicegrant [^|&;<>$`]*$/.test(line)) return shell('"$NODE" "$COMMAND" "$@" 2>&1');
  const args = (await shell(`printf '%s\\0' "$@"`)).split('\0').slice(0, -1);
  return servicegrantTranscript(args, { cwd });
}

test.for(transcripts)('the commands in %s print what it shows', async (page) => {
  const [, directory] = /<!-- run in examples\/(\S*) -->/.exec(read(page));
  const copy = temporaryDirectory();
  cpSync(join(PROJECT, 'examples'), copy, { recursive: true });
  const examples = [...read(page).matchAll(/^\$ (.*)\n([^]*?)(?=^\$ |^```)/gm)];
  expect(examples).not.toEqual([]);
  for (const [, command, shown] of examples)
    expect(await outputOf(command, join(copy, directory)), command).toBe(shown);
});

test("the README's grant is the file that its command renders", () => {
  const [file] = /examples\/\S+\.yaml/.exec(read('README.md'));
  expect(yamlIn('README.md')).toEqual([read(file)]);
});

test.for(['docs/grant.md', 'docs/ceilings-and-settings.md'])(
  'the documents in %s are valid',
  async (page) => {
    const { findings } = await check(writeRepository(layOut(...yamlIn(page).flatMap(parseStream))));
    expect(findings.filter(({ reason }) => reason !== 'NotGranted')).toEqual([]);
  },
);

test('every setting and server flag is documented', async () => {
  const namesIn = (schema) =>
    Object.entries(fieldsOf(unwrap(schema))).flatMap(([key, field]) => {
      const below = namesIn(field);
      return below.length > 0 ? below.map((name) => `${key}.${name}`) : [key];
    });
  for (const name of namesIn(settingsSchema.omit({ apiVersion: true, kind: true, metadata: true }))) {
    expect(read('docs/ceilings-and-settings.md')).toContain(`| \`${name}\``);
  }
  const flags = (await succeed(process.execPath, [SERVER, '--help'])).match(/--(?!help|version)[a-z-]+/g);
  for (const flag of flags) expect(read('docs/server.md')).toContain(`\`${flag}\``);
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
