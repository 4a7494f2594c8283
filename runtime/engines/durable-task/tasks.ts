import { mostDeliveries } from '../delegated/protocol.js';
import { failureOf, type HubContext, type HubTask } from './hub.js';
import type { Reply, Request, Services } from './wire.js';

interface CallOptions {
  /** Once this is false, the call is not asked for again. */
  isWanted?(): boolean;
  /** Without it, a call that fails is repeated for ever. */
  giveUp?(reason: string): void;
}

const longestPause = 60_000;

/**
 * An orchestration's open tasks, each with what to do when it ends. Only one flat `whenAny` over leaf tasks is ever
 * yielded, and results are read from the tasks: the SDKs mishandle the other ways.
 */
export class Tasks {
  /** The activities that have not answered. */
  openCalls = 0;
  private readonly open = new Map<HubTask, () => void>();
  private tickets = 0;
  private names = 0;

  /** `run` tells this run from the others that have had the id. */
  constructor(
    private readonly context: HubContext,
    private readonly run: string,
  ) {}

  /** Waits for one task. The SDKs resume after each event, so tasks end in the order of history. */
  async *next(): AsyncGenerator<HubTask, void, HubTask> {
    const task = yield this.context.any([...this.open.keys()]);
    const ended = this.open.get(task);
    this.open.delete(task);
    ended?.();
  }

  /** One that no other run with this id gives. */
  nextName(): string {
    return `${this.run}/${this.names++}`;
  }

  on(task: HubTask, ended: (task: HubTask) => void): void {
    this.open.set(task, () => ended(task));
  }

  at(time: number, fired: () => void): void {
    this.on(this.context.timer(new Date(time)), fired);
  }

  ask<Name extends keyof Services>(
    name: Name,
    body: Parameters<Services[Name]>[0],
    done: (value: ReturnType<Services[Name]>) => void,
    options?: CallOptions,
  ): void {
    this.call(name, body, done, options);
  }

  /** Calls an activity until it gives a value. */
  call<Value>(name: string, body: object, done: (value: Value) => void, options: CallOptions = {}): void {
    let request: Request<object> = { ticket: `${this.run}:${this.tickets++}`, body };
    const { isWanted = (): boolean => true, giveUp } = options;
    let failures = 0;

    const ended = (task: HubTask): void => {
      this.openCalls--;
      const reply = task.isFailed ? undefined : (task.getResult() as Reply<Value> | undefined);
      if (reply?.ticket === request.ticket && reply.body) request = { ...request, body: reply.body };
      // Tasks are matched by number, so a late reply to a replaced instance can land here.
      if (reply?.ticket === request.ticket && reply.value !== undefined) done(reply.value);
      else if (task.isFailed && ++failures >= mostDeliveries && giveUp) giveUp(failureOf(task));
      else if (isWanted()) this.at(this.context.now() + Math.min(500 * 2 ** failures, longestPause), again);
    };
    const send = (): void => {
      this.openCalls++;
      this.on(this.context.activity(name, request), ended);
    };
    const again = (): void => {
      if (isWanted()) send();
    };
    send();
  }
}
