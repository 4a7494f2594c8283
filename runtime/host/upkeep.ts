import type { ListPosition } from '../stores/store.js';
import type { Details } from './details.js';
import type { Environment } from './environment.js';
import { hasLapsed, takeOverJob } from './leases.js';
import type { LocalWorker } from './local-worker.js';
import { retentionJob } from './retention.js';
import { readRows } from './row-pages.js';
import type { Schedule } from './schedules.js';
import type { Ticker } from './ticker.js';

const interval = 1000;
const stalledPage = 200;
const purgeBatch = 200;

/** What a worker does by the clock: its heartbeat, other workers' leases, stalled instances, schedules and retention. */
export class Upkeep {
  private isStopped = false;
  private readonly alarms = new Map<object, () => void>();
  /** The chores that are under way. One that takes long delays no other. */
  private readonly busy = new Map<string, Promise<void>>();
  private stalledAfter: ListPosition | undefined;

  constructor(
    private readonly environment: Environment,
    private readonly ticker: Ticker,
    private readonly worker: LocalWorker,
    private readonly retention: number | undefined,
  ) {}

  async start(schedules: readonly Schedule[]): Promise<void> {
    await Promise.all([this.takeOver(), ...schedules.map((schedule) => this.keep(schedule))]);
    this.beat();
    await this.busy.get('stalled');
  }

  /** Resolves once the chores that were under way are over. */
  async stop(): Promise<void> {
    this.isStopped = true;
    for (const callOff of this.alarms.values()) callOff();
    await Promise.all(this.busy.values());
  }

  /** Does each chore that is not under way, and resolves when all are done. */
  async sweep(): Promise<void> {
    this.worker.cache.trim(this.environment.platform.clock.now());
    this.chore('leases', () => this.takeOver());
    this.chore('holdings', () => this.checkHoldings());
    this.chore('stalled', () => this.retryStalled());
    this.chore('retention', () => this.purgeExpired());
    await Promise.all(this.busy.values());
  }

  private beat(): void {
    if (this.isStopped) return;
    const { clock } = this.environment.platform;
    this.alarms.set(
      this,
      clock.at(clock.now() + interval, () => this.beat()),
    );
    this.worker.mustRenew ||= this.worker.activities.pool.holdings.size > 0;
    this.worker.lookout.lookAgain();
    void this.sweep();
  }

  private chore(name: string, work: () => Promise<void>): void {
    if (this.busy.has(name) || this.worker.isStopping) return;
    const done = work().catch((error) => this.worker.report(error));
    this.busy.set(
      name,
      done.then(() => void this.busy.delete(name)),
    );
  }

  private async takeOver(): Promise<void> {
    const { now, workers } = await this.environment.store.workers();
    const lapsed = workers.filter((worker) => hasLapsed(this.environment, worker, now));
    if (lapsed.length === 0) return;
    await Promise.all(lapsed.map(({ id }) => this.ticker.submit(takeOverJob(id))));
    for (const worker of this.environment.workers) worker.lookout.lookAgain();
  }

  /** Finds the instances that another process has terminated or taken over, so that their activities are aborted. */
  private async checkHoldings(): Promise<void> {
    const owned = new Set(await this.environment.store.owned(this.worker.id));
    for (const id of this.worker.activities.pool.holdings.keys()) if (!owned.delete(id)) this.ticker.visit(id);
    for (const id of owned) this.ticker.visit(id);
  }

  /** Reads one page a beat, and more for as long as they hold instances that this worker's code has not tried. */
  private async retryStalled(): Promise<void> {
    const { worker } = this;
    for (let more = true; more && !worker.isStopping; ) {
      const { rows, next } = await readRows(
        this.environment.store,
        { status: ['Stalled'] },
        this.stalledAfter,
        stalledPage,
      );
      this.stalledAfter = next;
      const untried = rows.filter((row) => worker.mayTry(row, JSON.parse(row.details) as Details));
      for (const { id } of untried) this.ticker.visit(id);
      more = untried.length > 0 && this.stalledAfter !== undefined;
      if (more) await this.ticker.submit({ run: async () => {} });
    }
  }

  private async purgeExpired(): Promise<void> {
    const { retention, worker } = this;
    if (retention === undefined) return;
    let hasMore = true;
    let batch = purgeBatch;
    while (hasMore && !worker.isStopping) {
      const job = retentionJob(worker.workflows, retention, batch, (more) => {
        hasMore = more;
      });
      await this.ticker.submit(job).catch((error) => {
        // A full disk may have room for a smaller batch.
        if (batch === 1 || error.failure !== 'refused') throw error;
        batch = Math.ceil(batch / 2);
        hasMore = true;
      });
    }
  }

  private async keep(schedule: Schedule): Promise<void> {
    const { alarms } = this.environment;
    const ringIn = (delay: number): void => {
      if (this.isStopped) return;
      const ring = (): void => void (this.worker.isStopping || this.keep(schedule));
      this.alarms.set(schedule, alarms.at(alarms.now() + delay, ring));
    };
    const setAlarm = (now: number): void => {
      const next = schedule.nextAfter(now);
      // A machine that sleeps or has its clock set does not move a timer, so a long wait is made in parts.
      if (next !== undefined) ringIn(this.environment.virtual ? next - now : Math.min(next - now, 60_000));
    };
    await this.ticker.submit(schedule.job(setAlarm)).catch((error) => {
      this.worker.report(error);
      ringIn(interval);
    });
  }
}
