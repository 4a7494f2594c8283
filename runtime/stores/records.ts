/** Small rows that the host keeps apart from instances: requests, waits by key, and published events. */

export interface RecordRow {
  readonly id: string;
  /** Rises with every write to it. */
  readonly revision: number;
  /** The list in which it stands, if any: by `rank`, and then in the order in which they were added. */
  readonly list: string | null;
  readonly rank: number;
  readonly owner: string | null;
  readonly expiresAt: number | null;
  /** JSON that only the host reads. */
  readonly content: string;
}

export type RecordQuery =
  /** Those that exist, in any order. */
  | { readonly ids: readonly string[] }
  /** The first `limit` of each list, each list in its order. */
  | { readonly lists: readonly string[]; readonly limit: number }
  | { readonly owner: string }
  /** The earliest first. */
  | { readonly expiredBy: number; readonly limit: number };

/** Applied in this order. An id is in at most one of `removed`, `changed` and `added`. */
export interface RecordChanges {
  /** The owners all of whose records are deleted. */
  readonly cleared: readonly string[];
  /** Each must be there, with this revision. */
  readonly removed: readonly RecordRow[];
  /** Each must be there, with the revision before this one. */
  readonly changed: readonly RecordRow[];
  /** None must be there. */
  readonly added: readonly RecordRow[];
  /** Of each pair of lists, one must be empty afterwards, whatever other commits are under way. */
  readonly exclusive: readonly (readonly [string, string])[];
}
