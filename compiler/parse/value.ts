import type { Report } from '../diagnostics/catalogue.js';
import { invalidValue } from '../model/invalid.js';
import type { Entry, Expression, Value } from '../model/value.js';
import { type Scan, scanCode } from './code.js';
import type { Notes } from './notes.js';
import { entriesOf, isFrozenFile, type Reading } from './reading.js';
import { tokenOf, type YamlNode, type YamlScalar } from './yaml/node.js';
import { offsetsOf } from './yaml/offsets.js';
import { doubtfulMembers } from './yaml/spelling.js';

export interface ValueReading {
  readonly report: Report;
  readonly notes?: Notes;
}

/** Plain YAML with expressions at any depth. */
export function parseValue(node: YamlNode, reading: ValueReading): Value {
  const { span } = node;
  switch (node.kind) {
    case 'invalid':
      return invalidValue(span);
    case 'list':
      return { kind: 'list', items: node.items.map((item) => parseValue(item, reading)), span };
    case 'map':
      return { kind: 'map', entries: parseEntries(node, reading), span };
    case 'scalar':
      if (typeof node.value === 'string') return parseText(node, reading);
      return isExact(node, reading.report) ? { kind: 'literal', value: node.value, span } : invalidValue(span);
  }
}

export function parseEntries(node: YamlNode, reading: ValueReading): Entry[] {
  return entriesOf(node, reading).map(({ key, value }) => {
    if (/\$\{.*\}/.test(key.text)) reading.report('expression-in-key', key.span, { key: key.text });
    return { key: tokenOf(key), value: parseValue(value, reading) };
  });
}

/** A value where text is wanted, so that `404` or `1.10` is the text that was typed. */
export function parseText(node: YamlNode, reading: ValueReading): Value {
  if (node.kind !== 'scalar') return parseValue(node, reading);
  const { text, span } = node;
  if (!text.includes('${')) return { kind: 'literal', value: text, span };

  const offsets = offsetsOf(node);
  const parts: (string | Expression)[] = [];
  const escapes: Expression[] = [];
  let literal = '';
  let at = 0;
  for (let open = text.indexOf('${'); open >= 0; open = text.indexOf('${', at)) {
    if (open > at && text[open - 1] === '$') {
      const scan = scanCode(text.slice(0, open + longestPrice), open + 2);
      if (scan.close !== undefined) escapes.push(expressionOf(node, offsets, open + 2, scan));
      literal += `${text.slice(at, open)}{`;
      at = open + 2;
      continue;
    }
    const scan = scanCode(text, open + 2);
    if (scan.close === undefined) {
      const start = offsets[open] ?? span.start;
      reading.report('unclosed-expression', { ...span, start, end: start + 2 }, undefined);
      return invalidValue(span);
    }
    parts.push(literal + text.slice(at, open), expressionOf(node, offsets, open + 2, scan));
    [literal, at] = ['', scan.close + 1];
  }
  parts.push(literal + text.slice(at));

  const value = joined(parts, node);
  if (escapes.length > 0) reading.notes?.escapes.set(value, escapes);
  return value;
}

/** A condition may leave out its `${ }`. */
export function parseCondition(node: YamlNode, reading: ValueReading): Value {
  if (node.kind !== 'scalar' || typeof node.value !== 'string') return parseValue(node, reading);
  const scan = scanCode(node.text, 0);
  if (!scan.interpolates) return expressionOf(node, offsetsOf(node), 0, { ...scan, close: undefined });

  const value = parseText(node, reading);
  if (value.kind === 'expression') return value;
  const parts = value.kind === 'template' ? value.parts : [node.text];
  const code = parts.map((part) => (typeof part === 'string' ? part : part.code)).join('');
  reading.report('template-condition', node.span, { code: code.trim() });
  return invalidValue(node.span);
}

/** Reports a number that JSON cannot carry as it is written. */
export function isExact({ value, text, span }: YamlScalar, report: Report): boolean {
  if (typeof value !== 'number' || isExactNumber(value, text)) return true;
  report('inexact-number', span, { text });
  return false;
}

/** Reports the members of an enum that YAML would change from what was typed. A frozen file has none. */
export function keepsSpelling(members: readonly YamlNode[], { report, path }: Reading): boolean {
  const doubtful = isFrozenFile(path) ? [] : doubtfulMembers(members);
  for (const member of doubtful) report('lost-spelling', member.span, member);
  return doubtful.length === 0;
}

export function isExactNumber(value: number, text: string): boolean {
  const isWrittenAsInteger = /^[-+]?(?:[\d_]+|0[xob].*)$/i.test(text);
  return isWrittenAsInteger ? Number.isSafeInteger(value) : Number.isFinite(value);
}

const longestPrice = 200;

/** `parts` alternate between text and expressions, and begin and end with text. */
function joined(parts: readonly (string | Expression)[], { span }: YamlScalar): Value {
  const [before, only, after] = parts;
  if (typeof only !== 'object') return { kind: 'literal', value: String(before), span };
  if (parts.length === 3 && `${before}${after}`.trim() === '') return only;
  return { kind: 'template', parts: parts.filter((part) => part !== ''), span };
}

/** Comments become spaces, so that the code can be written anywhere on a line. */
function expressionOf({ text, span }: YamlScalar, offsets: readonly number[], from: number, scan: Scan): Expression {
  let padded = '';
  for (const [start, end] of scan.comments) padded += text.slice(from + padded.length, start) + ' '.repeat(end - start);
  padded += text.slice(from + padded.length, scan.close);
  const code = padded.trim();
  const first = from + (code === '' ? 0 : padded.length - padded.trimStart().length);
  const own = offsets.slice(first, first + code.length + 1);
  const [start = span.start, end = span.end] = [own[0], own.at(-1)];
  return { kind: 'expression', code, span: { file: span.file, start, end }, offsets: own };
}
