import { readFileSync } from 'node:fs';
import { Failure, hasCode } from './failure.js';

const utf8 = new TextDecoder('utf-8', { fatal: true });

/** The text without its byte order mark. `name` opens the message if it is not UTF-8. */
export function decodeText(bytes: Uint8Array, name: string): string {
  try {
    return utf8.decode(bytes);
  } catch (cause) {
    throw new Failure(`${name} is not UTF-8 text. Save it with the encoding UTF-8.`, { cause });
  }
}

/** `undefined` if there is no such file. */
export function readBytes(path: string): Buffer | undefined {
  try {
    return readFileSync(path);
  } catch (error) {
    if (hasCode(error, 'ENOENT', 'ENOTDIR')) return undefined;
    throw hasCode(error, 'EISDIR') ? new Failure(`${path} is a folder, where a file belongs`) : error;
  }
}

/** `undefined` if there is no such file. */
export function readText(path: string): string | undefined {
  const bytes = readBytes(path);
  return bytes && decodeText(bytes, path);
}
