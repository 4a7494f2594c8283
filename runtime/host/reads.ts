/** The client's calls that only read. None of them needs a worker or a workflow's code. */
import type {
  InstanceDescription,
  InstanceDetails,
  InstancePage,
  InstanceRef,
  InstanceResult,
  InstanceSummary,
  ListFilter,
} from '../client/engine.js';
import { isNamedBy, notFound } from '../client/refusals.js';
import type { EventRaised, RecordedEvent } from '../core/history.js';
import { InvalidData } from '../data/errors.js';
import { formatTime } from '../data/time.js';
import type { InstanceRow, ListPosition, Store } from '../stores/store.js';
import { type Details, mostUnreadShown, unreadCount } from './details.js';
import { parseChunks } from './history-chunks.js';
import { isEvent, type Message } from './inbox.js';

/** How far into the inbox to look for events among the answers. */
const mostMessagesRead = 200;

export async function describe(store: Store, ref: InstanceRef): Promise<InstanceDescription> {
  const stored = await store.read(ref.id);
  if (!stored || !isNamedBy(stored.row, ref)) throw notFound(ref);
  const result: InstanceResult | null = JSON.parse(stored.result ?? 'null');
  const { id, workflow, version, status, stage, ...rest } = summarize(stored.row);
  const state = JSON.parse(stored.state ?? 'null');
  const input = JSON.parse(stored.input ?? 'null');
  const output = result?.status === 'Completed' ? result.output : null;
  return { id, workflow, version, status, stage, state, input, output, ...rest };
}

export async function list(
  store: Store,
  filter: ListFilter,
  { cursor, limit }: { cursor?: string; limit: number },
): Promise<InstancePage> {
  const rows = await store.list(filter, cursor === undefined ? undefined : parseCursor(cursor), limit + 1);
  const last = rows.length > limit ? rows[limit - 1] : undefined;
  return { instances: rows.slice(0, limit).map(summarize), ...(last && { next: `${last.createdAt}_${last.key}` }) };
}

/** Up to `limit` events of the current run, from just after `after`. */
export function recordedEvents(store: Store, ref: InstanceRef, after: number, limit: number): Promise<RecordedEvent[]> {
  return ofOneRun(store, ref, (row) => eventsBetween(store, row, after + 1, after + limit));
}

export function inspect(store: Store, ref: InstanceRef): Promise<InstanceDetails> {
  return ofOneRun(store, ref, async (row) => {
    const {
      progress = { reached: [], failed: [], undone: [] },
      unread,
      queuedEvents,
    }: Details = JSON.parse(row.details);
    const recorded = await Promise.all((unread?.oldest ?? []).map((seq) => eventsBetween(store, row, seq, seq)));
    const events: EventRaised[] = recorded.flat().filter((event) => event.type === 'EventRaised');
    if (queuedEvents && events.length < mostUnreadShown) {
      const messages = (await store.inbox(row.key, mostMessagesRead)).map((json): Message => JSON.parse(json));
      events.push(...messages.filter(isEvent).map(({ input }) => input));
    }
    const shown = events.slice(0, mostUnreadShown);
    return {
      progress,
      historyLength: row.historyLength,
      unread: shown.map(({ name, data, raisedAt }) => ({ name, data, raisedAt: formatTime(raisedAt) })),
    };
  });
}

/** Reads again if the run changed meanwhile, since its row's key may then stand for another history. */
async function ofOneRun<Result>(
  store: Store,
  ref: InstanceRef,
  read: (row: InstanceRow) => Promise<Result>,
): Promise<Result> {
  let row = await store.find(ref.id);
  while (row && isNamedBy(row, ref)) {
    const result = await read(row);
    const again = await store.find(ref.id);
    if (again?.runId === row.runId) return result;
    row = again;
  }
  throw notFound(ref);
}

async function eventsBetween(store: Store, row: InstanceRow, from: number, to: number): Promise<RecordedEvent[]> {
  const last = Math.min(to, row.historyLength);
  if (from > last) return [];
  const chunks = await store.history(row.key, from, last);
  return parseChunks(chunks.map(({ events }) => events)).filter(({ seq }) => seq >= from && seq <= last);
}

function summarize(row: InstanceRow): InstanceSummary {
  const { id, workflow, version, status, parentId } = row;
  const details: Details = JSON.parse(row.details);
  return {
    id,
    workflow,
    version,
    status,
    stage: details.stage ?? null,
    error: details.error ?? null,
    waitingFor: details.waitingFor ?? [],
    unreadEvents: unreadCount(details),
    parentId,
    createdAt: formatTime(row.createdAt),
    updatedAt: formatTime(row.updatedAt),
  };
}

function parseCursor(cursor: string): ListPosition {
  const match = /^(-?\d{1,15})_(\d{1,15})$/.exec(cursor);
  if (!match) throw new InvalidData('The cursor is not the `next` of any page');
  return { createdAt: Number(match[1]), key: Number(match[2]) };
}
