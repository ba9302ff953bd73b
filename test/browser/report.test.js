/* global document, getComputedStyle, history, location, scrollY */
import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { CATALOG, referenceOnly } from '../access/catalogued.js';
import { succeed } from '../support/command.js';
import { ceiling, grant, layOut } from '../support/documents.js';
import { temporaryDirectory, writeRepository } from '../support/files.js';
import { createRepository } from '../support/git.js';
import { PROJECT } from '../support/paths.js';
import {
  column,
  expectHeading,
  follow,
  goBack,
  goTo,
  inEachBrowser,
  open,
  overflows,
  SCREENSHOTS,
  snap,
} from './page.js';

const TEAMS = ['billing', 'dispatch', 'identity', 'search', 'shop', 'support', 'warehouse'];
const SERVICES = ['api', 'worker', 'gateway', 'indexer', 'scheduler'];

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

inEachBrowser((browser) => {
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
    await page.getByLabel('Stage', { exact: true }).selectOption('prod');
    await page.reload();
    await expectCount(amount / 10);
    expect(await page.getByLabel('Stage', { exact: true }).inputValue()).toBe('prod');
    await goBack(page);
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
    expect(await column(page, 'Change')).toEqual(['Added']);
    await snap(page, 'grant');
    await follow(page, 'orders');
    await expectHeading(page, 'shop/storefront/prod/orders');
    await snap(page, 'example-service');
  });

  test.skipIf(browser === 'firefox')(
    'follows the dark setting, and prints on white (Firefox cannot emulate either)',
    async () => {
      const page = await open(writeRepository(layOut(...grantsOf(10))), { colorScheme: 'dark' });
      const brightness = () =>
        page.evaluate(() => Number(/\d+/.exec(getComputedStyle(document.body).backgroundColor)));
      expect(await brightness()).toBeLessThan(50);
      await snap(page, 'dark');
      await page.emulateMedia({ media: 'print' });
      expect(await brightness()).toBe(255);
    },
  );

  test('keeps 150 teams, long names and 40 ports whole on a laptop, on a phone and on paper', async () => {
    const long = (word) => word.padEnd(60, 'x');
    const ports = Array.from({ length: 40 }, (_, index) => 10_000 + index);
    const big = `${long('team')}/${long('product')}/prod/${long('service')}`;
    const teams = Array.from({ length: 150 }, (_, index) => `team${index}`);
    const grants = teams.map((team, index) =>
      grant({
        name: `grant-${index}`,
        subject: `${team}/core/prod/api`,
        target: `${teams.at(index - 1)}/core/prod/api`,
      }),
    );
    const { directory } = await createRepository(
      layOut(
        ...grants,
        grant({ name: long('name'), target: big, subject: `${long('caller')}/core/prod/api`, ports }),
      ),
    );
    const page = await open(directory);
    const views = {
      '': [long('name'), ports.join(), 'grant-149'],
      'view=teams': [long('team'), ...teams],
      [`view=services&service=${big}`]: [long('service')],
      [`view=grant&grant=${long('name')}`]: [ports.join()],
      'view=network': ['team149-core-prod'],
    };
    for (const [index, [hash, words]] of Object.entries(views).entries()) {
      await goTo(page, hash);
      for (const width of [360, 1280]) {
        await page.setViewportSize({ width, height: 900 });
        expect(await overflows(page), `${hash} at ${width}`).toBe(false);
        // The grid's headers stay in view, and must leave room for its cells.
        const corner = hash === 'view=teams' && (await page.locator('.corner').boundingBox());
        if (corner) expect(Math.max(corner.width, corner.height)).toBeLessThan(width / 2);
        await snap(page, `long-${index}-${width}`);
      }
      const path = join(SCREENSHOTS ?? temporaryDirectory(), `${browser}-${index}.pdf`);
      await page.pdf({ path, format: 'A4', landscape: true });
      const printed = (await succeed('pdftotext', ['-raw', path, '-'])).replace(/\s/g, '');
      for (const word of words) expect(printed, hash).toContain(word);
      const boxes = await succeed('pdftotext', ['-bbox', '-l', '1', path, '-']);
      const heights = [...boxes.matchAll(/yMin="([\d.]+)".*yMax="([\d.]+)"/g)].map(
        ([, top, bottom]) => bottom - top,
      );
      // In points on A4, since Firefox is given a smaller sheet.
      const scale = 595 / /<page .*height="([\d.]+)/.exec(boxes)[1];
      expect(Math.min(...heights) * scale, hash).toBeGreaterThan(6.5);
    }
  });

  test('sorts, and goes Back to the same place in a long list', async () => {
    const page = await open(writeRepository(layOut(...grantsOf(300))));
    await follow(page, /^Expires$/);
    await expect.poll(async () => (await column(page, 'Expires'))[0]).toContain('2026-12-01');
    await page.getByRole('button', { name: 'Show more' }).click();
    const link = page.locator('td[data-title="Grant"] a').nth(180);
    const name = await link.innerText();
    await link.scrollIntoViewIfNeeded();
    const place = () => page.evaluate(() => Math.round(scrollY));
    const before = await place();
    await link.click();
    await expectHeading(page, name);
    await goBack(page);
    await expectHeading(page, '300 grants');
    expect([
      await place(),
      await page.locator('a:focus').innerText(),
      await page.locator('.more span').innerText(),
    ]).toEqual([before, name, '200 of 300 rows']);
  });

  test('an arrow key in a filter adds no step to Back', async () => {
    const page = await open(writeRepository(layOut(...grantsOf(10))));
    const steps = () => page.evaluate(() => history.length);
    const before = await steps();
    await page.getByLabel('Called team').focus();
    for (let press = 0; press < 3; press++) await page.keyboard.press('ArrowDown');
    await expect.poll(() => page.evaluate(() => location.hash)).toBe('#to=identity');
    expect(await steps()).toBe(before);
  });

  test('keeps text from files and from the address as text', async () => {
    const markup = '</script><!--<script><img src=x onerror=alert(1)>';
    const root = writeRepository({
      'grants/bravo/<b>.yaml': [
        grant({ reason: `${markup}\u202e می\u200cخواهم\tශ්\u200dරී` }),
        grant({ name: markup }),
      ],
      'grants/bravo/<i>.yaml': 'a: [',
    });
    const page = await open(root);
    expect((await column(page, 'Grant')).filter((text) => text.includes(markup))).toHaveLength(2);
    expect(await page.locator('main').textContent()).toContain('\\u202e می\u200cخواهم\tශ්\u200dරී');
    await follow(page, markup);
    await expectHeading(page, markup);
    await follow(page, 'could not be read as grants');
    await expect.poll(() => column(page, 'File')).toContain(`${root}/grants/bravo/<i>.yaml:1`);
    await goTo(page, `team=${encodeURIComponent(markup)}`);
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
    await goTo(page, 'view=services&service=bravo/dispatch/dev/any');
    expect(await column(page, 'Grant')).toEqual(['wide', 'refers']);
    await goTo(page, 'q=parcels/intake');
    expect(await column(page, 'Grant')).toEqual(['wide', 'refers']);
  });
});
