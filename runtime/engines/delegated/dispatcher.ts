import { answerForParent } from '../../client/endings.js';
import { idempotencyKey } from '../../core/derive.js';
import type { ActivityScheduled, ChildScheduled, RecordedEvent, SendScheduled } from '../../core/history.js';
import type { Limits } from '../../data/limits.js';
import type { Effects, Stop } from './effects.js';
import type { Reply } from './inbox.js';
import { inheritedFrom } from './inherited.js';
import type { Attempt, Given } from './protocol.js';

export type RunIdentity = Pick<Attempt, 'workflow' | 'version' | 'fingerprint' | 'instanceId' | 'runId'>;

/** Dispatches the core's decisions as effects, and turns what comes of them into the core's answers. */
export class Dispatcher {
  private readonly stops = new Map<string, Stop>();
  private readonly runningChildren = new Set<string>();
  /** Their workflows by id. A step that is retried may use such an id again. */
  private readonly failedChildren = new Map<string, string>();
  /** What the last attempt of each call got, while another may follow. */
  private readonly given = new Map<string, Given>();

  constructor(
    private readonly run: RunIdentity,
    private readonly limits: Limits,
    private readonly effects: Effects,
    private readonly answer: (answer: Reply) => void,
  ) {}

  dispatch(event: RecordedEvent): void {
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
    const earlier = attempt > 1 ? this.given.get(key) : undefined;
    this.given.delete(key);
    const inputDigest = earlier && 'digest' in earlier ? earlier.digest : undefined;
    const call: Attempt = { ...this.run, step, key, activity, attempt, attemptTimeout, inputDigest };
    const sent = earlier && 'input' in earlier ? earlier.input : input;
    const stop = this.effects.callActivity(call, sent, ({ given, ...outcome }) => {
      if (given) this.given.set(key, given);
      this.settle({ ...outcome, key, attempt });
    });
    this.stops.set(key, stop);
  }

  private startTimer(key: string, until: number): void {
    const stop = this.effects.startTimer(key, until, () => this.settle({ type: 'TimerFired', key, until }));
    this.stops.set(key, stop);
  }

  private runChild(child: ChildScheduled): void {
    const { key, id, workflow } = child;
    const replace = this.failedChildren.get(id) === workflow && this.failedChildren.delete(id);
    this.runningChildren.add(id);
    const inherited = inheritedFrom(child, this.limits);
    const stop = this.effects.runChild({ ...child, inherited }, replace, (result) => {
      this.runningChildren.delete(id);
      if ('error' in result) this.failedChildren.set(id, workflow);
      const error = { name: 'InstanceExists', message: `The id ${JSON.stringify(id)} is taken`, data: null };
      if (result.status === 'Taken') this.settle({ type: 'ChildFailed', key, error });
      else this.settle({ ...answerForParent(key, id, result), ...(result.isOwn && { isOwn: true }) });
    });
    this.stops.set(key, stop);
  }

  private detach(child: ChildScheduled): void {
    const { key, workflow, id, input } = child;
    const inherited = inheritedFrom(child, this.limits);
    const launch = { parentId: this.run.instanceId, startedBy: idempotencyKey(this.run.runId, key), inherited };
    this.effects.callClient(key, { type: 'detach', workflow, id, input, launch }, (error) =>
      this.answer(error ? { type: 'ChildFailed', key, error } : { type: 'ChildDetached', key }),
    );
  }

  private send({ key, workflow, to, name, data, orStart }: SendScheduled): void {
    const eventId = idempotencyKey(this.run.runId, key);
    const isToChild = this.runningChildren.has(to);
    this.effects.callClient(key, { type: 'send', workflow, id: to, name, data, orStart, eventId, isToChild }, (error) =>
      this.answer(error ? { type: 'SendFailed', key, error } : { type: 'EventSent', key }),
    );
  }

  private settle(answer: Reply): void {
    this.stops.delete(answer.key);
    this.answer(answer);
  }
}
