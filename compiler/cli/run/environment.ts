import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setImmediate, setTimeout } from 'node:timers/promises';
import { systemClock } from '../../../runtime/activities/clock.js';
import { openDatabase } from '../../../runtime/cli/engine.js';
import { Failure } from '../../../runtime/cli/failure.js';
import { describeError, describeWaiting } from '../../../runtime/cli/instances/wording.js';
import { projectLimits, type Settings } from '../../../runtime/cli/settings.js';
import { note, oneLine } from '../../../runtime/cli/terminal.js';
import type { Engine, InstanceDescription } from '../../../runtime/client/engine.js';
import { isFinal, type Waiting } from '../../../runtime/data/status.js';
import { readKeys } from '../../../runtime/host/encryption/keys.js';
import { withKeys } from '../../../runtime/host/encryption/with-keys.js';
import { SqliteStore } from '../../../runtime/stores/sqlite/store.js';
import { describeHold, findHeld } from '../../../runtime/testing/held.js';
import { VirtualClock } from '../../../runtime/testing/virtual-clock.js';
import { VirtualHost } from '../../../runtime/testing/virtual-host.js';
import { shellWord } from '../paths.js';
import type { QueueNotes } from './queue-notes.js';

/** Where a run takes place: on the user's database in real time, or on a temporary one that skips time. */
export interface RunEnvironment {
  readonly engine: Engine;
  now(): number;
  /** Drives the instance until the signal, and rejects if it cannot go on. */
  drive(id: string, queues: QueueNotes, signal: AbortSignal): Promise<void>;
}

const pollMillis = 500;
/** A mark of an earlier build is lifted well within this many polls. */
const pollsUntilStalled = 6;
const pollsPerQueueNote = 4;

export async function inRealTime(settings: Settings): Promise<RunEnvironment> {
  const engine = await openDatabase(settings, { create: true });
  return {
    engine,
    now: Date.now,
    async drive(id, queues, signal) {
      let told: string | undefined;
      for (let polls = 1, stalledPolls = 0; !signal.aborted; polls++, await setTimeout(pollMillis)) {
        if (polls % pollsPerQueueNote === 0) await queues.tell(id);
        const { status, error } = await engine.describe({ id });
        if (status === 'Held' || polls % pollsPerQueueNote === 0) {
          const held = await findHeld(engine, id);
          const advice = held && adviceOn(held);
          if (advice && advice !== told) note(advice);
          told = advice;
        }
        stalledPolls = status === 'Stalled' ? stalledPolls + 1 : 0;
        if (stalledPolls === pollsUntilStalled) throw new Failure(`${id} is stalled. ${error?.message ?? ''}`);
      }
    },
  };
}

function adviceOn(held: InstanceDescription): string {
  const id = shellWord(held.id);
  return oneLine(
    `${held.id} is held ${describeHold(held)}. This waits until another terminal, on the same database, ` +
      `runs wfc retry ${id}, wfc supply ${id} OUTPUT or wfc give-up ${id}.`,
  );
}

export function skippingTime(): RunEnvironment {
  const folder = mkdtempSync(join(tmpdir(), 'wfc-run-'));
  process.once('exit', () => rmSync(folder, { recursive: true, force: true }));
  const clock = new VirtualClock(Date.now());
  const store = withKeys(readKeys(undefined), (keyIds) => new SqliteStore(join(folder, 'wfc.db'), { keyIds }));
  const host = new VirtualHost(store, clock, { limits: projectLimits() });
  return {
    engine: host,
    now: () => clock.now(),
    async drive(id, queues, signal) {
      while (!signal.aborted) {
        await host.idle();
        // Asked at once: an activity that ends later is no longer running, though its result is not yet applied.
        const isBusy = host.activitiesRunning > 0;
        // The instance may have ended, and then no timer of another should fire.
        await setImmediate();
        if (signal.aborted) return;
        if (isBusy) await passRealTime(clock);
        else if (!clock.fireNext()) return refuseEndlessWait(host, id, queues);
      }
    },
  };
}

/** While an activity runs the clock keeps real pace, so that the activity is timed out exactly if it is too slow. */
async function passRealTime(clock: VirtualClock): Promise<void> {
  const [realStart, start] = [systemClock.now(), clock.now()];
  await setTimeout(2);
  const time = start + systemClock.now() - realStart;
  if ((clock.nextDue() ?? Number.POSITIVE_INFINITY) <= time) clock.fireNext();
  else clock.moveTo(time);
}

async function refuseEndlessWait(engine: Engine, id: string, queues: QueueNotes): Promise<void> {
  const { status, error, waitingFor } = await engine.describe({ id });
  if (isFinal(status)) return;
  const held = await findHeld(engine, id);
  if (held) {
    throw new Failure(
      `${oneLine(`${held.id} is held ${describeHold(held)}`)}, and with --skip-time nothing outside can rescue it. ` +
        'Run it without, or try the rescue in a scenario.',
    );
  }
  if (error) throw new Failure(`${id} is ${status.toLowerCase()}. ${describeError(error)}`);
  const [queued] = (await queues.read(id)).values();
  const waits = await Promise.all(waitingFor.slice(0, 5).map((wait) => explainWait(engine, wait)));
  throw new Failure(
    `${id} waits for ${waits.join(' and ')}, which can never come: with --skip-time no timer is left, ` +
      `and nothing outside can reach it. ${queued ?? 'Give it events with --event NAME=JSON.'}`,
  );
}

async function explainWait(engine: Engine, wait: Waiting): Promise<string> {
  if (wait.kind !== 'child' || wait.name === undefined) return describeWaiting(wait);
  const [inner] = (await engine.describe({ id: wait.name })).waitingFor;
  return inner ? `${await explainWait(engine, inner)} in child ${wait.name}` : describeWaiting(wait);
}
