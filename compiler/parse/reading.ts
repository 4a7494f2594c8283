import type { Report } from '../diagnostics/catalogue.js';
import type { Token } from '../model/source.js';
import type { Sources } from '../model/sources.js';
import type { Notes } from './notes.js';
import type { TypeScriptTypes } from './typescript-types.js';
import { tokenOf, type YamlEntry, type YamlNode } from './yaml/node.js';

/** What is at hand while one file is parsed. */
export interface Reading {
  readonly report: Report;
  readonly notes: Notes;
  readonly sources: Sources;
  /** The file's path under the definitions folder. */
  readonly path: string;
  /** The types that the file's namespace declares. */
  readonly typeNames: ReadonlySet<string>;
  /** A frozen file has none, since it depends on no other file. There `$typescript` is a field like any other. */
  readonly typescript?: TypeScriptTypes | undefined;
}

/** The entries of a map whose keys are names, in which `1` and `"1"` are the same key. */
export function entriesOf(node: YamlNode | undefined, { report }: Pick<Reading, 'report'>): YamlEntry[] {
  const entries = new Map<string, YamlEntry>();
  for (const entry of node?.kind === 'map' ? node.entries : []) {
    if (entries.has(entry.key.text)) report('yaml-duplicate-key', entry.key.span, { key: entry.key.text });
    else entries.set(entry.key.text, entry);
  }
  return [...entries.values()];
}

export function nameOf(node: YamlNode | undefined): Token | undefined {
  return node?.kind === 'scalar' ? tokenOf(node) : undefined;
}

/** One name, or a list of them. */
export function namesOf(node: YamlNode): Token[] {
  return (node.kind === 'list' ? node.items : [node]).flatMap((item) => nameOf(item) ?? []);
}

/** `{ [key]: value }`, or nothing if there is no value, so that the model holds no `undefined`. */
export function optional<Key extends string, Given>(key: Key, value: Given | undefined): { [K in Key]?: Given } {
  return value === undefined ? {} : ({ [key]: value } as { [K in Key]: Given });
}

/** `path` is relative to the definitions folder. */
export function isFrozenFile(path: string): boolean {
  return path.startsWith('released/');
}
