import { isFormType } from '../../runtime/data/content-type.js';
import { isFrozenFile, type Reading } from './reading.js';
import { fieldOf, type YamlNode } from './yaml/node.js';
import { asTyped, losesSpelling } from './yaml/spelling.js';

/** An `http` in which whatever is sent as text is the text that was typed: `01067`, and not 1067. */
export function withTextAsTyped(http: YamlNode, reading: Reading): YamlNode {
  // A frozen file is written from the model, so its numbers are numbers however they are spelt.
  if (http.kind !== 'map' || isFrozenFile(reading.path)) return http;
  const type = contentTypeOf(http);
  const entries = http.entries.map(({ key, value }) => {
    if (key.text === 'query' || key.text === 'headers') return { key, value: withFieldsAsTyped(value, reading) };
    if (key.text !== 'body' || type === undefined || /^[^$]*json/i.test(type)) return { key, value };
    if (isFormType(type) && value.kind === 'map') return { key, value: withFieldsAsTyped(value, reading) };
    if (type.includes('${')) return { key, value: refuseDoubtful(value, reading) };
    return { key, value: value.kind === 'scalar' ? asTyped(value) : value };
  });
  return { ...http, entries };
}

function withFieldsAsTyped(node: YamlNode, reading: Reading): YamlNode {
  if (node.kind !== 'map') return node;
  const entries = node.entries.map(({ key, value }) => ({ key, value: refuseDoubtful(asTyped(value), reading) }));
  return { ...node, entries };
}

/** For what may be sent as JSON, where `2.10` and `"2.10"` differ. */
function refuseDoubtful(node: YamlNode, reading: Reading): YamlNode {
  if (node.kind === 'list') return { ...node, items: node.items.map((item) => refuseDoubtful(item, reading)) };
  if (node.kind === 'map') {
    return { ...node, entries: node.entries.map(({ key, value }) => ({ key, value: refuseDoubtful(value, reading) })) };
  }
  if (node.kind !== 'scalar' || typeof node.value !== 'number' || !losesSpelling(node)) return node;
  reading.report('invalid-http', node.span, {
    message: `${node.text} would be sent as ${node.value}`,
    help: `write "${node.text}" for text, or ${node.value} for the number`,
  });
  return asTyped(node);
}

function contentTypeOf(http: YamlNode): string | undefined {
  const headers = fieldOf(http, 'headers');
  const entries = headers?.kind === 'map' ? headers.entries : [];
  const value = entries.find(({ key }) => key.text.toLowerCase() === 'content-type')?.value;
  return value?.kind === 'scalar' && typeof value.value === 'string' ? value.text.trim() : undefined;
}
