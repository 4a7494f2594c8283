import type { Span } from '../../model/source.js';
import { isKeywords, type JsonSchema, type Keywords, type Type } from '../../model/type.js';
import type { Scalar } from '../../model/value.js';
import { entriesOf, followPointer, itemsOf, rebase } from './json-schema.js';

/** An object of a JSON Schema takes other fields: because it says so, or because it says nothing. */
export type OtherFields = 'allowed' | 'unstated';

export interface Approximator {
  /** Declares a type for the target of a `$ref`, and gives the name that refers to it. */
  declare(wish: string, define: () => Type): string;
  open(type: Type, others: OtherFields): void;
  /** The object is closed by a keyword that also counts the fields of other schemas, such as that of `then`. */
  inexact(type: Type): void;
  /** Beyond its own fields, the object takes only those whose names match a pattern. */
  patterned(type: Type, patterns: readonly string[]): void;
}

const simpleKinds = ['string', 'number', 'integer', 'boolean', 'null'] as const;

/** As much of a JSON Schema as TypeScript can say. The validator checks the rest. */
export function approximate(written: JsonSchema, span: Span, host: Approximator): Type {
  const root = rebase(written, '#');
  const declared = new Map<string, string>();
  const unknown: Type = { kind: 'primitive', name: 'unknown', span };
  const union = (members: Type[]): Type => (members.length === 1 && members[0]) || { kind: 'union', members, span };

  function convert(schema: unknown): Type {
    if (!isKeywords(schema)) return schema === false ? union([]) : unknown;
    const { $ref, allOf, anyOf, oneOf, nullable, ...own } = schema;
    if (nullable === true) return union([convert({ ...schema, nullable: false }), convert({ type: 'null' })]);
    if (typeof $ref === 'string' && !own.properties && !allOf) return reference($ref);
    if (allOf || $ref) return convert(merge([schema], new Set()));
    const options = itemsOf(anyOf ?? oneOf);
    if (options.length > 0) {
      const shared = own.properties || own.type || own.required;
      return union(options.map((option) => convert(shared ? merge([own, option], new Set()) : option)));
    }
    const values = 'const' in own ? [own.const] : itemsOf(own.enum);
    if (values.length > 0 && values.every(isScalar))
      return union(values.map((value) => ({ kind: 'literal', value, span })));
    const implied = own.properties ? 'object' : own.items || own.prefixItems ? 'array' : undefined;
    return union([own.type ?? implied].flat().map((kind) => convertKind(kind, own)));
  }

  function convertKind(kind: unknown, schema: Keywords): Type {
    const simple = simpleKinds.find((name) => name === kind);
    if (simple) return { kind: 'primitive', name: simple, span };
    if (kind === 'object') return convertObject(schema);
    if (kind !== 'array') return unknown;
    const leading = itemsOf(schema.prefixItems);
    const isClosed = leading.length > 0 && (schema.items === false || schema.maxItems === leading.length);
    return { kind: 'array', item: union([...leading, ...(isClosed ? [] : [schema.items])].map(convert)), span };
  }

  function convertObject(schema: Keywords): Type {
    const others = schema.patternProperties ? true : (schema.additionalProperties ?? schema.unevaluatedProperties);
    const required = new Set(itemsOf(schema.required));
    const fields = entriesOf(schema.properties).map(([name, field]) => ({
      name: { value: name, span },
      optional: !required.has(name),
      type: convert(field),
    }));
    const isRecord = fields.length === 0 && others !== false;
    const type: Type = isRecord
      ? { kind: 'record', key: { kind: 'primitive', name: 'string', span }, value: convert(others), span }
      : { kind: 'object', fields, span };
    if (schema.patternProperties && schema.additionalProperties === false) {
      host.patterned(type, Object.keys(schema.patternProperties));
    }
    if (isRecord) return type;
    if (others !== false) host.open(type, others === undefined ? 'unstated' : 'allowed');
    else if (schema.additionalProperties !== false) host.inexact(type);
    return type;
  }

  function reference(pointer: string): Type {
    const wish = pointer === '#' ? '' : (pointer.split('/').at(-1) ?? '');
    const name = declared.get(pointer) ?? host.declare(wish, () => convert(followPointer(root, pointer)));
    declared.set(pointer, name);
    return { kind: 'reference', name, span };
  }

  /** One schema with the fields of all. For any other keyword the last wins. */
  function merge(schemas: readonly unknown[], followed: Set<unknown>): Keywords {
    let merged: Keywords = {};
    for (const { $ref, allOf, ...own } of schemas.filter(isKeywords)) {
      const target = typeof $ref === 'string' && !followed.has($ref) ? [followPointer(root, $ref)] : [];
      followed.add($ref);
      const inherited = [...target, ...itemsOf(allOf)];
      for (const part of inherited.length > 0 ? [merge(inherited, followed), own] : [own]) {
        const fields = [...entriesOf(merged.properties), ...entriesOf(part.properties)];
        const required = [...itemsOf(merged.required), ...itemsOf(part.required)];
        const patterns = [...entriesOf(merged.patternProperties), ...entriesOf(part.patternProperties)];
        merged = {
          ...merged,
          ...part,
          required,
          ...(fields.length > 0 && { properties: Object.fromEntries(fields) }),
          ...(patterns.length > 0 && { patternProperties: Object.fromEntries(patterns) }),
        };
      }
    }
    return merged;
  }

  return convert(root);
}

function isScalar(value: unknown): value is Scalar {
  return value === null || typeof value !== 'object';
}
