import { describe, expect, test } from 'vitest';
import { grantText } from '../../src/api/grant-text.ts';
import { hasTooManyValues } from '../../src/base/yaml/limits.ts';
import { parseFile } from '../../src/base/yaml/parse.ts';
import { readPolicies } from '../../src/network/policies/read.ts';
import { check, dispatch, shop } from '../gate/check.js';
import { API_VERSION, grant, layOut } from '../support/documents.js';
import { yamlOf } from '../support/files.js';

const FILE = 'grants/bravo/orders-to-intake.yaml';
const parse = (content) => parseFile('file', Buffer.from(content));
const utf16 = (text) => Buffer.from(`\ufeff${text}`, 'utf16le');

describe('bytes', () => {
  test.for([
    ['UTF-8', (text) => text],
    ['UTF-8 with a byte order mark', (text) => `\ufeff${text}`],
    ['UTF-16 LE', utf16],
    ['UTF-16 BE', (text) => utf16(text).swap16()],
  ])('%s is read, even with a replacement character of its own', ([, encode]) => {
    for (const text of ['café 🙂', 'caf\ufffd'])
      expect(parse(encode(`a: ${text}\n`))).toMatchObject({
        faults: [],
        documents: [{ value: { a: text } }],
      });
  });

  test.for([
    ['Latin-1', Buffer.from('a: 1\nb: café\n', 'latin1')],
    ['UTF-8 cut short', Buffer.from('a: 1\nb: 🙂').subarray(0, -1)],
    ['UTF-16 cut short', utf16('a: 1\nb: cd').subarray(0, -1)],
    ['half a surrogate pair', utf16('a: 1\nb: \ud83d\n')],
  ])('%s is refused on its line', ([, bytes]) => {
    expect(parse(bytes)).toMatchObject({
      documents: [],
      faults: [{ reason: 'Unreadable', line: 2, message: expect.stringContaining('save it as UTF-8') }],
    });
  });
});

describe('the limit on values', () => {
  test.for([
    ['in brackets', () => `[${'1,'.repeat(999_999)}1]`],
    ['one to a line', () => '- 1\n'.repeat(1_000_000)],
  ])('refuses a million numbers %s', ([, text]) => {
    expect(parse(text()).faults).toMatchObject([
      { reason: 'Unreadable', message: expect.stringContaining('limit of 750000 values') },
    ]);
  });

  test('lets through a List of grants that fills 8 MiB', () => {
    const items = Array(Math.floor(2 ** 23 / (JSON.stringify(grant()).length + 2))).fill(grant());
    expect(items.length).toBeGreaterThan(20_000);
    expect(hasTooManyValues(JSON.stringify({ kind: 'List', items }))).toBe(false);
  });

  test('does not count what is inside text', () => {
    expect(parse(`description: |\n${'  - a, b: [c, d]\n'.repeat(200_000)}`).faults).toEqual([]);
  });
});

describe('a reason with a line that looks like a limit', () => {
  const reason = '  reason: |\n    Speaks\n    protocol: h2c\n';

  test("is no finding in an environment, an AccessGrant or a grant's annotation", async () => {
    const annotated = grant();
    annotated.metadata.annotations = { reason: 'Speaks\nprotocol: h2c\n' };
    const files = {
      ...layOut(shop(), annotated),
      'environments/bravo.yaml': `${yamlOf(dispatch())}${reason}`,
      'grants/bravo/people.yaml': `apiVersion: ${API_VERSION}\nkind: AccessGrant\nmetadata: { name: people }\nspec:\n${reason}`,
    };
    expect(await check(files)).toMatchObject({ status: 0, findings: [] });
  });

  test('fails the gate in a grant, also as a change', async () => {
    const files = { [FILE]: `${yamlOf(grant())}${reason}` };
    const line = files[FILE].split('\n').length - 1;
    for (const base of [undefined, layOut(grant())]) {
      const { status, findings } = await check(files, { base });
      expect({ status, findings: findings.filter(({ reason }) => reason !== 'Opens') }).toMatchObject({
        status: 1,
        findings: [{ severity: 'error', reason: 'Unreadable', file: FILE, line }],
      });
    }
  });

  test('is written so that the gate takes it for text', async () => {
    const { spec } = grant({ reason: 'Speaks\nprotocol: h2c' });
    const text = grantText('platform.refplat.org', 'orders-to-intake', spec);
    expect(await check({ [FILE]: text })).toMatchObject({ status: 0, findings: [] });
  });
});

describe('a guess at a kind', () => {
  const selecting = { endpointSelector: {} };

  test.for([
    ['cilium.io/v2', 'CilumNetworkPolicy', selecting, 1],
    ['cilium.io/v2', 'CiliumNetPolicy', selecting, 1],
    ['cilium.io/v2', 'CiliumEgressGatewayPolicy', { selectors: [] }, 0],
    ['cilium.io/v2', 'CiliumClusterwideEnvoyConfig', { services: [] }, 0],
    ['example.com/v1', 'XCiliumNetworkPolicy', selecting, 0],
  ])('among policies: %s %s', ([apiVersion, kind, spec, faults]) => {
    expect(readPolicies([parse(yamlOf({ apiVersion, kind, spec }))], 'app').faults).toHaveLength(faults);
  });

  test.for([
    ['XDatabase', []],
    ['XEnviroment', ['error InvalidSpec environments/other.yaml']],
  ])('among environments: %s', async ([kind, summary]) => {
    const files = {
      ...layOut(shop(), dispatch(), grant()),
      'environments/other.yaml': { ...dispatch(), kind },
    };
    expect((await check(files)).summary).toEqual(summary);
  });

  test('the only environments are of another kind, which does not switch their checks off', async () => {
    expect((await check({ 'environments/x.yaml': { ...dispatch(), kind: 'Tenant' } })).status).toBe(1);
  });
});
