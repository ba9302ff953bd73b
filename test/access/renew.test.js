import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { servicegrant } from '../support/command.js';
import { ceiling, grant, INTAKE, layOut, ORDERS } from '../support/documents.js';
import { parseStream, writeRepository, yamlOf } from '../support/files.js';

const [OLD, NEW] = ['2027-01-10', '2027-06-01'];
const FILE = 'grants/bravo/file.yaml';
const due = (fields) => grant({ name: 'due', expiresAt: OLD, ...fields });
const other = grant({ name: 'other', expiresAt: OLD });

async function renew(files, args) {
  const cwd = writeRepository(files);
  const result = await servicegrant(['renew', ...args.split(' '), '--now', '2027-01-01'], { cwd });
  const bytes = (file) => readFileSync(join(cwd, file));
  const expiryOf = (name, team = 'bravo') =>
    parseStream(String(bytes(`grants/${team}/${name}.yaml`)))[0].spec.expiresAt;
  return { ...result, bytes, expiryOf };
}

/** A grant whose expiry is written as `field`, among other places that hold the same date. */
const around = (field) =>
  `# Reviewed ${OLD}\n${yamlOf(grant({ name: 'due' }))}  ${field}\n  reason:   'é, expiresAt: ${OLD}'   # as agreed\n`;
const asList = (...items) => ({ apiVersion: 'v1', kind: 'List', items });
const utf16 = (text) => Buffer.from(`\ufeff${text}`, 'utf16le');

describe.concurrent('renew', () => {
  test.each(
    Object.entries({
      'a plain date': (date) => around(`expiresAt: ${date} # until ${OLD}`),
      'single quotes': (date) => around(`expiresAt:    '${date}'`),
      'double quotes': (date) => around(`"expiresAt": "${date}"`),
      'a block scalar': (date) => around(`expiresAt: >-\n    ${date}`),
      'a tag and an unused anchor': (date) => around(`expiresAt: &end !!str ${date}`),
      'CRLF and a byte order mark': (date) =>
        `\ufeff${around(`expiresAt: ${date}`).replaceAll('\n', '\r\n')}`,
      'UTF-16LE': (date) => utf16(around(`expiresAt: ${date}`)),
      'UTF-16BE': (date) => utf16(around(`expiresAt: ${date}`)).swap16(),
      'several documents': (date) => `---\n${yamlOf(other, due({ expiresAt: date }))}---\n# end`,
      'a List': (date) => yamlOf(asList(other, due({ expiresAt: date }))),
      'JSON on one line': (date) => JSON.stringify(asList(other, due({ expiresAt: date }))),
      'JSON with tabs': (date) => JSON.stringify(due({ expiresAt: date }), null, '\t'),
    }),
  )('changes no other byte of %s', async (_, form) => {
    const { status, bytes } = await renew({ [FILE]: form(OLD) }, `due --expires ${NEW}`);
    expect(status).toBe(0);
    expect(bytes(FILE)).toEqual(Buffer.from(form(NEW)));
  });

  test.each(
    Object.entries({
      YAML: (expiresAt) => yamlOf(due({ expiresAt }), other),
      'CRLF with no last line end': (expiresAt) => yamlOf(due({ expiresAt })).trim().replaceAll('\n', '\r\n'),
      'a List': (expiresAt) => yamlOf(asList(due({ expiresAt }), other)),
      JSON: (expiresAt) => JSON.stringify(due({ expiresAt }), null, 2),
    }),
  )('with --shorten, adds an expiry to %s', async (_, form) => {
    const { bytes } = await renew({ [FILE]: form(undefined) }, `due --shorten --expires ${NEW}`);
    expect(String(bytes(FILE))).toBe(form(NEW));
  });

  test('refuses an expiry that an anchor shares, and does the rest of the file', async () => {
    const list = (last) =>
      yamlOf(
        asList(
          due({ expiresAt: 'A' }),
          due({ name: 'b', expiresAt: 'B' }),
          due({ name: 'c', expiresAt: last }),
        ),
      )
        .replace('expiresAt: A', `expiresAt: &end ${OLD}`)
        .replace('expiresAt: B', 'expiresAt: *end');
    const { status, stderr, bytes } = await renew({ [FILE]: list(OLD) }, `--to bravo --expires ${NEW}`);
    expect(status).toBe(1);
    expect(stderr).toMatch(/cannot renew due .*anchor.*\ncannot renew b .*anchor/);
    expect(String(bytes(FILE))).toBe(list(NEW));
  });

  const files = layOut(
    due(),
    due({ name: 'lapsed', expiresAt: '2026-01-01', subject: INTAKE, target: ORDERS }),
    due({ name: 'later', expiresAt: '2028-01-01' }),
    due({ name: 'forever', expiresAt: undefined }),
    due({ name: 'live', target: 'bravo/dispatch/prod/intake' }),
    ceiling({ appliesTo: { stages: ['prod'] }, maxLifetimeDays: 30 }),
  );

  test('prints the files by team, and says why it could not do one', async () => {
    const { status, stdout, stderr, expiryOf } = await renew(files, '--expiring 30d --expires 90d');
    expect(status).toBe(1);
    expect(stdout).toMatch(
      /^team alpha\n {2}grants\/alpha\/lapsed.yaml .*opens it again\)\nteam bravo\n {2}grants\/bravo\/due.yaml .*\n$/,
    );
    expect(stderr).toMatch(/cannot renew live .*LifetimeExceeded.*--expires 30d/);
    expect([expiryOf('due'), expiryOf('live')]).toEqual(['2027-04-01T00:00:00Z', OLD]);
  });

  test('neither shortens a life nor adds an expiry unasked', async () => {
    const unasked = await renew(files, `later forever --expires ${NEW}`);
    expect(unasked).toMatchObject({ status: 0, stdout: '', stderr: expect.stringContaining('--shorten') });
    expect(['later', 'forever'].map((name) => unasked.expiryOf(name))).toEqual(['2028-01-01', undefined]);
    expect((await renew(files, `later --shorten --expires ${NEW}`)).expiryOf('later')).toBe(NEW);
  });

  test('--dry-run writes nothing', async () => {
    const { stdout, expiryOf } = await renew(files, `due --dry-run --expires ${NEW}`);
    expect(stdout).toContain(`${OLD} -> ${NEW}`);
    expect(expiryOf('due')).toBe(OLD);
  });

  test('a name that is not there fails the run, and stops no other', async () => {
    const { status, stderr, expiryOf } = await renew(files, `due lapsd --expires ${NEW}`);
    expect([status, expiryOf('due')]).toEqual([1, NEW]);
    expect(stderr).toContain('did you mean lapsed?');
  });

  test("warns when a lapsed grant comes back and voids another's routes", async () => {
    const wide = due({ expiresAt: '2026-01-01', http: undefined });
    expect((await renew(layOut(wide, other), 'due --expires 9d')).stderr).toContain('Shadowed');
  });

  test('a filter does not bring back such a grant', async () => {
    const wide = due({ expiresAt: '2026-01-01', http: undefined });
    const renewed = await renew(layOut(wide, other), '--expiring 1d --expires 9d');
    expect(renewed).toMatchObject({
      status: 1,
      stdout: '',
      stderr: expect.stringContaining('renew it by name'),
    });
  });

  test.each([
    ['--expires 90d', 'say which grants'],
    ['due --expires 2026-01-01', 'has passed'],
  ])('refuses %s', async (args, text) => {
    expect(await renew(files, args)).toMatchObject({ status: 2, stderr: expect.stringContaining(text) });
  });
});
