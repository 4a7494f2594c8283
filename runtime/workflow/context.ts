import { derivedRandom, derivedUuid } from '../core/derive.js';
import type { Steps } from '../core/fiber.js';
import type { Run } from '../core/run.js';
import { cancellation, type Fault, Jump } from '../core/signals.js';
import type { EventDeclaration } from '../data/declarations.js';
import type { Json } from '../data/json.js';
import type { ErrorRecord } from '../data/status.js';
import { formatTime } from '../data/time.js';
import { caught, faultOf, raisedAfter } from './catch.js';
import { currentSite, validated } from './editable.js';
import type { BuiltInError } from './errors.js';
import { type Handler, installHandlers } from './handlers.js';
import { beginJump } from './jump.js';
import { createState, type StateTypes } from './state.js';
import { fieldHolding, keysOf, placeholderFor, suffix } from './state-additions.js';
import { Step } from './step.js';

/** `workflow` in an expression. */
export interface WorkflowInfo {
  readonly id: string;
  readonly name: string;
  readonly version: number;
  readonly startedAt: string;
  readonly stepCount: number;
}

/**
 * The `$` of a generated orchestrator.
 *
 *     const receipt = yield* $.step('charge').call(charge, input);
 *     $.step('if');
 *     if (receipt.refused) throw $.step('fail').fail('Refused');
 */
export class Context<Input = unknown, Output = unknown> {
  constructor(private readonly run: Run) {}

  /** Enters a step, before its expressions are evaluated: their errors, `uuid()` and `random()` belong to it. */
  step(id: string): Step {
    const fiber = this.run.scheduler.current;
    if (fiber.stopping) throw cancellation;
    if (fiber.isIdleCleanUp) this.run.cleanUps++;
    fiber.isIdleCleanUp = false;
    fiber.requests?.enter(id);
    return this.pass(id);
  }

  /**
   * As `step`, for one that may be added under a running instance: a `log`, a `stage` or an `if`. It does
   * not notice a cancellation, so that a branch ends the same with it and without.
   */
  pass(id: string): Step {
    const { progress, scheduler } = this.run;
    this.at(id);
    scheduler.current.isOutsideStep = false;
    if (!scheduler.current.stopping) progress.mark(id, 'reached');
    if (scheduler.current.cleaningUp) this.run.cleanUpSteps = (this.run.cleanUpSteps ?? new Set()).add(id);
    return new Step(this.run, scheduler.current, id);
  }

  /** As `pass`, for a guard or `collect`, but the step does not count as reached. */
  at(id: string): void {
    const fiber = this.run.scheduler.current;
    if (fiber.stopping && this.didInFormat1(`${id}${fiber.path}:cancelled`)) throw cancellation;
    fiber.step = id;
    fiber.isOutsideStep = true;
  }

  /** For a native `catch (thrown)` around a step that only logs, whose condition may raise no error. */
  skip(thrown: unknown): void {
    const { journal, scheduler } = this.run;
    const { message } = this.run.errorOf(thrown);
    const { step, path } = scheduler.current;
    if (this.didInFormat1(`${step}${path}:raised`)) throw thrown;
    const failed = `(the condition of ${step} failed`;
    if (!journal.replaying) journal.log({ step, message: `${failed}: ${message})`, withoutData: `${failed})` });
  }

  /** For the modifiers beside a workflow's `steps`: `$.body.finally(…)`, around `$.body.saga(…)`. */
  get body(): Step {
    return new Step(this.run, this.run.scheduler.current, '');
  }

  /** The first thing in a native `catch (thrown)`. It throws on whatever a workflow's `catch` may not handle. */
  caught<Declared extends ErrorRecord = never>(thrown: unknown, names?: readonly string[]): BuiltInError | Declared {
    const error = caught(this.run, thrown, names);
    if (this.run.continuing && !this.run.scheduler.current.cleaningUp) {
      // An error in a `finally` has taken the place of `continueAsNew`, so this run goes on after all.
      this.run.continuing = false;
      this.run.handlers?.offerUnread();
    }
    return error as BuiltInError | Declared;
  }

  /** To be thrown, where a `catch` has no branch for the error. */
  rethrow(error: ErrorRecord): Fault {
    return faultOf(this.run, error);
  }

  /** Around a `fail` in a `catch`, with its error, or in an `onTimeout`, with its step: that is what `retry()` repeats. */
  after(handled: ErrorRecord | string, fault: Fault): Fault {
    return raisedAfter(this.run, handled, fault);
  }

  /** `throw yield* $.return()`, as the three that follow. Outside all closures and `try` blocks, a native one will do. */
  return(output?: Output): Steps<Jump> {
    return beginJump(this.run, new Jump('return', undefined, outputOf(this.run, output)));
  }

  continueAsNew(input?: Input): Steps<Jump> {
    const { run } = this;
    const site = currentSite(run);
    const next = validated(site, 'input', run.signature.input, input, `The input of ${run.signature.name}`);
    run.lineage.checkContinuing(site);
    run.continuing = true;
    return beginJump(run, new Jump('continueAsNew', undefined, next));
  }

  /** Leaves the nearest `forEach(…)` or `loop(…)` closure. A native loop takes a native `break`. */
  break(): Steps<Jump> {
    return beginJump(this.run, new Jump('break', this.run.scheduler.current.loop?.owner));
  }

  continue(): Steps<Jump> {
    return beginJump(this.run, new Jump('continue', this.run.scheduler.current.loop?.iteration));
  }

  /** See `Journal.isFormat1`. */
  get isFormat1(): boolean {
    return this.run.journal.isFormat1;
  }

  /** To be thrown where the compiler knows that no path leads, and TypeScript does not. */
  unreachable(): Error {
    return new Error('A value fits none of the cases that its type allows');
  }

  /** Declares `state`, before the first step. Assigning to a field checks the value and publishes it. */
  state<State extends object>(
    types: StateTypes<State>,
    initial: NoInfer<State>,
    tracked: readonly string[] = [],
    itemwise: readonly string[] = [],
  ): State {
    return createState(this.run, types, initial, tracked, itemwise);
  }

  /** After a `set` of a variable that another branch may read. */
  shared(): void {
    this.run.noteAssigned();
  }

  /** Comes before an expression that may put these fields of `state`, or parts of them, in a variable. */
  retain(...names: readonly string[]): void {
    for (const field of this.run.checksums.fields) field.isRetained ||= names.includes(field.name);
  }

  /** Stands for a field of `state` at the start of its own next value. See `state-additions.ts`. */
  previous<Value extends object | string>(value: Value): Value {
    return placeholderFor(value) as Value;
  }

  /** Around a text that begins with `$.previous(…)`. */
  appended(text: string): string {
    return suffix(text) as string;
  }

  /** For `includes` on a list in `state`. */
  indexed<List extends readonly unknown[]>(list: List): List {
    return (fieldHolding(this.run, list) ?? list) as List;
  }

  /** In place of `Object.keys`, for `length` and `includes` on an object in `state`. */
  keys(object: object): Pick<readonly string[], 'length' | 'includes'> {
    return keysOf(this.run, object);
  }

  /** After `state` and before the first step: `yield* $.handlers($.on(Credit, (event) => { … }))`. */
  handlers(...handlers: Handler[]): Steps {
    return installHandlers(this.run, handlers);
  }

  on<Payload>(event: EventDeclaration<string, Payload>, handle: (event: Payload) => void): Handler {
    return { name: event.name, handle };
  }

  // The rest is an expression's scope. Each works when taken off the context: `const { now, uuid } = $`.

  get workflow(): WorkflowInfo {
    const { run } = this;
    const info = {
      id: run.instanceId,
      name: run.signature.name,
      version: run.signature.version,
      startedAt: formatTime(run.startedAt),
      get stepCount() {
        return run.stepCount;
      },
    };
    run.copies.exclude(info);
    return info;
  }

  get now(): () => string {
    return () => formatTime(this.run.time);
  }

  get uuid(): () => string {
    return () => this.run.draws.next(derivedUuid);
  }

  get random(): () => number {
    return () => this.run.draws.next(derivedRandom);
  }

  get patched(): (name: string) => boolean {
    return (name) => this.run.patches.applies(name);
  }

  /** Whether a turn of format 1 did here what later ones do not. An edit may have added this place since. */
  private didInFormat1(key: string): boolean {
    return this.isFormat1 && this.run.values.decide(key, () => true);
  }
}

export function outputOf(run: Run, output: unknown): Json {
  const { name, output: type } = run.signature;
  return validated(currentSite(run), 'output', type, output, `The output of ${name}`);
}
