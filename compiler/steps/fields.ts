import type { StepChecker } from '../check/step-checker.js';
import type { Part } from '../compat/parts.js';
import type { Token } from '../model/source.js';
import type { Branch, Step } from '../model/step.js';
import type { Entry, Value } from '../model/value.js';
import type { StepReader } from '../parse/step-reader.js';
import { isEmpty, isNull, tokenOf, toPlain, type YamlNode } from '../parse/yaml/node.js';

type Steps = readonly Step[];

/** One key of a step, and the property of the model that holds it. */
export interface Field<Held> {
  readonly key: string;
  /** A JSON Schema, whose `title` says in a diagnostic what was expected. */
  readonly schema: KeySchema;
  /** What an editor shows. The kind's own key has the kind's description. */
  readonly description?: string;
  readonly isRequired: boolean;
  /** What the model holds if the key is left out. */
  readonly byDefault?: Held;
  /** It is often left empty, so that a key after it need not belong under it. */
  readonly mayBeEmpty?: true;
  /** False if the step makes no sense with this value, so that no more of it is read. */
  isReadable?(node: YamlNode, reader: StepReader): boolean;
  /** Its mistakes are reported even where the step is not read. */
  readonly isAlwaysRead?: true;
  parse(node: YamlNode, reader: StepReader): Held | undefined;
  /** What it is frozen, fingerprinted and compared as. */
  part(held: Held): Part | undefined;
  readonly meaning?: Meaning;
  readonly values?: ValuesOf<Held>;
  readonly lists?: ListsOf<Held>;
}

export type KeySchema = Readonly<Record<string, unknown>>;

/** Which edits of a field leave it the same. */
export interface Meaning {
  /** All that counts is whether it holds. */
  readonly isCondition?: true;
  /** It names events, whose spelling is folded. */
  readonly namesEvents?: true;
  /** It declares a variable, which is compared wherever it is read. */
  readonly isVariable?: true;
  /** The JSON that is the same as leaving it out. */
  readonly whenAbsent?: string;
}

export interface ValuesOf<Held> {
  of(held: Held): readonly Value[];
  check(value: Value, checker: StepChecker): void;
  /** TypeScript narrows the names that it tests. */
  readonly narrows?: true;
}

export interface ListsOf<Held> {
  of(held: Held): readonly Steps[];
  map(held: Held, change: (steps: Steps) => Steps): Held;
  /** As a message names such a list: `a "then"`. */
  readonly within: string;
}

export type RequiredField<Held> = Field<Held> & { readonly isRequired: true };
export type OptionalField<Held> = Field<Held> & { readonly isRequired: false };

/** Every property needs one, so that nothing can be emitted and yet escape the frozen file and the comparison. */
export type Fields<Own> = {
  readonly [Property in Exclude<keyof Own, 'kind'>]: undefined extends Own[Property]
    ? OptionalField<NonNullable<Own[Property]>>
    : RequiredField<Own[Property]> | (Field<Own[Property]> & { readonly byDefault: Own[Property] });
};

export function reference(definition: string): { readonly $ref: string } {
  return { $ref: `#/definitions/${definition}` };
}

/** Draft 7 ignores what stands beside a `$ref`, such as a description. */
export function schemaOf(definition: string): KeySchema {
  return { allOf: [reference(definition)] };
}

export function optional<Held>(field: Field<Held>, description?: string): OptionalField<Held> {
  return { ...field, ...(description && { description }), isRequired: false };
}

export function required<Held>(field: Field<Held>, description: string): RequiredField<Held> {
  return { ...field, description, isRequired: true };
}

/** The name of a declaration. */
export function name(key: string): RequiredField<Token> {
  return {
    key,
    schema: schemaOf('name'),
    isRequired: true,
    isReadable: (node) => node.kind === 'scalar',
    parse: (node) => (node.kind === 'scalar' ? tokenOf(node) : undefined),
    part: ({ value: word, span }) => ({ is: 'word', word, span }),
  };
}

export function variable(key: string): RequiredField<Token> {
  return { ...name(key), meaning: { isVariable: true } };
}

export function flag(key: string, description: string): Field<boolean> & { readonly byDefault: boolean } {
  return {
    key,
    description,
    schema: { title: 'true or false', type: 'boolean' },
    isRequired: false,
    byDefault: false,
    parse: (node) => toPlain(node) === true,
    part: (isSet) => (isSet ? { is: 'word', word: true } : undefined),
  };
}

/** Plain YAML with expressions at any depth. */
export function value(key: string, schema: KeySchema = {}, use: Partial<ValuesOf<Value>> = {}): RequiredField<Value> {
  return {
    key,
    schema,
    isRequired: true,
    parse: (node, reader) => reader.value(node),
    part: (held) => ({ is: 'value', value: held }),
    values: { of: (held) => [held], check: (held, checker) => checker.value(held), ...use },
  };
}

export function text(key: string, use?: Partial<ValuesOf<Value>>): RequiredField<Value> {
  return { ...value(key, schemaOf('text'), use), parse: (node, reader) => reader.text(node) };
}

export function instanceId(key: string): RequiredField<Value> {
  return text(key, { check: (held, checker) => checker.instanceId(held) });
}

export function duration(key: string): RequiredField<Value> {
  return value(key, schemaOf('duration'), { check: (held, checker) => checker.duration(held) });
}

export function time(key: string): RequiredField<Value> {
  return value(key, schemaOf('time'), { check: (held, checker) => checker.time(held) });
}

export function condition(key: string): RequiredField<Value> {
  return {
    ...value(key, schemaOf('condition'), { check: (held, checker) => checker.condition(held), narrows: true }),
    parse: (node, reader) => reader.condition(node),
    meaning: { isCondition: true },
  };
}

/** A value for the workflow's input or output. Where it declares none, `null` is the same as an empty value. */
export function workflowValue(key: string, slot: 'input' | 'output'): OptionalField<Value> {
  return {
    ...optional(value(key)),
    mayBeEmpty: true,
    parse: (node, reader) => ((reader.declares[slot] ? isEmpty(node) : isNull(node)) ? undefined : reader.value(node)),
  };
}

export function entries(key: string): RequiredField<readonly Entry[]> {
  return {
    key,
    schema: { title: 'a map from names to values', type: 'object', minProperties: 1 },
    isRequired: true,
    isReadable: (node) => node.kind === 'map',
    parse: (node, reader) => reader.entries(node),
    part: (held) => ({ is: 'entries', entries: held }),
    values: { of: (held) => held.map((entry) => entry.value), check: (held, checker) => checker.value(held) },
  };
}

export function steps(key: string, within = `a "${key}"`): RequiredField<Steps> {
  return {
    key,
    schema: schemaOf('steps'),
    isRequired: true,
    parse: (node, reader) => reader.steps(node),
    part: (held) => ({ is: 'steps', steps: held }),
    lists: { of: (held) => [held], map: (held, change) => change(held), within },
  };
}

export function branches(key: string): RequiredField<readonly Branch[]> {
  return {
    key,
    schema: namedListsSchema('branch names'),
    isRequired: true,
    isReadable: (node) => node.kind === 'map',
    parse: (node, reader) => reader.branches(node),
    part: (held) => ({
      is: 'lists',
      lists: held.map((branch) => ({ name: branch.name.value, span: branch.name.span, steps: branch.steps })),
    }),
    lists: namedLists(`a branch of a "${key}"`),
  };
}

export function namedListsSchema(names: string): KeySchema {
  const title = `a map from ${names} to steps`;
  return { title, type: 'object', minProperties: 1, additionalProperties: reference('steps') };
}

export function namedLists<List extends { readonly steps: Steps }>(within: string): ListsOf<readonly List[]> {
  return {
    of: (held) => held.map((list) => list.steps),
    map: (held, change) => held.map((list) => ({ ...list, steps: change(list.steps) })),
    within,
  };
}
