import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { mkdirSync, readdirSync, readFileSync, rmSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { request } from 'node:http';
import { dirname, join } from 'node:path';
import { afterEach, describe, expect, onTestFinished, test, vi } from 'vitest';
import { remote } from 'wfc/remote';
import { memory } from 'wfc/testing';
import { changeFile } from '../../runtime/disk/change-file.js';
import { generated, silent, until } from '../client/project.js';
import { temporaryProject } from '../support/cli.js';
import { served } from './served.js';
import { bearer, tokensAt } from './tokens.js';

afterEach(() => vi.unstubAllEnvs());

describe('wfc token', () => {
  test('prints a token once, and keeps only its hash, where only the owner can read it', async () => {
    const { tokensFile, run, add } = tokensAt();
    const token = await add('ci', 'caller');
    await add('ada@example.com', 'operator');
    expect(token).toMatch(/^wfc_[\da-f]{64}$/);
    const text = readFileSync(tokensFile, 'utf8');
    expect(text).toContain(createHash('sha256').update(token).digest('hex'));
    expect(text).not.toContain(token.slice(4));
    expect(statSync(tokensFile).mode & 0o777).toBe(0o600);
    expect((await run('list')).stdout).toMatch(/^NAME.*\nci +caller +20.*\nada@example.com +operator +20.*\n$/);

    expect((await run('remove', 'ci')).stdout).toBe('Removed ci\n');
    expect(JSON.parse((await run('--json')).stdout)).toEqual([
      { name: 'ada@example.com', role: 'operator', addedAt: expect.any(String) },
    ]);
  });

  test.each([
    ['add ci --role reader', 'already has a token named ci'],
    ['add other', '--role reader|caller|operator'],
    ['add other --role root', 'reader, caller, operator'],
    ['add a/b --role reader', 'A name has'],
    ['add WFC_TOKEN --role reader', 'that variable'],
    ['add', 'Name the token'],
    ['remove other', 'no token named "other"'],
    ['remove ci --role reader', 'Only "wfc token add"'],
  ])('refuses "%s", and changes nothing', async (words, message) => {
    const { tokensFile, run, add } = tokensAt();
    await add('ci', 'caller');
    const before = readFileSync(tokensFile, 'utf8');
    await expect(run(...words.split(' '))).rejects.toThrow(message);
    expect([readFileSync(tokensFile, 'utf8'), readdirSync(dirname(tokensFile))]).toEqual([before, ['tokens.json']]);
  });

  test('leaves alone a file that holds something else, and follows a link', async () => {
    const folder = temporaryProject({ 'package.json': '{}', 'real.json': '' });
    await expect(tokensAt(join(folder, 'package.json')).add('ci', 'reader')).rejects.toThrow('is no file of tokens');
    expect(readFileSync(join(folder, 'package.json'), 'utf8')).toBe('{}');
    symlinkSync('real.json', join(folder, 'link.json'));
    await tokensAt(join(folder, 'link.json')).add('ci', 'reader');
    expect(readFileSync(join(folder, 'real.json'), 'utf8')).toContain('"ci"');
  });

  test("waits for another's draft, and clears it away if its process has died", async () => {
    const folder = temporaryProject({ file: 'a', 'file.draft-0': 'half' });
    const changed = changeFile(join(folder, 'file'), (text) => `${text}b`);
    expect(readFileSync(join(folder, 'file'), 'utf8')).toBe('a');
    await changed;
    expect([readdirSync(folder), readFileSync(join(folder, 'file'), 'utf8')]).toEqual([['file'], 'ab']);
  });

  test('begins again if it was taken for dead, and so keeps what was written meanwhile', async () => {
    const folder = temporaryProject({ file: 'a' });
    await changeFile(join(folder, 'file'), (text) => {
      if (text === 'a') {
        for (const name of readdirSync(folder)) rmSync(join(folder, name));
        writeFileSync(join(folder, 'file'), 'ab');
      }
      return `${text}c`;
    });
    expect(readFileSync(join(folder, 'file'), 'utf8')).toBe('abc');
  });
});

describe('a server', () => {
  const statusOf = (call) => async (token?) =>
    (await call('GET', '/api/counts', undefined, token && bearer(token))).status;

  /** It looks for the default file, in a folder of its own. */
  async function servedByDefault(options = {}) {
    const folder = temporaryProject();
    const cwd = vi.spyOn(process, 'cwd').mockReturnValue(folder);
    const server = await served(options).finally(() => cwd.mockRestore());
    return { ...server, ...tokensAt(join(folder, '.wfc', 'tokens.json')), status: statusOf(server.call) };
  }

  test('that began with no token needs one from the first on, also when the last is removed', async () => {
    const { status, add, run } = await servedByDefault();
    expect(await status()).toBe(200);
    const first = await add('ci', 'reader');
    expect([await status(), await status(first)]).toEqual([401, 200]);
    await run('remove', 'ci');
    const second = await add('ci', 'reader');
    expect([await status(first), await status(second)]).toEqual([401, 200]);
    await run('remove', 'ci');
    expect([await status(), await status(second)]).toEqual([401, 401]);
  });

  test('sees a change to a file that has long been the same', async () => {
    const { status, add, run } = await servedByDefault();
    const token = await add('ci', 'reader');
    const later = vi.spyOn(Date, 'now').mockReturnValue(Date.now() + 60_000);
    onTestFinished(() => later.mockRestore());
    expect([await status(token), await status(token)]).toEqual([200, 200]);
    await run('remove', 'ci');
    expect(await status(token)).toBe(401);
  });

  const twice = (text) => JSON.stringify({ tokens: [0, 1].flatMap(() => JSON.parse(text).tokens) });
  test.each([
    ['missing', 401, 1, (path) => rmSync(path)],
    ['emptied', 401, 0, (path) => writeFileSync(path, '')],
    ['cut short', 503, 1, (path, text) => writeFileSync(path, text.slice(0, -9))],
    ['of another shape', 503, 1, (path) => writeFileSync(path, 'null')],
    ['with an unknown role', 503, 1, (path, text) => writeFileSync(path, text.replace('reader', 'root'))],
    ['with a token twice', 503, 1, (path, text) => writeFileSync(path, twice(text))],
    ['a folder', 503, 1, (path) => [rmSync(path), mkdirSync(path)]],
  ])('whose file is %s serves nobody until it is mended', async (_, refusal, logLines, spoil) => {
    const logger = { ...silent, error: vi.fn() };
    const { status, add, tokensFile } = await servedByDefault({ logger });
    const token = await add('ci', 'reader');
    const text = readFileSync(tokensFile, 'utf8');
    expect(await status(token)).toBe(200);
    spoil(tokensFile, text);
    expect([await status(token), await status(token), await status()]).toEqual([refusal, refusal, 401]);
    expect(logger.error).toHaveBeenCalledTimes(logLines);
    rmSync(tokensFile, { recursive: true, force: true });
    writeFileSync(tokensFile, text);
    expect(await status(token)).toBe(200);
  });

  test('that is given a missing file serves only WFC_TOKEN, even with hosts', async () => {
    vi.stubEnv('WFC_TOKENS_FILE', tokensAt().tokensFile);
    const get = async (options, headers = {}) => {
      const handler = generated.createHandler(memory(), { hosts: ['localhost'], logger: silent, ...options });
      return (await handler(new Request('http://localhost/api/counts', { headers }))).status;
    };
    expect([await get({}), await get({ token: 'main' }, bearer('main'))]).toEqual([401, 200]);
  });

  test('does not take a stored hash for its token', async () => {
    const { status, add, tokensFile } = await servedByDefault();
    await add('ci', 'reader');
    expect(await status(JSON.parse(readFileSync(tokensFile, 'utf8')).tokens[0].sha256)).toBe(401);
  });

  describe.each(['is removed', 'comes to be needed'])('once a token %s', (when) => {
    async function waiting() {
      const { engine, client, url, add, run } = await servedByDefault();
      const token = when === 'is removed' ? await add('ci', 'operator') : undefined;
      const local = await client.Approval.start({ order: 'a' }, { id: 'x' });
      await until(local, { waitingFor: [{ kind: 'event' }] });
      const polled = vi.spyOn(engine, 'result');
      const handle = generated.createClient(remote(url, { token })).Approval.get('x');
      const views = handle.watch()[Symbol.asyncIterator]();
      await views.next();
      const outcomes = Promise.allSettled([views.next(), handle.result()]);
      await vi.waitFor(() => expect(polled).toHaveBeenCalled(), { timeout: 10_000 });
      return { url, token, local, outcomes, revoke: () => (token ? run('remove', 'ci') : add('ci', 'reader')) };
    }
    const refused = [{ reason: { status: 401 } }, { reason: { status: 401 } }];

    test('ends the streams and the long polls that are open', async () => {
      const { outcomes, revoke } = await waiting();
      await revoke();
      expect(await outcomes).toMatchObject(refused);
    });

    test('tells them nothing of what happens next', async () => {
      const { outcomes, revoke, local } = await waiting();
      await revoke();
      await local.terminate();
      expect(await outcomes).toMatchObject(refused);
    });

    test('refuses a call whose body was still on its way', async () => {
      const { url, token, revoke, local } = await waiting();
      const headers = { ...(token && bearer(token)), expect: '100-continue' };
      const sent = request(`${url}/api/instances/x/terminate`, { method: 'POST', headers, agent: false });
      await once(sent, 'continue');
      await revoke();
      const [response] = await once(sent.end('{}'), 'response');
      expect([response.resume().statusCode, (await local.describe()).status]).toEqual([401, 'Running']);
    });
  });
});
