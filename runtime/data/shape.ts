import { judgesAsFormat1 } from './format-1.js';
import type { Json } from './json.js';

/** One failed check, as ajv reports it. */
export interface ValidationError {
  readonly instancePath: string;
  readonly keyword: string;
  readonly params: Readonly<Record<string, unknown>>;
  readonly message?: string;
  /** Those of another type that failed here, with paths that start here. */
  readonly errors?: readonly ValidationError[];
}

/** The fields and items that a check has looked at, which `unevaluatedProperties` and `unevaluatedItems` ask for. */
export interface Evaluated {
  readonly props?: boolean | object;
  readonly items?: boolean | number;
  readonly dynamicProps?: boolean;
}

/** A function of ajv's standalone output. */
export interface Validate {
  (value: Json, context?: { instancePath?: string }): boolean;
  evaluated?: Evaluated;
  errors?: readonly ValidationError[] | null;
}

export interface Shaped {
  readonly validate: Validate;
  readonly shape: Shape;
}

/**
 * Where a type has fields, which ajv's code does not tell. `true` is a part with none; a function is a named type.
 * With `inexact`, a value may fit although it has other fields than these.
 */
export type Shape =
  | true
  | (() => Shaped)
  | {
      readonly fields: Readonly<Record<string, Shape>>;
      readonly open?: boolean;
      /** It also knows the fields whose names match one of these. */
      readonly patterns?: readonly string[];
      readonly inexact?: true;
    }
  /** In a tuple, `items` is for those after the `leading` ones. */
  | { readonly items: Shape; readonly leading?: readonly Shape[] }
  | { readonly values: Shape }
  | { readonly literals: readonly Json[] }
  /** Only the members that are objects or lists. Those of a JSON Schema have bounds, such as `minLength`. */
  | { readonly union: readonly (() => Shaped)[]; readonly inexact?: true; readonly hasBounds?: true };

export type JsonObject = { readonly [field: string]: Json };

export function isList(value: Json | undefined): value is readonly Json[] {
  return Array.isArray(value);
}

export function isObject(value: Json | undefined): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

export type Resolved = Exclude<Shape, () => Shaped>;

export function resolve(shape: Shape): Resolved {
  return typeof shape === 'function' ? resolve(shape().shape) : shape;
}

/** The shape of a field or an item; `undefined` where the type does not know it. */
export function partOf(shape: Shape, key: string | number): Shape | undefined {
  const whole = resolve(shape);
  if (whole === true) return true;
  if ('items' in whole) return (typeof key === 'number' && whole.leading?.[key]) || whole.items;
  if ('values' in whole) return whole.values;
  if (!('fields' in whole)) return true;
  if (Object.hasOwn(whole.fields, key)) return whole.fields[key];
  // Format 1 kept every field of an object that has patterns.
  const isMatched = whole.patterns?.some((pattern) => judgesAsFormat1() || new RegExp(pattern, 'u').test(String(key)));
  return whole.open || isMatched || undefined;
}

/** Whether the member of a union is an object where `value` is one, or a list where it is one. */
export function isSameKind(member: Shaped, value: Json): boolean {
  const shape = resolve(member.shape);
  return shape !== true && 'items' in shape ? isList(value) : isObject(value);
}

/** A field such as `kind: card`, with the values that it may have. */
export interface Tag {
  readonly field: string;
  readonly literals: readonly Json[];
}

const tagsByShape = new WeakMap<object, readonly Tag[]>();

export function tagsOf(shape: Resolved): readonly Tag[] {
  if (shape === true || !('fields' in shape)) return [];
  let tags = tagsByShape.get(shape);
  if (!tags) {
    tags = Object.entries(shape.fields).flatMap(([field, part]) =>
      typeof part === 'object' && 'literals' in part ? { field, literals: part.literals } : [],
    );
    tagsByShape.set(shape, tags);
  }
  return tags;
}

/** A tag that rules this member of a union out. */
export function wrongTag(member: Shaped, value: Json): Tag | undefined {
  if (!isObject(value)) return undefined;
  return tagsOf(resolve(member.shape)).find(
    ({ field, literals }) => Object.hasOwn(value, field) && !literals.includes(value[field] ?? null),
  );
}
