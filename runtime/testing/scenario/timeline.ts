import type { RecordedEvent } from '../../core/history.js';
import { formatDuration } from '../../data/duration.js';
import { show } from './show.js';

/** A committed event or log line of any instance. `at` counts from the case's start. */
export interface TimelineEntry {
  readonly at: number;
  readonly instanceId: string;
  readonly workflow: string;
  readonly event: RecordedEvent | { readonly type: 'Logged'; readonly message: string };
}

/** What happened, in words; nothing for the events that are only bookkeeping. */
export function describeEntry({ event }: TimelineEntry): string | undefined {
  switch (event.type) {
    case 'WorkflowStarted':
      return `${event.workflow} starts with ${show(event.input)}`;
    case 'Logged':
      return `log: ${event.message}`;
    case 'StageSet':
      return `stage: ${event.stage}`;
    case 'ActivityScheduled':
      return `${event.key}: calls ${event.activity} ${show(event.input)}${event.attempt > 1 ? `, attempt ${event.attempt}` : ''}`;
    case 'ActivityCompleted':
    case 'ChildCompleted':
      return `${event.key}: gives ${show(event.output)}`;
    case 'ActivityFailed':
    case 'ChildFailed':
    case 'SendFailed':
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
    case 'Retried':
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
