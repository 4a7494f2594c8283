/** Encrypts what is written in a caller's own transaction, which passes by `commit`. */
import type { JoinedTransaction, OutboxTables } from '../../stores/outbox.js';
import { failureOf } from '../../stores/store-error.js';
import type { BlobNames } from './blob-names.js';
import { sealTexts, withSealedRow } from './changes.js';
import type { Sealer } from './cipher.js';
import type { Keyring } from './keyring.js';
import { apart, openApart } from './texts.js';
import { EncryptedTransaction } from './transaction.js';

export function encryptedTables(tables: OutboxTables, keyring: Keyring, blobs: BlobNames): OutboxTables {
  return {
    page: (after, limit) => tables.page(after, limit),
    held: (ids) => tables.held(ids),
    begin: async () => new EncryptedTransaction(await tables.begin(), 'optimistic', keyring, blobs),
    read: async (targets) =>
      (await tables.read(targets)).map(({ row, calls }) => ({
        row,
        calls: calls.map((call) => ({
          ...call,
          content: openApart(keyring.opener, apart.call(call.target), call.content, 'A call of a transaction'),
        })),
      })),
  };
}

export function encryptedJoin(joined: JoinedTransaction, keyring: Keyring): JoinedTransaction {
  /** A key that has just been replaced writes nothing, and leaves the caller's transaction as it was. */
  const write = async <Result>(attempt: (sealer: Sealer) => Promise<Result>): Promise<Result> => {
    const sealer = await keyring.register();
    return attempt(sealer).catch((error) => {
      if (failureOf(error) !== 'conflict' || keyring.sealer === sealer) throw error;
      return write(attempt);
    });
  };
  return {
    notes: (group) => joined.notes(group),
    reserve: (id) => joined.reserve(id),
    addInstance: (instance, note) =>
      write((sealer) => {
        const sealed = withSealedRow(sealer, instance);
        return joined.addInstance(sealed, note, () => sealTexts(sealer, instance, sealed));
      }),
    addCall: (call, note) =>
      write((sealer) => joined.addCall({ ...call, content: sealer.seal(apart.call(call.target), call.content) }, note)),
  };
}
