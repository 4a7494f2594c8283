// One measurement of bench/growth.ts, in a process of its own so that its memory is its own.
import { ok, strictEqual } from 'node:assert';
import { randomBytes } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { sqlite } from 'wfc/sqlite';
import { bytesOnDisk, reservedBytes } from './disk.js';
import { checkedFan, checkedRow, inLanes, median, medianMillis, millisOf, perSecond, sendAndExit } from './measure.js';
import { loadGenerated, serve } from './project.js';
import { wfcOn } from './wfc.js';

const [task, path = '', size] = process.argv.slice(2);
const count = Number(size);

const peakMebibytes = (): number => process.resourceUsage().maxRSS / 1024;

async function startMany(workflow: string, input: unknown): Promise<object> {
  const engine = sqlite(path);
  const { client, close } = await serve(engine);
  let started = 0;
  await inLanes(1000, async () => {
    while (started++ < count) await client[workflow].start(input);
  });
  // Starts can outrun first turns.
  while ((await countOf(engine, workflow, 'Pending')) > 0) await sleep(100);
  strictEqual(await countOf(engine, workflow, 'Running'), count);
  await close();
  return {};
}

async function countOf(engine: ReturnType<typeof sqlite>, workflow: string, status: string): Promise<number> {
  const counts = (await engine.count()).filter((entry) => entry.workflow === workflow && entry.status === status);
  return counts.reduce((sum, entry) => sum + entry.count, 0);
}

/** From an event to the step after it, on a new worker that must first read and replay `steps` steps. */
async function replayMillis(steps: number): Promise<number> {
  const id = `paused-${steps}`;
  const times: number[] = [];
  for (let round = 0; round <= 3; round++) {
    let calledAt = 0;
    const { client, close } = await serve(sqlite(path), {
      async increment(input) {
        calledAt = performance.now();
        return input + 1;
      },
    });
    const run = client.Paused.get(id);
    const began = performance.now();
    await (round === 0 ? client.Paused.start(steps, { id }) : run.raise('Wake'));
    for (let isAtRest = false; !isAtRest; await sleep(20)) {
      const { status, waitingFor } = await run.describe();
      ok(status === 'Running' || status === 'Pending' || status === 'Completed', `The run is ${status}`);
      isAtRest = calledAt > 0 && (status === 'Completed' || waitingFor[0]?.kind === 'event');
    }
    if (round > 0) times.push(calledAt - began);
    await close();
  }
  return median(times);
}

/** The CPU time that a new worker takes over the last of `events` events, for which it must replay the others. */
async function lastEventMillis(workflow: string, event: string, events: number): Promise<number> {
  const id = `${workflow}-${events}`;
  const first = await serve(sqlite(path));
  const run = await first.client[workflow].start(events, { id });
  let left = events;
  await inLanes(500, async () => {
    while (left > 1) await run.raise(event, --left);
  });
  await first.close();
  const { client, close } = await serve(sqlite(path));
  const before = process.cpuUsage();
  await client[workflow].get(id).raise(event, 0);
  await client[workflow].get(id).result();
  const { user, system } = process.cpuUsage(before);
  await close();
  return (user + system) / 1000;
}

const tasks = {
  addWaiting: () => startMany('Wait', null),

  async idle() {
    await Promise.all([loadGenerated('client'), loadGenerated('worker')]);
    const startMillis = await medianMillis(1, async () => (await wfcOn(sqlite(path))).close());
    const contender = await wfcOn(sqlite(path));
    await sleep(10_000);
    const before = process.cpuUsage();
    // A minute, so that the one collection that V8 makes when a process falls quiet does not pass for its idling.
    const millis = await millisOf(() => sleep(60_000));
    const { user, system } = process.cpuUsage(before);
    const idleMebibytes = process.memoryUsage.rss() / 2 ** 20;
    await contender.close();
    return { startMillis, cpuPercent: (user + system) / 10 / millis, idleMebibytes };
  },

  async busy() {
    const contender = await wfcOn(sqlite(path));
    const throughput = await perSecond(6, (round) => checkedRow(contender, round, 5));
    await contender.close();
    return { throughput, peak: peakMebibytes() };
  },

  async longRun() {
    const calledAt = new Float64Array(count);
    const { client, close } = await serve(sqlite(path), {
      async increment(input) {
        calledAt[input] = performance.now();
        return input + 1;
      },
    });
    for (const steps of [count / 10, count]) {
      strictEqual(await (await client.Row.start({ from: 0, steps })).result(), steps);
    }
    await close();
    const meanAround = (step: number): number => (calledAt[step - 1] - calledAt[step - 501]) / 500;
    const replays = [await replayMillis(count / 10), await replayMillis(count)];
    return { early: meanAround(1250), late: meanAround(count), replays };
  },

  async largeValue() {
    async function bytesAfter(text: string): Promise<number> {
      const { client, close } = await serve(sqlite(path));
      ok((await (await client.Relay.start(text)).result()) === text);
      await close();
      return bytesOnDisk(path);
    }
    const before = await bytesAfter('');
    // Random, so that no compression can hide a copy.
    const after = await bytesAfter(randomBytes(750_000).toString('base64'));
    return { bytes: after - before, reserved: reservedBytes(path) };
  },

  async manyEvents() {
    const both = async (workflow: string, event: string): Promise<number[]> => [
      await lastEventMillis(workflow, event, count / 10),
      await lastEventMillis(workflow, event, count),
    ];
    return { appends: await both('Petition', 'Signed'), waits: await both('Gather', 'Arrived') };
  },

  async fanOut() {
    const contender = await wfcOn(sqlite(path));
    const small = await medianMillis(0, () => checkedFan(contender, count / 10));
    const large = await medianMillis(0, () => checkedFan(contender, count));
    const beside: number[] = [];
    let isDone = false;
    const huge = checkedFan(contender, count).finally(() => {
      isDone = true;
    });
    while (!isDone) beside.push(await millisOf(() => checkedRow(contender, 0, 5)));
    await huge;
    await contender.close();
    return { small, large, beside: beside.length, besideMedian: median(beside), besideWorst: Math.max(...beside) };
  },

  async addAlarms() {
    // Far enough ahead for all to be asleep by then, which `startMany` checks.
    const due = Date.now() + 3000 + count / 4;
    await startMany('Alarm', new Date(due).toISOString());
    await sleep(due - Date.now());
    return {};
  },

  async fireAlarms() {
    const engine = sqlite(path);
    let fired = 0;
    const began = performance.now();
    const { close } = await serve(engine, { increment: async () => ++fired });
    while ((await countOf(engine, 'Alarm', 'Completed')) < count) {
      ok(performance.now() - began < 600_000, `Only ${fired} timers fired`);
      await sleep(50);
    }
    const millis = performance.now() - began;
    strictEqual(fired, count);
    await close();
    return { millis, peak: peakMebibytes() };
  },
};

export type Tasks = typeof tasks;

sendAndExit(await tasks[task as keyof Tasks]());
