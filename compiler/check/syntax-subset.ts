import { ts } from 'ts-morph';
import { inAnActivity } from './vocabulary.js';

const Kind = ts.SyntaxKind;

export interface Refusal {
  readonly what: string;
  readonly instead: string;
}

const allowed = new Set([
  Kind.NumericLiteral,
  Kind.StringLiteral,
  Kind.RegularExpressionLiteral,
  Kind.NoSubstitutionTemplateLiteral,
  Kind.TrueKeyword,
  Kind.FalseKeyword,
  Kind.NullKeyword,
  Kind.Identifier,
  Kind.TemplateExpression,
  Kind.TemplateHead,
  Kind.TemplateSpan,
  Kind.TemplateMiddle,
  Kind.TemplateTail,
  Kind.ArrayLiteralExpression,
  Kind.ObjectLiteralExpression,
  Kind.PropertyAssignment,
  Kind.ShorthandPropertyAssignment,
  Kind.ComputedPropertyName,
  Kind.SpreadAssignment,
  Kind.SpreadElement,
  Kind.PropertyAccessExpression,
  Kind.ElementAccessExpression,
  Kind.CallExpression,
  Kind.ParenthesizedExpression,
  Kind.PrefixUnaryExpression,
  Kind.TypeOfExpression,
  Kind.BinaryExpression,
  Kind.InKeyword,
  Kind.ConditionalExpression,
  Kind.NonNullExpression,
  Kind.AsExpression,
  Kind.ArrowFunction,
  Kind.Parameter,
  Kind.ObjectBindingPattern,
  Kind.ArrayBindingPattern,
  Kind.BindingElement,
  Kind.OmittedExpression,
]);

const useSet = 'an expression changes nothing; use a "set" step';
const useSteps = 'each step waits by itself; use "call" with "as"';
const useArrow = 'write an arrow function with an expression as its body: item => item.price';

const refused = new Map<ts.SyntaxKind, Refusal>([
  [Kind.PostfixUnaryExpression, { what: 'changing a variable', instead: useSet }],
  [Kind.DeleteExpression, { what: '"delete"', instead: 'use Object.fromEntries(Object.entries(object).filter(…))' }],
  [Kind.AwaitExpression, { what: '"await"', instead: `do the work in an activity; ${useSteps}` }],
  [Kind.YieldExpression, { what: '"yield"', instead: useSteps }],
  [Kind.FunctionExpression, { what: '"function"', instead: useArrow }],
  [Kind.VoidExpression, { what: '"void"', instead: 'write undefined' }],
  [Kind.ThisKeyword, { what: '"this"', instead: 'use "input", "state" or "workflow"' }],
  [Kind.BigIntLiteral, { what: 'a bigint', instead: 'JSON has none; use a number, or a string' }],
  [Kind.TypeAssertionExpression, { what: 'a cast with < >', instead: 'write value as Type' }],
  [Kind.SatisfiesExpression, { what: '"satisfies"', instead: 'write value as Type' }],
  [Kind.TaggedTemplateExpression, { what: 'a tagged template', instead: 'leave out the tag' }],
]);

/** Why this node's own syntax is outside the subset, if it is. Its children are judged by themselves. */
export function refuseSyntax(node: ts.Node): Refusal | undefined {
  if (ts.isBinaryExpression(node)) return refuseOperator(node.operatorToken.kind);
  if (
    ts.isPrefixUnaryExpression(node) &&
    (node.operator === Kind.PlusPlusToken || node.operator === Kind.MinusMinusToken)
  ) {
    return refused.get(Kind.PostfixUnaryExpression);
  }
  if (ts.isArrowFunction(node)) {
    if (node.modifiers) return { what: '"async"', instead: useSteps };
    if (node.typeParameters) return { what: 'a generic function', instead: 'leave out the type parameters' };
    if (ts.isBlock(node.body)) {
      return { what: 'a function with statements', instead: `${useArrow}; put an object in brackets: item => ({ … })` };
    }
  }
  if (ts.isShorthandPropertyAssignment(node) && node.objectAssignmentInitializer) {
    return { what: '"=" in an object', instead: 'write name: value' };
  }
  const isPunctuation = node.kind >= Kind.FirstPunctuation && node.kind <= Kind.LastPunctuation;
  if (isPunctuation || allowed.has(node.kind)) return undefined;
  return refused.get(node.kind) ?? { what: `"${node.getText()}"`, instead: inAnActivity };
}

function refuseOperator(operator: ts.SyntaxKind): Refusal | undefined {
  if (operator === Kind.EqualsToken)
    return { what: 'assignment', instead: `to compare, write ===; otherwise, ${useSet}` };
  if (operator >= Kind.FirstAssignment && operator <= Kind.LastAssignment)
    return { what: 'assignment', instead: useSet };
  if (operator === Kind.CommaToken) return { what: 'the comma operator', instead: 'for a list, write [a, b]' };
  if (operator !== Kind.InstanceOfKeyword) return undefined;
  return { what: '"instanceof"', instead: 'values are plain data; use typeof, Array.isArray() or error.name' };
}
