import type { WorkerSettings } from '../activities/worker-settings.js';
import type { Logger } from '../client/worker.js';
import type { LogLine } from '../core/journal.js';
import type { Signature } from '../data/declarations.js';
import { isError } from '../data/realm.js';
import type { InstanceRow } from '../stores/store.js';
import { DatabaseLost } from '../stores/store-error.js';
import type { Workflow } from '../workflow/program.js';
import { unsavedDefinitions } from './definitions.js';
import type { Details } from './details.js';
import type { Environment } from './environment.js';
import type { Instance } from './instance.js';
import { Lookout } from './lookout.js';
import { RunCache } from './run-cache.js';
import type { Schedule } from './schedules.js';
import { Session } from './session.js';
import type { Tick } from './tick.js';
import type { Ticker } from './ticker.js';
import { Upkeep } from './upkeep.js';
import { WorkerActivities } from './worker-activities.js';

/** The same fault is logged once in this many milliseconds. */
const quietTime = 10_000;

/** A worker from its start to its stop. One that starts again is another, with another id. */
export class LocalWorker {
  readonly id: string;
  readonly logger: Logger;
  /** The names of the workflows that it runs. */
  readonly workflows: readonly string[];
  readonly activities: WorkerActivities;
  readonly cache: RunCache;
  readonly lookout: Lookout;
  readonly upkeep: Upkeep;
  mustRenew = false;
  private readonly versions = new Map<string, Workflow[]>();
  private lastFault: { readonly message: string; readonly at: number } | undefined;
  private hasLostDatabase = false;
  private onDrained: (() => void) | undefined;

  constructor(
    private readonly environment: Environment,
    private readonly ticker: Ticker,
    private readonly settings: WorkerSettings,
  ) {
    const { functions, logger, concurrency } = settings;
    this.id = environment.platform.uuid();
    this.logger = logger;
    for (const workflow of settings.workflows) {
      const { name } = workflow.signature;
      this.versions.set(name, [...this.versionsOf(name), workflow]);
    }
    this.workflows = [...this.versions.keys()];
    const calling = { functions, logger, limits: environment.limits, clock: environment.alarms };
    this.activities = new WorkerActivities(this.id, concurrency, environment, calling, (id) => ticker.visit(id));
    this.cache = new RunCache((id) => this.activities.pool.holdings.has(id));
    this.lookout = new Lookout(environment, this, () => ticker.wake());
    this.upkeep = new Upkeep(environment, ticker, this, settings.retention);
  }

  get isStopping(): boolean {
    return !this.activities.takesMore;
  }

  runs(workflow: string): boolean {
    return this.versions.has(workflow);
  }

  /** Whether it may take up an instance that no worker owns. */
  mayTry(row: InstanceRow, details: Details): boolean {
    if (this.environment.scope?.has(row, details) === false) return false;
    return !this.isStopping && this.runs(row.workflow) && !details.stalledFor?.includes(this.id);
  }

  versionsOf(workflow: string): readonly Workflow[] {
    return this.versions.get(workflow) ?? [];
  }

  /** Of any workflow in its build, whether or not it runs it. */
  signaturesOf(workflow: string): Signature[] {
    const versions = this.versions.get(workflow) ?? this.settings.program.workflows;
    return versions.map(({ signature }) => signature).filter(({ name }) => name === workflow);
  }

  sessionOf(tick: Tick, instance: Instance): Session {
    return new Session(tick, instance, this);
  }

  /** Its first write shows at once whether the store can be written to, and saves its definitions before any run. */
  async start(schedulesSince: (now: number) => Schedule[]): Promise<void> {
    const { environment, id } = this;
    const process = environment.platform.processName();
    const unsaved = await unsavedDefinitions(environment.store, this.settings.workflows);
    let now = 0;
    await this.ticker.submit({
      async run(tick) {
        tick.renew.push({ id, process });
        for (const definition of unsaved) tick.definitions.push(definition);
        now = tick.now;
      },
    });
    const schedules = schedulesSince(now);
    environment.workers.add(this);
    await this.upkeep.start(schedules);
  }

  async stop(grace: number): Promise<void> {
    const { environment, activities, id } = this;
    const { clock } = environment.platform;
    activities.takesMore = false;
    this.lookout.stop();
    for (const held of activities.pool.holdings.keys()) this.ticker.visit(held);
    await new Promise<void>((resolve) => {
      const callOff = clock.at(clock.now() + grace, resolve);
      this.onDrained = () => {
        callOff();
        resolve();
      };
      this.ticker.wake();
    });

    // What has finished by now is recorded in the same transaction. If that fails, the lease runs out instead.
    for (const held of activities.pool.holdings.keys()) this.ticker.visit(held);
    await this.ticker.submit({ run: async (tick) => void tick.dismiss.push(id) }).catch((error) => this.report(error));
    await this.ticker.between(() => {
      environment.workers.delete(this);
      this.lookout.stop();
      activities.close();
    });
    await this.upkeep.stop();
    for (const other of environment.workers) other.lookout.lookAgain();
  }

  /** Called between ticks. */
  checkDrained(): void {
    const { pool } = this.activities;
    // No result can be recorded in a database that is lost.
    if ((this.hasLostDatabase ? pool.running : pool.slots.size) === 0) this.onDrained?.();
  }

  writeLogs({ id, workflow }: InstanceRow, lines: readonly LogLine[]): void {
    for (const { step, message } of lines) {
      for (const observer of this.environment.observers) observer.log?.({ id, workflow }, message);
      this.logger.info({ workflow, instanceId: id, step }, message);
    }
  }

  /** Logs a fault that no caller is there to hear of. The work is tried again. */
  report(error: unknown): void {
    const message = isError(error) ? error.message : String(error);
    const at = this.environment.platform.clock.now();
    if (this.lastFault?.message === message && at - this.lastFault.at < quietTime) return;
    this.lastFault = { message, at };
    this.hasLostDatabase ||= error instanceof DatabaseLost;
    try {
      if (error instanceof DatabaseLost) error.logTo(this.logger);
      else this.logger.error({ err: error }, 'The worker met a fault, and will try again');
    } catch {
      // A logger that throws must not stop the worker, and there is nowhere left to say so.
    }
  }
}
