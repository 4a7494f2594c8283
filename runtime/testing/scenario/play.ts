import type { InstanceDescription } from '../../client/engine.js';
import { formatDuration } from '../../data/duration.js';
import { InstanceNotFound } from '../../data/errors.js';
import type { Case, Expectation, Finding, ScriptLine } from './case.js';
import { compare } from './expectation.js';
import type { Attempt } from './stand-ins.js';
import type { Moment } from './timeline.js';
import { type Bench, World } from './world.js';

export interface PlayOptions {
  /** Drops the worker's memory after every event, so that each turn begins with a replay. */
  readonly forgetful?: boolean;
  /** The idempotency key of a call that fails for good. */
  readonly failing?: string;
  /** Called whenever the case's instance has come to rest. It is cancelled the first time that this gives true. */
  cancelsAt?(description: InstanceDescription): boolean;
}

/** One run of a case. */
export interface Performance {
  readonly findings: readonly Finding[];
  /** Whether the last finding stopped the run. */
  readonly isHalted: boolean;
  readonly moments: readonly Moment[];
  readonly attempts: readonly Attempt[];
  /** The case's instance at the end; none if it could not be started. */
  readonly description: InstanceDescription | undefined;
}

/** A case with no `stopAt` that is still going after this long never ends. */
const longestCase = 200 * 365 * 86_400_000;

export async function play(bench: Bench, scenario: Case, options: PlayOptions = {}): Promise<Performance> {
  const world = new World(bench, scenario, await bench.openStore(), options.forgetful ?? false);
  world.standIns.failing = options.failing;
  try {
    await world.open();
    const description = world.isHalted ? undefined : await new Director(world, scenario, options).run();
    const { findings, isHalted, moments, standIns } = world;
    return { findings, isHalted, moments: [...moments], attempts: [...standIns.attempts], description };
  } finally {
    await world.close();
  }
}

/** Takes a world through a case's script, instant by instant. */
class Director {
  private id = '';
  private hasCancelled = false;

  constructor(
    private readonly world: World,
    private readonly scenario: Case,
    private readonly options: PlayOptions,
  ) {}

  async run(): Promise<InstanceDescription | undefined> {
    const { world, scenario } = this;
    try {
      this.id = await world.start(scenario.workflow, scenario.input, scenario.id);
    } catch (error) {
      world.halt({ place: scenario.place, message: `${scenario.workflow} could not be started. ${explain(error)}` });
      return undefined;
    }
    await this.settle();

    for (const at of new Set(scenario.script.map((line) => line.at).sort((a, b) => a - b))) await this.playInstant(at);
    if (scenario.stopAt === undefined) await this.runToEnd();
    else await this.runThrough(scenario.stopAt);
    if (scenario.expect) await this.check(scenario.expect, this.id);
    return world.describe(this.id);
  }

  private async playInstant(at: number): Promise<void> {
    const lines = this.scenario.script.filter((line) => line.at === at);
    await this.runThrough(at - 1);
    this.world.clock.moveTo(this.world.startedAt + at);
    for (const line of lines) if (line.kind !== 'expect' && !this.world.isHalted) await this.perform(line);
    await this.runThrough(at);
    for (const line of lines) if (line.kind === 'expect') await this.check(line.expect, line.instance ?? this.id);
  }

  private async runThrough(at: number): Promise<void> {
    const { clock, startedAt } = this.world;
    while (!this.world.isHalted && (clock.nextDue() ?? Number.POSITIVE_INFINITY) <= startedAt + at) {
      clock.fireNext();
      await this.settle();
    }
    if (!this.world.isHalted) clock.moveTo(startedAt + at);
  }

  private async runToEnd(): Promise<void> {
    const { world } = this;
    await this.runThrough(world.clock.now() - world.startedAt);
    for (let due = world.clock.nextDue(); due !== undefined; due = world.clock.nextDue()) {
      if (world.isHalted || world.hasEnded(this.id)) return;
      if (due - world.startedAt > longestCase) {
        const message = 'The case is still going after 200 years. If it is meant to go on for ever, give it "stopAt".';
        world.halt({ place: this.scenario.place, message });
      } else await this.runThrough(due - world.startedAt);
    }
  }

  private async settle(): Promise<void> {
    const { world, options } = this;
    await world.settle();
    if (!options.cancelsAt || this.hasCancelled || !options.cancelsAt(await world.describe(this.id))) return;
    this.hasCancelled = true;
    await (await world.handleOf(this.id)).cancel();
    await world.settle();
  }

  private async perform(line: Exclude<ScriptLine, { kind: 'expect' }>): Promise<void> {
    const refusal = await this.call(line).then(
      () => undefined,
      (error: unknown) => (error instanceof Error ? error : new Error(String(error))),
    );
    await this.settle();
    if (refusal?.name === line.refused) return;
    const subject = `At ${formatDuration(line.at)}, the ${line.kind === 'action' ? line.action : line.kind}`;
    this.world.findings.push({
      place: line.place,
      message: `${subject} ${refusal ? 'was refused' : 'was not refused'}`,
      expected: line.refused ?? 'no refusal; write "refused: ErrorName" on the line if one is meant',
      actual: refusal ? explain(refusal) : 'no refusal',
    });
  }

  private async call(line: Exclude<ScriptLine, { kind: 'expect' }>): Promise<void> {
    if (line.kind === 'start') {
      await this.world.start(line.workflow, line.with, line.id ?? line.instance);
      return;
    }
    const handle = await this.world.handleOf(line.instance ?? this.id);
    if (line.kind === 'raise') await handle.raise(line.event, line.with, { eventId: line.eventId });
    else await handle[line.action]();
  }

  private async check(expectation: Expectation, id: string): Promise<void> {
    const { world } = this;
    if (world.isHalted) return;
    try {
      world.findings.push(...compare(expectation, await world.observe(id)));
    } catch (error) {
      if (!(error instanceof InstanceNotFound)) throw error;
      world.findings.push({ place: expectation.place, message: `There is no instance ${JSON.stringify(id)} by then` });
    }
  }
}

function explain(error: unknown): string {
  return error instanceof Error ? `${error.name}: ${error.message}` : String(error);
}
