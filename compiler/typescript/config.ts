import { posix } from 'node:path';
import { ts } from 'ts-morph';
import type { Files } from './files.js';

/** What a tsconfig.json says about the files that it covers. */
export interface Config {
  /** Where there is none, the one that would lie beside the definitions. */
  readonly path: string;
  readonly parsed: ts.ParsedCommandLine;
  /** Why it cannot be used. */
  readonly fault?: string | undefined;
}

/** A file that `extends` names is missing, cannot be read, or leads back. Other complaints do not bear on types. */
const brokenExtends = new Set([5083, 6053, 18000]);

export class Configs {
  private readonly byPath = new Map<string, Config>();

  constructor(private readonly files: Files) {}

  /** The nearest one. If that leaves the file to a project which it references, as Vite's does, then that project's. */
  of(file: string): Config {
    // That of an installed package was for building it, and may extend what is not installed.
    const [folder = ''] = posix.dirname(file).split('/node_modules/');
    const path = ts.findConfigFile(folder, this.files.fileExists);
    const nearest = this.at(path ?? this.files.absolute('tsconfig.json'));
    if (nearest.fault || covers(nearest, file)) return nearest;
    const referenced = (nearest.parsed.projectReferences ?? []).map(ts.resolveProjectReferencePath);
    return referenced.map((each) => this.at(each)).find((config) => covers(config, file)) ?? nearest;
  }

  private at(path: string): Config {
    const config = this.byPath.get(path) ?? this.read(path);
    this.byPath.set(path, config);
    return config;
  }

  private read(path: string): Config {
    const { config, error } = ts.parseConfigFileTextToJson(path, this.files.readFile(path) ?? '{}');
    const parsed = ts.parseJsonConfigFileContent(config ?? {}, this.files, posix.dirname(path), undefined, path);
    // TypeScript numbers its syntax errors from 1000.
    const fault = error ?? parsed.errors.find(({ code }) => brokenExtends.has(code) || code < 2000);
    if (!fault) return { path, parsed };
    const place = fault.file ? this.files.placeOf(fault.file, fault.start ?? 0) : this.files.shown(path);
    return { path, parsed, fault: `${place}: ${ts.flattenDiagnosticMessageText(fault.messageText, ' ')}` };
  }
}

function covers({ parsed }: Config, file: string): boolean {
  const folders = Object.keys(parsed.wildcardDirectories ?? {});
  return parsed.fileNames.includes(file) || folders.some((folder) => file.startsWith(`${folder}/`));
}
