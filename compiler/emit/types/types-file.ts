import type { Field, Primitive, Type } from '../../model/type.js';
import type { TypeLabel } from '../origin.js';
import { type Doc, group, indent, join, line, object, paragraphs, tallObject } from '../printer/doc.js';
import { fieldName, literal } from '../printer/literals.js';
import { type Export, Module } from '../printer/module.js';
import type { TypeTable } from './table.js';

export function primitiveCode(name: Primitive): string {
  if (name === 'integer' || name === 'number') return 'number';
  return name === 'boolean' || name === 'null' || name === 'unknown' ? name : 'string';
}

/** The TypeScript types of one namespace. It names no global type, since the author may declare any of them. */
export class TypesFile {
  readonly module: Module;
  /** By the name in this file. */
  readonly labels = new Map<string, TypeLabel>();
  private readonly byKey = new Map<string, Export>();
  private readonly hoisted = new Map<Type, Export>();

  constructor(
    path: string,
    readonly table: TypeTable,
  ) {
    this.module = new Module(path);
    for (const { key } of table.all()) this.named(key);
  }

  /** The type that references call `key`, if there is one. */
  named(key: string): Export | undefined {
    const declared = this.table.find(key);
    if (declared && !this.byKey.has(key)) {
      const symbol = this.declare(declared.wish);
      this.byKey.set(key, symbol);
      if (key === declared.wish) this.labels.set(symbol.name, { text: key, isDeclared: true });
    }
    return this.byKey.get(key);
  }

  /** Gives a name to an object or an enum that was written in place. `label` is what messages call it. */
  hoist(type: Type | undefined, label: string, ...wishes: readonly string[]): void {
    if (!type || this.hoisted.has(type)) return;
    const plain = this.table.approximate(type, wishes[0]);
    const isEnum = plain.kind === 'union' && plain.members.every((member) => member.kind === 'literal');
    if (plain.kind !== 'object' && !isEnum) return;
    const symbol = this.declare(...wishes);
    this.hoisted.set(type, symbol);
    this.labels.set(symbol.name, { text: label, isDeclared: false });
  }

  /** The type as `module` writes it. */
  code(type: Type, module: Module): Doc {
    const symbol = this.hoisted.get(type);
    return symbol ? module.use(symbol) : this.spell(type, module);
  }

  body(): Doc {
    const hoisted = [...this.hoisted].map(([type, symbol]) => this.definition(symbol, type));
    const named: Doc[] = [];
    for (const { key, type } of this.table.all()) {
      const symbol = this.named(key);
      if (symbol) named.push(this.definition(symbol, type));
    }
    return named.length + hoisted.length > 0 ? paragraphs([...named, ...hoisted]) : 'export {};';
  }

  private declare(...wishes: readonly string[]): Export {
    return { ...this.module.declare(...wishes), isType: true, alias: `${wishes[0]}Type` };
  }

  private definition(symbol: Export, written: Type): Doc {
    const type = this.table.approximate(written);
    const isTall = type.kind === 'object' && type.fields.length > 0;
    const code = isTall ? tallObject(this.members(type, type.fields, this.module), ';') : this.spell(type, this.module);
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
        const item = this.spell(type.item, module);
        const inner = this.table.approximate(type.item);
        const needsBrackets = inner.kind === 'union' || (inner.kind === 'array' && inner.isReadonly);
        return [type.isReadonly ? 'readonly ' : '', needsBrackets ? ['(', item, ')'] : item, '[]'];
      }
      case 'record':
        return object([[this.recordKey(type.key, module), ': ', this.spell(type.value, module)]], ';');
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
    if (this.table.otherFieldsOf(type) === 'allowed') return [...members, '[key: string]: unknown'];
    return members.length > 0 ? members : ['[key: string]: never'];
  }
}
