import { formatOf } from '../../../runtime/data/formats.js';
import type { Shape, Shaped, Validate } from '../../../runtime/data/shape.js';
import { Validator } from '../../../runtime/data/validator.js';
import { normalFormOf } from '../../json-schema/normal-form.js';
import { isKeywords, type JsonSchema, type Keywords, type Primitive, type Type } from '../../model/type.js';
import { PublishedSchemas } from './published.js';
import { TypeTable } from './table.js';
import { compileNow } from './validators-file.js';

const compiled = new WeakMap<object, Validator>();

/** A JSON Schema as the runtime will apply it, for the values that are known at build time. It cannot trim them. */
export function validatorFor(schema: JsonSchema): Validator {
  const known = isKeywords(schema) ? compiled.get(schema) : undefined;
  if (known) return known;
  const { root, definitions } = normalFormOf(schema);
  const validate = compileNow({ schema: root, definitions });
  const type: Type = { kind: 'jsonSchema', schema, span: { file: '', start: 0, end: 0 } };
  const validator = new Validator(validate, new Shapes().lazy(type));
  if (isKeywords(schema)) compiled.set(schema, validator);
  return validator;
}

class RuntimeSchemas extends PublishedSchemas {
  override checkedString(name: Primitive): Keywords {
    return { format: formatOf(name) };
  }
}

/** A declared type as one whole schema, for `validatorFor`. */
export function runtimeSchemaOf(type: Type, table: TypeTable): Keywords {
  const schemas = new RuntimeSchemas(table, [type]);
  return { allOf: [schemas.of(type)], $defs: schemas.definitions() };
}

/** As much of a shape as tells which member of a union is at fault. Nothing is worked out until there is a fault. */
class Shapes {
  private readonly table = new TypeTable([]);
  private readonly known = new Map<Type, Shaped>();

  lazy(written: Type): () => Shaped {
    return () => {
      const type = this.table.resolve(written);
      let validate: Validate | undefined;
      const source = this.table.schemas.schemaOf(type) ?? { schema: true, definitions: new Map() };
      const shaped = this.known.get(type) ?? {
        shape: this.of(type),
        get validate(): Validate {
          validate ??= compileNow(source);
          return validate;
        },
      };
      this.known.set(type, shaped);
      return shaped;
    };
  }

  private of(type: Type): Shape {
    const { table } = this;
    switch (type.kind) {
      case 'array':
        return {
          items: this.lazy(type.tuple?.rest ?? type.item),
          leading: type.tuple?.leading.map((item) => this.lazy(item)) ?? [],
        };
      case 'record':
        return { values: this.lazy(type.value) };
      case 'object': {
        const fields = type.fields.map(({ name, type }) => {
          const literals = table.literalsOf(type);
          return [name.value, literals ? { literals } : this.lazy(type)];
        });
        return { fields: Object.fromEntries(fields), open: type.others !== undefined };
      }
      case 'union': {
        const members = table
          .membersOf(type)
          .filter((member) => /^(?:object|array|record)$/.test(table.resolve(member).kind));
        return { union: members.map((member) => this.lazy(member)) };
      }
      default:
        return true;
    }
  }
}
