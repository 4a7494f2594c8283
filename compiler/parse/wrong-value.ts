import { quote, shorten } from '../../runtime/data/words.js';
import type { Reading } from './reading.js';
import { isEmpty, type YamlNode } from './yaml/node.js';

/** `expected` is the `title` of the schema that the node does not fit. */
export function reportWrongValue(node: YamlNode, subject: string, expected: string, { report }: Reading): void {
  report('wrong-value', node.span, { subject, expected, found: describe(node), help: remedy(node, expected) });
}

function describe(node: YamlNode): string {
  if (node.kind === 'list') return node.items.length > 0 ? 'a list' : 'an empty list';
  if (node.kind === 'map') return node.entries.length > 0 ? 'a map' : 'an empty map';
  if (node.kind !== 'scalar' || isEmpty(node)) return 'empty';
  return typeof node.value === 'string' ? `the text ${quote(node.text)}` : shorten(node.text);
}

function remedy(node: YamlNode, expected: string): string | undefined {
  const wantsSteps = /^a list of .*steps/.test(expected);
  if (node.kind === 'map') {
    if (wantsSteps) return 'each step starts with "- "';
    return expected === 'text' ? 'text that holds ": " needs quotes' : undefined;
  }
  if (node.kind !== 'scalar') return undefined;
  if (isEmpty(node)) return wantsSteps ? 'indent its steps below it, or write [] for none' : undefined;
  if (expected.startsWith('a duration') && typeof node.value === 'number') return `for seconds, write ${node.text}s`;
  if (expected.includes('expression') && /^[a-z]\w*(?:\.\w+)*$/i.test(node.text)) {
    return `to read a name, write \${ ${node.text} }`;
  }
  if (/^\w+:\S/.test(node.text)) return 'a key is followed by ":" and a space';
  if (expected.includes('call:')) return 'only break, continue and return may stand without ":"';
  if (wantsSteps) return 'each step starts with "- "';
  return expected.startsWith('a list') ? `write [${shorten(node.text)}]` : undefined;
}
