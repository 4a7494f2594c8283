import { ts } from 'ts-morph';
import type { Expression, Value } from '../../model/value.js';
import { expressionsIn } from '../../model/walk.js';
import { isCallOf, syntaxOf } from './syntax.js';

/** What a set of expressions does, taken together. */
export interface Traits {
  /** One may read a field that every ordinary object inherits, as `counts[word]` may. */
  readonly readsInherited: boolean;
  /** One may give a value that is not of its type, so that reading a field of a variable can throw. */
  readonly hasCasts: boolean;
  /**
   * A variable may hold what can give another result each time: a function, an iterator, a pattern with a position, or
   * `state` or `workflow` itself.
   */
  readonly keepsLiveValues: boolean;
  readonly locals: readonly string[];
  /** The names given to `patched`. */
  readonly patches: readonly string[];
}

export function traitsOf(expressions: readonly Expression[]): Traits {
  const syntaxes = expressions.map(syntaxOf);
  const nodes = syntaxes.flatMap((syntax) => syntax.nodes);
  const patches = nodes.flatMap((node) =>
    isCallOf(node, 'patched') ? node.arguments.filter(ts.isStringLiteralLike) : [],
  );
  return {
    readsInherited: nodes.some(readsInherited),
    hasCasts: nodes.some(isCast),
    keepsLiveValues: nodes.some(mayKeepLiveValue) || syntaxes.some(({ free }) => [...free].some(mayBeAliased)),
    locals: syntaxes.flatMap((syntax) => syntax.locals),
    patches: [...new Set(patches.map((name) => name.text))],
  };
}

/** Whether evaluating the value can throw, or depends on the step that it belongs to. */
export function isEventful(value: Value, { hasCasts }: Traits): boolean {
  if (expressionsIn(value).length === 0) return false;
  const nodes = expressionsIn(value).flatMap((expression) => syntaxOf(expression).nodes);
  return hasCasts || nodes.some(ts.isCallExpression);
}

/** As `isEventful`. Reading `state` throws too, where a new field has no value in a run that began without it. */
export function mayThrow(value: Value, traits: Traits): boolean {
  const readsState = (expression: Expression): boolean =>
    [...syntaxOf(expression).free].some(({ text }) => text === 'state');
  return isEventful(value, traits) || expressionsIn(value).some(readsState);
}

export function isInherited(name: string): boolean {
  return name in Object.prototype;
}

function mayKeepLiveValue(node: ts.Node): boolean {
  const { parent } = node;
  if (ts.isArrowFunction(node)) return !isArgumentOf(callbackTakers, node);
  if (ts.isRegularExpressionLiteral(node)) {
    return (
      /\/\w*[gy]\w*$/.test(node.text) && !ts.isPropertyAccessExpression(parent) && !isArgumentOf(patternTakers, node)
    );
  }
  const isIterator = /^(entries|keys|values|matchAll)$/.test(methodOf(node));
  return isIterator && !isCallOf(node, 'Object.entries', 'Object.keys', 'Object.values') && !ts.isSpreadElement(parent);
}

function mayBeAliased(name: ts.Identifier): boolean {
  const { parent, text } = name;
  const isRead = ts.isPropertyAccessExpression(parent) || ts.isElementAccessExpression(parent);
  return (text === 'state' || text === 'workflow') && !isRead;
}

const callbackTakers = /^(every|filter|find\w*|flatMap|forEach|map|reduce\w*|replace\w*|some|toSorted)$/;
const patternTakers = /^(match\w*|replace\w*|search|split)$/;

function isArgumentOf(methods: RegExp, node: ts.Node): boolean {
  const { parent } = node;
  const method = methodOf(parent);
  // The second argument of `reduce` may be its result.
  const isResult = method.startsWith('reduce') && ts.isCallExpression(parent) && parent.arguments[0] !== node;
  return methods.test(method) && !isResult;
}

/** Empty if it calls none. */
function methodOf(node: ts.Node): string {
  return ts.isCallExpression(node) && ts.isPropertyAccessExpression(node.expression) ? node.expression.name.text : '';
}

function isCast(node: ts.Node): boolean {
  if (ts.isAssertionExpression(node)) return !ts.isConstTypeReference(node.type) && !isEmpty(node.expression);
  return ts.isNonNullExpression(node) || isCallOf(node, 'JSON.parse');
}

/** `[] as string[]` and `null as string | null` tell no lie. */
function isEmpty(node: ts.Expression): boolean {
  return node.kind === ts.SyntaxKind.NullKeyword || (ts.isArrayLiteralExpression(node) && node.elements.length === 0);
}

function readsInherited(node: ts.Node): boolean {
  if (ts.isElementAccessExpression(node)) {
    const key = node.argumentExpression;
    return ts.isStringLiteralLike(key) ? isInherited(key.text) : !ts.isNumericLiteral(key);
  }
  if (!ts.isPropertyAccessExpression(node)) return node.kind === ts.SyntaxKind.InKeyword;
  return isInherited(node.name.text) && !(ts.isCallExpression(node.parent) && node.parent.expression === node);
}
