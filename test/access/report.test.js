// What the page is given. test/browser/ uses the page itself.
import { rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { describe, expect, test } from 'vitest';
import { closed, DISPATCH, ENVIRONMENTS, policy, SHOP } from '../migration/policies.js';
import { servicegrant } from '../support/command.js';
import { entry, grant, INTAKE, layOut, ORDERS, settings } from '../support/documents.js';
import { temporaryDirectory, writeRepository, writeTree, yamlOf } from '../support/files.js';
import { git } from '../support/git.js';

async function contentsOf(root, options, ...args) {
  const { stdout, stderr } = await servicegrant(['report', root, ...args], options);
  return { ...JSON.parse(/id="data">(.*?)<\/script>/.exec(stdout)[1]), stderr };
}

/** By name: the subjects of the commits that added and last changed each grant. */
async function historyOf(root) {
  const { grants, commits } = await contentsOf(root);
  return Object.fromEntries(
    grants.map(({ name, changes }) => [
      name,
      [changes.find(({ kind }) => kind === 'added'), changes[0]].map(
        (each) => commits[each?.landed]?.subject,
      ),
    ]),
  );
}

/** Commits each step's files under gitops/grants/bravo. Null deletes one. */
async function commit(steps, root = temporaryDirectory()) {
  await git(root, 'init', '--quiet');
  const directory = join(root, 'gitops/grants/bravo');
  for (const [subject, files] of Object.entries(steps)) {
    for (const [name, content] of Object.entries(files)) {
      if (content === null) rmSync(join(directory, name));
      else writeTree({ [name]: content }, directory);
    }
    await git(root, 'add', '--all');
    await git(root, 'commit', '--quiet', '--message', subject);
  }
  return root;
}

const [a, b, c, d] = ['a', 'b', 'c', 'd'].map((name) => (fields) => grant({ name, ...fields }));

describe.concurrent('the history in a report', () => {
  test.each(
    Object.entries({
      documents: (...grants) => grants,
      'a JSON List': (...items) => JSON.stringify({ apiVersion: 'v1', kind: 'List', items }, null, 2),
      'UTF-16': (...grants) => Buffer.from(`\ufeff${yamlOf(...grants).replaceAll('\n', '\r\n')}`, 'utf16le'),
    }),
  )('tells apart the grants that share a file, as %s', async (_, form) => {
    const wider = { ports: [8080, 9090] };
    const root = await commit({
      first: { 'all é.yaml': form(a(), b({ expiresAt: '2999-01-01' })) },
      append: { 'all é.yaml': form(a(), b({ expiresAt: '2999-01-01' }), c()) },
      forever: { 'all é.yaml': form(a(), b(), c()) },
      insert: { 'all é.yaml': form(a(), d(), b(), c()) },
      widen: { 'all é.yaml': form(a(wider), d(), b(), c()) },
    });
    const expected = { a: ['first', 'widen'], b: ['first', 'forever'], c: ['append', 'append'] };
    expect(await historyOf(root)).toEqual({ ...expected, d: ['insert', 'insert'] });
    await commit({ revoke: { 'all é.yaml': form(a(wider), b(), c()) } }, root);
    expect(await historyOf(root)).toEqual(expected);
  });

  test('follows a grant to another file, and starts again after a revocation', async () => {
    const root = await commit({
      first: { 'old.yaml': a(), 'b.yaml': b() },
      move: { 'old.yaml': null, 'new.yaml': a() },
      revoke: { 'b.yaml': null },
      again: { 'b.yaml': b() },
    });
    expect(await historyOf(root)).toEqual({ a: ['first', 'first'], b: ['again', 'again'] });
  });

  test('credits no commit with what is not committed, and takes CRLF for no edit', async () => {
    const root = await commit({ first: { 'a.yaml': a(), 'b.yaml': b() } });
    const edits = {
      'a.yaml': [a({ ports: [1] }), d()],
      'b.yaml': yamlOf(b()).replaceAll('\n', '\r\n'),
      'c.yaml': c(),
    };
    writeTree(edits, join(root, 'gitops/grants/bravo'));
    const none = [undefined, undefined];
    expect(await historyOf(root)).toEqual({
      a: ['first', 'first'],
      b: ['first', 'first'],
      c: none,
      d: none,
    });
    expect((await contentsOf(root)).grants.map(({ uncommitted }) => uncommitted)).toEqual([
      ['spec.capability.network.ports: [8080] → [1]'],
      undefined,
      ['the whole grant'],
      ['the whole grant'],
    ]);
  });

  test('goes on through a copy, a typo and a revocation', async () => {
    const root = await commit({
      first: { 'a.yaml': a(), 'b.yaml': b() },
      copy: { 'copy.yaml': a(), 'b.yaml': 'a: [' },
      mend: { 'a.yaml': null, 'b.yaml': b() },
    });
    const { grants, commits } = await contentsOf(root);
    expect(
      grants.map(({ changes }) => changes.map(({ kind, landed }) => `${kind} ${commits[landed].subject}`)),
    ).toEqual([['added first'], ['added mend', 'removed copy', 'added first']]);
  });

  test('credits a merge with what it alone wrote, and keeps a merge that a pull passed over', async () => {
    const root = await commit({ first: { 'a.yaml': a(), 'b.yaml': b() } });
    const on = (...args) => git(root, 'checkout', '--quiet', ...args);
    await git(root, 'branch', '-M', 'main');
    await on('-b', 'other');
    await commit({ unrelated: { 'c.yaml': c() } }, root);
    await on('-b', 'topic', 'main');
    await commit({ draft: { 'a.yaml': a({ ports: [1] }), 'b.yaml': b({ ports: [1] }) } }, root);
    await on('main');
    await git(root, 'merge', '--quiet', '--no-ff', '--no-commit', 'topic');
    await commit({ merge: { 'b.yaml': b({ ports: [22] }) } }, root);
    await on('other');
    await git(root, 'merge', '--quiet', '--message', 'pull', 'main');
    const { grants, commits } = await contentsOf(root);
    const subjects = (indexes) => indexes.map((index) => commits[index].subject);
    expect(
      grants
        .slice(0, 2)
        .map(({ changes: [{ landed, merged, written }] }) => [
          subjects([landed, ...merged]),
          subjects(written.map(({ commit }) => commit)),
        ]),
    ).toEqual([
      [['pull', 'merge'], ['draft']],
      [['pull'], ['merge', 'draft']],
    ]);
  });

  test('gives each writer of a merged branch their own fields', async () => {
    const root = await commit({ first: { 'a.yaml': a({ expiresAt: '2999-01-01' }) } });
    await git(root, 'checkout', '--quiet', '-b', 'topic');
    await commit(
      {
        port: { 'a.yaml': a({ expiresAt: '2999-01-01', ports: [1] }) },
        forever: { 'a.yaml': a({ ports: [1] }) },
      },
      root,
    );
    await git(root, 'checkout', '--quiet', '-');
    await git(root, 'merge', '--quiet', '--no-ff', '--message', 'merge', 'topic');
    const { grants, commits } = await contentsOf(root);
    expect(grants[0].changes[0].written.map((each) => [commits[each.commit].subject, each.fields])).toEqual([
      ['forever', ['spec.expiresAt']],
      ['port', ['spec.capability.network.ports']],
    ]);
  });

  test('credits the merge on a branch that took a change back, and not the one that landed it', async () => {
    const root = await commit({ first: { 'a.yaml': a({ ports: [22] }) } });
    await git(root, 'branch', '-M', 'main');
    await git(root, 'checkout', '--quiet', '-b', 'topic');
    await commit({ unrelated: { 'b.yaml': b() } }, root);
    await git(root, 'checkout', '--quiet', 'main');
    await commit({ narrow: { 'a.yaml': a() } }, root);
    await git(root, 'checkout', '--quiet', 'topic');
    await git(root, 'merge', '--quiet', '--strategy=ours', '--message', 'keep mine', 'main');
    await git(root, 'checkout', '--quiet', 'main');
    await git(root, 'merge', '--quiet', '--no-ff', '--message', 'land', 'topic');
    const { grants, commits } = await contentsOf(root);
    const [{ landed, written }] = grants[0].changes;
    expect([landed, ...written.map((each) => each.commit)].map((index) => commits[index].subject)).toEqual([
      'land',
      'keep mine',
    ]);
  });

  test('shows a name that was used twice for a while, and what a grant came back with', async () => {
    const root = await commit({
      first: { 'a.yaml': a(), 'b.yaml': b() },
      second: { 'twin.yaml': a({ ports: [22] }), 'b.yaml': null },
      third: { 'twin.yaml': null, 'b.yaml': b({ ports: [22] }) },
    });
    const { grants, commits } = await contentsOf(root);
    expect(
      grants.map(({ uncommitted, changes: [{ kind, landed, fields }] }) => [
        uncommitted,
        kind,
        commits[landed].subject,
        ...fields,
      ]),
    ).toEqual([
      [undefined, 'edited', 'third', 'spec.capability.network.ports: [22] → [8080]'],
      [undefined, 'added', 'third', 'spec.capability.network.ports: [8080] → [22]'],
    ]);
  });

  test('names every manifest that differs from the commit, deleted and ignored ones too', async () => {
    const root = await commit({ first: { 'a.yaml': a(), 'b.yaml': b(), '.gitignore': 'c.yaml' } });
    expect((await contentsOf(root)).uncommitted).toEqual([]);
    rmSync(join(root, 'gitops/grants/bravo/a.yaml'));
    const files = {
      'servicegrant.yaml': settings({ policies: ['../policies'] }),
      'grants/bravo/c.yaml': c(),
    };
    writeTree(
      { ...files, 'notes.yaml': 'a: 1', '../policies/shop.yaml': closed(SHOP) },
      join(root, 'gitops'),
    );
    expect((await contentsOf(root)).uncommitted.sort()).toEqual([
      'gitops/grants/bravo/a.yaml',
      'gitops/grants/bravo/c.yaml',
      'gitops/servicegrant.yaml',
      'policies/shop.yaml',
    ]);
  });

  test('names what git does not watch or track, and a submodule whose history it does not read', async () => {
    const root = await commit({ first: { 'a.yaml': a() } });
    const inner = await commit({ first: { 'b.yaml': b() } });
    await git(root, '-c', 'protocol.file.allow=always', 'submodule', 'add', inner, 'gitops/grants/inner');
    await commit({ second: {} }, root);
    expect(await contentsOf(root)).toMatchObject({ uncommitted: [], submodules: ['gitops/grants/inner'] });
    writeTree({ 'gitops/grants/inner/c.yaml': c() }, root);
    await git(root, 'update-index', '--assume-unchanged', 'gitops/grants/bravo/a.yaml');
    const outside = join(writeTree({ 'p.yaml': closed(SHOP) }), 'p.yaml');
    expect((await contentsOf(root, undefined, '--policies', outside)).uncommitted).toEqual([
      'gitops/grants/inner',
      'gitops/grants/bravo/a.yaml',
      outside,
    ]);
  });

  test('takes a source that is named through a link for the committed one', async () => {
    const root = await commit({ first: { 'a.yaml': a(), '../../../extra/p.yaml': closed(SHOP) } });
    const link = join(temporaryDirectory(), 'link');
    symlinkSync(root, link);
    for (const [directory, source] of [
      [link, root],
      [root, link],
    ])
      expect(await contentsOf(directory, undefined, '--policies', join(source, 'extra'))).toMatchObject({
        head: expect.any(String),
        uncommitted: [],
      });
  });

  test('names an edited file that a kustomization or a link brings in from outside the sources', async () => {
    const root = writeTree({
      'gitops/servicegrant.yaml': settings({ policies: ['../built', '../linked'] }),
      'built/kustomization.yaml': { resources: ['../base'] },
      'base/p.yaml': closed(SHOP),
      'shared/p.yaml': closed(DISPATCH),
      'shared/unused.yaml': 'a: 1',
      'linked/.keep': '',
    });
    symlinkSync('../shared/p.yaml', join(root, 'linked/p.yaml'));
    await commit({ first: { 'a.yaml': a() } }, root);
    expect((await contentsOf(root)).uncommitted).toEqual([]);
    const edits = {
      'base/p.yaml': closed(DISPATCH),
      'shared/p.yaml': closed(SHOP),
      'shared/unused.yaml': '',
    };
    writeTree(edits, root);
    expect((await contentsOf(root)).uncommitted).toEqual(['base/p.yaml', 'shared/p.yaml']);
    await commit(
      { second: { '../../../built/kustomization.yaml': { resources: ['../base/p.yaml'] } } },
      root,
    );
    rmSync(join(root, 'base/p.yaml'));
    expect((await contentsOf(root)).uncommitted).toEqual(['base/p.yaml']);
  });

  test("finds the settings' sources from where a linked gitops directory really is", async () => {
    const root = writeTree({
      'gitops/servicegrant.yaml': settings({ policies: ['../policies'] }),
      'policies/p.yaml': closed(SHOP),
      'clusters/.keep': '',
    });
    symlinkSync('../gitops', join(root, 'clusters/prod'));
    await commit({ first: { 'a.yaml': a() } }, root);
    const [direct, linked] = await Promise.all(
      ['gitops', 'clusters/prod'].map((name) => contentsOf(join(root, name))),
    );
    expect(linked.network).toEqual(direct.network);
    expect(linked).toMatchObject({ uncommitted: [], network: { unreadFiles: [] } });
    const link = join(root, 'clusters/prod');
    for (const base of ['HEAD', link])
      expect((await servicegrant(['diff', base, link])).stdout).toBe('No access changes.\n');
  });

  test('survives a git mv that is not committed', async () => {
    const root = await commit({ first: { 'a.yaml': a() } });
    await git(root, 'mv', 'gitops/grants/bravo/a.yaml', 'gitops/grants/bravo/z.yaml');
    expect(await historyOf(root)).toEqual({ a: ['first', 'first'] });
  });

  test('sees an expiry that goes with the next document, and an edit to an anchor', async () => {
    const shared = (port) =>
      yamlOf({ apiVersion: 'v1', kind: 'List', items: [c({ ports: 'PORTS' }), d({ ports: 'ALIAS' })] })
        .replace('PORTS', `&ports [${port}]`)
        .replace('ALIAS', '*ports');
    const root = await commit({
      first: { 'all.yaml': [a({ expiresAt: '2999-01-01' }), b()], 'list.yaml': shared(8080) },
      second: { 'all.yaml': [a()], 'list.yaml': shared(22) },
      comment: { 'all.yaml': `# A comment\n${yamlOf(a())}` },
    });
    const { grants, commits } = await contentsOf(root);
    expect(grants.map(({ changes: [{ landed, fields }] }) => [commits[landed].subject, ...fields])).toEqual([
      ['second', 'spec.expiresAt: "2999-01-01" → none'],
      ...Array(2).fill(['second', 'spec.capability.network.ports: [8080] → [22]']),
    ]);
  });

  test('gives the merge that brought a grant in, and marks where a shallow clone starts', async () => {
    const root = await commit({ first: { 'a.yaml': a() } });
    await git(root, 'checkout', '--quiet', '-b', 'topic');
    await commit({ draft: { 'b.yaml': b() } }, root);
    await git(root, 'checkout', '--quiet', '-');
    await git(root, 'merge', '--quiet', '--no-ff', '--message', 'merge', 'topic');
    expect((await historyOf(root)).b).toEqual(['merge', 'merge']);

    const clone = temporaryDirectory();
    await git(clone, 'clone', '--quiet', '--depth=2', pathToFileURL(root).href, '.');
    const { grants, commits, isShallow } = await contentsOf(clone);
    expect([isShallow, ...grants.map(({ changes }) => commits[changes[0].landed].isBoundary)]).toEqual([
      true,
      true,
      false,
    ]);
  });

  test.each([
    ['not in a git checkout', undefined],
    ['git could not be started', { env: { PATH: temporaryDirectory() } }],
  ])('is left out, with the reason: %s', async (why, options) => {
    expect(await contentsOf(writeRepository(layOut(a())), options)).toMatchObject({
      grants: [{ name: 'a' }],
      whyNoHistory: expect.stringContaining(why),
      stderr: expect.stringContaining(why),
    });
  });
});

test("a report says when one grant voids another's routes", async () => {
  const { grants, problems } = await contentsOf(writeRepository(layOut(a(), b({ http: undefined }))));
  expect(problems).toMatchObject([{ reason: 'Shadowed', severity: 'warning' }]);
  expect(grants).toMatchObject([
    { name: 'a', status: 'active', problems: [0] },
    { name: 'b', isWholePort: true, problems: [] },
  ]);
});

test('a rule that admits everything opens its namespace, and is listed even where the settings accept it', async () => {
  const open = policy(DISPATCH, { endpointSelector: {}, ingress: [{ fromEntities: ['all'] }] });
  const acceptedWarnings = [{ reason: 'Ungoverned', because: 'Legacy' }];
  const files = layOut(...ENVIRONMENTS, settings({ policies: ['policies'], acceptedWarnings }));
  const { network } = await contentsOf(
    writeRepository({ ...files, 'policies/all.yaml': [open, closed(SHOP)] }),
  );
  expect(network).toMatchObject({
    namespaces: expect.arrayContaining([
      { name: SHOP, ingress: 'closed', egress: 'closed' },
      { name: DISPATCH, ingress: 'open', egress: 'open' },
    ]),
    outside: [{ ports: 'every port', rule: expect.stringContaining('all.yaml') }],
    accepted: [{ reason: 'Ungoverned', because: 'Legacy' }],
  });
});

test.each([
  ['all', 'open', false],
  ['cluster', 'cluster', false],
  ['world', 'world', true],
])(
  'a rule that admits the entity %s leaves its namespace %s, in the report as in list and can-i',
  async (entity, ingress, enforced) => {
    const wide = policy(DISPATCH, { endpointSelector: {}, ingress: [{ fromEntities: [entity] }] });
    const root = writeRepository({
      ...layOut(settings({ policies: ['policies'], isolation: 'Baseline' }), a()),
      'policies/all.yaml': [wide, closed(SHOP)],
    });
    const { network, grants, problems } = await contentsOf(root);
    expect(network.namespaces.find(({ name }) => name === DISPATCH)).toMatchObject({ ingress });
    expect(grants[0].isEnforced).toBe(enforced);
    const listed = await servicegrant(['list', root, '--format', 'json']);
    expect(JSON.parse(listed.stdout).grants).toMatchObject([{ enforced }]);
    const asked = await servicegrant(['can-i', ORDERS, INTAKE, '--root', root]);
    expect(asked.stdout.includes('not enforced')).toBe(!enforced);
    if (entity === 'world') return;
    // The finding is located in the policy, and shown on the grant too.
    expect(grants[0].problems.map((index) => problems[index])).toMatchObject([
      { reason: 'Shadowed', file: expect.stringContaining('all.yaml') },
    ]);
  },
);

test.for([
  ['the world', { toEntities: ['world'] }, 'the nodes', { entity: 'nodes' }],
  ['all of IPv4', { toCIDR: ['0.0.0.0/0'] }, 'an IPv6 range', { cidrs: ['2001:db8::/48'] }],
])('a rule that lets pods reach %s (%j) leaves their grant to %s enforced', async ([, rule, , form]) => {
  const root = writeRepository({
    ...layOut(
      settings({ policies: ['policies'], catalog: true }),
      entry(SHOP, 'alpha/shop/dev', { services: { orders: {} } }),
      entry('outside', 'security/outside/dev', { services: { peer: form } }),
      a({ target: 'security/outside/dev/peer', http: undefined }),
    ),
    'policies/all.yaml': policy(SHOP, { endpointSelector: {}, egress: [rule] }),
  });
  expect(await contentsOf(root)).toMatchObject({
    grants: [{ isEnforced: true }],
    network: { namespaces: [{ name: SHOP, egress: 'world' }] },
  });
});

async function networkWith(files) {
  const own = layOut(settings({ policies: ['policies'], clusterName: 'main' }));
  return (await contentsOf(writeRepository({ ...own, ...files }))).network;
}

const CLUSTER = 'io.cilium.k8s.policy.cluster';

test.for([
  [{ toCIDRSet: [{ cidr: '10.0.0.0/8', except: ['10.1.0.0/16'] }] }, '10.0.0.0/8 except 10.1.0.0/16'],
  [{ toCIDRSet: [{ cidrGroupRef: 'partners' }] }, 'world (depending on what toCIDRSet selects)'],
  [
    { toServices: [{ k8sService: { namespace: 'kafka', serviceName: 'kafka' } }] },
    'outside (depending on which pods the Service under toServices selects)',
  ],
  [
    { toEndpoints: [{ matchLabels: { [CLUSTER]: 'dr' } }] },
    `${CLUSTER}=dr in ${SHOP}, with the callee in another cluster`,
  ],
  [{ toEndpoints: [{ matchLabels: { [CLUSTER]: 'main' } }] }, undefined],
])('what leaves the cluster by %j is %s', async ([rule, peer]) => {
  const { outside } = await networkWith({
    'policies/p.yaml': policy(SHOP, { endpointSelector: {}, egress: [rule] }),
  });
  expect(outside.map(({ call }) => call)).toEqual(peer ? [`pods in ${SHOP} to ${peer}`] : []);
});

test.for([
  ['a template', { 'policies/p.yaml': 'kind: CiliumNetworkPolicy\nspec: {{ .Values.spec }}: [\n' }],
  [
    'a patch',
    {
      'policies/p.yaml': closed(SHOP),
      'policies/kustomization.yaml': {
        resources: ['p.yaml'],
        patches: [{ target: { kind: 'CiliumNetworkPolicy' }, patch: '[{ op: remove, path: /spec/egress }]' }],
      },
    },
  ],
])('a policy that %s makes unreadable is named, and no call is made up for it', async ([, files]) => {
  expect(await networkWith(files)).toMatchObject({
    outside: [],
    unreadFiles: [expect.stringContaining('p.yaml')],
  });
});
