import { namesBoundBy } from '../../model/bindings.js';
import type { Modifiers, Step } from '../../model/step.js';
import { Later } from '../flow/later.js';
import { constant, type Variable } from '../flow/scope.js';
import { combine, type Usage, usageOfSteps, waiting } from '../flow/usage.js';
import { call, closure, type Doc, object, tallObject } from '../printer/doc.js';
import { stringLiteral } from '../printer/literals.js';
import { print } from '../printer/print.js';
import type { Block } from './block.js';
import { generator, openClosure } from './closure.js';
import { type Layer, neverReturns, type Site } from './layer.js';
import { bind, type Outputs, packClosure, receive, unpackNames } from './outputs.js';
import { writeSteps } from './steps.js';

/** `compensate` on a step that does not take it as an option. */
export function withCompensation(inner: Layer, step: Step, site: Site): Layer {
  const { compensate } = step;
  if (!compensate) return inner;
  const undoing = usageOfSteps(compensate.steps);
  return {
    usage: combine(inner.usage, undoing),
    write(block, later) {
      const method = site.method(block, 'compensate');
      const body = openClosure(block, { usage: inner.usage });
      const laterOrUndo = later.after(undoing);
      inner.write(body, laterOrUndo);
      const outputs = packClosure(body, block, laterOrUndo, inner.usage);
      const code = ['yield* ', call(method, generator(body), undoCode(block, step, compensate, outputs, inner.usage))];
      if (body.isOpen) receive(block, code, outputs, later, inner.usage);
      else neverReturns(block, code);
    },
  };
}

/** The `Compensation` of a step that does `doing` and gives `outputs`. */
export function undoCode(
  block: Block,
  step: Step,
  { steps, on }: NonNullable<Modifiers['compensate']>,
  outputs: Outputs,
  doing: Usage,
): Doc {
  const usage = usageOfSteps(steps);
  const later = Later.nothing.after(usage);
  const isAttempt = on === 'attempt';
  const seen = [...usage.reads]
    .flatMap((name) => block.scope.find(name) ?? [])
    .filter((variable) => variable.isAssigned);
  const bound = outputs.variables.filter(({ name }) => usage.reads.has(name));
  const direct = outputs.isBare ? bound.map((variable) => asParameter(variable, isAttempt)) : [];

  const undo = openClosure(block, { usage, meanwhile: combine(!isAttempt && doing, waiting), parameters: direct });
  // The copies take the place of the variables, and keep what was asserted of them.
  for (const { name } of seen) undo.scope.own.set(name, { ...constant(name), isConstant: false });
  const body = undo.nest(undo.facts, { volatile: new Set(['state']), handled: undefined });
  const names = (variables: readonly Variable[]): string[] =>
    variables.map(({ name }) => block.orchestrator.variableCode(name));
  const result = names(direct)[0] ?? (bound.length > 0 ? block.module.names.claim('done') : undefined);
  if (result && !outputs.isBare) unpackNames(body, outputs, later, result, isAttempt);
  for (const { value: name } of namesBoundBy(step)) {
    if (!body.scope.find(name) && usage.reads.has(name)) bind(body, constant(name), later, 'undefined');
  }
  writeSteps(body, steps, Later.nothing);

  const copies = print(object(names(seen))).text;
  const parameters = seen.length > 0 ? `${result ?? block.module.names.claim('_result')}, ${copies}` : (result ?? '');
  return tallObject([
    `on: ${stringLiteral(on)}`,
    ...(seen.length > 0 ? [`sees: () => (${copies})`] : []),
    closure(`*undo(${parameters})`, [...undo.statements, ...body.statements]),
  ]);
}

function asParameter(variable: Variable, mayBeAbsent: boolean): Variable {
  return {
    ...variable,
    isConstant: true,
    isAssigned: false,
    isOptional: mayBeAbsent || (variable.isOptional ?? false),
  };
}
