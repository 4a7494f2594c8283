import { ts } from 'ts-morph';

/** The member of `owner` that `access` reads, if it is an access with a fixed name. */
export function memberOf(access: ts.Node, owner: ts.Node): string | undefined {
  if (ts.isPropertyAccessExpression(access) && access.expression === owner) return access.name.text;
  if (!ts.isElementAccessExpression(access) || access.expression !== owner) return undefined;
  return ts.isStringLiteralLike(access.argumentExpression) ? access.argumentExpression.text : undefined;
}

export function isCallee(node: ts.Node): boolean {
  return ts.isCallExpression(node.parent) && node.parent.expression === node;
}

/** A global with the member and the call that follow it: `Date.now()`. */
export function wholeUseOf(global: ts.Identifier): ts.Node {
  const access = memberOf(global.parent, global) === undefined ? global : global.parent;
  return isCallee(access) ? access.parent : access;
}

export function labelOf(use: ts.Node): string {
  return ts.isCallExpression(use) ? `${use.expression.getText()}()` : use.getText();
}

export function unwrapped(node: ts.Expression): ts.Expression {
  const isWrapper = ts.isParenthesizedExpression(node) || ts.isNonNullExpression(node) || ts.isAsExpression(node);
  return isWrapper ? unwrapped(node.expression) : node;
}
