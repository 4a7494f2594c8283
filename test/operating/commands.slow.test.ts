import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { userInfo } from 'node:os';
import { expect, onTestFinished, test } from 'vitest';
import { expectRefusal } from '../cli/support.js';
import { all, until } from '../client/project.js';
import { bin, launchWfc, temporaryProject } from '../support/cli.js';
import { callers, ended, setUp, source } from './project.js';

const cwd = temporaryProject({ 'definitions/all.yaml': source });
const user = userInfo().username;

async function setUpCommands(way: 'db' | 'url') {
  const world = await setUp('remote');
  const place = way === 'db' ? ['--db', world.db] : ['--url', world.server.url];
  const launch = (...args) => launchWfc([...args, ...place], { cwd, env: { SUDO_USER: '' } });
  const call = (...args) => launch(...args).finished;
  async function printed(...args) {
    const { code, stdout, stderr } = await call(...args);
    expect(code, stderr).toBe(0);
    return stdout;
  }
  return { ...world, place, launch, call, printed };
}

test.each(['db', 'url'] as const)('--all acts only when told to, and names the user, with --%s', async (way) => {
  const { client, fail, down, call, printed } = await setUpCommands(way);
  const orders = await fail(3);
  await (await client.Maybe.start('done')).result();
  down.clear();
  const failed = ['--all', '--status', 'Failed', '--where', 'item=x'];
  expect(await printed('retry', ...failed, '--dry-run')).toBe('Would retry 3 instances of Order\n  o0\n  o1\n  o2\n');
  expectRefusal(await call('retry', ...failed), 'This is for 3 instances of Order, and there is no terminal', 2);
  expect(await all(client.Order.list({ status: 'Failed' }))).toHaveLength(3);

  expect(await printed('retry', ...failed, '--id-prefix', 'o0', '--yes', '--rate', '600/m')).toBe(
    'Retried 1 of 1 instance\n',
  );
  await orders[0].result();
  expect(await callers(orders[0])).toEqual([`Retried ${user}`]);

  const restarted = await printed('restart', '--all', '--yes', '--json', '--by', 'ann');
  expect(JSON.parse(restarted)).toEqual({ total: 4, done: 4, refused: {} });
  expect(await Promise.all(orders.map(ended))).toEqual(['o0 did x', 'o1 did x', 'o2 did x']);
  expect(await callers(orders[1])).toEqual(['WorkflowStarted ann']);

  const waiting = await client.Order.start('wait');
  const { code, stdout } = await call('raise', '--all', 'Go', '"now"', '--workflow', 'Order', '--yes');
  expect([code, stdout]).toEqual([
    1,
    'Raised the event on 1 of 4 instances\nRefused 3 with InstanceFinished: they have already ended\n',
  ]);
  await until(waiting, { stage: 'going' });
});

test('a call that is half for one and half for all is refused', async () => {
  const { client, fail, call } = await setUpCommands('db');
  await fail(1);
  expectRefusal(await call('purge'), "missing required argument 'id', or else --all", 2);
  expectRefusal(await call('purge', 'o0', '--all', '--yes'), '--all stands in place of an id', 2);
  expectRefusal(await call('purge', '--all', '--id-prefix', 'o', '--id-prefix', 'p'), 'may be given only once', 2);
  expectRefusal(await call('purge', 'o0', '--dry-run'), '--dry-run goes with --all', 2);
  expectRefusal(await call('purge', '--all', '--yes', '--id-prefix', ''), 'idPrefix must not be empty');
  expect(await all(client.Order.list())).toHaveLength(1);
});

test('on a terminal it asks, and Ctrl-C stops a paced one with a count', async () => {
  const { client, fail, place, launch } = await setUpCommands('db');
  await fail(3);
  async function answer(reply) {
    const words = [process.execPath, bin, 'purge', '--all', '--id-prefix', 'o2', ...place].map((word) => `'${word}'`);
    const terminal = spawn('script', ['-qec', words.join(' '), '/dev/null'], { cwd });
    onTestFinished(() => void terminal.kill());
    let shown = '';
    terminal.stdout.on('data', (text) => {
      shown += text;
    });
    await expect.poll(() => shown, { timeout: 60_000 }).toContain('Purge 1 instance of Order? [y/N]');
    terminal.stdin.write(reply);
    return [(await once(terminal, 'close'))[0], shown];
  }
  expect(await answer('\r')).toEqual([1, expect.stringContaining('Nothing was done')]);
  expect(await answer('y\r')).toEqual([0, expect.stringMatching(/0 done and 0 refused, of 1.*Purged 1 of 1/s)]);

  const paced = launch('purge', '--all', '--yes', '--rate', '1/h');
  await expect.poll(() => all(client.Order.list()), { timeout: 60_000 }).toHaveLength(1);
  paced.process.kill('SIGINT');
  expect(await paced.finished).toMatchObject({
    code: 130,
    stdout: 'Purged 1 of 2 instances\n',
    stderr: expect.stringContaining('Interrupted: the other 1'),
  });
});

test('describe says who stopped it, and advises only what would be accepted', async () => {
  const { client, fail, printed } = await setUpCommands('url');
  await fail(1);
  expect(await printed('describe', 'o0')).toMatch(/"wfc retry".*"wfc restart"/s);
  const [, earlier] = /^Restarted o0: the earlier run is now (o0~\w+)\n$/.exec(
    await printed('restart', 'o0', '--input', '"wait"'),
  );
  const shown = await printed('describe', earlier);
  expect(shown).toContain('This is an earlier run of o0');
  expect(shown).not.toContain('wfc retry');

  await until(client.Order.get('o0'), { stage: 'waiting' });
  await printed('cancel', 'o0', '--by', 'ann');
  await ended(client.Order.get('o0'));
  expect(await printed('describe', 'o0')).toMatch(
    new RegExp(`Cancelled by +ann\n.*Restarted by +${user}\nEarlier run +${earlier}`, 's'),
  );
  expect(await printed('history', 'o0')).toMatch(/CancelRequested +by="ann"/);
});

test('a held step is shown, and is supplied, given up or gone back from', async () => {
  const { client, down, inputs, call, printed } = await setUpCommands('url');
  down.add('book');
  const [a, b, c] = await Promise.all(['a', 'b', 'c'].map((id) => client.Shipment.start(null, { id })));
  for (const shipment of [a, b, c]) await until(shipment, { status: 'Held' });
  const shown = await printed('describe', 'a');
  expect(shown).toMatch(
    /Status +Held\n.*held step ship.*Error +ActivityFailed at step ship.*"wfc retry".*"wfc supply".*"wfc give-up"/s,
  );
  expect(shown).not.toContain('wfc restart');

  expectRefusal(await call('supply', 'a', '7'), 'does not fit');
  expect(await printed('supply', 'a', '"by hand"', '--step', 'ship')).toBe('Supplied the result of ship to a\n');
  expect(await a.result()).toBe('by hand');
  expect(await printed('giveUp', '--all', '--id-prefix', 'b', '--step', 'ship', '--yes')).toBe(
    'Gave up the held step in 1 of 1 instance\n',
  );
  expectRefusal(await call('give-up', 'a'), 'Only a Held one has a step to give up');
  expect(await ended(b)).toBe('Failed');
  down.clear();
  const before = inputs().length;
  expect(await printed('retry', 'c', '--from', 'charge')).toBe('Retrying c from charge, after the undos of charge\n');
  expect(await c.result()).toBe('booked');
  expect(inputs().slice(before)).toEqual(['refund', 'charge', 'book']);
});
