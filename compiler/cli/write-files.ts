import { chmodSync, realpathSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { explain, Failure } from '../../runtime/cli/failure.js';
import { readBytes } from '../../runtime/cli/text-file.js';
import { makeFolder } from '../../runtime/disk/make-folder.js';

/** From a path to its new text, or to `undefined` for a file to remove. */
export type FileChanges = ReadonlyMap<string, string | undefined>;

/** Makes all of the changes or none. A reader sees each file whole, either old or new. */
export function writeFiles(changes: FileChanges): void {
  const undos: (() => void)[] = [];
  let current = '';
  try {
    // A full disk or a missing permission shows here, before any file has changed.
    const commits = [...changes].map(([path, text]) => {
      current = path;
      return { path, commit: text === undefined ? stageRemoval(path, undos) : stageWrite(path, text, undos) };
    });
    for (const { path, commit } of commits) {
      current = path;
      commit();
    }
  } catch (error) {
    for (const undo of undos.reverse()) undo();
    throw new Failure(`${current} cannot be written, so nothing was changed: ${explain(error)}`);
  }
}

function stageWrite(path: string, text: string, undos: (() => void)[]): () => void {
  const madeFolder = makeFolder(dirname(path));
  if (madeFolder) undos.push(() => rmSync(madeFolder, { recursive: true, force: true }));

  const before = readBytes(path);
  const target = before ? realpathSync(path) : path;
  const staged = join(dirname(target), `.${basename(target)}.${process.pid}.tmp`);
  undos.push(() => rmSync(staged, { force: true }));
  writeFileSync(staged, text);
  if (before) chmodSync(staged, statSync(target).mode);

  return () => {
    renameSync(staged, target);
    undos.push(() => (before ? writeFileSync(target, before) : rmSync(target)));
  };
}

function stageRemoval(path: string, undos: (() => void)[]): () => void {
  const before = readBytes(path);
  return () => {
    rmSync(path, { force: true });
    if (before) undos.push(() => writeFileSync(path, before));
  };
}
