import type { Release } from '../model/project.js';
import { fieldOf, toPlain, type YamlNode } from './yaml/node.js';

/** What wfc keeps under `x-release` in a frozen file. What cannot be read there vouches for nothing. */
export function parseReleaseKey(documents: readonly YamlNode[]): Pick<Release, 'isRecovered' | 'lineage'> {
  const key = documents.map((root) => fieldOf(root, 'x-release')).find(Boolean);
  const [recovered, of] = [fieldOf(key, 'recovered'), fieldOf(key, 'of')];
  const texts = (name: string): string[] => {
    const list = fieldOf(key, name);
    return list?.kind === 'list' ? list.items.flatMap((item) => (item.kind === 'scalar' ? item.text : [])) : [];
  };
  return {
    isRecovered: recovered !== undefined && toPlain(recovered) === true,
    ...(of?.kind === 'scalar' && {
      lineage: { of: of.text, accepts: texts('accepts'), needsHistory: texts('needsHistory') },
    }),
  };
}
