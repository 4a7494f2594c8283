/**
 * The quick ways to assign to a field of `state`. Each gives `false` before it has changed anything, wherever the
 * assignment may fail or history says that it did. The whole value is then checked, so errors come from one place.
 */
import { BareCopier } from '../core/bare-copy.js';
import type { Run } from '../core/run.js';
import type { StateField } from '../core/state-field.js';
import { sharedLength } from '../core/value-hash.js';
import { bareObject } from '../core/values.js';
import { type DataType, fitToType } from '../data/data-type.js';
import { missingFields, type Path, withoutFields } from '../data/difference.js';
import { judgesAsFormat1 } from '../data/format-1.js';
import { type Json, sizeOf } from '../data/json.js';
import { isList, isObject } from '../data/shape.js';

export class StateUpdates {
  /** Whether the value fits its type with nothing to drop, and under which rules that was found. */
  private verdict: { readonly fits: boolean; readonly asFormat1: boolean } | undefined;
  /** Set if `replace` has found no problem with the value: whether that was under the rules of format 1. */
  private passedAsFormat1: boolean | undefined;

  constructor(
    private readonly run: Run,
    private readonly field: StateField,
    private readonly type: DataType,
    /** Whether the code says when a variable takes the value, without which no part of it can be kept. */
    private readonly isTracked: boolean,
    private readonly isItemwise: boolean,
  ) {}

  /** For a value that has been checked. */
  set(value: Json, mostBytes = Number.POSITIVE_INFINITY, isMeasured = false): void {
    this.field.set(value, mostBytes, isMeasured);
    this.verdict = this.passedAsFormat1 = undefined;
  }

  /** `key` is that of the assignment's notes in history. */
  replace(given: unknown, key: string): boolean {
    const { field } = this;
    const { limits, values } = this.run;
    if (values.hasAny && (values.errorAt(key) || values.valueAt(key))) return false;
    const before = typeof field.value !== 'object' || (this.isTracked && !field.isRetained) ? field.value : undefined;
    if (before !== undefined && given === before && this.fits()) return true;
    const copier = new BareCopier(this.run);
    const value = copier.copy(given, typeof before === 'object' ? before : undefined);
    if (value === undefined) return false;
    const bound = copier.mostBytes + (copier.hasKeptParts ? field.bytesAtMost : 0);
    const needsMeasuring = bound > limits.payloadBytes;
    const bytes = needsMeasuring ? sizeOf(value) : bound;
    const asFormat1 = judgesAsFormat1();
    const news = this.isItemwise && this.passedAsFormat1 === asFormat1 ? withNewItems(value, field.value) : value;
    if (bytes > limits.payloadBytes || this.type.problem(news) !== undefined) return false;
    this.set(value, bytes, needsMeasuring);
    this.passedAsFormat1 = asFormat1;
    return true;
  }

  /** Only for a type that judges each item or field by itself, or takes any text. */
  add(given: unknown, key: string): boolean {
    const { field, type } = this;
    const { limits, values } = this.run;
    const addition = new BareCopier(this.run).copy(given, undefined);
    if (addition === undefined || values.errorAt(key) || !this.canJoin(given, addition)) return false;
    if (!this.fits() || !field.hasRoomFor(addition, limits.payloadBytes)) return false;

    const offset = isList(field.value) ? field.value.length : 0;
    const dropped = values.valueAt(key)?.dropped?.map((path) => shifted(path, -offset));
    if (dropped && !dropped.every((path) => isInside(addition, path))) return false;
    const rest = dropped ? withoutFields(addition, dropped) : addition;
    const fitted = fitToType(type, rest);
    if ('problem' in fitted || type.trim(fitted.value) !== fitted.value) return false;
    if (fitted.value !== rest && !values.areKnown) {
      const paths = missingFields(rest, fitted.value).map((path) => shifted(path, offset));
      values.record({ type: 'ValueRecorded', key, dropped: paths });
    }
    field.add(fitted.value);
    return true;
  }

  /** A text may complete a surrogate pair, which changes the size of what came before. `undefined` removes a field. */
  private canJoin(given: unknown, addition: Json): boolean {
    if (typeof addition === 'string') return !/^[\udc00-\udfff]/.test(addition);
    return !isObject(addition) || Object.keys(addition).length === Object.keys(given as object).length;
  }

  private fits(): boolean {
    const { type, field } = this;
    const asFormat1 = judgesAsFormat1();
    if (this.verdict?.asFormat1 !== asFormat1) {
      const fits = type.problem(field.value) === undefined && type.trim(field.value) === field.value;
      this.verdict = { fits, asFormat1 };
    }
    return this.verdict.fits;
  }
}

/** Leaves out of each list the first items, as far as it had them `before`. */
function withNewItems(value: Json, before: Json | undefined): Json {
  if (isList(value) && isList(before)) return value.slice(sharedLength(value, before));
  if (!isObject(value) || !isObject(before)) return value;
  let copy: Record<string, Json> | undefined;
  for (const name of Object.keys(value)) {
    const part = withNewItems(value[name] as Json, before[name]);
    if (part === value[name]) continue;
    copy ??= Object.assign(bareObject(), value);
    copy[name] = part;
  }
  return copy ?? value;
}

function shifted(path: Path, offset: number): Path {
  const [first, ...rest] = path;
  return typeof first === 'number' ? [first + offset, ...rest] : path;
}

function isInside(addition: Json, [first = '', ...rest]: Path): boolean {
  return rest.length > 0 && Object.hasOwn(addition as object, first);
}
