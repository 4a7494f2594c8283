import { ts } from 'ts-morph';
import { syntaxOf } from '../emit/expressions/syntax.js';
import type { Expression, Value } from '../model/value.js';
import { expressionsIn } from '../model/walk.js';

/** Brackets or a cast, which change no value. */
export function isWrapper(node: ts.Node): node is ts.Node & { readonly expression: ts.Expression } {
  return (
    ts.isParenthesizedExpression(node) ||
    ts.isAssertionExpression(node) ||
    ts.isSatisfiesExpression(node) ||
    ts.isNonNullExpression(node)
  );
}

export function unwrapped(node: ts.Node): ts.Node {
  return isWrapper(node) ? unwrapped(node.expression) : node;
}

/** The node and all that is below it. */
export function nodesUnder(node: ts.Node): ts.Node[] {
  const nodes = [node];
  for (const one of nodes) ts.forEachChild(one, (child) => void nodes.push(child));
  return nodes;
}

export function rootsOf(value: Value | undefined): ts.Node[] {
  return value ? expressionsIn(value).map((expression) => syntaxOf(expression).root) : [];
}

/** The name in `.name` or `['name']`. */
export function fieldNameOf(node: ts.Node): string | undefined {
  if (ts.isPropertyAccessExpression(node)) return node.name.text;
  const key = ts.isElementAccessExpression(node) ? node.argumentExpression : undefined;
  return key && ts.isStringLiteralLike(key) ? key.text : undefined;
}

/** Each use of the name `root`, as the fields that it goes on to name: `[]` for the value whole. */
export function pathsFrom(root: string, expressions: readonly Expression[]): string[][] {
  const pathAbove = (node: ts.Node): string[] => {
    const { parent } = node;
    if (isWrapper(parent)) return pathAbove(parent);
    const field = fieldNameOf(parent);
    return field === undefined ? [] : [field, ...pathAbove(parent)];
  };
  return expressions.flatMap((one) => [...syntaxOf(one).free].filter(({ text }) => text === root).map(pathAbove));
}

export function patchNameOf(node: ts.Node): string | undefined {
  if (!ts.isCallExpression(node) || !ts.isIdentifier(node.expression) || node.expression.text !== 'patched') return;
  const [name] = node.arguments;
  return name && ts.isStringLiteralLike(name) ? name.text : undefined;
}

/** The names given to `patched()`. */
export function patchesIn(expressions: readonly Expression[]): Set<string> {
  const asking = expressions.filter(({ code }) => code.includes('patched'));
  return new Set(asking.flatMap((one) => syntaxOf(one).nodes.flatMap((node) => patchNameOf(node) ?? [])));
}

export function namesPatch(value: Value): boolean {
  return patchesIn(expressionsIn(value)).size > 0;
}
