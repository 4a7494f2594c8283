import type { Logger } from '../../client/worker.js';
import type { Json } from '../../data/json.js';
import type { Limits } from '../../data/limits.js';
import type { Child, ChildResult, Effects, Stop } from '../delegated/effects.js';
import type { Attempt, AttemptOutcome, ClientCall, Refusal } from '../delegated/protocol.js';
import { undelivered } from '../delegated/results.js';
import { failureOf, type Hub, type HubContext } from './hub.js';
import type { Tasks } from './tasks.js';
import { fromThrown, hubId, hubName, type Start } from './wire.js';

/** What a worker gives its orchestrations. */
export interface OrchestrationEnvironment {
  readonly hub: Pick<Hub, 'ids' | 'longestTimer'>;
  readonly limits: Limits;
  readonly logger: Logger;
  /** The protocol cannot cancel an activity, but a worker can abort the ones that it runs itself. */
  abandon(attempt: Attempt): void;
}

/** A task hub's timers, activities and sub-orchestrations. */
export class HubEffects implements Effects {
  readonly children = new Set<string>();
  /** Those that the code had when the run began, since nothing can be recorded in the middle of a turn. */
  patches: readonly string[] = [];
  private readonly claimed = new Set<string>();
  private readonly reached: (() => void)[] = [];

  constructor(
    private readonly id: string,
    private readonly context: HubContext,
    private readonly tasks: Tasks,
    private readonly environment: OrchestrationEnvironment,
  ) {}

  /** Sends the calls of the turns just taken, now that it is known which of them those turns also cancelled. */
  flush(): void {
    for (const send of this.reached.splice(0)) send();
  }

  now(): number {
    return this.context.now();
  }

  decidePatch(name: string): boolean {
    return this.patches.includes(name);
  }

  /** A hub delivers in the order of its history. */
  putsTimerFirst(): boolean {
    return false;
  }

  log(level: 'info' | 'warn', fields: object, message: string): void {
    if (!this.context.isReplaying()) this.environment.logger[level](fields, message);
  }

  /** Dapr's timers cannot be cancelled, so one that is stopped runs out and is ignored. */
  startTimer(key: string, until: number, fired: () => void): Stop {
    const { longestTimer } = this.environment.hub;
    let isWanted = true;
    const setNextPart = (due: number, longest: number): void => {
      if (!isWanted) return;
      this.tasks.at(Math.min(due, this.now() + longest), () => {
        if (this.now() < due) setNextPart(due, longest);
        else if (isWanted) fired();
      });
    };
    if (longestTimer === undefined) this.tasks.at(until, () => isWanted && fired());
    // How many parts a timer has must not change when its duration is edited, so history is given the due time first.
    else this.tasks.ask('wfc:record', { key, until }, (due) => setNextPart(due, longestTimer));
    return () => {
      isWanted = false;
    };
  }

  callActivity(attempt: Attempt, input: Json, done: (outcome: AttemptOutcome) => void): Stop {
    let isWanted = true;
    this.reached.push(() => {
      const body = { input, attempt: isWanted ? attempt : { ...attempt, abandoned: true } };
      this.tasks.call(hubName(attempt.activity), body, done, {
        isWanted: () => isWanted,
        giveUp: (reason) => done(undelivered(attempt, reason)),
      });
    });
    return () => {
      isWanted = false;
      if (!this.context.isReplaying()) this.environment.abandon(attempt);
    };
  }

  runChild({ workflow, id, input, inherited }: Child, replace: boolean, done: (result: ChildResult) => void): Stop {
    let isRunning = false;
    let isCancelled = false;
    const cancel = (): void => {
      isCancelled = true;
      if (!isRunning) return;
      this.tasks.ask('wfc:post', { id, post: { type: 'cancel', byParent: true } }, () => undefined, {
        isWanted: () => isRunning,
      });
    };
    const start = (): void => {
      const start: Start = { id, input, wfc: { parentId: this.id, startedBy: this.tasks.nextName(), inherited } };
      isRunning = true;
      this.children.add(id);
      this.claimed.add(id);
      this.tasks.on(this.context.child(hubName(workflow), start, hubId(id, this.environment.hub)), (task) => {
        isRunning = false;
        this.claimed.delete(id);
        if (task.isFailed) done(fromThrown(failureOf(task)));
        else done({ status: 'Completed', output: (task.getResult() as { output: Json }).output });
      });
      if (isCancelled) cancel();
    };
    // A hub would replace a finished instance with the child, and does not answer at all for a running one.
    if (replace) start();
    else
      this.tasks.ask('wfc:exists', { id }, (exists) =>
        exists || this.claimed.has(id) ? done({ status: 'Taken' }) : start(),
      );
    return cancel;
  }

  callClient(_key: string, call: ClientCall, done: (refusal: Refusal) => void): void {
    this.tasks.ask(`wfc:${call.type}`, call, done);
  }
}
