import { isDeepStrictEqual } from 'node:util';
import type { ActivityContext } from '../../runtime/client/worker.js';
import { checkStart } from './checks/queues/limits.js';
import type { Running } from './checks/queues/queue-record.js';
import type { Reporter } from './checks/reports.js';
import type { Commit } from './database.js';
import { queueOfActivity } from './deploys.js';
import type { SimulatedProcess } from './process.js';
import type { Attempt } from './run-record.js';
import type { Simulation } from './simulation.js';
import { drawValue, notJson } from './values.js';

/** One call of an activity's function. */
interface Call {
  readonly process: SimulatedProcess;
  readonly worker: string;
  readonly runId: string;
  readonly key: string;
  readonly attempt: number;
  /** The last commit that its process knew of. */
  readonly after: number;
  /** The output or the name of the error that history should get. */
  expected?: unknown;
  /** If its activity has `progress`. */
  reporter?: Reporter;
}

const mostCrashes = 10;
const names = ['work', 'patient', 'paging', ...Object.keys(queueOfActivity)];

/** The outside world: it answers each call as the seed has it, and checks that the call was due. */
export class Activities {
  private readonly calls: Call[] = [];
  /** The call that takes its process down whenever it runs. */
  private poison: Call | undefined;
  private kills = 0;
  /** Those from the tenth on that took other work down too. */
  private sharedKills = 0;

  constructor(private readonly simulation: Simulation) {}

  functionsOf(process: SimulatedProcess) {
    const work = (input, context: ActivityContext) => process.isAlive && this.run(process, input, context);
    const given = names.filter((name) => !(name in queueOfActivity && process.leaves(queueOfActivity[name])));
    return Object.fromEntries(given.map((name) => [name, work]));
  }

  /** For the result of a call, as a commit first makes it durable. */
  checkAnswer({ process, worker }: Commit, runId: string, answer): void {
    const { world, ledger } = this.simulation;
    const calls = this.calls.filter((call) => isSameAttempt(call, { runId, ...answer }));
    const own = calls.filter((call) => call.worker === worker);
    if (answer.error?.cause?.name === 'TimeoutError') {
      world.check(own.length > 0, 'promise 3', 'a timeout follows a call', answer);
      const { reporter } = own.at(-1) ?? {};
      if (reporter) ledger.reports.failed(reporter);
      if (!answer.error.message.includes('silenceTimeout')) return;
      world.note('silent activity');
      const { silenceTimeout } = ledger.runs.get(runId).attemptOf(answer).scheduled;
      const wasSilent = reporter?.endedAt - reporter?.heardAt >= silenceTimeout;
      world.check(wasSilent, 'reports', 'each report puts off the silenceTimeout', answer);
      return;
    }
    const isGiven = ({ expected }: Call): boolean => isDeepStrictEqual(expected, answer.output ?? answer.error.name);
    world.check(
      calls.some(isGiven),
      'promise 6',
      'history gets what the activity gave, as JSON',
      answer,
      calls.map(({ expected }) => expected),
    );
    world.check(own.some(isGiven), 'promise 3', 'a worker commits the results of its own calls', process.name, answer);
    const { reporter } = own.findLast(isGiven) ?? {};
    if (answer.error && reporter) ledger.reports.failed(reporter);
  }

  private async run(process: SimulatedProcess, input, context: ActivityContext): Promise<unknown> {
    const { world } = this.simulation;
    const isWithin = ++process.functions <= process.options.concurrency;
    world.check(isWithin, 'isolation', 'no more functions run than concurrency allows', process.name);
    let leaveQueue: (() => void) | undefined;
    const [call, attempt] = this.admit(process, input, context) ?? [];
    try {
      if (!call) return undefined;
      const mayRun = !attempt || attempt.ticket || !(process.deploy && attempt.scheduled.activity in queueOfActivity);
      world.check(mayRun, 'limits', 'a call from before its queue waits in that too', attempt?.scheduled);
      if (attempt?.ticket) leaveQueue = this.enterQueue(call, attempt, context.signal);
      return await this.answer(call, context);
    } finally {
      process.functions--;
      leaveQueue?.();
      if (call?.reporter) call.reporter.endedAt ??= world.now;
    }
  }

  /** Gives what to do as the function returns. */
  private enterQueue({ process, worker }: Call, { ticket }: Attempt, signal: AbortSignal): () => void {
    const { world, ledger, database } = this.simulation;
    const queue = ledger.queues.named(ticket.task.place.queue);
    const running: Running = { ticket, worker, process };
    signal.addEventListener('abort', () => {
      running.abortedAt = world.now;
    });
    queue.running.add(running);
    // One that stood still just after its commit cannot know that it was dismissed.
    if (database.workers.has(worker)) checkStart(this.simulation, queue, ticket, ticket.settings);
    return () => queue.running.delete(running);
  }

  private report(call: Call, context: ActivityContext, value: object): void {
    const { world, ledger } = this.simulation;
    if (!call.reporter || !world.random.chance(0.7)) return;
    world.note('progress reported', call.key, value);
    ledger.reports.reported(call.reporter, value);
    context.report(value);
  }

  private async answer(call: Call, context: ActivityContext): Promise<unknown> {
    const { process } = call;
    const { world, weather, ledger } = this.simulation;
    const { random } = world;
    const number = this.calls.push(call);
    if (!this.poison && weather.hasPoison && world.strikes(0.3)) this.poison = call;
    if (this.poison && isSameAttempt(call, this.poison)) return this.kill(process);

    const isSlow = world.strikes(weather.slowActivity);
    if (isSlow) world.note('slow activity');
    // It outlasts its silenceTimeout, and the time between two writes, by reporting often.
    const isLong = context.report && random.chance(0.05);
    const delay = isLong ? 1800 : random.pick(isSlow ? [160, 500, 2000, 6000] : [0, 0, 1, 10, 40, 100]);
    const pages = isLong ? 20 : context.report ? 2 : 1;
    for (let page = 0; page < pages; page++) {
      this.report(call, context, { call: number, page });
      if (delay > 0) await process.sleep(Math.ceil(delay / pages));
      if (call.reporter) ledger.reports.woke(call.reporter);
    }
    this.report(call, context, { call: number, page: pages });
    if (this.hangs(call)) return new Promise(() => {});
    const luck = random.chance(weather.failedActivity) ? random.weighted({ throw: 4, decline: 2, garble: 1 }) : 'well';
    const fate = this.simulation.rescuers.isDown(ledger.runs.get(call.runId).outline, context.step) ? 'throw' : luck;
    const [extra, stored] = drawValue(random, weather.longText);
    const output = { call: number, n: random.between(0, 99) };
    const errors = { throw: 'ActivityFailed', decline: 'Declined', garble: 'InvalidData' };
    const hasTimedOut = context.signal.reason?.name === 'TimeoutError';
    call.expected = hasTimedOut ? 'nothing' : (errors[fate] ?? { ...output, extra: stored });
    // Not an `Error`, whose stack would put this machine's paths in history.
    if (fate === 'throw') throw { name: 'Outage', message: 'Down\u0000' };
    if (fate === 'decline') throw { name: 'Declined', data: { n: output.n } };
    return { ...output, extra: fate === 'garble' ? random.pick(notJson) : extra, undeclared: true };
  }

  /** Only a cancelled call may hang, since nothing else would end it, and only where others are left a slot. */
  private hangs({ process, runId, key }: Call): boolean {
    const { world, ledger } = this.simulation;
    const { open, hung } = ledger.runs.get(runId);
    if (!open.has(`${key}:grace`) || process.options.concurrency < 100 || !world.random.chance(0.5)) return false;
    world.note('hung activity');
    hung.add(open.get(key));
    return true;
  }

  private admit(process: SimulatedProcess, input, context: ActivityContext): [Call, Attempt] | undefined {
    const { world, ledger } = this.simulation;
    const { instanceId, step, attempt, idempotencyKey } = context;
    const { run, key } = ledger.calls.get(idempotencyKey) ?? {};
    world.note('activity called', process.name, instanceId, key ?? step, attempt);
    world.check(run?.id === instanceId, 'promise 3', 'a call is durable, under its key, before it starts', step);
    if (!run) return undefined;

    const subject = [process.name, instanceId, key, attempt];
    const due = run.attempts
      .get(key)
      .filter((one) => one.scheduled.attempt === attempt && one.commit <= process.knowsOf);
    const hasInput = due.some(({ scheduled }) => isDeepStrictEqual(scheduled.input, input));
    world.check(hasInput, 'promise 2', 'a call gets its recorded input and attempt', ...subject, input);
    // A process that was paused just after its commit cannot know what others have done since.
    const isOpen = due.some(({ answeredIn }) => !(answeredIn <= process.knowsOf));
    world.check(isOpen, 'promise 2', 'an activity whose result is in history never runs again', ...subject);

    const worker = process.workerId;
    const isLeased = due.some(({ leasedIn, isStored }) => !isStored || leasedIn.get(worker) <= process.knowsOf);
    world.check(isLeased, 'tasks', 'a worker runs only a task that it was given', ...subject);

    const call: Call = { process, worker, runId: run.runId, key, attempt, after: process.knowsOf };
    const same = [...this.calls.filter((other) => isSameAttempt(other, call)), call];
    const undisturbed = same.filter((one) => !(ledger.dismissedIn.get(one.worker) >= one.after));
    const scheduled = run.attempts.get(key).filter((one) => one.scheduled.attempt === attempt).length;
    world.check(
      undisturbed.length <= scheduled,
      'promise 2',
      'a call runs again only once its worker is gone',
      ...subject,
    );
    if (same.length > scheduled) world.note('activity repeated');
    const own = due.findLast(({ leasedIn }) => leasedIn.has(worker)) ?? due.at(-1);
    world.check(!own?.isWithdrawn, 'undo', 'a call that was withdrawn never starts', ...subject);
    if (own) own.wasCalled = true;
    if (own && context.report) call.reporter = ledger.reports.begin(process, run.runId, own, context);
    return [call, own];
  }

  private kill(process: SimulatedProcess): Promise<never> {
    const { world, ledger } = this.simulation;
    const { runId, key } = this.poison;
    const run = ledger.runs.get(runId);
    const allowed = mostCrashes * run.attempts.get(key).length;
    // A crash beside other work proves nothing. The host drains its worker first, so that is seldom.
    const isAlone = process.holdings().filter((held) => held.runId !== runId).length <= 1;
    if (++this.kills >= allowed && !isAlone && this.sharedKills < mostCrashes) this.sharedKills++;
    const claim = 'an activity takes its worker down ten times at most, or until it does so alone';
    world.check(this.kills <= allowed + this.sharedKills, 'promise 2', claim, runId, key);
    process.crash('by an activity', { call: run.attemptOf(this.poison) });
    return new Promise(() => {});
  }
}

function isSameAttempt(one: Call, other: Pick<Call, 'runId' | 'key' | 'attempt'>): boolean {
  return one.runId === other.runId && one.key === other.key && one.attempt === other.attempt;
}
