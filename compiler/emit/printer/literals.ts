import type { Scalar } from '../../model/value.js';
import { type Doc, lines, list, newline, object } from './doc.js';

const shortEscapes = new Map([
  ['\n', '\\n'],
  ['\r', '\\r'],
  ['\t', '\\t'],
]);

// Characters that end a line, cannot be seen, or change the order in which a reviewer sees the rest.
const unseen = /[\p{Cc}\p{Cs}\u2028\u2029\u202a-\u202e\u2066-\u2069\ufeff]/gu;

function escapeUnseen(text: string): string {
  return text.replace(
    unseen,
    (character) => shortEscapes.get(character) ?? `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}

export function stringLiteral(text: string): string {
  const quote = text.includes("'") && !text.includes('"') ? '"' : "'";
  return quote + escapeUnseen(text.replaceAll('\\', '\\\\').replaceAll(quote, `\\${quote}`)) + quote;
}

export function literal(value: Scalar): string {
  return typeof value === 'string' ? stringLiteral(value) : String(value);
}

/** Text as it stands between backticks. */
export function templateText(text: string): string {
  return escapeUnseen(text.replace(/[\\`]|\$(?=\{)/g, '\\$&'));
}

/** Text of many lines, which stay lines. */
export function textBlock(text: string): string {
  return `\`\\\n${text.split('\n').map(templateText).join('\n')}\``;
}

function isIdentifierName(text: string): boolean {
  return /^[\p{ID_Start}_$][\p{ID_Continue}$]*$/u.test(text);
}

/** The name of a field in a type. */
export function fieldName(name: string): string {
  return isIdentifierName(name) ? name : stringLiteral(name);
}

/** The key of a field in an object, where a plain `__proto__` would set the prototype. */
export function key(name: string): string {
  return name === '__proto__' ? "['__proto__']" : fieldName(name);
}

export function property(name: string, value: Doc): Doc {
  return value === name && isIdentifierName(name) ? name : [key(name), ': ', value];
}

/** The fields that have a value. */
export function properties(fields: Readonly<Record<string, Doc | false | undefined>>): Doc[] {
  return Object.entries(fields).flatMap(([name, value]) => (value ? [property(name, value)] : []));
}

export function member(owner: string, name: string, optional = false): string {
  if (isIdentifierName(name)) return `${owner}${optional ? '?.' : '.'}${name}`;
  return `${owner}${optional ? '?.' : ''}[${stringLiteral(name)}]`;
}

export function json(value: unknown): Doc {
  if (Array.isArray(value)) return list(value.map(json));
  if (typeof value === 'string') return stringLiteral(value);
  if (typeof value !== 'object' || value === null) return String(value);
  const fields = Object.entries(value).filter(([, item]) => item !== undefined);
  return object(fields.map(([name, item]) => [key(name), ': ', json(item)]));
}

/** Text on one line of a comment. */
export function commentText(text: string): string {
  // `@ts-ignore` and its like would act on the code below.
  return text.replace(unseen, ' ').replaceAll('*/', '*\\/').replaceAll('@ts-', '\\@ts\\-').trimEnd();
}

const commentWidth = 100;

function commentLines(text: string): string[] {
  const long = new RegExp(`(?:.{1,${commentWidth}}(?: +|$)|\\S+ *)`, 'gu');
  return text
    .trim()
    .split(/\r\n|[\n\r\u2028\u2029]/)
    .flatMap((paragraph) => commentText(paragraph).match(long) ?? [''])
    .map((row) => row.trimEnd());
}

/** A JSDoc comment with the line end after it; nothing where there is no text. */
export function jsDoc(text: string | undefined): Doc {
  if (!text?.trim()) return '';
  const rows = commentLines(text);
  if (rows.length === 1) return [`/** ${rows[0]} */`, newline];
  return [lines(['/**', ...rows.map((row) => ` * ${row}`.trimEnd()), ' */']), newline];
}

export function comment(text: string | undefined): Doc[] {
  return text?.trim() ? commentLines(text).map((row) => `// ${row}`.trimEnd()) : [];
}
