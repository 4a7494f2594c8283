import { ts } from 'ts-morph';
import { isFreeName } from '../../check/expression-syntax.js';
import type { Expression } from '../../model/value.js';
import { treeOf } from '../../parse/expression.js';

/** An expression as TypeScript reads it. */
export interface Syntax {
  readonly root: ts.Expression;
  /** Every node, parents first. */
  readonly nodes: readonly ts.Node[];
  /** The names that it takes from its scope. */
  readonly free: ReadonlySet<ts.Identifier>;
  /** The parameters of its arrow functions. */
  readonly locals: readonly string[];
}

const parsed = new WeakMap<Expression, Syntax>();

export function syntaxOf(expression: Expression): Syntax {
  const known = parsed.get(expression);
  if (known) return known;
  const tree = treeOf(expression);
  if (tree.fault) throw new Error(`Not an expression, though the checks passed it: ${expression.code}`);
  const syntax = analyse(tree.root);
  parsed.set(expression, syntax);
  return syntax;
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
  const visit = (node: ts.Node): void => {
    nodes.push(node);
    ts.forEachChild(node, visit);
  };
  visit(root);
  const identifiers = nodes.filter(ts.isIdentifier);
  const locals = identifiers.filter(({ parent }) => ts.isParameter(parent) || ts.isBindingElement(parent));
  const free = new Set(identifiers.filter(isFreeName));
  return { root, nodes, free, locals: locals.flatMap((node) => (free.has(node) ? [] : [node.text])) };
}
