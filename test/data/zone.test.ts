// Running instances hold times that luxon worked out, so every result must be the one that it gives.
import fc from 'fast-check';
import { DateTime, Info } from 'luxon';
import { expect, it } from 'vitest';
import { judging } from '../../runtime/data/format-1.js';
import { firstTime, timeReaching } from '../../runtime/data/wall-clock.js';
import { zoneNamed } from '../../runtime/data/zone.js';
import { addCalendar } from '../../runtime/workflow/built-ins.js';

const [minute, day] = [60_000, 86_400_000];
const iso = (time: number) => new Date(time).toISOString();

function byLuxon(time, amount, name, isFormat1) {
  const start = DateTime.fromMillis(Date.parse(time), { zone: name });
  if (time.includes('T') || isFormat1) return iso(start.plus(amount).toMillis());
  const zone = { offsetAt: (at) => Math.round(start.zone.offset(at) * minute) };
  return iso(timeReaching(start.toUTC().plus(amount).toMillis(), zone));
}

function outcome(work) {
  try {
    return work();
  } catch (error) {
    return String(error);
  }
}

function compare(time, amount, name, isFormat1) {
  const own = outcome(() => judging(isFormat1, () => addCalendar(time, amount, name)));
  expect(own, `${time} + ${JSON.stringify(amount)} in ${name}`).toBe(
    outcome(() => byLuxon(time, amount, name, isFormat1)),
  );
}

const unusual = ['Australia/Lord_Howe', 'Pacific/Apia', 'America/Santiago', 'Africa/Casablanca', 'Antarctica/Troll'];
const named = fc.oneof(fc.constantFrom(...Intl.supportedValuesOf('timeZone')), fc.constantFrom(...unusual));
const others = ['UTC', 'gmt', 'utc+14', 'UTC-0:30', 'UTC+05:45', 'UTC-99:99', 'Etc/GMT+5', 'EST5EDT', 'asia/tokyo'];
const between = (first: string, last: string) =>
  fc.noBias(fc.integer({ min: Date.parse(first), max: Date.parse(last) }));

it('adds as luxon does, in any zone and year', () => {
  const count = fc.oneof(fc.integer({ min: -40, max: 40 }), fc.integer({ min: -3000, max: 3000 }), fc.constant(0));
  const property = fc.property(
    fc.oneof(
      between('0000-01-01', '9999-12-31'),
      between('0000-01-01', '0120-01-01'),
      between('1850-01-01', '2060-01-01'),
    ),
    fc.record({ years: count, months: count, days: count }),
    fc.oneof(named, fc.constantFrom(...others)),
    fc.constantFrom(10, 24),
    fc.boolean(),
    (time, amount, name, length, isFormat1) => compare(iso(time).slice(0, length), amount, name, isFormat1),
  );
  fc.assert(property, { seed: 1, numRuns: 1500 });
});

it('chooses as luxon does where the clocks change', () => {
  let changes = 0;
  const property = fc.property(
    named,
    between('1880-01-01', '2040-01-01'),
    fc.constantFrom(
      { days: 0 },
      { days: 1 },
      { days: -1 },
      { months: 7 },
      { months: -7 },
      { years: 30 },
      { years: -60 },
    ),
    (name, from, amount) => {
      const zone = Info.normalizeZone(name);
      const differs = (time) => zone.offset(time) !== zone.offset(from);
      const to = [200, 4000, 20_000].map((days) => from + days * day).find(differs);
      if (to === undefined) return;
      changes++;
      const change = firstTime(from, to, differs);
      for (const minutes of [-61, -60, -30, -1, 0, 1, 30, 59, 60, 90, 720]) {
        const wall = change + (zone.offset(from) + minutes) * minute;
        const origin = DateTime.fromMillis(wall, { zone: 'utc' }).minus(amount);
        compare(iso(origin.setZone(zone, { keepLocalTime: true }).toMillis()), amount, name, false);
        compare(origin.toISODate(), amount, name, false);
      }
    },
  );
  fc.assert(property, { seed: 1, numRuns: 200 });
  expect(changes).toBeGreaterThan(100);
});

it.each([{ years: 300_000 }, { months: -1e15 }, { days: 1e21 }])('fails as luxon does on %j', (amount) => {
  for (const time of ['2030-01-31', '2030-01-31T00:00:00Z']) {
    for (const name of ['UTC', 'Europe/Paris']) compare(time, amount, name, false);
    expect(() => addCalendar(time, amount)).toThrow('Invalid time value');
  }
});

it.each(['local', 'system', 'default', '', 'Paris', 'GMT+1', 'UTC+100', 'UTC+1:5', null])('%j is no zone', (name) => {
  expect(() => zoneNamed(name)).toThrow(`${JSON.stringify(name)} is not a time zone`);
});
