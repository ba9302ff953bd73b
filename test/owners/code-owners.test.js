import { describe, expect, test } from 'vitest';
import { check } from '../gate/check.js';
import { ceiling, environment, grant, INTAKE, ORDERS, settings } from '../support/documents.js';
import { writeTree } from '../support/files.js';
import { createRepository, under } from '../support/git.js';
import { drop, pod } from '../support/hubble.js';
import { GRANT, moving, open, platform, regulated, SHOP } from './repository.js';

const FILE = '.github/CODEOWNERS';
const lines = (text) => `${text.replaceAll('; ', '\n')}\n`;
const GOOD = '* @org/platform; /grants/alpha/ @org/alpha; /grants/bravo/ @org/bravo';
const LIMITS = '/catalog/ @org/platform; /ceilings/ @org/platform';
const NEW = ['new', ORDERS, INTAKE, '--port', '8080'];

/** The people whom `new` names for team bravo's directory. */
async function reviewersIn(repository, ...args) {
  const { stderr } = await repository.run(...NEW, ...args);
  return /for team bravo(?: \((.*)\))? to review/.exec(stderr)[1];
}

describe("GitHub's rules", () => {
  test.for([
    ['* @a', '@a'],
    ['/grants/bravo/ @a @org/b-c dev@example.com', '@a, @org/b-c, dev@example.com'],
    ['/grants/bravo/ @a; * @b', '@b'],
    ['* @a; /grants/bravo/ @b; /grants/alpha/ @c', '@b'],
    ['/grants/bravo/ @a; /grants/bravo/ @b', '@b'],
    ['* @a; /grants/bravo/', undefined],
    ['/grants/bravo @a', '@a'],
    ['grants/bravo/ @a', '@a'],
    ['bravo/ @a', '@a'],
    ['bravo @a', '@a'],
    ['**/bravo @a', '@a'],
    ['/grants/** @a', '@a'],
    ['/grants/*/ @a', '@a'],
    ['/grants/b?av*/ @a', '@a'],
    ['*.yaml @a', '@a'],
    ['/grants/bravo/* @a', '@a'],
    ['/grants/**/* @a', '@a'],
    ['/grants/* @a', undefined],
    ['/* @a', undefined],
    ['/bravo/ @a', undefined],
    ['/grants/brav @a', undefined],
    ['/grants/Bravo/ @a', undefined],
    ['# /grants/bravo/ @a', undefined],
    ['/grants/bravo/ @a # and not @b', '@a'],
    ['  /grants/bravo/\t@a  ', '@a'],
    ['* @a\r; /grants/bravo/ @b\r', '@b'],
    ['\ufeff/grants/bravo/ @a', '@a'],
    ['* @a; !/grants/bravo/ @b', '@a'],
    ['* @a; /grants/[ab]ravo/ @b', '@a'],
    ['* @a; /grants/bravo/ org/b', '@a'],
  ])('%j gives the directory to %s', async ([text, owners]) => {
    expect(await reviewersIn(open({ ...platform(), [FILE]: lines(text) }))).toBe(owners);
  });

  test.for([
    [{ [FILE]: '* @a', CODEOWNERS: '* @b', 'docs/CODEOWNERS': '* @c' }, '@a'],
    [{ CODEOWNERS: '* @b', 'docs/CODEOWNERS': '* @c' }, '@b'],
    [{ 'docs/CODEOWNERS': '* @c' }, '@c'],
    [{ [FILE]: '', CODEOWNERS: '* @b' }, undefined],
    [{ 'clusters/prod/CODEOWNERS': '* @a' }, undefined],
    [{ [FILE]: lines('/clusters/prod/grants/bravo/ @a; /grants/bravo/ @b; grants/bravo/ @c') }, '@a'],
  ])(
    'it reads the first file at the top of the repository, with paths from there: %j',
    async ([files, owners]) => {
      const { directory } = await createRepository({
        ...under('clusters/prod', { ...platform(), 'grants/.gitkeep': '' }),
        ...files,
      });
      expect(await reviewersIn(open(directory), '--root', 'clusters/prod')).toBe(owners);
    },
  );
});

describe('Unowned', () => {
  const files = (text, ...documents) => ({
    ...platform(
      grant(),
      grant({ name: 'back', subject: INTAKE, target: ORDERS }),
      ceiling({ requireHttp: true }),
      ...documents,
    ),
    [FILE]: lines(text),
  });

  test.for([
    GOOD,
    '* @org/platform',
    `${LIMITS}; /grants/ @org/platform`,
    `${LIMITS}; /grants/alpha/ @org/alpha; /grants/bravo/ @org/bravo`,
    '* @org/platform; /grants/alpha/ @org/platform; /grants/bravo/ @org/bravo',
    `${GOOD}; /catalog/ @org/security; /README.md @org/bravo`,
  ])('is silent on %j', async (text) => {
    expect(await check(files(text), { args: ['--strict'] })).toMatchObject({ status: 0, summary: [] });
  });

  test.for([
    [`${LIMITS}; /grants/alpha/ @org/alpha`, 1, 'nobody owns grants/bravo/'],
    [`${GOOD}; /grants/bravo/`, 4, 'nobody owns grants/bravo/'],
    [`${GOOD}; /${GRANT}`, 4, `nobody owns ${GRANT}`],
    [`${LIMITS}; /grants/alpha/ @org/alpha; /grants/bravo/ org/bravo`, 1, 'GitHub skips line 4'],
    ['/grants/alpha/ @org/alpha; /grants/bravo/ @org/bravo', 1, 'nobody owns catalog/'],
    [`${GOOD}; /${GRANT} @org/alpha`, 4, `${GRANT} goes to @org/alpha`],
    [`${GOOD}; /.github/workflows/ @org/alpha`, 4, '.github/workflows/ to @org/alpha'],

    ['* @org/platform; /grants/alpha/ @org/alpha', 1, 'grants/bravo/ falls to the catch-all *'],
    [
      `/grants/bravo/ @org/bravo; /grants/ @org/platform; /grants/alpha/ @org/alpha; ${LIMITS}`,
      2,
      'grants/bravo/ falls to the catch-all /grants/',
    ],
    [`${GOOD}; /ceilings/ @org/bravo`, 4, 'ceilings/ to @org/bravo'],
    [`${GOOD}; /catalog/shipping.yaml @org/platform @org/bravo`, 4, 'catalog/shipping.yaml to @org/bravo'],
    [`${GOOD}; /baselines/ @org/alpha`, 4, 'baselines/ to @org/alpha'],
    [`${GOOD}; servicegrant.yaml @org/bravo`, 4, 'servicegrant.yaml to @org/bravo'],
    [`${GOOD}; /.github/ @org/bravo`, 4, `${FILE} to @org/bravo`],
    [
      '* @org/platform; /grants/alpha/ @org/alpha; *bravo* @org/bravo',
      3,
      'ceilings/bravo.yaml to @org/bravo',
      ceiling({ requireHttp: true }, 'bravo'),
    ],
  ])('on %j warns at line %i: %s', async ([text, line, says, ...documents]) => {
    expect(await check(files(text, ...documents))).toMatchObject({
      status: 0,
      findings: [
        { reason: 'Unowned', severity: 'warning', file: FILE, line, message: expect.stringContaining(says) },
      ],
    });
  });

  test('warns of each team when the catch-all comes last, and the lines that it gives mend that', async () => {
    const text = '/grants/alpha/ @org/alpha; /grants/bravo/ @org/bravo; * @org/platform';
    const { status, findings } = await check(files(text), { args: ['--strict'] });
    const added = findings.map(({ message }) => /add the line (\S+)/.exec(message)[1]);
    expect([status, added]).toEqual([1, ['/grants/alpha/', '/grants/bravo/']]);
    expect(
      (await check(files([text, ...added.map((path) => `${path} @someone`)].join('; ')))).summary,
    ).toEqual([]);
  });

  test('warns where the lines were written for another layout', async () => {
    const { findings } = await check(files(GOOD.replaceAll('/grants', '/gitops/grants')));
    expect(findings.map(({ message }) => message.split(' ', 2).join(' '))).toEqual([
      'grants/alpha/ falls',
      'grants/bravo/ falls',
    ]);
  });

  test('fails a change that deletes the file', async () => {
    const { directory, git } = await createRepository(files(GOOD));
    await git('rm', FILE);
    expect(await check(directory, { args: ['--base', 'main', '--strict'] })).toMatchObject({
      status: 1,
      findings: [{ reason: 'Unowned' }],
    });
  });

  test('warns of a file that is too large for GitHub to read', async () => {
    const { findings } = await check(files(`${GOOD}; #${' '.repeat(3 * 2 ** 20)}`));
    expect(findings).toMatchObject([{ reason: 'Unowned', message: expect.stringContaining('3 MB') }]);
  });

  const GAP = '* @org/platform; /grants/alpha/ @org/alpha';
  test.for([
    ['a gap that the base has', files(GAP), files(`# moved down; ${GAP}`), true],
    ['a line that the change removes', files(GOOD), files(GAP), false],
    ["a team's first grant", { ...files(GAP), [GRANT]: undefined }, files(GAP), false],
    ['a path that the change gives away', files(GOOD), files(`${GOOD}; /ceilings/ @org/bravo`), false],
  ])('under --base, %s', async ([, base, head, inherited]) => {
    const inGit = Object.fromEntries(Object.entries(base).filter(([, content]) => content));
    const { directory } = await createRepository(inGit);
    writeTree(head, directory);
    for (const result of [
      await check(head, { base, args: ['--strict'] }),
      await check(directory, { args: ['--base', 'main', '--strict'] }),
    ])
      expect(result).toMatchObject({
        status: inherited ? 0 : 1,
        findings: [{ reason: 'Unowned' }],
      });
  });
});

describe('whom to ask', () => {
  const consumer = (dependencies) => [
    settings({ catalog: true, environments: { requireDependency: true } }),
    environment(SHOP, { services: ['orders'], dependencies }),
  ];
  const route = {
    apiVersion: 'gateway.networking.k8s.io/v1',
    kind: 'HTTPRoute',
    metadata: { name: 'orders', namespace: 'shop' },
    spec: { rules: [{ backendRefs: [{ name: 'intake', namespace: 'shipping', port: 80 }] }] },
  };
  const log = drop(pod('shop', 'orders'), pod('shipping', 'intake'), 8080)
    .map((each) => `${JSON.stringify(each)}\n`)
    .join('');
  const canI = `can-i ${ORDERS} ${INTAKE} --port 8080`;
  const expired = grant({ expiresAt: '2020-01-01' });

  test.for([
    ['a missing grant', canI, [], 'bravo'],
    ['an expired grant', canI, [expired], 'bravo'],
    ['a regulated call', canI, [regulated()], 'bravo'],
    ['an undeclared dependency', canI, [...consumer([]), grant()], 'alpha'],
    ['an unmet dependency', 'check', consumer([INTAKE]), 'bravo'],
    ['a dependency whose grant has expired', 'check', [...consumer([INTAKE]), expired], 'bravo'],
    ['a route to another namespace', 'check --workloads route.yaml', [], 'bravo'],
    ['a new grant', NEW.join(' '), [], 'bravo'],
    ['a dropped call', 'flows log.jsonl', [], 'bravo'],
    ['a drafted grant', 'flows log.jsonl --write --include-blocked', [], 'bravo'],
  ])('%s names the people, and is otherwise as with no file: %s', async ([, words, documents, team]) => {
    const files = { ...platform(...documents), 'route.yaml': route, 'log.jsonl': log };
    const [without, withFile] = await Promise.all(
      [files, { ...files, [FILE]: lines(GOOD) }].map((each) => open(each).run(...words.split(' '))),
    );
    const [plain, named] = [without, withFile].map(({ stdout, stderr }) => stdout + stderr);
    expect(named).toContain(`team ${team} (@org/${team})`);
    expect(named).not.toMatch(/ask:? +team \w+\b(?! \(@)/);
    expect(plain).not.toMatch(/@org|CODEOWNERS|Unowned/);
    expect([withFile.status, named.replace(/ \(@org\/\w+\)/g, '')]).toEqual([without.status, plain]);
  });

  test('during a move, it is the new team', async () => {
    const repository = open({ ...platform(moving()), [FILE]: lines(`${GOOD}; /grants/delta/ @org/delta`) });
    expect((await repository.run(...canI.split(' '))).stdout).toContain(
      'team delta (@org/delta), for a grant in grants/delta/',
    );
  });

  test.for([
    [lines(GOOD), true],
    [lines(`${GOOD}; /grants/delta/ @org/delta`), false],
    [undefined, false],
  ])("with %j, move asks for the new team's line: %s", async ([text, asks]) => {
    const { stderr } = await open({ ...platform(grant()), [FILE]: text }).run('move', 'bravo', 'delta');
    expect(stderr.includes('CODEOWNERS')).toBe(asks);
  });
});
