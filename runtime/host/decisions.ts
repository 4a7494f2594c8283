import type { Answer, Ending, RecordedEvent } from '../core/history.js';
import type { Turn } from '../core/journal.js';
import type { DueTimer } from '../core/timer-queue.js';
import type { Workflow } from '../workflow/program.js';
import { cancelChild, send, startChild } from './children.js';
import type { Instance } from './instance.js';
import type { LocalWorker } from './local-worker.js';
import { NewAttempts } from './new-attempts.js';
import { asideIdOf } from './replacement.js';
import type { Tick } from './tick.js';

export function concernsOthers({ events }: Turn): boolean {
  return events.some((event) => otherInstanceOf(event) !== undefined);
}

/** Carries out what one instance decides during a tick. */
export class Decisions {
  readonly attempts: NewAttempts;
  /** On a virtual clock, the timers that were set in this tick, of which the gate hears only after the commit. */
  private newTimers: Set<string> | undefined;

  constructor(
    private readonly tick: Tick,
    private readonly instance: Instance,
    private readonly worker: LocalWorker,
  ) {
    this.attempts = new NewAttempts(tick, instance, worker);
  }

  /** Acts on what concerns this instance alone, and gives the run's ending if the turn has one. */
  actOnOwn(workflow: Workflow, { events, logs }: Turn): Ending | undefined {
    const { tick, instance, worker } = this;
    if (logs.length > 0) tick.afterCommit(() => worker.writeLogs(instance.row, logs));
    let ending: Ending | undefined;
    for (const event of events) {
      switch (event.type) {
        case 'ActivityScheduled':
          this.attempts.add(workflow, event);
          break;
        case 'ActivityAbandoned':
          this.attempts.abandon(event.key);
          break;
        case 'TimerStarted':
          this.tellGate(event.key, event.until);
          break;
        case 'TimerCancelled':
        case 'TimerFired':
          this.tellGate(event.key, undefined);
          break;
        case 'WorkflowCompleted':
        case 'WorkflowFailed':
        case 'WorkflowCancelled':
        case 'WorkflowContinued':
          ending = event;
      }
    }
    return ending;
  }

  /** The answer that the run is `awaiting` goes before all else in its inbox. */
  async actOnOthers({ events }: Turn, awaiting: string | undefined): Promise<void> {
    const { tick, instance, worker } = this;
    const ids = events.flatMap((event) => otherInstanceOf(event) ?? []);
    await tick.load([...ids, ...ids.flatMap((id) => asideIdOf(instance, id) ?? [])]);
    for (const event of events) {
      let answer: Answer | undefined;
      if (event.type === 'ChildScheduled') answer = await startChild(tick, instance, event);
      else if (event.type === 'ChildCancelRequested') cancelChild(tick, instance, event);
      else if (event.type === 'SendScheduled')
        answer = await send(tick, instance, event, worker.signaturesOf(event.workflow));
      if (answer && answer.key === awaiting) instance.inbox.unshift({ at: tick.now, input: answer });
      else if (answer) instance.inbox.push({ at: tick.now, input: answer });
    }
  }

  endRun(): void {
    this.attempts.abandonAll();
    this.newTimers = undefined;
  }

  /** On a real clock an event can still be raised in the very millisecond of `until`, and would beat the timer. */
  isDue({ key, until }: DueTimer): boolean {
    const { now, environment } = this.tick;
    if (now !== until || !environment.virtual) return now > until;
    return !this.newTimers?.has(key) && !environment.virtual.gate.holds(this.instance.row.runId, key);
  }

  private tellGate(key: string, until: number | undefined): void {
    const { tick } = this;
    const gate = tick.environment.virtual?.gate;
    if (!gate) return;
    const { id, runId } = this.instance.row;
    this.newTimers ??= new Set();
    this.newTimers.add(key);
    tick.afterCommit(() => (until === undefined ? gate.release(runId, key) : gate.hold(id, runId, { key, until })));
  }
}

function otherInstanceOf(event: RecordedEvent): string | undefined {
  if (event.type === 'ChildScheduled' || event.type === 'ChildCancelRequested') return event.id;
  return event.type === 'SendScheduled' ? event.to : undefined;
}
