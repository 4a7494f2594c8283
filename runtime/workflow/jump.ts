import type { Fiber, Steps } from '../core/fiber.js';
import type { Run } from '../core/run.js';
import type { Jump } from '../core/signals.js';

/** Gives the jump to be thrown. */
export function* beginJump(run: Run, jump: Jump): Steps<Jump> {
  if (jump.kind === 'return' || jump.kind === 'continueAsNew') run.intents.end(jump.kind, jump.value);
  if (!run.journal.isFormat1) yield* cancelOtherBranches(run, jump);
  return jump;
}

/** A jump stops the branches that it will leave before any clean-up on its way runs, however long that takes. */
export function* cancelOtherBranches({ scheduler }: Run, jump: Jump): Steps {
  const { current } = scheduler;
  const siblings: Iterable<Fiber>[] = [];
  for (let fiber: Fiber | undefined = current; fiber && fiber !== jump.target; fiber = fiber.parent.owner) {
    const others = fiber.parent.abandonFor?.(fiber, jump);
    if (others) siblings.push(others);
  }
  if (siblings.length === 0) return;
  scheduler.cancel(chained(siblings));
  yield* scheduler.giveWay();
}

function* chained<Item>(lists: readonly Iterable<Item>[]): Generator<Item> {
  for (const list of lists) yield* list;
}
