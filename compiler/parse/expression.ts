import { ts } from 'ts-morph';
import type { Span } from '../model/source.js';
import type { Expression } from '../model/value.js';
import { parseFragment, type SyntaxFault } from './typescript.js';

export type ExpressionTree =
  { readonly root: ts.Expression; readonly fault?: undefined } | { readonly fault: SyntaxFault };

/** The code is parsed in brackets, so that `{` starts an object. */
const shift = 1;

export function treeOf({ code }: Expression): ExpressionTree {
  if (code === '') return { fault: { start: 0, end: 0, message: 'it is empty' } };
  const fragment = parseFragment('(', code, '\n)');
  if (fragment.fault) return fragment;
  const { statement } = fragment;
  if (ts.isExpressionStatement(statement) && ts.isParenthesizedExpression(statement.expression)) {
    return { root: statement.expression.expression };
  }
  return { fault: { start: 0, end: code.length, message: 'its brackets do not match' } };
}

/** A stretch of an expression's `code`. */
export interface Range {
  readonly start: number;
  readonly end: number;
}

export function rangeOf(node: ts.Node): Range {
  return { start: node.getStart() - shift, end: node.end - shift };
}

export function spanIn({ span, offsets }: Expression, { start, end }: Range): Span {
  return { file: span.file, start: offsets[start] ?? span.start, end: offsets[end] ?? span.end };
}
