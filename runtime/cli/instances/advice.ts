import type { InstanceAction, InstanceDescription, InstanceDetails } from '../../client/engine.js';
import { oneLine, table } from '../terminal.js';

/** A timer that is this far past its time has no worker. */
const overdueMillis = 10_000;

/** The ways on from a failed or held step. Only those among the instance's `actions` are shown. */
const remedies: readonly (readonly [InstanceAction, command: string, effect: string])[] = [
  ['retry', 'wfc retry', 'tries again: what was undone is done again, and what stands is not'],
  ['supply', 'wfc supply', 'gives the call its result by hand'],
  ['giveUp', 'wfc give-up', 'lets the error go on'],
  ['restart', 'wfc restart', 'runs all of it again, also the steps that were done'],
];

/** Why it does not move, and what would move it. */
export function advice(
  instance: InstanceDescription,
  unread: InstanceDetails['unread'],
  now: number,
): string | undefined {
  const { status, waitingFor, restartedAs } = instance;
  if (restartedAs !== undefined) return oneLine(`This is an earlier run of ${restartedAs}, which was restarted.`);
  const queue = waitingFor.find(({ kind }) => kind === 'queue');
  const queued =
    queue &&
    'It waits in a queue. "wfc queues" shows whether that is full or paused; if it is neither, no worker may be taking from it.';
  switch (status) {
    case 'Pending':
      if (queued) return queued;
      return 'It has not begun: no worker has taken it up, or its start time has not come. "wfc serve" runs a worker.';
    case 'Suspended':
      return 'It is suspended. "wfc resume" lets it go on.';
    case 'Stalled':
      return 'It goes on when a worker runs code that matches it. "wfc replay" tries a build against it.';
    case 'Held':
      return withRemedies('A step has no attempts left, and waits for you.', instance);
    case 'Failed':
      return withRemedies('"wfc history" shows what led here.', instance);
    case 'Running':
      if (waitingFor.some(({ until }) => until && Date.parse(until) < now - overdueMillis)) {
        return 'A timer is overdue, so it may have no worker. "wfc serve" runs one.';
      }
      if (waitingFor.some((wait) => wait.kind === 'event' && unread.some(({ name }) => name === wait.name))) {
        return 'Its event has come, but is unread: it has no worker, or the event does not pass the step\'s "where".';
      }
      if (waitingFor.some(({ key }) => key !== undefined)) return '"wfc publish" gives it an event by its key.';
      return waitingFor.some(({ kind }) => kind === 'event')
        ? '"wfc raise" gives it an event, and "wfc ask" a request.'
        : queued;
    default:
      return undefined;
  }
}

function withRemedies(opening: string, { actions }: InstanceDescription): string {
  const rows = remedies.flatMap(([action, command, effect]) =>
    actions.includes(action) ? [[`"${command}"`, effect]] : [],
  );
  return [opening, ...table(rows).map((line) => `  ${line}`)].join('\n');
}
