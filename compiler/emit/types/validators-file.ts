import { _, Ajv, type Format } from 'ajv';
import { Ajv2020 } from 'ajv/dist/2020.js';
import standalone from 'ajv/dist/standalone/index.js';
import { formatOf } from '../../../runtime/data/formats.js';
import { Validator, validation } from '../../../runtime/data/validator.js';
import { isKeywords, type JsonSchema, type Keywords, type Type } from '../../model/type.js';
import { type Export, Module } from '../printer/module.js';
import { capitalized } from '../printer/names.js';
import { entriesOf, itemsOf, mapSchema, rebase } from './json-schema.js';
import { type Dialect, schemaOf } from './schema.js';
import type { TypeTable } from './table.js';

/** The compiler for 2020-12 writes much more code, so it is used only where a schema needs it. */
const newerKeyword = /"(prefixItems|unevaluated\w+|dependent(Required|Schemas)|m(in|ax)Contains|\$dynamic\w+)":/;

/** The ajv functions of one namespace. Types with the same schema share one. */
export class ValidatorsFile {
  readonly module: Module;
  private readonly dialect: Dialect;
  private readonly schemas = new Map<string, JsonSchema>();
  private readonly idsByName = new Map<string, string>();
  private readonly exported = new Map<string, { symbol: Export; id: string }>();
  private count = 0;

  constructor(
    path: string,
    private readonly table: TypeTable,
  ) {
    this.module = new Module(path, ['isNaN', 'isFinite']);
    this.dialect = {
      table,
      reference: (name) => ({ $ref: this.idOfNamed(name) }),
      embed: (schema) => ({ $ref: this.add(rebase(schema, '#')) }),
      checkedString: (name) => ({ format: formatOf(name) }),
    };
  }

  validatorOf(type: Type, wish: string): Export {
    const schema = schemaOf(type, this.dialect);
    const text = JSON.stringify(schema);
    const known = this.exported.get(text);
    if (known) return known.symbol;
    const symbol = this.module.declare(`is${capitalized(wish)}`);
    this.exported.set(text, { symbol, id: typeof schema.$ref === 'string' ? schema.$ref : this.add(schema) });
    return symbol;
  }

  body(): string {
    if (this.exported.size === 0) return 'export {};';
    // A map is read to its end, so this also reaches the names that these types refer to.
    for (const [name, id] of this.idsByName) {
      const type = this.table.find(name)?.type;
      this.schemas.set(id, type ? schemaOf(type, this.dialect) : true);
    }
    const ajv = compilerFor(this.schemas);
    // ajv takes only ASCII names for its exports, so they get their real ones afterwards.
    const exported = [...this.exported.values()];
    const code = standalone
      .default(ajv, Object.fromEntries(exported.map(({ id }, index) => [`_${index}`, id])))
      .replace('"use strict";', '')
      .replace(
        /^export const _(\d+) =/gm,
        (_, index: string) => `export const ${exported[Number(index)]?.symbol.name} =`,
      )
      .replace(/require\("ajv\/dist\/runtime\/(\w+)"\)\.default/g, 'validation.$1')
      .trim();
    if (/ = validation\./.test(code)) this.module.helper('validation');
    return code;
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
  const validator = new Validator(compilerFor(new Map([['type', rebase(schema, '#')]])).compile({ $ref: 'type' }));
  if (isKeywords(schema)) compiled.set(schema, validator);
  return validator;
}

function compilerFor(schemas: ReadonlyMap<string, JsonSchema>): Ajv {
  const Compiler = newerKeyword.test(JSON.stringify([...schemas.values()])) ? Ajv2020 : Ajv;
  const ajv = new Compiler({
    code: { source: true, esm: true, lines: true, formats: _`validation.formats` },
    formats: validation.formats as Record<string, Format>,
    ownProperties: true,
    inlineRefs: false,
    strict: false,
    meta: false,
    validateSchema: false,
    logger: false,
  });
  for (const [id, schema] of schemas)
    ajv.addSchema(
      mapSchema(schema, (keywords) => inBatches(adaptToAjv(keywords))),
      id,
    );
  return ajv;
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
