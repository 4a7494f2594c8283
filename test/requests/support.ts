import { expect } from 'vitest';
import { answering } from '../../runtime/internal/requests.js';
import { Connected } from '../host/connected.js';
import { anything, Go, heldActivity, workflow } from '../host/support.js';

export const Add = { name: 'Add', payload: anything, reply: { output: anything } };
export const Paid = { name: 'Paid', payload: anything, isKeyed: true };
export const Declined = { name: 'Declined', payload: anything, isKeyed: true };

/** `steps` are those that may come between the wait for `Add` and its reply. */
export function taking(name, body, steps = ['work', 'reply']) {
  return workflow(name, body, { events: [Go, Add, Paid, Declined], requests: answering({ Add: steps }) });
}

/** Calls are made from a host with no worker, as from another process. */
export class Service extends Connected {
  held = heldActivity();
  caller = this.open();

  constructor(
    database,
    public workflows,
  ) {
    super(database);
  }

  async worker({ work = this.held.work, ...options } = {}) {
    const member = this.open(options);
    await member.work(this.workflows, { work });
    await this.advance(0);
    return member;
  }

  get contract() {
    return [this.workflows[0].signature];
  }

  async start(id, input = null, definition = this.workflows[0]) {
    const run = await this.caller.client(definition).start(input, { id });
    await this.settle();
    return run;
  }

  /** Long enough for a host to read what another has committed. */
  settle() {
    return this.advance(20);
  }

  /** Gives an object that gets the `answer`, or the error. */
  async ask(id, data, { host = this.caller.host, ...options } = {}) {
    const call = { answer: undefined };
    const note = (answer) => Object.assign(call, { answer });
    host.ask(this.contract, { id, name: 'Add', data, timeout: 30_000, ...options }).then(note, note);
    await this.settle();
    return call;
  }

  async publish(key, data, options = {}) {
    const request = { name: 'Paid', key, data, keep: 60_000, ...options };
    const { deliveredTo } = await this.caller.host.publish(this.contract, request);
    await this.settle();
    return deliveredTo;
  }

  async finish(index, output = this.held.calls[index].input) {
    const call = this.held.calls[index];
    if (output instanceof Error) call.reject(output);
    else call.resolve(output);
    await this.settle();
  }

  expectNoErrors() {
    expect(this.logger.lines.filter(({ level }) => level === 'error')).toEqual([]);
  }
}

export const replied = (output) => ({ status: 'Replied', output });
export const timedOut = (taken) => ({ status: 'TimedOut', taken });
export const failed = (name, taken) => ({ status: 'Failed', error: expect.objectContaining({ name }), taken });
