import { posix } from 'node:path';
import { ts } from 'ts-morph';
import type { Config } from './config.js';
import type { Files } from './files.js';

const holdsTypes = /\.(?:[cm]?ts|tsx|json)$/;

/** Finds the file that an import names, as the user's own TypeScript would. */
export class Resolver {
  private readonly options: ts.CompilerOptions;
  private readonly cache: ts.ModuleResolutionCache;
  private readonly found = new Map<string, ts.ResolvedModuleFull | undefined>();
  private globalFiles: readonly string[] | undefined;

  constructor(
    private readonly files: Files,
    readonly config: Config,
  ) {
    const { options } = config.parsed;
    // Before TypeScript 6, CommonJS implied this.
    const isNode10 = options.moduleResolution === undefined && options.module === ts.ModuleKind.CommonJS;
    this.options = { ...options, traceResolution: false };
    if (isNode10) this.options.moduleResolution = ts.ModuleResolutionKind.Node10;
    this.cache = ts.createModuleResolutionCache(files.getCurrentDirectory(), (path) => path, this.options);
  }

  /** It may be a JavaScript file, or a generated one. */
  find(specifier: string, importer: string): ts.ResolvedModuleFull | undefined {
    const key = `${importer}\0${specifier}`;
    if (!this.found.has(key)) {
      const { files, options, cache } = this;
      const mode = this.modeOf(importer);
      const within = (given: ts.CompilerOptions, kept?: ts.ModuleResolutionCache): ts.ResolvedModuleFull | undefined =>
        ts.resolveModuleName(specifier, importer, given, files, kept, undefined, mode).resolvedModule;
      // A package of the same workspace may be written for another resolution, and the user's TypeScript may be older.
      const lenient = { ...options, moduleResolution: ts.ModuleResolutionKind.Bundler };
      this.found.set(key, within(options, cache) ?? within(lenient));
    }
    return this.found.get(key);
  }

  /** Generated files count as missing, or a build would depend on the one before it. */
  module(specifier: string, importer: string): ts.ResolvedModuleFull | undefined {
    const found = this.find(specifier, importer);
    const path = found?.resolvedFileName;
    return path && holdsTypes.test(path) && !this.files.isGenerated(path) ? found : undefined;
  }

  /** As `module`, but it looks for nothing new. */
  knownModule(specifier: string, importer: string): ts.ResolvedModuleFull | undefined {
    return this.found.has(`${importer}\0${specifier}`) ? this.module(specifier, importer) : undefined;
  }

  /** The files that the `/// <reference>` comments of a file name. */
  referencesOf({ fileName, referencedFiles, typeReferenceDirectives }: ts.SourceFile): string[] {
    return [
      ...referencedFiles.map((file) => ts.resolveTripleslashReference(file.fileName, fileName)),
      ...typeReferenceDirectives.flatMap((directive) => this.typesPackage(directive.fileName, fileName)),
    ].filter(this.files.fileExists);
  }

  /** The files whose global declarations the project sees with no import. */
  environment(): readonly string[] {
    this.globalFiles ??= this.findEnvironment();
    return this.globalFiles;
  }

  private findEnvironment(): string[] {
    const { path, parsed } = this.config;
    const host = { ...this.files, readDirectory: this.files.findDeclarations };
    const raw = this.files.fileExists(path) ? parsed.raw : { files: [] };
    const { fileNames } = ts.parseJsonConfigFileContent(raw, host, posix.dirname(path), undefined, path);
    const names = (parsed.options.types ?? ['*']).map((name) => (name === '*' ? 'node' : name));
    return [
      ...names.flatMap((name) => this.typesPackage(name, posix.join(posix.dirname(path), 'types.ts'))),
      ...fileNames.filter((file) => /\.d\.[cm]?ts$/.test(file) && this.files.fileExists(file)),
    ];
  }

  private typesPackage(name: string, importer: string): string[] {
    const found = ts.resolveTypeReferenceDirective(name, importer, this.options, this.files);
    const path = found.resolvedTypeReferenceDirective?.resolvedFileName;
    return path ? [path] : [];
  }

  private modeOf(importer: string): ts.ResolutionMode {
    const { module = ts.ModuleKind.None } = this.options;
    if (module < ts.ModuleKind.Node16 || module > ts.ModuleKind.NodeNext) return undefined;
    return ts.getImpliedNodeFormatForFile(importer, this.cache.getPackageJsonInfoCache(), this.files, this.options);
  }
}
