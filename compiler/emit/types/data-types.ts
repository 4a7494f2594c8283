import type { Type } from '../../model/type.js';
import { isInherited } from '../expressions/traits.js';
import { call, type Doc, list, object } from '../printer/doc.js';
import { json, key } from '../printer/literals.js';
import type { Export, Module } from '../printer/module.js';
import { capitalized } from '../printer/names.js';
import type { TypesFile } from './types-file.js';
import type { ValidatorsFile } from './validators-file.js';

const keptWhole = 'true';

/** Declares the run-time `Validator` of each type that is asked for, with the shape of runtime/data/shape.ts. */
export class DataTypes {
  private readonly names = new Map<unknown, string>();
  private readonly shared = new Set<string>();
  private readonly pending: { name: string; type: Type; validate: string }[] = [];

  constructor(
    private readonly module: Module,
    private readonly types: TypesFile,
    private readonly validators: ValidatorsFile,
    /** The constant of a named type that another source declares. */
    private readonly foreign: (name: string) => Export | undefined,
  ) {}

  /** The constant for a type that this source declares, which it exports whether or not another source uses it. */
  share(type: Type): Export {
    const name = this.of(type, '');
    this.shared.add(name);
    return { from: this.module.path, name, alias: `${name}Source` };
  }

  /** The name of the constant for `type`. `wish` names it if the type suggests nothing. */
  of(type: Type, wish: string): string {
    const own = this.nameOf(type);
    const identity = type.invalid || own === undefined ? type : identityOf(type);
    const known = this.names.get(identity);
    if (known) return known;
    const base = own ?? wish;
    const name = this.module.names.claim(`${base.replace(/^[A-Z]/, (letter) => letter.toLowerCase())}Type`);
    this.names.set(identity, name);
    this.pending.push({ name, type, validate: this.module.use(this.validators.validatorOf(type, base)) });
    return name;
  }

  /** Call this last. */
  declarations(): Doc[] {
    const declarations: Doc[] = [];
    for (const { name, type, validate } of this.pending) {
      const validator = this.module.helper('Validator');
      const declared =
        type.kind === 'reference' && !this.foreign(type.name) ? this.types.table.find(type.name)?.type : undefined;
      const shape = this.shapeOf(declared ?? type, name.replace(/Type\d*$/, ''));
      const value = call(`new ${validator}`, validate, ...(shape === keptWhole ? [] : [shape]));
      const keyword = this.shared.has(name) ? 'export const' : 'const';
      declarations.push([`${keyword} ${name}: ${validator}<`, this.types.code(type, this.module), '> = ', value, ';']);
    }
    return declarations;
  }

  /** Two sources may import each other, so the constant of another is read only inside a function. */
  private lazy(type: Type, wish: string): string {
    const foreign = type.kind === 'reference' && this.foreign(type.name);
    return `() => ${foreign ? this.module.use(foreign) : this.of(type, wish)}`;
  }

  private nameOf(type: Type): string | undefined {
    if (type.kind === 'primitive') return type.name;
    if (type.kind === 'reference') return this.types.named(type.name)?.name;
    const item = type.kind === 'array' ? this.nameOf(type.item) : undefined;
    return item && `${item}List`;
  }

  private shapeOf(written: Type, owner: string): Doc {
    const { table } = this.types;
    const type = table.approximate(written);
    const structured = table.membersOf(type).filter((member) => isStructured(table.resolve(member)));
    if (structured.length === 0) return keptWhole;
    const inexact = table.isInexact(type) ? ['inexact: true'] : [];
    if (type.kind === 'union' && table.schemas.schemaOf(type)) inexact.push('hasBounds: true');
    const patterns = 'patterns' in type && type.patterns;
    const patterned = patterns ? [['patterns: ', json(patterns)], 'inexact: true'] : undefined;
    switch (type.kind) {
      case 'reference':
        return this.lazy(type, owner);
      case 'array': {
        const { leading, rest } = type.tuple ?? { rest: type.item };
        const shapes = leading?.map((item) => this.shapeOf(item, owner));
        return object([
          ['items: ', rest ? this.shapeOf(rest, owner) : keptWhole],
          ...(shapes ? [['leading: ', list(shapes)]] : []),
        ]);
      }
      case 'union':
        return object([['union: ', list(structured.map((member) => this.lazy(member, `${owner}Member`)))], ...inexact]);
      case 'record': {
        if (patterned) return object(['fields: {}', ...patterned]);
        const value = this.shapeOf(type.value, owner);
        const keys = table.literalsOf(type.key)?.map((name) => fieldShape(String(name), value));
        return object([keys ? ['fields: ', object(keys)] : ['values: ', value]]);
      }
      case 'object': {
        const fields = type.fields.map(({ name, type }) => {
          const literals = table.literalsOf(type);
          const shape = literals ? json({ literals }) : this.shapeOf(type, owner + capitalized(name.value));
          return fieldShape(name.value, shape);
        });
        return object([['fields: ', object(fields)], ...(patterned ?? (type.others ? ['open: true'] : []))]);
      }
      default:
        return keptWhole;
    }
  }
}

/** TypeScript expects a field called `constructor` to be the inherited one, and so would widen `true` there. */
function fieldShape(name: string, shape: Doc): Doc {
  return [key(name), ': ', shape, shape === keptWhole && isInherited(name) ? ' as const' : ''];
}

function isStructured({ kind }: Type): boolean {
  return kind === 'object' || kind === 'array' || kind === 'record';
}

/** Equal for two types that are the same name, or lists of it. */
function identityOf(type: Type): unknown {
  if (type.invalid) return 'invalid';
  if (type.kind === 'array') return `${identityOf(type.item)}[${type.isReadonly ? 'readonly' : ''}]`;
  return 'name' in type ? `${type.kind} ${type.name}` : type;
}
