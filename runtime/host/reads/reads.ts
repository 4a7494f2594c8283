/** The client's calls that only read. None of them needs a worker or a workflow's code. */
import type { Match, MatchPage } from '../../client/bulk/types.js';
import type {
  HistoryPage,
  HistoryRequest,
  InstanceDescription,
  InstanceDetails,
  InstancePage,
  InstanceRef,
  InstanceResult,
  InstanceSummary,
  ListFilter,
} from '../../client/engine.js';
import { checkSameRun, toHistoryPage } from '../../client/history-page.js';
import { isNamedBy, notFound } from '../../client/refusals.js';
import { oldestFirst } from '../../core/event-backlog.js';
import type { EventRaised, RecordedEvent } from '../../core/history.js';
import { firstBatch, pageBytes } from '../../data/batch.js';
import { InvalidData } from '../../data/errors.js';
import { type Json, ownCopy, sizeOf } from '../../data/json.js';
import { formatTime } from '../../data/time.js';
import type { InstanceRow, ListPosition, Store, StoredInstance } from '../../stores/store.js';
import { idsAhead } from '../blobs/batch-blobs.js';
import { type Source, untilWhole } from '../blobs/blobs.js';
import { parse } from '../blobs/references.js';
import { acceptedActions } from '../instance/actions.js';
import { backlogSizeOf, type Details, firstRunIdOf, mostUnreadShown, unreadCount } from '../instance/details.js';
import { parseChunks } from '../instance/history-chunks.js';
import { isEvent, type Message, outlastsEnd } from '../instance/inbox.js';
import { withCallStatus } from './call-status.js';
import { type Lister, readRows } from './row-pages.js';

/** How far into the inbox to look for events among the answers. */
const mostMessagesRead = 200;

export function describe(source: Source, ref: InstanceRef): Promise<InstanceDescription> {
  return untilWhole(() => readDescription(source, ref));
}

async function readDescription(source: Source, ref: InstanceRef): Promise<InstanceDescription> {
  const stored = await source.store.read(ref.id);
  if (!stored || !isNamedBy(stored.row, ref)) throw notFound(ref);
  return describeStored(source, stored);
}

export async function describeStored({ store, blobs }: Source, stored: StoredInstance): Promise<InstanceDescription> {
  const texts = [stored.state, stored.input, stored.result].map((text) => text ?? 'null');
  const [state, input, result] = await blobs.read<[InstanceDescription['state'], Json, InstanceResult | null]>(
    `[${texts.join(',')}]`,
  );
  const { id, workflow, version, status, stage, ...rest } = await summarize(store, stored.row);
  const output = result?.status === 'Completed' ? result.output : null;
  return { id, workflow, version, status, stage, state, input, output, ...rest };
}

export async function list(
  store: Store,
  lister: Lister,
  filter: ListFilter,
  { cursor, limit }: { cursor?: string; limit: number },
): Promise<InstancePage> {
  const after = cursor === undefined ? undefined : parseCursor(cursor);
  const { rows, next } = await readRows(lister, filter, after, limit + 1);
  const summaries: InstanceSummary[] = [];
  let reported = 0;
  for (const row of rows.slice(0, limit)) {
    if (reported > pageBytes) break;
    const summary = await summarize(store, row);
    summaries.push(summary);
    for (const { progress } of summary.waitingFor) if (progress !== undefined) reported += sizeOf(progress as Json);
  }
  const instances = firstBatch(summaries, pageBytes);
  const last = rows[instances.length - 1];
  const hasMore = instances.length < rows.length || (next && (await lister.list(filter, next, 1)).length > 0);
  return last && hasMore ? { instances, next: `${last.createdAt}_${last.key}` } : { instances };
}

export async function matches(
  lister: Lister,
  filter: ListFilter,
  { cursor, limit }: { cursor?: string; limit: number },
): Promise<MatchPage> {
  const { rows, next } = await readRows(lister, filter, cursor === undefined ? undefined : parseCursor(cursor), limit);
  const found = rows.map((row): Match => {
    const details: Details = JSON.parse(row.details);
    const { isRestarted, parent } = details;
    return {
      id: row.id,
      run: firstRunIdOf(row, details),
      workflow: row.workflow,
      status: row.status,
      ...(parent && !parent.detached && { parentRun: parent.firstRunId }),
      ...(isRestarted && { isRestarted }),
    };
  });
  return { matches: found, ...(next && { next: `${next.createdAt}_${next.key}` }) };
}

export function history({ store, blobs }: Source, ref: InstanceRef, request: HistoryRequest): Promise<HistoryPage> {
  const { after, limit } = request;
  return ofOneRun(store, ref, async (row) => {
    checkSameRun(ref, request, row.runId);
    const read = await eventsBetween(store, row, after + 1, after + limit, pageBytes);
    const events = await blobs.whole(read.slice(0, idsAhead(read, pageBytes).count));
    return ownCopy(toHistoryPage(events, after + events.length < row.historyLength, row.runId)) as HistoryPage;
  });
}

/** The whole of the current run. Its large values are shared, and must not be changed. */
export function recordedEvents({ store, blobs }: Source, ref: InstanceRef): Promise<RecordedEvent[]> {
  return untilWhole(async () => blobs.whole(await eventsWithoutValues(store, ref)));
}

export function eventsWithoutValues(store: Store, ref: InstanceRef): Promise<RecordedEvent[]> {
  return ofOneRun(store, ref, (row) => eventsBetween(store, row, 1, row.historyLength));
}

export function inspect({ store, blobs }: Source, ref: InstanceRef): Promise<InstanceDetails> {
  return ofOneRun(store, ref, async (row) => {
    const details: Details = JSON.parse(row.details);
    const { progress = { reached: [], failed: [], undone: [] } } = details;
    const wanted = Math.min(unreadCount(details), mostUnreadShown);
    const unread: InstanceDetails['unread'][number][] = [];
    let bytes = 0;
    for await (const { name, data, raisedAt } of unreadEvents(store, row, details)) {
      const event = { name, data: ownCopy(await blobs.whole(data)) as Json, raisedAt: formatTime(raisedAt) };
      bytes += sizeOf(event);
      if (bytes <= pageBytes || unread.length === 0) unread.push(event);
      if (bytes >= pageBytes || unread.length === wanted) break;
    }
    return { progress, historyLength: row.historyLength, unread };
  });
}

/** The oldest first, each read only when it is asked for. */
async function* unreadEvents(store: Store, row: InstanceRow, details: Details): AsyncGenerator<EventRaised> {
  const waiting = backlogSizeOf(details) > 0 ? await store.backlog(row.key, 0, mostUnreadShown) : [];
  const older = waiting.flatMap(([, text]) => parse<EventRaised[]>(text));
  for (const seq of details.unread?.oldest ?? []) {
    const [event] = await eventsBetween(store, row, seq, seq);
    if (event?.type !== 'EventRaised') continue;
    while (older[0] && oldestFirst(older[0], event) < 0) yield* older.splice(0, 1);
    yield event;
  }
  yield* older;
  for (let read = 0; details.queuedEvents && read < mostMessagesRead; ) {
    const texts = await store.inbox(row.key, mostMessagesRead - read, pageBytes, read);
    if (texts.length === 0) return;
    for (const message of texts.map((json): Message => parse(json))) {
      const counts = ++read > (details.endedMessages ?? 0) || outlastsEnd(message);
      if (counts && isEvent(message)) yield message.input;
    }
  }
}

/** Reads again if the run changed meanwhile, since its row's key may then stand for another history. */
function ofOneRun<Result>(
  store: Store,
  ref: InstanceRef,
  read: (row: InstanceRow) => Promise<Result>,
): Promise<Result> {
  return untilWhole(() => readOfOneRun(store, ref, read));
}

async function readOfOneRun<Result>(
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

async function eventsBetween(
  store: Store,
  row: InstanceRow,
  from: number,
  to: number,
  mostBytes?: number,
): Promise<RecordedEvent[]> {
  const last = Math.min(to, row.historyLength);
  if (from > last) return [];
  const chunks = await store.history(row.key, from, last, mostBytes);
  return parseChunks(chunks.map(({ events }) => events)).filter(({ seq }) => seq >= from && seq <= last);
}

async function summarize(store: Store, row: InstanceRow): Promise<InstanceSummary> {
  const { id, workflow, version, status, parentId } = row;
  const details: Details = JSON.parse(row.details);
  return {
    id,
    workflow,
    version,
    status,
    stage: details.stage ?? null,
    error: details.error ?? null,
    waitingFor: details.calls ? await withCallStatus(store, row, details) : (details.waitingFor ?? []),
    unreadEvents: unreadCount(details),
    actions: acceptedActions(status, details),
    parentId,
    createdAt: formatTime(row.createdAt),
    updatedAt: formatTime(row.updatedAt),
    ...(details.startAt !== undefined && { startAt: formatTime(details.startAt) }),
    ...(details.by && { by: details.by }),
    ...(details.restartOf && { restartOf: details.restartOf.id }),
    ...(details.isRestarted && details.startedAs && { restartedAs: details.startedAs }),
  };
}

function parseCursor(cursor: string): ListPosition {
  const match = /^(-?\d{1,15})_(\d{1,15})$/.exec(cursor);
  if (!match) throw new InvalidData('The cursor is not the `next` of any page');
  return { createdAt: Number(match[1]), key: Number(match[2]) };
}
