import { ts } from 'ts-morph';
import type { Value } from '../model/value.js';
import { treeOf } from './expression.js';

/**
 * The patch that must be in force for a condition to have the given result: `patched('a')` and `patched('a') && b`
 * are true only under `a`, and `!patched('a')` is false only under it.
 */
export function patchBehind(condition: Value | undefined, result: boolean): string | undefined {
  if (condition?.kind !== 'expression' || !condition.code.includes('patched')) return undefined;
  const tree = treeOf(condition);
  return tree.fault ? undefined : needed(tree.root, result);
}

function needed(node: ts.Expression, result: boolean): string | undefined {
  if (ts.isParenthesizedExpression(node)) return needed(node.expression, result);
  if (ts.isPrefixUnaryExpression(node) && node.operator === ts.SyntaxKind.ExclamationToken) {
    return needed(node.operand, !result);
  }
  if (ts.isBinaryExpression(node) && node.operatorToken.getText() === (result ? '&&' : '||')) {
    return needed(node.left, result) ?? needed(node.right, result);
  }
  if (!result || !ts.isCallExpression(node) || node.expression.getText() !== 'patched') return undefined;
  const [name] = node.arguments;
  return name && ts.isStringLiteralLike(name) ? name.text : undefined;
}
