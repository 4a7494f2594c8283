import { expect } from 'vitest';
import { Connected } from '../host/connected.js';
import { anything, Go, workflow } from '../host/support.js';

/** In the queue `q`, with the key and the priority that the input names. */
export const use = { name: 'q', key: ({ key = '' }) => key, priority: ({ priority = 0 }) => priority };

export const job = { name: 'job', input: anything, output: anything, queue: use };

export function calling(name, activity, options?) {
  const body = function* ($, input) {
    return yield* $.step('job').call(activity, input, options);
  };
  return workflow(name, body, { activities: [activity] });
}

export const One = calling('One', job);

export const Many = workflow(
  'Many',
  function* ($, items) {
    return yield* $.step('forEach').forEach(items, 'all', function* (item) {
      return yield* $.step('job').call(job, item);
    });
  },
  { activities: [job] },
);

export function queued(definition, queue = use) {
  return { ...definition, signature: { ...definition.signature, queue } };
}

/** Has its slot until it gets `Go`, and fails if that says so. */
export const Holder = queued(
  workflow('Holder', function* ($) {
    const told = yield* $.step('Go').wait(Go);
    return told === 'fail' ? yield* $.step('work').call({ name: 'work', input: anything }, 'fail') : told;
  }),
);

/** A cluster whose queue `q` has these settings, and whose `job` stays open until the test ends it. */
export class Queued extends Connected {
  /** The `id` of each input, in order of start. */
  started = [];
  calls = new Map();
  times = [];

  constructor(
    database,
    public settings = {},
  ) {
    super(database);
  }

  job = (input, context) => {
    this.started.push(input.id);
    this.times.push(this.clock.now());
    if (input.isQuick) return input.id;
    return new Promise((resolve, reject) => this.calls.set(input.id, { resolve, reject, context }));
  };

  async worker(workflows, { settings = this.settings, functions = { job: this.job }, wrap, ...options } = {}) {
    const member = this.open({ wrap });
    const declared = settings === null ? undefined : [{ name: 'q', ...settings }];
    const worker = await member.work(workflows, functions, { declared, ...options });
    return { ...member, worker };
  }

  async finish(...ids) {
    for (const id of ids) {
      this.calls.get(id).resolve(id);
      this.calls.delete(id);
      await this.advance(0);
    }
  }

  /** Ends the calls one at a time, in the order in which they began. */
  async drain() {
    await this.advance(0);
    while (this.calls.size > 0) await this.finish([...this.calls.keys()][0]);
  }

  async counts() {
    const queue = (await this.hosts[0].host.queues()).find(({ name }) => name === 'q');
    return [queue?.running ?? 0, queue?.waiting ?? 0];
  }

  /** No slot is taken, and once all rates have lapsed nothing is kept for any key. */
  async expectEmpty() {
    await this.advance(62_000);
    const { queues } = await this.hosts[0].store.namedQueues();
    for (const { state, heads } of queues) {
      expect({ ...JSON.parse(state), heads }).toMatchObject({
        running: 0,
        starting: 0,
        lines: 0,
        waitingLines: 0,
        heads: [],
      });
    }
    expect(await this.counts()).toEqual([0, 0]);
    expect(this.logger.lines.filter(({ level }) => level === 'error')).toEqual([]);
  }
}

export const items = (...ids) => ids.map((id) => ({ id, key: id.replace(/\d+$/, '') }));
