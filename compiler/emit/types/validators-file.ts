import { formatOf } from '../../../runtime/data/formats.js';
import type { Validate } from '../../../runtime/data/shape.js';
import { validation } from '../../../runtime/data/validation.js';
import { isKeywords, type JsonSchema, type Type } from '../../model/type.js';
import { type Export, Module } from '../printer/module.js';
import { capitalized } from '../printer/names.js';
import { ajvCode } from './ajv-code.js';
import { forAjv, idsTrackedIn } from './for-ajv.js';
import { type Dialect, schemaOf } from './schema.js';
import { type Embedded, Linker } from './schema-pool.js';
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
    /** ajv's code by its input, for one build: a frozen version often has the schemas of the next. */
    private readonly written: Map<string, string>,
  ) {
    this.module = new Module(path, ['isNaN', 'isFinite']);
    const linker = linkerInto(this.schemas);
    this.dialect = {
      table,
      reference: (name) => ({ $ref: this.idOfImported(name) ?? this.idOfNamed(name) }),
      embed: (embedded) => {
        const schema = linker.link(embedded);
        return isKeywords(schema) && Object.keys(schema).join() === '$ref' ? schema : { $ref: this.add(schema) };
      },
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
    const input = JSON.stringify([[...this.schemas], ids]);
    const numbered = this.written.get(input) ?? codeFor(this.schemas, ids, this.imported);
    this.written.set(input, numbered);
    const code = numbered.replace(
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
    const prefix = this.idsByName.size < mostNestedTypes ? 'type' : `${definitionPrefix}OfType`;
    const id = this.idsByName.get(name) ?? prefix + ++this.count;
    this.idsByName.set(name, id);
    return id;
  }

  private add(schema: JsonSchema): string {
    const id = `type${++this.count}`;
    this.schemas.set(id, schema);
    return id;
  }
}

const definitionPrefix = 'definition';
/** Further named types are called as definitions are, since each may refer to the next. */
const mostNestedTypes = 16;

function linkerInto(schemas: Map<string, JsonSchema>): Linker {
  let count = 0;
  return new Linker(() => {
    const id = definitionPrefix + ++count;
    return { $ref: id, define: (schema) => schemas.set(id, schema) };
  });
}

/** The function itself, in place of its code. */
export function compileNow(embedded: Embedded): Validate {
  const schemas = new Map<string, JsonSchema>();
  schemas.set('type', linkerInto(schemas).link(embedded));
  const code = codeFor(schemas, ['type']).replace(/^export /m, '');
  return new Function('validation', `${code}\nreturn _0;`)(validation);
}

/** ajv compiles what a `$ref` leads to on the spot, and a large API overflows its stack. So definitions are called by name. */
function codeFor(
  schemas: ReadonlyMap<string, JsonSchema>,
  ids: readonly string[],
  imported: ReadonlyMap<string, string> = new Map(),
): string {
  const tracked = idsTrackedIn(schemas);
  const named = [...schemas.keys()].filter((id) => id.startsWith(definitionPrefix) && !tracked.has(id));
  const adapted = new Map([...schemas].map(([id, schema]) => [id, forAjv(schema)]));
  const functions = new Map([...imported, ...named.map((id) => [id, id] as const)]);
  return ajvCode(adapted, [...ids, ...named], functions).replace(/^export const _(\d+) =/gm, (line, index: string) => {
    const name = named[Number(index) - ids.length];
    return name ? `const ${name} =` : line;
  });
}
