import { execFileSync, spawnSync } from 'node:child_process';
import { appendFileSync, mkdtempSync, rmdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { onTestFinished } from 'vitest';
import { SqliteStore } from '../../runtime/stores/sqlite/store.js';
import { temporaryFile } from '../host/support.js';

const megabytes = 16;
const mount = (folder) => spawnSync('mount', ['-t', 'tmpfs', '-o', `size=${megabytes}m`, 'tmpfs', folder]).status === 0;

function mayMount() {
  const folder = mkdtempSync(join(tmpdir(), 'wfc-disk-'));
  const isMounted = mount(folder);
  if (isMounted) execFileSync('umount', [folder]);
  rmdirSync(folder);
  return isMounted;
}

export function tmpfs() {
  const path = temporaryFile();
  const filler = join(dirname(path), 'filler');
  if (!mount(dirname(path))) throw new Error('The tmpfs could not be mounted');
  onTestFinished(() => void execFileSync('umount', ['-l', dirname(path)]));
  return {
    path,
    connect: () => new SqliteStore(path),
    /** Another program takes all that is free. */
    fill() {
      try {
        for (;;) appendFileSync(filler, Buffer.alloc(1024 * 1024));
      } catch (error) {
        if (error.code !== 'ENOSPC') throw error;
      }
    },
    free: () => rmSync(filler),
  };
}

/** The database cannot grow past a limit, as on a full disk, but its log can. */
function pageLimit() {
  const path = temporaryFile();
  let pages = megabytes * 256;
  let databases = [];
  const limitTo = (count) => {
    pages = count;
    databases = databases.filter(({ open }) => open);
    for (const database of databases) database.pragma(`max_page_count = ${pages}`);
  };
  return {
    path,
    connect() {
      const store = new SqliteStore(path);
      databases.push(store.connection.database);
      limitTo(pages);
      return store;
    },
    /** A hard limit knows no reserve, and a `terminate` may need a new page. */
    standInForReserve: () => limitTo(pages + 4),
    fill: () => limitTo(1),
    free: () => limitTo(megabytes * 256),
  };
}

/** The real one needs the right to mount. */
export const canMount = mayMount();
export const smallDisks = [['a limit on pages', pageLimit], ...(canMount ? [['a tmpfs', tmpfs]] : [])];
