import { realpathSync } from 'node:fs';
import { dirname, isAbsolute, join, relative, resolve, sep } from 'node:path';
import { ts } from 'ts-morph';
import { note, oneLine } from '../../runtime/cli/terminal.js';

/** The text of the file at an absolute path, if there is one. */
export type Read = (path: string) => string | undefined;

/** A file that is missing, unreadable or extends itself. Other faults, such as a newer option, are for tsc to report. */
const unreadCodes = new Set([5083, 6053, 18000]);

/** The path of the file called `name` in `folder`, or in the closest folder above it. */
export function findUp(name: string, folder: string, read: Read): string | undefined {
  const path = resolve(folder, name);
  if (read(path) !== undefined) return path;
  const parent = resolve(folder, '..');
  return parent === resolve(folder) ? undefined : findUp(name, parent, read);
}

/** The options under which the files in `folder` are compiled: an editor's, and those of a tsconfig.build.json. */
export function compilerOptionsFor(folder: string, read: Read): ts.CompilerOptions[] {
  const path = findUp('tsconfig.json', folder, read);
  if (!path) return [];
  const configs = withReferences(path, read, new Set());
  const chosen = configs.find((config) => includes(config, folder)) ?? configs.find(hasInputs);
  const build = parse(join(dirname(path), 'tsconfig.build.json'), read);
  return [chosen ?? configs[0], build].flatMap((config) => (config ? [config.options] : []));
}

function withReferences(path: string, read: Read, seen: Set<string>): ts.ParsedCommandLine[] {
  const config = seen.has(path) ? undefined : parse(path, read);
  if (!config) return [];
  seen.add(path);
  const referenced = (config.projectReferences ?? []).map((each) => resolve(ts.resolveProjectReferencePath(each)));
  return [config, ...referenced.flatMap((each) => withReferences(each, read, seen))];
}

function parse(path: string, read: Read): ts.ParsedCommandLine | undefined {
  const text = read(path);
  if (text === undefined) return undefined;
  const host = {
    useCaseSensitiveFileNames: true,
    readFile: read,
    fileExists: (file: string) => read(file) !== undefined,
    readDirectory: () => [],
    // A linked package finds what it extends from where it really is.
    realpath: (file: string) => realpathSync(file),
  };
  const source = ts.readJsonConfigFile(path.replaceAll(sep, '/'), () => text);
  const config = ts.parseJsonSourceFileConfigFileContent(source, host, dirname(path), undefined, path);
  const fault = ts.getConfigFileParsingDiagnostics(config).find(({ code }) => code < 2000 || unreadCodes.has(code));
  if (fault) {
    const reason = ts.flattenDiagnosticMessageText(fault.messageText, ' ');
    note(oneLine(`${relative('.', path)} was read only in part, so the generated imports may not suit it: ${reason}`));
  }
  return config;
}

function includes({ wildcardDirectories = {} }: ts.ParsedCommandLine, folder: string): boolean {
  return Object.entries(wildcardDirectories).some(
    ([included, flags]) => flags === ts.WatchDirectoryFlags.Recursive && isWithin(included, folder),
  );
}

/** A solution-style file has none: it only refers to others. */
function hasInputs({ wildcardDirectories = {}, fileNames }: ts.ParsedCommandLine): boolean {
  return fileNames.length + Object.keys(wildcardDirectories).length > 0;
}

export function isWithin(folder: string, path: string): boolean {
  const way = relative(folder, path);
  return way.split(sep)[0] !== '..' && !isAbsolute(way);
}
