import { AsyncResource } from 'node:async_hooks';
import type { ActivityContext, Logger } from '../client/worker.js';
import { idempotencyKey } from '../core/derive.js';
import type { ActivityCall } from './call-activity.js';
import { withFields } from './logger.js';

/** Makes the key, the signal and the logger on first use, as each costs more than a trivial activity does. */
export class CallContext implements ActivityContext {
  /** Own properties, so that `{ ...context }` keeps them; shared, so that all contexts have one shape. */
  static readonly #getters = Object.entries({
    idempotencyKey(this: CallContext): string {
      return idempotencyKey(this.#call.runId, this.#call.scheduled.key);
    },
    signal(this: CallContext): AbortSignal {
      this.#controller ??= new AbortController();
      this.#scope ??= new AsyncResource('wfc.signal');
      if (this.#reason) this.#controller.abort(this.#reason);
      return this.#controller.signal;
    },
    log(this: CallContext): Logger {
      return withFields(this.#logger, { instanceId: this.instanceId, step: this.step, attempt: this.attempt });
    },
  }).map(([name, get]) => [name, { get, enumerable: true }] as const);

  readonly instanceId: string;
  readonly step: string;
  readonly attempt: number;
  declare readonly idempotencyKey: string;
  declare readonly signal: AbortSignal;
  declare readonly log: Logger;
  readonly #call: ActivityCall;
  readonly #logger: Logger;
  #controller: AbortController | undefined;
  /** The signal's listeners are the activity's code, and run in its async context. */
  #scope: AsyncResource | undefined;
  #reason: Error | undefined;

  constructor(call: ActivityCall, logger: Logger) {
    this.instanceId = call.instanceId;
    this.step = call.scheduled.step;
    this.attempt = call.scheduled.attempt;
    this.#call = call;
    this.#logger = logger;
    for (const [name, descriptor] of CallContext.#getters) Object.defineProperty(this, name, descriptor);
  }

  /** Static, so that it is no part of what an activity is given. */
  static abort(context: CallContext, reason: Error): void {
    context.#reason ??= reason;
    context.#scope?.runInAsyncScope(() => context.#controller?.abort(context.#reason));
  }
}
