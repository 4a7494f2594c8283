import { expect, it } from 'vitest';
import { MemoryStore } from '../../runtime/stores/memory/store.js';
import { addCalendar } from '../../runtime/workflow/built-ins.js';
import { loadScenarios } from '../support/scenarios.js';

it.each([
  ['2031-03-01', { months: 1 }, 'America/Chicago', '2031-04-01T05:00'],
  ['2031-01-31', { months: 1 }, 'Asia/Tokyo', '2031-02-27T15:00'],
  ['2032-02-29', { years: 1 }, 'Pacific/Honolulu', '2033-02-28T10:00'],
  ['2031-03-01', {}, 'Pacific/Kiritimati', '2031-02-28T10:00'],
  ['2031-03-01', { days: -1 }, undefined, '2031-02-28T00:00'],
  ['2031-03-01', { days: 1 }, 'UTC-5', '2031-03-02T05:00'],
  // To and from a day with no midnight, and to one with two.
  ['2030-09-07', { days: 1 }, 'America/Santiago', '2030-09-08T04:00'],
  ['2030-09-08', { days: 1 }, 'America/Santiago', '2030-09-09T03:00'],
  ['2030-12-03', { months: -1 }, 'America/Havana', '2030-11-03T04:00'],
  ['2031-03-01T00:00:00Z', { months: 1 }, 'America/Chicago', '2031-03-28T23:00'],
])('adds to %s %j in %s', (time, amount, zone, expected) => {
  expect(addCalendar(time, amount, zone)).toBe(`${expected}:00.000Z`);
});

it('gives the same day in a workflow and in a mock', async () => {
  const later = `"\${ addCalendar(input, { months: 1 }, 'America/Chicago') }"`;
  const run = await loadScenarios({
    'w.yaml': `workflow: Renewal
input: date
output: string[]
activities: { due: { input: date, output: string } }
steps: [{ call: due, with: "\${ input }", as: due }, return: ["\${ due }", ${later}]]`,
    'w.test.yaml': `test: Renewal
cases:
  - name: a month later
    input: 2031-03-01
    mocks: { due: { returns: ${later} } }
    expect: { output: [2031-04-01T05:00:00.000Z, 2031-04-01T05:00:00.000Z] }`,
  });
  expect(await run(() => new MemoryStore())).toEqual([]);
});
