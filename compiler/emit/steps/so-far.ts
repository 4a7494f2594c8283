/**
 * A block hands its names on at its end. One that a `catch` or an `onTimeout` may cut short also notes each as it is
 * bound, since the steps after it must see what it had got done.
 */
import { canRecover, exitsOfStep } from '../../check/flow.js';
import { namesBoundBy } from '../../model/bindings.js';
import type { Token } from '../../model/source.js';
import type { Step } from '../../model/step.js';
import { bodiesOf, stepsIn } from '../../model/walk.js';
import type { Later } from '../flow/later.js';
import { usageOfKind, usageOfValues } from '../flow/usage.js';
import { call, type Doc } from '../printer/doc.js';
import { stringLiteral } from '../printer/literals.js';
import type { Block } from './block.js';

/** A `SoFar` in the generated code, and the bindings that it is told of. */
export interface Ledger {
  readonly code: string;
  readonly names: ReadonlyMap<string, Token>;
  /** The `as` of the block's last step. */
  readonly last: Token | undefined;
}

/** Declares the step's ledger, if it needs one, and keeps it open while `write` writes the step. */
export function withLedger(block: Block, step: Step, later: Later, write: (later: Later) => void): void {
  const { ledgers, endless } = block.orchestrator;
  const names =
    isBlock(step) && canRecover(step) ? boundBeforeItsEnd(step).filter(({ value }) => later.usesName(value)) : [];
  if (names.length === 0) {
    write(later);
    return;
  }
  const code = block.module.names.claim('soFar');
  block.add(`const ${code} = new ${block.module.helper('SoFar')}($);`);
  ledgers.set(step, { code, names: new Map(names.map((name) => [name.value, name])), last: lastStepOf(step)?.as });
  for (const inner of endlessIn(step)) endless.add(inner);
  // A narrowing may not have held yet where the block was cut short. Names that are assigned later leave theirs behind.
  const narrowed = narrowedIn(step);
  const assigns = new Set(names.map(({ value }) => value).filter((name) => narrowed.has(name)));
  write(later.after({ reads: new Set(), assigns, waits: false }));
  ledgers.delete(step);
}

/** Call it when `names` have just been declared in `block`. */
export function noteBound(block: Block, names: readonly Token[], isEarly = false): void {
  for (const [ledger, name] of entriesFor(block, names)) {
    const code = block.scope.own.has(name.value) && block.codeOf(name.value);
    const method = isEarly || name === ledger.last ? 'noteEarly' : 'note';
    if (code) block.add(`${ledger.code}.${method}(${stringLiteral(name.value)}, () => ${code});`);
  }
}

/** Call it at the end of what the step's `finally` surrounds: its names are bound, whatever that goes on to do. */
export function noteBeforeFinally(block: Block, step: Step): void {
  if (block.isOpen) noteBound(block, isBlock(step) ? [] : namesBoundBy(step), true);
}

/** Call it at the start of each attempt, which must not be credited with what an earlier one bound. */
export function noteAttempt(block: Block, step: Step): void {
  for (const [ledger, name] of entriesFor(block, namesBoundBy(step))) {
    block.add(`${ledger.code}.drop(${stringLiteral(name.value)});`);
  }
}

/** The value of `name` after the step, where `whole` is its value if the step ran to its end. */
export function valueSoFar(ledger: Ledger | undefined, name: string, whole: Doc): Doc {
  return ledger?.names.has(name) ? call(`${ledger.code}.read`, stringLiteral(name), whole) : whole;
}

export function isBlock({ kind }: Step): boolean {
  return kind === 'do' || kind === 'saga' || kind === 'parallel';
}

function entriesFor({ orchestrator }: Block, names: readonly Token[]): [Ledger, Token][] {
  return [...orchestrator.ledgers.values()].flatMap((ledger) =>
    names.flatMap((name): [Ledger, Token][] => (ledger.names.get(name.value) === name ? [[ledger, name]] : [])),
  );
}

/** Leaves out the `as` of a block's last step where that is bound only if the block finishes. */
function boundBeforeItsEnd(step: Step): Token[] {
  const last = lastStepOf(step);
  const isBoundAtTheEnd = !(last?.finally ?? step.timeout ?? step.deadline);
  return namesBoundBy(step).filter((name) => !(isBoundAtTheEnd && name === last?.as));
}

function lastStepOf(step: Step): Step | undefined {
  return step.kind === 'do' || step.kind === 'saga' ? step.body.at(-1) : undefined;
}

/** The names that the block tests or assigns. */
function narrowedIn(step: Step): Set<string> {
  const tests = [...stepsIn(bodiesOf(step))].flatMap((inner) => [
    inner.guard,
    'condition' in inner ? inner.condition : undefined,
    inner.kind === 'switch' ? inner.value : undefined,
  ]);
  return new Set([...usageOfValues(...tests).reads, ...usageOfKind(step).assigns]);
}

/** The steps that keep a block from having an end, which is where its names get their types. */
function endlessIn(step: Step): Step[] {
  const closing = bodiesOf(step).flatMap((steps) => steps.find((inner) => !exitsOfStep(inner).end) ?? []);
  return closing.flatMap((inner) => (isBlock(inner) ? endlessIn(inner) : [inner]));
}
