import { describe, expect, it } from 'vitest';
import { entriesOf, ongoingOf, queuedOf } from '../../runtime/console/app/instance/entries.js';
import { marksOf } from '../../runtime/console/app/instance/marks.js';
import { drawFiles } from '../graph/projects.js';

function marks(steps: string, progress: object, standing: object = {}) {
  const text = `workflow: Sample\ninput: boolean\nactivities: { a: {}, b: {} }\nsteps: ${steps}`;
  const [{ diagram }] = drawFiles({ 'sample.yaml': text });
  const whole = { reached: [], failed: [], undone: [], ...progress };
  return Object.fromEntries(marksOf(diagram, { status: 'Running', waitingFor: [], ...standing }, whole));
}

describe("a diagram's marks", () => {
  it('show a guard as passed and its step as skipped', () => {
    expect(marks('[{ if: input, call: a }, { call: b }]', { reached: ['b'] }, { status: 'Completed' })).toEqual({
      ':start': 'done',
      'a:if': 'done',
      b: 'done',
      ':end': 'done',
    });
  });

  it('show the frames around a running step as running', () => {
    const waitingFor = [{ kind: 'activity', step: 'a' }];
    expect(marks('[{ race: { x: [{ call: a }] } }]', { reached: ['race', 'a'] }, { waitingFor })).toMatchObject({
      race: 'running',
      'race:1': 'running',
    });
  });

  it('fail a frame only for an error that left it', () => {
    const progress = { reached: ['do', 'a'], failed: ['a'] };
    expect(marks('[{ do: [{ call: a }] }]', progress).do).toBe('failed');
    expect(marks('[{ do: [{ call: a, catch: [] }] }]', progress).do).toBe('done');
  });

  it('tell a race that was won from one that failed', () => {
    const race = '[{ race: { x: [{ call: a }], y: [{ call: b }] } }]';
    const won = { reached: ['race', 'a', 'b'], cancelled: ['b'] };
    expect(marks(race, won)).toMatchObject({ race: 'done', 'race:1': 'done', 'race:2': 'cancelled' });
    expect(marks(race, { ...won, failed: ['a'] }).race).toBe('failed');
  });
});

describe("a timeline's entries", () => {
  const entries = (...events: { type: string; [detail: string]: unknown }[]) =>
    entriesOf(events.map((event, index) => ({ seq: index + 1, at: '2030-01-01T00:00:00.000Z', ...event })));

  it('pair each beginning with its own end, and keep what they cannot pair', () => {
    const found = entries(
      { type: 'ActivityCompleted', key: 'a[0]', step: 'a' },
      { type: 'ActivityScheduled', key: 'a[1]', activity: 'a' },
      { type: 'ActivityScheduled', key: 'a[2]', activity: 'a' },
      { type: 'ActivityFailed', key: 'a[2]' },
      { type: 'FromALaterRelease' },
    );
    expect(found.map(({ title, mark, ending }) => [title, mark, ending?.seq])).toEqual([
      ['a: completed', 'done', undefined],
      ['a', 'running', undefined],
      ['a', 'failed', 4],
      ['FromALaterRelease', undefined, undefined],
    ]);
  });

  it('tell the call that waits in a queue from the one that runs', () => {
    const call = { type: 'ActivityScheduled', step: 'pay', activity: 'pay' };
    const found = entries({ ...call, key: 'pay[0]' }, { ...call, key: 'pay[1]' });
    const waitingFor = ['activity', 'queue'].map((kind) => ({ kind, step: 'pay' }));
    expect([...queuedOf(found, waitingFor)]).toEqual([found[1]]);
  });

  it('tell the wait that goes on from the one that timed out a round before', () => {
    const wait = { type: 'WaitStarted', step: 'Code', names: ['Code'] };
    const found = entries({ ...wait, key: 'Code[0]' }, { ...wait, key: 'Code[1]' });
    expect([...ongoingOf(found, [{ kind: 'event', step: 'Code', name: 'Code' }])]).toEqual([found[1]]);
  });
});
