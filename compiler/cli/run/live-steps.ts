import { inspect } from 'node:util';
import { explain } from '../../../runtime/cli/failure.js';
import { brief, describeError } from '../../../runtime/cli/instances/wording.js';
import { errColors, note, oneLine } from '../../../runtime/cli/terminal.js';
import type { Logger, LogMethod } from '../../../runtime/client/worker.js';
import type { RecordedEvent } from '../../../runtime/core/history.js';
import { formatDuration } from '../../../runtime/data/duration.js';
import { formatTime } from '../../../runtime/data/time.js';

type Tone = 'bold' | 'cyan' | 'dim' | 'green' | 'red' | 'yellow';
type Line = readonly [tone: Tone, verb: string, text: string];

/** Shows on stderr what a run does, one line to a step, with the time since it began. */
export class LiveSteps {
  private readonly began: number;

  constructor(
    private readonly id: string,
    private readonly now: () => number,
  ) {
    this.began = now();
  }

  /** For the worker, so that the lines of `log` steps and of activities stand among the steps. */
  readonly logger: Logger = {
    debug: () => {},
    info: this.logMethod('dim', 'log'),
    warn: this.logMethod('yellow', 'warning'),
    error: this.logMethod('red', 'error'),
  };

  event(id: string, event: RecordedEvent): void {
    const line = lineOf(event);
    if (line) this.show(id, line);
  }

  private show(id: string, [tone, verb, text]: Line): void {
    const elapsed = formatDuration(Math.floor((this.now() - this.began) / 1000) * 1000);
    const instance = id === this.id ? '' : errColors.dim(`[${oneLine(id)}] `);
    note(
      `${errColors.dim(elapsed.padStart(8))}  ${errColors[tone](verb.padEnd(9))} ${instance}${oneLine(text)}`.trimEnd(),
    );
  }

  private logMethod(tone: Tone, verb: string): LogMethod {
    return (first: object | string, second?: string) => {
      if (typeof first === 'string') return this.show(this.id, [tone, verb, first]);
      const fields: Record<string, unknown> = first instanceof Error ? { err: first } : { ...first };
      const { instanceId = this.id, workflow, step, attempt, activity, ...rest } = fields;
      const details = Object.entries(rest).map(([field, value]) => ` ${field}=${showField(value)}`);
      this.show(String(instanceId), [tone, verb, ((second ?? '') + details.join('')).trimStart()]);
    };
  }
}

function showField(value: unknown): string {
  return value instanceof Error ? brief(explain(value), 300) : inspect(value, { breakLength: Infinity, depth: 3 });
}

function withValue(text: string, value: unknown): string {
  return value === null || value === undefined ? text : `${text} ${brief(value, 70)}`;
}

function lineOf(event: RecordedEvent): Line | undefined {
  switch (event.type) {
    case 'WorkflowStarted':
      return ['bold', 'start', `${event.workflow} as ${event.instanceId}`];
    case 'StageSet':
      return ['bold', 'stage', event.stage];
    case 'ActivityScheduled': {
      const name = event.step === event.activity ? event.key : `${event.key} (${event.activity})`;
      return ['cyan', 'call', event.attempt > 1 ? `${name}, attempt ${event.attempt}` : withValue(name, event.input)];
    }
    case 'ActivityCompleted':
    case 'ChildCompleted':
    case 'AskAnswered':
      return ['green', 'done', withValue(event.key, event.output)];
    case 'ActivityFailed':
    case 'ChildFailed':
    case 'SendFailed':
    case 'AskFailed':
    case 'UndoFailed':
      return ['red', 'failed', `${event.key}: ${describeError({ ...event.error, step: '' })}`];
    case 'WaitStarted':
      return ['yellow', 'wait', event.names.join(' or ')];
    case 'EventRaised':
      return ['green', event.request ? 'request' : 'event', withValue(event.name, event.data)];
    case 'Subscribed':
      return ['dim', 'key', `${brief(event.eventKey, 70)} for ${event.step}`];
    case 'EventPublished':
      return ['green', 'event', `${withValue(event.name, event.data)} by key`];
    case 'RequestAnswered':
      if (event.request === undefined) return undefined;
      return 'error' in event
        ? ['yellow', 'reply', withValue(`${event.name}: ${event.error.name}`, event.error.data)]
        : ['green', 'reply', withValue(event.name, event.output)];
    case 'RequestFailed':
      return ['red', 'no reply', `${event.name}: ${describeError({ ...event.error, step: '' })}`];
    case 'RequestWithdrawn':
      return ['yellow', 'withdrawn', event.name];
    case 'EventTaken':
      return ['green', 'took', event.name];
    case 'TimerStarted': {
      const length = formatDuration(event.until - event.at);
      if (event.purpose === 'sleep') return ['yellow', 'sleep', `${length}, until ${formatTime(event.until)}`];
      if (event.purpose === 'grace') return ['yellow', 'wait', `up to ${length} for ${event.step}, to undo it`];
      return event.purpose === 'retry'
        ? ['yellow', 'retry', `${event.step} in ${length}`]
        : ['dim', 'timer', `${length} for ${event.step}`];
    }
    case 'TimerFired':
      return event.key.endsWith(':timeout') ? ['red', 'timeout', event.key.replace(/:timeout$/, '')] : undefined;
    case 'ChildScheduled':
      return ['cyan', 'run', `${event.workflow} as ${event.id}`];
    case 'SendScheduled':
      return ['cyan', 'send', `${event.name} to ${event.to}`];
    case 'AskScheduled':
      return ['cyan', 'ask', withValue(`${event.name} of ${event.to}`, event.data)];
    case 'StepHeld':
      return ['red', 'held', event.key];
    case 'OutputSupplied':
      return ['green', 'supplied', withValue(event.key, event.output)];
    case 'GivenUp':
      return ['yellow', 'given up', event.which];
    case 'GoingBack':
      return ['yellow', 'go back', `to ${event.from}`];
    case 'HoldsRetried':
      return ['yellow', 'retried', ''];
    case 'Retried':
      if (event.supplies !== undefined) return ['green', 'supplied', withValue(event.supplies, event.output)];
      return ['yellow', 'retried', event.from === undefined ? '' : `from ${event.from}`];
    case 'UndoStarted':
      return ['yellow', 'undo', event.step];
    case 'ActivityAbandoned':
    case 'AskAbandoned':
      return ['yellow', 'abandon', event.key];
    case 'CancelRequested':
      return ['yellow', 'cancel', event.reason ?? ''];
    case 'Suspended':
    case 'Resumed':
      return ['yellow', event.type.toLowerCase(), ''];
    case 'WorkflowContinued':
      return ['bold', 'continue', withValue('as new', event.input)];
    case 'WorkflowCompleted':
      return ['green', 'completed', ''];
    // The worker's own log tells of a run that fails.
    default:
      return undefined;
  }
}
