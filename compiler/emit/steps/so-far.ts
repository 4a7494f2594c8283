/**
 * A block hands its names on at its end. One that a `catch` or an `onTimeout` may cut short also notes each as it is
 * bound, since the steps after it must see what it had got done.
 */

import { canRecover, exitsOfStep } from '../../check/flow.js';
import { namesBoundBy } from '../../model/bindings.js';
import type { Token } from '../../model/source.js';
import type { Step } from '../../model/step.js';
import { bodiesOf, stepsIn } from '../../model/walk.js';
import { fieldsOf, isBlock, kindOf, valuesAt } from '../../steps/lookup.js';
import type { Later } from '../flow/later.js';
import { usageOfKind, usageOfValues } from '../flow/usage.js';
import { call, type Doc } from '../printer/doc.js';
import { stringLiteral } from '../printer/literals.js';
import type { Block } from './block.js';

/** A `SoFar` in the generated code, and the bindings that it is told of. */
export interface PartialBindings {
  readonly code: string;
  readonly names: ReadonlyMap<string, Token>;
  /** The `as` of the block's last step. */
  readonly last: Token | undefined;
}

/** Declares the step's `SoFar`, if it needs one, and keeps it open while `write` writes the step. */
export function withPartialBindings(block: Block, step: Step, later: Later, write: (later: Later) => void): void {
  const { partialBindings, endless } = block.orchestrator;
  const names =
    isBlock(step) && canRecover(step) ? boundBeforeItsEnd(step).filter(({ value }) => later.usesName(value)) : [];
  if (names.length === 0) {
    write(later);
    return;
  }
  const code = block.module.names.claim('soFar');
  block.add(`const ${code} = new ${block.module.helper('SoFar')}($);`);
  partialBindings.set(step, {
    code,
    names: new Map(names.map((name) => [name.value, name])),
    last: lastStepOf(step)?.as,
  });
  for (const inner of endlessIn(step)) endless.add(inner);
  // A narrowing may not have held yet where the block was cut short. Names that are assigned later leave theirs behind.
  const narrowed = narrowedIn(step);
  const assigns = new Set(names.map(({ value }) => value).filter((name) => narrowed.has(name)));
  write(later.after({ reads: new Set(), assigns, waits: false }));
  partialBindings.delete(step);
}

/** Call it when `names` have just been declared in `block`. */
export function noteBound(block: Block, names: readonly Token[], isEarly = false): void {
  for (const [partial, name] of entriesFor(block, names)) {
    const code = block.scope.own.has(name.value) && block.codeOf(name.value);
    const method = isEarly || name === partial.last ? 'noteEarly' : 'note';
    if (code) block.add(`${partial.code}.${method}(${stringLiteral(name.value)}, () => ${code});`);
  }
}

/** Call it at the end of what the step's `finally` surrounds: its names are bound, whatever that goes on to do. */
export function noteBeforeFinally(block: Block, step: Step): void {
  if (block.isOpen) noteBound(block, isBlock(step) ? [] : namesBoundBy(step), true);
}

/** Call it at the start of each attempt, which must not be credited with what an earlier one bound. */
export function noteAttempt(block: Block, step: Step): void {
  for (const [partial, name] of entriesFor(block, namesBoundBy(step))) {
    block.add(`${partial.code}.drop(${stringLiteral(name.value)});`);
  }
}

/** The value of `name` after the step, where `whole` is its value if the step ran to its end. */
export function valueSoFar(partial: PartialBindings | undefined, name: string, whole: Doc): Doc {
  return partial?.names.has(name) ? call(`${partial.code}.read`, stringLiteral(name), whole) : whole;
}

function entriesFor({ orchestrator }: Block, names: readonly Token[]): [PartialBindings, Token][] {
  return [...orchestrator.partialBindings.values()].flatMap((partial) =>
    names.flatMap((name): [PartialBindings, Token][] =>
      partial.names.get(name.value) === name ? [[partial, name]] : [],
    ),
  );
}

/** Leaves out the `as` of a block's last step where that is bound only if the block finishes. */
function boundBeforeItsEnd(step: Step): Token[] {
  const last = lastStepOf(step);
  const isBoundAtTheEnd = !(last?.finally ?? step.timeout ?? step.deadline);
  return namesBoundBy(step).filter((name) => !(isBoundAtTheEnd && name === last?.as));
}

function lastStepOf(step: Step): Step | undefined {
  return kindOf(step).flow.is === 'sequence' ? bodiesOf(step).flat().at(-1) : undefined;
}

/** The names that the block tests or assigns. */
function narrowedIn(step: Step): Set<string> {
  const tests = [...stepsIn(bodiesOf(step))].flatMap((inner) => [
    inner.guard,
    ...fieldsOf(inner).flatMap((field) => (field.values?.narrows ? valuesAt(inner, field) : [])),
  ]);
  return new Set([...usageOfValues(...tests).reads, ...usageOfKind(step).assigns]);
}

/** The steps that keep a block from having an end, which is where its names get their types. */
function endlessIn(step: Step): Step[] {
  const closing = bodiesOf(step).flatMap((steps) => steps.find((inner) => !exitsOfStep(inner).end) ?? []);
  return closing.flatMap((inner) => (isBlock(inner) ? endlessIn(inner) : [inner]));
}
