import { isDeepStrictEqual } from 'node:util';
import type { QueueStep, QueueTables, Steps } from '../../runtime/stores/queue-tables.js';
import type { World } from './world.js';

/** Notes what a `QueueStep` asks of SQLite's tables, and asks the same of the mirror's, which must answer alike. */
export class RecordedStep {
  private readonly calls: { readonly method: string; readonly given: unknown[]; readonly answer: unknown }[] = [];

  constructor(
    private readonly world: World,
    private readonly step: QueueStep,
    private readonly mirrorKey: (key: number) => number,
  ) {}

  readonly record: QueueStep = (tables) => {
    const noting =
      (method: string) =>
      (...given: unknown[]) => {
        const answer = tables[method](...given);
        // The step goes on to change some of these.
        this.calls.push({ method, given: given.map(copyOf), answer: copyOf(answer) });
        return answer;
      };
    return this.step(new Proxy(tables, { get: (_, method: string) => tables[method] && noting(method) }));
  };

  *replay(tables: QueueTables): Steps {
    for (const { method, given, answer } of this.calls) {
      const asked = this.withMirrorKeys(given);
      if (method === 'places') asked[0] = asked[0].map(this.mirrorKey);
      if (method === 'setLoan') asked[0] = this.mirrorKey(asked[0]);
      const found = copyOf(yield tables[method](...asked));
      const answers = [this.withMirrorKeys(answer), found].map((each) => comparable(method, each));
      this.world.check(isDeepStrictEqual(...answers), 'fault', 'both stores answer a step alike', method, ...answers);
    }
  }

  private withMirrorKeys(value: unknown) {
    return JSON.parse(JSON.stringify(value), (name, field) => (name === 'instance' ? this.mirrorKey(field) : field));
  }
}

/** A `state` that is `undefined` stays so, as it is left out. */
function copyOf(value: unknown) {
  const isPlain = (field: unknown): boolean => typeof field !== 'object' || field?.constructor?.name !== 'Lane';
  return JSON.parse(JSON.stringify(value ?? null, (_, field) => (isPlain(field) ? field : undefined)));
}

/** Without the orders that the contract leaves open. */
function comparable(method: string, answer): unknown {
  if (method === 'lock') return new Set(answer.queues.map((queue) => ({ ...queue, heads: new Set(queue.heads) })));
  if (method !== 'places') return answer;
  const highest = new Map<string, number>();
  for (const { priority, queue, key, loan, workflow, definition, activity, crashes } of answer) {
    const lane = JSON.stringify([queue, key, loan, workflow, definition, activity, crashes]);
    highest.set(lane, Math.max(priority, highest.get(lane) ?? priority));
  }
  return highest;
}
