import type { HistoryEvent } from '../../../client/engine.js';
import type { ErrorRecord, Waiting } from '../../../data/status.js';
import type { Mark } from '../../../diagram/draw.js';
import type { Glyph } from '../parts/icon.js';

/** One line of the timeline: something that happened, or something that began together with how it ended. */
export interface Entry {
  readonly event: HistoryEvent;
  readonly icon: Glyph;
  readonly title: string;
  readonly mark?: Mark;
  /** Whether a later event ends it. */
  readonly lasts: boolean;
  readonly ending?: HistoryEvent;
}

interface Reading {
  readonly icon: Glyph;
  title(event: HistoryEvent): string;
  readonly mark?: Mark;
  /** The sort of operation that the event begins, or ends. With the event's key, it pairs the two. */
  readonly begins?: string;
  readonly ends?: string;
}

const timerTitles = new Map<unknown, string>([
  ['sleep', 'Sleep'],
  ['retry', 'Pause before a retry'],
  ['timeout', 'Timeout'],
  ['grace', 'Wait for the cancelled call'],
]);

const onlyForReplay = new Set(['ValueRecorded', 'Paused', 'Continued', 'RequestsWithdrawn']);

function moment(icon: Glyph, title: string, mark?: Mark): Reading {
  return { icon, title: () => title, mark };
}

function ending(ends: string, icon: Glyph, title: string, mark: Mark): Reading {
  return { icon, title: ({ step, key }) => `${step ?? key}: ${title}`, mark, ends };
}

const readings = new Map<string, Reading>(
  Object.entries({
    WorkflowStarted: moment('play', 'Started'),
    WorkflowCompleted: moment('check', 'Completed', 'done'),
    WorkflowFailed: moment('cross', 'Failed', 'failed'),
    WorkflowCancelled: moment('stop', 'Cancelled', 'cancelled'),
    WorkflowTerminated: moment('stop', 'Terminated', 'cancelled'),
    WorkflowContinued: moment('loop', 'Continued as new'),
    CancelRequested: moment('stop', 'Asked to cancel'),
    Retried: {
      icon: 'loop',
      title: ({ from, supplies }) =>
        supplies ? `Supplied the result of ${supplies}` : `Retried${from ? ` from ${from}` : ''}`,
    },
    StepHeld: { icon: 'warning', title: ({ key }) => `Held ${key}`, mark: 'failed' },
    HoldEnded: { icon: 'play', title: ({ key }) => `${key} is held no longer` },
    InputDiffers: { icon: 'warning', title: ({ key }) => `${key} stands, though its input would now differ` },
    HoldsRetried: moment('loop', 'Retried'),
    OutputSupplied: { icon: 'check', title: ({ key }) => `Supplied the result of ${key}`, mark: 'done' },
    GivenUp: { icon: 'cross', title: ({ which }) => `Gave up ${which}` },
    GoingBack: { icon: 'undo', title: ({ from }) => `Asked to go back to ${from}` },
    WentBack: moment('undo', 'Went back'),
    Adopted: moment('diamond', 'Given a fingerprint'),
    ClockSetBack: moment('clock', 'The clock was set back'),
    Suspended: moment('pause', 'Suspended'),
    Resumed: moment('play', 'Resumed'),
    CleanUpFailed: moment('warning', 'Clean-up failed', 'failed'),
    EventsDiscarded: moment('cross', 'Discarded events'),
    TimerSkipped: moment('clock', 'Timer already due'),
    DefinitionChanged: moment('diamond', 'Moved to an edited definition'),
    ErrorRaised: { icon: 'warning', title: ({ name }) => `Raised ${name}`, mark: 'failed' },
    StageSet: { icon: 'flag', title: ({ stage }) => String(stage) },
    PatchApplied: { icon: 'diamond', title: ({ key }) => `Patch ${key} applied` },
    PatchSkipped: { icon: 'diamond', title: ({ key }) => `Patch ${key} skipped` },
    EventRaised: { icon: 'letter', title: ({ name, request }) => `Received ${request ? 'the request ' : ''}${name}` },
    EventHandled: { icon: 'letter', title: ({ name }) => `Handled ${name}`, mark: 'done' },
    RequestAnswered: {
      icon: 'send',
      title: ({ name, error }) => `Replied to ${name}${error ? ' with an error' : ''}`,
      mark: 'done',
    },
    RequestFailed: { icon: 'warning', title: ({ name }) => `The request ${name} failed`, mark: 'failed' },
    RequestWithdrawn: { icon: 'cross', title: ({ name }) => `The request ${name} was withdrawn`, mark: 'cancelled' },
    Subscribed: { icon: 'hourglass', title: ({ eventKey }) => `Began to wait for the key ${eventKey}` },
    NothingKept: moment('hourglass', 'No event was kept for the key'),
    EventRefused: { icon: 'warning', title: ({ name }) => `Could not read ${name}`, mark: 'failed' },
    Unsubscribed: moment('hourglass', 'Stopped waiting for the key'),
    EventPublished: { icon: 'letter', title: ({ name, eventKey }) => `Received ${name} for the key ${eventKey}` },
    ChildCancelRequested: { icon: 'child', title: ({ id }) => `Asked ${id} to cancel` },

    ActivityScheduled: { icon: 'bolt', title: ({ activity }) => String(activity), mark: 'running', begins: 'call' },
    ActivityCompleted: ending('call', 'bolt', 'completed', 'done'),
    ActivityFailed: ending('call', 'bolt', 'failed', 'failed'),
    ActivityAbandoned: ending('call', 'bolt', 'abandoned', 'cancelled'),

    TimerStarted: {
      icon: 'clock',
      title: ({ purpose }) => timerTitles.get(purpose) ?? 'Timer',
      mark: 'waiting',
      begins: 'timer',
    },
    TimerFired: ending('timer', 'clock', 'timer fired', 'done'),
    TimerCancelled: ending('timer', 'clock', 'timer cancelled', 'cancelled'),

    WaitStarted: {
      icon: 'hourglass',
      title: ({ names }) => `Wait for ${[names].flat().join(' or ')}`,
      mark: 'waiting',
      begins: 'wait',
    },
    EventTaken: { icon: 'letter', title: ({ name }) => `Took ${name}`, mark: 'done', ends: 'wait' },

    ChildScheduled: { icon: 'child', title: ({ workflow }) => `Run ${workflow}`, mark: 'running', begins: 'child' },
    ChildDetached: ending('child', 'child', 'child detached', 'done'),
    ChildCompleted: ending('child', 'child', 'child completed', 'done'),
    ChildFailed: ending('child', 'child', 'child failed', 'failed'),

    SendScheduled: { icon: 'send', title: ({ name }) => `Send ${name}`, mark: 'running', begins: 'send' },
    EventSent: ending('send', 'send', 'sent', 'done'),
    SendFailed: ending('send', 'send', 'not sent', 'failed'),

    AskScheduled: { icon: 'send', title: ({ name }) => `Ask ${name}`, mark: 'running', begins: 'ask' },
    AskAnswered: ending('ask', 'send', 'answered', 'done'),
    AskFailed: ending('ask', 'send', 'request failed', 'failed'),
    AskAbandoned: ending('ask', 'send', 'request given up', 'cancelled'),

    UndoStarted: { icon: 'undo', title: ({ step }) => `Undo ${step}`, mark: 'running', begins: 'undo' },
    UndoCompleted: ending('undo', 'undo', 'undone', 'undone'),
    UndoFailed: ending('undo', 'undo', 'undo failed', 'failed'),
  } satisfies Record<string, Reading>),
);

/** An ending whose beginning is on an earlier page gets a line of its own, and so does a type from a later release. */
export function entriesOf(events: readonly HistoryEvent[]): Entry[] {
  const entries: Entry[] = [];
  const open = new Map<string, number>();
  for (const event of events) {
    if (onlyForReplay.has(event.type) || event.turn !== undefined) continue;
    const { icon, title, mark, begins, ends } = readings.get(event.type) ?? moment('lines', event.type);
    const operation = `${begins ?? ends} ${event.key}`;
    const index = ends ? (open.get(operation) ?? -1) : -1;
    const begun = entries[index];
    if (begun) {
      entries[index] = { ...begun, mark, ending: event };
      open.delete(operation);
    } else {
      if (begins) open.set(operation, entries.length);
      entries.push({ event, icon, title: title(event), mark, lasts: begins !== undefined });
    }
  }
  return entries;
}

export function errorOf({ event, ending }: Entry): ErrorRecord | undefined {
  return (ending?.error ?? event.error) as ErrorRecord | undefined;
}

export function isOpen({ lasts, ending }: Entry): boolean {
  return lasts && !ending;
}

/**
 * The open entries that still go on. History records no end for a wait that was cancelled, so of a step's waits only
 * as many count, from the latest back, as the instance says that it has.
 */
export function ongoingOf(entries: readonly Entry[], waitingFor: readonly Waiting[]): Set<Entry> {
  if (waitingFor.length === 0) return new Set();
  const unclaimed = new Set(waitingFor);
  const goesOn = ({ event }: Entry): boolean => {
    if (event.type !== 'WaitStarted') return true;
    const [name] = [event.names].flat();
    const own = [...unclaimed].find((wait) => wait.step === event.step && wait.name === name);
    return own !== undefined && unclaimed.delete(own);
  };
  return new Set(entries.filter(isOpen).reverse().filter(goesOn));
}

/** The open calls that wait in a queue. `waitingFor` has a step's calls oldest first, and may leave out the last. */
export function queuedOf(entries: readonly Entry[], waitingFor: readonly Waiting[]): Set<Entry> {
  const calls = waitingFor.filter(({ kind }) => kind === 'activity' || kind === 'queue');
  const isQueued = (entry: Entry): boolean => {
    const index = calls.findIndex(({ step }) => step === entry.event.step);
    return index >= 0 && calls.splice(index, 1)[0]?.kind === 'queue';
  };
  return new Set(entries.filter((entry) => isOpen(entry) && entry.event.type === 'ActivityScheduled').filter(isQueued));
}
