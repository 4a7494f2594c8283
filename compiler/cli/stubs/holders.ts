import {
  type ClassDeclaration,
  Node,
  type ObjectLiteralExpression,
  type SourceFile,
  SymbolFlags,
  SyntaxKind,
  type Type,
} from 'ts-morph';

/** Where activities are written, and so where a stub can go. */
export type Holder = ObjectLiteralExpression | ClassDeclaration;

/** The expression or declaration behind `export default`, however it is spelt. */
export function defaultExportOf(file: SourceFile): Node | undefined {
  return file.getDefaultExportSymbol()?.getDeclarations()[0];
}

/** Follows a value through names, wrappers and functions to the objects that it may be. */
export function findHolders(
  node: Node | undefined,
  activities: ReadonlySet<string>,
  path: readonly Node[] = [],
): Holder[] {
  if (!node || path.includes(node)) return [];
  if (Node.isObjectLiteralExpression(node) || Node.isClassDeclaration(node)) return [node];
  const follow = (next: Node | undefined): Holder[] => findHolders(next, activities, [...path, node]);

  if (Node.isCallExpression(node)) {
    const callee = node.getExpression();
    const returned = follow(callee);
    if (returned.length > 0) return returned;
    // A wrapper, such as `traced({ … })`. An object that holds no activity is more likely its options.
    const passed = node.getArguments().flatMap(follow);
    const holding = passed.filter((holder) => [...namesIn(holder, activities)].some((name) => activities.has(name)));
    return holding.length > 0 || callee.getText() !== 'Object.freeze' ? holding.slice(-1) : passed;
  }
  return [...new Set(sourcesOf(node).flatMap(follow))];
}

/** The nodes that give this one its value. */
function sourcesOf(node: Node): (Node | undefined)[] {
  if (Node.isIdentifier(node) || Node.isExportSpecifier(node) || Node.isPropertyAccessExpression(node)) {
    const symbol = node.getSymbol();
    return [(symbol?.getAliasedSymbol() ?? symbol)?.getValueDeclaration()];
  }
  if (Node.isVariableDeclaration(node) || Node.isPropertyAssignment(node)) return [node.getInitializer()];
  if (Node.isConditionalExpression(node)) return [node.getWhenTrue(), node.getWhenFalse()];
  if (isFunction(node)) return resultsOf(node);
  const isWrapper =
    Node.isExportAssignment(node) ||
    Node.isParenthesizedExpression(node) ||
    Node.isSatisfiesExpression(node) ||
    Node.isAsExpression(node) ||
    Node.isTypeAssertion(node) ||
    Node.isAwaitExpression(node) ||
    Node.isNewExpression(node);
  return isWrapper ? [node.getExpression()] : [];
}

function isFunction(node: Node): boolean {
  return Node.isFunctionLikeDeclaration(node) || Node.isFunctionExpression(node);
}

function resultsOf(fn: Node): (Node | undefined)[] {
  if (Node.isArrowFunction(fn) && !Node.isBlock(fn.getBody())) return [fn.getBody()];
  return fn
    .getDescendantsOfKind(SyntaxKind.ReturnStatement)
    .filter((statement) => statement.getFirstAncestor(isFunction) === fn)
    .map((statement) => statement.getExpression());
}

/** The members that a holder surely has, those that it spreads or inherits included. */
export function namesIn(holder: Holder, activities: ReadonlySet<string>, path: readonly Node[] = []): Set<string> {
  if (Node.isClassDeclaration(holder)) return new Set(requiredMembers(holder.getType()));
  const names = holder.getProperties().flatMap((property) => {
    if (!Node.isSpreadAssignment(property)) return property.getSymbol()?.getName() ?? [];
    // What is written beats a type such as `Partial<Activities>`, which says too little, or `Activities`, too much.
    const spread = property.getExpression();
    const [only, ...others] = findHolders(spread, activities, [...path, holder]);
    if (!only || others.length > 0 || Node.isCallExpression(spread)) return requiredMembers(spread.getType());
    return [...namesIn(only, activities, [...path, holder])];
  });
  return new Set(names);
}

export function requiredMembers(type: Type): string[] {
  return type
    .getProperties()
    .filter((member) => !member.hasFlags(SymbolFlags.Optional))
    .map((member) => member.getName());
}
