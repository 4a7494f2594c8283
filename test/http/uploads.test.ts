import { once } from 'node:events';
import { request } from 'node:http';
import { setImmediate } from 'node:timers/promises';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { remote } from 'wfc/remote';
import { memory } from 'wfc/testing';
import { smallBytes } from '../../runtime/client/calls/protocol.js';
import { largeBudget, smallBudget } from '../../runtime/http/upload-budget.js';
import { all, generated } from '../client/project.js';
import { served } from './served.js';

const routes = ['/api/workflows/Echo/instances', '/v1.0/workflows/dapr/Echo/start'];
const spaces = new Uint8Array(smallBytes).fill(32);
const braces = new TextEncoder().encode('{}');
/** 6 MB. */
const mostChunks = 92;
const times = <Item>(length: number, make: (index: number) => Item) =>
  Array.from({ length }, (_, index) => make(index));

/** Only the budget's own clock is virtual. */
function virtualTicks() {
  vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval'] });
  onTestFinished(() => void vi.useRealTimers());
  return async (seconds: number) => {
    for (let tick = 0; tick <= seconds * 2; tick++) {
      if (tick > 0) vi.advanceTimersByTime(500);
      for (const _turn of times(3, Number)) await setImmediate();
    }
  };
}

describe.each([
  ['with a Content-Length', true, routes[0]],
  ['without one', false, routes[0]],
  ["on Dapr's route", false, routes[1]],
])('uploads %s', (_, hasLength, path) => {
  function open() {
    const engine = memory();
    onTestFinished(() => engine.close());
    const pass = virtualTicks();
    const handler = generated.createHandler(engine, { token: 'secret' });

    /** A body of this many chunks of spaces and then `{}`, which goes past `stopsAt` only as `more` allows. */
    function upload(chunks: number, stopsAt = Number.POSITIVE_INFINITY, token = 'secret') {
      let allowed = stopsAt;
      let wake = () => {};
      const sent = { chunks: 0, status: undefined as number | undefined };
      const pull = async (controller: ReadableStreamDefaultController) => {
        while (sent.chunks >= allowed) await new Promise<void>((resolve) => (wake = resolve));
        controller.enqueue(sent.chunks++ < chunks ? spaces : braces);
        if (sent.chunks > chunks) controller.close();
      };
      const body = new ReadableStream({ pull }, { highWaterMark: 0 });
      const length = hasLength && { 'content-length': String(chunks * smallBytes + 2) };
      const headers = { authorization: `Bearer ${token}`, ...length };
      const answer = handler(new Request(`http://localhost${path}`, { method: 'POST', body, headers, duplex: 'half' }));
      void answer.then(({ status }) => (sent.status = status));
      const more = (count = Number.POSITIVE_INFINITY) => {
        allowed += count;
        wake();
      };
      return Object.assign(sent, { answer, more });
    }
    const stored = async () => (await all(generated.createClient(engine).Echo.list())).length;
    return { upload, pass, stored };
  }

  test('are not read before the token is checked', async () => {
    const sent = open().upload(mostChunks, undefined, 'wrong');
    expect([(await sent.answer).status, sent.chunks]).toEqual([401, 0]);
  });

  test('that are unfinished are read only up to the budget, and hold up no small request', async () => {
    const { upload, pass } = open();
    const stalled = times(50, () => upload(mostChunks, mostChunks));
    await pass(0);
    const read = stalled.reduce((bytes, { chunks }) => bytes + chunks * smallBytes, 0);
    expect(read).toBeLessThanOrEqual(largeBudget + 50 * 2 * smallBytes);
    expect(read).toBeGreaterThan(largeBudget / 2);
    expect((await upload(0).answer).ok).toBe(true);
  });

  test('that have stalled give way to one that has not, and are told to come again', async () => {
    const { upload, pass, stored } = open();
    const stalled = times(50, () => upload(mostChunks, mostChunks));
    await pass(1);
    const honest = upload(30);
    await pass(5);
    expect(honest.status).toBeLessThan(300);

    await pass(25);
    const refused = stalled.filter(({ status }) => status !== undefined);
    expect(refused.length).toBeGreaterThanOrEqual(46);
    for (const { answer } of refused) {
      expect([(await answer).status, (await answer).headers.get('retry-after')]).toEqual([503, '1']);
    }
    expect(await stored()).toBe(1);
  });

  test('that are slow keep their room while nobody needs it', async () => {
    const { upload, pass } = open();
    const slow = upload(mostChunks, 50);
    await pass(60);
    slow.more();
    expect((await slow.answer).ok).toBe(true);
  });

  test('that keep coming are not dropped for one that waits', async () => {
    const { upload, pass } = open();
    const steady = [];
    for (const _ of times(4, Number)) {
      steady.push(upload(mostChunks, mostChunks - 10));
      await pass(0);
    }
    const last = upload(mostChunks);
    for (const _ of times(10, Number)) {
      await pass(1);
      expect(last.status).toBeUndefined();
      for (const each of steady) each.more(1);
    }
    for (const each of steady) each.more();
    for (const { answer } of [...steady, last]) expect((await answer).ok).toBe(true);
  });

  test('that are small and unfinished are bounded too', async () => {
    const { upload, pass } = open();
    const room = smallBudget / smallBytes;
    const stalled = times(room + 100, () => upload(1, 1));
    await pass(3);
    expect(stalled.map(({ status }) => status)).toEqual([...times(100, () => 503), ...times(room, () => undefined)]);
    expect((await upload(0).answer).ok).toBe(true);
  });

  test('of a burst all succeed by waiting, and leave the budget as it was', async () => {
    const { upload, stored } = open();
    for (const _round of times(2, Number)) {
      expect((await upload(2 * mostChunks).answer).status).toBe(413);
      for (const { answer } of times(8, () => upload(60))) expect((await answer).ok).toBe(true);
    }
    expect(await stored()).toBe(16);
  });
});

test('a body in many tiny chunks arrives as it was sent', async () => {
  const handler = generated.createHandler(memory(), { hosts: ['localhost'] });
  const input = times(500, (index) => `é${index}`).join();
  const bytes = Buffer.from(JSON.stringify({ id: 'a', input }));
  const body = ReadableStream.from(times(bytes.length, (index) => bytes.subarray(index, index + 1)));
  await handler(new Request(`http://localhost${routes[0]}`, { method: 'POST', body, duplex: 'half' }));
  expect(await (await handler(new Request('http://localhost/api/instances/a'))).json()).toMatchObject({ input });
});

test('over sockets, stalled uploads are refused, broken ones free their room, and remote() gets through', async () => {
  const { url } = await served();
  const statuses: number[] = [];
  const stalled = times(8, () => {
    const sent = request(url + routes[0], { method: 'POST', agent: false });
    sent.on('error', () => {}).write(Buffer.alloc(6_000_000, ' '));
    return sent.on('response', ({ statusCode }) => statuses.push(statusCode));
  });
  onTestFinished(() => stalled.forEach((sent) => void sent.destroy()));
  await Promise.race(stalled.map((sent) => once(sent, 'response')));
  expect(statuses[0]).toBe(503);
  for (const sent of stalled) sent.destroy();

  const { Text } = generated.createClient(remote(url));
  await Promise.all(times(16, () => Text.start('x'.repeat(2_000_000), { startAt: '2099-01-01T00:00:00Z' })));
  expect(await all(Text.list())).toHaveLength(16);
});
