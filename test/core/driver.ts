/** Drives one execution by hand, as an engine would. */
import { createHash } from 'node:crypto';
import { defaultLimits } from '../../runtime/data/limits.js';
import { Execution } from '../../runtime/workflow/execution.js';

export const anything = { problem: () => undefined, trim: (value) => value };
export const work = { name: 'work', input: anything, output: anything };
export const Go = { name: 'Go', payload: anything };
export const signature = { name: 'W', version: 1, input: anything, output: anything, events: [Go] };

export const workflowOf = (body) => ({
  fingerprint: createHash('sha256').update(String(body)).digest('hex').slice(0, 16),
  signature,
  activities: [],
  errors: [],
  body,
});

export const started = (fields = {}) => ({
  type: 'WorkflowStarted',
  workflow: 'W',
  version: 1,
  instanceId: 'i',
  runId: 'r',
  input: null,
  ...fields,
});

export class Driver {
  history = [];
  execution;

  constructor(
    public workflow,
    public options = {},
    public limits = defaultLimits,
  ) {
    this.execution = new Execution(workflow, limits, options);
  }

  /** One turn. */
  give(input, at = 0, stamp = {}) {
    const { events } = this.execution.apply(input, { seq: this.history.length + 1, at, ...stamp });
    const stored = JSON.parse(JSON.stringify(events));
    for (const event of stored) this.history.push(event);
    return stored;
  }

  /** The turns up to the end of the pauses. */
  finish(input, at = 0, whilePaused = () => {}) {
    const turns = [this.give(input, at)];
    while (this.execution.isPaused) {
      whilePaused();
      turns.push(this.give({ type: 'Continued' }, at + 500));
    }
    return turns;
  }

  replay() {
    this.execution = Execution.replay(this.workflow, this.history, this.limits, this.options);
    return this.execution;
  }
}
