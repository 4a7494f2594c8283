import { ts } from 'ts-morph';

/** Stands for every export of a module. */
export const everything = '*';

/** One way in which a name is declared, imported or exported. */
export interface Binding {
  /** A statement, or the part of an import or an export that is about this name. */
  readonly node: ts.Node;
  readonly statement: ts.Statement;
  /** The module that it comes from. */
  readonly from?: ts.StringLiteralLike | undefined;
  /** What that module calls it, or with no module, what this file does. A declaration has none. */
  readonly name?: string | undefined;
}

/** The top-level names of a module, from its syntax alone. */
export class Outline {
  readonly locals = new Map<string, Binding[]>();
  readonly exports = new Map<string, Binding[]>();
  /** Each `export * from`, and `export =`. */
  readonly passedOn: Binding[] = [];
  /** What has an effect though nothing names it: `import './file'`, `declare global` and `declare module 'name'`. */
  readonly effects: Binding[] = [];

  constructor(file: ts.SourceFile) {
    for (const statement of file.statements) {
      if (ts.isImportDeclaration(statement)) this.addImport(statement);
      else if (ts.isExportDeclaration(statement)) this.addExport(statement);
      else if (isAugmentation(statement)) this.effects.push({ node: statement, statement });
      else if (!ts.isExportAssignment(statement)) this.addDeclaration(statement);
      else if (statement.isExportEquals) this.passedOn.push({ node: statement, statement });
      else add(this.exports, 'default', { node: statement, statement });
    }
  }

  private addImport(statement: ts.ImportDeclaration): void {
    const { importClause: clause } = statement;
    const from = specifierOf(statement);
    const bind = (node: ts.Node, local: ts.Identifier, name: string): void =>
      add(this.locals, local.text, { node, statement, from, name });
    if (!clause) this.effects.push({ node: statement, statement, from });
    if (clause?.name) bind(clause.name, clause.name, 'default');
    const named = clause?.namedBindings;
    if (named && ts.isNamespaceImport(named)) bind(named, named.name, everything);
    else for (const node of named?.elements ?? []) bind(node, node.name, (node.propertyName ?? node.name).text);
  }

  private addExport(statement: ts.ExportDeclaration): void {
    const { exportClause: clause } = statement;
    const from = specifierOf(statement);
    if (!clause) this.passedOn.push({ node: statement, statement, from });
    else if (ts.isNamespaceExport(clause))
      add(this.exports, clause.name.text, { node: clause, statement, from, name: everything });
    else
      for (const node of clause.elements)
        add(this.exports, node.name.text, { node, statement, from, name: (node.propertyName ?? node.name).text });
  }

  private addDeclaration(statement: ts.Statement): void {
    const modifiers = ts.canHaveModifiers(statement) ? ts.getModifiers(statement) : undefined;
    const has = (kind: ts.SyntaxKind): boolean => modifiers?.some((modifier) => modifier.kind === kind) ?? false;
    const binding = { node: statement, statement };
    const names = namesDeclaredBy(statement);
    for (const name of names) add(this.locals, name, binding);
    // In a file of declarations, `export` goes without saying.
    if (!has(ts.SyntaxKind.ExportKeyword) && !statement.getSourceFile().isDeclarationFile) return;
    if (has(ts.SyntaxKind.DefaultKeyword)) add(this.exports, 'default', { ...binding, name: names[0] });
    else for (const name of names) add(this.exports, name, { ...binding, name });
  }
}

function add(table: Map<string, Binding[]>, name: string, binding: Binding): void {
  table.set(name, [...(table.get(name) ?? []), binding]);
}

function namesDeclaredBy(node: ts.Node): string[] {
  if (ts.isIdentifier(node)) return [node.text];
  if (ts.isVariableStatement(node)) return node.declarationList.declarations.flatMap(namesDeclaredBy);
  if (ts.isObjectBindingPattern(node) || ts.isArrayBindingPattern(node)) return node.elements.flatMap(namesDeclaredBy);
  const { name } = node as ts.NamedDeclaration;
  return name ? namesDeclaredBy(name) : [];
}

/** Whether it adds to the global scope or to another module. */
export function isAugmentation(node: ts.Node): boolean {
  if (!ts.isModuleDeclaration(node)) return false;
  return ts.isStringLiteral(node.name) || (node.flags & ts.NodeFlags.GlobalAugmentation) !== 0;
}

/** The module that the node names, if it is any kind of import. */
export function specifierOf(node: ts.Node): ts.StringLiteralLike | undefined {
  let name: ts.Node | undefined;
  if (ts.isImportDeclaration(node) || ts.isExportDeclaration(node)) name = node.moduleSpecifier;
  else if (ts.isImportTypeNode(node) && ts.isLiteralTypeNode(node.argument)) name = node.argument.literal;
  else if (ts.isExternalModuleReference(node)) name = node.expression;
  else if (ts.isModuleDeclaration(node)) name = node.name;
  return name && ts.isStringLiteralLike(name) ? name : undefined;
}
