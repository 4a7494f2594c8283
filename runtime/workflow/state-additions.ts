/**
 * `state.names = [...$.previous(state.names), name]` spreads a mark in place of the list, so that the assignment sees
 * only what is added. The author's expression keeps its form, and with it its type and its type errors.
 */
import type { Run } from '../core/run.js';
import type { StateField } from '../core/state-field.js';
import type { Json } from '../data/json.js';
import { isList } from '../data/shape.js';

const mark = Symbol('previous');

class Suffix {
  constructor(readonly text: string) {}
}

export function placeholderFor(value: object | string): unknown {
  if (typeof value === 'string') return '';
  if (typeof value !== 'object' || value === null) return value;
  return Array.isArray(value) ? [mark] : { [mark]: true };
}

/** A text cannot hold a mark, so its placeholder is empty and the whole expression is wrapped. */
export function suffix(text: string): unknown {
  return new Suffix(text);
}

/** What an assigned value adds to the previous one, if it is marked. */
export function additionIn(value: unknown): unknown {
  if (typeof value !== 'object' || value === null) return undefined;
  if (Array.isArray(value)) return value[0] === mark ? value.slice(1) : undefined;
  if (value instanceof Suffix) return value.text;
  return mark in value ? value : undefined;
}

/** What the author's expression gives. */
export function joined(previous: Json, addition: unknown): unknown {
  if (typeof addition === 'string') return `${previous}${addition}`;
  if (isList(previous)) return [...previous, ...(addition as unknown[])];
  return { ...(previous as object), ...(addition as object) };
}

/** The field whose value this is. */
export function fieldHolding(run: Run, value: unknown): StateField | undefined {
  return run.checksums.fields.find((field) => field.value === value);
}

export function keysOf(run: Run, object: object): Pick<readonly string[], 'length' | 'includes'> {
  const field = fieldHolding(run, object);
  if (!field) return Object.keys(object);
  return {
    get length() {
      return field.countFields();
    },
    includes: (name) => typeof name === 'string' && Object.hasOwn(object, name),
  };
}
