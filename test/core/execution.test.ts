import { createHash } from 'node:crypto';
import { describe, expect, it } from 'vitest';
import { childId, derivedRandom, derivedUuid, idempotencyKey } from '../../runtime/core/derive.js';
import { UnreadEvents } from '../../runtime/core/turns.js';
import { defaultLimits } from '../../runtime/data/limits.js';
import { Execution } from '../../runtime/workflow/execution.js';

const anything = { problem: () => undefined, trim: (value) => value };
const onlyText = { ...anything, problem: (value) => (typeof value === 'string' ? undefined : 'it must be a string') };
const activity = (name, output = anything) => ({ name, input: anything, output });
const [a, b] = [activity('a'), activity('b')];
const Go = { name: 'Go', payload: anything };

const workflowOf = (body) => ({
  fingerprint: createHash('sha256').update(String(body)).digest('hex').slice(0, 16),
  signature: { name: 'W', version: 1, output: anything, events: [Go] },
  activities: [],
  errors: [],
  body,
});

/** An execution with the history that it has made. */
function session(body, history = [], limits = defaultLimits) {
  const execution = Execution.replay(workflowOf(body), history, limits);
  const give = (input, at = 0) => {
    const { events } = execution.apply(input, { seq: history.length + 1, at });
    history.push(...JSON.parse(JSON.stringify(events)));
    return events.slice(1).map(({ type, key }) => (key ? `${type} ${key}` : type));
  };
  if (history.length === 0)
    give({ type: 'WorkflowStarted', workflow: 'W', version: 1, instanceId: 'i', runId: 'r', input: null });
  return { execution, history, give };
}

const done = (key, output = null) => ({ type: 'ActivityCompleted', key, attempt: 1, output });
const failed = (key) => ({
  type: 'ActivityFailed',
  key,
  attempt: 1,
  error: { name: 'ActivityFailed', message: '', data: null },
});

function* aThenB($) {
  yield* $.step('a').call(a, 'first');
  return yield* $.step('b').call(b, 'first');
}

describe('replay', () => {
  it('goes on where the history ends, and ignores an answer that nothing waits for', () => {
    const first = session(aThenB);
    expect(first.give(done('a'))).toEqual(['ActivityScheduled b']);
    const second = session(aThenB, first.history);
    expect(second.give(done('a'))).toEqual([]);
    expect(second.give(done('b', 7))).toEqual(['WorkflowCompleted']);
    expect(second.history.at(-1)).toMatchObject({ seq: 6, output: 7 });
  });

  it('keeps the recorded input and due time when the definition has new ones', () => {
    const version = (input, duration) =>
      function* ($) {
        yield* $.step('a').limit({ timeout: duration }, () => $.step('a').call(a, input));
      };
    const { execution } = session(version('new', '0s'), session(version('old', '1h')).history);
    expect(execution.runningActivities()).toMatchObject([{ input: 'old' }]);
    expect(execution.nextTimer()).toMatchObject({ key: 'a:timeout', until: 3_600_000 });
  });

  it.each([
    [
      'another step',
      ($) => $.step('b').call(b),
      'has ActivityScheduled at "a" where the code has ActivityScheduled at "b"',
    ],
    ['another activity under the same id', ($) => $.step('a').call(b), 'at "a" (b)'],
    [
      'a result that the type refuses',
      ($) => $.step('a').call(activity('a', onlyText), 'first'),
      'it must be a string',
    ],
  ])('stalls on %s, which no catch or finally sees', (_, body, message) => {
    const first = session(aThenB);
    first.give(done('a', 1));
    const seen = [];
    function* guarded($) {
      try {
        yield* $.step('do').finally(
          () => body($),
          // biome-ignore lint/correctness/useYield: a clean-up need not wait
          function* () {
            seen.push('finally');
          },
        );
      } catch (thrown) {
        seen.push($.caught(thrown));
      }
    }
    const error = { name: 'Stalled', step: 'a', message: expect.stringContaining(message), data: null };
    expect(() => session(guarded, first.history)).toThrow(expect.objectContaining({ error }));
    expect(seen).toEqual([]);
  });

  it('passes the steps that history holds under a lower limit', () => {
    const first = session(aThenB);
    first.give(done('a'));
    expect(session(aThenB, first.history, { ...defaultLimits, steps: 1 }).give(done('b'))).toEqual([
      'WorkflowCompleted',
    ]);
  });

  it('does not take the undo of a step that met the limit for that step', () => {
    const limits = { ...defaultLimits, steps: 1 };
    function* undone($) {
      yield* $.step('a').call(a);
      yield* $.step('b').call(b, undefined, { compensate: { on: 'attempt', undo: () => $.step('undo').call(a) } });
    }
    const first = session(undone, [], limits);
    expect(first.give(done('a'))).toEqual(['ErrorRaised #1', 'UndoStarted b', 'ActivityScheduled undo']);
    expect(session(undone, first.history, limits).give(done('undo'))).toEqual(['UndoCompleted b', 'WorkflowFailed']);
  });
});

describe('patched', () => {
  function* patched($) {
    yield* $.step('a').call(a, 'first');
    if ($.patched('extra')) yield* $.step('extra/a').call(a);
    yield* $.step('b').call(b, 'first');
    return $.patched('extra');
  }

  it('is true for a run that has not reached it, and old code then stalls', () => {
    const run = session(patched, session(aThenB).history);
    expect(run.give(done('a'))).toEqual(['DefinitionChanged', 'PatchApplied extra', 'ActivityScheduled extra/a']);
    expect(() => session(aThenB, run.history)).toThrow('PatchApplied');
  });

  it('is false, and stays so, for a run that had passed it', () => {
    const old = session(aThenB);
    old.give(done('a'));
    const run = session(patched, old.history);
    expect(run.give(done('b'))).toEqual(['DefinitionChanged', 'WorkflowCompleted', 'PatchSkipped extra']);
    expect(run.history.at(-2)).toMatchObject({ output: false });
  });
});

it('repeats a failed undo on each retry(), though it fails in the very turn that repeats it', () => {
  function* body($) {
    const undo = () => {
      throw $.step('refuse').fail('No');
    };
    function* steps() {
      yield* $.step('a').call(a, undefined, { compensate: { undo } });
      yield* $.step('b').call(b);
    }
    yield* $.body.finally(
      () => $.step('saga').saga(steps),
      () => $.step('tidy').sleep('0s'),
    );
  }
  const { history, give } = session(body);
  give(done('a'));
  give(failed('b'));
  for (let retries = 0; retries < 3; retries++) {
    expect(session(body, history).give({ type: 'Retried' })).toEqual([
      'UndoStarted a',
      'ErrorRaised #1',
      'UndoFailed a',
      'WorkflowFailed',
    ]);
  }
});

it('finds the same unread events from history alone, across retry()', () => {
  function* body($) {
    yield* $.step('parallel').parallel({
      *failing() {
        try {
          yield* $.step('a').call(a);
        } catch (thrown) {
          const error = $.caught(thrown);
          yield* $.step('Go').wait(Go);
          throw $.rethrow(error);
        }
      },
    });
  }
  const first = session(body);
  first.give(failed('a'));
  first.give({ type: 'EventRaised', name: 'go', data: 1, raisedAt: 0 });
  expect(unreadEventsOf(first.history)).toEqual([]);

  const second = session(body, first.history);
  expect(second.give({ type: 'Retried' })).toEqual(['ActivityScheduled a']);
  expect(second.execution.unread()).toMatchObject([{ data: 1 }]);
  expect(unreadEventsOf(second.history)).toEqual(second.execution.unread());
});

it('derives ids and numbers as every release must', () => {
  const sha = (...parts) => createHash('sha256').update(JSON.stringify(parts)).digest('hex');
  const head = (uuid) => uuid.replaceAll('-', '').slice(0, 12);
  expect(idempotencyKey('r', 'a[0]')).toMatch(/^[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}$/);
  expect(head(idempotencyKey('r', 'a[0]'))).toBe(sha('call', 'r', 'a[0]').slice(0, 12));
  expect(head(childId('r', 'a'))).toBe(sha('child', 'r', 'a').slice(0, 12));
  expect(head(derivedUuid('r', 'a', 1))).toBe(sha('uuid', 'r', 'a', 1).slice(0, 12));
  expect(derivedRandom('r', 'a', 1)).toBe(Number.parseInt(sha('random', 'r', 'a', 1).slice(0, 13), 16) / 2 ** 52);
});

function unreadEventsOf(history) {
  const unread = new UnreadEvents();
  for (const event of history) unread.add(event);
  return history.filter(({ type, seq }) => type === 'EventRaised' && unread.has(seq));
}
