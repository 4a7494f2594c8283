import type { EventBacklog } from '../core/event-backlog.js';
import type { Input, RecordedEvent, Stamp } from '../core/history.js';
import type { Turn } from '../core/journal.js';
import type { LiveExecution, NewExecution } from '../host/environment.js';
import type { Execution } from '../workflow/execution.js';
import { resume } from '../workflow/resume.js';

/** Replaying after every input takes quadratic time, so a longer history is replayed only each time it has doubled. */
const alwaysReplayedBelow = 1000;

const endings = new Set(['WorkflowCompleted', 'WorkflowFailed', 'WorkflowCancelled', 'WorkflowContinued', 'WentBack']);

/** For a host's `wrapExecution`: rebuilds the run from its history after every turn, to show that nothing depends on memory. */
export function replayingEachTurn(made: NewExecution): LiveExecution {
  const { workflow, limits, options } = made;
  if (!made.history) return made.execution;
  const texts = made.history.map((event) => JSON.stringify(event));
  let current: Execution = made.execution;
  let replayedAt = texts.length;
  let earlyEvents = 0;

  function apply(input: Input, stamp: Stamp, backlog?: EventBacklog): Turn {
    const turn = current.apply(input, stamp, backlog);
    for (const event of turn.events) texts.push(JSON.stringify(event));
    earlyEvents = input.type === 'WorkflowStarted' ? (input.earlyEvents ?? 0) : earlyEvents - 1;
    const isDue = texts.length < alwaysReplayedBelow || texts.length > 2 * replayedAt;
    if (!isDue || earlyEvents > 0 || turn.events.length === 0 || turn.events.some(({ type }) => endings.has(type)))
      return turn;
    const { name, version } = workflow.signature;
    const history = texts.map((text): RecordedEvent => JSON.parse(text));
    current = resume([workflow], { workflow: name, version, history }, limits, options).execution;
    replayedAt = texts.length;
    return turn;
  }

  return new Proxy(current, {
    get(_, name) {
      const value = name === 'apply' ? apply : Reflect.get(current, name);
      return typeof value === 'function' ? value.bind(current) : value;
    },
  });
}
