import type { Chain, Link } from './chain.js';
import type { Entry, InboxEvent } from './event-queue.js';

type Events = Chain<Entry<InboxEvent>>;
type Place = Link<Entry<InboxEvent>>;

/** How far into each chain a step's `where` has been false for every event, so that a loop need not ask again. */
export class Refusals {
  private readonly lastRefused = new Map<Events, Place | undefined>();

  constructor(private readonly inputs: readonly unknown[]) {}

  holdFor(inputs: readonly unknown[]): boolean {
    return inputs.every((input, index) => Object.is(input, this.inputs[index]));
  }

  /** The first event that has not been refused. */
  startOf(chain: Events): Place | undefined {
    let last = this.lastRefused.get(chain);
    while (last?.item.isRemoved) last = last.previous;
    this.lastRefused.set(chain, last);
    return last ? last.next : chain.first;
  }

  /** It counts only if all before it were refused too. */
  add(chain: Events, place: Place): void {
    if (place.previous === this.lastRefused.get(chain)) this.lastRefused.set(chain, place);
  }
}
