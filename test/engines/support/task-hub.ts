/**
 * What a sidecar does with orchestrations, after the backend of durabletask-go. Where hubs differ it takes the less
 * helpful side: a start replaces a finished instance, a child with a running instance's id is never answered, nothing
 * reaches children by itself, and an activity's reply goes to whichever run has the id by then.
 */
import { orchestrationStatus, type Protocol } from './protocol.js';

type Message = ReturnType<Protocol['make']>;

interface Instance {
  id: string;
  name: string;
  input: Message;
  parent?: { id: string; task: number };
  status: number;
  createdAt: number;
  updatedAt: number;
  history: Message[];
  inbox: Message[];
  /** The new events of the work item that a worker holds. */
  working?: Message[];
  customStatus?: Message;
  output?: Message;
  failure?: Message;
}

export class TaskHub {
  readonly instances = new Map<string, Instance>();
  /** Activities that no worker holds. */
  readonly activities: Message[] = [];
  timers: { due: number; length: number; fire(): void }[] = [];
  /** Added to the real time. */
  skew = 0;

  constructor(private readonly protocol: Protocol) {}

  now() {
    return Date.now() + this.skew;
  }

  /** Gives `false` if a running instance has the id. */
  create(id: string, name: string, input: Message, parent?: Instance['parent']) {
    const holder = this.instances.get(id);
    if (holder && !hasEnded(holder)) return false;
    const times = { createdAt: this.now(), updatedAt: this.now() };
    const instance = { id, name, input, parent, status: orchestrationStatus.pending, ...times, history: [], inbox: [] };
    this.instances.set(id, instance);
    this.post(id, 'ExecutionStarted', { name, input });
    return true;
  }

  /** Gives `false` if there is no such instance. */
  post(id: string, kind: string, fields: object) {
    const instance = this.instances.get(id);
    if (instance && !hasEnded(instance)) instance.inbox.push(this.protocol.event(kind, fields, this.now()));
    return instance !== undefined;
  }

  fireTimers() {
    const due = this.timers.filter((timer) => timer.due <= this.now()).sort((one, other) => one.due - other.due);
    this.timers = this.timers.filter((timer) => !due.includes(timer));
    for (const timer of due) timer.fire();
  }

  /** The next work item of each instance that has news and is with no worker. */
  takeOrchestrations() {
    const ready = [...this.instances.values()].filter((one) => !one.working && !hasEnded(one) && one.inbox.length > 0);
    return ready.map((instance) => {
      instance.working = instance.inbox.splice(0);
      instance.working.unshift(this.protocol.event('OrchestratorStarted', {}, this.now()));
      return { instanceId: instance.id, pastEvents: instance.history, newEvents: instance.working };
    });
  }

  giveBack(id: string) {
    const instance = this.instances.get(id);
    instance?.inbox.unshift(...(instance.working?.slice(1) ?? []));
    if (instance) instance.working = undefined;
  }

  completeOrchestration(id: string, actions: Message[], customStatus: Message) {
    const instance = this.instances.get(id);
    if (!instance?.working) return;
    instance.history.push(...instance.working);
    Object.assign(instance, { working: undefined, customStatus, updatedAt: this.now() });
    instance.status = orchestrationStatus.running;
    for (const action of actions) this.apply(instance, action);
  }

  private apply(instance: Instance, action: Message) {
    const { make, event } = this.protocol;
    const { id, history } = instance;
    const task = action.getId();
    if (action.hasScheduletask()) {
      const fields = { name: action.getScheduletask().getName(), input: action.getScheduletask().getInput() };
      history.push(event('TaskScheduled', fields, this.now(), task));
      const orchestrationInstance = make('OrchestrationInstance', { instanceId: id });
      this.activities.push(make('ActivityRequest', { ...fields, orchestrationInstance, taskId: task }));
    } else if (action.hasCreatetimer()) {
      const fireAt = action.getCreatetimer().getFireat();
      history.push(event('TimerCreated', { fireAt }, this.now(), task));
      const fire = () => {
        if (this.instances.get(id)?.history === history) this.post(id, 'TimerFired', { timerId: task, fireAt });
      };
      this.timers.push({ due: fireAt.toDate().getTime(), length: fireAt.toDate().getTime() - this.now(), fire });
    } else if (action.hasCreatesuborchestration()) {
      const child = action.getCreatesuborchestration();
      const fields = { instanceId: child.getInstanceid(), name: child.getName(), input: child.getInput() };
      history.push(event('SubOrchestrationInstanceCreated', fields, this.now(), task));
      this.create(fields.instanceId, fields.name, fields.input, { id, task });
    } else {
      this.end(instance, action.getCompleteorchestration());
    }
  }

  private end(instance: Instance, ending: Message) {
    const status = ending.getOrchestrationstatus();
    const result = ending.getResult();
    if (status === orchestrationStatus.continued) {
      const started = this.protocol.event('ExecutionStarted', { name: instance.name, input: result }, this.now());
      instance.inbox.unshift(started, ...ending.getCarryovereventsList());
      Object.assign(instance, { history: [], input: result });
      return;
    }
    Object.assign(instance, { status, output: result, failure: ending.getFailuredetails() });
    if (!instance.parent) return;
    const { id, task: taskScheduledId } = instance.parent;
    if (status === orchestrationStatus.completed) {
      this.post(id, 'SubOrchestrationInstanceCompleted', { taskScheduledId, result });
    } else {
      this.post(id, 'SubOrchestrationInstanceFailed', { taskScheduledId, failureDetails: instance.failure });
    }
  }
}

export function hasEnded({ status }: Instance) {
  return status !== orchestrationStatus.running && status !== orchestrationStatus.pending;
}
