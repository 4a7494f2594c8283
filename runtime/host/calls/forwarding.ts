/** An event that came with `orStart` and was left unread gets the instance that it asked for. */
import type { InstanceResult } from '../../client/engine.js';
import { type BacklogEvent, oldestFirst } from '../../core/event-backlog.js';
import type { EventRaised, Stamped } from '../../core/history.js';
import { lineageFrom } from '../../core/lineage.js';
import { UnreadEvents } from '../../core/turns.js';
import { LimitExceeded } from '../../data/errors.js';
import type { Batch } from '../batch/batch.js';
import { parse } from '../blobs/references.js';
import { asMessage, isEvent, type Message } from '../instance/inbox.js';
import type { Instance } from '../instance/instance.js';
import { contextOf } from '../instance/tracing.js';
import { loadSettling } from '../records/load.js';
import { lengthOf } from '../worker/held-values.js';
import { replace } from './replacement.js';

/** Such events in an instance's history, in the pages of its backlog that are not in memory, and in its inbox. */
export interface Forwarded {
  readonly recorded: readonly Stamped<EventRaised>[];
  readonly pages: ReadonlyMap<number, BacklogEvent[]>;
  readonly queued: readonly Message<EventRaised>[];
}

/**
 * Keeps no other events in memory, and changes nothing, so that a call can still be refused. `unread` are those of its
 * history, if the run is at hand.
 */
export async function findForwarded(
  batch: Batch,
  instance: Instance,
  unread?: readonly Stamped<EventRaised>[],
): Promise<Forwarded> {
  const { inbox } = instance;
  // They are there as values and as text, beside all else that the process does.
  const limit = batch.environment.platform.heapLimit / 6;
  let length = 0;
  const hold = <Value>(value: Value): Value => {
    length += lengthOf([value]);
    if (length <= limit) return value;
    throw new LimitExceeded(
      `Instance ${JSON.stringify(instance.id)} cannot end: its unread events with orStart take more than ` +
        `${Math.floor(limit / 2 ** 20)} MiB, a sixth of this process's heap. Use a larger --max-old-space-size.`,
    );
  };

  const recorded = unread?.filter(({ orStart }) => orStart) ?? [];
  const seqs = !unread && instance.details.unread ? await unreadWithOrStart(batch, instance) : undefined;
  for await (const events of seqs?.size ? batch.historyOf(instance) : []) {
    for (const event of events) if (event.type === 'EventRaised' && seqs?.has(event.seq)) recorded.push(hold(event));
  }

  const pages = new Map<number, BacklogEvent[]>();
  if (instance.backlogSize > 0 && batch.backlogOf(instance).hasOrStart) {
    for await (const [page, text] of batch.pagesOf(instance)) {
      const events = parse<BacklogEvent[]>(text);
      const found = events.filter(({ orStart }) => orStart);
      // Only a failed instance outlasts its replacement, and needs the rest of the page.
      if (found.length > 0) pages.set(page, hold(instance.row.status === 'Failed' ? events : found));
    }
  }

  const stored: Message[] = [];
  if (inbox.events > 0) {
    await batch.loadInboxes([instance]);
    for await (const message of batch.messagesWith('orStart', instance)) stored.push(hold(message));
  }
  const events = inbox.all(stored).filter(isEvent);
  return { recorded, pages, queued: events.filter(({ input }) => input.orStart) };
}

/** The instance must have ended. */
export async function forward(
  batch: Batch,
  ended: Instance,
  result: InstanceResult,
  { recorded, pages, queued }: Forwarded,
): Promise<void> {
  if (ended.inbox.events === 0 && ended.inbox.length > 0) ended.inbox.replace([]);
  ended.inbox.end(queued.length);
  const waiting = ended.backlog?.hasOrStart ? ended.backlog.takeWithOrStart(pages) : [];
  const all = [...[...recorded, ...waiting].sort(oldestFirst).map(asMessage), ...queued];
  const [first, ...rest] = ended.details.hasRequests
    ? await (await loadSettling()).closeRequests(batch, ended, result, all)
    : all;
  if (!first?.input.orStart) return;
  markForwarded(ended, new Set(recorded.map(({ seq }) => seq)));

  // The first loses its `orStart`, or a workflow that never reads it would be started for ever.
  const { orStart, ...event } = first.input;
  const { id, workflow } = ended.row;
  const next = { id, workflow, input: orStart.input, by: event.by, caller: contextOf(undefined) };
  const instance = await replace(batch, ended, next, 'event');
  instance.details.lineage = lineageFrom(orStart);
  batch.post(instance, event, first.at);
  for (const { input, at } of rest) batch.post(instance, input, at);
}

/** The `seq` of each, in its history. */
async function unreadWithOrStart(batch: Batch, instance: Instance): Promise<Set<number>> {
  const unread = new UnreadEvents();
  const seqs: number[] = [];
  for await (const events of batch.historyOf(instance)) {
    for (const event of events) {
      unread.add(event);
      if (event.type === 'EventRaised' && event.orStart) seqs.push(event.seq);
    }
  }
  return new Set(seqs.filter((seq) => unread.has(seq)));
}

/** So that a `retry()` does not act on them a second time. */
function markForwarded({ details }: Instance, seqs: ReadonlySet<number>): void {
  if (seqs.size === 0 || !details.unread) return;
  details.forwarded = [...(details.forwarded ?? []), ...seqs];
  const { count, oldest } = details.unread;
  details.unread =
    count > seqs.size ? { count: count - seqs.size, oldest: oldest.filter((seq) => !seqs.has(seq)) } : undefined;
}
