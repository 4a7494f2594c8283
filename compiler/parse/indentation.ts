/** A key at the wrong depth is one mistake. It is reported, and read where it was meant to stand. */
import type { Reading } from './reading.js';
import { keysOf, type ShapeName } from './shape.js';
import { fieldOf, isEmpty, type YamlEntry, type YamlNode } from './yaml/node.js';

/** The declarations of a section, where a key such as `input` that is level with its owner goes back under it. */
export function withKeysIndented(entries: readonly YamlEntry[], shape: ShapeName, { report }: Reading): YamlEntry[] {
  const keys = keysOf(shape);
  const isDeclaration = (node: YamlNode): boolean =>
    node.kind === 'map'
      ? node.entries.length === 0 || node.entries.some(({ key }) => keys.includes(key.text))
      : node.kind === 'invalid' || (node.kind === 'scalar' && node.value === null);

  const owners: YamlEntry[] = [];
  for (const entry of entries) {
    const owner = owners.at(-1);
    const own = owner?.value.kind === 'map' ? owner.value.entries : owner && isEmpty(owner.value) ? [] : undefined;
    const { text, span } = entry.key;
    if (!owner || !own || !keys.includes(text) || isDeclaration(entry.value) || fieldOf(owner.value, text)) {
      owners.push(entry);
      continue;
    }
    const help = `if it belongs to "${owner.key.text}", indent it further than that`;
    report('misplaced-key', span, { key: text, place: 'at this depth', help });
    owners[owners.length - 1] = { ...owner, value: { kind: 'map', entries: [...own, entry], span: owner.value.span } };
  }
  return owners;
}

/** A workflow's document, with a `steps` that is indented into the section above it brought back out. */
export function withStepsAtTop(root: YamlNode, { report }: Reading): YamlNode {
  if (root.kind !== 'map' || !fieldOf(root, 'workflow') || fieldOf(root, 'steps')) return root;
  for (const [index, { key, value }] of root.entries.entries()) {
    if (value.kind !== 'map') continue;
    const steps = value.entries.find((entry) => entry.key.text === 'steps' && entry.value.kind === 'list');
    if (!steps) continue;
    const help = 'indent it no further than "workflow"';
    report('misplaced-key', steps.key.span, { key: 'steps', place: `inside "${key.text}"`, help });
    const section = { key, value: { ...value, entries: value.entries.filter((entry) => entry !== steps) } };
    return { ...root, entries: root.entries.toSpliced(index, 1, section, steps) };
  }
  return root;
}
