import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { formatDuration, parseDuration } from '../../runtime/data/duration.js';
import { checkInstanceId } from '../../runtime/data/instance-id.js';
import { toJson } from '../../runtime/data/json.js';
import { defaultLimits, resolveLimits } from '../../runtime/data/limits.js';
import { parseTime } from '../../runtime/data/time.js';
import { addCalendar, addTime, chunk, range } from '../../runtime/workflow/built-ins.js';

const copy = (value, limits = {}) => toJson(value, 'It', { ...defaultLimits, ...limits });

describe('toJson', () => {
  it('gives what a round trip gives', () => {
    const sameAsRoundTrip = (value) => void expect(JSON.stringify(copy(value))).toBe(JSON.stringify(value));
    fc.assert(fc.property(fc.jsonValue({ stringUnit: 'binary' }), sameAsRoundTrip), { seed: 1, numRuns: 300 });
    expect(copy({ at: new Date(0), gone: undefined, list: [undefined], zero: -0 })).toStrictEqual({
      at: '1970-01-01T00:00:00.000Z',
      list: [null],
      zero: 0,
    });
    expect(Object.keys(copy(JSON.parse('{"__proto__":1}')))).toEqual(['__proto__']);
  });

  const cycle = { next: {} };
  cycle.next = cycle;
  it.each([
    [{ lines: [{ cents: 1n }] }, 'lines[0].cents is a BigInt'],
    [{ 'a b': Number.NaN }, '["a b"] is NaN'],
    [{ seen: new Map() }, 'seen is a value of type Map'],
    [[new Date(Number.NaN)], '[0] is an invalid Date'],
    [cycle, 'next is a cycle'],
  ])('names the path of what is not JSON: case %#', (value, message) => {
    expect(() => copy(value)).toThrow(
      expect.objectContaining({ name: 'InvalidData', message: `It is not JSON: ${message}` }),
    );
  });

  it('counts bytes and depth exactly', () => {
    expect(copy('é'.repeat(4), { payloadBytes: 10 })).toBe('éééé');
    expect(() => copy('é'.repeat(5), { payloadBytes: 10 })).toThrow('limits.payloadBytes');
    expect(copy([[1]], { payloadDepth: 2 })).toEqual([[1]]);
    expect(() => copy([[[1]]], { payloadDepth: 2 })).toThrow('limits.payloadDepth');
  });

  it('refuses a small value that would expand without end', () => {
    const doubling = range(80).reduce((inner) => [inner, inner], []);
    expect(() => copy(doubling)).toThrow('limits.payloadBytes');
  });
});

describe('durations and times', () => {
  it('reads back what it writes', () => {
    const readsBack = (millis) => parseDuration(formatDuration(millis)) === millis;
    fc.assert(fc.property(fc.integer({ min: 0, max: 2 ** 40 }), readsBack), { seed: 1 });
  });

  it.each(['', '5', '1mo', '2 months', '1y', 'P1M', 'P1Y', 'P', 'PT', '-1s', '1h and 5m', '1e3s', '9999999w'])(
    'refuses the duration %j',
    (text) => expect(parseDuration(text)).toBeUndefined(),
  );

  it.each(['2030-02-30', '2030-01-01T10:00:00', '2030-13-01', '1 May 2030'])('refuses the time %j', (text) => {
    expect(parseTime(text)).toBeUndefined();
  });

  it('lets addTime alone go backwards', () => {
    expect(addTime('2030-01-02', '-1d12h')).toBe('2029-12-31T12:00:00.000Z');
  });

  it('refuses what would differ between workers or make no sense', () => {
    expect(() => addCalendar('2030-01-01', { days: 1 }, 'local')).toThrow('not a time zone');
    expect(() => addCalendar('2030-01-01', { months: 0.5 })).toThrow('whole numbers');
    expect(() => range(1e9)).toThrow(expect.objectContaining({ name: 'LimitExceeded' }));
    expect(() => chunk([1], 0)).toThrow(expect.objectContaining({ name: 'InvalidData' }));
  });
});

it('counts an id in characters, and refuses one that could not be stored as it is', () => {
  expect(checkInstanceId('🎉'.repeat(256))).toHaveLength(512);
  for (const id of ['', 'x'.repeat(257), 'a\nb', '\ud800', 7]) expect(() => checkInstanceId(id)).toThrow('instance id');
});

it('refuses a misspelt limit', () => {
  expect(() => resolveLimits({ step: 5 })).toThrow('"step" is not a limit');
  expect(resolveLimits({ steps: 5, payloadBytes: undefined })).toEqual({ ...defaultLimits, steps: 5 });
});
