import { ts } from 'ts-morph';
import type { Expression } from '../model/value.js';
import { type Range, rangeOf, treeOf } from '../parse/expression.js';

/** A name in an expression, with its place in `code`. */
export interface NameUse extends Range {
  readonly name: string;
  /** It stands alone in an object, as in `{ name }`. */
  readonly shorthand: boolean;
}

/** The names that an expression takes from around it, in order: not its fields, nor its arrows' parameters. */
export function namesIn(expression: Expression): NameUse[] {
  return identifiersIn(expression).filter(isFreeName).map(useOf);
}

/** `null` and a few others pass for both a type and a value. */
export function isType(node: ts.Node): boolean {
  return ts.isTypeNode(node) && !ts.isExpression(node);
}

export function isTypeName(node: ts.Identifier): boolean {
  return ts.isTypeReferenceNode(node.parent) && node.text !== 'const';
}

export function isFreeName(node: ts.Identifier): boolean {
  const parent: ts.Node & { name?: ts.Node; propertyName?: ts.Node; right?: ts.Node } = node.parent;
  const isLabel =
    parent.kind === ts.SyntaxKind.TypeReference ||
    (parent.kind === ts.SyntaxKind.QualifiedName && parent.right === node) ||
    parent.propertyName === node ||
    (parent.name === node && !ts.isShorthandPropertyAssignment(parent));
  if (isLabel) return false;
  const binder = ts.findAncestor(
    node,
    (around) => ts.isFunctionLike(around) && around.parameters.some(({ name }) => binds(name, node.text)),
  );
  return binder === undefined;
}

function binds(pattern: ts.BindingName, name: string): boolean {
  if (ts.isIdentifier(pattern)) return pattern.text === name;
  return pattern.elements.some((element) => ts.isBindingElement(element) && binds(element.name, name));
}

function identifiersIn(expression: Expression): ts.Identifier[] {
  const found: ts.Identifier[] = [];
  const visit = (node: ts.Node): void => {
    if (ts.isIdentifier(node)) found.push(node);
    else ts.forEachChild(node, visit);
  };
  const tree = treeOf(expression);
  if (!tree.fault) visit(tree.root);
  return found;
}

function useOf(node: ts.Identifier): NameUse {
  return { name: node.text, ...rangeOf(node), shorthand: ts.isShorthandPropertyAssignment(node.parent) };
}
