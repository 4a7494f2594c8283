import type { Input, Withdrawn } from '../../core/history.js';
import type { DueTimer } from '../../core/timer-queue.js';
import type { Batch } from '../batch/batch.js';
import type { LiveExecution } from '../environment.js';
import type { Details } from '../instance/details.js';
import { isEvent, type Message } from '../instance/inbox.js';
import type { Instance } from '../instance/instance.js';
import { clockTolerance } from '../steady-clock.js';

export interface NextInput {
  /** None if the run has to wait. */
  readonly input: Input | undefined;
  /** Set if the input is the first message of the inbox. */
  readonly message?: Message | undefined;
  /** The run's next timer. */
  readonly timer?: DueTimer | undefined;
  /** The run can take no other input, and this one goes on with the turn before. */
  readonly isAwaited?: boolean;
}

/** A message that is further ahead than this bears the time of another clock. */
export const mostAhead = 1000;

const rescues = new Set<Input['type']>(['HoldsRetried', 'GivenUp', 'GoingBack', 'OutputSupplied']);

/** Inputs are applied in order of time, which is why an outage does not change whether an event beat a deadline. */
export function nextInput(execution: LiveExecution, instance: Instance, batch: Batch): NextInput {
  const { row, inbox } = instance;
  if (execution.isPaused) return { input: { type: 'Continued' }, isAwaited: true };
  const { now } = batch;
  const message = noLaterThan(now, inbox.peek());
  if (execution.awaiting !== undefined || message?.input.type === 'Retried') {
    return { input: message?.input, message, isAwaited: true };
  }
  if (execution.now > now + clockTolerance && !execution.isFailed) return { input: { type: 'ClockSetBack' } };

  const timer = execution.nextTimer();
  // Whatever came about no later than a timer's time goes before it, however long both have waited.
  const fires = timer && (message ? message.at > timer.until : batch.environment.timers.isDue(row.runId, timer, now));
  if (fires) return { input: { type: 'TimerFired', key: timer.key }, timer };
  if (message) return { input: message.input, message };
  if (newWithdrawals(execution, instance) && !execution.isFailed)
    return { input: { type: 'RequestsWithdrawn' }, timer };
  return { input: execution.isAdoptable ? { type: 'Adopted' } : undefined, timer };
}

/** Forgets what the row had to say until the run had this input. */
export function noteApplied(details: Details, { type }: Input): void {
  if (type === 'CancelRequested') details.awaitsCancel &&= undefined;
  else if (type === 'Retried') details.replan &&= undefined;
  else if (details.rescued && rescues.has(type))
    details.rescued = details.rescued.length > 1 ? details.rescued.slice(1) : undefined;
}

/** What the run's next input must bear, whichever that is. */
export function newWithdrawals(execution: LiveExecution, { details: { withdrawn } }: Instance): Withdrawn | undefined {
  return withdrawn && withdrawn.serial !== execution.knownWithdrawals ? withdrawn : undefined;
}

function noLaterThan(now: number, message: Message | undefined): Message | undefined {
  if (!message || message.at <= now + mostAhead) return message;
  return { at: now, input: isEvent(message) ? { ...message.input, raisedAt: now } : message.input };
}
