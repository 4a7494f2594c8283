import type { QueueState } from '../../../../runtime/host/queues/state.js';
import type { Commit } from '../../database.js';
import type { Simulation } from '../../simulation.js';
import type { QueueRecord } from './queue-record.js';

/** Somewhat less than the time for which settings that no worker has keep their age. */
const surelyRemembered = 9 * 60_000;

/** The settings are the newest that a registered worker has. Only an operator, or a queue's removal, pauses or resumes it. */
export function followSettings(simulation: Simulation, queue: QueueRecord, { changes, process }: Commit): void {
  const { world, database, ledger, operator } = simulation;
  const { name, brought } = queue;
  const stored = database.namedQueues.get(name);
  const { settings = {}, isPaused = false }: Partial<QueueState> = stored ? JSON.parse(stored.state) : {};
  const [actual, before] = [JSON.stringify(settings), JSON.stringify(queue.settings)];
  const settingsOf = (worker: string): string | undefined => JSON.stringify(ledger.workers.get(worker).deploy?.[name]);

  for (const json of changes.register.flatMap(({ id }) => settingsOf(id) ?? [])) {
    const mayBeForgotten = world.hasSteppedFar || world.now - brought.get(json) > surelyRemembered;
    if (mayBeForgotten && json === actual) brought.delete(json);
    brought.set(json, world.now);
  }
  const inUse = [...database.workers.keys()].flatMap((worker) => settingsOf(worker) ?? []);
  for (const json of inUse) brought.set(json, world.now);
  const newest = [...brought.keys()].findLast((json) => inUse.includes(json));
  const mayBeRemoved = newest === undefined && process.workerId !== undefined && !process.deploy;
  if (mayBeRemoved) queue.removals++;
  const isRight = actual === (newest ?? before) || (mayBeRemoved && actual === '{}');
  world.check(isRight, 'limits', 'the newest settings that a worker has apply', name, actual, brought, inUse);
  if (actual !== before) {
    world.note(newest ? 'queue given settings' : 'queue removed', name, actual);
    queue.settings = settings;
  }
  if (!stored) brought.clear();

  if (isPaused === queue.isPaused) return;
  const wasAsked = operator.calls.some((call) => call.isOpen && call.name === name && call.pauses === isPaused);
  world.check(wasAsked || (mayBeRemoved && !isPaused), 'limits', 'a queue stays paused, or not, as it was told', name);
  queue.isPaused = isPaused;
}
