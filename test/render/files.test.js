import { join } from 'node:path';
import { describe, test } from 'vitest';
import { servicegrant } from '../support/command.js';
import { ceiling, grant, layOut } from '../support/documents.js';
import { expectedPair } from '../support/expected-pair.js';
import { parseStream, writeTree } from '../support/files.js';
import { CLEAN, SAME_GRANT } from './forms.js';

const pair = Object.values(expectedPair());
const render = (input) => servicegrant(['render', '-'], { input });
const WITH_A_REASON = {
  'a reason of several lines': `${CLEAN}  reason: |\n    ticket: 12\n    http://example.com/12\n    no expiresAt: agreed\n`,
  'a reason that quotes a field, on one line': `${CLEAN}  reason: "It had\\nexpiresAt: 2000-01-01"\n`,
};

describe.concurrent('the same policies come from', () => {
  test.for(Object.entries({ ...SAME_GRANT, ...WITH_A_REASON }))('%s', async ([, content], { expect }) => {
    const { status, stdout } = await servicegrant([
      'render',
      join(writeTree({ 'grant.yml': content }), 'grant.yml'),
    ]);
    expect({ status, policies: parseStream(stdout) }).toEqual({ status: 0, policies: pair });
  });

  test('a whole gitops directory', async ({ expect }) => {
    const { status, stdout } = await servicegrant(['render', writeTree(layOut(grant(), ceiling({})))]);
    expect({ status, policies: parseStream(stdout) }).toEqual({ status: 0, policies: pair });
  });

  test('a file that is named twice', async ({ expect }) => {
    const cwd = writeTree({ 'grants/grant.yaml': CLEAN, 'grants/README.md': 'notes' });
    expect(
      parseStream((await servicegrant(['render', 'grants', './grants/grant.yaml'], { cwd })).stdout),
    ).toEqual(pair);
  });
});

describe.concurrent('a file is refused, with its line and the fix, for', () => {
  const laughs = Array.from(
    { length: 12 },
    (_, level) => `l${level + 1}: &l${level + 1} [${`*l${level},`.repeat(10)}]`,
  );

  test.for([
    ['a stage that YAML 1.1 reads as false', CLEAN.replace('stage: dev', 'stage: no'), 6, 'put it in quotes'],
    ['a service that is a number', CLEAN.replace('service: orders', 'service: 1e3'), 7, 'put it in quotes'],
    ...['010', '0x50', '0o10', '8_080', '8080.0'].map((port) => [
      `the port ${port}`,
      CLEAN.replace('8080', port),
      10,
      'in plain decimal',
    ]),
    [
      'a key that kubectl would let a later merge override',
      CLEAN.replace('service: orders', 'service: orders, <<: { stage: prod }'),
      7,
      'put << first',
    ],
    [
      'a field hidden in a comment behind U+2028',
      `${CLEAN}# note\u2028  expiresAt: 2000-01-01\n`,
      13,
      'ends a line',
    ],
    [
      'a field hidden in a comment behind a lone CR',
      `${CLEAN}# note\r  expiresAt: 2000-01-01\n`,
      13,
      'ends a line',
    ],
    ['a repeated key', `${CLEAN}      ports: [22]\n`, 13, 'given twice'],
    ['a non-breaking space', CLEAN.replace(': ', ':\u00a0'), 1, 'non-breaking space'],
    ['a non-breaking space as indentation', `${CLEAN}  \u00a0reason: x\n`, 13, 'non-breaking space'],
    ['two documents with no separator', CLEAN + CLEAN, 13, 'a line of ---'],
    [
      'a merge conflict',
      `${CLEAN}<<<<<<< HEAD\n  reason: a\n=======\n  reason: b\n>>>>>>> main\n`,
      13,
      'merge conflict',
    ],
    [
      'non-breaking spaces in the indentation',
      CLEAN.replace('      http', '\u00a0'.repeat(6) + 'http'),
      11,
      'non-breaking space',
    ],
    ['curly quotes', CLEAN.replace('/shipments', '“/shipments”'), 12, 'curly quotes'],
    ['a Markdown fence', `\`\`\`yaml\n${CLEAN}\`\`\`\n`, 1, 'Markdown fence'],
    ['a tab', CLEAN.replace('  name', '\tname'), 4, 'indent with spaces'],
    ['an unquoted parameter inside braces', CLEAN.replace('/shipments', '/shipments/{id}'), 12, 'in quotes'],
    ['a colon in an unquoted reason', `${CLEAN}  reason: ticket: 12\n`, 13, 'in quotes'],
    ...[
      ['expiresAt', `${CLEAN}  reason: |\n    A trial\n    expiresAt: 2099-01-01\n`, 15],
      ['expiresAt', `${CLEAN}  reason: A trial\n    expiresAt:2099-01-01\n`.replaceAll('\n', '\r\n'), 14],
      ['expiresAt', `${CLEAN}  reason: "A\n    long\n    trial\n    expiresAt: 2099-01-01"\n`, 16],
      ['expiresAt', `${CLEAN}  reason: |\n    A\n    long\n    trial\n    "expiresAt": 2099-01-01\n`, 17],
      ['http', CLEAN.replace('      http', '  reason: >\n    A trial\n      http'), 13],
      ['protocol', `${CLEAN}  reason: >-\n      protocol: UDP\n`, 14],
      ['authentication', `${CLEAN}  reason: |\n    A trial\n      authentication: { mode: required }\n`, 15],
    ].map(([field, input, line]) => [
      `${field} swallowed by the reason, on line ${line}`,
      input,
      line,
      `${field} is indented into the text of reason`,
    ]),
    [
      'a field indented under a value',
      `${CLEAN}  reason: A\n    trial\n    expiresAt: 2099-01-01\n`,
      15,
      'line it up',
    ],
    [
      'a route without its dash',
      CLEAN.replace(/- \{.*/, '- method: GET\n          path: /a\n          method: PUT'),
      14,
      'start each item with "- "',
    ],
    ['a lone route without its dash', CLEAN.replace('- {', '{'), 11, 'start each item with "- "'],
    [
      'an expiry under an empty reason',
      `${CLEAN}  reason:\n    expiresAt: 2099-01-01\n`,
      14,
      'move it under spec\n',
    ],
    [
      'routes among the annotations',
      CLEAN.replace('spec:', '  annotations:\n    http: [{ method: GET, path: /a }]\nspec:'),
      6,
      'move it under spec.capability.network',
    ],
    ['a binary tag', CLEAN.replace('team: bravo', 'team: !!binary bravo'), 6, 'remove it'],
    ['a document on the separator line', `--- ${JSON.stringify(grant())}\n`, 1, 'only ---'],
    ['Latin-1', Buffer.from(`${CLEAN}  reason: café\n`, 'latin1'), 13, 'save it as UTF-8'],
    ['a namespace', CLEAN.replace('metadata:', 'metadata:\n  namespace: bravo'), 4, 'cluster-scoped'],
    ['expiresAt at the top level', `${CLEAN}expiresAt: 2000-01-01\n`, 13, 'move it under spec'],
    ['a __proto__ key', `${CLEAN}  __proto__: { reason: x }\n`, 13, 'not a known field'],
    ['an alias that refers to itself', 'a: &a [*a]\n', 1, 'names no earlier anchor'],
    ['aliases that expand without end', ['l0: &l0 x', ...laughs].join('\n'), 7, 'limit of 1000000 values'],
    ['deep nesting', `a: ${'['.repeat(100)}${']'.repeat(100)}`, 1, 'more than 64 deep'],
    ['nesting past any stack', `a: ${'['.repeat(20_000)}`, 1, 'not valid YAML'],
    ['more than 8 MiB', `${CLEAN}#${'x'.repeat(8 * 2 ** 20)}`, 1, 'limit of 8 MiB'],
  ])('%s', async ([, input, line, says], { expect }) => {
    const { status, stdout, stderr } = await render(input);
    expect({ status, stdout }).toEqual({ status: 1, stdout: '' });
    expect(stderr).toContain(`at <stdin>:${line}\n`);
    expect(stderr).toContain(says);
  });
});

describe.concurrent('several grants', () => {
  test('every fault is reported, and the good grant is still printed', async ({ expect }) => {
    const faulty = CLEAN.replace('orders-to-intake', 'faulty')
      .replace('[8080]', '[0]\n      protocol: udp')
      .replace('alpha', 'Alpha');
    const { status, stdout, stderr } = await render(`${faulty}---\nspec: [\n---\n${CLEAN}`);
    expect(
      [...stderr.matchAll(/error (\w+) at <stdin>:(\d+)/g)].map(([, reason, line]) => `${reason} ${line}`),
    ).toEqual(['InvalidSpec 7', 'InvalidSpec 10', 'InvalidSpec 12', 'Unreadable 16']);
    expect({ status, policies: parseStream(stdout) }).toEqual({ status: 1, policies: pair });
  });

  test('two callers of one service, and one pair on two ports, never collide', async ({ expect }) => {
    const grants = [
      grant(),
      grant({ name: 'cart', subject: 'alpha/shop/dev/cart' }),
      grant({ name: 'admin', ports: [9090] }),
    ];
    const { stdout } = await servicegrant(['render', writeTree({ 'all.yaml': grants })]);
    expect(
      new Set(parseStream(stdout).map(({ metadata }) => `${metadata.namespace}/${metadata.name}`)).size,
    ).toBe(6);
  });

  test('namesakes are both refused', async ({ expect }) => {
    expect(await render(`${CLEAN}---\n${CLEAN}`)).toEqual({
      status: 1,
      stdout: '',
      stderr: expect.stringContaining('DuplicateName'),
    });
  });

  test('a path that does not exist is wrong usage', async ({ expect }) => {
    expect(await servicegrant(['render', 'missing.yaml'])).toEqual({
      status: 2,
      stdout: '',
      stderr: expect.stringContaining('does not exist'),
    });
  });
});
