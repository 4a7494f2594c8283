/**
 * As much of a JSON Schema as TypeScript can say. The type holds every value that the schema takes, so whatever is left
 * out here only makes it wider. The validator checks the rest.
 */
import {
  annotations,
  choicesOf,
  conditionalsOf,
  conjunctsOf,
  countsEvaluated,
  type Definitions,
  entriesOf,
  itemsOf,
  type Kind,
  kindOf,
  kinds,
  kindsOf,
  memberOf,
  nameIn,
  readonlyArray,
  typeInFormat1,
  valuesOf,
  without,
  words,
} from '../../json-schema/keywords.js';
import { normalFormOf } from '../../json-schema/normal-form.js';
import type { Span } from '../../model/source.js';
import { isKeywords, type JsonSchema, type Keywords, type Type } from '../../model/type.js';
import type { Scalar } from '../../model/value.js';
import { type Embedded, SchemaPool } from './schema-pool.js';

/** Declares a type, and gives the name that refers to it. `define` is called later. */
export type Declare = (wish: string, define: () => Type) => string;

/** Approximates the schemas of one namespace. Those of one file share the types of the definitions that they share. */
export class Approximator {
  private readonly byFile = new Map<string, Approximation[]>();
  private readonly homes = new Map<JsonSchema, Approximation>();
  private readonly sources = new Map<Type, Embedded>();

  approximate(schema: JsonSchema, span: Span, declare: Declare): Type {
    return this.homeOf(schema, span).of(normalFormOf(schema).root, span, declare);
  }

  /** The schema by which to validate a JSON Schema, or a type that came of one. */
  schemaOf(type: Type): Embedded | undefined {
    if (type.kind !== 'jsonSchema') return this.sources.get(type);
    return {
      schema: normalFormOf(type.schema).root,
      definitions: this.homeOf(type.schema, type.span).pool.definitions,
    };
  }

  private homeOf(schema: JsonSchema, { file }: Span): Approximation {
    const known = isKeywords(schema) && this.homes.get(schema);
    if (known) return known;
    const all = this.byFile.get(file) ?? [];
    this.byFile.set(file, all);
    for (let index = 0; ; index++) {
      const home = all[index] ?? new Approximation(new SchemaPool(), this.sources);
      all[index] = home;
      if (!home.pool.join(normalFormOf(schema))) continue;
      this.homes.set(schema, home);
      return home;
    }
  }
}

/** All that is asked of one value. */
interface Conjunction {
  readonly parts: readonly Keywords[];
  /** The lists of `oneOf` and `anyOf` from which no member has been taken yet. */
  readonly choices: readonly (readonly unknown[])[];
  /** The other members of each `anyOf` from which one has. They may hold as well. */
  readonly besides: readonly unknown[];
  /** Schemas that ask the same, but for the other members of a `oneOf`. */
  readonly sources: readonly unknown[];
  /** Into how many members the choices so far have split the value. */
  readonly ways: number;
}

const nothingYet: Conjunction = { parts: [], choices: [], besides: [], sources: [], ways: 1 };

/** Choices multiply, so a further one that would give a union more members than this is left to the validator. */
const mostWays = 256;
/** Likewise the sets of definitions that `allOf` can bring together. */
const mostMerged = 5000;

const combining = new Set(['$ref', 'allOf', 'anyOf', 'oneOf']);
const shaping = words(`const enum required properties patternProperties additionalProperties unevaluatedProperties
  items prefixItems unevaluatedItems minItems maxItems`);

class Approximation {
  private readonly names = new Map<string, string>();
  private readonly ids = new Map<unknown, number>();
  private readonly definitions: Definitions;
  private span: Span = { file: '', start: 0, end: 0 };
  private declare: Declare = () => '';
  private merged = 0;

  constructor(
    readonly pool: SchemaPool,
    private readonly sources: Map<Type, Embedded>,
  ) {
    this.definitions = pool.definitions;
  }

  of(root: JsonSchema, span: Span, declare: Declare): Type {
    this.span = span;
    this.declare = declare;
    return this.expand(this.extend(nothingYet, [root]));
  }

  private extend(outer: Conjunction, schemas: readonly unknown[]): Conjunction {
    const added = conjunctsOf(schemas, this.definitions).filter((part) => !outer.parts.includes(part));
    return {
      ...outer,
      parts: [...outer.parts, ...added],
      choices: [...outer.choices, ...added.flatMap(choicesOf)],
      sources: [...outer.sources, ...schemas],
    };
  }

  /** What passes a `$ref` gets a name, which ends recursion and writes it out once. So does what has a `wish`. */
  private convert(given: readonly unknown[], outer = nothingYet, wish?: string): Type {
    const all = given.filter((schema) => schema !== undefined && schema !== true);
    const schemas = this.merged > mostMerged ? all.slice(0, 1) : all;
    const whole = this.extend(outer, schemas);
    const reference = whole.parts.slice(outer.parts.length).findLast((part) => part.$ref)?.$ref;
    const hasInside = whole.choices.length > 0 || whole.parts.some(isStructured);
    const wished = reference ? nameIn(reference) : hasInside ? wish : undefined;
    if (wished === undefined) return this.expand(whole);

    const { parts, choices, besides } = whole;
    const own = parts.slice(outer.parts.length).filter(asksMoreThanKind);
    const telling = [
      ...outer.parts.filter(shapesType),
      ...own,
      ...choices,
      ...(parts.some(countsEvaluated) ? besides : []),
    ];
    const key = `${wished} ${kindsOf(parts)?.sort()} ${telling.map((each) => this.idOf(each)).sort()}`;
    let name = this.names.get(key);
    if (name === undefined) {
      if (schemas.length > 1) this.merged++;
      name = this.declare(wished, () => this.expand(whole));
      this.names.set(key, name);
    }
    return { kind: 'reference', name, span: this.span };
  }

  private idOf(schema: unknown): number {
    if (!this.ids.has(schema)) this.ids.set(schema, this.ids.size);
    return this.ids.get(schema) ?? 0;
  }

  private expand(whole: Conjunction): Type {
    const { parts, choices, ways } = whole;
    const options = choices.find(({ length }) => ways === 1 || ways * length <= mostWays);
    const type = options ? this.expandChoice(whole, options) : this.expandKinds(whole);
    // A member of a union is validated on its own, to trim a value and to explain its fault.
    const sources = whole.sources.length === 1 ? whole.sources[0] : { allOf: [true, ...whole.sources] };
    const source = { schema: sources as JsonSchema, definitions: this.definitions };
    for (const each of type.kind === 'union' && !options ? [type, ...type.members] : [type]) {
      const isOwn = each.kind !== 'reference' && each.kind !== 'literal' && each.kind !== 'primitive';
      if (isOwn && parts.length > 0) this.sources.set(each, source);
    }
    return type;
  }

  private expandChoice(whole: Conjunction, options: readonly unknown[]): Type {
    const { parts } = whole;
    const isExclusive = parts.some((part) => part.oneOf === options);
    const choices = whole.choices.filter((choice) => choice !== options);
    const shared = parts.filter(shapesType);
    const outer: Conjunction = {
      parts,
      choices,
      besides: isExclusive ? whole.besides : [...whole.besides, ...options],
      sources: shared.map((part) => without(part, (key) => combining.has(key) || key.startsWith('unevaluated'))),
      ways: shared.length + choices.length > 0 ? whole.ways * options.length : 1,
    };
    return this.union(options.map((option) => this.convert([option], outer)));
  }

  private expandKinds(whole: Conjunction): Type {
    const { parts } = whole;
    const { span } = this;
    const stated = kindsOf(parts);
    const values = valuesOf(parts)?.filter((value) => stated?.includes(kindOf(value)) ?? true);
    const isScalar = (value: unknown): value is Scalar => value === null || typeof value !== 'object';
    const literals = (values ?? []).filter(isScalar).map((value): Type => ({ kind: 'literal', value, span }));
    const open = values ? [...new Set(values.filter((value) => !isScalar(value)).map(kindOf))] : stated;
    if (!open && !parts.some(isStructured)) return { kind: 'primitive', name: 'unknown', span };
    const left = (open ?? kinds).filter((kind, _, all) => kind !== 'integer' || !all.includes('number'));
    return this.union([...literals, ...left.map((kind) => this.expandKind(kind, whole))]);
  }

  private expandKind(kind: Kind, whole: Conjunction): Type {
    if (kind === 'object') return this.expandObject(whole);
    return kind === 'array' ? this.expandArray(whole) : { kind: 'primitive', name: kind, span: this.span };
  }

  /** The members of a union that share a part would each write it out, and so on at every level. */
  private convertInside(schemas: readonly unknown[], { ways }: Conjunction, wish: string): Type {
    return this.convert(schemas, nothingYet, ways > 1 ? wish : undefined);
  }

  private expandArray(whole: Conjunction): Type {
    const { parts } = whole;
    const { span } = this;
    const length = Math.max(0, ...parts.map((part) => itemsOf(part.prefixItems).length));
    const at = (index: number): unknown[] => parts.map((part) => itemsOf(part.prefixItems)[index] ?? part.items);
    const seesAll = this.mayAlsoHold(whole).every((part) => !('items' in part || part.prefixItems || part.contains));
    const hasRest = parts.some((part) => 'items' in part || 'contains' in part);
    const unevaluated = parts.filter((part) => 'unevaluatedItems' in part).map((part) => part.unevaluatedItems);
    const isLeft = seesAll && !hasRest && unevaluated.length === 1;
    const others = isLeft ? unevaluated : at(length);
    const list = {
      kind: 'array',
      ...(parts.some((part) => part[readonlyArray]) && { isReadonly: true as const }),
      span,
    } as const;
    if (length === 0) return { ...list, item: this.convertInside(others, whole, 'item') };

    const most = Math.min(...parts.map((part) => Number(part.maxItems ?? Number.POSITIVE_INFINITY)));
    const leading = Array.from({ length: Math.min(length, most) }, (_, index) =>
      this.convertInside(at(index), whole, 'item'),
    );
    const rest = most <= length || others.includes(false) ? undefined : this.convertInside(others, whole, 'item');
    const required = Math.max(...parts.map((part) => Number(part.minItems ?? 0)));
    const item = this.union([...leading, ...(rest ? [rest] : [])]);
    return { ...list, item, tuple: { leading, required, ...(rest && { rest }) } };
  }

  private expandObject(whole: Conjunction): Type {
    const { parts } = whole;
    const { span } = this;
    const required = new Set(parts.flatMap((part) => itemsOf(part.required).map(String)));
    const named = parts.flatMap(namesIn);
    const closure = this.closureOf(whole);
    const hasPatterns = parts.some((part) => part.patternProperties);
    const patterns = closure?.patterns.length ? { patterns: closure.patterns } : {};
    if (named.length + (closure?.names.length ?? 0) === 0 && (!closure || patterns.patterns)) {
      const value = hasPatterns
        ? this.convertPatterns(whole)
        : this.convertInside(
            parts.map((part) => part.additionalProperties),
            whole,
            'value',
          );
      const key: Type = { kind: 'primitive', name: 'string', span };
      return { kind: 'record', key, value, ...patterns, ...(required.size > 0 && { required: [...required] }), span };
    }
    const isStated =
      hasPatterns || parts.some((part) => 'additionalProperties' in part || 'unevaluatedProperties' in part);
    const others = isStated ? 'allowed' : 'unstated';
    const names = new Set([...named, ...(closure?.names ?? []), ...required]);
    const fields = [...names].map((name) => {
      const schemas = parts.flatMap((part) => schemasOfField(part, name));
      return {
        name: { value: name, span },
        optional: !required.has(name),
        type: this.convertInside(schemas, whole, name),
      };
    });
    return { kind: 'object', fields, ...((!closure || patterns.patterns) && { others }), ...patterns, span };
  }

  /** The values of a record whose every key must match a pattern. */
  private convertPatterns(whole: Conjunction): Type {
    const owner = whole.parts.find((part) => part.additionalProperties === false);
    const schemas = owner ? entriesOf(owner.patternProperties).map(([, schema]) => schema) : [true];
    return this.union(schemas.map((schema) => this.convertInside([schema], whole, 'value')));
  }

  /** If the object refuses other fields: the further names, and the patterns, that it may yet take. */
  private closureOf(whole: Conjunction): { names: string[]; patterns: string[] } | undefined {
    const patternsIn = (part: Keywords): string[] => entriesOf(part.patternProperties).map(([pattern]) => pattern);
    const closed = whole.parts.filter((part) => part.additionalProperties === false);
    if (closed.length > 0) {
      const hasPatterns = closed.every((part) => patternsIn(part).length > 0);
      return { names: [], patterns: hasPatterns ? [...new Set(whole.parts.flatMap(patternsIn))] : [] };
    }
    if (!whole.parts.some((part) => part.unevaluatedProperties === false)) return undefined;
    const all = [...whole.parts, ...this.mayAlsoHold(whole)];
    const takesAny = (part: Keywords): boolean => Boolean(part.additionalProperties || part.unevaluatedProperties);
    if (all.some(takesAny)) return undefined;
    return { names: all.flatMap(namesIn), patterns: [...new Set(all.flatMap(patternsIn))] };
  }

  /** The schemas whose fields and items count as evaluated for some values and not for others. */
  private mayAlsoHold({ parts, choices, besides }: Conjunction): Keywords[] {
    if (!parts.some(countsEvaluated)) return [];
    const found = new Set(
      conjunctsOf([...besides, ...choices.flat(), ...parts.flatMap(conditionalsOf)], this.definitions),
    );
    // A set is read to its end, so this also reaches what is added on the way.
    for (const part of found) {
      const inner = conjunctsOf([...choicesOf(part).flat(), ...conditionalsOf(part)], this.definitions);
      for (const each of inner) found.add(each);
    }
    return [...found];
  }

  private union(given: readonly Type[]): Type {
    const members = new Map<unknown, Type>();
    for (const member of given.flatMap((type) => (type.kind === 'union' ? type.members : type))) {
      if (member.kind === 'primitive' && member.name === 'unknown') return member;
      const identity =
        member.kind === 'literal' ? JSON.stringify(member.value) : 'name' in member ? member.name : member;
      if (!members.has(identity)) members.set(identity, member);
    }
    const [only] = members.values();
    return only && members.size === 1 ? only : { kind: 'union', members: [...members.values()], span: this.span };
  }
}

function namesIn(part: Keywords): string[] {
  return entriesOf(part.properties).map(([name]) => name);
}

function schemasOfField(part: Keywords, name: string): unknown[] {
  const matching = entriesOf(part.patternProperties).filter(([pattern]) => new RegExp(pattern, 'u').test(name));
  const own = [memberOf(part.properties, name), ...matching.map(([, schema]) => schema)];
  return own.some((schema) => schema !== undefined) ? own : [part.additionalProperties];
}

function isStructured(part: Keywords): boolean {
  return Boolean(part.properties || part.items || part.prefixItems);
}

function shapesType(part: Keywords): boolean {
  return Object.keys(part).some((keyword) => shaping.has(keyword));
}

function asksMoreThanKind(part: Keywords): boolean {
  const isPlain = (keyword: string): boolean => keyword === 'type' || keyword === typeInFormat1;
  return Object.keys(part).some((keyword) => !isPlain(keyword) && !combining.has(keyword) && !annotations.has(keyword));
}
