/* global document, getComputedStyle, innerWidth */
import { cpSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { chromium } from 'playwright-core';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { CATALOG, referenceOnly } from '../access/catalogued.js';
import { servicegrant } from '../support/command.js';
import { ceiling, grant, layOut } from '../support/documents.js';
import { temporaryDirectory, writeRepository } from '../support/files.js';
import { createRepository } from '../support/git.js';
import { EXAMPLE, PROJECT } from '../support/paths.js';
import { findProgram } from '../support/processes.js';

const executablePath = findProgram('chromium', 'CHROMIUM');
/** A directory to save what each step looks like. */
const { SCREENSHOTS } = process.env;
const TEAMS = ['billing', 'dispatch', 'identity', 'search', 'shop', 'support', 'warehouse'];
const SERVICES = ['api', 'worker', 'gateway', 'indexer', 'scheduler'];

let browser;

/** Of every ten: one is refused, one has expired, one expires soon, two open a whole port, and five are in prod. */
function grantsOf(amount) {
  const teams = Math.max(4, Math.round(Math.sqrt(amount) / 1.5));
  const teamAt = (index) => TEAMS[index % teams] ?? `team-${index % teams}`;
  return Array.from({ length: amount }, (_, index) => {
    const [kind, round] = [index % 10, Math.floor(index / teams)];
    const stage = kind < 5 ? 'prod' : 'dev';
    const callee = index + 1 + ((round * round) % (teams - 1));
    return grant({
      name: `grant-${index}`,
      subject: `${teamAt(index)}/core/${stage}/${SERVICES[round % 5]}`,
      target: `${teamAt(callee)}/core/${stage}/api`,
      ports: [{ 0: 22, 3: 9092, 8: 9092 }[kind] ?? 8080],
      ...([3, 8].includes(kind) && { http: undefined }),
      expiresAt: { 1: '2026-12-01', 2: '2027-01-09', 4: '2027-06-01' }[kind],
      reason: `Ticket NET-${index}: books a shipment at checkout`,
    });
  });
}

/** Opens a directory's report from a file, as a reader does. Any request or error fails the test. */
async function open(root, { args = [], ...options } = {}) {
  const { status, stdout, stderr } = await servicegrant([
    'report',
    root,
    '--title',
    'platform',
    '--now',
    '2027-01-01',
    ...args,
  ]);
  expect(status, stderr).toBe(0);
  const file = join(temporaryDirectory(), 'report.html');
  writeFileSync(file, stdout);
  const page = await browser.newPage({ viewport: { width: 1280, height: 800 }, offline: true, ...options });
  const faults = [];
  page.on('request', (request) => request.isNavigationRequest() || faults.push(request.url()));
  page.on('pageerror', (error) => faults.push(error.message));
  page.on('console', (message) => faults.push(message.text()));
  onTestFinished(async () => {
    await page.close();
    expect(faults).toEqual([]);
  });
  await page.goto(pathToFileURL(file).href);
  return page;
}

const follow = (page, name) => page.getByRole('link', { name }).first().click();
const expectHeading = (page, text) =>
  expect.poll(() => page.locator('h2').innerText(), { timeout: 20_000 }).toBe(text);
const column = (page, title) => page.locator(`td[data-title="${title}"]`).allInnerTexts();
const overflows = (page) => page.evaluate(() => document.documentElement.scrollWidth > innerWidth);

async function snap(page, name) {
  if (SCREENSHOTS) await page.screenshot({ path: join(SCREENSHOTS, `${name}.png`) });
}

describe.skipIf(!executablePath)('the report in a browser (needs chromium on PATH, or CHROMIUM)', () => {
  beforeAll(async () => {
    browser = await chromium.launch({ executablePath, args: ['--disable-gpu', '--disable-quic'] });
  });
  afterAll(() => browser?.close());

  test.for([10, 200, 5000])("answers an auditor's questions about %i grants", async (amount) => {
    const grants = grantsOf(amount);
    const files = Object.fromEntries(
      grants.map(({ spec: { target } }) => [`grants/${target.team}/all.yaml`, []]),
    );
    for (const each of grants) files[`grants/${each.spec.target.team}/all.yaml`].push(each);
    const { directory } = await createRepository({
      ...files,
      ...layOut(ceiling({ allowedPorts: [8080, 9092] })),
    });
    const page = await open(directory);
    const total = `${amount.toLocaleString('en')} grants`;
    const expectCount = (some) => expectHeading(page, `${some.toLocaleString('en')} of ${total}`);
    await expectHeading(page, total);
    await snap(page, `grants-${amount}`);

    for (const [tile, tenths] of Object.entries({
      'Open a whole port': 2,
      'Expire in 14 days': 1,
      'Never expire': 6,
      Refused: 2,
    })) {
      await follow(page, tile);
      await expectCount((amount * tenths) / 10);
    }
    expect((await column(page, 'State')).join()).toContain('does not allow port 22');
    await snap(page, `refused-${amount}`);

    await follow(page, 'Open a whole port');
    await page.getByLabel('Stage').selectOption('prod');
    await page.reload();
    await expectCount(amount / 10);
    expect(await page.getByLabel('Stage').inputValue()).toBe('prod');
    await page.goBack();
    await expectCount(amount / 5);
    await follow(page, 'Clear');
    await page.getByLabel('Search').fill('net-7: CHECKOUT');
    await expectCount(1);
    await follow(page, 'Clear');

    await follow(page, 'Teams');
    await expectHeading(page, 'Which team calls which');
    await snap(page, `teams-${amount}`);
    const fromBilling = grants.filter(({ spec }) => spec.subject.team === 'billing');
    await follow(page, /^billing to dispatch/);
    await expectCount(fromBilling.filter(({ spec }) => spec.target.team === 'dispatch').length);
    await page.getByLabel('Called team').selectOption('');
    await expectCount(fromBilling.length);

    await follow(page, 'Clear');
    await follow(page, 'Services');
    await page.getByLabel('Search').fill('dispatch/core/prod/api');
    await follow(page, 'api');
    await expectHeading(page, 'dispatch/core/prod/api');
    const reaching = grants.filter(
      ({ spec: { target } }) => target.team === 'dispatch' && target.stage === 'prod',
    );
    const listed = await page.locator('table').first().locator('td[data-title="Grant"] a').allInnerTexts();
    expect(listed.sort()).toEqual(reaching.map(({ metadata }) => metadata.name).sort());
    await snap(page, `service-${amount}`);
    const caller = page.locator('figure a').first();
    const [callerName] = (await caller.getAttribute('title')).split(':');
    await caller.click();
    await expectHeading(page, callerName);
  });

  test('shows the history of a grant, and works by keyboard', async () => {
    const root = temporaryDirectory();
    cpSync(join(PROJECT, 'examples/existing-cluster/gitops'), root, { recursive: true });
    await createRepository({}, root);
    const page = await open(root, { args: ['--now', '2040-01-05'] });
    await snap(page, 'example');
    await page.keyboard.press('/');
    await page.keyboard.type('payments-prod/payment-server');
    const focused = () => page.evaluate(() => document.activeElement.textContent);
    for (let step = 0; step < 30 && (await focused()) !== 'orders-to-payment-server'; step++)
      await page.keyboard.press('Tab');
    await page.keyboard.press('Enter');
    await expectHeading(page, 'orders-to-payment-server');
    expect(await page.locator('h2:focus').count()).toBe(1);
    expect(await page.locator('dl').innerText()).toMatch(/Added\n.* UTC by [^]*\b[0-9a-f]{40}\nLast changed/);
    await snap(page, 'grant');
    await follow(page, 'orders');
    await expectHeading(page, 'shop/storefront/prod/orders');
    await snap(page, 'example-service');
  });

  test('sorts, fits a phone in the dark, and prints every row on white', async () => {
    const page = await open(writeRepository(layOut(...grantsOf(200))), { colorScheme: 'dark' });
    const brightness = () =>
      page.evaluate(() => Number(/\d+/.exec(getComputedStyle(document.body).backgroundColor)));
    expect(await brightness()).toBeLessThan(50);
    await follow(page, /^Expires$/);
    await expect.poll(async () => (await column(page, 'Expires'))[0]).toContain('2026-12-01');
    await snap(page, 'dark');

    await page.setViewportSize({ width: 360, height: 900 });
    for (const [name, hash] of Object.entries({
      teams: 'view=teams',
      service: 'view=services&service=dispatch/core/prod/api',
      grant: 'view=grant&grant=grant-0',
      grants: '',
    })) {
      await page.goto(`${page.url().split('#')[0]}#${hash}`);
      await page.reload();
      expect(await overflows(page), name).toBe(false);
      await snap(page, `narrow-${name}`);
    }

    expect(await page.locator('tbody tr').count()).toBe(100);
    await page.pdf({ path: SCREENSHOTS && join(SCREENSHOTS, 'print.pdf'), preferCSSPageSize: true });
    expect(await page.locator('tbody tr').count()).toBe(200);
    await page.emulateMedia({ media: 'print' });
    expect(await brightness()).toBe(255);
    await page.setViewportSize({ width: 1030, height: 700 });
    await snap(page, 'print');
  });

  test('keeps text from files and from the address as text', async () => {
    const markup = '</script><!--<script><img src=x onerror=alert(1)>';
    const page = await open(
      writeRepository({
        'grants/bravo/<b>.yaml': [grant({ reason: `${markup}\u202e` }), grant({ name: markup })],
        'grants/bravo/<i>.yaml': 'a: [',
      }),
    );
    expect((await column(page, 'Grant')).filter((text) => text.includes(markup))).toHaveLength(2);
    expect(await page.locator('main').textContent()).toContain('\\u202e');
    await follow(page, markup);
    await expectHeading(page, markup);
    await follow(page, 'could not be read as grants');
    await expect.poll(() => column(page, 'File')).toEqual(['grants/bravo/<i>.yaml:1']);
    await page.goto(`${page.url().split('#')[0]}#team=${encodeURIComponent(markup)}`);
    await expectHeading(page, '0 of 2 grants');
    expect(await page.getByLabel('Team', { exact: true }).inputValue()).toBe(markup);
    expect(await page.locator('img').count()).toBe(0);
  });

  test('counts a grant for a whole namespace as reaching each service, and references as no port', async () => {
    const grants = layOut(
      grant({ name: 'wide', target: 'bravo/dispatch/dev/any' }),
      referenceOnly({ name: 'refers' }),
    );
    const page = await open(writeRepository({ ...CATALOG, ...grants }));
    await follow(page, 'intake');
    await expectHeading(page, 'bravo/dispatch/dev/intake');
    expect(await column(page, 'Grant')).toEqual(['refers', 'wide']);
    expect((await column(page, 'Allows'))[0]).toBe('No port\nHTTPRoute may refer to Service/intake');
  });

  test('with --flows, shows what is in use and what has no grant', async () => {
    const log = join(PROJECT, 'examples/flows/hubble.jsonl');
    const { stdout } = await servicegrant([
      'flows',
      log,
      '--root',
      EXAMPLE,
      '--format',
      'json',
      '--now',
      '2027-01-01',
    ]);
    const { calls } = JSON.parse(stdout);
    const page = await open(EXAMPLE, { args: ['--flows', log] });
    const [names, uses] = [await column(page, 'Grant'), await column(page, 'Use')];
    const inUse = names
      .filter((_, index) => uses[index].includes('connection'))
      .map((text) => text.split('\n')[0]);
    expect(new Set(inUse)).toEqual(new Set(calls.flatMap((call) => call.grant ?? [])));
    await snap(page, 'use');
    await follow(page, 'Traffic');
    await expect.poll(() => column(page, 'Call')).toHaveLength(calls.length);
    expect((await column(page, 'Grant'))[0]).toBe('No grant');
    await snap(page, 'traffic');
  });
});
