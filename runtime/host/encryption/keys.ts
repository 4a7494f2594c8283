/** The option `keys`. With `with-keys.ts` it is all of encryption that is loaded where there are none. */
import { createHmac } from 'node:crypto';
import { InvalidData } from '../../data/errors.js';

export interface Key {
  /** Eight characters that stand in each text which it has encrypted, and tell nothing of it. */
  readonly id: string;
  derive(purpose: string): Buffer;
}

/** No message holds any part of a key. */
export function readKeys(option: unknown): Key[] {
  const source = option === undefined ? 'WFC_KEYS' : 'keys';
  const given = option === undefined ? process.env.WFC_KEYS || undefined : option;
  if (given === undefined) return [];
  const list = typeof given === 'string' ? given.split(',') : given;
  if (!Array.isArray(list) || list.length === 0) throw new InvalidData('keys must be a list of at least one key.');
  return list.map((key, index) => {
    const text = typeof key === 'string' ? key.trim() : undefined;
    const isBase64 = text !== undefined && /^[\w+/-]*={0,2}$/.test(text);
    const bytes = isBase64 ? Buffer.from(text, 'base64') : ArrayBuffer.isView(key) && Buffer.from(key as Uint8Array);
    if (bytes === false || bytes.length !== 32) {
      const fault = bytes ? `has ${bytes.length} bytes` : 'is not base64';
      throw new InvalidData(
        `Key ${index + 1} of ${source} ${fault}. A key is 32 random bytes in base64, as from: openssl rand -base64 32`,
      );
    }
    const derive = (purpose: string): Buffer => createHmac('sha256', bytes).update(`wfc ${purpose}`).digest();
    return { id: derive('id').toString('hex', 0, 4), derive };
  });
}
