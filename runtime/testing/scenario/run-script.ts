import type { InstanceDescription } from '../../client/engine.js';
import { isRefusal } from '../../client/refusals.js';
import { InstanceNotFound } from '../../data/errors.js';
import { describeHold, findHeld } from '../held.js';
import { replayingEachTurn } from '../replaying-execution.js';
import { ScriptAsks } from './asks.js';
import type { Case, Expectation, Finding, LineOf, ScriptLine } from './case.js';
import { TestEnvironment, type TestSetup } from './environment.js';
import { compare } from './expectation.js';
import { type Attempt, mishapMessage } from './mock-activities.js';
import { compareDelivery, compareRefusal, explainRefusal, toError } from './outcomes.js';
import { show } from './show.js';
import type { TimelineEntry } from './timeline.js';

export interface RunOptions {
  /** Drops the worker's memory after every event, so that each turn begins with a replay. */
  readonly replaysEachTurn?: boolean;
  /** The idempotency key of a call that fails for good. */
  readonly failing?: string;
  /** Gives up each step that is held because of that. */
  readonly givesUp?: boolean;
  /** Called whenever the case's instance is idle. It is cancelled the first time that this gives true. */
  cancelsAt?(description: InstanceDescription): boolean;
}

/** One run of a case. */
export interface RunRecord {
  readonly findings: readonly Finding[];
  /** Whether the last finding stopped the run. */
  readonly isHalted: boolean;
  readonly entries: readonly TimelineEntry[];
  readonly attempts: readonly Attempt[];
  /** The case's instance at the end; none if it could not be started. */
  readonly description: InstanceDescription | undefined;
}

/** A case with no `stopAt` that is still going after this long never ends. */
const longestCase = 200 * 365 * 86_400_000;

export async function runScript(setup: TestSetup, scenario: Case, options: RunOptions = {}): Promise<RunRecord> {
  const wrapExecution = options.replaysEachTurn ? replayingEachTurn : undefined;
  const environment = new TestEnvironment(setup, scenario, await setup.openStore(), wrapExecution);
  environment.mocks.failing = options.failing;
  try {
    await environment.open();
    const description = environment.isHalted ? undefined : await new ScriptRunner(environment, scenario, options).run();
    const { findings, isHalted, entries, mocks } = environment;
    return { findings: [...findings], isHalted, entries: [...entries], attempts: [...mocks.attempts], description };
  } finally {
    await environment.close();
  }
}

/** Whether a step was held for the error of the call that is `failing`. */
export function isHoldByMishap(entry: TimelineEntry): entry is TimelineEntry & { event: { key: string } } {
  return entry.event.type === 'StepHeld' && entry.event.error.message.includes(mishapMessage);
}

/** Takes an environment through a case's script, instant by instant. */
class ScriptRunner {
  private id = '';
  private hasCancelled = false;
  private entriesSeen = 0;
  private readonly asks: ScriptAsks;

  constructor(
    private readonly environment: TestEnvironment,
    private readonly scenario: Case,
    private readonly options: RunOptions,
  ) {
    this.asks = new ScriptAsks(environment);
  }

  async run(): Promise<InstanceDescription | undefined> {
    const { environment, scenario } = this;
    try {
      this.id = await environment.start(scenario.workflow, scenario.input, scenario.id);
    } catch (error) {
      environment.halt({
        place: scenario.place,
        message: `${scenario.workflow} could not be started. ${explainRefusal(toError(error))}`,
      });
      return undefined;
    }
    await this.settle();

    for (const at of new Set(scenario.script.map((line) => line.at).sort((a, b) => a - b))) await this.runInstant(at);
    if (scenario.stopAt === undefined) await this.runToEnd();
    else await this.runThrough(scenario.stopAt);
    this.asks.end();
    if (scenario.expect) await this.check(scenario.expect, this.id);
    await this.checkNotHeld();
    return environment.describe(this.id);
  }

  /** A held step has failed for good, though nothing has been raised: a case must say that it means to end so. */
  private async checkNotHeld(): Promise<void> {
    const { environment, scenario } = this;
    const held = environment.isHalted ? undefined : await findHeld(environment.host, this.id);
    if (!held || scenario.expect?.status !== undefined || scenario.expect?.output !== undefined) return;
    const since = environment.entries.findLast(
      ({ instanceId, event }) => instanceId === held.id && event.type === 'StepHeld',
    );
    const isExpected = (line: ScriptLine): boolean =>
      line.kind === 'expect' &&
      line.expect.status === 'Held' &&
      (line.instance ?? this.id) === held.id &&
      line.at >= (since?.at ?? 0);
    if (scenario.script.some(isExpected)) return;
    const [subject, status] = held.id === this.id ? ['its instance', 'Held'] : [`the child ${held.id}`, 'Running'];
    const message =
      `The case ends with ${subject} held ${describeHold(held)}. ` +
      `Add a line with "action: retry", "supply" or "giveUp", or expect "status: ${status}" if this is meant.`;
    environment.findings.push({ place: scenario.place, message });
  }

  private async runInstant(at: number): Promise<void> {
    const lines = this.scenario.script.filter((line) => line.at === at);
    await this.runThrough(at - 1);
    this.environment.clock.moveTo(this.environment.startedAt + at);
    for (const line of lines) if (line.kind !== 'expect' && !this.environment.isHalted) await this.perform(line);
    await this.runThrough(at);
    for (const line of lines) if (line.kind === 'expect') await this.check(line.expect, line.instance ?? this.id);
  }

  private async runThrough(at: number): Promise<void> {
    const { clock, startedAt } = this.environment;
    while (!this.environment.isHalted && (clock.nextDue() ?? Number.POSITIVE_INFINITY) <= startedAt + at) {
      clock.fireNext();
      await this.settle();
    }
    if (!this.environment.isHalted) clock.moveTo(startedAt + at);
  }

  private async runToEnd(): Promise<void> {
    const { environment } = this;
    await this.runThrough(environment.clock.now() - environment.startedAt);
    for (let due = environment.clock.nextDue(); due !== undefined; due = environment.clock.nextDue()) {
      if (environment.isHalted || (!this.asks.areOpen && (await environment.hasEnded(this.id)))) return;
      if (due - environment.startedAt > longestCase) {
        const message = 'The case is still going after 200 years. If it is meant to go on for ever, give it "stopAt".';
        environment.halt({ place: this.scenario.place, message });
      } else await this.runThrough(due - environment.startedAt);
    }
  }

  private async settle(): Promise<void> {
    const { environment, options } = this;
    await environment.settle();
    if (options.givesUp) await this.giveUpHolds();
    if (!options.cancelsAt || this.hasCancelled || !options.cancelsAt(await environment.describe(this.id))) return;
    this.hasCancelled = true;
    await (await environment.handleOf(this.id)).cancel();
    await environment.settle();
  }

  /** Giving one up may hold a step around it, whose event this then comes to. */
  private async giveUpHolds(): Promise<void> {
    const { environment } = this;
    while (!environment.isHalted && this.entriesSeen < environment.entries.length) {
      const entry = environment.entries[this.entriesSeen++];
      if (!entry || !isHoldByMishap(entry)) continue;
      const { instanceId: id, event } = entry;
      // It may have been cancelled since.
      await environment.host.giveUp({ id, step: event.key }).catch((error) => {
        if (!isRefusal(error)) throw error;
      });
      await environment.settle();
    }
  }

  private async perform(line: Exclude<ScriptLine, { kind: 'expect' }>): Promise<void> {
    if (line.kind === 'ask') await this.asks.make(line, line.instance ?? this.id);
    else {
      const refusal = await this.call(line).then(() => undefined, toError);
      this.environment.findings.push(...compareRefusal(line, refusal));
    }
    await this.settle();
  }

  private async call(line: Exclude<ScriptLine, { kind: 'expect' | 'ask' }>): Promise<void> {
    if (line.kind === 'publish') return this.publish(line);
    if (line.kind === 'start') {
      await this.environment.start(line.workflow, line.with, line.id ?? line.instance);
      return;
    }
    if ('queue' in line) return this.environment.queues[line.kind === 'pauseQueue' ? 'pause' : 'resume'](line.queue);
    const handle = await this.environment.handleOf(line.instance ?? this.id);
    if (line.kind === 'raise') await handle.raise(line.event, line.with, { eventId: line.eventId });
    else if (line.action === 'retry') await handle.retry({ from: line.from });
    else if (line.action === 'supply') await handle.supply(line.with ?? null, { step: line.step });
    else if (line.action === 'giveUp') await handle.giveUp({ step: line.step });
    else if (line.action === 'restart') await handle.restart({ input: line.with });
    else await handle[line.action]();
  }

  private async publish(line: LineOf<'publish'>): Promise<void> {
    const { environment } = this;
    const { workflow, event, key, eventId, keep } = line;
    const { deliveredTo } = await environment.clientOf(workflow).publish(event, line.with, { key, eventId, keep });
    if (deliveredTo === null) {
      const message = `${event} is published for the key ${show(key)}, for which nothing waits`;
      environment.record({ id: this.id, workflow }, { type: 'Told', message });
    }
    environment.findings.push(...compareDelivery(line, deliveredTo));
  }

  private async check(expectation: Expectation, id: string): Promise<void> {
    const { environment } = this;
    if (environment.isHalted) return;
    try {
      environment.findings.push(...compare(expectation, await environment.observe(id)));
    } catch (error) {
      if (!(error instanceof InstanceNotFound)) throw error;
      environment.findings.push({
        place: expectation.place,
        message: `There is no instance ${JSON.stringify(id)} by then`,
      });
    }
  }
}
