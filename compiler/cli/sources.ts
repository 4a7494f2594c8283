import { existsSync, readdirSync, realpathSync, statSync } from 'node:fs';
import { join, posix, relative, resolve, sep } from 'node:path';
import { Failure } from '../../runtime/cli/failure.js';
import { readText } from '../../runtime/cli/text-file.js';
import type { Sources } from '../compile.js';

export interface DiskSources extends Sources {
  /** What `read` has answered so far: the other files on which a build depends, present or not. */
  readonly consulted: ReadonlyMap<string, string | undefined>;
}

export function readSources(definitions: string): DiskSources {
  const files = new Map<string, string>();
  for (const path of listDefinitions(definitions)) {
    const text = readText(join(definitions, path));
    if (text === undefined) throw new Failure(`${join(definitions, path)} is a link to a file that does not exist`);
    files.set(path, text);
  }
  const consulted = new Map<string, string | undefined>();
  const read = (path: string): string | undefined => {
    if (!consulted.has(path)) {
      // Set first, so that a watch also looks at a file that could not be read.
      consulted.set(path, undefined);
      consulted.set(path, answer(path, definitions));
    }
    return consulted.get(path);
  };
  const root = posix.normalize(definitions.replaceAll(sep, '/')).replace(/(?<=.)\/$/, '');
  const realFolder = (path: string): string | undefined => read(`${path || '.'}/`);
  const namesIn = (path: string, kept: RegExp): string[] =>
    JSON.parse(read(`${path || '.'}/.`) ?? '[]').filter((name: string) => name.endsWith('/') || kept.test(name));
  const declarationsIn = (path: string): string[] => namesIn(path, /\.[cm]?ts$/);
  const schemasIn = (path: string): string[] => namesIn(path, /\.(?:json|ya?ml)$/);
  return { root, files, read, realFolder, declarationsIn, schemasIn, consulted };
}

/**
 * The questions about a folder are put as paths too, so that the build record and a watch ask them again as they read a
 * file again: `folder/` for where it really lies, and `folder/.` for what it holds.
 */
function answer(path: string, definitions: string): string | undefined {
  const target = resolve(definitions, path);
  if (!/\/\.?$/.test(path)) return readFile(target);
  if (!existsSync(target) || !statSync(target).isDirectory()) return undefined;
  if (path.endsWith('/')) return relative(definitions, realpathSync(target)).replaceAll(sep, '/');
  const names = readdirSync(target, { withFileTypes: true }).map((one) => one.name + (one.isDirectory() ? '/' : ''));
  return JSON.stringify(names.filter((name) => /^[^.].*(?:\/|\.d\.[cm]?ts|\.json|\.ya?ml)$/.test(name)).sort());
}

/** `undefined` if the path names no file. */
export function readFile(path: string): string | undefined {
  return existsSync(path) && statSync(path).isFile() ? readText(path) : undefined;
}

/** The path of each definition under the folder, in order. */
export function listDefinitions(definitions: string): string[] {
  if (!existsSync(definitions)) {
    throw new Failure(`There is no folder ${definitions}. Name yours with --definitions, or make one with "wfc init".`);
  }
  if (!statSync(definitions).isDirectory())
    throw new Failure(`${definitions} is a file, but --definitions takes a folder`);
  return findDefinitions(definitions, '', new Set()).sort();
}

/** Follows links, and enters each folder once. Hidden entries belong to editors and other tools. */
function findDefinitions(root: string, under: string, entered: Set<string>): string[] {
  const folder = realpathSync(join(root, under));
  if (entered.has(folder)) return [];
  entered.add(folder);
  return readdirSync(join(root, under), { withFileTypes: true }).flatMap((entry) => {
    if (entry.name.startsWith('.') || entry.name === 'node_modules') return [];
    const path = posix.join(under, entry.name);
    const target = entry.isSymbolicLink() ? statSync(join(root, path), { throwIfNoEntry: false }) : entry;
    if (target?.isDirectory()) return findDefinitions(root, path, entered);
    return /(?<!\.schema)\.ya?ml$/.test(entry.name) ? [path] : [];
  });
}
