import { ts } from 'ts-morph';
import { didYouMean, listOf, quote } from '../../runtime/data/words.js';
import type { Wording } from '../diagnostics/rule.js';
import { outlineOf } from './dependencies.js';
import type { Files } from './files.js';
import type { Request } from './program.js';
import type { Resolver } from './resolver.js';

/** The symbol that `import('file').Name` names, if there is one. */
export function exportedSymbol({ path, name }: Request, program: ts.Program): ts.Symbol | undefined {
  const checker = program.getTypeChecker();
  const file = program.getSourceFile(path);
  let symbol = file && checker.getSymbolAtLocation(file);
  for (const part of name.split('.')) {
    symbol = symbol && checker.getExportsOfModule(symbol).find((exported) => exported.name === part);
    if (symbol && symbol.flags & ts.SymbolFlags.Alias) symbol = checker.getAliasedSymbol(symbol);
  }
  return symbol;
}

/** Why an export is not a type that can stand alone. */
export function objectionTo(symbol: ts.Symbol, name: string): Wording | undefined {
  const declarations = symbol.declarations ?? [];
  // One that leads nowhere is an error in the code.
  if (declarations.length === 0) return undefined;
  if (!(symbol.flags & ts.SymbolFlags.Type)) {
    if (!(symbol.flags & (ts.SymbolFlags.Variable | ts.SymbolFlags.Function | ts.SymbolFlags.Property))) {
      return { message: `${quote(name)} is a namespace, not a type`, help: `name a type in it: ${name}.Name` };
    }
    const wish = name.replace(/Schema$/, '').replace(/^./, (letter) => letter.toUpperCase());
    return {
      message: `${quote(name)} is a value, not a type`,
      help: `export its type and name that; for a zod schema: export type ${wish} = z.infer<typeof ${name}>`,
    };
  }
  const parameters = declarations.flatMap((node) =>
    ts.isTypeAliasDeclaration(node) || ts.isInterfaceDeclaration(node) || ts.isClassLike(node)
      ? (node.typeParameters ?? [])
      : [],
  );
  if (parameters.every((parameter) => parameter.default)) return undefined;
  return { message: `${quote(name)} is generic, and needs type arguments`, help: genericHelp(name) };
}

export function genericHelp(name: string): string {
  return `export a type that gives them, and name that: export type My${name.split('.').at(-1)} = ${name}<…>`;
}

export function missingExport({ path, name }: Request, files: Files, resolver: Resolver): Wording {
  const message = `${files.shown(path)} exports no type ${quote(name)}`;
  const { locals, exports } = outlineOf(files.sourceFile(path));
  if (locals.has(name) && !exports.has(name)) return { message, help: 'it has one, but does not export it' };

  const names = new Set<string>();
  const missing: string[] = [];
  const paths = new Set([path]);
  for (const each of paths) {
    const outline = outlineOf(files.sourceFile(each));
    for (const exported of outline.exports.keys()) names.add(exported);
    for (const { from } of outline.passedOn) {
      const found = from && resolver.module(from.text, each);
      if (found) paths.add(found.resolvedFileName);
      else if (from) missing.push(quote(from.text));
    }
  }
  const shown = [...names].slice(0, 8).concat(names.size > 8 ? ['more'] : []);
  const others = names.size > 0 ? `it exports ${listOf(shown, 'and')}` : 'it exports nothing';
  const unread = missing.length > 0 ? `; ${listOf(missing, 'and')} is missing or generated, and was not read` : '';
  return { message, help: didYouMean(name, names) ?? others + unread };
}
