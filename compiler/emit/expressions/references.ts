import { ts } from 'ts-morph';
import type { Expression } from '../../model/value.js';
import { type Syntax, syntaxOf } from './syntax.js';

/** `.name`, `['name']` and `[0]`; or `[name]`, where the key is a variable. */
export interface Access {
  readonly name: string;
  readonly kind: 'field' | 'index' | 'variable';
  readonly optional: boolean;
}

/** What TypeScript can narrow: a name, or a path into it. */
export interface Reference {
  readonly root: string;
  readonly path: readonly Access[];
}

const separator = '\0';

/** Equal for two spellings of one reference. The key of a name alone is that name. */
export function keyOf({ root, path }: Reference): string {
  return [root, ...path.map(({ name, kind }) => (kind === 'variable' ? `\u0001${name}` : name))].join(separator);
}

/** What a key of `set` assigns to. */
export function targetOf(written: string): Reference {
  const field = written.startsWith('state.') ? written.slice('state.'.length) : undefined;
  if (field === undefined) return { root: written, path: [] };
  return { root: 'state', path: [{ name: field, kind: 'field', optional: false }] };
}

/** The name, then each longer path, up to the reference itself. */
export function prefixesOf({ root, path }: Reference): Reference[] {
  return Array.from({ length: path.length + 1 }, (_, length) => ({ root, path: path.slice(0, length) }));
}

export function referenceAt(node: ts.Node, syntax: Syntax): Reference | undefined {
  if (ts.isIdentifier(node)) return syntax.free.has(node) ? { root: node.text, path: [] } : undefined;
  if (ts.isParenthesizedExpression(node) || ts.isNonNullExpression(node)) return referenceAt(node.expression, syntax);
  if (!ts.isPropertyAccessExpression(node) && !ts.isElementAccessExpression(node)) return undefined;
  const owner = referenceAt(node.expression, syntax);
  const key = ts.isPropertyAccessExpression(node) ? field(node.name.text) : keyAt(node.argumentExpression, syntax);
  const optional = node.questionDotToken !== undefined || ts.isNonNullExpression(node.expression);
  return owner && key && { root: owner.root, path: [...owner.path, { ...key, optional }] };
}

/** Every reference that the expression reads, and every prefix of one. */
export function referencesIn(expression: Expression): Reference[] {
  const syntax = syntaxOf(expression);
  return syntax.nodes.flatMap((node) => referenceAt(node, syntax) ?? []);
}

function keyAt(node: ts.Expression, syntax: Syntax): Omit<Access, 'optional'> | undefined {
  if (ts.isStringLiteralLike(node)) return field(node.text);
  if (ts.isNumericLiteral(node)) return { name: node.text, kind: 'index' };
  return ts.isIdentifier(node) && syntax.free.has(node) ? { name: node.text, kind: 'variable' } : undefined;
}

function field(name: string): Omit<Access, 'optional'> {
  return { name, kind: 'field' };
}
