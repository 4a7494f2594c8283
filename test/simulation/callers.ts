import { isDeepStrictEqual } from 'node:util';
import { isRefusal } from '../../runtime/client/refusals.js';
import type { Changes } from '../../runtime/stores/store.js';
import { Askers } from './askers.js';
import { badWrite, isInjected } from './faulty-store.js';
import type { SimulatedProcess } from './process.js';
import type { Simulation } from './simulation.js';
import { drawValue, notJson } from './values.js';
import { eventKeys } from './workflow-writer.js';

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

/** Only for workflows that have requests and wait by key. */
const talking = { ask: 5, askOrStart: 2, publish: 7 };

export type CallName = keyof typeof weights | keyof typeof talking;

export type Act = (process: SimulatedProcess) => Promise<unknown>;

interface Topic {
  readonly name: string;
  readonly key: string;
}

export interface Target {
  readonly id: string;
  readonly workflow: string;
}

/** Makes the client's calls, from any process, and holds each answer against the ledger. */
export class Callers {
  /** The calls of `result()` that have not been answered. */
  readonly waiting = new Set<{ process: SimulatedProcess; id: string }>();
  readonly askers: Askers;
  private count = 0;
  private interfered = 0;
  private interferedInTalk = 0;

  constructor(private readonly simulation: Simulation) {
    this.askers = new Askers(simulation);
  }

  callAtRandom(): void {
    const { world, weather } = this.simulation;
    // A run that failed in its first turn has nothing to replay, so `retry()` would rightly take it on with the edit.
    this.callSome(world.random.weighted({ ...weights, ...(weather.builds.includes('edited') && { retry: 0 }) }));
  }

  talkAtRandom(): void {
    const { random } = this.simulation.world;
    if (random.chance(0.1)) this.askAgain();
    else if (random.chance(0.15)) this.callAtRandom();
    else this.callSome(random.weighted(talking));
  }

  /** Repeats a request, whatever has become of it and of its instance. */
  askAgain(): void {
    const { repeatable } = this.askers;
    const token = this.simulation.world.random.pick([...repeatable.keys()]);
    if (token) this.attempt('ask', 'again', token, repeatable.get(token));
  }

  private callSome(name: CallName): void {
    const { world, weather, database, family } = this.simulation;
    const { random } = world;
    const apt = { retry: ['Failed'], resume: ['Suspended'], purge: ['Completed', 'Failed'] }[name];
    const rows = database.rows(({ status }) =>
      (apt ?? ['Pending', 'Running', 'Held', 'Suspended', 'Stalled']).includes(status),
    );
    const { name: workflow } = random.pick([family[weather.highest], ...family.slice(weather.highest)]);
    const isBlind = rows.length === 0 || random.chance(name === 'start' ? 0.8 : 0.15);
    const awaited = { ask: '"name":"Quote"', publish: '"key":"k' }[name];
    const eager = awaited && random.chance(0.7) && random.pick(rows.filter(({ details }) => details.includes(awaited)));
    const target = eager || (isBlind ? { workflow, id: `${workflow}-${random.between(0, 1)}` } : random.pick(rows));
    this.call(name, target);
  }

  /** At times has another process call an instance that this one is about to write, so that the two race. */
  interfere(writer: SimulatedProcess, { writes }: Changes): boolean {
    const { world, weather, family } = this.simulation;
    if (family[0].talks && this.interfereInTalk(writer)) return true;
    if (writes.length === 0 || this.interfered >= weather.races || !world.strikes(0.3)) return false;
    const { before } = world.random.pick(writes);
    if (!before) return false;
    this.interfered++;
    this.call(world.random.weighted({ ...racing, ...(family[0].talks && talking) }), before, writer);
    return true;
  }

  /** Publishes for a wait that is beginning or ending, or gives up a request that is being taken. */
  private interfereInTalk(writer: SimulatedProcess): boolean {
    const { world, ledger } = this.simulation;
    const { repeatable } = this.askers;
    const moments = writer.store.recordings.flatMap(({ workflow, runId, events }) =>
      events.flatMap((event) => {
        const { type, key, names, request } = event;
        if ((type === 'EventTaken' || type === 'EventHandled') && repeatable.has(request)) return { token: request };
        if (type !== 'Subscribed' && type !== 'Unsubscribed') return [];
        const { eventKey } = ledger.runs.get(runId)?.open.get(key) ?? event;
        return eventKey ? { workflow, wait: { name: names[0], key: eventKey } } : [];
      }),
    );
    if (moments.length === 0 || this.interferedInTalk >= 3 || !world.strikes(0.25)) return false;
    this.interferedInTalk++;
    const { token, workflow, wait } = world.random.pick(moments);
    if (token) this.attempt('ask', 'again', token, (process) => repeatable.get(token)(process, 0), writer);
    else {
      const letter = { id: `t${++this.count}`, n: 1 };
      this.attempt('publish', workflow, letter.id, this.publishing(workflow, wait, letter, false), writer);
    }
    return true;
  }

  call(name: CallName, { id, workflow }: Target, except?: SimulatedProcess): void {
    const { world, ledger } = this.simulation;
    const token = `t${++this.count}`;
    ledger.mail.raisedAfter.set(token, ledger.commits);
    const hasId = name === 'raise' || name === 'raiseOrStart' || (name in talking && world.random.chance(0.75));
    const act = this.prepare(name, { id, workflow }, token, hasId);
    const attempt = (): void => this.attempt(name, id, token, act, except);
    attempt();
    // A caller that has heard nothing yet asks again, which an id allows.
    for (let count = 0; hasId && count < (name in talking ? 2 : 1) && world.strikes(0.3); count++) {
      world.note('repeated client call', token);
      world.after(world.random.pick([0, 5, 200, 1000]), attempt);
    }
  }

  attempt(name: string, id: string, token: string, act: Act, except?: SimulatedProcess): void {
    const process = this.simulation.anyProcess(except);
    process.after(0, async () => {
      this.simulation.world.note(`client: ${name}`, process.name, id, token);
      try {
        await act(process);
      } catch (error) {
        this.refused(name, id, error);
      }
    });
  }

  private refused(name: string, id: string, error): void {
    const { world, cursed } = this.simulation;
    world.note('refusal', name, id, error.message);
    world.check(isRefusal(error) || isInjected(error), 'fault', 'a call fails only as documented', name, id, error);
    const isInnocent = name === 'raise' && id !== cursed && error.message === badWrite;
    world.check(!isInnocent, 'promise 6', "one instance's bad write never fails another's", id);
  }

  private prepare(name: CallName, target: Target, token: string, hasId: boolean): Act {
    const { world, weather, ledger, database, family } = this.simulation;
    const { random } = world;
    const { id, workflow } = target;
    const [extra, stored] = drawValue(random, weather.longText);
    const order = { token, key: random.between(0, 2), n: random.between(0, 99), rounds: random.between(0, 2), extra };
    const [event, letter] = [
      random.pick(['Ask', 'ask', 'Tell', 'Nudge', ...(family[0].talks && random.chance(0.5) ? ['Paid'] : [])]),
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
      case 'ask':
      case 'askOrStart':
        return this.askers.prepare(target, letter, name === 'ask' ? undefined : order, hasId);
      case 'publish':
        return this.publishing(workflow, this.someKey(target), letter, hasId);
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

  /** More often than not, one that the instance waits for. */
  private someKey({ id, workflow }: Target): Topic {
    const { world, database, family } = this.simulation;
    const { random } = world;
    const { waitingFor = [] } = JSON.parse(database.byId.get(id)?.row.details ?? '{}');
    const awaited = random.chance(0.7) && random.pick(waitingFor.filter(({ key }) => key));
    const { keyed } = family.find(({ name }) => name === workflow);
    return awaited || { name: random.pick(keyed), key: random.pick(eventKeys) };
  }

  /** Each attempt has a payload of its own, which shows which of them counted. */
  private publishing(workflow: string, { name, key }: Topic, letter: { id: string }, hasId: boolean): Act {
    const { world, ledger } = this.simulation;
    const { random } = world;
    const token = letter.id;
    const options = { key, eventId: hasId ? token : undefined, keep: random.pick([1, 40, 600, 5000, 600_000_000]) };
    let attempts = 0;
    return async ({ client }) => {
      const keptUntil = world.earliestTime + options.keep;
      const own = ledger.topics.add({ id: `${token}.${++attempts}`, token, workflow, name, key, keptUntil });
      ledger.topics.acknowledged(own, await client[workflow].publish(name, { ...letter, id: own.id }, options));
    };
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
