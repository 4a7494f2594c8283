import type { ts } from 'ts-morph';
import { shorten } from '../../runtime/data/words.js';
import type { TypeLabel } from '../emit/origin.js';
import { fieldName } from '../emit/printer/literals.js';
import { generatedPathOf } from './program.js';
import { isAbsent, isAny, isBoolean, isList, isObject, isOptional, isReadonlyList, membersOf } from './types.js';

const mostShown = 8;

/** Puts types into the author's terms, which have no name from generated code or from the runtime. */
export class Describer {
  constructor(
    private readonly checker: ts.TypeChecker,
    private readonly labels: ReadonlyMap<string, TypeLabel>,
  ) {}

  type(type: ts.Type, depth = 2): string {
    const label = this.labelOf(type);
    return label?.isDeclared ? label.text : this.members(membersOf(type), depth);
  }

  members(members: readonly ts.Type[], depth = 2): string {
    const isWholeBoolean = members.filter(isBoolean).length > 1;
    const ordered = [...members.filter((member) => !isAbsent(member)), ...members.filter(isAbsent)];
    const words = ordered.map((member) =>
      isWholeBoolean && isBoolean(member) ? 'boolean' : this.member(member, depth),
    );
    return words.length === 0 ? 'nothing' : shorten(abridged([...new Set(words)]).join(' | '), 200);
  }

  /** What the author calls a type that has fields: its name, or that of the event or the step that declares it. */
  owner(type: ts.Type): string | undefined {
    const present = membersOf(type).filter((member) => !isAbsent(member));
    return (this.labelOf(type) ?? (present.length === 1 && present[0] ? this.labelOf(present[0]) : undefined))?.text;
  }

  private member(type: ts.Type, depth: number): string {
    const { checker } = this;
    const label = this.labelOf(type);
    if (label?.isDeclared) return label.text;
    if (isAny(type)) return '…';
    if (!isObject(type)) return shorten(checker.typeToString(type), 60);
    if (checker.isTupleType(type) && depth > 0) return this.tuple(type as ts.TupleTypeReference, depth);
    if (isList(type, checker)) {
      const item = type.getNumberIndexType();
      if (!item || membersOf(item).length === 0) return '[]';
      const text = depth < -2 ? '…' : this.type(item, depth - 1);
      const prefix = isReadonlyList(type, checker) ? 'readonly ' : '';
      return prefix + (/^[^{]* \| |^readonly /.test(text) ? `(${text})[]` : `${text}[]`);
    }
    if (type.getCallSignatures().length > 0) return 'a function';
    if (type.getSymbol()?.name === 'ErrorRecord') return 'a caught error';
    if (type.getSymbol()?.name === 'RegExp') return 'a regular expression';
    if (depth <= 0) return '{ … }';
    const value = type.getStringIndexType();
    const fields = type.getProperties();
    if (value && fields.length === 0)
      return membersOf(value).length > 0 ? `Record<string, ${this.type(value, depth - 1)}>` : '{}';
    const words = fields.slice(0, mostShown + 1).map((field) => {
      const members = membersOf(checker.getTypeOfSymbol(field));
      const shown =
        isOptional(field) && members.length > 1
          ? members.filter((member) => checker.typeToString(member) !== 'undefined')
          : members;
      return `${fieldName(field.name)}${isOptional(field) ? '?' : ''}: ${this.members(shown, depth - 1)}`;
    });
    return words.length > 0 ? `{ ${abridged(words).join(', ')} }` : '{}';
  }

  private tuple(type: ts.TupleTypeReference, depth: number): string {
    const { minLength, fixedLength } = type.target;
    const words = this.checker.getTypeArguments(type).map((item, index) => {
      const text = this.type(item, depth - 1);
      return index >= fixedLength
        ? `...${text}[]`
        : index >= minLength
          ? `${text.replace(/ \| undefined$/, '')}?`
          : text;
    });
    return `[${abridged(words).join(', ')}]`;
  }

  private labelOf({ aliasSymbol }: ts.Type): TypeLabel | undefined {
    const source = aliasSymbol?.declarations?.[0]?.getSourceFile();
    return source && this.labels.get(`${generatedPathOf(source)} ${aliasSymbol?.name}`);
  }
}

function abridged(words: readonly string[]): readonly string[] {
  return words.length > mostShown ? [...words.slice(0, mostShown), '…'] : words;
}
