import { ts } from 'ts-morph';
import { isFreeName } from '../check/expression-syntax.js';
import { traitsOf } from '../emit/expressions/traits.js';
import type { Workflow } from '../model/project.js';
import { expressionsIn } from '../model/walk.js';
import { fieldNameOf, isWrapper, nodesUnder, unwrapped } from './syntax.js';
import { expressionsOf } from './uses.js';

const words = (text: string): Set<string> => new Set(text.split(/\s+/));

/** These take every value of their arguments' types. */
const totalFunctions = words('now patched Boolean');
const totalGlobals = words('Math Number Array');
const totalMethods = words(`at charAt concat endsWith entries includes indexOf keys lastIndexOf slice split startsWith
  substring test toLowerCase toUpperCase trim trimEnd trimStart values`);
/** As those, if the function that they are given is written out, and so is judged too. */
const callbackMethods = words('every filter find findIndex findLast findLastIndex flatMap map some');

/** Whether it may take a number from its step's series of `uuid()` and `random()`. */
export function draws(root: ts.Node): boolean {
  return nodesUnder(root).some(
    (node) => ts.isIdentifier(node) && (node.text === 'uuid' || node.text === 'random') && isFreeName(node),
  );
}

/** Whether it calls anything that may draw or throw, even on values that fit their types. */
export function hasRiskyCall(root: ts.Node): boolean {
  return nodesUnder(root).some((node) => ts.isCallExpression(node) && !isTotal(node));
}

/** Judges whether evaluating an expression of these workflows could do more than give a value. It errs towards yes. */
export class Effects {
  /** A value may not be of its type. */
  readonly hasCasts: boolean;
  /** A run that is older than such a field may have failed to compute it, and then reading it throws. */
  private readonly computedFields: ReadonlySet<string>;

  constructor(...workflows: readonly Workflow[]) {
    this.hasCasts = traitsOf(workflows.flatMap(expressionsOf)).hasCasts;
    const computed = workflows.flatMap(({ state }) => state).filter(({ initial }) => expressionsIn(initial).length > 0);
    this.computedFields = new Set(computed.map(({ name }) => name.value));
  }

  canThrowOrDraw(root: ts.Node): boolean {
    const throws = (node: ts.Node): boolean => (this.hasCasts && looksInside(node)) || this.readsComputedField(node);
    return hasRiskyCall(root) || nodesUnder(root).some(throws);
  }

  private readsComputedField(node: ts.Node): boolean {
    if (!ts.isIdentifier(node) || node.text !== 'state' || !isFreeName(node)) return false;
    const field = fieldNameOf(ts.findAncestor(node.parent, (around) => !isWrapper(around)) ?? node);
    return field === undefined ? this.computedFields.size > 0 : this.computedFields.has(field);
  }
}

function isTotal(call: ts.CallExpression): boolean {
  const callee = unwrapped(call.expression);
  if (!ts.isPropertyAccessExpression(callee)) return ts.isIdentifier(callee) && totalFunctions.has(callee.text);
  if (ts.isIdentifier(callee.expression) && totalGlobals.has(callee.expression.text)) return true;
  const [first] = call.arguments;
  const method = callee.name.text;
  return totalMethods.has(method) || (callbackMethods.has(method) && first !== undefined && ts.isArrowFunction(first));
}

function looksInside(node: ts.Node): boolean {
  return (
    ts.isPropertyAccessExpression(node) ||
    ts.isElementAccessExpression(node) ||
    ts.isSpreadElement(node) ||
    ts.isTemplateExpression(node) ||
    node.kind === ts.SyntaxKind.InKeyword
  );
}
