import type { Command } from 'commander';
import { type Key, readKeys } from '../../host/encryption/keys.js';
import { type Rekeyed, rekey } from '../../host/encryption/rekey.js';
import type { GuardedStore } from '../../stores/key-guard.js';
import type { StoredTexts } from '../../stores/stored-texts.js';
import { isPostgres, refuseOtherUrl } from '../engine.js';
import { Failure, WrongCall } from '../failure.js';
import { addSettings, jsonOption, resolveSettings, type Settings } from '../settings.js';
import { counted, note, oneLine, print, printJson } from '../terminal.js';

interface Flags extends Partial<Settings> {
  readonly compact?: boolean;
  readonly json?: true;
}

/** Up to this size, compacting holds writers up for a few seconds. */
const mostCompactedUnasked = 256 * 1024 * 1024;
const progressInterval = 2000;

export function define(command: Command): void {
  addSettings(command, 'db')
    .option('--compact', 'also rewrite files of over 256 MiB, so that they keep no old text; writers wait meanwhile')
    .option('--no-compact', 'rewrite no file')
    .addOption(jsonOption())
    .action(run);
}

async function run(flags: Flags): Promise<void> {
  const keys = readKeys(undefined);
  if (keys.length === 0) {
    throw new WrongCall('Set WFC_KEYS to the key that is to encrypt all data, and after it any that is in use now.');
  }
  const [store, texts] = await open(resolveSettings(flags), keys);
  let shownAt = performance.now();
  const result = await rekey(store, texts, keys, {
    mostCompacted: flags.compact === undefined ? mostCompactedUnasked : flags.compact ? Number.POSITIVE_INFINITY : -1,
    onWait: (whom) => note(oneLine(`Waiting for ${whom} to end`)),
    onStep(table, written) {
      if (performance.now() - shownAt < progressInterval) return;
      shownAt = performance.now();
      note(`${counted(written, 'value')} so far, now in ${table}`);
    },
  }).finally(() => store.close());
  if (flags.json) printJson({ ...result, keys: keys.map(({ id }) => ({ id, needed: result.needed.includes(id) })) });
  else report(result, keys);
  const { count } = result.unreadable;
  if (count === 0) return;
  throw new Failure(`${counted(count, 'value')} could not be decrypted. Restore or purge those, and run this again.`);
}

async function open({ db, schema }: Settings, keys: readonly Key[]): Promise<[GuardedStore, StoredTexts]> {
  const keyIds = keys.map(({ id }) => id);
  if (isPostgres(db)) {
    const { PostgresStore } = await import('../../stores/postgres/store.js');
    const { PostgresTexts } = await import('../../stores/postgres/stored-texts.js');
    const store = new PostgresStore(db, schema, keyIds);
    return [store, new PostgresTexts(store.database)];
  }
  refuseOtherUrl(db);
  const { SqliteStore } = await import('../../stores/sqlite/store.js');
  const { SqliteTexts } = await import('../../stores/sqlite/stored-texts.js');
  const store = new SqliteStore(db, { mustExist: true, keyIds });
  return [store, new SqliteTexts(store.connection)];
}

function report({ written, needed, notCompacted, unreadable }: Rekeyed, keys: readonly Key[]): void {
  print(`Encrypted ${counted(written, 'value')} with key 1 (id ${keys[0]?.id}).`);
  for (const place of unreadable.places) print(oneLine(`Cannot be decrypted: ${place}`));
  for (const [index, { id }] of keys.entries()) {
    if (id === keys[0]?.id) continue;
    const verdict = needed.includes(id) ? 'is still needed' : 'is no longer needed, except to read earlier backups';
    print(`Key ${index + 1} (id ${id}) ${verdict}.`);
  }
  if (notCompacted.length === 0) print('Earlier backups and archived logs keep the data as it was.');
  else {
    print(oneLine(`The free space of these may keep data as it was: ${notCompacted.join(', ')}.`));
    print('"wfc rekey --compact" rewrites them, and writers wait meanwhile.');
  }
}
