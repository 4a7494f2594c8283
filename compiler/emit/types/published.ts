import { mapSchema, typeInFormat1, without } from '../../json-schema/keywords.js';
import { isKeywords, type JsonSchema, type Keywords, type Primitive, partsOf, type Type } from '../../model/type.js';
import { type Dialect, schemaOf } from './schema.js';
import { type Embedded, Linker } from './schema-pool.js';
import type { TypeTable } from './table.js';

const standardKeywords = new Map<Primitive, Keywords>([
  ['datetime', { format: 'date-time' }],
  ['url', { format: 'uri' }],
  // JSON Schema's `duration` is ISO 8601 alone.
  ['duration', { format: 'wfc-duration', description: 'A duration, such as 90s, 1h30m, 7d or PT5M' }],
]);

/** The JSON Schemas of one version of a workflow, as the HTTP API publishes them. */
export class PublishedSchemas implements Dialect {
  private readonly named = new Set<string>();
  private readonly embedded = new Map<string, JsonSchema>();
  private readonly declared = new Set<string>();
  private readonly linker = new Linker((wish) => {
    let name = wish;
    for (let count = 2; this.embedded.has(name) || this.declared.has(name); count++) name = `${wish}_${count}`;
    this.embedded.set(name, true);
    return { $ref: `#/$defs/${encodeURI(name)}`, define: (schema) => this.embedded.set(name, standard(schema)) };
  });

  /** `types` are all that `of` will be given. Only the names that they reach are avoided, since others' files may change. */
  constructor(
    readonly table: TypeTable,
    types: readonly (Type | undefined)[],
  ) {
    // A set is read to its end, so this also reaches what is added on the way.
    const reached = new Set(types);
    for (const type of reached) {
      if (!type) continue;
      if (type.kind === 'reference') {
        this.declared.add(type.name);
        reached.add(table.find(type.name)?.type);
      }
      for (const part of partsOf(type)) reached.add(part);
    }
  }

  of(type: Type): Keywords {
    return schemaOf(type, this);
  }

  /** The `$defs` of all the schemas given so far. */
  definitions(): Record<string, JsonSchema> {
    const definitions: [string, JsonSchema][] = [];
    for (const name of this.named) {
      const type = this.table.find(name)?.type;
      definitions.push([name, type ? this.of(type) : true]);
    }
    return Object.fromEntries([...definitions, ...this.embedded]);
  }

  reference(name: string): Keywords {
    this.named.add(name);
    return { $ref: `#/$defs/${encodeURI(name)}` };
  }

  embed(embedded: Embedded): Keywords {
    const schema = standard(this.linker.link(embedded));
    return isKeywords(schema) ? schema : schema ? {} : { not: {} };
  }

  checkedString(name: Primitive): Keywords {
    return standardKeywords.get(name) ?? { format: name };
  }
}

function standard(schema: JsonSchema): JsonSchema {
  return mapSchema(schema, (keywords) => without(keywords, (keyword) => keyword === typeInFormat1));
}
