import { ts } from 'ts-morph';
import type { Expression } from '../../model/value.js';

/** An expression as TypeScript reads it. */
export interface Syntax {
  readonly root: ts.Expression;
  /** Every node, parents first. */
  readonly nodes: readonly ts.Node[];
  /** The names that it takes from its scope. */
  readonly free: ReadonlySet<ts.Identifier>;
  /** The parameters of its arrow functions. */
  readonly locals: ReadonlySet<string>;
}

const opening = '(';
const parsed = new WeakMap<Expression, Syntax>();

export function syntaxOf(expression: Expression): Syntax {
  const known = parsed.get(expression);
  if (known) return known;
  const file = ts.createSourceFile('expression.ts', `${opening}${expression.code}\n)`, ts.ScriptTarget.Latest, true);
  const [statement] = file.statements;
  if (!statement || !ts.isExpressionStatement(statement) || !ts.isParenthesizedExpression(statement.expression)) {
    throw new Error(`Not an expression: ${expression.code}`);
  }
  const syntax = analyse(statement.expression.expression);
  parsed.set(expression, syntax);
  return syntax;
}

/** Where a node stands in its expression's `code`. */
export function rangeOf(node: ts.Node): { start: number; end: number } {
  return { start: node.getStart() - opening.length, end: node.end - opening.length };
}

export function withoutParentheses(node: ts.Expression): ts.Expression {
  return ts.isParenthesizedExpression(node) ? withoutParentheses(node.expression) : node;
}

export function isNegation(node: ts.Node): node is ts.PrefixUnaryExpression {
  return ts.isPrefixUnaryExpression(node) && node.operator === ts.SyntaxKind.ExclamationToken;
}

/** Whether `node` calls one of `callees`, each written as `JSON.parse` is. */
export function isCallOf(node: ts.Node, ...callees: readonly string[]): node is ts.CallExpression {
  if (!ts.isCallExpression(node)) return false;
  const callee = node.expression;
  if (ts.isIdentifier(callee)) return callees.includes(callee.text);
  if (!ts.isPropertyAccessExpression(callee) || !ts.isIdentifier(callee.expression)) return false;
  return callees.includes(`${callee.expression.text}.${callee.name.text}`);
}

function analyse(root: ts.Expression): Syntax {
  const nodes: ts.Node[] = [];
  const free = new Set<ts.Identifier>();
  const locals = new Set<string>();
  const visit = (node: ts.Node, outer: readonly string[]): void => {
    nodes.push(node);
    const own = ts.isFunctionLike(node) ? node.parameters.flatMap(({ name }) => namesDeclaredBy(name)) : [];
    for (const name of own) locals.add(name);
    const bound = own.length > 0 ? [...outer, ...own] : outer;
    if (ts.isIdentifier(node) && namesAValue(node) && !bound.includes(node.text)) free.add(node);
    ts.forEachChild(node, (child) => visit(child, bound));
  };
  visit(root, []);
  return { root, nodes, free, locals };
}

function namesDeclaredBy(name: ts.BindingName): string[] {
  if (ts.isIdentifier(name)) return [name.text];
  return name.elements.flatMap((element) => (ts.isBindingElement(element) ? namesDeclaredBy(element.name) : []));
}

function namesAValue(identifier: ts.Identifier): boolean {
  const { parent } = identifier;
  if (ts.isShorthandPropertyAssignment(parent) || ts.isTypeQueryNode(parent)) return true;
  if (ts.isQualifiedName(parent)) return parent.left === identifier;
  if (ts.isTypeNode(parent) || (ts.isBindingElement(parent) && parent.propertyName === identifier)) return false;
  return !('name' in parent && parent.name === identifier);
}
