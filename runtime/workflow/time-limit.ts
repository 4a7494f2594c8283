import type { Steps } from '../core/fiber.js';
import { Group } from '../core/group.js';
import type { StepSite } from '../core/operation.js';
import type { Part } from '../core/recorder.js';
import { durationToMillis, formatDuration, parseDuration } from '../data/duration.js';
import { formatTime, timeToMillis } from '../data/time.js';
import { editable } from './editable.js';
import { Alarm } from './timer.js';

/**
 * With `waits`, the step begins with a wait for an event. It is then entered even if the limit has passed, since an
 * event raised in time must still be taken.
 */
export type TimeBound = ({ readonly timeout: string } | { readonly deadline: string }) & { readonly waits?: boolean };

class StepAlarm extends Alarm {
  /** As the code has it now, which may not be what was set. */
  private readonly timeout: string | undefined;

  constructor(site: StepSite, bound: TimeBound) {
    const timeout = editable(site, 'timeout', 'timeout' in bound ? bound.timeout : undefined);
    const due =
      'timeout' in bound ? { after: () => durationToMillis(timeout) } : { at: () => timeToMillis(bound.deadline) };
    super(site, `${site.key}:timeout`, 'timeout', due);
    this.timeout = timeout;
  }

  /** Completes "did not finish …". */
  get limit(): string {
    const { length, timeout } = this;
    if (length === undefined) return `by ${formatTime(this.until)}`;
    const isAsSet = typeof timeout === 'string' && Math.abs((parseDuration(timeout) ?? Number.NaN) - length) < 1;
    return `within ${isAsSet ? timeout : formatDuration(length)}`;
  }
}

/** Gives `undefined` if the time ran out. */
export function* within<T>(site: StepSite, bound: TimeBound, body: () => Steps<T>): Steps<{ value: T } | undefined> {
  const { fiber, id } = site;
  const alarm = new StepAlarm(site, bound);
  const inTime = yield* underAlarm(alarm, bound, body, 'timed with fallback');
  if (!inTime) fiber.timeouts = (fiber.timeouts ?? new Map()).set(id, alarm.origin);
  return inTime;
}

/** Raises `Timeout` if the time ran out. */
export function* limited<T>(site: StepSite, bound: TimeBound, body: () => Steps<T>): Steps<T> {
  const alarm = new StepAlarm(site, bound);
  const inTime = yield* underAlarm(alarm, bound, body, 'timed');
  if (inTime) return inTime.value;
  const message = `${site.id || 'The workflow'} did not finish ${alarm.limit}`;
  throw site.run.raise(site.id, { name: 'Timeout', message, data: null }, alarm.origin);
}

function* underAlarm<T>(
  alarm: Alarm,
  bound: TimeBound,
  body: () => Steps<T>,
  part: Part,
): Steps<{ value: T } | undefined> {
  const { run, fiber: owner } = alarm.site;
  if (alarm.isPast && !(alarm.wasStarted ?? bound.waits)) {
    alarm.skip();
    return undefined;
  }

  let inTime: { value: T } | undefined;
  const expired = alarm.isPast || owner.limit?.expired === true;
  const limit = { step: alarm.site.id, timer: alarm, outer: owner.limit, expired };
  const group = new Group<T>(run.scheduler, owner, {
    count: 1,
    width: 1,
    *branch(_index, fiber) {
      fiber.limit = limit;
      return yield* run.recorder?.within(part, alarm.key, body) ?? body();
    },
    finished(_index, value) {
      inTime = { value };
    },
  });
  // An expired step goes through the timer too, so that the engine first delivers the events raised in time.
  alarm.set(() => group.stop());
  try {
    yield* group.join();
  } finally {
    alarm.clear();
  }
  return inTime;
}
