import { type Json, sizeOf } from '../data/json.js';
import { isList, type JsonObject } from '../data/shape.js';
import { fnv } from './checksum.js';
import { ValueHash } from './value-hash.js';
import { bareObject, toBare } from './values.js';

/** A search that is made once for each value is cheaper without a set. */
const searchesBeforeIndexing = 4;

/**
 * The value of a field of `state`. It grows in place while nothing else refers to it, and what is known of it follows
 * each addition, so that the nth addition does not cost n. Its parts never change.
 */
export class StateField {
  /** One of six bits. */
  readonly hint: number;
  /** Its hash in the last turn that was checked, if history has the field by then. */
  recorded: number | undefined;
  /** Its objects inherit nothing. */
  value: Json = null;
  /** A variable may refer to it or to a part. Each assignment gives new objects, which `===` can then tell. */
  isRetained = false;
  /** A snapshot refers to it. */
  private isPublished = false;
  /** Never less than its size as JSON. */
  private mostBytes = 0;
  private isMeasured = false;
  /** Only when a turn needs it, which most replayed ones do not. */
  private hashed: ValueHash | undefined;
  private lastHashed: Json | undefined;
  private items: Set<Json> | undefined;
  private searches = 0;
  private fieldCount: number | undefined;

  constructor(readonly name: string) {
    this.hint = 1 << ((fnv(name) >>> 0) % 6);
  }

  get hash(): number {
    this.hashed ??= new ValueHash(this.value, this.lastHashed);
    this.lastHashed = this.value;
    return fnv(this.name, this.hashed.value);
  }

  get bytesAtMost(): number {
    return this.mostBytes;
  }

  publish(): Json {
    this.isPublished = true;
    return this.value;
  }

  /** Takes a value that nothing else refers to, or its own. */
  set(value: Json, mostBytes: number, isMeasured = false): void {
    if (value === this.value && typeof value === 'object') return;
    this.value = value;
    this.mostBytes = mostBytes;
    this.isMeasured = isMeasured;
    this.isRetained = this.isPublished = false;
    this.hashed = this.items = this.fieldCount = undefined;
    this.searches = 0;
  }

  /** Whether it would still be within `limit` with `addition`, which is of its own kind. */
  hasRoomFor(addition: Json, limit: number): boolean {
    const growth = this.growthBy(addition);
    if (this.mostBytes + growth > limit && !this.isMeasured) {
      this.mostBytes = sizeOf(this.value);
      this.isMeasured = true;
    }
    return this.mostBytes + growth <= limit;
  }

  /** Appends text to a text or items to a list, or sets fields of an object. */
  add(addition: Json): void {
    this.mostBytes += this.growthBy(addition);
    if (typeof addition === 'string') {
      this.value += addition;
      this.hashed?.addText(addition);
      return;
    }
    this.unshare();
    const copy = toBare(addition) as Json;
    if (isList(copy)) this.addItems(copy);
    else this.setFields(copy as JsonObject);
  }

  /** For a list. */
  includes(item: Json): boolean {
    const list = this.value as readonly Json[];
    if (!this.items && ++this.searches > searchesBeforeIndexing) this.items = new Set(list);
    return this.items ? this.items.has(item) : list.includes(item);
  }

  /** For an object. */
  countFields(): number {
    this.fieldCount ??= Object.keys(this.value as JsonObject).length;
    return this.fieldCount;
  }

  private unshare(): void {
    const { value } = this;
    if (this.isRetained) {
      this.value = toBare(value) as Json;
      this.items = undefined;
      this.searches = 0;
    } else if (this.isPublished) this.value = isList(value) ? value.slice() : Object.assign(bareObject(), value);
    this.isRetained = this.isPublished = false;
  }

  private addItems(items: readonly Json[]): void {
    this.hashed?.addItems(items);
    for (const item of items) {
      (this.value as Json[]).push(item);
      this.items?.add(item);
    }
  }

  private setFields(fields: JsonObject): void {
    const own = this.value as Record<string, Json>;
    for (const [field, item] of Object.entries(fields)) {
      this.hashed?.setField(field, own[field], item);
      if (own[field] === undefined && this.fieldCount !== undefined) this.fieldCount++;
      own[field] = item;
    }
  }

  private growthBy(addition: Json): number {
    const { value } = this;
    const inner = sizeOf(addition) - 2;
    if (inner === 0 || typeof addition === 'string') return inner;
    if (isList(value)) return value.length > 0 ? inner + 1 : inner;
    let growth = this.countFields() > 0 ? inner + 1 : inner;
    for (const field of Object.keys(addition as JsonObject)) {
      const before = (value as JsonObject)[field];
      if (before !== undefined) growth -= sizeOf(field) + sizeOf(before) + 2;
    }
    return growth;
  }
}
