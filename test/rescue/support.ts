import { Connected } from '../host/connected.js';
import { anything, work, workflow } from '../host/support.js';

export const minute = 60_000;
export const holding = { attempts: 2, delay: '1s', whenExhausted: 'hold' };

/** As the compiler gives it for a workflow that can be held. Every step counts as a call, with this type. */
export function rescuable(name, body, { output = anything, ...rest } = {}) {
  const made = workflow(name, body, { features: { hold: 'any' }, ...rest });
  const isCall = (step) => typeof step === 'string' && !step.startsWith('block');
  const calls = new Proxy(
    {},
    {
      get: () => ({ output }),
      getOwnPropertyDescriptor: (_, step) => (isCall(step) ? { configurable: true, value: { output } } : undefined),
    },
  );
  return { ...made, signature: { ...made.signature, calls } };
}

/** A call that tells the service its own step, and whatever else is `given`. */
export function call($, step, { given, undo, on, ...options } = {}) {
  const compensate = undo && { on, undo: (result) => call($, undo, { given: result }) };
  return $.step(step).call(work, { step, given }, { ...options, ...(compensate && { compensate }) });
}

/** One worker, and a service that honours idempotency keys. */
export class Outage extends Connected {
  /** The steps whose calls fail, and those whose calls have their effect first. */
  down = new Set();
  lossy = new Set();
  /** By step, how long its calls take, and what they throw whatever the weather. */
  delays = {};
  refusals = {};
  calls = [];
  /** By idempotency key. */
  done = new Map();
  caller = this.open();
  worker;

  constructor(
    database,
    public workflows,
  ) {
    super(database);
  }

  async startWorker(options = { forgetful: true }) {
    this.worker = this.open(options);
    await this.worker.work(this.workflows, { work: (input, context) => this.serve(input, context) });
    await this.settle();
  }

  async start(input = null, id = 'a') {
    if (!this.worker) await this.startWorker();
    const run = await this.caller.client(this.workflows[0]).start(input, { id });
    await this.settle();
    return run;
  }

  settle() {
    return this.advance(5000);
  }

  /** Makes a call, and lets the worker act on it. */
  async after(call) {
    const answer = await call;
    await this.settle();
    return answer;
  }

  /** The steps whose calls have had an effect, in order. */
  get effects() {
    return [...this.done.values()].map(({ step }) => step);
  }

  private async serve({ step, given }, { idempotencyKey }) {
    this.calls.push({ step, given, idempotencyKey });
    const delay = this.delays[step];
    if (delay) await new Promise((resolve) => this.clock.at(this.clock.now() + delay, resolve));
    if (this.refusals[step]) throw Object.assign(new Error('no'), { name: this.refusals[step] });
    if (this.down.has(step)) throw new Error(`${step} is down`);
    if (!this.done.has(idempotencyKey)) {
      const receipt = `${step} ${this.effects.filter((other) => other === step).length + 1}`;
      this.done.set(idempotencyKey, { step, given, receipt });
    }
    if (this.lossy.has(step)) throw new Error('The answer was lost');
    return this.done.get(idempotencyKey).receipt;
  }
}
