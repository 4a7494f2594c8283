/** What `wfc rekey` needs of a store: every text that may hold data, where it lies, while workers run. */

export type Field = string | number;

/** For each kind of text, what its place is known by. */
export interface TextPlaces {
  details: [instance: number, runId: string];
  payload: [instance: number, name: string];
  history: [instance: number, firstSeq: number, lastSeq: number, runId: string | null];
  message: [instance: number, position: number];
  page: [instance: number, page: number];
  task: [instance: number, seq: number];
  outcome: [instance: number, seq: number];
  report: [instance: number, call: string];
  record: [id: string];
  pastResult: [id: string, firstRunId: string];
  call: [target: string];
  term: [instance: number, field: string];
  blob: [id: string];
}

export interface TextColumn {
  readonly kind: keyof TextPlaces;
  readonly table: string;
  readonly column: string;
  /** The columns of a unique index. */
  readonly order: readonly string[];
  /** SQL for its `TextPlaces`, in which the table is called `t`. */
  readonly place: string;
}

export interface StoredText {
  /** Its values of `order`. */
  readonly at: readonly Field[];
  readonly place: readonly unknown[];
  /** `null` if there is none, or if it begins as was asked for. */
  readonly text: string | null;
}

export interface Rewrite {
  readonly at: readonly Field[];
  readonly before: string;
  readonly text: string;
}

export interface RenamedBlob {
  readonly id: string;
  readonly name: string;
  readonly text: string;
}

export const textsPerPage = 500;
export const bytesPerPage = 1024 * 1024;

/** It writes nothing once `keyId` has been retired, or its process lacks a key. */
export interface StoredTexts {
  readonly columns: readonly TextColumn[];
  /** The next few in order, and none at the end. */
  page(column: TextColumn, after: readonly Field[] | undefined, done: string): Promise<StoredText[]>;
  /** In one short transaction. It passes over those that have changed or are locked, and gives how many it wrote. */
  rewrite(column: TextColumn, rewrites: readonly Rewrite[], keyId: string): Promise<number>;
  /** Each that is still there gets that name and text, and keeps its uses. */
  renameBlobs(blobs: readonly RenamedBlob[], keyId: string): Promise<number>;
  instanceId(key: number): Promise<string | undefined>;
  /** Resolves once the transactions that are open now are over. While it waits, it says for whom. */
  outlastTransactions(onWait: (whom: string) => void): Promise<void>;
  /** Rewrites the files that are no larger, so that they keep no earlier text. Writers wait. Gives those that it has left. */
  compact(mostBytes: number): Promise<string[]>;
}

export function toStoredText({ order }: TextColumn, [text, ...fields]: readonly unknown[]): StoredText {
  return {
    at: fields.slice(0, order.length) as Field[],
    place: fields.slice(order.length),
    text: text as string | null,
  };
}
