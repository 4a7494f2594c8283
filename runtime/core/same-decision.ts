/** Holds what the code decides on replay against what history has. */
import { firstDifference } from '../data/difference.js';
import { formatPath, type Json } from '../data/json.js';
import type { Decision } from './history.js';

export function isSame(recorded: Decision, made: Decision): boolean {
  return recorded.type === made.type && keyOf(recorded) === keyOf(made) && subjectOf(recorded) === subjectOf(made);
}

/** Which input differs between two decisions that are the same step. A value may be a secret, so none is shown. */
export function differingInput(recorded: Decision, made: Decision): string | undefined {
  const path = firstDifference(inputsOf(recorded), inputsOf(made));
  return path && formatPath(path);
}

export function describe(decision: Decision | undefined): string {
  if (!decision) return 'nothing more';
  const key = keyOf(decision);
  const subject = subjectOf(decision);
  const detail = subject === undefined || subject === key ? '' : ` (${subject})`;
  return `${decision.type}${key === undefined ? '' : ` at "${key}"`}${detail}`;
}

function keyOf(decision: Decision): string | undefined {
  return 'key' in decision ? decision.key : undefined;
}

/** What a step with a written `id` could change while its key stays the same. */
function subjectOf(decision: Decision): string | undefined {
  switch (decision.type) {
    case 'ActivityScheduled':
      return decision.activity;
    case 'ChildScheduled':
      return decision.workflow;
    case 'SendScheduled':
    case 'AskScheduled':
    case 'RequestAnswered':
      return decision.name.toLowerCase();
    case 'EventTaken':
    case 'EventHandled':
      return `event ${decision.event}`;
    default:
      return undefined;
  }
}

/** By the keys that the author writes. */
function inputsOf(decision: Decision): Json {
  switch (decision.type) {
    case 'ActivityScheduled':
      return { with: decision.input };
    case 'ChildScheduled':
      return { with: decision.input, instanceId: decision.id, detach: decision.detach ?? false };
    case 'SendScheduled':
    case 'AskScheduled': {
      const { workflow, to, data, orStart } = decision;
      return { workflow, to, with: data, ...(orStart && { orStart: orStart.input }) };
    }
    case 'RequestAnswered':
      return 'output' in decision
        ? { with: decision.output }
        : { error: decision.error.name, data: decision.error.data as Json };
    case 'Subscribed':
      return { key: decision.eventKey };
    case 'WaitStarted':
      return { wait: decision.names.map((name) => name.toLowerCase()).sort() };
    case 'EventsDiscarded':
      return { discard: decision.events };
    default:
      return null;
  }
}
