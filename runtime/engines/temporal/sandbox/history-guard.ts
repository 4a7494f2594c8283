import { patched, workflowInfo } from '@temporalio/workflow';
import type { DelegatedRun } from '../../delegated/run.js';
import { historyLimits as most } from '../wire.js';

export interface HistoryUse {
  readonly events: number;
  readonly bytes: number;
  readonly signals: number;
  readonly armedUndos: number;
}

/** Two calls, each with its workflow task and its memo. */
const eventsPerUndo = 14;

/** Whether the history has only just room for the run to be undone, by steps as large as those it has taken. */
export function isFull({ events, bytes, signals, armedUndos }: HistoryUse): boolean {
  const undone = events + eventsPerUndo * armedUndos;
  return undone >= most.events || (bytes * undone) / events >= most.bytes || signals >= most.signals;
}

/** Fails a run in time. The task in which it did is recorded as a patch marker, for runs from before it looked. */
export class HistoryGuard {
  signals = 0;
  private task = -1;
  private hasRunOut = false;

  constructor(private readonly run: DelegatedRun) {}

  check(): void {
    const { historyLength: events, historySize: bytes, unsafe } = workflowInfo();
    const { run, signals } = this;
    if (this.hasRunOut || events === this.task) return;
    this.task = events;
    const isDue = unsafe.isReplaying || isFull({ events, bytes, signals, armedUndos: run.armedUndos });
    this.hasRunOut = isDue && patched('wfc:history-full');
    if (!this.hasRunOut) return;
    const use = `${events} events, ${signals} of them signals, and ${Math.round(bytes / 2 ** 20)} MiB`;
    run.overflow(
      `The run's history has ${use}, and is near Temporal's limits. Use continueAsNew to go on with an empty one`,
    );
  }
}
