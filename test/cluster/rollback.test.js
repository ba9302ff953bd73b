// Tries "New fields and rollback" in docs/installation.md on 0be5679's own programs, built from git's history.
import { readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { afterAll, beforeAll, beforeEach, expect, test } from 'vitest';
import { observeRequest } from '../release/observe.js';
import { CEILINGS, compositeCrd, GITOPS, GRANTS } from '../support/cluster-objects.js';
import { run, servicegrant, succeed } from '../support/command.js';
import { ceiling, entry, grant, layOut, ORDERS, settings } from '../support/documents.js';
import { parseStream, temporaryDirectory, writeRepository, yamlOf } from '../support/files.js';
import { PROJECT } from '../support/paths.js';
import { collectionOf, ENTRIES, pathOf } from '../support/planted.js';
import { eventually } from '../support/processes.js';
import { connect, startServer } from '../support/server.js';
import { useInstalledCluster, verdictOf } from './installed.js';

const COMMIT = '0be5679';
const hasHistory = (await run('git', ['cat-file', '-e', `${COMMIT}^{commit}`])).status === 0;
const cluster = hasHistory && useInstalledCluster();
const checkout = temporaryDirectory();
const today = { command: servicegrant, manifests: new Map() };
const older = {
  command: (args) => run(process.execPath, [join(checkout, 'dist/servicegrant.js'), ...args]),
  manifests: new Map(),
};

const SECTION = /^### New fields and rollback$([^]*?)^#/m.exec(
  readFileSync(join(PROJECT, 'docs/installation.md'), 'utf8'),
)[1];
const TABLE = SECTION.match(/^\|.*/gm)
  .slice(2)
  .map((line) => line.split('|').slice(1, -1));
const rowOf = (word) => TABLE.findIndex(([fields]) => new RegExp(`[\`.]${word}[\`:]`).test(fields));

// Each case has a team of its own, so that all can be in use at once.
const of = (team, service = 'api') => `${team}/app/dev/${service}`;
const home = (team, services, spec) =>
  entry(team, `${team}/app/dev`, { services: { api: {}, ...services }, ...spec });
const call = (name, target, fields) => grant({ name, target, http: undefined, ...fields });
const approval = (target) => ({
  subject: ORDERS,
  target,
  ports: [8080],
  until: '2099-06-30',
  because: 'Audit',
});
const EXPIRING = { expiresAt: '2099-01-01' };
const ALWAYS = [entry('shop', 'alpha/shop/dev', { services: { orders: {} } }), home('plain')];
const BYSTANDER = call('bystander', of('plain'));

function renamed(team, former) {
  const document = home(team);
  for (const [key, value] of Object.entries({ team: former, product: 'app', stage: 'dev' }))
    document.metadata.labels[`servicegrant.fn.crossplane.io/former-${key}`] = value;
  return document;
}

function formCase(word, form) {
  const team = word.toLowerCase();
  const [used, usual] = [home(team, { other: form }), call(`${team}-api`, of(team))];
  return {
    word,
    used: [used, usual, call(team, of(team, 'other'))],
    early: { [team]: 'EnvironmentNotFound', [`${team}-api`]: 'EnvironmentNotFound' },
    removal: [
      [used, usual],
      [home(team), usual],
    ],
    lost: [team],
  };
}

function settingCase(word, fields, frozen) {
  return { word, used: [settings(fields)], frozen, removal: [[]] };
}

const DENIED = [home('denied'), call('denied', of('denied'))];
const SERVICE_STOP = ceiling({ deniedServices: [of('denied')] }, 'stop-service-denied.app.dev.api');
const GRANT_STOP = ceiling({ deniedGrants: ['denied'] }, 'stop-grant-denied');
const REVIEW = { appliesTo: { teams: ['unreviewed', 'reviewed'] } };
const OWN = [home('own', { db: {} }), call('own', of('own', 'db'), { subject: of('own') })];
const APPROVALS = [
  home('cards', {}, { tier: 'pci', approvals: [approval(of('cards'))] }),
  home('reviewed', {}, { approvals: [approval(of('reviewed'))] }),
];
const REVIEWED = call('reviewed', of('reviewed'), EXPIRING);
const MOVED = [renamed('halted', 'stopped'), call('halted', of('halted'))];

/**
 * `refused` is what today's function refuses of `used`. The older one is `frozen`, or differs by `early`.
 * `removal` is what git holds after each change that the page gives, and `lost` the grants that lose their policies.
 */
const CASES = [
  {
    word: 'former-team',
    used: [renamed('new', 'old'), call('moved', of('old')), ...MOVED, ceiling({ deniedTeams: ['stopped'] })],
    refused: { halted: 'TeamDenied' },
    early: { moved: 'EnvironmentNotFound', halted: 'Accepted' },
    removal: [
      [renamed('new', 'old'), call('moved', of('new')), ...MOVED, ceiling({ deniedTeams: ['halted'] })],
      [home('new'), call('moved', of('new')), home('halted'), MOVED[1], ceiling({ deniedTeams: ['halted'] })],
    ],
  },
  {
    word: 'deniedServices',
    used: [...DENIED, SERVICE_STOP],
    refused: { denied: 'ServiceDenied' },
    frozen: 'CeilingUnreadable',
    removal: [
      [...DENIED, SERVICE_STOP, GRANT_STOP],
      [...DENIED, GRANT_STOP],
    ],
  },
  {
    word: 'requireApproval',
    used: [
      home('unreviewed'),
      call('unreviewed', of('unreviewed')),
      ceiling({ ...REVIEW, requireApproval: true }, 'review'),
    ],
    refused: { unreviewed: 'NotApproved' },
    frozen: 'CeilingUnreadable',
    removal: [[ceiling({ ...REVIEW, requireApproval: true }, 'review')], [ceiling(REVIEW, 'review')]],
  },
  {
    word: 'betweenTeams',
    used: [...OWN, ceiling({ appliesTo: { teams: ['own'], betweenTeams: true }, requireHttp: true }, 'http')],
    frozen: 'CeilingUnreadable',
    removal: [[...OWN, ceiling({ appliesTo: { teams: ['own'] }, requireHttp: true }, 'http')]],
    lost: ['own'],
  },
  {
    word: 'betweenReplicas',
    used: [call('replicas', ORDERS, { betweenReplicas: true })],
    early: { replicas: 'InvalidSpec' },
    removal: [[]],
    lost: ['replicas'],
  },
  {
    word: 'approvals',
    used: [...APPROVALS, REVIEWED, call('cards', of('cards'), EXPIRING)],
    early: { cards: 'EnvironmentNotFound', reviewed: 'EnvironmentNotFound' },
    removal: [
      [...APPROVALS, REVIEWED],
      [home('cards', {}, { tier: 'pci' }), home('reviewed'), REVIEWED],
    ],
    lost: ['cards'],
  },
  formCase('hosts', { hosts: ['api.example.com'] }),
  formCase('cidrs', { cidrs: ['198.51.100.0/24'] }),
  formCase('cluster', { cluster: 'dr' }),
  ...['world', 'kube-apiserver', 'nodes'].map((entity) => formCase(entity, { entity })),
  {
    word: 'serviceAccount',
    used: [home('job', { api: { serviceAccount: 'job' } }), call('job', of('job'))],
    early: { job: 'EnvironmentNotFound' },
    removal: [[home('job', { api: { podLabels: { role: 'job' } } }), call('job', of('job'))]],
  },
  settingCase('isolation', { isolation: 'Baseline' }, 'SettingsUnusable'),
  settingCase('clusterName', { clusterName: 'main' }, 'SettingsUnusable'),
  settingCase('reconcileSeconds', { reconcileSeconds: 600 }, 'SettingsUnusable'),
  settingCase('policies', { policies: [] }),
  settingCase('workloads', { workloads: [] }),
  settingCase('dns', { dns: { port: 5353 } }),
  ...['Isolates', 'Opens', 'Withdraws', 'FormerOwner', 'Unowned'].map((reason) =>
    settingCase(reason, { acceptedWarnings: [{ reason, because: 'Known' }] }),
  ),
].toSorted((left, right) => rowOf(left.word) - rowOf(right.word));

beforeEach(({ skip }) => skip(!hasHistory, `needs the commit ${COMMIT} (git fetch --unshallow)`));

beforeAll(async () => {
  if (!hasHistory) return;
  const archive = join(checkout, 'source.tar');
  await succeed('git', ['archive', '--output', archive, COMMIT]);
  await succeed('tar', ['--extract', '--file', archive], { cwd: checkout });
  // Today's libraries, so that nothing is downloaded.
  symlinkSync(join(PROJECT, 'node_modules'), join(checkout, 'node_modules'));
  await succeed(process.execPath, ['scripts/build.js'], { cwd: checkout });
  today.server = await startServer();
  older.server = await startServer({ program: join(checkout, 'dist/function-servicegrant.js') });
  for (const release of [today, older]) release.connection = connect(release.server.address);
  await cluster.setSettings({ catalog: true });
});

afterAll(async () => {
  for (const { connection, server } of [today, older]) {
    connection?.close();
    await server?.stop();
  }
});

const isSettings = ({ kind }) => kind === 'Settings';
const rootOf = (documents) =>
  writeRepository(layOut(Object.assign(settings({ catalog: true }), ...documents.filter(isSettings))));
const itemsAt = async (...paths) =>
  (await Promise.all(paths.map((path) => cluster.must('GET', path)))).flatMap(({ items }) => items);

async function manifestsOf({ command, manifests }, documents) {
  const key = JSON.stringify(documents.filter(isSettings));
  if (!manifests.has(key)) {
    const { status, stdout, stderr } = await command(['manifests', rootOf(documents)]);
    expect(status, stderr).toBe(0);
    manifests.set(key, parseStream(stdout));
  }
  return manifests.get(key);
}

/** As GitOps does, with prune. A grant goes before the ceiling that refuses it, which admission may still hold. */
async function sync(documents) {
  const wanted = [...ALWAYS, BYSTANDER, ...documents.filter((each) => !isSettings(each))];
  const live = await itemsAt(CEILINGS, GRANTS, ENTRIES);
  for (const path of live.map(pathOf))
    if (!wanted.map(pathOf).includes(path)) await cluster.must('DELETE', path);
  const contentOf = (each) => [pathOf(each), each.metadata.labels, each.spec];
  const changed = wanted.filter(
    (each) => !live.some((it) => isDeepStrictEqual(contentOf(it), contentOf(each))),
  );
  const options = { as: GITOPS, type: 'application/apply-patch+yaml' };
  const apply = (body) =>
    eventually(() => cluster.must('PATCH', `${pathOf(body)}?fieldManager=gitops`, { ...options, body }));
  for (const path of [GRANTS, CEILINGS, ENTRIES])
    await Promise.all(changed.filter((each) => collectionOf(each) === path).map(apply));
}

/** What a function makes of each stored grant, under the Composition that `installer` writes. */
async function reconcileAll({ connection }, installer, documents) {
  const { spec } = (await manifestsOf(installer, documents)).find(({ kind }) => kind === 'Composition');
  const [{ input }] = spec.pipeline;
  const objects = await itemsAt(CEILINGS, ENTRIES);
  const [reasons, policies] = [{}, {}];
  for (const composite of await itemsAt(GRANTS)) {
    const { name } = composite.metadata;
    const result = await observeRequest(connection, { composite, input, objects });
    reasons[name] = `${result.fatal ? 'frozen by ' : ''}${result.conditions.Accepted.reason}`;
    if (Object.keys(result.policies).length > 0) policies[name] = result.policies;
  }
  return { reasons, policies };
}

/** Makes a case's removal beside the `others`, and gives the policies that are left. */
async function remove({ word, removal, lost = [] }, before, others = []) {
  const kept = Object.keys(before).filter((name) => !lost.includes(name));
  let policies;
  for (const documents of removal) {
    await sync([...others, ...documents]);
    ({ policies } = await reconcileAll(today, today, [...others, ...documents]));
    expect(Object.keys(policies), word).toEqual(kept);
  }
  return policies;
}

test('the table has every field and value that the schemas have gained, and each row is tried', () => {
  const namesIn = (schema, path = '') =>
    Object.entries(schema.properties ?? {})
      .flatMap(([key, field]) => [`${path}/${key}`, ...namesIn(field, `${path}/${key}`)])
      .concat((schema.enum ?? []).map((value) => `${path}/${value}`))
      .concat(
        [schema.items, schema.additionalProperties].flatMap((each) => (each ? namesIn(each, path) : [])),
      );
  const [before, after] = [checkout, PROJECT].map((root) =>
    readdirSync(join(root, 'schemas')).flatMap((file) =>
      namesIn(JSON.parse(readFileSync(join(root, 'schemas', file), 'utf8')), file),
    ),
  );
  const added = after.filter((path) => !before.includes(path));
  const outermost = added.filter((path) => !added.includes(path.replace(/\/[^/]*$/, '')));
  const words = CASES.map(({ word }) => word);
  expect([...outermost.map((path) => path.split('/').at(-1)), 'former-team'].sort()).toEqual(
    words.toSorted(),
  );
  expect([...new Set(words.map(rowOf))]).toEqual([...TABLE.keys()]);
});

test.for(CASES)('$word, too early, after the upgrade, and removed', async (each) => {
  const { word, used, refused, frozen, early = {}, removal, lost = [] } = each;
  const [, effect, , loss] = TABLE[rowOf(word)];
  const told = new Set([frozen, ...Object.values(early)].filter((reason) => reason && reason !== 'Accepted'));
  expect(new Set(effect.match(/(?<=\(`)\w+/g))).toEqual(told);
  expect([effect.includes('Freezes'), loss.includes('The policies')]).toEqual([!!frozen, lost.length > 0]);

  await sync(used);
  const upgraded = await reconcileAll(today, today, used);
  const all = (reason) => Object.fromEntries(Object.keys(upgraded.reasons).map((name) => [name, reason]));
  expect(upgraded.reasons).toEqual({ ...all('Accepted'), ...refused });

  const { reasons, policies } = await reconcileAll(older, today, used);
  expect(reasons).toEqual({ ...all(frozen ? `frozen by ${frozen}` : 'Accepted'), ...early });
  expect(Object.keys(policies)).toEqual(Object.keys(reasons).filter((name) => reasons[name] === 'Accepted'));
  if (used.some(isSettings)) expect((await older.command(['manifests', rootOf(used)])).status).not.toBe(0);

  const left = await remove(each, upgraded.policies);
  expect((await reconcileAll(older, older, removal.at(-1))).policies).toEqual(left);
});

test('a frozen function still withdraws a grant that has expired', async () => {
  for (const cause of [SERVICE_STOP, settings({ clusterName: 'main' })]) {
    await sync([cause, call('expired', of('plain'), { expiresAt: '2020-01-01' })]);
    const { reasons } = await reconcileAll(older, today, [cause]);
    expect(reasons).toEqual({ bystander: expect.stringMatching(/^frozen/), expired: 'Expired' });
  }
});

// The last test, since it leaves the older manifests installed.
test("with everything in use, the table's order loses only what it says, and the older release takes over", async () => {
  const state = CASES.map(({ used }) => used);
  await sync(state.flat());
  let { policies } = await reconcileAll(today, today, state.flat());
  expect(Object.keys(policies)).toEqual(expect.arrayContaining(CASES.flatMap(({ lost = [] }) => lost)));
  for (const [index, each] of CASES.entries()) {
    policies = await remove(each, policies, state.toSpliced(index, 1).flat());
    state[index] = each.removal.at(-1);
  }

  const manifests = await manifestsOf(older, state.flat());
  const xrd = manifests.find(({ kind }) => kind === 'CompositeResourceDefinition');
  const builtIn = manifests.filter(({ apiVersion }) => !apiVersion.includes('crossplane'));
  await cluster.kubectl(
    ['apply', '--server-side', '--force-conflicts', '-f', '-'],
    yamlOf(compositeCrd(xrd), ...builtIn),
  );
  // After a restart, no schema or admission policy of today's can still be cached.
  await cluster.killApiServer();
  await cluster.restartApiServer();
  expect((await reconcileAll(older, older, state.flat())).policies).toEqual(policies);

  const verdictOn = async (document) => {
    const body = { ...document, metadata: { ...document.metadata, name: 'early' } };
    return verdictOf(await cluster.api('POST', `${collectionOf(body)}?dryRun=All`, { body, as: GITOPS }));
  };
  for (const { word, used } of CASES.filter((each) => !each.used.some(isSettings))) {
    const verdict = await verdictOn(used.find((each) => new RegExp(`${word}"`).test(JSON.stringify(each))));
    expect(verdict, word).toMatch(word === 'former-team' ? 'admitted' : /shape|schema/);
  }
});
