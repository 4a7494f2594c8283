import { ts } from 'ts-morph';
import { everything, specifierOf } from './outline.js';

/** A name that a declaration uses, or with `from`, one that it imports in place. */
export interface Use {
  readonly name: string;
  /** The `b` of `a.b`. */
  readonly member?: string | undefined;
  readonly from?: ts.StringLiteralLike | undefined;
  readonly bearing: Bearing;
}

/**
 * How a piece of code bears on the type that it stands in. The body of a function does so only through the type that is
 * inferred for its result, which most often does not matter, as in zod's `refine`.
 */
export type Bearing = 'direct' | 'inferred';

/** It may list too many, since it does not know which names an inner scope hides. */
export function usesIn(statement: ts.Node): Use[] {
  const uses: Use[] = [];
  const pending: [ts.Node, Bearing][] = [[statement, 'direct']];
  for (const [node, bearing] of pending) {
    const from = specifierOf(node);
    if (from) uses.push({ name: importedName(node), from, bearing });
    if (ts.isIdentifier(node) && isReference(node)) uses.push({ name: node.text, member: memberOf(node), bearing });
    ts.forEachChild(node, (child) => {
      if (!isBeside(child)) pending.push([child, isBody(child) ? 'inferred' : bearing]);
    });
  }
  return uses;
}

/** How the code at `offset` bears on the type of `root`, if at all. */
export function bearingAt(root: ts.Node, offset: number): Bearing | undefined {
  let bearing: Bearing = 'direct';
  const holds = (node: ts.Node): ts.Node | undefined => (node.pos <= offset && offset < node.end ? node : undefined);
  if (!holds(root)) return undefined;
  for (let node = ts.forEachChild(root, holds); node; node = ts.forEachChild(node, holds)) {
    if (isBeside(node)) return undefined;
    if (isBody(node)) bearing = 'inferred';
  }
  return bearing;
}

function isBody(node: ts.Node): boolean {
  return ts.isFunctionLike(node.parent) && 'body' in node.parent && node.parent.body === node;
}

/** Whether the node has no say in a type: a decorator, a static block, or a value whose type is written out. */
function isBeside(node: ts.Node): boolean {
  const { parent } = node;
  if (ts.isDecorator(node) || ts.isClassStaticBlockDeclaration(node)) return true;
  if (ts.isHeritageClause(node)) return node.token === ts.SyntaxKind.ImplementsKeyword;
  if (isBody(node)) return ts.isConstructorDeclaration(parent) || (ts.isFunctionLike(parent) && !!parent.type);
  const hasValue = ts.isVariableDeclaration(parent) || ts.isPropertyDeclaration(parent) || ts.isParameter(parent);
  return hasValue && parent.initializer === node && parent.type !== undefined;
}

function isReference(node: ts.Identifier): boolean {
  const { parent } = node;
  if (ts.isQualifiedName(parent)) return parent.left === node;
  return ts.isShorthandPropertyAssignment(parent) || (parent as ts.NamedDeclaration).name !== node;
}

function memberOf({ parent }: ts.Identifier): string | undefined {
  if (ts.isQualifiedName(parent)) return parent.right.text;
  return ts.isPropertyAccessExpression(parent) ? parent.name.text : undefined;
}

function importedName(node: ts.Node): string {
  let name = ts.isImportTypeNode(node) ? node.qualifier : undefined;
  while (name && ts.isQualifiedName(name)) name = name.left;
  return name?.text ?? everything;
}
