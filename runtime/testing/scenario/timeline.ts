import type { RecordedEvent } from '../../core/history.js';
import { formatDuration } from '../../data/duration.js';
import { describeError, show } from './show.js';

/** A committed event or log line of any instance, or what the script was told. `at` counts from the case's start. */
export interface TimelineEntry {
  readonly at: number;
  readonly instanceId: string;
  readonly workflow: string;
  readonly event: RecordedEvent | { readonly type: 'Logged' | 'Told'; readonly message: string };
}

/** What happened, in words; nothing for the events that are only bookkeeping. */
export function describeEntry({ event }: TimelineEntry): string | undefined {
  switch (event.type) {
    case 'WorkflowStarted':
      return `${event.workflow} starts ${event.restartOf === undefined ? '' : 'again '}with ${show(event.input)}`;
    case 'Logged':
      return `log: ${event.message}`;
    case 'Told':
      return event.message;
    case 'StageSet':
      return `stage: ${event.stage}`;
    case 'ActivityScheduled':
      return `${event.key}: calls ${event.activity} ${show(event.input)}${event.attempt > 1 ? `, attempt ${event.attempt}` : ''}`;
    case 'ActivityCompleted':
    case 'ChildCompleted':
    case 'AskAnswered':
      return `${event.key}: gives ${show(event.output)}`;
    case 'ActivityFailed':
    case 'ChildFailed':
    case 'SendFailed':
    case 'AskFailed':
    case 'UndoFailed':
      return `${event.key}: ${event.type === 'UndoFailed' ? 'its undo ' : ''}fails with ${event.error.name}: ${event.error.message}`;
    case 'ActivityAbandoned':
      return `${event.key}: is left behind`;
    case 'TimerStarted':
      return `${event.key}: is due in ${formatDuration(event.until - event.at)}`;
    case 'TimerFired':
      return `${event.key}: is due`;
    case 'EventRaised':
      return `${event.name} arrives with ${show(event.data)}`;
    case 'EventPublished':
      return `${event.name} arrives for the key ${show(event.eventKey)} with ${show(event.data)}`;
    case 'Subscribed':
      return `${event.key}: its key is ${show(event.eventKey)}`;
    case 'WaitStarted':
      return `${event.key}: waits for ${event.names.join(' or ')}`;
    case 'EventTaken':
      return `${event.key}: takes ${event.name}`;
    case 'EventsDiscarded':
      return `${event.key}: drops ${event.events.length}`;
    case 'ChildScheduled':
      return `${event.key}: starts ${event.workflow} as ${event.id}`;
    case 'SendScheduled':
      return `${event.key}: sends ${event.name} to ${event.to}`;
    case 'AskScheduled':
      return `${event.key}: asks ${event.name} of ${event.to} with ${show(event.data)}`;
    case 'AskAbandoned':
      return `${event.key}: gives up its request`;
    case 'RequestAnswered': {
      if (event.request === undefined) return `${event.key}: has no ${event.name} to reply to`;
      const reply = 'error' in event ? `the error ${describeError(event.error)}` : show(event.output);
      return `${event.key}: replies to ${event.name} with ${reply}`;
    }
    case 'RequestFailed':
      return `${event.name} gets no reply, because of ${describeError(event.error)}`;
    case 'RequestWithdrawn':
      return `${event.name} is withdrawn`;
    case 'StepHeld':
      return `${event.key}: is held, with ${event.error.name}: ${event.error.message}`;
    case 'OutputSupplied':
      return `${event.key}: is supplied with ${show(event.output)}`;
    case 'GivenUp':
      return `${event.which}: is given up`;
    case 'HoldsRetried':
      return 'is retried';
    case 'GoingBack':
      return `is asked to go back to ${event.from}`;
    case 'Retried':
      if (event.supplies !== undefined) return `${event.supplies}: is supplied with ${show(event.output ?? null)}`;
      return `is retried${event.from === undefined ? '' : ` from ${event.from}`}`;
    case 'InputDiffers':
      return `${event.key}: stands, though its input would now be another`;
    case 'UndoStarted':
      return `${event.key}: is being undone`;
    case 'WorkflowCompleted':
      return `completes with ${show(event.output)}`;
    case 'WorkflowFailed':
      return `fails with ${event.error.name}: ${event.error.message}`;
    case 'WorkflowContinued':
      return 'continues as new';
    case 'CancelRequested':
      return 'is asked to cancel';
    case 'WorkflowCancelled':
    case 'WorkflowTerminated':
    case 'Suspended':
    case 'Resumed':
      return `is ${event.type.replace('Workflow', '').toLowerCase()}`;
    default:
      return undefined;
  }
}

/** How many rows are kept at each end of a long timeline. */
const kept = 30;

/** Rows of time, instance and what happened. The instance is left out where there is only one. */
export function timelineOf(entries: readonly TimelineEntry[]): string[][] {
  const isShared = entries.some((entry) => entry.instanceId !== entries[0]?.instanceId);
  const rowsOf = (some: readonly TimelineEntry[]): string[][] =>
    some.flatMap((entry) => {
      const text = describeEntry(entry);
      return text === undefined ? [] : [[formatDuration(entry.at), ...(isShared ? [entry.instanceId] : []), text]];
    });
  const omitted = entries.length - 2 * kept;
  if (omitted <= kept) return rowsOf(entries);
  const gap = ['…', ...(isShared ? [''] : []), `${omitted} more events`];
  return [...rowsOf(entries.slice(0, kept)), gap, ...rowsOf(entries.slice(-kept))];
}
