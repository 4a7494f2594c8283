import { isDeepStrictEqual } from 'node:util';
import { isRefusal } from '../../runtime/client/refusals.js';
import type { Changes } from '../../runtime/stores/store.js';
import { badWrite, isInjected } from './faulty-store.js';
import type { SimulatedProcess } from './process.js';
import type { Simulation } from './simulation.js';
import { drawValue, notJson } from './values.js';

const weights = {
  start: 3,
  raise: 9,
  raiseOrStart: 2,
  result: 2,
  suspend: 1,
  resume: 1,
  cancel: 1.5,
  terminate: 0.5,
  retry: 4,
  purge: 0.7,
  describe: 0.5,
  history: 0.5,
  list: 0.3,
  garbage: 0.2,
};

const racing = { raise: 8, raiseOrStart: 2, cancel: 1.5, suspend: 0.5, terminate: 0.3, start: 0.3 };

export type CallName = keyof typeof weights;

export interface Target {
  readonly id: string;
  readonly workflow: string;
}

/** Makes the client's calls, from any process, and holds each answer against the ledger. */
export class Callers {
  /** The calls of `result()` that have not been answered. */
  readonly waiting = new Set<{ process: SimulatedProcess; id: string }>();
  private count = 0;
  private interfered = 0;

  constructor(private readonly simulation: Simulation) {}

  callAtRandom(): void {
    const { world, weather, database, family } = this.simulation;
    const { random } = world;
    // A run that failed in its first turn has nothing to replay, so `retry()` would rightly take it on with the edit.
    const name = random.weighted({ ...weights, ...(weather.builds.includes('edited') && { retry: 0 }) });
    const apt = { retry: ['Failed'], resume: ['Suspended'], purge: ['Completed', 'Failed'] }[name];
    const rows = database.rows(({ status }) =>
      (apt ?? ['Pending', 'Running', 'Suspended', 'Stalled']).includes(status),
    );
    const { name: workflow } = random.pick([family[weather.highest], ...family.slice(weather.highest)]);
    const isBlind = rows.length === 0 || random.chance(name === 'start' ? 0.8 : 0.15);
    const target = isBlind ? { workflow, id: `${workflow}-${random.between(0, 1)}` } : random.pick(rows);
    this.call(name, target);
  }

  /** At times has another process call an instance that this one is about to write, so that the two race. */
  interfere(writer: SimulatedProcess, { writes }: Changes): boolean {
    const { world, weather } = this.simulation;
    if (writes.length === 0 || this.interfered >= weather.races || !world.strikes(0.3)) return false;
    const { before } = world.random.pick(writes);
    if (!before) return false;
    this.interfered++;
    this.call(world.random.weighted(racing), before, writer);
    return true;
  }

  call(name: CallName, { id, workflow }: Target, except?: SimulatedProcess): void {
    const { world, ledger } = this.simulation;
    const token = `t${++this.count}`;
    ledger.mail.raisedAfter.set(token, ledger.commits);
    const act = this.prepare(name, { id, workflow }, token);
    const attempt = (): void => {
      const process = this.simulation.anyProcess(except);
      process.after(0, async () => {
        world.note(`client: ${name}`, process.name, id, token);
        try {
          await act(process);
        } catch (error) {
          this.refused(name, id, error);
        }
      });
    };
    attempt();
    // A caller that has heard nothing yet asks again, which these two allow.
    if ((name === 'raise' || name === 'raiseOrStart') && world.strikes(0.3)) {
      world.note('repeated client call', token);
      world.after(world.random.pick([0, 5, 200, 1000]), attempt);
    }
  }

  private refused(name: CallName, id: string, error): void {
    const { world, cursed } = this.simulation;
    world.note('refusal', name, id, error.message);
    world.check(isRefusal(error) || isInjected(error), 'fault', 'a call fails only as documented', name, id, error);
    const isInnocent = name === 'raise' && id !== cursed && error.message === badWrite;
    world.check(!isInnocent, 'promise 6', "one instance's bad write never fails another's", id);
  }

  private prepare(name: CallName, target: Target, token: string): (process: SimulatedProcess) => Promise<unknown> {
    const { world, weather, ledger, database } = this.simulation;
    const { random } = world;
    const { id, workflow } = target;
    const [extra, stored] = drawValue(random, weather.longText);
    const order = { token, key: random.between(0, 2), n: random.between(0, 99), rounds: random.between(0, 2), extra };
    const [event, letter] = [
      random.pick(['Ask', 'ask', 'Tell', 'Nudge']),
      { id: token, n: random.between(0, 7), extra },
    ];
    const handle = (process: SimulatedProcess) => process.client[workflow].get(id);
    const since = ledger.commits;
    // What an instance was given in the very commit that ended it may never have been written.
    const acknowledged = (isDurable: unknown): void => {
      world.note('acknowledged', name, id, token);
      world.check(isDurable || ledger.endedIn.get(id) > since, 'promise 1', 'what was acknowledged is durable', token);
    };
    const raised = (): void =>
      acknowledged(isDeepStrictEqual(ledger.mail.arrived.get(token), { ...letter, extra: stored }));

    switch (name) {
      case 'start': {
        const ifExists = random.pick([undefined, 'use', 'replace']);
        const startAt = random.chance(0.1) ? new Date(world.storeTime + 500) : undefined;
        return async ({ client }) => {
          await client[workflow].start(order, { id, ifExists, startAt });
          acknowledged(ledger.tokens.has(token) || (ifExists === 'use' && database.byId.has(id)));
        };
      }
      case 'raise':
        return (process) => handle(process).raise(event, letter, { eventId: token }).then(raised);
      case 'raiseOrStart':
        return ({ client }) => client[workflow].raiseOrStart(id, event, letter, order, { eventId: token }).then(raised);
      case 'cancel':
      case 'terminate':
        return async (process) => {
          await handle(process)[name](token);
          acknowledged(
            ledger.tokens.has(token) || (name === 'cancel' && ledger.runsOf(id).some((run) => run.wasUnwinding)),
          );
        };
      case 'result':
        return (process) => this.result(process, target);
      case 'describe':
        return async (process) => {
          const { status, output } = await handle(process).describe();
          await process.host.inspect(target);
          const isRight = status !== 'Completed' || ledger.runsOf(id).some(({ ending }) => ending?.output === output);
          world.check(isRight, 'promise 1', 'describe() gives the output that history has', id, output);
        };
      case 'history':
        return async (process) => {
          for await (const { seq, type } of handle(process).history()) {
            const isRight = ledger.runsOf(id).some(({ events }) => events[seq - 1]?.type === type);
            world.check(isRight, 'promise 3', 'history() shows only what was committed', id, seq, type);
          }
        };
      case 'list':
        return async ({ client }) => {
          const before = database.rows((row) => row.workflow === workflow);
          const listed = new Set();
          for await (const instance of client[workflow].list()) listed.add(instance.id);
          const missing = before.filter((row) => database.byKey.get(row.key)?.row.id === row.id && !listed.has(row.id));
          world.check(missing.length === 0, 'promise 1', 'list() finds every instance', missing);
        };
      case 'garbage':
        return async (process) => {
          const call = handle(process).raise(event, { ...letter, extra: random.pick(notJson) });
          const error = await call.catch((thrown) => thrown);
          const isRight = error?.name === 'InvalidData' && error.message.includes('extra');
          world.check(isRight, 'promise 6', 'what is not JSON is refused, with its path', error);
        };
      default:
        return (process) => handle(process)[name]();
    }
  }

  private async result(process: SimulatedProcess, { id, workflow }: Target): Promise<void> {
    const { world, ledger } = this.simulation;
    const waiter = { process, id };
    this.waiting.add(waiter);
    let ending: object;
    try {
      ending = { type: 'WorkflowCompleted', output: await process.client[workflow].get(id).result() };
    } catch (error) {
      if (process.isStopping) return;
      if (error.name !== 'WorkflowFailed') throw error;
      ending = { type: `Workflow${error.status}`, ...(error.status === 'Failed' && { error: error.error }) };
    } finally {
      this.waiting.delete(waiter);
    }
    const isRecorded = ledger
      .runsOf(id)
      .some((run) => run.events.some((event) => isDeepStrictEqual({ ...event, ...ending }, event)));
    world.check(isRecorded, 'promise 1', 'a result that was given out is in history', id, ending);
  }
}
