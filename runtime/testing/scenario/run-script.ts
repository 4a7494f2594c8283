import type { InstanceDescription } from '../../client/engine.js';
import { InstanceNotFound } from '../../data/errors.js';
import { replayingEachTurn } from '../replaying-execution.js';
import { ScriptAsks } from './asks.js';
import type { Case, Expectation, Finding, LineOf, ScriptLine } from './case.js';
import { TestEnvironment, type TestSetup } from './environment.js';
import { compare } from './expectation.js';
import type { Attempt } from './mock-activities.js';
import { compareDelivery, compareRefusal, explainRefusal, toError } from './outcomes.js';
import { show } from './show.js';
import type { TimelineEntry } from './timeline.js';

export interface RunOptions {
  /** Drops the worker's memory after every event, so that each turn begins with a replay. */
  readonly replaysEachTurn?: boolean;
  /** The idempotency key of a call that fails for good. */
  readonly failing?: string;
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

/** Takes an environment through a case's script, instant by instant. */
class ScriptRunner {
  private id = '';
  private hasCancelled = false;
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
    return environment.describe(this.id);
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
    if (!options.cancelsAt || this.hasCancelled || !options.cancelsAt(await environment.describe(this.id))) return;
    this.hasCancelled = true;
    await (await environment.handleOf(this.id)).cancel();
    await environment.settle();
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
