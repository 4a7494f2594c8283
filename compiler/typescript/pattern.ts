import { ts } from 'ts-morph';

const anyCharacter = '[\\s\\S]';
const number = '(?:[+-]?(?:\\d+(?:\\.\\d*)?|\\.\\d+)(?:[eE][+-]?\\d+)?|0[xX][\\da-fA-F]+|0[bB][01]+|0[oO][0-7]+)';

/** The characters that each of TypeScript's mappings would change, and whether it looks only at the first. */
const mappings = new Map([
  ['Uppercase', { changed: '\\p{CWU}', isFirstOnly: false }],
  ['Lowercase', { changed: '\\p{CWL}', isFirstOnly: false }],
  ['Capitalize', { changed: '\\p{CWU}', isFirstOnly: true }],
  ['Uncapitalize', { changed: '\\p{CWL}', isFirstOnly: true }],
]);

export function isPattern(type: ts.Type): boolean {
  return (type.flags & (ts.TypeFlags.TemplateLiteral | ts.TypeFlags.StringMapping)) !== 0;
}

/** A regular expression for the strings that are of all of the types, such as `order_${string}`. */
export function patternOf(types: readonly ts.Type[]): string {
  const [first, ...others] = types.map((type) => `${partOf(type, undefined)}$`).sort();
  return `^${others.map((other) => `(?=${other})`).join('')}${first}`;
}

/**
 * As in TypeScript, a placeholder ends where the text after it is first found, or after one character if another
 * placeholder follows at once. So a match takes linear time. The last one has no `next`, and takes all that is left.
 */
function partOf(type: ts.Type, next: string | undefined, character = anyCharacter): string {
  if (type.flags & ts.TypeFlags.NumberLike) return next === '' ? '\\d' : number;
  if (type.flags & ts.TypeFlags.BigIntLike) return next === '' ? '\\d' : '-?\\d+';
  if (type.isIntersection()) {
    const plain = type.types.find(({ flags }) => !(flags & ts.TypeFlags.Object));
    if (plain) return partOf(plain, next, character);
  }
  if (type.flags & ts.TypeFlags.TemplateLiteral) {
    const { texts, types } = type as ts.TemplateLiteralType;
    const parts = types.map((inner, index) => partOf(inner, index < types.length - 1 ? texts[index + 1] : next));
    return texts.map((text, index) => escaped(text) + (parts[index] ?? '')).join('');
  }
  const mapping = type.flags & ts.TypeFlags.StringMapping ? mappings.get(type.symbol.name) : undefined;
  if (mapping) {
    const { type: inner } = type as ts.StringMappingType;
    const guard = `(?!${mapping.changed})`;
    return mapping.isFirstOnly ? guard + partOf(inner, next, character) : partOf(inner, next, guard + character);
  }
  if (next === '') return character;
  const step = (next === undefined ? '' : `(?!${escaped(next)})`) + character;
  return step === anyCharacter ? `${step}*` : `(?:${step})*`;
}

function escaped(text: string): string {
  return text.replace(/[$()*+./?[\\\]^{|}]/g, '\\$&');
}
