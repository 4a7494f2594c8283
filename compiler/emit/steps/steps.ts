import { namesBoundBy } from '../../model/bindings.js';
import { isRemark, noticesCancellation } from '../../model/remarks.js';
import type { Step } from '../../model/step.js';
import type { Value } from '../../model/value.js';
import { isBlock, kindOf } from '../../steps/lookup.js';
import { isEventful, mayThrow } from '../expressions/traits.js';
import { conditionCode } from '../expressions/value-code.js';
import type { Later } from '../flow/later.js';
import { constant } from '../flow/scope.js';
import {
  combine,
  reachable,
  usageOfKind,
  usageOfStep,
  usageOfSteps,
  usageOfValues,
  valuesOfRetry,
  waiting,
} from '../flow/usage.js';
import { block as braces, call, parenthesized } from '../printer/doc.js';
import { comment, stringLiteral } from '../printer/literals.js';
import type { Block } from './block.js';
import { withBoundary } from './boundary.js';
import { withCompensation } from './compensation.js';
import { Hoisting } from './hoisting.js';
import { type Layer, Site, safeText } from './layer.js';
import { bind } from './outputs.js';
import { noteAttempt, noteBound, withPartialBindings } from './so-far.js';
import { StepWriter } from './step-writer.js';
import { withRetry } from './wrappers.js';

export function writeSteps(block: Block, written: readonly Step[], later: Later): void {
  const steps = reachable(written);
  const laterThan = later.afterEach(steps.map(usageOfStep));
  for (const [index, step] of steps.entries()) {
    if (!block.isOpen) return;
    if (index > 0) block.add('');
    for (const row of comment(step.description)) block.add(row);
    if (isRemark(step)) writeRemark(block, step, laterThan(index));
    else writeStep(block, step, laterThan(index));
  }
}

/** Writes steps whose names end with them. */
export function writeScoped(block: Block, steps: readonly Step[], later: Later): Block {
  writeSteps(block, steps, later.beyondScope());
  return block;
}

export function layerOf(steps: readonly Step[]): Layer {
  return { usage: usageOfSteps(steps), write: (block, later) => writeSteps(block, steps, later) };
}

/** For a guard or a `collect`: says which step it belongs to, if that can matter. */
export function evaluateAt(block: Block, step: Step, value: Value): void {
  if (isEventful(value, block.orchestrator.traits)) block.add(`$.at(${stringLiteral(step.id)});`);
}

/** A native `try`, unlike a closure, keeps what the condition narrows. */
function writeRemark(block: Block, step: Step, later: Later): void {
  const condition = step.kind === 'if' ? step.condition : step.guard;
  if (!condition || !mayThrow(condition, block.orchestrator.traits)) {
    writeStep(block, step, later);
    return;
  }
  const attempt = block.nest();
  writeStep(attempt, step, later);
  block.add('try ', braces(attempt.statements), ' catch (thrown) ', braces(['$.skip(thrown);']));
}

function writeStep(block: Block, step: Step, later: Later): void {
  if (step.guard || block.orchestrator.endless.has(step)) {
    const guard: Value = step.guard ?? { kind: 'literal', value: true, span: step.span };
    evaluateAt(block, step, guard);
    const condition = conditionCode(guard, block);
    const { yes, no } = block.test(guard);
    const inner = block.nest(yes);
    writeUnguarded(inner, step, later);
    const hoisting = new Hoisting(block, inner, later, true);
    block.add('if ', parenthesized(condition), ' ', braces(inner.statements));
    block.continueFrom(inner.exitFacts(), no);
    hoisting.finish();
  } else {
    writeUnguarded(block, step, later);
  }
  if (!block.isOpen) return;
  // The step can be passed only without binding these.
  for (const { value: name } of namesBoundBy(step)) {
    if (!block.scope.own.has(name) && later.usesName(name)) bind(block, constant(name), later, 'undefined');
  }
  // A block's names were noted inside it, but may be new variables here, which a `set` may change.
  const declared = namesBoundBy(step).filter(({ value }) => !isBlock(step) || later.assignsName(value));
  noteBound(block, declared);
}

function writeUnguarded(block: Block, step: Step, later: Later): void {
  const site = new Site(step.id, noticesCancellation(step) ? 'step' : 'pass');
  if (step.stage) block.add(call(site.method(block, 'stage'), safeText(block, step.stage, 'the stage')), ';');
  withPartialBindings(block, step, later, (afterwards) => withBoundaryAndUndo(step, site).write(block, afterwards));
}

function withBoundaryAndUndo(step: Step, site: Site): Layer {
  const kind: Layer = { usage: usageOfKind(step), write: (block, later) => writeKind(block, step, site, later) };
  if (kindOf(step).emit.takesOptions) {
    const options = [usageOfValues(...valuesOfRetry(step.retry)), usageOfSteps(step.compensate?.steps)];
    return withBoundary({ ...kind, usage: combine(kind.usage, ...options, step.retry && waiting) }, step, site);
  }
  return withBoundary(withCompensation(withRetry(kind, step.retry, site), step, site), step, site);
}

function writeKind(block: Block, step: Step, site: Site, later: Later): void {
  if (step.retry) noteAttempt(block, step);
  kindOf(step).emit.write(step, new StepWriter(block, step, site, later));
}
