import { once } from 'node:events';
import type { AddressInfo } from 'node:net';
import { serve as listen } from '@hono/node-server';
import { Hono } from 'hono';
import { describe, expect, it, onTestFinished } from 'vitest';
import { sqlite } from 'wfc/sqlite';
import { skipBrowser } from '../support/browser.js';
import { build } from '../support/build.js';
import { temporaryProject } from '../support/cli.js';
import { button, eventually, field, statusOf, useBrowser } from './support.js';

describe.skipIf(skipBrowser)("the console in a service's own server", () => {
  const open = useBrowser();

  async function mount(options) {
    const built = await build('workflow: Nap\nsteps: [{ sleep: 1h }]');
    const { createHandler } = await built.load('http');
    const engine = sqlite(`${temporaryProject()}/wfc.db`);
    const service = new Hono().mount('/admin/flows', createHandler(engine, options), { optionHandler: () => [] });
    const server = listen({ fetch: service.fetch, hostname: '127.0.0.1', port: 0, overrideGlobalObjects: false });
    onTestFinished(async () => {
      server.close();
      await engine.close();
    });
    await once(server, 'listening');
    return `http://127.0.0.1:${(server.address() as AddressInfo).port}/admin/flows`;
  }

  it.each(['', '/'])('works under a mount path that ends in "%s"', async (ending) => {
    const page = await open((await mount({ hosts: ['127.0.0.1'] })) + ending);
    await page.getByRole('link', { name: 'Start Nap' }).click();
    await button(page, 'Start').click();
    await statusOf(page).toBe('Pending');
  });

  it("follows the service's own sign-in, and says when a role is too low", async () => {
    let role = 'reader';
    const page = await open(await mount({ authorize: () => ({ name: 'ada', role }) }));
    await page.getByRole('link', { name: 'Start Nap' }).click();
    await button(page, 'Start').click();
    await page.getByText('"ada" is a reader, and this call needs a caller').waitFor();
    role = 'caller';
    await button(page, 'Start').click();
    await statusOf(page).toBe('Pending');
  });

  it('asks for the token, and then shows the view that was asked for', async () => {
    const page = await open(`${await mount({ token: 'a-token-for-this-test' })}#/workflows/Nap`);
    await field(page, 'Token').fill('another');
    await button(page, 'Continue').click();
    await eventually(() => page.getByRole('alert').allInnerTexts()).toEqual(['The server refused that token.']);
    await field(page, 'Token').fill('a-token-for-this-test');
    await page.keyboard.press('Enter');
    await page.locator('.diagram').waitFor();
    await page.reload();
    await page.locator('.diagram').waitFor();

    await button(page, 'Forget the token').click();
    await field(page, 'Token').waitFor();
    expect(await page.evaluate(() => sessionStorage.length)).toBe(0);
  });
});
