import { type Json, ownCopy } from '../../data/json.js';
import type { Store } from '../../stores/store.js';
import { ValueCache } from './cache.js';
import { hasReferences, idOf, idsIn, joinPieces, parse, referencesIn, withValues } from './references.js';

/** What refers to a blob has either changed since it was read, or the database is damaged. */
export class MissingValue extends Error {
  override readonly name = 'MissingValue';

  constructor(readonly id: string) {
    super(`A large value is missing from the database, or is damaged (blob ${id})`);
  }
}

/** What a read needs. */
export interface Source {
  readonly store: Store;
  readonly blobs: Blobs;
}

/** Reads large values. */
export class Blobs {
  readonly cache = new ValueCache();

  constructor(private readonly store: Store) {}

  /** By id. Others may hold the same values, so they must not be changed. */
  async load(ids: Iterable<string>, values = new Map<string, Json>()): Promise<Map<string, Json>> {
    const texts = new Map<string, string>();
    const wanted = [...ids];
    const isUnknown = (id: string): boolean => {
      const value = values.get(id) ?? this.cache.get(id);
      if (value !== undefined) values.set(id, value);
      return value === undefined;
    };
    for (let level = wanted.filter(isUnknown); level.length > 0; ) {
      const unread = [...new Set(level)].filter((id) => !texts.has(id));
      const found = await this.store.blobs(unread);
      level = unread.flatMap((id, index) => {
        const text = found[index];
        if (text === undefined || idOf(text) !== id) throw new MissingValue(id);
        texts.set(id, text);
        // A piece is needed as text, though it may be the text of a value too.
        return idsIn(text).filter((inner) => text.includes(`\n${inner}`) || isUnknown(inner));
      });
    }

    const textOf = (id: string): string => texts.get(id) ?? '';
    const valueAt = (id: string): Json => {
      const value = values.get(id) ?? this.cache.add(id, parse(joinPieces(textOf(id), textOf), valueAt));
      values.set(id, value);
      return value;
    };
    for (const id of wanted) valueAt(id);
    return values;
  }

  /** With each `Reference` replaced. */
  async whole<Value>(value: Value): Promise<Value> {
    const ids = referencesIn(value);
    return ids.size === 0 ? value : withValues(value, await this.load(ids));
  }

  /** As `JSON.parse`, with every value whole. */
  async read<Value>(text: string): Promise<Value> {
    if (!hasReferences(text)) return JSON.parse(text);
    const values = await this.load(idsIn(text));
    return ownCopy(parse(text, (id) => values.get(id))) as Value;
  }
}

/** For a read that takes no lock: a blob may be deleted just after the text that refers to it was read. */
export async function untilWhole<Result>(read: () => Promise<Result>): Promise<Result> {
  for (let missing: string | undefined; ; ) {
    try {
      return await read();
    } catch (error) {
      if (!(error instanceof MissingValue) || error.id === missing) throw error;
      missing = error.id;
    }
  }
}
