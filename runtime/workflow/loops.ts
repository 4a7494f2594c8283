import type { Fiber, Steps } from '../core/fiber.js';
import { Group } from '../core/group.js';
import type { StepSite } from '../core/operation.js';
import { Jump } from '../core/signals.js';
import { InvalidData } from '../data/errors.js';

export type Concurrency = number | 'all';

/** Counts from 0 for a native loop, and keeps the count in the keys of the steps inside. */
export function* rounds({ run, fiber, id }: StepSite, count = Number.POSITIVE_INFINITY): Generator<number, void> {
  const outerPath = fiber.path;
  try {
    for (let index = 0; index < count; index++) {
      fiber.step = id;
      fiber.path = `${outerPath}[${index}]`;
      run.countIteration();
      yield index;
    }
  } finally {
    fiber.path = outerPath;
  }
}

export function* each<Item>(site: StepSite, items: readonly Item[]): Generator<Item, void> {
  for (const [item] of entries(site, items)) yield item;
}

export function* entries<Item>(site: StepSite, items: readonly Item[]): Generator<[Item, number], void> {
  const count = lengthOf(site, items);
  const end = site.run.recorder?.loop(site, items);
  try {
    for (const index of rounds(site, count)) yield [items[index] as Item, index];
  } finally {
    end?.();
  }
}

/** Gives the values of the iterations that ran to their end, in the order of `items`. */
export function* forEach<Item, Value>(
  site: StepSite,
  items: readonly Item[],
  concurrency: Concurrency,
  body: (item: Item, index: number) => Steps<Value>,
): Steps<Value[]> {
  const { run, fiber: owner } = site;
  const count = lengthOf(site, items);
  // A width computed from the list's length is 0 here.
  if (count === 0 && concurrency === 0) return [];
  if (concurrency !== 'all' && !(Number.isInteger(concurrency) && concurrency >= 1)) {
    throw new InvalidData(`concurrency must be a whole number from 1, or all; it is ${JSON.stringify(concurrency)}`);
  }

  const ended: ({ value: Value } | undefined)[] = new Array(count);
  const group = new Group<{ value: Value } | undefined>(run.scheduler, owner, {
    count,
    width: concurrency === 'all' ? count : concurrency,
    *branch(index, fiber) {
      fiber.path = `${owner.path}[${index}]`;
      run.countIteration();
      return yield* iteration(owner, fiber, () => body(items[index] as Item, index));
    },
    finished(index, result) {
      ended[index] = result;
    },
  });
  run.collecting ??= new Set();
  run.collecting.add(ended);
  const end = run.recorder?.loop(site, items);
  try {
    yield* untilBreak(group.join());
  } finally {
    run.collecting.delete(ended);
    end?.();
  }
  const values: Value[] = [];
  for (const result of ended) if (result) values.push(result.value);
  return values;
}

/** Repeats `body` until it throws `break`. */
export function loop(site: StepSite, body: () => Steps<unknown>): Steps {
  const { fiber } = site;
  function* repeat(): Steps {
    for (const _ of rounds(site)) yield* iteration(fiber, fiber, body);
  }
  return untilBreak(repeat());
}

function* iteration<Value>(owner: Fiber, fiber: Fiber, body: () => Steps<Value>): Steps<{ value: Value } | undefined> {
  const outer = fiber.loop;
  fiber.loop = { owner, iteration: fiber };
  try {
    return { value: yield* body() };
  } catch (thrown) {
    if (thrown instanceof Jump && thrown.kind === 'continue') return undefined;
    throw thrown;
  } finally {
    fiber.loop = outer;
  }
}

function* untilBreak(steps: Steps): Steps {
  try {
    yield* steps;
  } catch (thrown) {
    if (!(thrown instanceof Jump && thrown.kind === 'break')) throw thrown;
  }
}

function lengthOf({ run, id, key }: StepSite, items: readonly unknown[]): number {
  // A cast can make anything look like a list.
  if (!Array.isArray(items)) throw new InvalidData('forEach needs a list');
  if (run.rerun?.hasShiftedItems(key, items)) {
    throw new InvalidData(
      `The items of ${id} have changed in number or order since the retry, so it is not known whose work stands. ` +
        `A retry from ${id} does all of it again`,
    );
  }
  return items.length;
}
