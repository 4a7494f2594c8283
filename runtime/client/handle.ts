import type { Contract } from '../data/declarations.js';
import { checkInstanceId } from '../data/instance-id.js';
import { replyOf } from './asking.js';
import { checkValues } from './calls/call.js';
import { type CallName, rows } from './calls/table.js';
import type { Engine, HistoryEvent, InstanceRef, InstanceView } from './engine.js';
import { isPlain, readOptions } from './options.js';
import { readHistory } from './paging.js';
import { toAskRequest, toRaiseRequest } from './requests.js';
import { waitForOutput } from './result.js';
import type {
  AskOptions,
  Handle,
  HistoryOptions,
  RaiseOptions,
  ResultOptions,
  Untyped,
  WatchOptions,
} from './types.js';
import { watchInstance } from './watch.js';

/** Holds a method for each row of the table that has a `handle`. */
const RowMethods = class {} as new () => Pick<Handle<Untyped>, CallName<{ handle: object }>>;

/** Every method is async, so that a mistake, in the id too, rejects and never throws. */
export class InstanceHandle extends RowMethods implements Handle<Untyped> {
  readonly id: string;
  readonly #engine: Engine;
  readonly #contract: Contract;

  static {
    for (const [name, call] of rows) {
      if (!call.handle) continue;
      const { arguments: names = [], options } = call.handle;
      // Nothing is awaited before the engine has the call, so calls reach it in the order in which they were made.
      async function value(this: InstanceHandle, ...list: unknown[]): Promise<unknown> {
        // An argument that is also an option may be given as that, as in `cancel({ reason })`.
        const isAmongOptions = list[1] === undefined && isPlain(list[0]) && options?.includes(names[0] as string);
        const leading = isAmongOptions ? [] : names;
        const rest = list[leading.length];
        const given = options && rest !== undefined ? readOptions(rest, name, options) : {};
        for (const [index, key] of leading.entries()) if (list[index] !== undefined) given[key] = list[index];
        given.id = this.id;
        given.workflow = this.#contract[0].name;
        const request = checkValues(call.parameters, given, this.#engine.limits);
        return await call.serve(request, { engine: this.#engine, contract: this.#contract });
      }
      Object.defineProperty(RowMethods.prototype, name, { value, writable: true, configurable: true });
    }
  }

  constructor(engine: Engine, contract: Contract, id: string) {
    super();
    this.id = id;
    this.#engine = engine;
    this.#contract = contract;
  }

  async raise(name: string, payload?: unknown, options: RaiseOptions = {}): Promise<void> {
    const request = toRaiseRequest(this.#contract, { id: this.id, name, payload }, options, this.#engine.limits);
    await this.#engine.raise(this.#contract, request);
  }

  async ask(name: string, payload?: unknown, options: AskOptions = {}): Promise<unknown> {
    const request = toAskRequest(this.#contract, { id: this.id, name, payload }, options, this.#engine.limits);
    return replyOf(request, await this.#engine.ask(this.#contract, request));
  }

  async result(options?: ResultOptions): Promise<unknown> {
    return await waitForOutput(this.#engine, this.#instance(), options);
  }

  watch(options?: WatchOptions): AsyncGenerator<InstanceView> {
    return watchInstance(this.#engine, { id: this.id, workflow: this.#contract[0].name }, options);
  }

  async *history(options?: HistoryOptions): AsyncGenerator<HistoryEvent> {
    yield* readHistory(this.#engine, this.#instance(), options);
  }

  #instance(): InstanceRef {
    return { id: checkInstanceId(this.id), workflow: this.#contract[0].name };
  }
}
