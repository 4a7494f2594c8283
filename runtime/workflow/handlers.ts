import type { InboxEvent } from '../core/event-queue.js';
import { Fiber, type Parent, type Steps } from '../core/fiber.js';
import type { Run } from '../core/run.js';
import { Fault } from '../core/signals.js';
import { foldEventName } from '../data/declarations.js';

export interface Handler {
  readonly name: string;
  handle(payload: never): void;
}

const noParent: Parent = { ended: () => false };

function* noSteps(): Steps {}

/** Makes each arrival of these events run its handler, beginning with those that are unread. */
export function installHandlers(run: Run, handlers: readonly Handler[]): Steps {
  const byName = new Map(handlers.map((handler) => [handler.name, handler]));
  // Handlers never wait, but their steps need a place of their own, which no cancellation reaches.
  const fiber = new Fiber(noParent, noSteps);
  let arrivals = 0;

  function offer({ name, data, event }: InboxEvent): boolean {
    const handler = byName.get(name);
    if (!handler || run.continuing || run.handlerFault) return false;
    if (run.journal.replaying && wasLeftUnread(run, event.seq)) return false;
    const interrupted = run.scheduler.current;
    const handled = { type: 'EventHandled', name, event: event.seq } as const;
    const request = event.request?.id;
    run.journal.decide(request === undefined ? handled : { request, ...handled });
    if (request !== undefined) run.requests?.hold(fiber, name, request);
    run.scheduler.current = fiber;
    fiber.path = `[${arrivals++}]`;
    try {
      handler.handle(data as never);
    } catch (thrown) {
      const signal = run.toSignal(thrown);
      if (signal instanceof Fault) run.handlerFault = signal;
      run.cancel();
    }
    run.requests?.failSince(fiber, 0);
    run.scheduler.current = interrupted;
    return true;
  }

  const names = [...byName.keys()];
  /** Gives whether the handlers would take more. */
  function offerKept(): boolean {
    run.inbox.read(names, (received) => (offer(received) ? 'take' : 'leave'), Number.POSITIVE_INFINITY);
    run.scheduler.finishCancelling();
    return !run.handlerFault;
  }

  function offerUnread(): void {
    if (run.continuing || run.handlerFault) return;
    run.inbox.bringIn(names, Number.POSITIVE_INFINITY);
    offerKept();
  }

  run.handlers = { offer, offerUnread, has: (name) => names.some((own) => foldEventName(own) === foldEventName(name)) };
  return run.inbox.bringInParts('#handlers', names, Number.POSITIVE_INFINITY, undefined, offerKept);
}

/** It came before its handler was added. */
function wasLeftUnread({ journal }: Run, seq: number): boolean {
  return journal.omits((next) => next.type === 'EventHandled' && next.event === seq);
}
