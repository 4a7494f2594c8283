import { posix } from 'node:path';

/** A definitions folder, read already. Paths are relative to it, with `/` between their parts. */
export interface Sources {
  /** The folder as diagnostics show it. */
  readonly root: string;
  /** The text of each `*.yaml` and `*.yml` file, at any depth. */
  readonly files: ReadonlyMap<string, string>;
  /** The text of a file that a `$jsonSchema` or a `$typescript` leads to, which may lie outside the folder. */
  read(path: string): string | undefined;
  /** Where a folder lies once links are followed, if it exists. That decides which packages a package in it finds. */
  realFolder?(path: string): string | undefined;
  /** The `.d.ts` files in a folder, and its folders, which end in `/`. */
  declarationsIn?(path: string): string[];
  /** The JSON and YAML files in a folder, and its folders, which end in `/`. */
  schemasIn?(path: string): string[];
}

/** The `file` of a span in the file at `path`. */
export function shownPath(sources: Pick<Sources, 'root'>, path: string): string {
  return posix.join(sources.root, path);
}

/** Looks up the text of a definition, or of a file that it leads to, by the `file` of a span. */
export function textsOf(sources: Sources): (file: string) => string | undefined {
  const texts = new Map([...sources.files].map(([path, text]) => [shownPath(sources, path), text]));
  return (file) => texts.get(file) ?? (file ? sources.read(posix.relative(sources.root, file)) : undefined);
}
