import { createClient } from '../../runtime/client/client.js';
import type { Worker, WorkerOptions } from '../../runtime/client/worker.js';
import { Host } from '../../runtime/host/host.js';
import type { Program } from '../../runtime/workflow/program.js';
import { type Build, programOf } from './builds.js';
import type { Deploy } from './deploys.js';
import { FaultyStore, isInjected } from './faulty-store.js';
import type { RecordingPlatform } from './recordings.js';
import './recordings.js';
import type { Simulation } from './simulation.js';

/** What took a worker down. It is no instance's doing unless one of these is set. */
export interface Culprit {
  readonly turnOf?: string;
  /** The turn's input, if it outlasts the worker, so that another worker will meet it too. */
  readonly lasting?: `result ${string}` | 'timer' | 'stored' | undefined;
  readonly call?: object;
}

/** A process that stands still for this long loses its lease. */
const longestSilence = 10_000;

/** An operating-system process with an engine in it. Once it has crashed, nothing that it waits for ever happens. */
export class SimulatedProcess {
  readonly store: FaultyStore;
  readonly host: Host;
  readonly client;
  readonly deploy: Deploy;
  /** That of its worker. */
  program: Program | undefined;
  /** The queue whose functions its worker is not given. */
  private readonly leftOut: string | undefined;
  isAlive = true;
  isStopping = false;
  pausedUntil = 0;
  /** How many commits there had been when its last transaction ended. It may not know of later ones. */
  knowsOf = 0;
  alarms = 0;
  /** How many activities' functions have been called, and have not returned. */
  functions = 0;
  /** The id that the store knows its worker by. */
  workerId: string | undefined;
  private worker: Worker | undefined;
  private ids = 0;

  constructor(
    private readonly simulation: Simulation,
    readonly name: string,
    /** The store notices only after some seconds that such a one has gone. */
    readonly isFar: boolean,
    readonly build: Build,
    readonly options: WorkerOptions = {},
    { deploy, leftOut }: { deploy: Deploy; leftOut?: string | undefined } = { deploy: simulation.someDeploy() },
  ) {
    this.deploy = deploy;
    this.leftOut = leftOut;
    simulation.everyProcess.push(this);
    this.store = new FaultyStore(simulation, this);
    this.host = new Host(this.store, {
      platform: this.platform(),
      limits: simulation.weather.limits,
      logger: { info() {} },
      wrapExecution: (made) => simulation.turns.wrap(this, made),
    });
    const withoutQueues = () => simulation.contracts.map(([signature]) => [{ ...signature, queue: undefined }]);
    this.client = createClient(this.host, deploy ? simulation.contracts : withoutQueues());
  }

  /** Whether its worker has every activity. */
  get isGeneral(): boolean {
    return !this.options.queues && !this.leftOut;
  }

  leaves(queue: string): boolean {
    return queue === this.leftOut || this.options.queues?.includes(queue) === false;
  }

  after(delay: number, event: () => void): () => void {
    const { world } = this.simulation;
    const ring = (): void => {
      if (!this.isAlive) return;
      if (world.now >= this.pausedUntil) event();
      else callOff = world.clock.at(this.pausedUntil, ring);
    };
    let callOff = world.after(delay, ring);
    return () => callOff();
  }

  sleep(delay: number): Promise<void> {
    return new Promise((resolve) => this.after(delay, resolve));
  }

  startWorker(): void {
    const { world, workflows, activities, ledger } = this.simulation;
    const logger = {
      debug() {},
      warn() {},
      info: ({ instanceId }, text) => this.isAlive && instanceId && ledger.logged(instanceId, text),
      error: ({ err }) => world.check(isInjected(err), 'fault', 'a worker meets only the faults put in its way', err),
    };
    this.program = programOf(this.build, workflows, this.deploy);
    this.worker = this.host.createWorker(this.program, activities.functionsOf(this), { ...this.options, logger });
    world.note(
      'worker started',
      this.name,
      this.isFar ? 'far' : 'near',
      this.build,
      this.options,
      this.deploy,
      this.leftOut,
    );
    if (!this.isGeneral) world.note('worker for some queues', this.name);
    this.worker.start().catch((error) => {
      logger.error({ err: error });
      this.crash('failed start');
    });
  }

  /** As on SIGTERM. */
  stop(grace: number): void {
    const { world, ledger } = this.simulation;
    if (this.isStopping) return;
    this.isStopping = true;
    const [began, wasCalm] = [world.now, !world.isStormy && this.simulation.isSettled];
    world.note('worker stopped', this.name, grace);
    this.after(0, async () => {
      const { faults } = this.store;
      const graceEnd = world.now + grace;
      await this.worker?.stop({ grace });
      const leases = this.holdings();
      const isOver = !this.isAlive || this.store.faults > faults;
      world.check(isOver || leases.length === 0, 'promise 7', 'stop() releases its leases', leases);
      if (!isOver) ledger.reports.stopped(this, Math.min(graceEnd, world.now));
      world.check(
        !wasCalm || world.now <= Math.max(began + grace, this.pausedUntil),
        'promise 7',
        'stop() waits no longer than its grace',
      );
      await this.host.close();
      this.end();
    });
  }

  /** The rows and the tasks that its worker has leased. */
  holdings(): object[] {
    const held: object[] = [];
    for (const { row, tasks } of this.simulation.database.byKey.values()) {
      if (row.owner === this.workerId) held.push(row);
      for (const task of tasks.values()) if (task.worker === this.workerId) held.push(task);
    }
    return held;
  }

  pauseAtRandom(): void {
    const { world } = this.simulation;
    const duration = world.random.pick([300, 5000, 12_000]);
    const isFrozen = duration > longestSilence && world.random.chance(0.7);
    world.note(isFrozen ? 'frozen' : 'event loop blocked', this.name, duration);
    this.block(duration);
    if (!isFrozen) return;
    world.after(longestSilence, () => this.setAlive(false));
    this.after(duration, () => this.setAlive(true));
  }

  /** Its lease does not depend on its event loop. */
  block(duration: number): void {
    this.pausedUntil = Math.max(this.pausedUntil, this.simulation.world.now + duration);
  }

  crash(moment: string, culprit: Culprit = {}): void {
    if (!this.isAlive) return;
    const { world, ledger } = this.simulation;
    world.note(`crash: ${moment}`, this.name);
    // A worker that had been given up already was not taken down by this.
    if (!ledger.dismissedIn.has(this.workerId)) ledger.blame.culprits.set(this.workerId, culprit);
    this.end();
  }

  private setAlive(isAlive: boolean): void {
    const { database, ledger } = this.simulation;
    for (const worker of this.store.leases) {
      database.leases[isAlive ? 'add' : 'delete'](worker);
      ledger.wasSilent.add(worker);
    }
  }

  private end(): void {
    if (!this.isAlive) return;
    const { world } = this.simulation;
    this.isAlive = false;
    this.store.disconnect();
    if (this.isFar) world.after(world.random.pick([2000, longestSilence]), () => this.setAlive(false));
    else this.setAlive(false);
    if (this.worker) this.simulation.replace(this);
  }

  private platform(): RecordingPlatform {
    const { world } = this.simulation;
    const origin = world.random.between(0, 1_000_000);
    const at = (time: number, callback: () => void): (() => void) => {
      let isSet = true;
      const clear = (): void => {
        if (isSet) this.alarms--;
        isSet = false;
      };
      this.alarms++;
      const callOff = this.after(time - origin - world.now, () => {
        clear();
        callback();
      });
      return () => {
        clear();
        callOff();
      };
    };
    return {
      clock: { now: () => origin + world.now, at },
      heapLimit: Number.POSITIVE_INFINITY,
      uuid: () => `${this.name}.${++this.ids}`,
      defer: (callback) => this.after(0, callback),
      runWithin: (millis, work) => this.simulation.turns.runWithin(millis, work),
      record: (recording) => this.store.recordings.push(recording),
    };
  }
}
