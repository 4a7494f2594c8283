import { patched, workflowInfo } from '@temporalio/workflow';
import { sizeOf } from '../../../data/json.js';

/** Temporal ends a workflow whose commands of one task pass 4 MB. */
const mostBytes = 3_000_000;

/**
 * The payloads that the current workflow task carries. Where a task was full is recorded as a patch marker, since on
 * replay an edited `with` may give other sizes.
 */
export class TaskLoad {
  /** Counted over the whole run. */
  private taken = 0;
  private task = -1;
  private bytes = 0;
  private isFull = false;

  /** Adds the payload, or gives `false` if it must wait for another task. The first of a task always fits. */
  takes(payload: unknown): boolean {
    const { historyLength: task, unsafe } = workflowInfo();
    const size = unsafe.isReplaying ? 0 : sizeOf(payload);
    if (task !== this.task) {
      this.task = task;
      this.bytes = size;
      this.isFull = false;
    } else {
      this.bytes += size;
      this.isFull ||= (unsafe.isReplaying || this.bytes > mostBytes) && patched(`wfc:full:${this.taken}`);
      if (this.isFull) return false;
    }
    this.taken++;
    return true;
  }
}
