import { derivedRandom, derivedUuid } from '../core/derive.js';
import type { Run } from '../core/run.js';
import { cancellation, type Fault, Jump } from '../core/signals.js';
import { toPayload } from '../data/data-type.js';
import type { EventDeclaration } from '../data/declarations.js';
import type { Json } from '../data/json.js';
import type { ErrorRecord } from '../data/status.js';
import { formatTime } from '../data/time.js';
import { caught, faultOf } from './catch.js';
import type { BuiltInError } from './errors.js';
import { type Handler, installHandlers } from './handlers.js';
import { createState, type StateTypes } from './state.js';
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
  private draws: Map<string, number> | undefined;
  private handleUnread: (() => void) | undefined;

  constructor(private readonly run: Run) {}

  /** Enters a step, before its expressions are evaluated: their errors, `uuid()` and `random()` belong to it. */
  step(id: string): Step {
    const step = this.at(id);
    this.run.progress.mark(id, 'reached');
    return step;
  }

  /** As `step`, for a guard or `collect`, but the step does not count as reached. */
  at(id: string): Step {
    const fiber = this.run.scheduler.current;
    if (fiber.stopping) throw cancellation;
    fiber.step = id;
    return new Step(this.run, fiber, id);
  }

  /** For the modifiers beside a workflow's `steps`: `$.body.finally(…)`, around `$.body.saga(…)`. */
  get body(): Step {
    return new Step(this.run, this.run.scheduler.current, '');
  }

  /** The first thing in a native `catch (thrown)`. It throws on whatever a workflow's `catch` may not handle. */
  caught<Declared extends ErrorRecord = never>(thrown: unknown): BuiltInError | Declared {
    const error = caught(this.run, thrown);
    if (this.run.continuing && !this.run.scheduler.current.cleaningUp) {
      // An error in a `finally` has taken the place of `continueAsNew`, so this run goes on after all.
      this.run.continuing = false;
      this.handleUnread?.();
    }
    return error as BuiltInError | Declared;
  }

  /** To be thrown, where a `catch` has no branch for the error. */
  rethrow(error: ErrorRecord): Fault {
    return faultOf(this.run, error);
  }

  /** To be thrown, as are the three that follow. Outside all closures and `try` blocks, a native `return` will do. */
  return(output?: Output): Jump {
    return new Jump('return', undefined, outputOf(this.run, output));
  }

  continueAsNew(input?: Input): Jump {
    const { signature, limits } = this.run;
    const next = toPayload(signature.input, input, `The input of ${signature.name}`, limits);
    this.run.continuing = true;
    return new Jump('continueAsNew', undefined, next);
  }

  /** Leaves the nearest `forEach(…)` or `loop(…)` closure. A native loop takes a native `break`. */
  break(): Jump {
    return new Jump('break', this.run.scheduler.current.loop?.owner);
  }

  continue(): Jump {
    return new Jump('continue', this.run.scheduler.current.loop?.iteration);
  }

  /** To be thrown where the compiler knows that no path leads, and TypeScript does not. */
  unreachable(): Error {
    return new Error('A value fits none of the cases that its type allows');
  }

  /** Declares `state`, before the first step. Assigning to a field checks the value and publishes it. */
  state<State extends object>(types: StateTypes<State>, initial: NoInfer<State>): State {
    return createState(this.run, types, initial);
  }

  /** Declares the handlers, after `state` and before the first step: `$.handlers($.on(Credit, (event) => { … }))`. */
  handlers(...handlers: Handler[]): void {
    this.handleUnread = installHandlers(this.run, handlers);
    this.handleUnread();
  }

  on<Payload>(event: EventDeclaration<string, Payload>, handle: (event: Payload) => void): Handler {
    return { name: event.name, handle };
  }

  // The rest is an expression's scope. Each works when taken off the context: `const { now, uuid } = $`.

  get workflow(): WorkflowInfo {
    const { run } = this;
    return {
      id: run.instanceId,
      name: run.signature.name,
      version: run.signature.version,
      startedAt: formatTime(run.startedAt),
      get stepCount() {
        return run.stepCount;
      },
    };
  }

  get now(): () => string {
    return () => formatTime(this.run.journal.now);
  }

  get uuid(): () => string {
    return () => this.draw(derivedUuid);
  }

  get random(): () => number {
    return () => this.draw(derivedRandom);
  }

  get patched(): (name: string) => boolean {
    return (name) => this.run.patches.applies(name);
  }

  private draw<T>(derive: (runId: string, key: string, draw: number) => T): T {
    const { step, path } = this.run.scheduler.current;
    const key = step + path;
    this.draws ??= new Map();
    const drawn = this.draws.get(key) ?? 0;
    this.draws.set(key, drawn + 1);
    return derive(this.run.runId, key, drawn);
  }
}

export function outputOf({ signature, limits }: Run, output: unknown): Json {
  return toPayload(signature.output, output, `The output of ${signature.name}`, limits);
}
