import { existsSync } from 'node:fs';
import { posix } from 'node:path';
import { fileURLToPath } from 'node:url';
import { Project, type SourceFile, ts } from 'ts-morph';
import type { Output } from '../emit/emit.js';
import type { GeneratedFile } from '../emit/origin.js';

/** No such folder exists: the generated files are only in memory. */
const folder = '/wfc-generated/';
const runtimeEntry = fileURLToPath(new URL('../../runtime/internal/index', import.meta.url)).replaceAll('\\', '/');

/** A checker keeps all that it has worked out, so this many characters of orchestrators get a new one. */
const batchSize = 600_000;

export interface CheckedFile {
  readonly file: GeneratedFile;
  readonly source: ts.SourceFile;
  readonly checker: ts.TypeChecker;
  readonly diagnostics: readonly ts.Diagnostic[];
}

/** Kept from one build to the next, with TypeScript's own library parsed. */
let shared: Project | undefined;

/** Has TypeScript check each file that holds something of the author's. */
export function* checkFiles({ orchestrators, imported }: Output): Generator<CheckedFile> {
  shared ??= createProject();
  const project = shared;
  const add = ({ path, text }: GeneratedFile): SourceFile =>
    project.createSourceFile(folder + path, text, { overwrite: true });

  function* check(files: readonly GeneratedFile[]): Generator<CheckedFile> {
    const program = project.getProgram().compilerObject;
    for (const file of files.filter(({ marks }) => marks.length > 0)) {
      const source = program.getSourceFile(folder + file.path);
      if (!source) throw new Error(`${file.path} is not in the program`);
      const diagnostics = [...program.getSyntacticDiagnostics(source), ...program.getSemanticDiagnostics(source)];
      yield { file, source, checker: program.getTypeChecker(), diagnostics };
    }
  }

  const common = imported.map(add);
  let own: SourceFile[] = [];
  try {
    for (const [index, batch] of batchesOf(orchestrators).entries()) {
      for (const source of own) source.forget();
      own = batch.map(add);
      yield* check(index === 0 ? [...imported, ...batch] : batch);
    }
  } finally {
    for (const source of [...common, ...own]) source.forget();
  }
}

/** The path of a generated file; `undefined` for any other. */
export function generatedPathOf(source: ts.SourceFile): string | undefined {
  return source.fileName.startsWith(folder) ? source.fileName.slice(folder.length) : undefined;
}

function batchesOf(files: readonly GeneratedFile[]): GeneratedFile[][] {
  const batches: GeneratedFile[][] = [[]];
  let size = 0;
  for (const file of files) {
    if (size > batchSize) {
      batches.push([]);
      size = 0;
    }
    batches.at(-1)?.push(file);
    size += file.text.length;
  }
  return batches;
}

function createProject(): Project {
  // The runtime's types come from its declarations where wfc is installed, and from its source in our own tests.
  const extension = existsSync(`${runtimeEntry}.d.ts`) ? ts.Extension.Dts : ts.Extension.Ts;
  const resolve = (name: string, importer: string): ts.ResolvedModuleFull | undefined => {
    if (name === 'wfc/internal') return { resolvedFileName: runtimeEntry + extension, extension };
    if (name.startsWith('wfc/internal/')) {
      return { resolvedFileName: posix.join(runtimeEntry, '..', posix.basename(name) + extension), extension };
    }
    if (!name.startsWith('.')) return undefined;
    const own = importer.startsWith(folder) ? ts.Extension.Ts : extension;
    return { resolvedFileName: posix.join(posix.dirname(importer), name.replace(/\.js$/, own)), extension: own };
  };
  return new Project({
    compilerOptions: {
      strict: true,
      noUncheckedIndexedAccess: true,
      target: ts.ScriptTarget.ES2023,
      module: ts.ModuleKind.ESNext,
      moduleResolution: ts.ModuleResolutionKind.Bundler,
      lib: ['lib.es2023.d.ts'],
      types: [],
      noEmit: true,
      skipLibCheck: true,
    },
    resolutionHost: () => ({ resolveModuleNames: (names, importer) => names.map((name) => resolve(name, importer)) }),
  });
}
