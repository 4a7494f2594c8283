import { formatOf } from '../../../runtime/data/formats.js';
import type { Validate } from '../../../runtime/data/shape.js';
import { validation } from '../../../runtime/data/validation.js';
import { Validator } from '../../../runtime/data/validator.js';
import { isKeywords, type JsonSchema, type Keywords, type Type } from '../../model/type.js';
import { type Export, Module } from '../printer/module.js';
import { capitalized } from '../printer/names.js';
import { ajvCode } from './ajv-code.js';
import { entriesOf, itemsOf, mapSchema, rebase } from './json-schema.js';
import { type Dialect, schemaOf } from './schema.js';
import type { TypeTable } from './table.js';

/** The ajv functions of one source. Types with the same schema share one. */
export class ValidatorsFile {
  readonly module: Module;
  private readonly dialect: Dialect;
  private readonly schemas = new Map<string, JsonSchema>();
  private readonly idsByName = new Map<string, string>();
  private readonly exported = new Map<string, { symbol: Export; id: string }>();
  /** From a `$ref` to the function of another file that it stands for. */
  private readonly imported = new Map<string, string>();
  private count = 0;

  constructor(
    path: string,
    private readonly table: TypeTable,
    /** The function of a named type that another source declares. */
    private readonly foreign: (name: string) => Export | undefined,
  ) {
    this.module = new Module(path, ['isNaN', 'isFinite']);
    this.dialect = {
      table,
      reference: (name) => ({ $ref: this.idOfImported(name) ?? this.idOfNamed(name) }),
      embed: (schema) => ({ $ref: this.add(rebase(schema, '#')) }),
      checkedString: (name) => ({ format: formatOf(name) }),
    };
  }

  validatorOf(type: Type, wish: string): Export {
    const foreign = type.kind === 'reference' && this.foreign(type.name);
    if (foreign) return foreign;
    const schema = schemaOf(type, this.dialect);
    const text = JSON.stringify(schema);
    const known = this.exported.get(text);
    if (known) return known.symbol;
    const symbol = this.module.declare(`is${capitalized(wish)}`);
    const { $ref } = schema;
    const id = typeof $ref === 'string' && !this.imported.has($ref) ? $ref : this.add(schema);
    this.exported.set(text, { symbol, id });
    return symbol;
  }

  body(): string {
    if (this.exported.size === 0) return '';
    // A map is read to its end, so this also reaches the names that these types refer to.
    for (const [name, id] of this.idsByName) {
      const type = this.table.find(name)?.type;
      this.schemas.set(id, type ? schemaOf(type, this.dialect) : true);
    }
    // ajv takes only ASCII names for its exports, so they get their real ones afterwards.
    const exported = [...this.exported.values()];
    const ids = exported.map(({ id }) => id);
    const code = codeFor(this.schemas, ids, this.imported).replace(
      /^export const _(\d+) =/gm,
      (_, index: string) => `export const ${exported[Number(index)]?.symbol.name} =`,
    );
    if (/ = validation\./.test(code)) this.module.helper('validation');
    return code;
  }

  private idOfImported(name: string): string | undefined {
    const symbol = this.foreign(name);
    if (!symbol) return undefined;
    const local = this.module.use(symbol);
    this.imported.set(`import:${local}`, local);
    return `import:${local}`;
  }

  private idOfNamed(name: string): string {
    const id = this.idsByName.get(name) ?? `type${++this.count}`;
    this.idsByName.set(name, id);
    return id;
  }

  private add(schema: JsonSchema): string {
    const id = `type${++this.count}`;
    this.schemas.set(id, schema);
    return id;
  }
}

const compiled = new WeakMap<object, Validator>();

/** A JSON Schema as the runtime will apply it, for the values that are known at build time. */
export function validatorFor(schema: JsonSchema): Validator {
  const known = isKeywords(schema) ? compiled.get(schema) : undefined;
  if (known) return known;
  const code = codeFor(new Map([['type', rebase(schema, '#')]]), ['type']).replace(/^export /m, '');
  const validator = new Validator(new Function('validation', `${code}\nreturn _0;`)(validation) as Validate);
  if (isKeywords(schema)) compiled.set(schema, validator);
  return validator;
}

function codeFor(
  schemas: ReadonlyMap<string, JsonSchema>,
  ids: readonly string[],
  imported?: ReadonlyMap<string, string>,
): string {
  const adapt = (schema: JsonSchema): JsonSchema => mapSchema(schema, (keywords) => inBatches(adaptToAjv(keywords)));
  return ajvCode(new Map([...schemas].map(([id, schema]) => [id, adapt(schema)])), ids, imported);
}

/**
 * ajv passes over a property called `__proto__`, but matches it as a pattern. It checks properties in order, so with
 * the tags first a wrong member of a recursive union is given up at once.
 */
function adaptToAjv(schema: Keywords): Keywords {
  const fields = entriesOf(schema.properties);
  if (fields.length === 0) return schema;
  const isTag = ([, field]: [string, unknown]): boolean => isKeywords(field) && ('const' in field || 'enum' in field);
  const ordered = [...fields.filter(isTag), ...fields.filter((field) => !isTag(field))];
  const proto = fields.find(([name]) => name === '__proto__');
  const patterns = proto && Object.fromEntries([...entriesOf(schema.patternProperties), ['^__proto__$', proto[1]]]);
  return {
    ...schema,
    properties: Object.fromEntries(ordered.filter((field) => field !== proto)),
    ...(patterns && { patternProperties: patterns }),
  };
}

const batchSize = 100;

/** ajv nests the check of each property inside that of the one before, and thousands would overflow its stack. */
function inBatches(schema: Keywords): Keywords {
  const fields = entriesOf(schema.properties);
  if (fields.length <= batchSize) return schema;
  const batches = Array.from({ length: Math.ceil(fields.length / batchSize) }, (_, index) => ({
    properties: Object.fromEntries(fields.slice(index * batchSize, (index + 1) * batchSize)),
  }));
  const names = Object.fromEntries(fields.map(([name]) => [name, true]));
  return { ...schema, properties: names, allOf: [...itemsOf(schema.allOf), ...batches] };
}
