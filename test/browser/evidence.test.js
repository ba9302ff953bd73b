// The page has no verdicts of its own: it must agree with the commands, and with git.
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { baseline, closed, DISPATCH, ingress, pods, SHOP, tcp } from '../migration/policies.js';
import { servicegrant, succeed } from '../support/command.js';
import { approval, entry, grant, layOut, settings } from '../support/documents.js';
import { temporaryDirectory, writeRepository, writeTree } from '../support/files.js';
import { createRepository } from '../support/git.js';
import { logOf, packet, pod, request, WORLD } from '../support/hubble.js';
import { EXAMPLE, PROJECT } from '../support/paths.js';
import { column, expectHeading, follow, goTo, inEachBrowser, NOW, open, snap } from './page.js';

const REAL_FLOWS = join(PROJECT, '../shared/data/flows');
const output = async (...args) => (await servicegrant([...args, ...NOW])).stdout;
const json = async (...args) => JSON.parse(await output(...args, '--format', 'json'));
const names = (page) => page.locator('td[data-title="Grant"] a').allInnerTexts();

async function expectSameAsFlows(root, logs) {
  const text = await output('flows', ...logs, '--root', root);
  const { calls, notes, unmatched } = await json('flows', ...logs, '--root', root);
  const page = await open(root, { args: logs.flatMap((log) => ['--flows', log]) });
  await goTo(page, 'use=Seen');
  const seen = await names(page);
  await goTo(page, 'use=PartlySeen');
  expect(new Set([...seen, ...(await names(page))])).toEqual(
    new Set(calls.flatMap((call) => call.grant ?? [])),
  );

  await goTo(page, 'view=traffic');
  const [, all, missing] =
    /^(\d+ calls?) between known services: \d+ granted, (\d+) with no grant/m.exec(text) ?? [];
  await expectHeading(
    page,
    all ? `${all} between known services, ${missing} with no grant` : 'No call was judged',
  );
  const caveats = text.match(/^(The calls of pods|Some requests were not).*/gm) ?? [];
  expect(await page.locator('.notice').allInnerTexts()).toEqual([...caveats, ...notes]);
  const lines = await column(page, 'Seen');
  expect(lines.length).toBeGreaterThanOrEqual(unmatched.length);
  for (const line of lines) expect(text).toContain(line);
  if (all) {
    await goTo(page, 'view=traffic&q=no-such-words');
    await expectHeading(page, `0 of ${all} between known services, 0 with no grant`);
    expect(await column(page, 'Seen')).toEqual([]);
    await goTo(page, 'view=traffic');
  }
  return { page, all, caveats };
}

inEachBrowser(() => {
  test('each filter keeps the grants that list does', async () => {
    const root = join(PROJECT, 'examples/existing-cluster/gitops');
    const { grants } = await json('list', root);
    const page = await open(root);
    const where = (holds) => grants.filter(holds).map(({ name }) => name);
    const listed = async (...args) => (await json('list', root, ...args)).grants.map(({ name }) => name);
    for (const [hash, expected] of Object.entries({
      'expiring=4800': await listed('--expiring', '4800d'),
      'from=shop': await listed('--from', 'shop'),
      'to=data&stage=prod': await listed('--to', 'data', '--stage', 'prod'),
      'state=whole-port&toStage=prod': where(({ routes, target }) => !routes && target.includes('/prod/')),
      'fromStage=prod': where(({ subject }) => subject.includes('/prod/')),
    })) {
      await goTo(page, hash);
      expect(await names(page), hash).toEqual(expected);
      expect(expected.length, hash).toBeGreaterThan(0);
      await expectHeading(page, `${expected.length} of ${grants.length} grants`);
    }
  });

  test('the network is as list and check give it', async () => {
    const root = writeRepository({
      ...layOut(
        settings({ catalog: true, isolation: 'Baseline', policies: ['baselines'] }),
        entry(SHOP, 'alpha/shop/dev', { services: { orders: {}, cart: {} } }),
        entry(DISPATCH, 'bravo/dispatch/dev', {
          tier: 'pci',
          services: { intake: {} },
          approvals: [approval(), approval({ ports: [22] })],
        }),
        entry('billing', 'charlie/billing/dev', { services: { api: {} } }),
        entry('ledger', 'delta/ledger/dev', { services: { api: {} } }),
        entry('outside', 'security/outside/dev', { services: { cards: { hosts: ['api.example.com'] } } }),
        grant({ expiresAt: '2027-06-01' }),
        grant({ name: 'to-billing', target: 'charlie/billing/dev/api' }),
        grant({ name: 'to-cards', target: 'security/outside/dev/cards', ports: [443], http: undefined }),
      ),
      'baselines/all.yaml': [
        baseline(SHOP),
        closed(DISPATCH),
        ingress({ fromEndpoints: [pods('ledger', 'api')], toPorts: tcp(9090) }),
        ingress({ fromEndpoints: undefined, fromEntities: ['world'], toPorts: tcp(80) }),
        {
          ...closed('billing'),
          spec: { ...closed('billing').spec, endpointSelector: { matchLabels: { app: 'other' } } },
        },
      ].map((policy, index) => ({ ...policy, metadata: { ...policy.metadata, name: `policy-${index}` } })),
    });
    const { grants } = await json('list', root);
    const { findings } = await json('check', root);
    const page = await open(root);
    await follow(page, 'Network');
    await expectHeading(page, '2 of 4 namespaces closed to callers');
    expect(await column(page, 'To callers')).toEqual(['Closed', 'Some pods', 'Closed', 'Not known']);
    expect(await column(page, 'Named by')).toEqual([
      'to-cards',
      expect.stringContaining('baselines/all.yaml'),
    ]);
    expect(await column(page, 'Used by')).toEqual(['orders-to-intake', 'No grant']);
    const told = (reason) =>
      findings
        .filter((each) => (reason ?? each.reason) === each.reason)
        .map((each) => expect.stringContaining(each.message));
    expect(told('Ungoverned')).toHaveLength(1);
    expect(await column(page, 'Finding')).toEqual(told('Ungoverned'));
    await snap(page, 'network');

    await follow(page, 'not enforced');
    await expectHeading(page, '1 of 3 grants');
    expect(await names(page)).toEqual(
      grants.filter(({ enforced }) => enforced === false).map(({ name }) => name),
    );
    await goTo(page, 'q=api.example.com');
    expect(await names(page)).toEqual(['to-cards']);
    await follow(page, 'Findings');
    await expectHeading(page, /\d+ errors?, \d+ warnings?/.exec(await output('check', root))[0]);
    expect(await column(page, 'Finding')).toEqual(told());
  });

  test('traffic is counted as flows counts it, with its notices', async () => {
    await snap(
      (await expectSameAsFlows(EXAMPLE, [join(PROJECT, 'examples/flows/hubble.jsonl')])).page,
      'traffic',
    );
    const [cart, tracking] = [pod(SHOP, 'orders'), pod(DISPATCH, 'tracking')];
    const paths = Array.from({ length: 150 }, (_, index) =>
      request(cart, tracking, 8080, `GET /estimates/${index}`, { sourcePort: 40000 + index }),
    );
    const log = writeTree({ log: logOf(paths, packet(pod('unknown', 'job'), tracking, 8080)) });
    expect(await expectSameAsFlows(EXAMPLE, [join(log, 'log')])).toMatchObject({
      all: '1 call',
      caveats: [expect.stringContaining('not judged')],
    });
  });

  test('a call with the world shows its host, and one in audit mode says so, as flows does', async () => {
    const root = writeRepository({
      ...layOut(
        settings({ catalog: true }),
        entry(SHOP, 'alpha/shop/dev', { services: { orders: {} } }),
        entry('outside', 'security/outside/dev', { services: { internet: { entity: 'world' } } }),
      ),
      log: logOf(
        packet(pod(SHOP, 'orders'), WORLD, 443, {
          destination_names: ['paste.example'],
          verdict: 'AUDIT',
          event_type: { type: 5 },
          traffic_direction: 'EGRESS',
        }),
      ),
    });
    expect(await output('flows', join(root, 'log'), '--root', root)).toMatch(/paste\.example.*audit mode/s);
    const { page } = await expectSameAsFlows(root, [join(root, 'log')]);
    await goTo(page, 'view=traffic&q=paste.example');
    expect(await column(page, 'Call')).toEqual([expect.stringContaining('paste.example')]);
    expect(await column(page, 'Outcome')).toEqual([expect.stringContaining('Audit mode')]);
  });

  test.skipIf(!existsSync(REAL_FLOWS))(
    'so are real Hubble records (needs ../shared/data/flows)',
    async () => {
      const logs = readdirSync(REAL_FLOWS)
        .filter((name) => name.endsWith('.json'))
        .map((name) => join(REAL_FLOWS, name));
      const root = writeRepository(layOut(settings({ catalog: true })));
      expect((await expectSameAsFlows(root, logs)).all).toBeUndefined();
      const { catalog } = await json('flows', ...logs, '--root', root);
      writeTree(
        Object.fromEntries(catalog.map(({ file, text }) => [file.replace(/.*catalog/, 'catalog'), text])),
        root,
      );
      const { page, all } = await expectSameAsFlows(root, logs);
      expect(all).toBeDefined();
      await snap(page, 'real-traffic');
    },
  );

  test.for([
    [
      'merged',
      [
        ['checkout', 'main'],
        ['merge', '--no-ff', '-m', 'Merge', 'topic'],
      ],
    ],
    ['rebased', [['rebase', 'main']]],
    [
      'pulled in',
      [
        ['checkout', 'main'],
        ['pull', '--no-rebase', '--no-edit', '.', 'topic'],
      ],
    ],
  ])('history names who wrote a grant and who %s it, as git log does', async ([, steps]) => {
    const { directory, git, commit } = await createRepository(
      { 'grants/.gitkeep': '' },
      temporaryDirectory(),
    );
    const as = (name, date, args) => {
      const env = Object.fromEntries(
        ['AUTHOR', 'COMMITTER'].flatMap((role) =>
          Object.entries({ NAME: name, EMAIL: `${name}@example.com`, DATE: date }).map(([key, value]) => [
            `GIT_${role}_${key}`,
            value,
          ]),
        ),
      );
      return succeed('git', args, { cwd: directory, env: { ...env, GIT_CONFIG_GLOBAL: '/dev/null' } });
    };
    await git('checkout', '-b', 'topic');
    writeTree(layOut(grant()), directory);
    await git('add', '--all');
    await as('writer', '2026-03-01T10:00:00Z', [
      'commit',
      '-m',
      'Open the intake\n\nApproved-by: approver <approver@example.com>',
    ]);
    await git('checkout', 'main');
    await commit({ 'README.md': 'Grants' });
    await git('checkout', 'topic');
    for (const step of steps) await as('merger', '2026-04-02T11:30:00Z', step);
    const [written, landed] = [
      await git('log', '-1', '--format=%H', 'topic'),
      await git('rev-parse', 'HEAD'),
    ];

    const page = await open(directory);
    for (const words of [written, 'open+the+intake']) {
      await goTo(page, `q=${words}`);
      await expectHeading(page, '1 grant');
    }
    expect(await column(page, 'Added')).toEqual([`2026-04-02\n${landed.slice(0, 7)}`]);
    await follow(page, 'orders-to-intake');
    await expect
      .poll(() => column(page, 'Written by'))
      .toEqual([
        `writer 2026-03-01 10:00 UTC\nOpen the intake\n${written}\nApproved-by: approver <approver@example.com> unverified`,
      ]);
    expect(await column(page, 'Merged by')).toEqual([
      expect.stringMatching(`^merger 2026-04-02 11:30 UTC\n.*\n${landed}$`),
    ]);
    expect(await page.locator('.notice').allInnerTexts()).toEqual([]);
    await snap(page, 'history');

    await git('rm', '--quiet', '-r', 'grants/bravo');
    const dirty = await open(directory);
    expect(await dirty.locator('.notice').innerText()).toContain('grants/bravo/orders-to-intake.yaml');
    expect(await dirty.locator('header').innerText()).toContain('with changes that are not committed');
    await follow(dirty, 'orders-to-intake.yaml');
    await expect.poll(() => column(dirty, 'File')).toEqual(['grants/bravo/orders-to-intake.yaml']);
  });
});
