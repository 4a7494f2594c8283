import type { InboxEvent, Selector } from '../core/event-queue.js';
import type { Key } from '../core/key-index.js';

/** What the compiler has seen of a `where` that draws nothing. It saves work, and changes no result. */
export interface WhereHints<Event> {
  /** `where` begins `by[0] === equals[0] && by[1] === equals[1] && …`. A list is a path into the event. */
  readonly by?: readonly (readonly string[] | ((event: Event) => unknown))[];
  readonly equals?: () => Key;
  /** How many of `equals`, from the first, cannot change while the step waits. By default, all. */
  readonly fixed?: number;
  /** All that `where` depends on but the event. */
  readonly reads?: () => readonly unknown[];
}

/** A step's `where`, for the events of the inbox. */
export interface Filter {
  readonly holds: (received: InboxEvent) => boolean;
  /** It holds for the moment at which it is made. */
  readonly select: () => Selector | undefined;
}

/** `view` gives what `where` calls `event`. */
export function filterOf<Event>(
  step: string,
  view: (received: InboxEvent) => Event,
  where: ((event: Event) => boolean) | undefined,
  hints: WhereHints<Event> | undefined,
): Filter | undefined {
  return where && { holds: (received) => where(view(received)), select: () => hints && selectorOf(step, view, hints) };
}

function selectorOf<Event>(step: string, view: (received: InboxEvent) => Event, hints: WhereHints<Event>): Selector {
  const { by, equals, fixed, reads } = hints;
  const key = attempt(equals) ?? [];
  const keyOf = by && ((received: InboxEvent): Key => eventKey(by, view(received)));
  return { step, keyOf, key, fixedKey: key.slice(0, fixed), inputs: attempt(reads) };
}

/** It ends before a part that throws, so `where` is run, and throws, for just the waits that get that far. */
function eventKey<Event>(by: NonNullable<WhereHints<Event>['by']>, event: Event): Key {
  const key: unknown[] = [];
  attempt(() => {
    for (const part of by) key.push(typeof part === 'function' ? part(event) : part.reduce(fieldOf, event));
  });
  return key;
}

function fieldOf(owner: unknown, name: string): unknown {
  return (owner as Record<string, unknown>)[name];
}

/** What throws here rules nothing out, and `where` raises the error in its own time. */
function attempt<T>(evaluate: (() => T) | undefined): T | undefined {
  try {
    return evaluate?.();
  } catch {
    return undefined;
  }
}
