import type { Contract } from '../data/declarations.js';
import { checkInstanceId } from '../data/instance-id.js';
import type { Action, Engine, HistoryEvent, InstanceDescription, InstanceRef } from './engine.js';
import { readHistory } from './paging.js';
import { checkReason, toRaiseRequest } from './requests.js';
import { waitForOutput } from './result.js';
import type { Handle, HistoryOptions, RaiseOptions, ResultOptions, Untyped } from './types.js';

/** Every method is async, so that a mistake, in the id too, rejects and never throws. */
export class InstanceHandle implements Handle<Untyped> {
  readonly id: string;
  readonly #engine: Engine;
  readonly #contract: Contract;

  constructor(engine: Engine, contract: Contract, id: string) {
    this.id = id;
    this.#engine = engine;
    this.#contract = contract;
  }

  async result(options?: ResultOptions): Promise<unknown> {
    return await waitForOutput(this.#engine, this.#instance(), options);
  }

  async describe(): Promise<InstanceDescription> {
    return await this.#engine.describe(this.#instance());
  }

  async raise(name: string, payload?: unknown, options: RaiseOptions = {}): Promise<void> {
    const request = toRaiseRequest(this.#contract, { id: this.id, name, payload }, options, this.#engine.limits);
    await this.#engine.raise(this.#contract, request);
  }

  async *history(options?: HistoryOptions): AsyncGenerator<HistoryEvent> {
    yield* readHistory(this.#engine, this.#instance(), options);
  }

  suspend(): Promise<void> {
    return this.#control('suspend');
  }

  resume(): Promise<void> {
    return this.#control('resume');
  }

  cancel(reason?: string): Promise<void> {
    return this.#control('cancel', reason);
  }

  terminate(reason?: string): Promise<void> {
    return this.#control('terminate', reason);
  }

  retry(): Promise<void> {
    return this.#control('retry');
  }

  purge(): Promise<void> {
    return this.#control('purge');
  }

  async #control(action: Action, reason?: string): Promise<void> {
    await this.#engine.control(this.#instance(), action, checkReason(reason, this.#engine.limits));
  }

  #instance(): InstanceRef {
    return { id: checkInstanceId(this.id), workflow: this.#contract[0].name };
  }
}
