import type { ProgressPort } from '../../activities/progress.js';
import type { Report } from '../../stores/store.js';
import { callId } from '../queues/ids.js';
import type { WorkerContext } from './context.js';
import type { Task } from './task.js';

/** In milliseconds, between two writes for one attempt. */
const interval = 1000;

interface Reporting {
  /** The latest value, until it is stored. */
  unsaved: string | undefined;
  savedAt: number;
  cancelAlarm: (() => void) | undefined;
}

/** The progress of one worker's tasks, on its way to the store. */
export class Reports {
  private readonly unsaved = new Map<Task, Reporting>();

  constructor(private readonly context: WorkerContext) {}

  get areDue(): boolean {
    for (const [task, { cancelAlarm }] of this.unsaved) if (!cancelAlarm && task.isLeased) return true;
    return false;
  }

  /** Reads what earlier attempts of the call have reported. */
  async portFor(task: Task): Promise<ProgressPort> {
    const { store } = this.context.environment;
    const [status] = await store.calls([[task.instance, task.seq, callOf(task)]]);
    if (status?.fault) throw status.fault;
    const reporting: Reporting = { unsaved: undefined, savedAt: Number.NEGATIVE_INFINITY, cancelAlarm: undefined };
    return {
      last: status?.report ? JSON.parse(status.report) : undefined,
      save: (value) => this.note(task, reporting, JSON.stringify(value)),
    };
  }

  /** Adds those that are due, and the last of each attempt that is over. Gives what to do after the commit. */
  addTo(reports: Report[], results: readonly Task[]): () => void {
    const { id: worker, isStopping, environment } = this.context;
    const added = new Map<Task, string>();
    for (const [task, reporting] of this.unsaved) {
      const { instance, seq, outcome, isLeased } = task;
      const json = reporting.unsaved;
      // A result that comes during a worker's last batch is never recorded.
      const isDone = outcome?.type === 'ActivityCompleted' && (!isStopping || results.includes(task));
      if (!isLeased || json === undefined || isDone) this.forget(task, reporting);
      else if (!reporting.cancelAlarm || outcome || isStopping) {
        reports.push({ instance, seq, worker, call: callOf(task), json });
        added.set(task, json);
      }
    }
    return () => {
      for (const [task, json] of added) {
        const reporting = this.unsaved.get(task);
        if (!reporting) continue;
        reporting.savedAt = environment.timers.clock.now();
        if (reporting.unsaved === json) this.forget(task, reporting);
        else this.schedule(reporting);
      }
    };
  }

  stop(): void {
    for (const [task, reporting] of this.unsaved) this.forget(task, reporting);
  }

  /** A function that runs on after its attempt has failed no longer speaks for the call. */
  private note(task: Task, reporting: Reporting, json: string): void {
    if (!task.isLeased || task.outcome) return;
    reporting.unsaved = json;
    if (this.unsaved.has(task)) return;
    this.unsaved.set(task, reporting);
    this.schedule(reporting);
  }

  private schedule(reporting: Reporting): void {
    const { batcher, environment } = this.context;
    const { clock } = environment.timers;
    const elapsed = clock.now() - reporting.savedAt;
    reporting.cancelAlarm?.();
    reporting.cancelAlarm = undefined;
    // Only a virtual clock stands still, and a test there expects to see the latest.
    if (elapsed >= interval || elapsed === 0) batcher.wake();
    else {
      reporting.cancelAlarm = clock.at(reporting.savedAt + interval, () => {
        reporting.cancelAlarm = undefined;
        batcher.wake();
      });
    }
  }

  private forget(task: Task, reporting: Reporting): void {
    reporting.cancelAlarm?.();
    reporting.unsaved = reporting.cancelAlarm = undefined;
    this.unsaved.delete(task);
  }
}

function callOf({ caller, scheduled }: Task): string {
  return callId(caller.runId, scheduled.key);
}
