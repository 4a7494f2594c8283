import { byDocumentOrder } from '../core/fiber.js';
import type { Input, Stamped } from '../core/history.js';
import type { Operation } from '../core/operation.js';
import type { Run } from '../core/run.js';
import type { TakenBack } from '../core/turns.js';

type Entry = Stamped<Input> | Operation<unknown>;

/** What `retry()` has still to do: inputs to apply again, and operations to ask for again. */
export class Backlog {
  /** Last first. */
  private entries: Entry[] = [];

  constructor(
    private readonly run: Run,
    private readonly receive: (input: Stamped<Input>) => void,
  ) {}

  add({ results, requests, inDoubt, inputs, fromBacklog }: TakenBack): void {
    const { run } = this;
    for (const result of results) if ('key' in result) run.kept.set(result.key, result);
    run.inDoubt = inDoubt;
    run.inbox.keepOlder(fromBacklog);
    run.earlierRequests ??= new Map();
    for (const request of requests) run.earlierRequests.set(request.key, request);
    const unapplied = this.entries.filter((entry) => 'type' in entry).reverse();
    const pending = [...run.pending].sort((one, other) => byDocumentOrder(one.site.fiber, other.site.fiber));
    this.entries = [...unapplied, ...inputs, ...pending].reverse();
    this.unblock();
  }

  /** Stops while a send waits for its answer, and where the turn pauses. */
  workOff(hasEnded: () => boolean): void {
    const { scheduler } = this.run;
    for (let entry = this.entries.at(-1); entry; entry = this.entries.at(-1)) {
      if (scheduler.blockedOn !== undefined || scheduler.isPaused || (!hasEnded() && scheduler.pauses())) return;
      this.entries.pop();
      if ('type' in entry) this.receive(entry);
      else if (entry.isOpen) entry.restart();
      scheduler.drain();
    }
  }

  /** A run that stopped at a send takes nothing before that send's answer, be it kept or asked for again. */
  private unblock(): void {
    const { scheduler, operations } = this.run;
    const blocker = scheduler.blockedOn === undefined ? undefined : operations.get(scheduler.blockedOn);
    if (!blocker) return;
    this.entries = this.entries.filter((entry) => entry !== blocker);
    const next = this.entries.at(-1);
    if (next && 'type' in next && 'key' in next && next.key === blocker.key) {
      this.entries.pop();
      this.receive(next);
    } else blocker.restart();
  }
}
