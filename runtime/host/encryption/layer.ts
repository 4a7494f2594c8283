/** A store that encrypts what it hands to another, and decrypts what it reads. A text that is not encrypted is read as it is. */
import type { ActivityTransactions } from '../../stores/activity-transactions.js';
import { takeBytes, totalBytes } from '../../stores/byte-limit.js';
import type { GuardedStore } from '../../stores/key-guard.js';
import type { JoinedTransaction, OutboxTables } from '../../stores/outbox.js';
import type { HistoryChunk, InstanceRow, Store } from '../../stores/store.js';
import { encryptedOutcomes } from './activity-transactions.js';
import { BlobNames } from './blob-names.js';
import { openRow } from './details.js';
import { Keyring } from './keyring.js';
import type { Key } from './keys.js';
import { encryptedJoin, encryptedTables } from './outbox.js';
import { withStageForms } from './stages.js';
import { openTask } from './tasks.js';
import { apart, openApart, openChunks, openMessages, openPage, openPayload, tryApart } from './texts.js';
import { EncryptedTransaction } from './transaction.js';
import { Unreadable } from './unreadable.js';

/** The calls that carry no data. Naming them makes `tsc` ask of each new one which kind it is. */
type Clear =
  | 'isEncrypted'
  | 'readingThrough'
  | 'poll'
  | 'revisions'
  | 'count'
  | 'lease'
  | 'workers'
  | 'owned'
  | 'holdsTasks'
  | 'waitingIn'
  | 'waitingOfKind'
  | 'namedQueues'
  | 'queueCounts'
  | 'definitions'
  | 'definitionContent'
  | 'endTransactionsOf'
  | 'watch'
  | 'close';

export type Encrypting = Required<Omit<Store, Clear>>;

export class Layer {
  private readonly keyring: Keyring;
  private readonly blobs: BlobNames;

  constructor(store: GuardedStore, keys: readonly Key[]) {
    this.keyring = new Keyring(store, keys);
    this.blobs = new BlobNames(store, this.keyring);
  }

  tables(tables: OutboxTables): OutboxTables {
    return encryptedTables(tables, this.keyring, this.blobs);
  }

  joined(transaction: JoinedTransaction): JoinedTransaction {
    return encryptedJoin(transaction, this.keyring);
  }

  /** Where one read serves many callers, a text is opened when it is looked at, so that a bad one fails only its own. */
  over(store: Store): Encrypting {
    const { keyring, blobs } = this;
    const { opener } = keyring;
    return {
      begin: async (mode) => new EncryptedTransaction(await store.begin(mode), mode, keyring, blobs),
      blobs: (ids) => blobs.read(ids),
      hasBlobs: (ids) => blobs.has(ids),
      leasedTasks: async (worker) => (await store.leasedTasks(worker)).map((task) => openTask(opener, task)),
      activityTransactions: async () =>
        encryptedOutcomes((await store.activityTransactions?.()) as ActivityTransactions, keyring),
      backlog: async (key, from, limit) =>
        (await store.backlog(key, from, limit)).map((page) => openPage(opener, key, page)),
      async find(id) {
        const row = await store.find(id);
        return row && openRow(opener, row);
      },
      async read(id) {
        const stored = await store.read(id);
        if (!stored) return undefined;
        const [input, state, result] = (['input', 'state', 'result'] as const).map((name) =>
          openPayload(opener, stored.row.key, name, stored[name]),
        );
        return { row: openRow(opener, stored.row), input, state, result };
      },
      results: async (ids) =>
        (await store.results(ids)).map((stored) => ({
          ...openRow(opener, stored),
          get result() {
            return openPayload(opener, stored.key, 'result', stored.result);
          },
        })),
      async pastResult(id, firstRunId) {
        const stored = await store.pastResult(id, firstRunId);
        return stored && openApart(opener, apart.pastResult(id, firstRunId), stored, "The instance's result");
      },
      records: async (query) =>
        (await store.records(query)).map((row) => {
          let content: string | undefined;
          return {
            ...row,
            get content() {
              content ??= openApart(opener, apart.record(row.id), row.content, 'A request or a published event');
              return content;
            },
          };
        }),
      calls: async (calls) =>
        (await store.calls(calls)).map((status, index) => {
          const [instance = 0, , call = ''] = calls[index] ?? [];
          const report = status.report && tryApart(opener, apart.report(instance, call), status.report);
          if (report !== undefined) return { ...status, report };
          return { ...status, report: null, fault: new Unreadable('The progress of the call') };
        }),
      history: (key, fromSeq, toSeq, mostBytes) =>
        upToBytes<HistoryChunk>(
          ({ events }) => events,
          mostBytes,
          async (earlier, left) => {
            const from = (earlier.at(-1)?.lastSeq ?? fromSeq - 1) + 1;
            const stored = earlier.length > 0 && from > toSeq ? [] : await store.history(key, from, toSeq, left);
            return [stored, openChunks(opener, key, stored)];
          },
        ),
      inbox: (key, limit, mostBytes, skip = 0) =>
        upToBytes<string>(String, mostBytes, async ({ length }, left) => {
          const stored = await store.inbox(key, limit - length, left, skip + length);
          return [stored, openMessages(opener, key, stored)];
        }),
      countOf: async (filter) => store.countOf(await withStageForms(keyring, filter)),
      list: (filter, after, limit, mostBytes) =>
        upToBytes<InstanceRow>(
          ({ details }) => details,
          mostBytes,
          async (earlier, left) => {
            const more = limit - earlier.length;
            const stored =
              more > 0
                ? await store.list(await withStageForms(keyring, filter), earlier.at(-1) ?? after, more, left)
                : [];
            return [stored, stored.map((row) => openRow(opener, row))];
          },
        ),
    };
  }
}

/** What is encrypted is longer, and readers tell by the size whether more may follow. So this reads on. */
async function upToBytes<Item>(
  textOf: (item: Item) => string,
  mostBytes: number | undefined,
  read: (earlier: readonly Item[], left: number | undefined) => Promise<[stored: Item[], opened: Item[]]>,
): Promise<Item[]> {
  if (mostBytes === undefined) return (await read([], undefined))[1];
  const items: Item[] = [];
  let left = mostBytes;
  do {
    const [stored, opened] = await read(items, left);
    for (const item of opened) items.push(item);
    left = totalBytes(stored.map(textOf)) < left ? 0 : left - totalBytes(opened.map(textOf));
  } while (left > 0);
  return takeBytes(items, textOf, mostBytes);
}
