import type { Contract } from '../../runtime/data/declarations.js';
import { isFinal } from '../../runtime/data/status.js';
import { executionOptions } from '../../runtime/host/worker/live-run.js';
import type { InstanceRow } from '../../runtime/stores/store.js';
import type { Program, Workflow } from '../../runtime/workflow/program.js';
import { Activities } from './activities.js';
import { Callers, type CallName } from './callers.js';
import { checkEmpty, IdleWatch } from './checks/queues/rest.js';
import { checkRecordsExpire } from './checks/records.js';
import { checkReplay } from './checks/replay.js';
import { checkRest, nextTurnOf, waitsForResume } from './checks/rest.js';
import { WatchedDatabase } from './database.js';
import { type Deploy, queueNames } from './deploys.js';
import { Ledger } from './ledger.js';
import { MirroredFile } from './mirrored-file.js';
import { Operator } from './operator.js';
import type { Family } from './pool.js';
import { SimulatedProcess } from './process.js';
import { Rescuers } from './rescuers.js';
import { setThresholds } from './thresholds.js';
import { Turns } from './turns.js';
import { drawWeather, type Weather } from './weather.js';
import { type Violation, World } from './world.js';

export interface Project {
  readonly program: Program;
  readonly definitions: Record<string, string>;
  readonly families: readonly Family[];
  readonly contracts: readonly Contract[];
}

export interface Options {
  /** Runs on a SQLite file, in place of the store in memory. */
  readonly sqlite?: boolean;
  readonly trace?: ((line: string) => void) | undefined;
}

export interface Report {
  readonly violation: Violation | undefined;
  readonly counts: ReadonlyMap<string, number>;
}

const { mostDecisions } = executionOptions;

const hour = 3_600_000;
const year = 365 * 24 * hour;
const longestDoubt = 30_000;

/** Far longer than the wait after a crash, or any lease, can take. */
const patience = 240_000;

export async function simulate(project: Project, seed: number, options: Options = {}): Promise<Report> {
  const world = new World(seed, options.trace);
  const database = new WatchedDatabase();
  const file = options.sqlite ? new MirroredFile(world, database) : undefined;
  const onRejection = (error: unknown): void => world.check(false, 'fault', 'no rejection goes unhandled', error);
  process.on('unhandledRejection', onRejection);
  try {
    await new Simulation(project, world, database, file).run();
    await new Promise(setImmediate);
  } catch (error) {
    world.check(false, 'fault', 'no callback throws', error);
  } finally {
    process.off('unhandledRejection', onRejection);
    await file?.remove();
  }
  return { violation: world.violation, counts: world.counts };
}

/** One seed: a storm of faults and client calls, and then a calm in which everything must come to its end. */
export class Simulation {
  readonly weather: Weather;
  readonly family: Family;
  readonly workflows: readonly Workflow[];
  readonly contracts: readonly Contract[];
  /** Those with a worker. */
  readonly processes: SimulatedProcess[] = [];
  readonly everyProcess: SimulatedProcess[] = [];
  readonly ledger: Ledger;
  readonly activities = new Activities(this);
  readonly turns = new Turns(this);
  readonly callers = new Callers(this);
  readonly operator = new Operator(this);
  readonly rescuers = new Rescuers(this);
  /** How many commits that were given up on may still happen. */
  lateCommits = 0;
  /** The id of an instance for which the store refuses every write. */
  cursed: string | undefined;
  /** Whether the pauses and slow answers of the storm are over too. */
  isSettled = false;
  /** When the last step of the clock comes. */
  private lastStep: number | undefined;
  private readonly service: SimulatedProcess;

  constructor(
    readonly project: Project,
    readonly world: World,
    readonly database: WatchedDatabase,
    readonly file: MirroredFile | undefined,
  ) {
    this.weather = drawWeather(world.random);
    setThresholds(this.weather.thresholds);
    executionOptions.mostDecisions = this.weather.thresholds.mostDecisions ?? mostDecisions;
    this.family = world.random.pick(project.families);
    const { workflows } = project.program;
    const own = this.family.map(({ name }) => workflows.find(({ signature }) => signature.name === name));
    const mayHang = this.weather.badTurn === 'hangs' || this.weather.slowTurn > 0;
    this.workflows = mayHang ? own.map((workflow) => ({ ...workflow, isBounded: false })) : own;
    this.contracts = this.family.map(({ name }) => project.contracts.find(([newest]) => newest.name === name));
    this.ledger = new Ledger(this);
    database.onCommit = (commit) => {
      try {
        this.ledger.committed(commit);
      } catch (error) {
        world.check(false, 'fault', 'the checks can read what was committed', error);
      }
    };
    this.service = new SimulatedProcess(this, 'service', false, 'first');
    world.note(
      'seed',
      { ...this.weather, longText: this.weather.longText?.length },
      ...this.family.map(({ name }) => `\n---\n${project.definitions[`${name}.yaml`]}`),
    );
  }

  get workers(): SimulatedProcess[] {
    return this.processes.filter((process) => process.isAlive && !process.isStopping);
  }

  /** Those that can run every activity. */
  get generalWorkers(): SimulatedProcess[] {
    return this.workers.filter(({ isGeneral }) => isGeneral);
  }

  /** For a process that starts now. The first is likelier at first. */
  someDeploy(): Deploy {
    const { world, weather } = this;
    const isOld = world.strikes(world.now <= 20 ? 0.8 : 0.3);
    return weather.deploys.at(isOld ? 0 : -1);
  }

  /** A worker's process, or one that has only a client. */
  anyProcess(except?: SimulatedProcess): SimulatedProcess {
    const { service, workers, world } = this;
    const process = world.random.pick([service, ...workers].filter((other) => other !== except));
    return process?.isAlive ? process : new SimulatedProcess(this, `caller${world.random.next()}`, false, 'first');
  }

  /** As a supervisor does, for a worker whose process has ended. */
  replace(ended: SimulatedProcess): void {
    const { world } = this;
    if (!world.isStormy && (ended.isStopping || this.generalWorkers.length > 0)) return;
    world.after(
      world.random.pick([0, 50, 600]),
      () => (world.isStormy || this.generalWorkers.length === 0) && this.launch(),
    );
  }

  /** Lets time pass with every event loop blocked, which costs nothing. */
  sleep(duration: number): Promise<void> {
    for (const process of this.everyProcess) process.block(duration);
    return this.world.runFor(duration);
  }

  async run(): Promise<void> {
    const { world, ledger } = this;
    await this.storm();
    await this.file?.check();
    await this.clearUp();
    if (!this.weather.hasPoison && !this.weather.badTurn) await this.handOver();
    await this.drain();
    await this.callers.askers.checkAnswered();
    if (world.random.chance(0.5)) await checkRest(this);
    if (this.family[0].holds) await this.rescue();
    await this.windUp();
    // A paused queue keeps the lanes of tasks that are gone.
    this.operator.resumeAll();
    await checkEmpty(this);
    await checkRecordsExpire(this);
    await this.file?.check();
    for (const run of ledger.runs.values()) if (!world.violation) checkReplay(this, run);
  }

  private launch(): void {
    const { world, weather, family, processes } = this;
    const { random, isStormy } = world;
    const deploy = this.someDeploy();
    const leftOut = deploy && world.strikes(0.1) ? random.pick(queueNames) : undefined;
    const options = {
      concurrency: random.pick([1, 2, 100, 100]),
      schedules: world.strikes(0.1),
      ...(world.strikes(0.05) && { retention: 300 }),
      ...(world.strikes(0.05) && { workflows: [random.pick(family).name] }),
      ...(deploy && !leftOut && world.strikes(0.1) && { queues: [random.pick(queueNames)] }),
    };
    const build = isStormy ? random.pick(weather.builds) : weather.builds.length > 1 ? 'second' : 'first';
    const process = new SimulatedProcess(this, `p${processes.length}`, world.strikes(0.3), build, options, {
      deploy,
      leftOut,
    });
    processes.push(process);
    process.startWorker();
  }

  private async storm(): Promise<void> {
    const { world, weather, callers, family } = this;
    const { random } = world;
    // Workflows are busiest at first, so that is when most things happen to them.
    const someTime = (): number => Math.floor(random.next() ** 2 * weather.storm);
    for (let count = 0; count < weather.workers; count++) world.after(random.between(0, 20), () => this.launch());
    const { name: workflow } = family[weather.highest];
    world.after(random.between(0, 20), () => callers.call('start', { workflow, id: `${workflow}-0` }));
    const { name: lowest } = family[2];
    for (let count = 0; count < weather.crowd; count++)
      world.after(someTime(), () => callers.call('start', { workflow: lowest, id: `crowd-${count}` }));
    if (weather.deploys.some(Boolean) && random.chance(0.25))
      world.after(someTime(), () => this.operator.pauseAtRandom());
    for (let count = 0; count < weather.clientCalls; count++) world.after(someTime(), () => callers.callAtRandom());
    for (let count = 0; count < (family[0].talks ? weather.talk : 0); count++)
      world.after(someTime(), () => callers.talkAtRandom());
    for (let count = 0; count < weather.mishaps; count++) world.after(someTime(), () => this.mishap());
    await world.runFor(weather.storm);
    if (family[0].holds) await this.outage();
    world.isStormy = false;
    world.note('calm');
  }

  /** The storm goes on while instances are rescued. */
  private async outage(): Promise<void> {
    const { world, rescuers } = this;
    for (let round = world.random.between(0, 5); round > 0 && !world.violation; round--) {
      if (world.random.chance(0.5)) this.wake();
      rescuers.rescueSome();
      if (world.random.chance(0.3)) world.after(world.random.pick([0, 5, 50]), () => this.mishap());
      await world.runFor(world.random.pick([100, 400]));
    }
  }

  /** Gives the instances that are running what they may be waiting for. */
  private wake(): void {
    for (const row of this.database.rows(({ status }) => status === 'Running' || status === 'Held'))
      for (const name of this.wakers()) this.callers.call(name, row);
  }

  private wakers(): CallName[] {
    return this.family[0].talks ? ['raise', this.world.random.pick(['ask', 'publish'])] : ['raise', 'raise'];
  }

  /** In the calm, until the outage is over and all that it held up has been taken on. */
  private async rescue(): Promise<void> {
    const { world, rescuers } = this;
    for (let round = world.random.between(1, 4); round > 0 && !world.violation; round--) {
      if (round === 1) rescuers.endOutage();
      this.wake();
      rescuers.rescueSome();
      await this.drain();
    }
  }

  private mishap(): void {
    const { world, workers, database } = this;
    const { random } = world;
    const victim = random.pick(workers);
    const kind = random.weighted({ crash: 3, pause: 3, stop: 2, jump: 3, curse: 1 });
    if (kind === 'crash') victim?.crash('at any moment');
    else if (kind === 'pause') victim?.pauseAtRandom();
    else if (kind === 'stop') victim?.stop(random.pick([0, 50, 3000]));
    else if (kind === 'curse') this.cursed ??= random.pick([...database.byId.keys()]);
    else {
      const step = random.pick([-year, -hour, -3000, -100, -1, 100, 5000, 20_000, hour, hour, year]);
      this.setClock(step);
      if (Math.abs(step) < hour || random.chance(0.2)) return;
      // A host follows a step once that has held for half a minute, or if it has not seen the time before it.
      if (random.chance(0.5)) this.launch();
      const isLasting = random.chance(0.3);
      const duration = random.pick([100, 2000]) + (isLasting ? longestDoubt : 0);
      if (isLasting) for (const process of this.everyProcess) process.block(longestDoubt);
      this.lastStep = Math.max(this.lastStep, world.now + duration);
      world.after(duration, () => {
        world.note('clock put right');
        this.setClock(-step);
      });
    }
  }

  private setClock(step: number): void {
    const { world } = this;
    world.note(step < 0 ? 'clock set back' : 'clock set forward', step);
    world.offset += step;
    world.leastOffset = Math.min(world.leastOffset, world.offset);
    world.mostOffset = Math.max(world.mostOffset, world.offset);
    world.hasStepped = true;
    world.hasSteppedFar ||= Math.abs(step) >= hour;
    if (Math.abs(step) > 1000) this.lastStep = Math.max(this.lastStep ?? 0, world.now);
  }

  /** Leaves only workers of the last build, which can finish everything between them. */
  private async clearUp(): Promise<void> {
    const { world, weather, everyProcess } = this;
    const mayStay = ({ build, deploy, options }: SimulatedProcess): boolean =>
      deploy === weather.deploys.at(-1) &&
      build === (weather.builds.length > 1 ? 'second' : 'first') &&
      !options.schedules &&
      !options.workflows;
    const misfits = this.workers.filter((process) => !mayStay(process));
    for (const process of misfits) process.stop(world.random.pick([0, 100]));
    if (this.generalWorkers.length === 0) this.launch();

    const isPaused = (): boolean =>
      everyProcess.some(({ isAlive, pausedUntil }) => isAlive && pausedUntil >= world.now);
    do await world.runFor(250);
    while (!world.violation && (isPaused() || this.lateCommits > 0 || this.lastStep >= world.now));
    if (this.lastStep !== undefined && world.random.chance(0.9)) await this.sleep(longestDoubt);
    this.isSettled = true;
  }

  /** Ends a busy worker beside a neighbour, which must take up its work. */
  private async handOver(): Promise<void> {
    const { world, callers, family } = this;
    const { random } = world;
    const neighbours = (): SimulatedProcess[] => this.generalWorkers.filter(({ isFar }) => !isFar);
    if (random.chance(0.08)) {
      callers.call('start', { workflow: family[2].name, id: 'late' });
      await world.runFor(5);
    }
    const busy = neighbours().find((process) => process.holdings().length > 0);
    if (!busy) return;
    if (neighbours().length === 1) this.launch();
    await world.runFor(0);
    if (random.chance(0.3)) return busy.stop(random.pick([0, 100, 3000]));
    busy.crash('beside a neighbour');
    for (let waited = 0; waited < 5000 && busy.holdings().length > 0; waited += 500) await world.runFor(500);
    const left = busy.holdings();
    world.check(left.length === 0, 'promise 7', "a crashed neighbour's work is taken up in 5 seconds", left);
  }

  /** Runs until every instance has ended or waits for a caller. It sleeps until a timer that is far off. */
  private async drain(): Promise<void> {
    const { world, database } = this;
    const idle = new IdleWatch(this);
    for (let deadline = world.now + patience; !world.violation; ) {
      const kills = world.counts.get('crash: by an activity');
      await world.runFor(250);
      idle.look();
      // After each, the call may wait a minute for one that hangs. Their number has a check of its own.
      if (world.counts.get('crash: by an activity') !== kills) deadline = Math.max(deadline, world.now + patience);
      const rows = database.rows(() => true);
      const next = Math.min(...rows.map((row) => nextTurnOf(this, row)));
      if (next === Number.POSITIVE_INFINITY) return;
      const wait = Math.ceil(next - world.storeTime);
      // A worker that started meanwhile would be awake for all that time.
      if (wait > 2000 && this.generalWorkers.length > 0) {
        deadline += wait;
        await this.sleep(wait);
      }
      if (world.now < deadline) continue;
      const stuck = rows.filter((row) => nextTurnOf(this, row) <= world.storeTime);
      const rule = stuck.some(({ status }) => status === 'Stalled') ? 'promise 5' : 'progress';
      world.check(false, rule, 'all work that is due gets done', ...stuck);
    }
  }

  /** Gives the instances that are left what they may be waiting for, and at last cancels them. */
  private async windUp(): Promise<void> {
    const { world, weather, database, callers } = this;
    const unfinished = (): InstanceRow[] => database.rows(({ status }) => !isFinal(status));
    for (let round = 0; round < 40 && !world.violation; round++) {
      const mayRetry = round < 2 && !weather.builds.includes('edited') && world.random.chance(0.7);
      const failed = database.rows((row) => mayRetry && row.status === 'Failed');
      const rows = [...unfinished(), ...failed];
      if (round > 0) this.operator.resumeAll();
      if (rows.length === 0) break;
      for (const row of rows) {
        const wakers = this.wakers();
        const usual: CallName[] = round < 2 ? wakers : ['cancel'];
        if (waitsForResume(row)) callers.call('resume', row);
        // No cancel reaches a step that is held in an undo.
        if (round > 2 && row.status === 'Held') this.rescuers.call('giveUp', row);
        for (const name of { Suspended: ['resume'], Failed: ['retry'] }[row.status] ?? usual) callers.call(name, row);
      }
      if (world.random.chance(0.3)) callers.askAgain();
      await this.drain();
    }
    world.check(unfinished().length === 0, 'progress', 'cancel() ends an instance', ...unfinished());
    await callers.askers.checkAnswered();

    const unanswered = (): string[] => [...callers.waiting].flatMap(({ process, id }) => (process.isAlive ? id : []));
    if (unanswered().length > 0) await world.runFor(1100);
    world.check(unanswered().length === 0, 'progress', 'result() answers once the instance has ended', unanswered());
  }
}
