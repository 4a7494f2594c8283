import type { Reading } from './reading.js';
import { fieldOf, type YamlNode } from './yaml/node.js';
import { asTyped } from './yaml/spelling.js';

/** An `http` in which whatever is sent as text is the text that was typed: `01067`, and not 1067. */
export function withTextAsTyped(http: YamlNode, { path }: Reading): YamlNode {
  // A frozen file is written from the model, so its numbers are numbers however they are spelt.
  if (http.kind !== 'map' || path.startsWith('released/')) return http;
  const type = contentTypeOf(http);
  const entries = http.entries.map(({ key, value }) => {
    if (key.text === 'query' || key.text === 'headers') return { key, value: withFieldsAsTyped(value) };
    if (key.text !== 'body' || type === undefined || /json|\$\{/i.test(type)) return { key, value };
    if (value.kind === 'scalar') return { key, value: asTyped(value) };
    return { key, value: /^application\/x-www-form-urlencoded/i.test(type) ? withFieldsAsTyped(value) : value };
  });
  return { ...http, entries };
}

function withFieldsAsTyped(node: YamlNode): YamlNode {
  if (node.kind !== 'map') return node;
  return { ...node, entries: node.entries.map(({ key, value }) => ({ key, value: asTyped(value) })) };
}

function contentTypeOf(http: YamlNode): string | undefined {
  const headers = fieldOf(http, 'headers');
  const entries = headers?.kind === 'map' ? headers.entries : [];
  const value = entries.find(({ key }) => key.text.toLowerCase() === 'content-type')?.value;
  return value?.kind === 'scalar' && typeof value.value === 'string' ? value.text.trim() : undefined;
}
