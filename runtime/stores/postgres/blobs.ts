import type { BlobChanges } from '../store.js';
import { texts } from './arrays.js';
import { blobLock } from './blob-schema.js';
import { type Operation, Statements } from './operation.js';
import type { Statement } from './pipeline.js';

// In one order everywhere, so that two transactions that insert the same blobs cannot deadlock.
const addBlobs: Operation<BlobChanges['added'][number]> = {
  columns: [
    ['id', 'text', (blob) => blob.id],
    ['content', 'text', (blob) => blob.text],
  ],
  sql: (given) =>
    `INSERT INTO wfc.blobs SELECT id, content FROM ${given} ORDER BY id COLLATE "C" ON CONFLICT DO NOTHING`,
};

/**
 * The texts go first, so that the lock that `use_blobs` takes is not held while they travel. A commit that `mayRelease`
 * more at its end takes that lock whole at once, since two that shared it would then wait for each other.
 */
export function blobStatements({ released, added, uses }: BlobChanges, mayRelease: boolean): Statement[] {
  const columns = [
    released.map(({ owner }) => owner),
    released.map(({ part }) => part),
    uses.map(({ owner }) => owner),
    uses.map(({ part }) => part),
    uses.map(({ id }) => id),
  ];
  const use = { text: 'SELECT wfc.use_blobs($1, $2, $3, $4, $5)', values: columns.map(texts) };
  const lock = mayRelease ? [{ text: `SELECT pg_advisory_xact_lock(${blobLock})`, values: [] }] : [];
  return [...new Statements().add(addBlobs, added).all, ...lock, use];
}
