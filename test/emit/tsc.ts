import { mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import ts from 'typescript';
import { repository } from '../support/build.js';

/** What the most careful user's tsconfig.json asks for. */
export const strictest = {
  noUnusedLocals: true,
  noUnusedParameters: true,
  noImplicitReturns: true,
  noImplicitOverride: true,
  noFallthroughCasesInSwitch: true,
  exactOptionalPropertyTypes: true,
  verbatimModuleSyntax: true,
  isolatedModules: true,
  erasableSyntaxOnly: true,
  declaration: true,
};

export const bundler = { module: ts.ModuleKind.ESNext, moduleResolution: ts.ModuleResolutionKind.Bundler };

export function filesIn(directory: string): string[] {
  const paths = readdirSync(directory, { recursive: true, encoding: 'utf8' });
  return paths.filter((path) => path.endsWith('.ts')).map((path) => join(directory, path));
}

/** The errors that the `typescript` package finds in the files, with `wfc` as it is built in dist/. */
export function tscErrors(files: readonly string[], options: ts.CompilerOptions = {}): string[] {
  const program = ts.createProgram(files, {
    strict: true,
    noUncheckedIndexedAccess: true,
    target: ts.ScriptTarget.ES2022,
    module: ts.ModuleKind.NodeNext,
    lib: ['lib.es2022.d.ts'],
    types: ['node'],
    skipLibCheck: true,
    noEmit: true,
    ...options,
  });
  return files.flatMap((path) => {
    const file = program.getSourceFile(path);
    if (!file) return [`${path} is missing`];
    const declarations = options.declaration ? program.getDeclarationDiagnostics(file) : [];
    return [...program.getSyntacticDiagnostics(file), ...program.getSemanticDiagnostics(file), ...declarations].map(
      ({ start = 0, code, messageText }) => {
        const { line } = file.getLineAndCharacterOfPosition(start);
        return `${relative(repository, path)}:${line + 1} TS${code} ${ts.flattenDiagnosticMessageText(messageText, ' ')}`;
      },
    );
  });
}

/** The errors of a service's files, each of which imports the generated folder as `GENERATED`. */
export function serviceErrors(
  directory: string,
  services: readonly string[],
  options?: ts.CompilerOptions,
): string[][] {
  const folder = mkdtempSync(join(repository, '.wfc/service-'));
  try {
    const paths = services.map((text, index) => {
      writeFileSync(join(folder, `${index}.ts`), text.replaceAll('GENERATED', directory.replaceAll('\\', '/')));
      return join(folder, `${index}.ts`);
    });
    const errors = tscErrors(paths, options);
    return services.map((_, index) => errors.filter((error) => error.includes(`/${index}.ts:`)));
  } finally {
    rmSync(folder, { recursive: true });
  }
}

/** Each `any`, cast, `!` and suppression in the code. */
export function escapesIn(text: string): string[] {
  const found: string[] = [...(text.match(/@ts-\w+/g) ?? [])];
  const visit = (node: ts.Node) => {
    const isEscape =
      node.kind === ts.SyntaxKind.AnyKeyword || ts.isAssertionExpression(node) || ts.isNonNullExpression(node);
    if (isEscape) found.push(node.getText());
    ts.forEachChild(node, visit);
  };
  visit(ts.createSourceFile('orchestrator.ts', text, ts.ScriptTarget.Latest, true));
  return found;
}
