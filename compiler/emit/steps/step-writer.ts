import type { ActivityDeclaration, Workflow } from '../../model/project.js';
import type { Token } from '../../model/source.js';
import type { Step, StepOf } from '../../model/step.js';
import type { Type } from '../../model/type.js';
import type { Entry, Value } from '../../model/value.js';
import { kindOf } from '../../steps/lookup.js';
import { mayThrow } from '../expressions/traits.js';
import { conditionCode, expectEnumIn, slotCode, valueCode } from '../expressions/value-code.js';
import type { Later } from '../flow/later.js';
import type { Variable } from '../flow/scope.js';
import { combine, type Usage, usageOfKind, waiting } from '../flow/usage.js';
import type { Role } from '../origin.js';
import type { Doc } from '../printer/doc.js';
import type { Export } from '../printer/module.js';
import type { Declared, Unit } from '../unit.js';
import type { Block } from './block.js';
import { writeParallel, writeRace } from './branches.js';
import { arrowFor, assume } from './closure.js';
import { undoCode } from './compensation.js';
import { deferred, editablePayload, editableRetry, editableText } from './editable.js';
import { type Site, safeText } from './layer.js';
import { writeForEach, writeWhile } from './loops.js';
import { receive, resultOf } from './outputs.js';
import { layerOf, writeScoped, writeSteps } from './steps.js';
import { writeLet, writeSet } from './variables.js';
import { whereHints } from './where-hints.js';
import { withSaga } from './wrappers.js';

/**
 * What the emitter lends to the definition of one step. A `subject` names a value in type errors: "the input of pay".
 * Making code may add statements to the block, so ask for the pieces in the order in which they are evaluated.
 */
export class StepWriter {
  readonly unit: Unit;
  readonly workflow: Workflow;

  constructor(
    readonly block: Block,
    private readonly step: Step,
    private readonly site: Site,
    private readonly later: Later,
  ) {
    ({ unit: this.unit, workflow: this.workflow } = block.orchestrator);
  }

  /** Code that enters the step and names a method of the runtime's `Step`. */
  method(name: string): string {
    return this.site.method(this.block, name);
  }

  /** Code that enters the step, as the first argument of a `helper`. */
  entered(): string {
    return this.site.code(this.block);
  }

  /** A function from an entry point of `wfc/internal` that only some workflows load. */
  helper(entry: string, name: string): string {
    return this.use({ from: `wfc/internal/${entry}`, name });
  }

  /** For a step that native code carries out. */
  enter(): void {
    this.site.enter(this.block);
  }

  /** Runs `code` with `yield*`, and binds the step's `as` to what it gives. */
  perform(code: Doc, result?: Type): void {
    receive(this.block, ['yield* ', code], resultOf(this.step, result), this.later, this.usage());
  }

  use(symbol: Export): string {
    return this.block.module.use(symbol);
  }

  /** Lists it among those that a worker needs for this workflow. */
  activity(name: Token): Declared<ActivityDeclaration> {
    const activity = this.unit.activity(name.value);
    this.block.orchestrator.activities.add(activity.symbol);
    return activity;
  }

  /** An argument, which must fit its parameter. */
  value(value: Value, subject: string, type?: Type): Doc {
    return slotCode(value, this.block, subject, type);
  }

  /** An argument that `compare.editable` lists, whose errors the runtime must record. */
  editable(value: Value, subject: string, typeCode: () => Doc): Doc {
    return deferred(this.block, value, typeCode, (inner) => slotCode(value, inner, subject));
  }

  editableText(value: Value, subject: string): Doc {
    return editableText(this.block, value, subject);
  }

  editableValue(value: Value, subject: string, type: Type | undefined): Doc {
    return editablePayload(this.block, value, subject, type);
  }

  /** A text that must raise no error. */
  safeText(text: Value, subject: string): Doc {
    return safeText(this.block, text, subject);
  }

  /** A value for native code, where no parameter gives it a type. */
  expression(value: Value, role: Role): Doc {
    return valueCode(value, this.block, { role });
  }

  condition(condition: Value): Doc {
    return conditionCode(condition, this.block);
  }

  /** A function that the runtime may call at any time during the step. */
  predicate(condition: Value, ...parameters: readonly Variable[]): Doc {
    const options = { meanwhile: this.usage(), parameters };
    return arrowFor(this.block, condition, options, (inner) => conditionCode(condition, inner));
  }

  /** The arguments that stand for a `where`. */
  filter(where: Value, event: Variable): Doc[] {
    const predicate = this.predicate(where, event);
    const hints = whereHints(this.block, where, event, this.usage());
    return hints ? [predicate, hints] : [predicate];
  }

  /** Call it after the runtime has found that the condition holds. */
  assume(condition: Value): void {
    assume(this.block, this.block.test(condition).yes, this.later, () => this.condition(condition));
  }

  expectEnum(value: Value): void {
    expectEnumIn(value, this.block);
  }

  mayThrow(value: Value): boolean {
    return mayThrow(value, this.block.orchestrator.traits);
  }

  retryOption(): Doc | undefined {
    return this.step.retry && editableRetry(this.block, this.step.retry);
  }

  compensateOption(result: Type | undefined): Doc | undefined {
    const { block, step } = this;
    return step.compensate && undoCode(block, step, step.compensate, resultOf(step, result), this.usage());
  }

  /** Writes into `inner` steps whose names end with them. */
  scoped(inner: Block, steps: readonly Step[]): Block {
    return writeScoped(inner, steps, this.later);
  }

  sequence(steps: readonly Step[]): void {
    this.site.enterOnce(this.block);
    writeSteps(this.block, steps, this.later);
  }

  saga(steps: readonly Step[], stopOnUndoFailure: boolean): void {
    withSaga(layerOf(steps), stopOnUndoFailure, this.site).write(this.block, this.later);
  }

  forEach(step: StepOf<'forEach'>): void {
    writeForEach(this.block, step, this.site, this.later);
  }

  while(step: StepOf<'while'>): void {
    writeWhile(this.block, step, this.site, this.later);
  }

  parallel(step: StepOf<'parallel'>): void {
    writeParallel(this.block, step, this.site, this.later);
  }

  race(step: StepOf<'race'>): void {
    writeRace(this.block, step, this.site, this.later);
  }

  declare(entries: readonly Entry[]): void {
    writeLet(this.block, entries, this.site, this.later);
  }

  assign(entries: readonly Entry[]): void {
    writeSet(this.block, entries, this.site);
  }

  /** An operation that retries by itself waits between its attempts. */
  private usage(): Usage {
    const { step } = this;
    return combine(usageOfKind(step), kindOf(step).emit.takesOptions && step.retry && waiting);
  }
}
