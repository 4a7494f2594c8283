import { isDeepStrictEqual } from 'node:util';
import { isFinal } from '../../../runtime/data/status.js';
import type { Commit } from '../database.js';
import type { SimulatedProcess } from '../process.js';
import type { Attempt } from '../run-record.js';
import type { Simulation } from '../simulation.js';

/** A second between two writes, and time for a slow store. */
const longestUnstored = 1500;

/** One run of a function that may report. */
export interface Reporter {
  readonly process: SimulatedProcess;
  readonly worker: string;
  readonly runId: string;
  readonly attempt: Attempt;
  /** When it last reported, or else began. */
  heardAt: number;
  /** When it returned or was told to stop. */
  endedAt?: number;
  /** What it reported until then. */
  readonly reports: { readonly value: unknown; readonly at: number }[];
}

/** What the attempts of one call have reported. */
interface Log {
  readonly values: unknown[];
  /** Those that the holder of a task's lease has committed. */
  readonly stored: { readonly value: unknown; readonly commit: number }[];
}

/** Progress goes from one attempt of a call to the next, and is gone with the call. */
export class Reports {
  /** By run and key. */
  private readonly logs = new Map<string, Log>();
  private readonly reporters: Reporter[] = [];

  constructor(private readonly simulation: Simulation) {}

  /** For a function as it is called. */
  begin(process: SimulatedProcess, runId: string, attempt: Attempt, { progress, signal }): Reporter {
    const { world } = this.simulation;
    const worker = process.workerId;
    const reporter: Reporter = { process, worker, runId, attempt, heardAt: world.now, reports: [] };
    this.reporters.push(reporter);
    const end = (): void => {
      reporter.endedAt ??= world.now;
    };
    if (signal.aborted) end();
    signal.addEventListener('abort', end);

    const { values, stored } = this.logOf(reporter);
    const evidence = [runId, attempt.scheduled.key, progress, values, stored];
    if (progress !== undefined) world.note(attempt.crashes ? 'progress handed on after a crash' : 'progress handed on');
    const isKnown = progress === undefined || values.some((value) => isDeepStrictEqual(value, progress));
    world.check(isKnown, 'reports', 'an attempt is given what one before it reported in time', ...evidence);
    // Or else its task is gone by now, and the report may be too.
    if (this.taskOf(reporter)?.worker !== worker) return reporter;
    const last = stored.findLastIndex(({ commit }) => commit <= attempt.leasedIn.get(worker));
    const isLatest = last < 0 || stored.slice(last).some(({ value }) => isDeepStrictEqual(value, progress));
    world.check(isLatest, 'reports', 'an attempt is given the value that was stored last', ...evidence);
    return reporter;
  }

  reported(reporter: Reporter, value: unknown): void {
    const { world, everyProcess } = this.simulation;
    if (reporter.endedAt !== undefined) return;
    const at = world.now;
    this.logOf(reporter).values.push(value);
    reporter.reports.push({ value, at });
    reporter.heardAt = at;
    world.after(longestUnstored, () => {
      const { process, endedAt } = reporter;
      // Any process that stands still may have the write lock.
      const isHeldUp = process.store.faults > 0 || everyProcess.some(({ pausedUntil }) => pausedUntil > at);
      if (endedAt === undefined && process.isAlive && !isHeldUp && this.isWaitedFor(reporter))
        this.checkStored(reporter, at, 'a report is stored within a second');
    });
  }

  /** For a function that has waited, and goes on. */
  woke({ process, attempt, heardAt, endedAt }: Reporter): void {
    const { world } = this.simulation;
    const isOverdue = world.now - heardAt > attempt.scheduled.silenceTimeout && process.pausedUntil <= heardAt;
    world.check(!isOverdue || endedAt !== undefined, 'reports', 'silence ends an attempt', attempt.scheduled);
  }

  /** For the failure of an attempt, as a commit makes it durable. */
  failed(reporter: Reporter): void {
    this.checkStored(reporter, reporter.endedAt, 'the last value of an attempt that failed is kept');
  }

  /** For a worker that has stopped with no fault in its way, and whose grace was over at this time. */
  stopped(process: SimulatedProcess, time: number): void {
    for (const reporter of this.reporters) {
      if (reporter.process !== process || reporter.endedAt < time || !this.isWaitedFor(reporter)) continue;
      this.checkStored(reporter, time - 1, 'a worker that stops stores the last values');
    }
  }

  /** Before the commit's events. */
  follow({ changes, found }: Commit): void {
    const { ledger } = this.simulation;
    for (const { seq, worker, call, json } of changes.reports) {
      const id = JSON.parse(call);
      if (found.get(id.split(' ')[0])?.tasks.get(seq)?.worker !== worker) continue;
      this.logs.get(id).stored.push({ value: JSON.parse(json), commit: ledger.commits });
    }
  }

  check({ changes }: Commit): void {
    const { world, database, ledger } = this.simulation;
    if (changes.writes.length + changes.reports.length === 0) return;
    for (const { row, reports } of database.byKey.values()) {
      for (const [call, json] of reports) {
        const [runId, key] = JSON.parse(call).split(' ');
        const isOver = runId !== row.runId || (isFinal(row.status) && row.status !== 'Failed');
        const isNeeded = !isOver && !ledger.runs.get(runId).succeeded.has(key);
        world.check(isNeeded, 'reports', 'no report outlives its call or its run', row.id, call, json);
      }
    }
  }

  /** The last value that it had reported by this time has been stored, or a later one has. */
  private checkStored(reporter: Reporter, time: number, claim: string): void {
    const { world } = this.simulation;
    const { reports, runId, attempt } = reporter;
    const last = reports.findLastIndex(({ at }) => at <= time);
    if (last < 0) return;
    world.note('stored progress checked', claim);
    const { stored } = this.logOf(reporter);
    const isStored = reports.slice(last).some(({ value }) => stored.some((one) => isDeepStrictEqual(one.value, value)));
    world.check(isStored, 'reports', claim, runId, attempt.scheduled.key, reports, stored);
  }

  private isWaitedFor(reporter: Reporter): boolean {
    const { ledger } = this.simulation;
    return this.taskOf(reporter) !== undefined && !ledger.wasGivenUp.has(reporter.worker);
  }

  private taskOf({ runId, attempt }: Reporter) {
    const { database } = this.simulation;
    const [row] = database.rows((row) => row.runId === runId);
    return database.byKey.get(row?.key)?.tasks.get(attempt.scheduled.seq);
  }

  private logOf({ runId, attempt }: Reporter): Log {
    const id = `${runId} ${attempt.scheduled.key}`;
    if (!this.logs.has(id)) this.logs.set(id, { values: [], stored: [] });
    return this.logs.get(id);
  }
}
