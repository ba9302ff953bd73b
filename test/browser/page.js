/* global document, history, innerWidth */
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { chromium, firefox } from 'playwright-core';
import { afterAll, beforeAll, describe, expect, onTestFinished } from 'vitest';
import { servicegrant } from '../support/command.js';
import { temporaryDirectory } from '../support/files.js';
import { findProgram } from '../support/processes.js';

/** A directory to save what each step looks like. */
export const { SCREENSHOTS } = process.env;
export const NOW = ['--now', '2027-01-01'];
const BROWSERS = [
  {
    name: 'chromium',
    program: 'chromium',
    type: chromium,
    launch: { args: ['--disable-gpu', '--disable-quic'] },
    page: { offline: true },
  },
  {
    name: 'firefox',
    program: 'firefox-esr',
    type: firefox,
    // Mozilla's own build, over WebDriver BiDi. It cannot emulate media, which Playwright 1.65 always asks for.
    launch: { channel: 'moz-firefox' },
    page: { colorScheme: null, reducedMotion: null, forcedColors: null, contrast: null },
  },
];

let current;

/** Runs the tests in each browser. `define` gets its name. */
export function inEachBrowser(define) {
  for (const each of BROWSERS) {
    const variable = each.name.toUpperCase();
    const executablePath = findProgram(each.program, variable);
    describe.skipIf(!executablePath)(
      `in ${each.name} (needs ${each.program} on PATH, or ${variable})`,
      () => {
        beforeAll(async () => {
          current = { ...each, browser: await each.type.launch({ executablePath, ...each.launch }) };
        }, 120_000);
        afterAll(() => current?.browser.close());
        define(each.name);
      },
    );
  }
}

/** Opens a directory's report from a file, as a reader does. Any request or error fails the test. */
export async function open(root, { args = [], ...options } = {}) {
  const { status, stdout, stderr } = await servicegrant([
    'report',
    root,
    '--title',
    'platform',
    ...NOW,
    ...args,
  ]);
  expect(status, stderr).toBe(0);
  const file = join(temporaryDirectory(), 'report.html');
  writeFileSync(file, stdout);
  const page = await current.browser.newPage({
    viewport: { width: 1280, height: 800 },
    ...current.page,
    ...options,
  });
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

export const follow = (page, name) => page.getByRole('link', { name }).first().click();
export const expectHeading = (page, text) =>
  expect.poll(() => page.locator('h2').innerText(), { timeout: 20_000 }).toBe(text);
export const column = (page, title) => page.locator(`td[data-title="${title}"]`).allInnerTexts();
export const overflows = (page) => page.evaluate(() => document.documentElement.scrollWidth > innerWidth);

export async function snap(page, name) {
  // To take one in Firefox, Playwright adds a style that the page forbids.
  if (SCREENSHOTS && current.name === 'chromium')
    await page.screenshot({ path: join(SCREENSHOTS, `${name}.png`) });
}

export const goBack = (page) => page.evaluate(() => history.back());

/** As from a link that someone has sent. */
export async function goTo(page, hash) {
  await page.evaluate((next) => history.replaceState(null, '', `#${next}`), hash);
  await page.reload();
}
