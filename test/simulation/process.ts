import { createClient } from '../../runtime/client/client.js';
import type { Worker, WorkerOptions } from '../../runtime/client/worker.js';
import { Host } from '../../runtime/host/host.js';
import type { Platform } from '../../runtime/host/platform.js';
import { type Build, programOf } from './builds.js';
import { FaultyStore, isInjected } from './faulty-store.js';
import type { Simulation } from './simulation.js';

/** An operating-system process with an engine in it. Once it has crashed, nothing that it waits for ever happens. */
export class SimulatedProcess {
  readonly store: FaultyStore;
  readonly host: Host;
  readonly client;
  isAlive = true;
  isStopping = false;
  pausedUntil = 0;
  /** How many commits there had been when its last transaction ended. It may not know of later ones. */
  knowsOf = 0;
  alarms = 0;
  /** The id that the store knows its worker by. */
  workerId: string | undefined;
  private worker: Worker | undefined;
  private ids = 0;

  constructor(
    private readonly simulation: Simulation,
    readonly name: string,
    /** Processes of one machine can see whether the others are there. */
    readonly machine: string,
    readonly build: Build,
    readonly options: WorkerOptions = {},
  ) {
    this.store = new FaultyStore(simulation, this);
    this.host = new Host(this.store, { platform: this.platform(), limits: simulation.weather.limits });
    this.client = createClient(this.host, simulation.contracts);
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
      info: ({ instanceId }, text) => this.isAlive && ledger.logged(instanceId, text),
      error: ({ err }) => world.check(isInjected(err), 'fault', 'a worker meets only the faults put in its way', err),
    };
    const program = programOf(this.build, workflows);
    this.worker = this.host.createWorker(program, activities.functionsOf(this), { ...this.options, logger });
    world.note('worker started', this.name, this.machine, this.build, this.options);
    this.worker.start().catch((error) => {
      logger.error({ err: error });
      this.crash('failed start');
    });
  }

  /** As on SIGTERM. */
  stop(grace: number): void {
    const { world, database } = this.simulation;
    if (this.isStopping) return;
    this.isStopping = true;
    const [began, wasCalm] = [world.now, !world.isStormy && this.simulation.isSettled];
    world.note('worker stopped', this.name, grace);
    this.after(0, async () => {
      const { faults } = this.store;
      await this.worker?.stop({ grace });
      const leases = database.rows(({ owner }) => owner === this.workerId);
      const isOver = !this.isAlive || this.store.faults > faults;
      world.check(isOver || leases.length === 0, 'promise 7', 'stop() releases its leases', leases);
      world.check(!wasCalm || world.now <= began + grace, 'promise 7', 'stop() waits no longer than its grace');
      await this.host.close();
      this.end();
    });
  }

  pause(duration: number): void {
    const { world } = this.simulation;
    world.note('pause', this.name, duration);
    this.pausedUntil = Math.max(this.pausedUntil, world.now + duration);
  }

  crash(moment: string): void {
    if (!this.isAlive) return;
    this.simulation.world.note(`crash: ${moment}`, this.name);
    this.end();
  }

  private end(): void {
    if (!this.isAlive) return;
    this.isAlive = false;
    this.store.disconnect();
    if (this.worker) this.simulation.replace(this);
  }

  private platform(): Platform {
    const { world, processes } = this.simulation;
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
      random: () => world.random.next(),
      uuid: () => `${this.name}.${++this.ids}`,
      defer: (callback) => this.after(0, callback),
      processName: () => this.name,
      isProcessAlive: (name) => {
        const other = processes.find((candidate) => candidate.name === name);
        return other?.machine === this.machine ? other.isAlive : undefined;
      },
    };
  }
}
