/**
 * Stored text is JSON in which a reference may stand for a large value: a tab, and the id of a blob. In a blob, a line
 * feed and an id stand for a piece of its text. `JSON.stringify` writes neither character, so no data can pass for a
 * reference, and `JSON.parse` refuses a text that has one. This form is stored.
 */
import { createHash } from 'node:crypto';
import { type Json, setField } from '../../data/json.js';

const hashLength = 32;
const sizeLength = 7;
export const referenceLength = 1 + hashLength + sizeLength;

const references = /[\t\n](.{39})/g;

/** A large value that has not been read. It can be stored again as it is. */
export class Reference {
  constructor(readonly id: string) {}

  toJSON(): never {
    throw new Error(`The large value ${this.id} has not been read`);
  }
}

/** The hash of the text, and its `wholeLength`. */
export function idOf(text: string): string {
  const hash = createHash('sha256').update(text).digest('base64url').slice(0, hashLength);
  return hash + wholeLength(text).toString(36).padStart(sizeLength, '0');
}

export function lengthOfBlob(id: string): number {
  return Number.parseInt(id.slice(hashLength), 36);
}

export function lengthOfBlobs(ids: Iterable<string>): number {
  let length = 0;
  for (const id of ids) length += lengthOfBlob(id);
  return length;
}

/** With all its references written out. */
function wholeLength(text: string): number {
  const ids = idsIn(text);
  return text.length + lengthOfBlobs(ids) - ids.length * referenceLength;
}

/** For any text but a blob's. */
export function hasReferences(text: string): boolean {
  return text.includes('\t');
}

export function idsIn(text: string): string[] {
  if (!hasReferences(text) && !text.includes('\n')) return [];
  return (text.match(references) ?? []).map(idOfReference);
}

/** A copy, since a slice would keep the whole of its text in memory. */
function idOfReference(reference: string): string {
  return Buffer.from(reference, 'latin1').toString('latin1', 1);
}

export function joinPieces(text: string, textOf: (id: string) => string): string {
  return text.replace(/\n(.{39})/g, (_, id) => joinPieces(textOf(id), textOf));
}

/** As `JSON.parse`, with a `Reference` for each large value, or what `valueAt` gives. */
export function parse<Value>(text: string, valueAt = (id: string): unknown => new Reference(id)): Value {
  if (!hasReferences(text)) return JSON.parse(text);
  // This number is read as Infinity, which no JSON value holds.
  const marked = JSON.parse(text.replace(references, '[1e999,"$1"]'));
  return substitute(marked, (value) =>
    Array.isArray(value) && value[0] === Number.POSITIVE_INFINITY ? valueAt(value[1]) : value,
  );
}

/** The ids of the `Reference`s in a value. */
export function referencesIn(value: unknown, ids = new Set<string>()): Set<string> {
  if (value instanceof Reference) ids.add(value.id);
  else if (typeof value === 'object' && value !== null)
    for (const part of Object.values(value)) referencesIn(part, ids);
  return ids;
}

/** With each `Reference` replaced. All must be among the `values`. */
export function withValues<Value>(value: Value, values: ReadonlyMap<string, Json>): Value {
  return substitute(value, (part) => (part instanceof Reference ? (values.get(part.id) ?? part.toJSON()) : part));
}

/** Copies only the lists and objects in which `replace` changes something. */
export function substitute<Value>(value: Value, replace: (part: unknown) => unknown): Value {
  const replaced = replace(value);
  if (replaced !== value || typeof value !== 'object' || value === null) return replaced as Value;
  const fields = value as Record<string, unknown>;
  let copy: Record<string, unknown> | undefined;
  for (const field of Array.isArray(value) ? value.keys() : Object.keys(value)) {
    const part = substitute(fields[field], replace);
    if (part === fields[field]) continue;
    copy ??= (Array.isArray(value) ? [...value] : { ...value }) as Record<string, unknown>;
    setField(copy, String(field), part);
  }
  return (copy ?? value) as Value;
}
