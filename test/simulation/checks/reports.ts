import { isDeepStrictEqual } from 'node:util';
import { isFinal } from '../../../runtime/data/status.js';
import type { Commit } from '../database.js';
import type { Attempt } from '../run-record.js';
import type { Simulation } from '../simulation.js';

/** What the attempts of one call have reported. */
interface Log {
  readonly values: unknown[];
  /** The last value of the last attempt that threw, and the commit that recorded its failure. */
  kept?: { readonly value: unknown; readonly commit: number };
}

/** Progress goes from one attempt of a call to the next, and is gone with the call. */
export class Reports {
  /** By run and key. */
  private readonly logs = new Map<string, Log>();

  constructor(private readonly simulation: Simulation) {}

  reported(runId: string, key: string, value: unknown): void {
    this.logOf(runId, key).values.push(value);
  }

  /** For the failure of an attempt that threw, as a commit makes it durable. */
  threw(runId: string, key: string, value: unknown): void {
    this.logOf(runId, key).kept = { value, commit: this.simulation.ledger.commits };
  }

  /** `isCurrent` unless its task is gone by now, and the report with it. */
  given(runId: string, { scheduled, commit }: Attempt, progress: unknown, isCurrent: boolean): void {
    const { world } = this.simulation;
    const { values, kept } = this.logOf(runId, scheduled.key);
    const index = values.findIndex((value) => isDeepStrictEqual(value, progress));
    const evidence = [runId, scheduled.key, progress, values];
    if (progress !== undefined) world.note('progress handed on');
    world.check(
      index >= 0 || progress === undefined,
      'reports',
      'an attempt is given what one before it reported',
      ...evidence,
    );
    if (!isCurrent || !(kept?.commit <= commit)) return;
    const isLatest = values.lastIndexOf(kept.value) === index || (index >= 0 && progress.call > kept.value.call);
    world.check(isLatest, 'reports', 'the last value of an attempt that threw is kept', ...evidence, kept.value);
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

  private logOf(runId: string, key: string): Log {
    const id = `${runId} ${key}`;
    if (!this.logs.has(id)) this.logs.set(id, { values: [] });
    return this.logs.get(id);
  }
}
