/** YAML reads `2.10` as 2.1 and `True` as true, which is wrong wherever text was meant. */
import type { YamlNode, YamlScalar } from './node.js';

/** Whether the value, made text again, is not what was typed. `~` and an empty value spell nothing. */
export function losesSpelling({ value, text }: YamlScalar): boolean {
  return typeof value !== 'string' && text !== String(value) && text !== '~' && text !== '';
}

/** A scalar, or each of a list, as the text that was typed. One that loses nothing stays as it is. */
export function asTyped(node: YamlNode): YamlNode {
  if (node.kind === 'list') return { ...node, items: node.items.map(asTyped) };
  return node.kind === 'scalar' && losesSpelling(node) ? { ...node, value: node.text } : node;
}

/** The members of an enum that may be meant as text. Among no words, `True` and `NULL` are not. */
export function doubtfulMembers(items: readonly YamlNode[]): YamlScalar[] {
  const scalars = items.filter((item) => item.kind === 'scalar');
  const hasWords = scalars.some(({ value }) => typeof value === 'string');
  return scalars.filter((member) => losesSpelling(member) && (hasWords || typeof member.value === 'number'));
}
