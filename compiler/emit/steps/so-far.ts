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
}

/** Declares the step's ledger, if it needs one, and keeps it open while `write` writes the step. */
export function withLedger(block: Block, step: Step, later: Later, write: (later: Later) => void): void {
  const { ledgers, endless } = block.orchestrator;
  const names = isBlock(step) && canRecover(step) ? boundEarly(step).filter(({ value }) => later.usesName(value)) : [];
  if (names.length === 0) {
    write(later);
    return;
  }
  const code = block.module.names.claim('soFar');
  block.add(`const ${code} = new ${block.module.helper('SoFar')}();`);
  ledgers.set(step, { code, names: new Map(names.map((name) => [name.value, name])) });
  for (const inner of endlessIn(step)) endless.add(inner);
  // A narrowing may not have held yet where the block was cut short. Names that are assigned later leave theirs behind.
  const narrowed = narrowedIn(step);
  const assigns = new Set(names.map(({ value }) => value).filter((name) => narrowed.has(name)));
  write(later.after({ reads: new Set(), assigns, waits: false }));
  ledgers.delete(step);
}

/** Call it when `names` have just been declared in `block`. */
export function noteBound(block: Block, names: readonly Token[]): void {
  for (const [ledger, name] of entriesFor(block, names)) {
    const code = block.scope.own.has(name) && block.codeOf(name);
    if (code) block.add(`${ledger}.note(${stringLiteral(name)}, () => ${code});`);
  }
}

/** Call it at the start of each attempt, which must not be credited with what an earlier one bound. */
export function noteAttempt(block: Block, step: Step): void {
  for (const [ledger, name] of entriesFor(block, namesBoundBy(step))) {
    block.add(`${ledger}.drop(${stringLiteral(name)});`);
  }
}

/** The value of `name` after the step, where `whole` is its value if the step ran to its end. */
export function valueSoFar(ledger: Ledger | undefined, name: string, whole: Doc): Doc {
  return ledger?.names.has(name) ? call(`${ledger.code}.read`, stringLiteral(name), whole) : whole;
}

export function isBlock({ kind }: Step): boolean {
  return kind === 'do' || kind === 'saga' || kind === 'parallel';
}

function entriesFor({ orchestrator }: Block, names: readonly Token[]): [ledger: string, name: string][] {
  return [...orchestrator.ledgers.values()].flatMap((ledger) =>
    names.flatMap((name): [string, string][] =>
      ledger.names.get(name.value) === name ? [[ledger.code, name.value]] : [],
    ),
  );
}

/** Leaves out the `as` of a block's last step, which is bound only if the block finishes. */
function boundEarly(step: Step): Token[] {
  const last = step.kind === 'do' || step.kind === 'saga' ? step.body.at(-1) : undefined;
  return namesBoundBy(step).filter((name) => name !== last?.as);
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
