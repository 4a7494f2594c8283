import type { Json } from '../../data/json.js';
import type { Blobs } from './blobs.js';
import { Encoder } from './encoder.js';
import { hasReferences, idsIn, lengthOfBlob, lengthOfBlobs, referencesIn, withValues } from './references.js';

/** The length, as JSON, of the values that are read in one go. One that is longer is read alone. */
export const mostReadAtOnce = 4 * 1024 * 1024;

/** The large values that one batch reads and writes. */
export class BatchBlobs {
  readonly encoder: Encoder;
  /** The length of those that it has read. */
  private readLength = 0;
  private readonly values = new Map<string, Json>();
  /** Until a text with a reference has been read, no value need be searched for one. */
  hasMetReferences = false;

  constructor(private readonly blobs: Blobs) {
    this.encoder = new Encoder(blobs.cache);
  }

  /** The length of all that it holds. */
  get length(): number {
    return this.readLength + this.encoder.length;
  }

  /** For every stored text that may be parsed, and given to a run. */
  notice<Texts extends readonly (string | undefined)[]>(texts: Texts): Texts {
    this.hasMetReferences ||= texts.some((text) => text !== undefined && hasReferences(text));
    return texts;
  }

  isLoaded(value: unknown): boolean {
    return !this.hasMetReferences || [...referencesIn(value)].every((id) => this.values.has(id));
  }

  /** Reads the values of the first of these, and of as many more as may be read at once. */
  loadAhead(holders: readonly unknown[]): Promise<void> {
    return this.load(idsAhead(holders).ids);
  }

  async load(ids: Iterable<string>): Promise<void> {
    const wanted = [...ids].filter((id) => !this.values.has(id));
    await this.blobs.load(wanted, this.values);
    this.readLength += lengthOfBlobs(wanted);
  }

  /** As a run is to get it, sharing its large texts with equal ones. It must be loaded. */
  whole<Value>(value: Value): Value {
    const shared = this.encoder.share(value);
    return this.hasMetReferences ? withValues(shared, this.values) : shared;
  }
}

/** The blobs of the first `count` holders. */
export function idsAhead(
  holders: readonly unknown[],
  mostLength = mostReadAtOnce,
): { ids: Set<string>; count: number } {
  const ids = new Set<string>();
  let length = 0;
  let count = 0;
  for (const holder of holders) {
    const added = [...referencesIn(holder)].filter((id) => !ids.has(id));
    for (const id of added) length += lengthOfBlob(id);
    if (count > 0 && length > mostLength) break;
    for (const id of added) ids.add(id);
    count++;
  }
  return { ids, count };
}

/** The blobs that the texts refer to, and the length of both together. */
export function weigh(texts: readonly string[]): { ids: Set<string>; length: number } {
  const ids = new Set(texts.flatMap(idsIn));
  return { ids, length: texts.reduce((length, text) => length + text.length, lengthOfBlobs(ids)) };
}
