import { statSync } from 'node:fs';

/** Of a SQLite database that is closed. Its reserve holds no data, and would swamp a small figure. */
export function bytesOnDisk(path: string): number {
  return sizeOf(path) + sizeOf(`${path}-wal`);
}

export function reservedBytes(path: string): number {
  return sizeOf(`${path}-reserve`);
}

function sizeOf(path: string): number {
  return statSync(path, { throwIfNoEntry: false })?.size ?? 0;
}
