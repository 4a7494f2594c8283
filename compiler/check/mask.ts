import { ts } from 'ts-morph';
import { anything } from '../model/invalid.js';
import type { Expression } from '../model/value.js';
import { type Range, rangeOf } from '../parse/expression.js';
import { isType } from './expression-syntax.js';

/** A part of an expression that has a mistake, and what stands for it while types are checked. */
export interface Mask extends Range {
  readonly text: string;
}

export function masked(expression: Expression, masks: readonly Mask[]): Expression {
  let code = '';
  const offsets: number[] = [];
  let at = 0;
  const keep = (end: number): void => {
    code += expression.code.slice(at, end);
    for (; at < end; at += 1) offsets.push(expression.offsets[at] ?? expression.span.start);
  };
  for (const { start, end, text } of masks.toSorted((a, b) => a.start - b.start || b.end - a.end)) {
    if (start < at) continue;
    keep(start);
    code += text;
    offsets.push(...Array(text.length).fill(expression.offsets[start]));
    at = end;
  }
  keep(expression.code.length);
  return { ...expression, code, offsets: [...offsets, expression.span.end] };
}

/** Covers the smallest type or value around the node. */
export function maskOver(node: ts.Node): Mask {
  const type = ts.findAncestor(node, isType);
  if (type) return { ...rangeOf(type), text: 'any' };
  if (ts.isIdentifier(node) && ts.isShorthandPropertyAssignment(node.parent)) {
    return { ...rangeOf(node), text: `${node.text}: ${anything}` };
  }
  return { ...rangeOf(ts.findAncestor(node, ts.isExpression) ?? node), text: anything };
}

/** Asserts that the value is neither `undefined` nor `null`. */
export function presenceOf(node: ts.Node): Mask {
  const { end } = rangeOf(node);
  const isShorthand = ts.isShorthandPropertyAssignment(node.parent);
  return { start: end, end, text: isShorthand ? `: ${node.getText()}!` : '!' };
}
