import { ts } from 'ts-morph';
import type { Type } from '../../model/type.js';
import type { Value } from '../../model/value.js';
import { prefixesOf, type Reference, referenceAt } from '../expressions/references.js';
import { isCallOf, isNegation, type Syntax, syntaxOf, withoutParentheses } from '../expressions/syntax.js';
import type { TypeTable } from '../types/table.js';
import { Facts, newCause } from './facts.js';
import type { Scope } from './scope.js';

export interface Outcomes {
  readonly yes: Facts;
  readonly no: Facts;
}

export interface Surroundings {
  readonly scope: Scope;
  readonly table: TypeTable;
}

const { SyntaxKind } = ts;
const equalities = new Set([
  SyntaxKind.EqualsEqualsEqualsToken,
  SyntaxKind.ExclamationEqualsEqualsToken,
  SyntaxKind.EqualsEqualsToken,
  SyntaxKind.ExclamationEqualsToken,
]);

/** What may be narrowed where a condition, or a comparison with the value, holds and where it does not. */
export function outcomesOf(condition: Value, facts: Facts, surroundings: Surroundings): Outcomes {
  if (condition.kind !== 'expression') return { yes: facts, no: facts };
  const syntax = syntaxOf(condition);

  const follow = (written: ts.Expression, before: Facts): Outcomes => {
    const node = withoutParentheses(written);
    if (isNegation(node)) {
      const { yes, no } = follow(node.operand, before);
      return { yes: no, no: yes };
    }
    if (ts.isBinaryExpression(node) && isLogical(node)) {
      const left = follow(node.left, before);
      const isAnd = node.operatorToken.kind === SyntaxKind.AmpersandAmpersandToken;
      const { yes, no } = follow(node.right, isAnd ? left.yes : left.no);
      return isAnd ? { yes, no: Facts.join(left.no, no) ?? no } : { yes: Facts.join(left.yes, yes) ?? yes, no };
    }
    const references = testedBy(node, syntax).flatMap((tested) => narrowedWith(tested, surroundings));
    const cause = newCause();
    return { yes: before.narrowed(references, cause), no: before.narrowed(references, -cause) };
  };
  return follow(syntax.root, facts);
}

function isLogical({ operatorToken: { kind } }: ts.BinaryExpression): boolean {
  return [SyntaxKind.AmpersandAmpersandToken, SyntaxKind.BarBarToken, SyntaxKind.QuestionQuestionToken].includes(kind);
}

function testedBy(written: ts.Expression, syntax: Syntax): Reference[] {
  const node = withoutParentheses(written);
  const reference = referenceAt(node, syntax);
  if (reference) return [reference];
  const inside = (...parts: ts.Expression[]): Reference[] => parts.flatMap((part) => testedBy(part, syntax));

  if (ts.isTypeOfExpression(node) || ts.isSatisfiesExpression(node)) return inside(node.expression);
  if (isNegation(node)) return inside(node.operand);
  if (ts.isBinaryExpression(node)) {
    if (node.operatorToken.kind === SyntaxKind.InKeyword) return inside(node.right);
    if (isLogical(node)) return inside(node.left);
    return equalities.has(node.operatorToken.kind) ? inside(node.left, node.right) : [];
  }
  if (isCallOf(node, 'Array.isArray')) return inside(...node.arguments);
  if (ts.isOptionalChain(node)) return inside(ownerOf(node.expression, node));
  const callee = ts.isCallExpression(node) ? node.expression : undefined;
  return callee && ts.isPropertyAccessExpression(callee) && callee.name.text === 'every'
    ? inside(callee.expression)
    : [];
}

/** What `a?.b.includes(x)` reads from is `a?.b`: the method is no field. */
function ownerOf(link: ts.Expression, chain: ts.Node): ts.Expression {
  return ts.isCallExpression(chain) && ts.isPropertyAccessExpression(link) ? link.expression : link;
}

/** A test of `order.kind` also narrows `order`, unless that is known to be one object. */
function narrowedWith(tested: Reference, { scope, table }: Surroundings): Reference[] {
  const variable = scope.find(tested.root);
  const hasFixedKeys = tested.path.every(({ kind, name }) => kind !== 'variable' || !scope.find(name)?.isAssigned);
  if (!variable && tested.root !== 'workflow') return [];

  const narrowed: Reference[] = [];
  let type: Type | undefined = variable?.isOptional ? undefined : variable?.type;
  for (const [length, prefix] of prefixesOf(tested).entries()) {
    const next = tested.path[length];
    const owner = type && table.resolve(type);
    const isWhole = !next || (!hasFixedKeys && next.kind === 'variable');
    const isOneObject = owner?.kind === 'object' || owner?.kind === 'array' || owner?.kind === 'record';
    if (!next || (!isOneObject && (variable || length > 0))) narrowed.push(prefix);
    if (isWhole) break;
    const field = owner?.kind === 'object' ? owner.fields.find(({ name }) => name.value === next.name) : undefined;
    type = field && !field.optional ? field.type : undefined;
  }
  return narrowed;
}
