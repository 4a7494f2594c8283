import { randomBytes } from 'node:crypto';
import {
  closeSync,
  existsSync,
  fchownSync,
  fsyncSync,
  openSync,
  readdirSync,
  readFileSync,
  realpathSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { makeFolder } from './make-folder.js';

/** A draft that stands this long is taken for that of a process which has died. */
const abandonedAfter = 2000;

/**
 * Replaces a file that only its owner may read, whole or not at all, and one process at a time. `change` gets its text,
 * which is empty if there is no file, and may be called again.
 *
 * The draft is also the lock: a process goes on only if it sees no other's beside its own. One that was only slow, and
 * whose draft has been cleared away, has nothing left to rename. So no timing can lose a change.
 */
export async function changeFile(given: string, change: (text: string) => string): Promise<void> {
  const path = existsSync(given) ? realpathSync(given) : given;
  const folder = dirname(path);
  const prefix = `${basename(path)}.draft-`;
  const firstSeen = new Map<string, number>();
  makeFolder(folder);
  while (true) {
    const own = prefix + randomBytes(8).toString('hex');
    const draft = openSync(join(folder, own), 'wx', 0o600);
    let others: string[];
    try {
      others = readdirSync(folder).filter((name) => name.startsWith(prefix) && name !== own);
      if (others.length === 0) {
        write(draft, path, change);
        if (moveIfThere(join(folder, own), path)) return syncFolder(folder);
      }
    } finally {
      closeSync(draft);
      rmSync(join(folder, own), { force: true });
    }
    for (const name of others) {
      const since = firstSeen.get(name) ?? performance.now();
      firstSeen.set(name, since);
      if (performance.now() - since > abandonedAfter) rmSync(join(folder, name), { force: true });
    }
    await sleep(Math.random() * 50);
  }
}

function write(draft: number, path: string, change: (text: string) => string): void {
  const earlier = statSync(path, { throwIfNoEntry: false });
  writeFileSync(draft, change(earlier ? readFileSync(path, 'utf8') : ''));
  // After sudo, the file's owner must still be able to read it.
  if (earlier && process.getuid?.() === 0) fchownSync(draft, earlier.uid, earlier.gid);
  fsyncSync(draft);
}

function moveIfThere(from: string, to: string): boolean {
  try {
    renameSync(from, to);
    return true;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ENOENT') return false;
    throw error;
  }
}

function syncFolder(folder: string): void {
  if (process.platform === 'win32') return;
  const descriptor = openSync(folder, 'r');
  try {
    fsyncSync(descriptor);
  } finally {
    closeSync(descriptor);
  }
}
