import { Crontab } from '../../data/crontab.js';
import type { ScheduleDeclaration } from '../../data/declarations.js';
import type { Json } from '../../data/json.js';
import { formatTime } from '../../data/time.js';
import type { Batch, Job } from '../batch/batch.js';
import { contextOf } from '../instance/tracing.js';
import { clockTolerance } from '../steady-clock.js';

/** What the store keeps for a schedule. This shape is stored. */
interface Mark {
  /** The `cron` and the `timezone` that it was kept under. */
  readonly pattern: string;
  /** No tick up to this time is still owed. */
  readonly doneUntil: number;
  readonly lastId?: string | undefined;
  /** The last span in which ticks were passed over, as in an outage or when the clock jumped. */
  readonly gap?: readonly [from: number, to: number] | undefined;
}

/** The ticks of one workflow's `schedule`. */
export class Schedule {
  private readonly crontab: Crontab;
  private readonly pattern: string;

  constructor(
    private readonly workflow: string,
    private readonly declaration: ScheduleDeclaration,
    /** When this worker began to keep it. */
    private readonly since: number,
  ) {
    const { cron, timezone = 'UTC' } = declaration;
    this.crontab = new Crontab(cron, timezone);
    this.pattern = `${cron} ${timezone}`;
  }

  nextAfter(time: number): number | undefined {
    return this.crontab.nextAfter(time);
  }

  /** Starts an instance for the latest tick, unless a worker has done so. Reports the store's time. */
  job(report: (now: number) => void): Job {
    return {
      locks: true,
      run: async (batch) => {
        const name = `schedule ${this.workflow}`;
        const stored = batch.marks.get(name) ?? (await batch.transaction.lockMark(name));
        const { now } = batch;
        const mark = await this.catchUp(batch, stored === undefined ? undefined : JSON.parse(stored), now);
        if (mark) batch.marks.set(name, JSON.stringify(mark));
        batch.afterCommit(() => report(now));
      },
    };
  }

  private async catchUp(batch: Batch, mark: Mark | undefined, now: number): Promise<Mark | undefined> {
    const { workflow, pattern, declaration } = this;
    // A schedule that is new or has changed owes nothing for the time before it was deployed.
    const isKnown = mark?.pattern === pattern;
    const doneUntil = isKnown ? doneUntilOf(mark, now) : Math.max(mark ? doneUntilOf(mark, now) : 0, this.since);
    let gap = isKnown ? mark.gap : ([mark?.doneUntil ?? 0, doneUntil] as const);
    const latest = this.crontab.lastBetween(doneUntil, now);
    const isAsStored = isKnown && doneUntil === mark.doneUntil;
    if (latest === undefined) return isAsStored ? undefined : { pattern, doneUntil, lastId: mark?.lastId, gap };
    if ((this.crontab.nextAfter(doneUntil) ?? latest) < latest) gap = [doneUntil, latest];

    const id = `${workflow}-${formatTime(latest)}`;
    const lastId = mark?.lastId ?? id;
    await batch.load([id, lastId]);
    const last = batch.get(lastId);
    const overlaps = declaration.overlap !== 'allow' && last?.row.workflow === workflow && !last.isFinished;
    if (!overlaps && !batch.get(id)) {
      batch.create({ id, workflow, input: (declaration.input ?? null) as Json, caller: contextOf(undefined) });
    }
    return { pattern, doneUntil: latest, lastId: overlaps ? lastId : id, gap };
  }
}

/** A clock that has gone back into the gap had jumped ahead, and has been put right. Elsewhere ticks would be repeated. */
function doneUntilOf({ doneUntil, gap: [from, to] = [0, 0] }: Mark, now: number): number {
  return doneUntil > now + clockTolerance && from <= now && now < to ? now : doneUntil;
}
