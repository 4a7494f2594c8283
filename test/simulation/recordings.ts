import type { RecordedEvent } from '../../runtime/core/history.js';
import { Batch } from '../../runtime/host/batch/batch.js';
import type { Platform } from '../../runtime/host/platform.js';

/** Events that a batch gave to one run. `life` is the id of its instance's first run. */
export interface Recording {
  readonly id: string;
  readonly startedAs: string;
  readonly workflow: string;
  readonly life: string;
  readonly runId: string;
  readonly events: RecordedEvent[];
}

export interface RecordingPlatform extends Platform {
  record(recording: Recording): void;
}

// The last turns of a run that continues as new, or is replaced at once, are never stored, and must be checked too.
// No port shows them: an observer hears nothing of a commit whose answer was lost.
const { record } = Batch.prototype;
Batch.prototype.record = function (instance, events, ...rest) {
  const { id, workflow, runId } = instance.row;
  const { startedAs, firstRunId: life } = instance;
  const recording = { id, startedAs, workflow, runId, life, events: JSON.parse(JSON.stringify(events)) };
  (this.environment.platform as RecordingPlatform).record(recording);
  return record.call(this, instance, events, ...rest);
};
