import { readonlyArray } from '../json-schema/keywords.js';
import type { Keywords } from '../model/type.js';
import type { TypeNode } from './graph.js';
import { sharedNodes } from './sharing.js';

const numericKey = '^-?\\d+(\\.\\d+)?(e[+-]?\\d+)?$';

/** The whole type as a JSON Schema. Its objects refuse other fields, as those written in YAML do. */
export function toSchema(root: TypeNode): Keywords {
  const shared = sharedNodes(root, () => false);
  const part = (node: TypeNode): Keywords => {
    const name = shared.get(node);
    return name === undefined ? write(node) : { $ref: node === root ? '#' : `#/$defs/${name}` };
  };

  function write({ shape, parts: nodes }: TypeNode): Keywords {
    const parts = nodes.map(part);
    switch (shape.kind) {
      case 'literal':
        return { const: shape.value };
      case 'primitive':
        return shape.name === 'unknown' ? {} : { type: shape.name };
      case 'pattern':
        return { type: 'string', pattern: shape.pattern };
      case 'union':
        return parts.every((one) => 'const' in one) ? { enum: parts.map((one) => one.const) } : { anyOf: parts };
      case 'array':
        return { type: 'array', items: parts[0], ...(shape.isReadonly && { [readonlyArray]: true }) };
      case 'tuple': {
        const items = shape.hasRest ? parts.pop() : false;
        return {
          type: 'array',
          ...(parts.length > 0 && { prefixItems: parts }),
          items,
          ...(shape.required > 0 && { minItems: shape.required }),
          ...(shape.isReadonly && { [readonlyArray]: true }),
        };
      }
      case 'object': {
        const { fields, keys } = shape;
        const values = parts.slice(fields.length);
        const required = fields.filter(({ optional }) => !optional).map(({ name }) => name);
        const patterns = keys.flatMap((key, index) =>
          key === 'string' ? [] : [[key === 'number' ? numericKey : key.pattern, values[index]] as const],
        );
        const properties = Object.fromEntries(fields.map(({ name }, index) => [name, parts[index]]));
        const others = values[keys.indexOf('string')];
        return {
          type: 'object',
          ...(fields.length > 0 && { properties }),
          ...(required.length > 0 && { required }),
          ...(patterns.length > 0 && { patternProperties: Object.fromEntries(patterns) }),
          additionalProperties: others ? Object.keys(others).length === 0 || others : false,
        };
      }
    }
  }

  const definitions = [...shared].filter(([node]) => node !== root).map(([node, name]) => [name, write(node)]);
  return { ...write(root), ...(definitions.length > 0 && { $defs: Object.fromEntries(definitions) }) };
}
