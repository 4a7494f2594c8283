/** The events that wait for a run to begin. A few go into its history at once, and more into its backlog. */
import type { CancelRequested, EventRaised } from '../../core/history.js';
import type { Batch } from '../batch/batch.js';
import { isEvent, mostEarlyEvents } from '../instance/inbox.js';
import type { Instance } from '../instance/instance.js';

/**
 * Deals with the messages that have been read, and drops the answers for an earlier run. Gives how many it has moved,
 * or a cancel that came as the last run ended: the next must not take a step only to be cancelled.
 */
export function sortEarlyMessages(batch: Batch, instance: Instance): number | CancelRequested {
  const { inbox, details } = instance;
  const isContinued = details.firstRunId !== undefined;
  if (inbox.length === 0) return 0;
  const messages = inbox.all();
  for (const { input } of isContinued ? messages : []) if (input.type === 'CancelRequested') return input;
  if (inbox.isLoaded && inbox.length <= mostEarlyEvents && instance.backlogSize === 0) {
    if (isContinued) inbox.keep(isEvent);
    return 0;
  }

  const events: EventRaised[] = [];
  let moved = 0;
  for (const { input } of messages) {
    if (input.type === 'EventRaised') events.push(input);
    else if (!isContinued) break;
    inbox.shift();
    moved++;
  }
  batch.backlogOf(instance).add(events);
  return moved;
}
