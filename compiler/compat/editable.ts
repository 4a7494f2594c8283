import { ts } from 'ts-morph';
import { isCallOf, syntaxOf } from '../emit/expressions/syntax.js';
import { isRemark } from '../model/remarks.js';
import type { Step } from '../model/step.js';
import type { Type } from '../model/type.js';
import type { Expression, Value } from '../model/value.js';
import { expressionsIn, stepsOf } from '../model/walk.js';
import { type Parts, partsOfBody, partsOfStep, valuesIn } from './parts.js';
import { fieldNameOf, patchesIn, unwrapped } from './syntax.js';
import type { Definition } from './uses.js';

const editableKeys = new Set(['stage', 'log', 'sleep', 'timeout', 'attemptTimeout', 'retry', 'instanceId']);

/** Whether replay takes from history all that the value under `key` decided. With no step, it is the workflow's key. */
export function isEditable(key: string, step: Step | undefined, definition: Definition): boolean {
  if (key === 'with') return step?.kind === 'call';
  if (key === 'fail') return step?.kind === 'fail' && isText(step.message, definition);
  return editableKeys.has(key);
}

/** The expressions that replay evaluates to find its way. */
export function fixedExpressionsOf(definition: Definition): Expression[] {
  const { workflow } = definition;
  const fixedIn = (parts: Parts, step?: Step): Value[] =>
    Object.entries(parts).flatMap(([key, part]) => {
      const isFree = (step && isRemark(step)) || isEditable(key, step, definition);
      return valuesIn({ part }).filter((value) => !isFree || patchesIn(expressionsIn(value)).size > 0);
    });
  return [
    ...workflow.state.map((field) => field.initial),
    ...fixedIn(partsOfBody(workflow)),
    ...[...stepsOf(workflow)].flatMap((step) => fixedIn(partsOfStep(step), step)),
  ].flatMap(expressionsIn);
}

/** A `fail` takes either a text or an error to raise again. */
function isText(message: Value, definition: Definition): boolean {
  if (message.kind !== 'expression') return message.kind === 'literal' || message.kind === 'template';
  const givesText = (written: ts.Node): boolean => {
    const node = unwrapped(written);
    if (ts.isStringLiteralLike(node) || ts.isTemplateExpression(node)) return true;
    if (ts.isConditionalExpression(node)) return givesText(node.whenTrue) && givesText(node.whenFalse);
    if (ts.isBinaryExpression(node)) {
      return node.operatorToken.kind === ts.SyntaxKind.PlusToken || (givesText(node.left) && givesText(node.right));
    }
    if (isCallOf(node, 'String', 'JSON.stringify') || /^error\.(message|name|step)$/.test(node.getText())) return true;
    if (ts.isCallExpression(node)) return fieldNameOf(node.expression) === 'join';
    const type = declaredTypeOf(node, definition);
    return type?.kind === 'primitive' && type.name !== 'unknown';
  };
  return givesText(syntaxOf(message).root);
}

/** For a path into `input` or `state`. */
function declaredTypeOf(node: ts.Node, definition: Definition): Type | undefined {
  const { workflow, declarations } = definition;
  const resolved = (type: Type | undefined): Type | undefined =>
    type?.kind === 'reference' ? declarations.types.get(type.name)?.type : type;
  if (!ts.isPropertyAccessExpression(node)) return node.getText() === 'input' ? resolved(workflow.input) : undefined;
  const owner = declaredTypeOf(node.expression, definition);
  const fields = node.expression.getText() === 'state' ? workflow.state : owner?.kind === 'object' ? owner.fields : [];
  return resolved(fields.find(({ name }) => name.value === node.name.text)?.type);
}
