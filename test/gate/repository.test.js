import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'vitest';
import { servicegrant } from '../support/command.js';
import { API_VERSION, ceiling, environment, grant, layOut, settings } from '../support/documents.js';
import { expectedPair } from '../support/expected-pair.js';
import { temporaryDirectory, writeRepository, writeTree, yamlOf } from '../support/files.js';
import { EXAMPLE } from '../support/paths.js';
import { check, dispatch, shop } from './check.js';

const FILE = 'grants/bravo/orders-to-intake.yaml';
const policy = Object.values(expectedPair())[0];
const kustomization = (fields) => ({
  apiVersion: 'kustomize.config.k8s.io/v1beta1',
  kind: 'Kustomization',
  ...fields,
});

describe.concurrent('finding the gitops directory', () => {
  test.for([EXAMPLE, join(EXAMPLE, '..')])(
    'the example passes strictly from %s',
    async (root, { expect }) => {
      expect(await servicegrant(['check', root, '--strict'])).toMatchObject({
        status: 0,
        stdout: 'Checked 5 grants: 0 errors, 0 warnings.\n',
      });
    },
  );

  test('an empty grants directory is fine, and none is wrong usage', async ({ expect }) => {
    expect(await check({})).toMatchObject({ status: 0, findings: [] });
    const stderr = expect.stringContaining('no gitops directory');
    expect(await servicegrant(['check', temporaryDirectory()])).toEqual({ status: 2, stdout: '', stderr });
    expect(await servicegrant(['check', EXAMPLE, '--base', temporaryDirectory()])).toEqual({
      status: 2,
      stdout: '',
      stderr,
    });
  });

  test('an added grants/ beside gitops/ cannot take the check away from it', async ({ expect }) => {
    const faulty = { [`gitops/${FILE}`]: grant({ ports: [0] }) };
    expect(await servicegrant(['check', writeTree({ ...faulty, 'grants/.gitkeep': '' })])).toEqual({
      status: 2,
      stdout: '',
      stderr: expect.stringContaining('remove one'),
    });
    const withoutGrants = {
      'gitops/ceilings/x.yaml': ceiling({ deniedTeams: null }),
      'environments/main.tf': '',
    };
    expect((await check(writeTree(withoutGrants))).summary).toEqual([
      'error InvalidSpec gitops/ceilings/x.yaml',
    ]);
  });

  test.for([['--format', 'xml'], ['--base', ''], ['--now', 'tomorrow'], ['--frobnicate']])(
    '%s is wrong usage',
    async (args, { expect }) => {
      expect(await servicegrant(['check', ...args], { cwd: EXAMPLE })).toMatchObject({
        status: 2,
        stdout: '',
      });
    },
  );
});

describe.concurrent('under grants/', () => {
  test('harmless neighbours are passed over in silence', async ({ expect }) => {
    const result = await check({
      [FILE]: grant(),
      'grants/bravo/people.yaml': {
        apiVersion: API_VERSION,
        kind: 'AccessGrant',
        metadata: { name: 'on-call' },
      },
      'grants/README.md': '# Grants: [unclosed',
      'grants/bravo/empty.yaml': '# nothing yet\n---\n',
      'grants/kustomization.yaml': kustomization({ resources: ['bravo', './bravo/people.yaml'] }),
      'grants/bravo/kustomization.yaml': { resources: ['orders-to-intake.yaml'] },
    });
    expect(result).toMatchObject({ status: 0, findings: [] });
  });

  test.for([
    ['a raw policy', 'x.yaml', policy],
    ['a raw policy as JSON in a dot directory', '.hidden/x.json', JSON.stringify(policy)],
    ['a raw policy in nested lists', 'x.yml', { kind: 'List', items: [{ kind: 'List', items: [policy] }] }],
    ['an environment', 'x.yaml', dispatch()],
    ['a ceiling', 'x.yaml', ceiling({})],
    ["another product's AccessGrant", 'x.yaml', { apiVersion: 'skupper.io/v2alpha1', kind: 'AccessGrant' }],
    ['a Helm chart', 'Chart.yaml', { apiVersion: 'v2', name: 'chart' }],
    ['Jsonnet', 'x.jsonnet', '{}'],
    ['patches', 'kustomization.yaml', kustomization({ patches: [] })],
    ['a generator, in a file with no extension', 'Kustomization', kustomization({ configMapGenerator: [] })],
    ['a remote resource', 'kustomization.yaml', kustomization({ resources: ['https://example.com/x.yaml'] })],
    ['a remote with no scheme', 'kustomization.yaml', kustomization({ resources: ['example.com/org/repo'] })],
    ['a resource outside', 'kustomization.yaml', kustomization({ resources: ['../../policies/x.yaml'] })],
    ['resources that are no list', 'kustomization.yaml', kustomization({ resources: 'x.yaml' })],
    [
      "Flux's Kustomization",
      'kustomization.yaml',
      { apiVersion: 'kustomize.toolkit.fluxcd.io/v1', kind: 'Kustomization' },
    ],
  ])('%s is unexpected', async ([, name, content], { expect }) => {
    const file = `grants/bravo/${name}`;
    expect(await check({ [file]: content })).toMatchObject({
      status: 1,
      summary: [`error UnexpectedFile ${file}`],
    });
  });

  test('a revocation that leaves its entry in a kustomization is warned of, and still merges', async ({
    expect,
  }) => {
    const listing = { 'grants/kustomization.yaml': { resources: ['bravo/orders-to-intake.yaml'] } };
    expect(await check(listing, { base: { ...listing, [FILE]: grant() }, args: ['--strict'] })).toMatchObject(
      {
        status: 0,
        summary: [`warning Opens ${FILE}`, 'warning Unreadable grants/kustomization.yaml'],
      },
    );
    expect((await check(listing, { args: ['--strict'] })).status).toBe(1);
  });

  test('a listed file is checked whatever its extension', async ({ expect }) => {
    const files = {
      'grants/kustomization.yaml': { resources: ['bravo/notes.txt'] },
      'grants/bravo/notes.txt': yamlOf(policy),
    };
    expect((await check(files)).summary).toEqual(['error UnexpectedFile grants/bravo/notes.txt']);
  });

  test('items under a harmless kind do not hide, since kubectl would apply them', async ({ expect }) => {
    const { summary } = await check({
      [FILE]: { apiVersion: API_VERSION, kind: 'AccessGrant', items: [policy] },
    });
    expect(summary).toEqual([`error Unreadable ${FILE}`]);
  });

  test('a link is unexpected, and is not followed', async ({ expect }) => {
    const root = writeRepository({});
    symlinkSync(writeTree({ 'x.yaml': policy }), join(root, 'grants/bravo'));
    expect((await check(root)).summary).toEqual(['error UnexpectedFile grants/bravo']);
  });

  test.for([
    { kind: 'Servicegrant' },
    { apiVersion: 'platform.refplat.org/v1' },
    { apiVersion: 'other.example.com/v1beta1' },
  ])('a grant with %j is an error', async (fields, { expect }) => {
    const { findings } = await check({ [FILE]: { ...grant(), ...fields } });
    expect(findings).toMatchObject([{ reason: 'InvalidSpec', path: Object.keys(fields)[0] }]);
  });

  test.for(['grants/alpha/x.yaml', 'grants/x.yaml', 'grants/bravo-2/x.yaml', 'grants/alpha/bravo/x.yaml'])(
    '%s is the wrong directory',
    async (file, { expect }) => {
      expect((await check({ [file]: grant() })).summary).toEqual([`error WrongDirectory ${file}`]);
    },
  );

  test('names are unique across teams', async ({ expect }) => {
    const { findings } = await check(layOut(grant(), grant({ target: 'charlie/billing/dev/invoices' })));
    expect(findings).toMatchObject([
      {
        reason: 'DuplicateName',
        line: 4,
        message: expect.stringContaining('grants/charlie/orders-to-intake.yaml:4'),
      },
      { reason: 'DuplicateName', line: 4, message: expect.stringContaining(`${FILE}:4`) },
    ]);
  });

  test('two spellings of the same pods shadow each other', async ({ expect }) => {
    const plain = grant({ name: 'plain', subject: 'alpha/other/dev/orders', http: undefined });
    const files = layOut(settings({ namespace: '{team}-{stage}' }), grant(), plain);
    expect((await check(files)).summary).toEqual([`warning Shadowed ${FILE}`]);
  });

  test('a whole port shadows the routes of another grant, and fails only under --strict', async ({
    expect,
  }) => {
    const others = [
      grant({ name: 'other-port', ports: [9090], http: undefined }),
      grant({ name: 'udp', protocol: 'UDP', http: undefined }),
    ];
    expect((await check(layOut(grant(), ...others))).summary).toEqual([]);
    const files = layOut(grant(), grant({ name: 'plain', ports: [80, 8080], http: undefined }));
    expect(await check(files)).toMatchObject({ status: 0, summary: [`warning Shadowed ${FILE}`] });
    expect((await check(files, { args: ['--strict'] })).status).toBe(1);
  });
});

describe.concurrent('environments', () => {
  test('a misspelt service gets a suggestion, and other grants are unaffected', async ({ expect }) => {
    const { findings } = await check(
      layOut(shop(), dispatch(), grant(), grant({ name: 'typo', target: 'bravo/dispatch/dev/intkae' })),
    );
    expect(findings).toMatchObject([
      {
        reason: 'UnknownService',
        file: 'grants/bravo/typo.yaml',
        message: expect.stringContaining('did you mean intake?'),
      },
    ]);
  });

  test.for([
    ['no ceiling', []],
    [
      'ceilings',
      [
        ceiling({ allowedPorts: [81, 9090], requireHttp: true, maxLifetimeDays: 90 }, 'one'),
        ceiling({ allowedPorts: [9090], maxLifetimeDays: 60, appliesTo: { teams: ['alpha'] } }, 'two'),
        ceiling({ allowedPorts: [1], appliesTo: { stages: ['prod'] } }, 'elsewhere'),
      ],
    ],
  ])('the file that NotGranted gives satisfies the gate under %s', async ([, ceilings], { expect }) => {
    const files = layOut(shop(), dispatch(), ...ceilings);
    const { findings } = await check(files);
    expect(findings).toMatchObject([
      { reason: 'NotGranted', path: 'spec.dependencies[0]', severity: 'error' },
    ]);
    const [, file, content] = /ask team bravo to create (\S+),.*?\n(.*)/s.exec(findings[0].message);
    expect((await check({ ...files, [file]: content })).findings).toEqual([]);
  });

  test('NotGranted points at a malformed grant, and asks for no second one', async ({ expect }) => {
    const { findings } = await check(layOut(shop(), dispatch(), grant({ ports: [0] })));
    expect(findings[0].message).toContain(`${FILE} is refused (InvalidSpec)`);
  });

  test('NotGranted points at an unreadable file of the owning team', async ({ expect }) => {
    const { findings } = await check({ ...layOut(shop(), dispatch()), [FILE]: 'spec: [' });
    expect(findings[0].message).toContain(`${FILE} cannot be read and may be the grant`);
  });

  test.for([grant(), ceiling({})])('a $kind among them is not passed over', async (document, { expect }) => {
    expect((await check({ 'environments/x.yaml': document })).summary).toEqual([
      'error UnexpectedFile environments/x.yaml',
    ]);
  });

  test("the platform's other fields and files are ignored", async ({ expect }) => {
    const files = layOut(shop(), grant());
    files['environments/bravo.yml'] =
      `${yamlOf(dispatch())}  backups: yes\n  mode: 0644\n  cpu: 0.5\n  tie: red\n`;
    files['environments/kustomization.yaml'] = kustomization({ patches: [] });
    expect((await check(files)).findings).toEqual([]);
  });

  test.for([
    ['a syntax error', 'spec: [', 'Unreadable'],
    ['another kind', { ...dispatch(), kind: 'Environment' }, 'InvalidSpec'],
    ['a tier that is no text', dispatch({ tier: ['pci'] }), 'InvalidSpec'],
    ['a misspelt regulated tier', dispatch({ teir: 'pci' }), 'InvalidSpec'],
    ['a regulated tier outside spec', { ...dispatch(), tier: 'HIPAA' }, 'InvalidSpec'],
  ])(
    'the only environment has %s, which does not switch their checks off',
    async ([, content, reason], { expect }) => {
      const { summary } = await check({ [FILE]: grant(), 'environments/x.yaml': content });
      expect(new Set(summary)).toEqual(
        new Set([`error ${reason} environments/x.yaml`, `error EnvironmentNotFound ${FILE}`]),
      );
    },
  );

  test('two that spell one namespace are both reported', async ({ expect }) => {
    const { summary } = await check(
      layOut(environment('a-b/c/dev', { name: 'one' }), environment('a/b-c/dev', { name: 'two' })),
    );
    expect(summary).toEqual([
      'error NamespaceConflict environments/a-b/c/dev.yaml',
      'error NamespaceConflict environments/a/b-c/dev.yaml',
    ]);
  });
});

describe.concurrent('a nearly right name', () => {
  test.for([
    ['ceilings/x.ymal', ceiling({}), 'ceilings/x.ymal'],
    ['ceilings/production', ceiling({}), 'ceilings/production'],
    ['ceiling/x.yaml', ceiling({}), 'ceiling'],
    ['enviroments/x.yaml', dispatch(), 'enviroments'],
    ['servicegrants.yaml', settings(), 'servicegrants.yaml'],
  ])('%s is not passed over', async ([file, content, shown], { expect }) => {
    expect((await check({ [file]: content })).summary).toEqual([`error Unreadable ${shown}`]);
  });

  test('is no fault with other content', async ({ expect }) => {
    const files = {
      'ceilings/README.md': `# Ceilings\n\n\`\`\`yaml\n${yamlOf(ceiling({}))}\`\`\`\n`,
      'environment/main.yaml': { region: 'north' },
      'servicegrants.yaml': policy,
    };
    expect(await check(files)).toMatchObject({ status: 0, findings: [] });
  });
});

describe.concurrent("the platform's own faults", () => {
  test.for([
    ['ceilings/x.yaml', ceiling({ deniedTeam: ['alpha'] }), 'did you mean deniedTeams?'],
    ['ceilings/x.yaml', ceiling({ deniedTeams: null }), 'is empty'],
    ['ceilings/x.yaml', 'spec:\n  allowedNamespaces: [*-prod]\n', 'put it in quotes'],
    ['ceilings/x.yaml', yamlOf(ceiling({ sameStage: true })).replace('true', 'yes'), 'write true or false'],
    ['servicegrant.yaml', settings({ namespace: '{team}-{region}' }), '{team}, {product}, {stage}'],
    ['servicegrant.yaml', `${yamlOf(settings())}namespace: {team}-{stage}\n`, 'in quotes'],
    [
      'servicegrant.yaml',
      settings({ serviceLabel: 'io.kubernetes.pod.namespace' }),
      'cannot tell services apart',
    ],
    ['servicegrant.yaml', settings({ install: { sweepSchedule: '*/5 25 * * *' } }), 'cron schedule'],
    ['servicegrant.yaml', settings({ environments: null }), 'is empty'],
    ['servicegrant.yaml', [settings(), settings()], 'second settings document'],
  ])('%s: %j', async ([file, content, says], { expect }) => {
    const root = writeRepository({ [FILE]: grant(), [file]: content });
    expect((await check(root)).findings).toMatchObject([
      { severity: 'error', file, message: expect.stringContaining(says) },
    ]);
    expect(await servicegrant(['render', join(root, FILE), '--root', root])).toEqual({
      status: 1,
      stdout: '',
      stderr: expect.stringContaining(says),
    });
  });
});

test.concurrent.for(['0,30 6-18/2 1 JAN-jun mon-5', '59 23 31 12 ?', '@hourly'])(
  'the schedule %s is accepted',
  async (sweepSchedule, { expect }) => {
    expect((await check(layOut(settings({ install: { sweepSchedule } })))).findings).toEqual([]);
  },
);

test.concurrent.for([
  ['expiresAt', '2027-03-01', 'spec'],
  ['http', [{ method: 'GET', path: '/' }], 'spec.capability.network'],
  ['protocol', 'UDP', 'spec.capability.network'],
  ['authentication', { mode: 'required' }, 'spec.capability.network'],
])('%s under status is an error', async ([key, value, home], { expect }) => {
  const { status, findings } = await check({
    [FILE]: { ...grant({ http: undefined }), status: { [key]: value } },
  });
  expect({ status, findings }).toMatchObject({
    status: 1,
    findings: [
      { reason: 'InvalidSpec', path: `status.${key}`, message: expect.stringContaining(`under ${home},`) },
    ],
  });
});

test.concurrent('so is a limit deeper under status', async ({ expect }) => {
  const { capability } = grant().spec;
  const { findings } = await check({ [FILE]: { ...grant({ http: undefined }), status: { capability } } });
  expect(findings).toMatchObject([{ severity: 'error', path: 'status.capability.network.http' }]);
});

describe.concurrent('output', () => {
  const hostile = { 'grants/bravo/a,b:\n::error::x.yaml': grant({ '\u001b[2J\n::error::100%\u202e': 1 }) };

  test('for people: the file, the field, the fix, the line and a summary', async ({ expect }) => {
    const cwd = writeRepository({ [FILE]: grant({ ports: ['8080'] }) });
    expect((await servicegrant(['check'], { cwd })).stdout).toBe(
      [
        FILE,
        `  error InvalidSpec at ${FILE}:19`,
        '    spec.capability.network.ports[0]: "8080" is text: write 8080, without quotes',
        '    19 |         - "8080"',
        '',
        'Checked 1 grant: 1 error, 0 warnings.',
        '',
      ].join('\n'),
    );
  });

  test('the summary says when --strict is what fails', async ({ expect }) => {
    const cwd = writeRepository({ [FILE]: grant({ ports: [443] }) });
    expect(await servicegrant(['check', '--strict'], { cwd })).toMatchObject({
      status: 1,
      stdout: expect.stringContaining('0 errors, 1 warning. --strict fails on 1 warning.\n'),
    });
  });

  test("a file's text cannot steer a terminal", async ({ expect }) => {
    const { stdout } = await servicegrant(['check'], { cwd: writeRepository(hostile) });
    expect(stdout.replaceAll('\n', '')).not.toMatch(/[\p{Cc}\p{Cf}]/u);
    expect(stdout).not.toMatch(/^\s*::/m);
    expect(stdout).toContain('\\u001b[2J');
  });

  test("a file's name is escaped in JSON, and reads back unchanged", async ({ expect }) => {
    const file = 'grants/bravo/x\u202e.yaml';
    const { stdout } = await servicegrant(['check', '--format', 'json'], {
      cwd: writeRepository({ [file]: 'a: [' }),
    });
    expect(stdout).not.toContain('\u202e');
    expect(JSON.parse(stdout).findings).toMatchObject([{ file }]);
  });

  test("a file's text cannot add a GitHub annotation", async ({ expect }) => {
    const { stdout } = await servicegrant(['check', '--format', 'github'], { cwd: writeRepository(hostile) });
    expect(stdout).toMatch(
      /^::error file=grants\/bravo\/a%2Cb%3A\\u000a%3A%3Aerror%3A%3Ax.yaml,line=\d+,title=InvalidSpec::.*100%25.*\n$/,
    );
  });
});
