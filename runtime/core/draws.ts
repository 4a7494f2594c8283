import type { Run } from './run.js';

type Derive<T> = (runId: string, key: string, draw: number) => T;

/** Counts a run's `uuid()` and `random()`. A value that may be edited has a count of its own, so it shifts no other. */
export class Draws {
  private counts: Map<string, number> | undefined;
  private purpose: string | undefined;

  constructor(private readonly run: Run) {}

  apart<T>(purpose: string, evaluate: () => T): T {
    this.purpose = purpose;
    try {
      return evaluate();
    } finally {
      this.purpose = undefined;
    }
  }

  next<T>(derive: Derive<T>): T {
    const { runId, journal } = this.run;
    journal.leaveTrace();
    const stepKey = this.run.currentKey;
    const key = this.purpose === undefined ? stepKey : `${stepKey}:${this.purpose}`;
    const draw = this.count(key);
    const shared = journal.isFormat1 ? this.sharedDraw(stepKey, key, draw) : undefined;
    if (shared === undefined) return derive(runId, key, draw);
    if (key === stepKey) this.counts?.set(key, shared + 1);
    return derive(runId, stepKey, shared);
  }

  /** Format 1 had one count for all the values of a step. */
  private sharedDraw(stepKey: string, key: string, draw: number): number | undefined {
    const { values } = this.run;
    const name = `${key}:draw ${draw}`;
    if (values.areKnown) return values.valueAt(name)?.draw;
    const shared = this.count(`${stepKey}:all`);
    if (key !== stepKey || shared !== draw) values.record({ type: 'ValueRecorded', key: name, draw: shared });
    return shared;
  }

  private count(key: string): number {
    this.counts ??= new Map();
    const drawn = this.counts.get(key) ?? 0;
    this.counts.set(key, drawn + 1);
    return drawn;
  }
}
