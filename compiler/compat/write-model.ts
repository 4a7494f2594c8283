import type { Step } from '../model/step.js';
import type { Field, Type } from '../model/type.js';
import type { Entry, Expression, Scalar, Value } from '../model/value.js';
import { kindOf } from '../steps/lookup.js';
import { type Part, type Parts, partsOfStep } from './parts.js';
import { empty, oneLine } from './yaml-text.js';

export function writeSteps(steps: readonly Step[]): unknown[] {
  return steps.map(writeStep);
}

export function writeStep(step: Step): unknown {
  const written = writeParts(partsOfStep(step));
  const isBare = kindOf(step).parse.mayBeBare && Object.keys(written).length === 1 && written[step.kind] === empty;
  return isBare ? step.kind : written;
}

export function writeParts(parts: Parts): Record<string, unknown> {
  return Object.fromEntries(
    Object.entries(parts).flatMap(([key, part]) => (part ? [[key, writePart(key, part)]] : [])),
  );
}

function writePart(key: string, part: Part): unknown {
  switch (part.is) {
    case 'value':
      return writeValue(part.value);
    case 'word':
      return part.word ?? empty;
    case 'names':
      return oneLine(part.names.map((name) => name.value));
    case 'entries':
      return writeEntries(part.entries);
    case 'keys': {
      const written = Object.entries(writeParts(part.parts));
      return new Map(written.map(([inner, item]) => [key === 'errors' ? Number(inner) : inner, item]));
    }
    case 'maps':
      return part.maps.map((parts) => writePart(key, { is: 'keys', parts }));
    case 'steps':
      return writeSteps(part.steps);
    case 'lists': {
      const lists = new Map(part.lists.map((list) => [list.name, writeSteps(list.steps)]));
      return key === 'catch' && lists.size === 1 ? (lists.get('else') ?? lists) : lists;
    }
  }
}

export function writeValue(value: Value): unknown {
  switch (value.kind) {
    case 'literal':
      return typeof value.value === 'string' ? writeText(value.value) : value.value;
    case 'expression':
      return writeExpression(value);
    case 'template':
      return value.parts.map((part) => (typeof part === 'string' ? writeText(part) : writeExpression(part))).join('');
    case 'list':
      return value.items.map(writeValue);
    case 'map':
      return writeEntries(value.entries);
  }
}

function writeEntries(entries: readonly Entry[]): Map<string, unknown> {
  return new Map(entries.map((entry) => [entry.key.value, writeValue(entry.value)]));
}

function writeText(text: string): string {
  return text.replaceAll('${', () => '$${');
}

function writeExpression(expression: Expression): string {
  return `\${ ${expression.code} }`;
}

export function writeType(type: Type | undefined): unknown {
  if (!type) return undefined;
  if (type.kind === 'jsonSchema') return { $jsonSchema: type.schema };
  if (type.kind === 'object' && type.fields.length > 0 && type.fields.every(fitsAKey)) {
    return new Map(type.fields.map((field) => [field.name.value + (field.optional ? '?' : ''), writeType(field.type)]));
  }
  if (type.kind !== 'union') return typeText(type);
  const values = type.members.flatMap((member) => (member.kind === 'literal' ? [member.value] : []));
  return values.length === type.members.length ? oneLine(values) : typeText(type);
}

function fitsAKey({ name, optional }: Field): boolean {
  return optional || !(name.value.endsWith('?') || name.value === '$jsonSchema');
}

/** In the syntax of a type's string, which a `$jsonSchema` can never stand inside. */
export function typeText(type: Type): string {
  switch (type.kind) {
    case 'primitive':
    case 'reference':
      return type.name;
    case 'literal':
      return literalText(type.value);
    case 'array':
      return `${type.isReadonly ? 'readonly ' : ''}${itemText(type.item)}[]`;
    case 'record': {
      const text = `Record<${typeText(type.key)}, ${typeText(type.value)}>`;
      return type.isSparse ? `Partial<${text}>` : text;
    }
    case 'union':
      return type.members.map(operandText).join(' | ');
    case 'object':
      return type.fields.length > 0 ? `{ ${type.fields.map(fieldText).join(', ')} }` : '{}';
    case 'jsonSchema':
      return '$jsonSchema';
  }
}

function operandText(type: Type): string {
  return type.kind === 'union' ? `(${typeText(type)})` : typeText(type);
}

function itemText(type: Type): string {
  return type.kind === 'array' && type.isReadonly ? `(${typeText(type)})` : operandText(type);
}

function fieldText({ name, optional, type }: Field): string {
  const key = /^[a-z_$][\w$]*$/i.test(name.value) ? name.value : literalText(name.value);
  return `${key}${optional ? '?' : ''}: ${typeText(type)}`;
}

function literalText(value: Scalar): string {
  return typeof value === 'string' && /^[\w -]*$/.test(value) ? `'${value}'` : JSON.stringify(value);
}
