import type { Page } from 'playwright-core';
import { beforeAll, describe, expect, it } from 'vitest';
import { queuedProject } from '../client/queued-project.js';
import { skipBrowser } from '../support/browser.js';
import { button, card, eventually, faultOf, field, markOf, serve, statusOf, useBrowser } from './support.js';

describe.skipIf(skipBrowser)('the console', () => {
  const open = useBrowser();
  let url: string;
  beforeAll(async () => {
    url = await serve();
  });

  async function post(path: string, body: object) {
    const headers = { 'content-type': 'application/json' };
    const response = await fetch(`${url}/api/${path}`, { method: 'POST', headers, body: JSON.stringify(body) });
    expect(response.ok, await response.text()).toBe(true);
  }

  const start = (workflow: string, id: string, input: unknown) =>
    post(`workflows/${workflow}/instances`, { id, input });

  async function startAndOpen(workflow: string, id: string, input: unknown) {
    await start(workflow, id, input);
    return open(`${url}/#/instances/${encodeURIComponent(id)}`);
  }

  const jsonIn = async (page: Page, name: string) => JSON.parse(await card(page, name).locator('pre').innerText());
  const listed = (page: Page) => eventually(() => page.locator('tbody a').allTextContents());

  describe('on one instance', () => {
    it('starts an onboarding, sees it wait, signs, and sees it move on', async () => {
      const page = await open(url);
      let loads = 0;
      page.on('load', () => loads++);
      await page.getByRole('link', { name: 'Start Onboarding' }).click();
      await field(page, 'employeeId').fill('e042');
      await field(page, 'fullName').fill('Ada Lovelace');
      await field(page, 'managerEmail').fill('manager@example.com');
      await field(page, 'startDate').fill('2031-03-01');
      await button(page, 'Add to applications').click();
      await field(page, 'applications 1').fill('mail');
      await button(page, 'Start').click();

      await markOf(page, 'ContractSigned').toBe('waiting');
      await markOf(page, 'registerEmployee').toBe('done');
      await markOf(page, 'createAccount').toBeNull();
      expect(page.url()).toBe(`${url}/#/instances/onboarding-e042`);
      await eventually(() => card(page, 'Waiting for').innerText()).toMatch(/Event ContractSigned.*in 7 days/s);
      expect(await jsonIn(page, 'Input')).toMatchObject({ startDate: '2031-03-01', applications: ['mail'] });

      await button(page, 'Raise an event').click();
      await field(page, 'signed').check();
      await button(page, 'Raise').click();

      await markOf(page, 'sleep').toBe('waiting');
      await markOf(page, 'ContractSigned').toBe('done');
      await markOf(page, 'grantAccess').toBe('done');
      await markOf(page, 'deleteEmployeeRecord').toBeNull();
      await eventually(() => page.locator('.facts').innerText()).toContain('Welcomed, survey planned');
      await eventually(() => card(page, 'Timeline').innerText()).toContain('access-mail');
      expect(loads).toBe(0);
    });

    it('shows why it failed, and retries it', async () => {
      const page = await startAndOpen('Payment', 'payment-1', { reference: 'r1' });
      await statusOf(page).toBe('Failed');
      await markOf(page, 'charge').toBe('failed');
      expect(await card(page, 'Error').innerText()).toContain('The gateway is down for r1; caused by Error: no route');
      await eventually(() => card(page, 'Timeline').innerText()).toMatch(/attempt 1.*is down.*attempt 2.*is down/s);

      await button(page, 'Retry').click();
      await statusOf(page).toBe('Completed');
      await markOf(page, 'charge').toBe('done');
      expect(await jsonIn(page, 'Output')).toBe('receipt for r1');
    });

    it('shows a held step, gives it up, restarts, and offers only what would be accepted', async () => {
      await post('workflows/Delivery/instances', { id: 'delivery-1', input: 'd1', by: 'ann' });
      const page = await open(`${url}/#/instances/delivery-1`);
      await statusOf(page).toBe('Held');
      await markOf(page, 'charge').toBe('failed');
      expect(await card(page, 'Error').innerText()).toContain('The gateway is down for d1');
      await eventually(() => card(page, 'Timeline').innerText()).toMatch(/Started\s+by ann.*Held charge/s);
      expect(await button(page, 'Restart').count()).toBe(0);

      await button(page, 'Give up').click();
      await button(page, 'Give up the step').click();
      await statusOf(page).toBe('Failed');
      await button(page, 'Restart').click();
      await button(page, 'Restart the instance').click();
      await page.getByRole('link', { name: /^delivery-1~/ }).click();
      await eventually(() => page.locator('.facts').innerText()).toContain('Restarted as');
      expect(await Promise.all(['Retry', 'Restart', 'Purge'].map((name) => button(page, name).count()))).toEqual([
        0, 0, 1,
      ]);
    });

    it('suspends and resumes at once, and asks before it cancels or purges', async () => {
      const page = await startAndOpen('Booking', 'booking-1', '12A');
      await markOf(page, 'Confirmed').toBe('waiting');
      await button(page, 'Suspend').click();
      await statusOf(page).toBe('Suspended');
      await button(page, 'Resume').click();
      await statusOf(page).toBe('Running');

      await button(page, 'Terminate').click();
      await page.keyboard.press('Escape');
      await eventually(() => page.locator(':focus').innerText()).toBe('Terminate');
      await button(page, 'Cancel').click();
      await field(page, 'Reason').fill('Plans changed');
      await button(page, 'Cancel the instance').click();
      await statusOf(page).toBe('Cancelled');
      await markOf(page, 'hold').toBe('undone');
      await markOf(page, 'release').toBe('done');
      await markOf(page, 'Confirmed').toBe('cancelled');
      expect(await card(page, 'Error').innerText()).toContain('Plans changed');

      await button(page, 'Purge').click();
      await button(page, 'Purge the instance').click();
      await page.waitForURL(/#\/instances\?workflow=Booking$/);
      await page.goBack();
      await eventually(() => page.getByRole('alert').innerText()).toContain('booking-1');
    });

    it('shows children, the parent, state and unread events, and terminates', async () => {
      const page = await startAndOpen('Party', 'party', ['1A', '1B']);
      await card(page, 'Children').getByRole('link', { name: 'seat-1B' }).click();
      await markOf(page, 'Confirmed').toBe('waiting');
      await eventually(() => jsonIn(page, 'State')).toEqual({ seat: '1B' });
      await post('instances/seat-1B/events/Note', { payload: 'by the window' });
      await eventually(() => card(page, 'Unread events').innerText()).toContain('by the window');

      await page.locator('.facts').getByRole('link', { name: 'party' }).click();
      await markOf(page, 'Booking').toBe('running');
      await button(page, 'Terminate').click();
      await button(page, 'Terminate the instance').click();
      await statusOf(page).toBe('Terminated');
    });

    it('opens a long timeline at its end, and pages through it', async () => {
      const page = await startAndOpen('Repeat', 'long', 100);
      const timeline = card(page, 'Timeline');
      await statusOf(page).toBe('Completed');
      await eventually(() => timeline.innerText()).toContain('round 99');
      expect(await timeline.innerText()).not.toContain('round 0');
      await timeline.getByRole('link', { name: 'First' }).click();
      await page.reload();
      await timeline.getByText('"round 0"').click();
      await eventually(() => timeline.locator('.particulars').innerText()).toMatch(/Input\s+"round 0"/);
    });

    it('shows the whole timeline where its events are too large for one answer', async () => {
      const page = await startAndOpen('Booking', 'bulky', '1A');
      for (const word of ['one', 'two', 'three']) {
        await post('instances/bulky/events/Note', { payload: `note-${word} ${'.'.repeat(700_000)}` });
      }
      await eventually(() => card(page, 'Timeline').innerText()).toMatch(/note-one.*note-two.*note-three/s);
      await eventually(() => card(page, 'Unread events').innerText()).toContain('the oldest 1 of 3');
      await post('instances/bulky/terminate', {});
      await post('instances/bulky/purge', {});
    });
  });

  describe('in its lists', () => {
    it('counts, filters, pages and stays up to date', async () => {
      const ids = Array.from({ length: 52 }, (_, index) => `many-${index + 10}`);
      for (const id of ids) await start('Repeat', id, 0);
      const page = await open(url);
      const row = page.getByRole('listitem').filter({ hasText: 'Repeat' });
      await row.getByRole('link', { name: /5\d Completed/ }).click();
      await field(page, 'Id starts with').fill('many-');
      await listed(page).toEqual(ids.slice(2).reverse());
      await page.getByRole('link', { name: 'Older' }).click();
      await listed(page).toEqual(['many-11', 'many-10']);
      await page.getByRole('link', { name: 'Newer' }).click();

      await field(page, 'Id starts with').fill('many-9');
      await listed(page).toEqual([]);
      await start('Repeat', 'many-99', 0);
      await listed(page).toEqual(['many-99']);
      await page.reload();
      await listed(page).toEqual(['many-99']);

      await field(page, 'Created before').fill('2001-01-01T01:00');
      await listed(page).toEqual([]);
      expect(page.url()).toContain(`before=${encodeURIComponent('2001-01-01T00:00:00.000Z')}`);
      await field(page, 'Created before').fill('');
      await listed(page).toEqual(['many-99']);
      await button(page, 'Failed').click();
      await button(page, 'Completed').click();
      await listed(page).toEqual([]);
    });

    it.each(['..', 'a/b?c#d%2F +é'])('reaches the id %s by keyboard', async (id) => {
      await start('Repeat', id, 0);
      const page = await open(url);
      await page.getByRole('link', { name: 'Start Echo' }).waitFor();
      await page.keyboard.press('/');
      await page.keyboard.type(`${id}\n`);
      await listed(page).toEqual([id]);
      await page.locator('tbody a').press('Enter');
      await statusOf(page).toBe('Completed');
      expect(await page.getByRole('heading', { level: 1 }).textContent()).toBe(id);
    });
  });

  describe('in a form', () => {
    const parcel = {
      weight: 3,
      fragile: true,
      speed: 'express',
      due: '2031-03-01T11:30:00.000Z',
      address: { city: 'Oslo', contact: 'ada@example.com' },
      lines: [{ sku: 'b', quantity: 2 }],
      payment: { method: 'invoice', days: 30 },
      insurer: null,
      labels: { constructor: 1.5 },
      inner: { name: 'outer', holds: null },
      extra: [1, { a: null }],
    };

    it('makes a value of every sort of type, with errors beside their fields', async () => {
      const page = await open(`${url}/#/workflows/Echo/start`);
      await field(page, 'weight').fill('heavy');
      await field(page, 'extra').fill('[1,');
      await button(page, 'Start').click();
      await faultOf(field(page, 'weight')).toContain('Must be a number');
      await faultOf(field(page, 'city')).toBe('Required');
      await faultOf(field(page, 'extra')).toContain('not valid JSON');
      expect(await page.locator(':focus').inputValue()).toBe('heavy');

      await field(page, 'weight').fill('3');
      await field(page, 'fragile').check();
      await field(page, 'speed').selectOption('express');
      await field(page, 'due').fill('2031-03-01T12:30');
      await field(page, 'city').fill('Oslo');
      await field(page, 'contact').fill('ada');
      for (const sku of ['a', 'b']) {
        await button(page, 'Add to lines').click();
        await field(page, 'sku').last().fill(sku);
      }
      await button(page, 'Remove lines 1').click();
      await field(page, 'quantity').fill('2');
      await field(page, 'Type of payment').selectOption({ label: 'Invoice' });
      await field(page, 'days').fill('30');
      await field(page, 'Type of insurer').selectOption({ label: 'null' });
      await button(page, 'Add to labels').click();
      await field(page, 'Key of labels 1').fill('constructor');
      await field(page, 'labels 1').fill('1.5');
      await button(page, 'Add inner').click();
      await field(page, 'name').fill('outer');
      await field(page, 'extra').fill('[1, {"a": null}]');
      await button(page, 'Start').click();
      await faultOf(field(page, 'contact')).toMatch(/email/i);

      await field(page, 'contact').fill('ada@example.com');
      await button(page, 'Start').click();
      await statusOf(page).toBe('Completed');
      expect(await jsonIn(page, 'Output')).toEqual(parcel);
    });

    it('loses nothing between JSON and fields, and says when the id is taken', async () => {
      const value = { ...parcel, note: 'two\nlines', insurer: '', due: '2031-03-01T11:30:00.123Z' };
      await start('Repeat', 'taken', 0);
      const page = await open(`${url}/#/workflows/Echo/start`);
      await button(page, 'JSON').click();
      await field(page, 'Input').fill(JSON.stringify(value));
      await button(page, 'Fields').click();
      expect(await field(page, 'days').inputValue()).toBe('30');
      await field(page, 'Instance id').fill('taken');
      await button(page, 'Start').click();
      await eventually(() => page.getByRole('alert').innerText()).toContain('taken');

      await field(page, 'Instance id').fill('free');
      await button(page, 'Start').click();
      await statusOf(page).toBe('Completed');
      expect(await jsonIn(page, 'Output')).toEqual(value);
    });
  });

  describe('as a page', () => {
    it('shows markup in an id, a stage, a payload and an error as text', async () => {
      const markup = '<img src=x onerror=alert(1)><b>bold</b>';
      const page = await startAndOpen('Payment', markup, { reference: markup });
      await statusOf(page).toBe('Failed');
      await card(page, 'Timeline').getByText('attempt 2').click();
      for (const place of ['h1', '.facts', '[aria-label=Input]', '[aria-label=Error]', '.particulars']) {
        expect(await page.locator(place).innerText()).toContain(markup);
      }
      expect(await page.locator('img, b').count()).toBe(0);
      await page.getByRole('link', { name: 'Instances' }).first().click();
      await eventually(() => page.locator('tbody tr').first().innerText()).toContain(`is down for ${markup}`);
      expect(await page.locator('img, b').count()).toBe(0);
    });

    it('shows progress as text, and the queue in which a step waits', async () => {
      const activities = 'export default { charge: (note, { report }) => new Promise(() => report({ note })) };';
      const queued = await serve({}, { 'all.yaml': queuedProject, 'activities.ts': activities });
      const markup = '<img src=x onerror=alert(1)>';
      for (const [id, shown, mark] of [
        ['first', `"note": "${markup}"`, 'running'],
        ['second', 'Queue bank at step charge', 'waiting'],
      ]) {
        const body = JSON.stringify({ id, input: markup });
        await fetch(`${queued}/api/workflows/Pay/instances`, { method: 'POST', body });
        const page = await open(`${queued}/#/instances/${id}`);
        await eventually(() => card(page, 'Waiting for').innerText()).toContain(shown);
        await markOf(page, 'charge').toBe(mark);
        expect(await page.locator('img').count()).toBe(0);
      }
    });

    it('carries a policy that allows nothing inline and nothing from elsewhere', async () => {
      const policy = (await fetch(url)).headers.get('content-security-policy')?.split('; ');
      expect(policy).toEqual(expect.arrayContaining(["default-src 'none'", "frame-ancestors 'none'"]));
      for (const directive of policy ?? []) expect(directive).toMatch(/^[a-z-]+ '(self|none)'$/);
    });

    it("follows the system's theme until another is chosen", async () => {
      const page = await open(url, { colorScheme: 'dark' });
      const background = () => eventually(() => page.evaluate(() => getComputedStyle(document.body).backgroundColor));
      await background().toBe('rgb(14, 16, 21)');
      await page.getByRole('button', { name: 'Change to light' }).click();
      await page.reload();
      await background().toBe('rgb(245, 246, 249)');
    });

    it('fits a narrow screen in every view', async () => {
      const id = 'narrow-'.padEnd(200, 'w');
      await start('Booking', id, id);
      const views = {
        '': '.tally a',
        'workflows/Onboarding': '.diagram',
        'workflows/Echo/start': '.group',
        instances: 'tbody a',
        [`instances/${id}`]: '.timeline li',
      };
      for (const [view, content] of Object.entries(views)) {
        const page = await open(`${url}/#/${view}`, { viewport: { width: 360, height: 640 } });
        await page.locator(content).first().waitFor();
        expect(await page.evaluate(() => document.documentElement.scrollWidth), view).toBeLessThanOrEqual(360);
      }
    });

    it('says when the server is gone, and carries on when it is back', async () => {
      const page = await startAndOpen('Booking', 'patient', '2C');
      await statusOf(page).toBe('Running');
      await page.context().setOffline(true);
      await eventually(() => page.getByRole('alert').first().innerText()).toContain('cannot be reached');
      await post('instances/patient/suspend', {});
      await page.context().setOffline(false);
      await statusOf(page).toBe('Suspended');
    });
  });
});
