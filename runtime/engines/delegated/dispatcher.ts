import { idempotencyKey } from '../../core/derive.js';
import type { ActivityScheduled, Answer, ChildScheduled, RecordedEvent, SendScheduled } from '../../core/history.js';
import type { Effects, Stop } from './effects.js';
import type { Attempt, Errand } from './protocol.js';
import { answerOfChild } from './results.js';

export type RunIdentity = Pick<Attempt, 'workflow' | 'version' | 'instanceId' | 'runId'>;

/** Carries out the core's decisions as effects, and turns what comes of them into the core's answers. */
export class Dispatcher {
  private readonly stops = new Map<string, Stop>();
  private readonly runningChildren = new Set<string>();

  constructor(
    private readonly run: RunIdentity,
    private readonly effects: Effects,
    private readonly answer: (answer: Answer) => void,
  ) {}

  carryOut(event: RecordedEvent): void {
    switch (event.type) {
      case 'ActivityScheduled':
        this.callActivity(event);
        break;
      case 'TimerStarted':
        this.startTimer(event.key, event.until);
        break;
      case 'ChildScheduled':
        if (event.detach) this.detach(event);
        else this.runChild(event);
        break;
      case 'SendScheduled':
        this.send(event);
        break;
      case 'ActivityAbandoned':
      case 'TimerCancelled':
      case 'ChildCancelRequested':
        this.stops.get(event.key)?.();
        this.stops.delete(event.key);
        break;
    }
  }

  private callActivity({ step, key, activity, input, attempt, attemptTimeout }: ActivityScheduled): void {
    const call: Attempt = { ...this.run, step, key, activity, attempt, attemptTimeout };
    const stop = this.effects.callActivity(call, input, (outcome) => this.settle({ ...outcome, key, attempt }));
    this.stops.set(key, stop);
  }

  private startTimer(key: string, until: number): void {
    const stop = this.effects.startTimer(key, until, () => this.settle({ type: 'TimerFired', key }));
    this.stops.set(key, stop);
  }

  private runChild(child: ChildScheduled): void {
    this.runningChildren.add(child.id);
    const stop = this.effects.runChild(child, (result) => {
      this.runningChildren.delete(child.id);
      this.settle(answerOfChild(child.key, child.id, result));
    });
    this.stops.set(child.key, stop);
  }

  private detach({ key, workflow, id, input }: ChildScheduled): void {
    const errand: Errand = { type: 'detach', workflow, id, input, startedBy: idempotencyKey(this.run.runId, key) };
    this.effects.runErrand(key, errand, (error) =>
      this.answer(error ? { type: 'ChildFailed', key, error } : { type: 'ChildDetached', key }),
    );
  }

  private send({ key, workflow, to, name, data, orStart }: SendScheduled): void {
    const eventId = idempotencyKey(this.run.runId, key);
    const isToChild = this.runningChildren.has(to);
    this.effects.runErrand(key, { type: 'send', workflow, id: to, name, data, orStart, eventId, isToChild }, (error) =>
      this.answer(error ? { type: 'SendFailed', key, error } : { type: 'EventSent', key }),
    );
  }

  private settle(answer: Answer): void {
    this.stops.delete(answer.key);
    this.answer(answer);
  }
}
