import { ts } from 'ts-morph';
import type { Dependencies } from './dependencies.js';
import { isInPackage } from './files.js';
import { specifierOf } from './outline.js';
import { isInLibrary } from './program.js';
import { bearingAt } from './uses.js';

/** A mistake in TypeScript code, which makes a type `any`, or takes fields from it, with no trace in the type itself. */
export interface CodeError {
  readonly file: ts.SourceFile;
  readonly offset: number;
  readonly message: string;
  /** The import that could not be followed. */
  readonly specifier?: string | undefined;
}

export function syntaxErrorIn({ sourceFiles }: Dependencies): CodeError | undefined {
  for (const file of sourceFiles) {
    // The program has only a part of each file, and what is left out may hold the rest of a declaration.
    const [first] = (file as ts.SourceFile & { parseDiagnostics: ts.Diagnostic[] }).parseDiagnostics;
    if (first && !isInPackage(file.fileName)) return { file, offset: first.start ?? 0, message: messageOf(first) };
  }
  return undefined;
}

/** The errors in the user's code that the type comes from. Those in a function count only with `inFunctions`. */
export function typeErrorsIn({ nodes }: Dependencies, program: ts.Program, inFunctions: boolean): CodeError[] {
  const errors: CodeError[] = [];
  for (const [node, bearing] of nodes) {
    const file = node.getSourceFile();
    for (const diagnostic of diagnosticsOf(program, file.fileName)) {
      const offset = diagnostic.start ?? 0;
      const inner = bearingAt(node, offset);
      if (!inner || !(inFunctions || (bearing === 'direct' && inner === 'direct'))) continue;
      errors.push({ file, offset, message: messageOf(diagnostic), specifier: specifierAt(node, offset) });
    }
  }
  // The others may follow from these.
  const imports = errors.filter(({ specifier }) => specifier !== undefined);
  return imports.length > 0 ? imports : errors;
}

const diagnostics = new WeakMap<ts.Program, Map<string, readonly ts.Diagnostic[]>>();

function diagnosticsOf(program: ts.Program, path: string): readonly ts.Diagnostic[] {
  const byPath = diagnostics.get(program) ?? new Map<string, readonly ts.Diagnostic[]>();
  const found = byPath.get(path) ?? program.getSemanticDiagnostics(program.getSourceFile(path));
  diagnostics.set(program, byPath.set(path, found));
  return found;
}

function messageOf({ messageText }: ts.Diagnostic): string {
  return typeof messageText === 'string' ? messageText : messageText.messageText;
}

function specifierAt(node: ts.Node, offset: number): string | undefined {
  if (offset < node.pos || offset >= node.end) return undefined;
  const isSpecifier = ts.isStringLiteralLike(node) && [node.parent, node.parent.parent].map(specifierOf).includes(node);
  return isSpecifier ? node.text : ts.forEachChild(node, (child) => specifierAt(child, offset));
}

/**
 * The first name that stands for nothing in the declarations, or in the aliases and base types that they lead to.
 * Checking a whole package would take seconds, and find errors that have no bearing on the type.
 */
export function unresolvedIn(declarations: Iterable<ts.Node>, checker: ts.TypeChecker): CodeError | undefined {
  const reached = new Set([...declarations].flatMap(typeParts));
  for (const node of reached) {
    const name = nameIn(node);
    const named = name && checker.getSymbolAtLocation(name);
    const symbol = named && named.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(named) : named;
    const targets = symbol?.declarations ?? [];
    // An import from `declare module 'name';` leads to the module itself.
    const isShorthand = targets.some((target) => ts.isModuleDeclaration(target) && !target.body);
    if (name && (targets.length === 0 || isShorthand) && !/^(?:const|globalThis|undefined)$/.test(name.getText())) {
      const specifier = importOf(named?.declarations?.[0] ?? node);
      const message = `Cannot find '${name.getText()}'.`;
      return { file: node.getSourceFile(), offset: name.getStart(), message, specifier };
    }
    for (const target of targets) {
      if (!ts.isTypeParameterDeclaration(target)) for (const part of typeParts(target)) reached.add(part);
    }
    // The members of an object are looked at only if the type reaches them.
    if (ts.isTypeLiteralNode(node) || ts.isFunctionLike(node)) continue;
    ts.forEachChild(node, (child) => void reached.add(child));
  }
  return undefined;
}

function typeParts(node: ts.Node): readonly ts.Node[] {
  if (isInLibrary(node)) return [];
  if (ts.isInterfaceDeclaration(node) || ts.isClassLike(node)) {
    return node.heritageClauses?.filter(({ token }) => token === ts.SyntaxKind.ExtendsKeyword) ?? [];
  }
  if (ts.isTypeNode(node)) return [node];
  const { type } = node as Partial<ts.TypeAliasDeclaration>;
  return type ? [type] : [];
}

function nameIn(node: ts.Node): ts.Node | undefined {
  if (ts.isTypeReferenceNode(node)) return node.typeName;
  if (ts.isTypeQueryNode(node)) return node.exprName;
  if (ts.isImportTypeNode(node)) return node.qualifier;
  if (!ts.isExpressionWithTypeArguments(node)) return undefined;
  return ts.isIdentifier(node.expression) || ts.isPropertyAccessExpression(node.expression)
    ? node.expression
    : undefined;
}

function importOf(node: ts.Node): string | undefined {
  const statement = ts.findAncestor(node, (one) => ts.isImportDeclaration(one) || ts.isImportTypeNode(one));
  return statement && specifierOf(statement)?.text;
}
