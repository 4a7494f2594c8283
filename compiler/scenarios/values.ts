/** Whether the plain data of a script fits a declared type. */
import type { Json } from '../../runtime/data/json.js';
import { runtimeSchemaOf, validatorFor } from '../emit/types/build-time-validator.js';
import { TypeTable } from '../emit/types/table.js';
import { mapSchema, without } from '../json-schema/keywords.js';
import type { Namespace } from '../model/project.js';
import type { JsonSchema, Type } from '../model/type.js';

/** A type, or none, as one version declares it. */
export interface Declared {
  readonly type: Type | undefined;
  readonly namespace: Namespace;
}

/** A value may be for any version, so this is why it does not fit the first, if it fits none. */
export type Check = (value: Json, declared: readonly Declared[]) => string | undefined;

/** For what a caller gives. Where nothing is declared, the client takes `{}` for nothing. */
export const problemOfPayload: Check = (value, declared) =>
  problemOf(value, declared, false, value === null || JSON.stringify(value) === '{}');

export const problemOfValue: Check = (value, declared) => problemOf(value, declared, false, value === null);

/** For a value of which any fields may be left out. */
export const problemOfPattern: Check = (value, declared) => problemOf(value, declared, true, value === null);

function problemOf(
  value: Json,
  declared: readonly Declared[],
  isPattern: boolean,
  isNone: boolean,
): string | undefined {
  let first: string | undefined;
  for (const { type, namespace } of declared) {
    const ofNone = isNone ? undefined : 'none is declared';
    const problem = type
      ? validatorFor(schemasOf(type, namespace)[isPattern ? 'pattern' : 'whole']).problem(value)
      : ofNone;
    if (problem === undefined) return undefined;
    first ??= problem;
  }
  return first;
}

/** A validator is compiled once for each schema. */
const schemas = new WeakMap<Type, Record<'whole' | 'pattern', JsonSchema>>();

/** The keywords that a value can break by leaving a field out. */
const needsWhole =
  /^(required|dependentRequired|dependencies|minProperties|oneOf|not|if|then|else|unevaluatedProperties|uniqueItems)$/;

function schemasOf(type: Type, { types }: Namespace): Record<'whole' | 'pattern', JsonSchema> {
  const known = schemas.get(type);
  if (known) return known;
  const whole = runtimeSchemaOf(type, new TypeTable(types));
  const made = { whole, pattern: mapSchema(whole, (keywords) => without(keywords, (name) => needsWhole.test(name))) };
  schemas.set(type, made);
  return made;
}
