import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Browser, BrowserContextOptions, Locator, Page } from 'playwright-core';
import { afterAll, beforeAll, expect, onTestFinished } from 'vitest';
import { launchBrowser } from '../support/browser.js';
import { launchWfc, readTree, repository, temporaryProject } from '../support/cli.js';

export const definitions = {
  ...readTree(join(repository, 'test/fixtures/console')),
  'onboarding.yaml': readFileSync(join(repository, 'test/cases/run/onboarding/onboarding.yaml'), 'utf8'),
};

/** Runs `wfc serve` until the test file ends, and gives its address. */
export async function serve(env: Record<string, string> = {}, files: Record<string, string> = definitions) {
  const server = launchWfc(['serve', '--port', '0', '--definitions', '.'], { cwd: temporaryProject(files), env });
  const [url] = await server.printed(/http:\/\/127\.0\.0\.1:\d+/);
  return url;
}

/**
 * Gives a way to open pages. A test fails if one of its pages throws, breaks its content security policy, opens an
 * alert or asks another origin for anything.
 */
export function useBrowser() {
  let browser: Browser;
  beforeAll(async () => {
    browser = await launchBrowser();
  });
  afterAll(() => browser?.close());

  return async (url: string, options: BrowserContextOptions = {}) => {
    const page = await browser.newPage({ timezoneId: 'Europe/Oslo', ...options });
    const mishaps: string[] = [];
    page.on('pageerror', (error) => mishaps.push(String(error)));
    page.on('dialog', (dialog) => mishaps.push(dialog.message()));
    page.on('console', (message) => /Content.Security.Policy/i.test(message.text()) && mishaps.push(message.text()));
    page.on('request', (request) => request.url().startsWith(new URL(url).origin) || mishaps.push(request.url()));
    onTestFinished(async () => {
      await page.close();
      expect(mishaps).toEqual([]);
    });
    await page.goto(url);
    return page;
  };
}

export function button(scope: Page | Locator, name: string) {
  return scope.getByRole('button', { name, exact: true });
}

export function field(scope: Page | Locator, label: string) {
  return scope.getByLabel(label, { exact: true });
}

export function card(page: Page, name: string) {
  return page.getByRole('region', { name, exact: true });
}

/** As `expect`, for what a live page will come to show. */
export function eventually<Value>(read: () => Promise<Value>) {
  return expect.poll(read, { timeout: 30_000 });
}

export function statusOf(page: Page) {
  return eventually(() => page.getByRole('status', { name: 'Status' }).textContent());
}

export function markOf(page: Page, step: string) {
  return eventually(() => page.locator(`.node[data-id="${step}"]`).getAttribute('data-mark'));
}

/** The message that assistive technology reads with a control. */
export function faultOf(control: Locator) {
  return eventually(() =>
    control.evaluate((input) => document.getElementById(input.getAttribute('aria-describedby') ?? '')?.textContent),
  );
}
