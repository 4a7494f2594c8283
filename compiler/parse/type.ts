import { stringify } from 'yaml';
import { closest } from '../../runtime/data/words.js';
import { invalidType } from '../model/invalid.js';
import { type Field, primitives, type Type } from '../model/type.js';
import { parseJsonSchema } from './json-schema.js';
import type { Reading } from './reading.js';
import { parseTypeSyntax } from './type-syntax.js';
import { isExact, keepsSpelling } from './value.js';
import { fieldOf, isEmpty, isNull, tokenOf, toPlain, type YamlList, type YamlMap, type YamlNode } from './yaml/node.js';

export function parseType(node: YamlNode, reading: Reading): Type {
  const { span } = node;
  switch (node.kind) {
    case 'invalid':
      return invalidType(span);
    case 'list':
      return parseEnum(node, reading);
    case 'map':
      return parseMap(node, reading);
    case 'scalar':
      if (typeof node.value === 'string' || isEmpty(node)) return parseTypeSyntax(node, reading.report);
      if (node.value === null) return { kind: 'primitive', name: 'null', span };
      return isExact(node, reading.report) && keepsSpelling([node], reading)
        ? { kind: 'literal', value: node.value, span }
        : invalidType(span);
  }
}

/** The type of an input or an output, where an empty value means none. */
export function parseOptionalType(node: YamlNode | undefined, reading: Reading): Type | undefined {
  return node && !isEmpty(node) ? parseType(node, reading) : undefined;
}

/** The type of what an event or an error carries, where `null` and `{}` too mean none. */
export function parsePayloadType(node: YamlNode, reading: Reading): Type | undefined {
  return isNull(node) || (node.kind === 'map' && node.entries.length === 0) ? undefined : parseType(node, reading);
}

function parseEnum({ items, span }: YamlList, reading: Reading): Type {
  const { report } = reading;
  const refuse = (text: string, help: string): Type => {
    report('type-syntax', span, { text, help });
    return invalidType(span);
  };
  const [first] = items;
  if (!first) return refuse('[]', 'a list is an enum, and needs at least one value; a list of anything is unknown[]');
  if (items.length === 1 && first.kind === 'scalar' && /^(?:string|number|integer|boolean)$/.test(first.source)) {
    return refuse(`[${first.text}]`, `a list here is an enum; for a list of values, write ${first.text}[]`);
  }
  const members: Type[] = [];
  for (const item of items) {
    if (item.kind === 'list' || item.kind === 'map') {
      const help = 'a list here is an enum of plain values; declare the item under "types", and write Item[]';
      return refuse(inFlowStyle({ kind: 'list', items, span }), help);
    }
    if (item.kind === 'invalid' || !isExact(item, report)) return invalidType(span);
    members.push({ kind: 'literal', value: item.value, span: item.span });
  }
  return keepsSpelling(items, reading) ? { kind: 'union', members, span } : invalidType(span);
}

function parseMap(node: YamlMap, reading: Reading): Type {
  const { span } = node;
  const schema = fieldOf(node, '$jsonSchema');
  if (schema) {
    const other = node.entries.find(({ key }) => key.text !== '$jsonSchema')?.key;
    if (!other) return parseJsonSchema(schema, reading);
    const help = 'the schema is the whole type, so its keywords go inside it';
    reading.report('misplaced-key', other.span, { key: other.text, place: 'beside "$jsonSchema"', help });
    return invalidType(span);
  }
  const exported = fieldOf(node, '$typescript');
  if (exported && reading.typescript) {
    const other = node.entries.find(({ key }) => key.text !== '$typescript')?.key;
    if (!other) return reading.typescript.parse(exported);
    const help = 'the exported type is the whole type, so add the field in TypeScript';
    reading.report('misplaced-key', other.span, { key: other.text, place: 'beside "$typescript"', help });
    return invalidType(span);
  }
  if (isBareSchema(node, reading)) {
    reading.report('bare-json-schema', span, { text: inFlowStyle(node) });
    return invalidType(span);
  }

  const fields = new Map<string, Field>();
  for (const { key, value } of node.entries) {
    const optional = key.text.endsWith('?');
    const name = { ...tokenOf(key), value: optional ? key.text.slice(0, -1) : key.text };
    // A field with no type may be a declaration that is indented too far.
    if (isEmpty(value)) reading.notes.skip(key.span);
    const item = value.kind === 'list' && value.items.length === 1 ? value.items[0] : undefined;
    // The plural tells `lines: [Line]` from a tag such as `kind: [Circle]`.
    if (item?.kind === 'scalar' && reading.typeNames.has(item.source) && name.value.endsWith('s')) {
      reading.report('probable-list', value.span, { name: item.text });
    }
    if (fields.has(name.value)) reading.report('yaml-duplicate-key', key.span, { key: name.value });
    else fields.set(name.value, { name, optional, type: parseType(value, reading) });
  }
  return { kind: 'object', fields: [...fields.values()], span };
}

const schemaTypes = /^(?:object|array|string|number|integer|boolean|null)$/;
const schemaStructure = /^(?:\$ref|\$schema|properties|oneOf|anyOf|allOf)$/;
const schemaKeywords = new RegExp(
  `^(?:\\$\\w+|${[
    'type|title|description|default|examples|enum|const|format|pattern|nullable|multipleOf|required|definitions',
    'items|prefixItems|uniqueItems|contains|not|(?:one|any|all)Of|properties|(?:additional|pattern)Properties',
    '(?:min|max)(?:imum|Length|Items|Properties)|exclusiveM(?:in|ax)imum',
  ].join('|')})$`,
);

/** Whether the map reads as JSON Schema, and makes no sense as an object's fields. */
function isBareSchema(node: YamlMap, reading: Reading): boolean {
  const type = fieldOf(node, 'type');
  const isSchema =
    node.entries.every(({ key }) => schemaKeywords.test(key.text)) &&
    ((type?.kind === 'scalar' && schemaTypes.test(type.text)) ||
      node.entries.some(({ key }) => schemaStructure.test(key.text)));
  return isSchema && node.entries.some(({ value }) => makesNoSense(value, reading));
}

function makesNoSense(node: YamlNode, reading: Reading): boolean {
  if (node.kind === 'list') return node.items.some((item) => item.kind === 'map');
  if (node.kind === 'map') return isBareSchema(node, reading);
  if (node.kind === 'invalid') return false;
  if (typeof node.value !== 'string') return node.value !== null;
  const type = parseTypeSyntax(node, () => {});
  if (type.kind !== 'reference') return type.invalid === true;
  if (reading.typeNames.has(type.name)) return false;
  return type.name === 'uri' || !closest(type.name, [...reading.typeNames, ...primitives]);
}

function inFlowStyle(node: YamlNode): string {
  return stringify(toPlain(node), { collectionStyle: 'flow', lineWidth: 0 }).trim();
}
