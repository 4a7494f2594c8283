import type { Keywords, Primitive, Type } from '../../model/type.js';
import type { Embedded } from './schema-pool.js';
import type { TypeTable } from './table.js';

/** What differs between the schemas that ajv compiles and those that the HTTP API publishes. */
export interface Dialect {
  readonly table: TypeTable;
  reference(name: string): Keywords;
  embed(schema: Embedded): Keywords;
  checkedString(name: Primitive): Keywords;
}

const plainKinds = new Set<Primitive>(['string', 'number', 'integer', 'boolean', 'null']);
const numericKeys = new Map<Primitive, string>([
  ['integer', '^-?\\d+$'],
  ['number', '^-?\\d+(\\.\\d+)?(e[+-]?\\d+)?$'],
]);

export function schemaOf(type: Type, dialect: Dialect): Keywords {
  const embedded = dialect.table.schemas.schemaOf(type);
  if (embedded) return dialect.embed(embedded);
  switch (type.kind) {
    case 'primitive':
      if (type.name === 'unknown') return {};
      return plainKinds.has(type.name) ? { type: type.name } : { type: 'string', ...dialect.checkedString(type.name) };
    case 'literal':
      return { const: type.value };
    case 'reference':
      return dialect.reference(type.name);
    case 'array':
      return { type: 'array', items: schemaOf(type.item, dialect) };
    case 'record':
      return recordSchema(type.key, schemaOf(type.value, dialect), dialect);
    case 'union':
      return unionSchema(type.members, dialect);
    case 'object': {
      const required = type.fields.filter((field) => !field.optional).map((field) => field.name.value);
      return {
        type: 'object',
        properties: Object.fromEntries(type.fields.map((field) => [field.name.value, schemaOf(field.type, dialect)])),
        ...(required.length > 0 && { required }),
        additionalProperties: false,
      };
    }
    case 'jsonSchema':
      throw new Error('a JSON Schema is embedded');
  }
}

/** As in TypeScript, a record over an enum has every key. */
function recordSchema(key: Type, value: Keywords, dialect: Dialect): Keywords {
  const literals = dialect.table.literalsOf(key);
  if (literals) {
    const required = [...new Set(literals.map(String))];
    const properties = Object.fromEntries(required.map((name) => [name, value]));
    return { type: 'object', properties, required, additionalProperties: false };
  }
  const resolved = dialect.table.resolve(key);
  const name = resolved.kind === 'primitive' ? resolved.name : 'unknown';
  const pattern = numericKeys.get(name);
  const isAnyText = key.kind === 'primitive' && name === 'string';
  const propertyNames = pattern ? { pattern } : schemaOf(key, dialect);
  return { type: 'object', ...(!isAnyText && { propertyNames }), additionalProperties: value };
}

function unionSchema(members: readonly Type[], dialect: Dialect): Keywords {
  if (members.length === 0) return { not: {} };
  const literals = members.flatMap((member) => (member.kind === 'literal' ? [member.value] : []));
  const others = members.filter((member) => member.kind !== 'literal').map((member) => schemaOf(member, dialect));
  const options = literals.length > 0 ? [{ enum: [...new Set(literals)] }, ...others] : others;
  return (options.length === 1 && options[0]) || { anyOf: options };
}
