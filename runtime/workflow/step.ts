import type { InboxEvent } from '../core/event-queue.js';
import type { Fiber, Steps } from '../core/fiber.js';
import type { LogLine } from '../core/journal.js';
import type { StepSite } from '../core/operation.js';
import type { Run } from '../core/run.js';
import type { Fault } from '../core/signals.js';
import { Stall } from '../core/stall.js';
import type {
  ActivityDeclaration,
  ErrorDeclaration,
  EventDeclaration,
  Retry,
  Signature,
} from '../data/declarations.js';
import { durationToMillis } from '../data/duration.js';
import { isError } from '../data/realm.js';
import type { ErrorRecord } from '../data/status.js';
import { timeToMillis } from '../data/time.js';
import { type Branches, type BranchResults, parallel, race } from './branches.js';
import { type CallOptions, call } from './call.js';
import { faultOf } from './catch.js';
import { type ChildOptions, runChild } from './child.js';
import { type Outcome, withFinally } from './clean-up.js';
import { editable, evaluated, validated } from './editable.js';
import { type Concurrency, each, entries, forEach, loop, rounds } from './loops.js';
import { policyOf, retryBlock } from './retry.js';
import { type Compensation, compensated, saga } from './saga.js';
import { filterOf, type WhereHints } from './selector.js';
import { type SendOptions, send } from './send.js';
import { limited, type TimeBound, within } from './time-limit.js';
import { sleep } from './timer.js';
import { discard, wait } from './wait.js';
import { waitUntil } from './wait-until.js';

/** What a wait for a list of events gives. */
export type Arrival<Event> =
  Event extends EventDeclaration<infer Name, infer Payload> ? { name: Name; data: Payload } : never;

/** A function where evaluating the text might throw, since neither `log` nor `stage` may raise an error. */
type Text = string | (() => string);

/** A step that has been entered, and all that it can do. Those that wait are used with `yield*`. */
export class Step implements StepSite {
  readonly key: string;

  constructor(
    readonly run: Run,
    readonly fiber: Fiber,
    readonly id: string,
  ) {
    this.key = run.enter(fiber, id);
  }

  call<Input, Output, Seen = undefined>(
    activity: ActivityDeclaration<Input, Output>,
    input?: NoInfer<Input>,
    options?: CallOptions<NoInfer<Output>, Seen>,
  ): Steps<Output> {
    return call(this, activity, input, options);
  }

  /** The step `run`. */
  child<Input, Output, Seen = undefined>(
    workflow: Signature<Input, Output>,
    input?: NoInfer<Input>,
    options: ChildOptions<NoInfer<Output>, Seen> = {},
  ): Steps<Output> {
    return runChild(this, workflow, input, options);
  }

  /** The step `run` with `detach`, which gives the child's id. */
  detach<Input, Seen = undefined>(
    workflow: Signature<Input>,
    input?: NoInfer<Input>,
    options: ChildOptions<string, Seen> = {},
  ): Steps<string> {
    return runChild<string, Seen>(this, workflow, input, { ...options, detach: true });
  }

  send<Input, Payload>(
    workflow: Signature<Input>,
    event: EventDeclaration<string, Payload>,
    options: NoInfer<SendOptions<Input, Payload>>,
  ): Steps {
    return send(this, workflow, event, options);
  }

  *wait<Payload>(
    event: EventDeclaration<string, Payload>,
    where?: (event: Payload) => boolean,
    hints?: WhereHints<NoInfer<Payload>>,
  ): Steps<Payload> {
    return payloadOf(yield* wait(this, [event.name], filterOf(this.id, payloadOf<Payload>, where, hints)));
  }

  *waitAny<Event extends EventDeclaration>(
    events: readonly Event[],
    where?: (event: Arrival<Event>) => boolean,
    hints?: WhereHints<Arrival<Event>>,
  ): Steps<Arrival<Event>> {
    return arrivalOf(yield* wait(this, namesOf(events), filterOf(this.id, arrivalOf<Event>, where, hints)));
  }

  discard<Payload>(
    event: EventDeclaration<string, Payload>,
    where?: (event: Payload) => boolean,
    hints?: WhereHints<NoInfer<Payload>>,
  ): Steps {
    return discard(this, [event.name], filterOf(this.id, payloadOf<Payload>, where, hints));
  }

  discardAny<Event extends EventDeclaration>(
    events: readonly Event[],
    where?: (event: Arrival<Event>) => boolean,
    hints?: WhereHints<Arrival<Event>>,
  ): Steps {
    return discard(this, namesOf(events), filterOf(this.id, arrivalOf<Event>, where, hints));
  }

  waitUntil(condition: () => boolean): Steps {
    return waitUntil(this, condition);
  }

  sleep(duration: string): Steps {
    const length = editable(this, 'sleep', duration);
    return sleep(this, { after: () => durationToMillis(length) });
  }

  sleepUntil(time: string): Steps {
    return sleep(this, { at: () => timeToMillis(time) });
  }

  /** For a native loop, one item at a time: `for (const city of $.step('forEach').each(cities))`. */
  each<List extends readonly unknown[]>(items: List): Generator<List[number], void> {
    return each(this, items);
  }

  /** As `each`, with the index. */
  entries<List extends readonly unknown[]>(items: List): Generator<[List[number], number], void> {
    return entries(this, items);
  }

  /** For a native `while`, which never runs out: `for (const _ of $.step('while').rounds()) { if (!open) break; … }`. */
  rounds(): Generator<number, void> {
    return rounds(this);
  }

  /** A `forEach` that is concurrent, or that a jump leaves from inside a closure. `body` gives what is collected. */
  forEach<List extends readonly unknown[], Value>(
    items: List,
    concurrency: Concurrency,
    body: (item: List[number], index: number) => Steps<Value>,
  ): Steps<Value[]> {
    return forEach(this, items, concurrency, body);
  }

  /** A `while` that a jump leaves from inside a closure. It repeats `body` until that throws `$.break()`. */
  loop(body: () => Steps<unknown>): Steps {
    return loop(this, body);
  }

  /** `parallel({ *car() { … }, *hotel() { … } })` gives what each branch returned, by name. */
  parallel<All extends Branches>(branches: All): Steps<BranchResults<All>> {
    return parallel(this, branches);
  }

  race<All extends Branches>(branches: All): Steps<keyof All & string> {
    return race(this, branches);
  }

  saga<T>(body: () => Steps<T>, options?: { readonly stopOnUndoFailure: boolean }): Steps<T> {
    return saga(this.run, { stopOnFailure: options?.stopOnUndoFailure, isBody: this.id === '' }, body);
  }

  /** A `timeout` or `deadline` with `onTimeout`, which runs where this gives `undefined`. */
  within<T>(bound: TimeBound, body: () => Steps<T>): Steps<{ value: T } | undefined> {
    return within(this, bound, body);
  }

  /** A `timeout` or `deadline` with no `onTimeout`. */
  limit<T>(bound: TimeBound, body: () => Steps<T>): Steps<T> {
    return limited(this, bound, body);
  }

  /** `retry` on any step but `call` and `run`, which take it as an option. */
  retry<T>(policy: Retry, body: () => Steps<T>): Steps<T> {
    return retryBlock(this, policyOf(this, policy), body);
  }

  /** `compensate` on any step but `call` and `run`. It stands outside `retry`, so that one undo is armed. */
  compensate<T, Seen = undefined>(body: () => Steps<T>, compensation: Compensation<NoInfer<T>, Seen>): Steps<T> {
    return compensated(this, compensation, body);
  }

  finally<T>(body: () => Steps<T>, cleanUp: (outcome: Outcome) => Steps<unknown>): Steps<T> {
    return withFinally(this, body, cleanUp);
  }

  /** To be thrown: `Failed`, a declared error, or a caught error again. */
  fail<Data>(reason: string | ErrorRecord, error?: ErrorDeclaration<string, Data>, data?: NoInfer<Data>): Fault {
    const { run, id } = this;
    const message = editable(this, 'message', reason) ?? '';
    if (typeof message !== 'string') return faultOf(run, message);
    const name = error?.name ?? 'Failed';
    const given = evaluated(run, data);
    return run.raise(id, { name, message, data: validated(this, 'data', error?.data, given, `The data of ${name}`) });
  }

  log(text: Text): void {
    const { journal, hasPatches } = this.run;
    if (this.fiber.stopping) return;
    if (!journal.replaying) journal.log(this.render(text));
    // The text may have asked for a patch, and history holds the answer.
    else if (hasPatches) this.render(text);
  }

  /** Gives the step back, so that what it does can follow. */
  stage(text: Text): this {
    const { run } = this;
    if (this.fiber.stopping) return this;
    const stage = run.draws.apart('stage', () => this.render(text).message);
    if (stage !== run.stage) run.journal.noteStage(stage);
    run.stage = stage;
    return this;
  }

  private render(text: Text): LogLine {
    const step = this.id;
    try {
      return { step, message: typeof text === 'string' ? text : text() };
    } catch (thrown) {
      if (thrown instanceof Stall) throw thrown;
      const failed = `(the text of ${step} could not be made`;
      return { step, message: `${failed}: ${isError(thrown) ? thrown.message : thrown})`, withoutData: `${failed})` };
    }
  }
}

export function namesOf(events: readonly EventDeclaration[]): string[] {
  return events.map((event) => event.name);
}

export function payloadOf<Payload>({ data }: InboxEvent): Payload {
  return data as Payload;
}

export function arrivalOf<Event>({ name, data }: InboxEvent): Arrival<Event> {
  return { name, data } as Arrival<Event>;
}
