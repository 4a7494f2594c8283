import { createHash } from 'node:crypto';

/** The ids that promise 8 fixes for ever, worked out apart from the runtime and with another SHA-256. */
export function derivedId(purpose: 'call' | 'child' | 'uuid', runId: string, ...rest: (string | number)[]): string {
  const hex = createHash('sha256')
    .update(JSON.stringify([purpose, runId, ...rest]))
    .digest('hex');
  const variant = '89ab'[Number.parseInt(hex[16], 16) % 4];
  return `${hex.slice(0, 8)}-${hex.slice(8, 12)}-4${hex.slice(13, 16)}-${variant}${hex.slice(17, 20)}-${hex.slice(20, 32)}`;
}

/** The id without what was added to it as a failed instance was set aside. */
export function baseId(id: string): string {
  return id.replace(/(~[0-9a-f]{8})+$/, '');
}
