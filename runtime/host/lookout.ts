import type { Claim, InstanceRow } from '../stores/store.js';
import type { Environment } from './environment.js';
import type { LocalWorker } from './local-worker.js';
import type { Tick } from './tick.js';

/** Rows taken in one tick, which bounds its memory however many timers are due. */
const claimBatch = 250;

/** After a claim that got nothing, as when another transaction has the rows, in milliseconds. */
const pauseAfterNothing = 25;

/** Finds a worker's work in the store, with one alarm for all the timers there. */
export class Lookout {
  mustLook = true;
  private isDue = false;
  private isPaused = false;
  /** Whether the last claim left rows behind. */
  private isBehind = false;
  private claims = 0;
  private alarm: { readonly time: number; readonly callOff: () => void } | undefined;
  private endPause: (() => void) | undefined;

  constructor(
    private readonly environment: Environment,
    private readonly worker: LocalWorker,
    private readonly wake: () => void,
  ) {}

  get wantsToClaim(): boolean {
    const { activities, isStopping } = this.worker;
    return !isStopping && !this.isPaused && (this.isDue || (activities.othersWait && activities.room > 0));
  }

  lookAgain(): void {
    this.mustLook = true;
    this.wake();
  }

  async look(): Promise<void> {
    const { worker, environment } = this;
    this.mustLook = false;
    const outlook = await (environment.scope ?? environment.store).outlook({
      worker: worker.id,
      workflows: worker.workflows,
    });
    worker.activities.othersWait = outlook.ready;
    this.isDue = false;
    this.clearAlarm();
    if (outlook.wakeAt !== null) this.expect(outlook.wakeAt, environment.virtual?.clock.now() ?? outlook.now);
  }

  async claim(tick: Tick): Promise<void> {
    const { activities, id: worker, workflows } = this.worker;
    const dueBy = this.environment.virtual?.clock.now();
    const due = this.isDue ? claimBatch : 0;
    const ready = activities.othersWait ? Math.min(activities.room, claimBatch) : 0;

    // In a backlog each workflow in turn goes first, so that 100,000 instances of one do not hold up another.
    const favoured = this.isBehind && workflows.length > 1 ? workflows[this.claims++ % workflows.length] : undefined;
    const share = { worker, dueBy, due: Math.ceil(due / 2), ready: Math.ceil(ready / 2) };
    const first = favoured === undefined ? [] : await this.claimRows(tick, { workflows: [favoured], ...share });
    const left = Math.max(ready - countReady(first), 0);
    const oldest = await this.claimRows(tick, { worker, workflows, dueBy, due, ready: left });

    const instances = tick.adopt([...first, ...oldest]).filter(({ id }) => tick.mayRun(id));
    for (const instance of instances) tick.awake.add(instance);
    if (instances.length === 0) this.pause();
    if (countReady(oldest) < left) activities.othersWait = false;
    this.isBehind = activities.othersWait || oldest.length >= claimBatch;
    this.mustLook = true;
  }

  /** Hears of a row that this engine has just committed, which spares it a look. */
  notice(row: InstanceRow, now: number): void {
    const { worker } = this;
    this.environment.scope?.see(row.id, row);
    if ((row.wakeAt === null && row.readyAt === null) || (row.owner ?? worker.id) !== worker.id) return;
    if (!worker.runs(row.workflow)) return;
    if (row.readyAt !== null) worker.activities.othersWait = true;
    if (row.wakeAt !== null) this.expect(row.wakeAt, now);
  }

  stop(): void {
    this.clearAlarm();
    this.endPause?.();
  }

  private claimRows(tick: Tick, claim: Claim): Promise<InstanceRow[]> {
    return this.environment.scope?.claim(tick, claim) ?? tick.transaction.claim(claim);
  }

  /** `now` is by the same clock as `wakeAt`, which on a database server is not this machine's. */
  private expect(wakeAt: number, now: number): void {
    const { alarms } = this.environment;
    if (wakeAt <= now) this.isDue = true;
    else if (!this.worker.isStopping && wakeAt < (this.alarm?.time ?? Number.POSITIVE_INFINITY)) {
      this.clearAlarm();
      this.alarm = { time: wakeAt, callOff: alarms.at(alarms.now() + wakeAt - now, () => this.lookAgain()) };
    }
  }

  private clearAlarm(): void {
    this.alarm?.callOff();
    this.alarm = undefined;
  }

  private pause(): void {
    if (this.environment.virtual && !this.isDue) return;
    const { clock } = this.environment.platform;
    this.isPaused = true;
    this.endPause = clock.at(clock.now() + pauseAfterNothing, () => {
      this.isPaused = false;
      this.lookAgain();
    });
  }
}

function countReady(rows: readonly InstanceRow[]): number {
  return rows.filter((row) => row.readyAt !== null).length;
}
