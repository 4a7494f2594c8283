import { Project, ts } from 'ts-morph';
import { type Dependencies, isNeededWhole } from './dependencies.js';
import { parse } from './files.js';
import type { Resolver } from './resolver.js';

/** Where ts-morph keeps TypeScript's own library, in memory. */
const libraryFolder = '/node_modules/typescript/lib';
const library = new Map<string, ts.SourceFile | undefined>();
let libraryHost: ts.ModuleResolutionHost | undefined;

/** Whatever the user's tsconfig.json says, `null` and `undefined` must stay in types, and an `any` must be written. */
const options: ts.CompilerOptions = {
  strict: true,
  strictPropertyInitialization: false,
  useUnknownInCatchVariables: false,
  target: ts.ScriptTarget.ESNext,
  module: ts.ModuleKind.Preserve,
  moduleResolution: ts.ModuleResolutionKind.Bundler,
  jsx: ts.JsxEmit.Preserve,
  allowImportingTsExtensions: true,
  allowArbitraryExtensions: true,
  resolveJsonModule: true,
  experimentalDecorators: true,
  noEmit: true,
  noResolve: true,
  types: [],
};

/** A type that a file exports. `name` may have dots, for a type in a namespace. */
export interface Request {
  readonly path: string;
  readonly name: string;
}

export interface Wanted extends Request {
  readonly dependencies: Dependencies;
}

export interface Loaded {
  readonly program: ts.Program;
  /** For each wanted type in order, an import of it. */
  readonly imports: readonly ts.TypeNode[];
}

/** A program with only the code that the types come from. `withEnvironment` adds the user's `lib`, which is large. */
export function createProgram(wanted: readonly Wanted[], resolver: Resolver, withEnvironment: boolean): Loaded {
  const needed = new Set(wanted.flatMap(({ dependencies }) => [...dependencies.statements]));
  const files = new Map<string, ts.SourceFile>();
  for (const file of new Set(wanted.flatMap(({ dependencies }) => [...dependencies.sourceFiles]))) {
    files.set(file.fileName, isNeededWhole(file) ? file : reducedTo(needed, file));
  }
  const lines = wanted.map(({ name }, index) => `export type _${index} = import('${index}').${name};`);
  const entry = parse('/wfc-types.ts', lines.join('\n'));
  const resolve = (specifier: string, importer: string): ts.ResolvedModuleFull | undefined => {
    if (importer !== entry.fileName) return resolver.knownModule(specifier, importer);
    return { resolvedFileName: wanted[Number(specifier)]?.path ?? '', extension: ts.Extension.Ts };
  };

  const rootNames = [...[...files.keys()].sort(), entry.fileName];
  files.set(entry.fileName, entry);
  const host: ts.CompilerHost = {
    getSourceFile: (path) => files.get(path) ?? libraryFile(path),
    getDefaultLibLocation: () => libraryFolder,
    getDefaultLibFileName: () => `${libraryFolder}/lib.d.ts`,
    getCurrentDirectory: () => '/',
    getCanonicalFileName: (path) => path,
    useCaseSensitiveFileNames: () => true,
    getNewLine: () => '\n',
    fileExists: (path) => files.has(path),
    readFile: () => undefined,
    writeFile: () => {},
    resolveModuleNameLiterals: (names, importer) =>
      names.map(({ text }) => ({ resolvedModule: resolve(text, importer) })),
  };
  const lib = withEnvironment ? ['lib.esnext.d.ts', ...(resolver.config.parsed.options.lib ?? ['lib.dom.d.ts'])] : [];
  const program = ts.createProgram({ rootNames, host, options: { ...options, lib: ['lib.es2023.d.ts', ...lib] } });
  return { program, imports: entry.statements.filter(ts.isTypeAliasDeclaration).map(({ type }) => type) };
}

/** Unlike `export {}`, it leaves the other names of a `.d.ts` file exported. */
const staysModule = 'export type __wfc = never;';

/** The file with spaces for its other statements, and with no `@ts-ignore` to hide an error that makes a type `any`. */
function reducedTo(needed: ReadonlySet<ts.Statement>, file: ts.SourceFile): ts.SourceFile {
  const parts = file.statements.map((statement) => {
    const text = file.text.slice(statement.getStart(), statement.end);
    const before = file.text.slice(statement.pos, statement.getStart());
    return before + (needed.has(statement) ? text : `;${text.slice(1).replace(/./g, ' ')}`);
  });
  const text = parts.join('').replace(directive, (found, offset) => (isInLiteral(file, offset) ? found : '@ts_'));
  return parse(file.fileName, `${text}\n${staysModule}`);
}

const directive = /@ts-(?=ignore|expect-error|nocheck)/gi;

function isInLiteral(node: ts.Node, offset: number): boolean {
  if (offset < node.pos || offset >= node.end) return false;
  if (ts.isLiteralExpression(node) || ts.isTemplateLiteralToken(node)) return offset >= node.getStart();
  return node.forEachChild((child) => isInLiteral(child, offset)) ?? false;
}

function libraryFile(path: string): ts.SourceFile | undefined {
  if (!path.startsWith(`${libraryFolder}/`)) return undefined;
  if (!library.has(path)) {
    libraryHost ??= new Project({ useInMemoryFileSystem: true }).getModuleResolutionHost();
    const text = libraryHost.fileExists(path) ? libraryHost.readFile(path) : undefined;
    library.set(path, text === undefined ? undefined : parse(path, text));
  }
  return library.get(path);
}

export function isInLibrary(node: ts.Node): boolean {
  return library.has(node.getSourceFile().fileName);
}
