import { ts } from 'ts-morph';
import { primitives } from '../../model/type.js';
import type { Expression } from '../../model/value.js';
import { rangeOf } from '../../parse/expression.js';
import { type Doc, group, indent, line, mark, softLine } from '../printer/doc.js';
import { key, stringLiteral } from '../printer/literals.js';
import { primitiveCode } from '../types/types-file.js';
import { type Environment, pureFunctions } from './environment.js';
import { referenceAt } from './references.js';
import { isCallOf, type Syntax, syntaxOf } from './syntax.js';

/** Replaces the code from `start` to `end`. */
interface Edit {
  readonly start: number;
  readonly end: number;
  readonly code: Doc;
}

export interface ExpressionOptions {
  /** The part to write, if not all of it. */
  readonly part?: ts.Expression;
  /** The runtime copies the value, so what it inherits does not matter. */
  readonly isCopied?: boolean;
  readonly staysOnOneLine?: boolean;
}

/** The author's own text, changed only where a name or an object would otherwise mean something else. */
export function expressionCode(expression: Expression, environment: Environment, options: ExpressionOptions): Doc {
  const syntax = syntaxOf(expression);
  const { part = syntax.root } = options;
  const whole = rangeOf(part);
  for (const access of syntax.nodes.filter(ts.isElementAccessExpression)) {
    const index = referenceAt(access.argumentExpression, syntax);
    if (index) environment.expectEnum?.(index.root);
  }
  const edits = [
    ...syntax.nodes.flatMap((node) => (environment.callsAround?.get(node) ?? []).flatMap((name) => wrap(node, name))),
    ...syntax.nodes.flatMap((node) => rewriteName(node, syntax, environment) ?? []),
    ...(environment.needsBareObjects ? stripPrototypes(syntax, environment, options.isCopied ?? false) : []),
    ...(options.staysOnOneLine || expression.code.includes('\n') ? [] : placesToWrap(part)),
  ].filter((edit) => edit.start >= whole.start && edit.end <= whole.end);

  const pieces: Doc[] = [];
  let copied = whole.start;
  const write = (end: number, code: Doc): void => {
    if (code !== '') pieces.push(mark({ kind: 'code', expression, start: copied, end }, code));
    copied = end;
  };
  for (const edit of edits.sort((a, b) => a.start - b.start || a.end - b.end)) {
    if (edit.start < copied) continue;
    write(edit.start, expression.code.slice(copied, edit.start));
    write(edit.end, edit.code);
  }
  write(whole.end, expression.code.slice(copied, whole.end));
  const isSequence = ts.isBinaryExpression(part) && part.operatorToken.kind === ts.SyntaxKind.CommaToken;
  return isSequence ? ['(', pieces, ')'] : group(indent(pieces));
}

function rewriteName(
  node: ts.Node,
  syntax: Syntax,
  { module, types, codeOf, replacements }: Environment,
): Edit | undefined {
  const replace = (code: string | undefined, target = node): Edit | undefined =>
    code === undefined || code === target.getText() ? undefined : { ...rangeOf(target), code };

  if (replacements?.has(node)) return replace(replacements.get(node));
  if (ts.isPropertyAssignment(node) && 'text' in node.name && node.name.text === '__proto__') {
    return replace("['__proto__']", node.name);
  }
  if (ts.isTypeReferenceNode(node) && ts.isIdentifier(node.typeName) && !node.typeArguments) {
    const { text } = node.typeName;
    const declared = ts.isConstTypeReference(node) ? undefined : types.named(text);
    const primitive = primitives.find((name) => name === text);
    return replace(declared ? module.use(declared) : primitive && primitiveCode(primitive));
  }
  if (!ts.isIdentifier(node) || !syntax.free.has(node)) return undefined;

  const code = codeOf(node.text) ?? (pureFunctions.has(node.text) ? module.helper(node.text) : undefined);
  // In a workflow's steps these are the names of variables like any other.
  const readsEnvironment = code === undefined && (node.text === 'env' || node.text === 'secret');
  const variable = readsEnvironment ? referenceAt(node.parent, syntax)?.path[0] : undefined;
  if (variable?.kind === 'field') return replace(`${node.text}(${stringLiteral(variable.name)})`, node.parent);
  const isShorthand = ts.isShorthandPropertyAssignment(node.parent) && code && code !== node.text;
  return replace(isShorthand ? `${key(node.text)}: ${code}` : code);
}

function stripPrototypes(syntax: Syntax, { module }: Environment, isCopied: boolean): Edit[] {
  const built = syntax.nodes.flatMap((node) => {
    if (isCallOf(node, 'Object.fromEntries', 'JSON.parse')) return [node];
    return ts.isObjectLiteralExpression(node) ? [outermostLiteral(node)] : [];
  });
  return [...new Set(built)]
    .filter((node) => !(isCopied && isResult(node, syntax)) && !isCallOf(node.parent, 'addCalendar'))
    .flatMap((node) => wrap(node, module.helper('bare')));
}

function wrap(node: ts.Node, callee: string): Edit[] {
  const { start, end } = rangeOf(node);
  return [
    { start, end: start, code: `${callee}(` },
    { start: end, end, code: ')' },
  ];
}

function outermostLiteral(node: ts.Node): ts.Node {
  const { parent } = node;
  const isConstCast = ts.isAsExpression(parent) && ts.isConstTypeReference(parent.type);
  if (ts.isPropertyAssignment(parent)) return outermostLiteral(parent.parent);
  return ts.isArrayLiteralExpression(parent) || isConstCast ? outermostLiteral(parent) : node;
}

function isResult(node: ts.Node, syntax: Syntax): boolean {
  if (node === syntax.root) return true;
  return (
    (ts.isParenthesizedExpression(node.parent) || ts.isConditionalExpression(node.parent)) &&
    isResult(node.parent, syntax)
  );
}

/** Between the arms of a conditional, the operands of a chain, or the calls of a chain of methods. */
function placesToWrap(node: ts.Expression): Edit[] {
  const between = (before: ts.Node, after: ts.Node, code: Doc): Edit => ({
    start: rangeOf(before).end,
    end: rangeOf(after).start,
    code,
  });
  if (ts.isConditionalExpression(node)) {
    const arms = [between(node.condition, node.questionToken, line), between(node.whenTrue, node.colonToken, line)];
    return ts.isConditionalExpression(node.whenFalse) ? [...arms, ...placesToWrap(node.whenFalse)] : arms;
  }
  if (ts.isBinaryExpression(node)) {
    const { left, operatorToken, right } = node;
    const isChained = ts.isBinaryExpression(left) && left.operatorToken.kind === operatorToken.kind;
    return [...(isChained ? placesToWrap(left) : []), between(operatorToken, right, line)];
  }
  if (!ts.isCallExpression(node) || !ts.isPropertyAccessExpression(node.expression)) return [];
  const receiver = node.expression.expression;
  if (!ts.isCallExpression(receiver)) return [];
  const { end } = rangeOf(receiver);
  return [...placesToWrap(receiver), { start: end, end, code: softLine }];
}
