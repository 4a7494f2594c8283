import type { Json } from '../../data/json.js';
import type { ValueCache } from './cache.js';
import { toPieces } from './pieces.js';
import { idOf, Reference, substitute } from './references.js';

/** From about this length as JSON, a value is stored as a blob. */
const large = 2048;

/** The fields of an event or a result that hold a workflow's data, and those that hold such fields in turn. */
export const valueFields: readonly string[] = ['input', 'output', 'data'];
const recordFields: readonly string[] = ['orStart', 'error'];

/** To begin a loop over an object's fields takes time for each of them. */
const largeObjects = new WeakSet<object>();

class Box {
  constructor(readonly value: unknown) {}
}

/** Turns values into stored text for one batch, and keeps the blobs that this refers to. */
export class Encoder {
  /** The length of the blobs that it has made. */
  length = 0;
  private readonly made = new Map<string, string>();
  /** The values whose ids the cache knew. They are written out only if the store turns out not to have them. */
  private readonly known = new Map<string, string | object>();

  constructor(private readonly cache: ValueCache) {}

  /** Unless it `mayChange`, no list or object in it may be changed afterwards. */
  value(value: unknown, mayChange = false): string {
    if (typeof value !== 'string' && (typeof value !== 'object' || value === null)) return JSON.stringify(value);
    if (value instanceof Reference) return `\t${value.id}`;
    if (isSmall(value)) return JSON.stringify(value);
    if (typeof value !== 'string' && !mayChange) largeObjects.add(value);
    const id = mayChange && typeof value !== 'string' ? undefined : this.cache.idOf(value);
    if (id === undefined) return this.write(value, mayChange);
    this.known.set(id, this.cache.add(id, value as Json) as string | object);
    return `\t${id}`;
  }

  /** An event or a result. All but its data stays in the text, so that it can be read without the blobs. */
  record(record: object): string {
    if (isSmall(record)) return JSON.stringify(record);
    return objectText(record, (value, field) => {
      if (valueFields.includes(field)) return this.value(value);
      return recordFields.includes(field) ? this.record(value as object) : JSON.stringify(value);
    });
  }

  /** With each large text replaced by an equal one that is in memory already. */
  share<Value>(value: Value): Value {
    if (isSmall(value)) return value;
    // Equal texts cannot be told apart, so each is first put in a box.
    const box = (part: unknown): unknown => {
      const id = typeof part === 'string' && part.length >= large ? this.cache.idOf(part) : undefined;
      return id === undefined ? part : new Box(this.cache.get(id) ?? part);
    };
    return substitute(substitute(value, box), (part) => (part instanceof Box ? part.value : part));
  }

  /** `undefined` for a blob that this batch has only seen a reference to. */
  textOf(id: string): string | undefined {
    const value = this.made.has(id) ? undefined : this.known.get(id);
    if (value !== undefined) this.write(value, false);
    return this.made.get(id);
  }

  private write(value: string | object, mayChange: boolean): string {
    const text = typeof value === 'string' ? JSON.stringify(value) : this.partsText(value, mayChange);
    if (text.length < large) return text;
    const id = this.addText(text);
    if (typeof value === 'string' || !(mayChange || hasReference(value))) this.cache.add(id, value as Json);
    return `\t${id}`;
  }

  private partsText(value: object, mayChange: boolean): string {
    if ((Array.isArray(value) ? value : Object.values(value)).every(isSmall)) return JSON.stringify(value);
    if (!Array.isArray(value)) return objectText(value, (part) => this.value(part, mayChange));
    return `[${value.map((item) => this.value(item ?? null, mayChange)).join(',')}]`;
  }

  private addText(text: string): string {
    const pieces = toPieces(text);
    if (pieces.length === 1) return this.addBlob(text);
    return this.addText(pieces.map((piece) => `\n${this.addBlob(piece)}`).join(''));
  }

  private addBlob(text: string): string {
    const id = idOf(text);
    if (!this.made.has(id)) this.made.set(id, text);
    this.length += text.length;
    return id;
  }
}

function objectText(object: object, textOf: (value: unknown, field: string) => string): string {
  const fields = Object.entries(object).filter(([, value]) => value !== undefined);
  return `{${fields.map(([field, value]) => `${JSON.stringify(field)}:${textOf(value, field)}`).join(',')}}`;
}

function hasReference(value: unknown): boolean {
  if (typeof value !== 'object' || value === null) return false;
  return value instanceof Reference || (Array.isArray(value) ? value : Object.values(value)).some(hasReference);
}

function isSmall(value: unknown): boolean {
  return roomAfter(value, large) > 0;
}

/** Subtracts about the value's length as JSON, and looks no further once nothing is left. */
function roomAfter(value: unknown, room: number): number {
  if (typeof value === 'string') return room - value.length - 3;
  if (typeof value !== 'object' || value === null) return room - 5;
  if (value instanceof Reference) return 0;
  let left = room - 3;
  if (Array.isArray(value)) {
    for (let index = 0; index < value.length && left > 0; index++) left = roomAfter(value[index], left);
  } else {
    if (largeObjects.has(value)) return 0;
    for (const field in value) {
      left = roomAfter((value as Record<string, unknown>)[field], left - field.length - 3);
      if (left <= 0) break;
    }
  }
  return left;
}
