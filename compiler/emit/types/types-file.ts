import type { Field, Primitive, Tuple, Type } from '../../model/type.js';
import type { TypeLabel } from '../origin.js';
import { type Doc, group, indent, join, line, list, object, paragraphs, tallObject } from '../printer/doc.js';
import { fieldName, literal } from '../printer/literals.js';
import { type Export, Module } from '../printer/module.js';
import { Names } from '../printer/names.js';
import type { SourceOutput } from '../source-output.js';
import type { TypeTable } from './table.js';
import { membersRuledOut } from './tested-members.js';

/** Names the index signature of an object whose schema says nothing of other fields. */
export const unlistedKey = 'unlisted';

export function primitiveCode(name: Primitive): string {
  if (name === 'integer' || name === 'number') return 'number';
  return name === 'boolean' || name === 'null' || name === 'unknown' ? name : 'string';
}

interface Definition {
  readonly symbol: Export;
  /** What types.ts calls it, where the types of all sources meet. */
  readonly exported: string;
  readonly type: Type;
  readonly isHoisted: boolean;
}

/**
 * The TypeScript types of one namespace, each in the output of the file in which it is written. It names no global
 * type, since the author may declare any of them.
 */
export class TypesFile {
  /** By a type's file and its name there, with a space between. */
  readonly labels = new Map<string, TypeLabel>();
  private readonly byKey = new Map<string, Export>();
  private readonly hoisted = new Map<Type, Export>();
  private readonly definitions = new Map<SourceOutput, Definition[]>();
  private readonly exportedNames = new Names();
  private readonly written: Type[] = [];
  private ruledOut: ReadonlySet<Type> = new Set();

  constructor(
    readonly table: TypeTable,
    private readonly outputOf: (written: Type) => SourceOutput,
  ) {
    for (const { key, type } of table.all()) {
      this.named(key);
      this.written.push(type);
    }
  }

  /** The type that references call `key`, if there is one. */
  named(key: string): Export | undefined {
    const declared = this.table.find(key);
    if (declared && !this.byKey.has(key)) {
      const symbol = this.declare(declared.type, false, [declared.wish]);
      this.byKey.set(key, symbol);
      if (key === declared.wish) this.labels.set(`${symbol.from} ${symbol.name}`, { text: key, isDeclared: true });
    }
    return this.byKey.get(key);
  }

  /** Gives a name to an object or an enum that was written in place. `label` is what messages call it. */
  hoist(type: Type | undefined, label: string, ...wishes: readonly string[]): void {
    if (!type || this.hoisted.has(type)) return;
    this.written.push(type);
    const plain = this.table.approximate(type, wishes[0]);
    const isEnum = plain.kind === 'union' && plain.members.every((member) => member.kind === 'literal');
    if (plain.kind !== 'object' && !isEnum) return;
    const symbol = this.declare(type, true, wishes);
    this.hoisted.set(type, symbol);
    this.labels.set(`${symbol.from} ${symbol.name}`, { text: label, isDeclared: false });
  }

  /** Names the parts of the JSON Schemas now, since the order in which other files come to use them must not count. */
  nameTheRest(testedFields: ReadonlySet<string>): void {
    // Spelling a type reaches each schema inside it.
    const unused = new Module('');
    for (const type of this.written) this.spell(type, unused);
    for (const { key } of this.table.all()) this.named(key);
    this.ruledOut = membersRuledOut(this.written, testedFields, this.table);
  }

  /** The types that `export *` would not give their names: those that have a namesake in another source. */
  clashes(): [exported: string, symbol: Export][] {
    const all = [...this.definitions.values()].flat();
    const renamed = all.filter(({ symbol, exported }) => symbol.name !== exported);
    const contested = new Set(renamed.map(({ symbol }) => symbol.name));
    const kept = all.filter(({ symbol, exported }) => symbol.name === exported && contested.has(exported));
    return [...kept, ...renamed]
      .map(({ exported, symbol }): [string, Export] => [exported, symbol])
      .sort(([a], [b]) => (a < b ? -1 : 1));
  }

  /** The type as `module` writes it. */
  code(type: Type, module: Module): Doc {
    const symbol = this.hoisted.get(type);
    return symbol ? module.use(symbol) : this.spell(type, module);
  }

  body(output: SourceOutput): Doc {
    const own = (this.definitions.get(output) ?? []).toSorted((a, b) => Number(a.isHoisted) - Number(b.isHoisted));
    return own.length > 0 ? paragraphs(own.map((each) => this.definition(each, output.types))) : 'export {};';
  }

  private declare(type: Type, isHoisted: boolean, wishes: readonly string[]): Export {
    const output = this.outputOf(type);
    const symbol = { ...output.types.declare(...wishes), isType: true, alias: `${wishes[0]}Type` };
    if (!this.definitions.has(output)) this.definitions.set(output, []);
    this.definitions.get(output)?.push({ symbol, exported: this.exportedNames.claim(...wishes), type, isHoisted });
    return symbol;
  }

  private definition({ symbol, type: written }: Definition, module: Module): Doc {
    const type = this.table.approximate(written);
    const isTall = type.kind === 'object' && type.fields.length > 0;
    const code = isTall ? tallObject(this.members(type, type.fields, module), ';') : this.spell(type, module);
    return [`export type ${symbol.name} = `, code, ';'];
  }

  private spell(type: Type, module: Module): Doc {
    if (type.invalid) return 'any';
    switch (type.kind) {
      case 'primitive':
        return primitiveCode(type.name);
      case 'literal':
        return literal(type.value);
      case 'reference': {
        const symbol = this.named(type.name);
        return symbol ? module.use(symbol) : 'unknown';
      }
      case 'array': {
        if (type.tuple) return [type.isReadonly ? 'readonly ' : '', this.tuple(type.tuple, module)];
        const item = this.spell(type.item, module);
        const inner = this.table.approximate(type.item);
        const needsBrackets = inner.kind === 'union' || (inner.kind === 'array' && inner.isReadonly);
        return [type.isReadonly ? 'readonly ' : '', needsBrackets ? ['(', item, ')'] : item, '[]'];
      }
      case 'record': {
        const keys = [...(type.required ?? []).map(fieldName), this.recordKey(type.key, module)];
        return object(
          keys.map((key) => [key, ': ', this.spell(type.value, module), type.isSparse ? ' | undefined' : '']),
          ';',
        );
      }
      case 'union': {
        const members = type.members.map((member) => this.spell(member, module));
        const distinct = [...new Set(members)];
        return distinct.length === 0 ? 'never' : group(indent(join([line, '| '], distinct)));
      }
      case 'object':
        return object(this.members(type, type.fields, module), ';');
      case 'jsonSchema':
        return this.spell(this.table.approximate(type), module);
    }
  }

  private tuple({ leading, required, rest }: Tuple, module: Module): Doc {
    const items = leading.map((item, index): Doc => {
      const code = this.spell(item, module);
      const needsBrackets = item.kind === 'union' || (item.kind === 'array' && item.isReadonly);
      return index < required ? code : needsBrackets ? ['(', code, ')?'] : [code, '?'];
    });
    return list(rest ? [...items, ['...', this.spell({ kind: 'array', item: rest, span: rest.span }, module)]] : items);
  }

  private recordKey(key: Type, module: Module): Doc {
    if (this.table.literalsOf(key)) return ['[key in ', this.spell(key, module), ']'];
    const resolved = this.table.resolve(key);
    const isNumber = resolved.kind === 'primitive' && primitiveCode(resolved.name) === 'number';
    return isNumber ? '[key: number]' : '[key: string]';
  }

  private members(type: Type, fields: readonly Field[], module: Module): Doc[] {
    // With `| undefined`, an absent value can be passed on under `exactOptionalPropertyTypes` too.
    const members = fields.map(({ name, optional, type }) => [
      fieldName(name.value),
      optional ? '?: ' : ': ',
      this.spell(type, module),
      optional ? ' | undefined' : '',
    ]);
    if (type.kind === 'object' && type.others && !(type.others === 'unstated' && this.ruledOut.has(type)))
      return [...members, `[${type.others === 'unstated' ? unlistedKey : 'key'}: string]: unknown`];
    return members.length > 0 ? members : ['[key: string]: never'];
  }
}
