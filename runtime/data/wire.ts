/** JSON that arrives from another program, read within the limits. */
import { InvalidData, LimitExceeded } from './errors.js';
import type { Json } from './json.js';
import type { Limits } from './limits.js';

/** A payload that is within its limit may take three times the bytes once its text is escaped, plus an envelope. */
export function mostBodyBytes(limits: Limits): number {
  return 3 * limits.payloadBytes + 64 * 1024;
}

export function bodyTooLarge(subject: string, limits: Limits): LimitExceeded {
  return new LimitExceeded(
    `${subject} is too large: a payload has at most ${limits.payloadBytes} bytes (limits.payloadBytes)`,
  );
}

/** Stops reading as soon as the body is too large. */
export async function readBytes(
  chunks: AsyncIterable<Uint8Array> | null,
  subject: string,
  limits: Limits,
): Promise<Uint8Array> {
  const read: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of chunks ?? []) {
    size += chunk.length;
    if (size > mostBodyBytes(limits)) throw bodyTooLarge(subject, limits);
    read.push(chunk);
  }
  return Buffer.concat(read, size);
}

/** The levels that may stand around a payload: `{ orStart: { input } }`. */
const envelopeDepth = 2;
/** The levels that a response may have beyond a payload's, in fields that its type drops. */
export const droppedDepth = 1000;

/** The parser's own message, which may quote the text, is only the `cause` of the `InvalidData`. */
export function parseJson(text: string, subject: string, limits: Limits, spareDepth = envelopeDepth): Json {
  // Parsing a megabyte of brackets would build a million arrays before anything could refuse them.
  if (nestsDeeperThan(text, limits.payloadDepth + spareDepth)) {
    throw new LimitExceeded(`${subject} nests more than ${limits.payloadDepth} deep (limits.payloadDepth)`);
  }
  try {
    return JSON.parse(text);
  } catch (cause) {
    throw new InvalidData(`${subject} is not valid JSON`, { cause });
  }
}

const escapeOrQuoteOrNumber = /\\.|"|-?\d[\d.eE+-]*/g;

/** Other languages have 64-bit ids, which `JSON.parse` would round to another id. `json` is known to parse. */
export function inexactIntegers(json: string): string[] {
  return longIntegers(json).filter((token) => String(Number(token)) !== token);
}

/** Those of 16 digits or more, as they are written. */
export function longIntegers(json: string): string[] {
  const integers: string[] = [];
  if (!/\d{16}/.test(json)) return integers;
  let inString = false;
  for (const [token] of json.matchAll(escapeOrQuoteOrNumber)) {
    if (token === '"') inString = !inString;
    if (!inString && /^-?\d{16,}$/.test(token)) integers.push(token);
  }
  return integers;
}

export function checkExactIntegers(json: string, subject: string): void {
  const [token] = inexactIntegers(json);
  if (token === undefined) return;
  const shown = token.length > 40 ? `${token.slice(0, 40)}…` : token;
  throw new InvalidData(`${subject} holds ${shown}, which is too large to be an exact number. Write it as "${shown}"`);
}

function nestsDeeperThan(text: string, most: number): boolean {
  let depth = 0;
  let inString = false;
  for (let index = 0; index < text.length && depth <= most; index++) {
    const character = text[index];
    if (character === '"') inString = !inString;
    else if (inString) index += character === '\\' ? 1 : 0;
    else if (character === '[' || character === '{') depth++;
    else if (character === ']' || character === '}') depth--;
  }
  return depth > most;
}
