import fc from 'fast-check';
import { expect, it } from 'vitest';
import { Crontab } from '../../runtime/data/crontab.js';
import { ticksOf } from '../support/ticks.js';

const [minute, hour, day] = [60_000, 3_600_000, 86_400_000];
const search = { seed: 1, numRuns: 40 };

/** A field's text beside the values that it stands for, so that the oracle parses nothing. */
function field(least: number, most: number, names = '', value = fc.integer({ min: least, max: most })) {
  const span = (from, to, step = 1) =>
    Array.from({ length: Math.floor((to - from) / step) + 1 }, (_, n) => from + n * step);
  const step = fc.integer({ min: 1, max: Math.min(most, 20) });
  const part = fc
    .tuple(value, fc.option(value), fc.option(step, { freq: 2 }), fc.boolean())
    .map(([a, b, by, named]) => {
      const spell = (each) => (named && names.split(' ')[each - least]) || `${each}`;
      if (b === null) return { text: spell(a), values: [a] };
      const [from, to] = [Math.min(a, b), Math.max(a, b)];
      return { text: `${spell(from)}-${spell(to)}${by ? `/${by}` : ''}`, values: span(from, to, by ?? 1) };
    });
  return fc.oneof(
    fc.constant({ text: '*', values: span(least, most) }),
    step.map((by) => ({ text: `*/${by}`, values: span(least, most, by) })),
    {
      weight: 3,
      arbitrary: fc.array(part, { minLength: 1, maxLength: 2 }).map((parts) => ({
        text: parts.map(({ text }) => text).join(),
        values: parts.flatMap(({ values }) => values),
      })),
    },
  );
}

it.each([
  ['Europe/Paris', '2030-03-31T01:00Z', '2030-10-27T01:00Z'],
  ['America/New_York', '2030-03-10T07:00Z', '2030-11-03T06:00Z'],
  ['Australia/Lord_Howe', '2030-10-05T15:30Z', '2030-04-06T15:00Z'],
  ['America/Santiago', '2030-09-08T04:00Z', '2030-04-07T03:00Z'],
  ['America/Havana', '2030-03-10T05:00Z', '2030-11-03T05:00Z'],
  ['America/Nuuk', '2030-03-31T01:00Z', '2030-10-27T01:00Z'],
  ['Antarctica/Troll', '2030-03-31T01:00Z', '2030-10-27T01:00Z'],
  ['Pacific/Chatham', '2030-09-28T14:00Z', '2030-04-06T14:00Z'],
])('ticks as a daemon that reads the clocks of %s every minute', (timeZone, ...changes) => {
  const format = new Intl.DateTimeFormat('sv', { timeZone, dateStyle: 'short', timeStyle: 'short' });
  for (const change of changes.map(Date.parse)) {
    const times = Array.from({ length: 12 * 60 }, (_, n) => change - 6 * hour + n * minute);
    const walls = times.map((time) => Date.parse(`${format.format(time).replace(' ', 'T')}Z`));
    expect(walls.at(-1) - walls[0]).not.toBe(times.at(-1) - times[0]);
    const hours = field(0, 23, '', fc.constantFrom(22, 23, 0, 1, 2, 3));
    const property = fc.property(field(0, 59), hours, fc.nat(times.length - 1), (m, h, outage) => {
      const matches = (wall) =>
        m.values.includes((wall / minute) % 60) && h.values.includes(Math.floor(wall / hour) % 24);
      let latest = walls[0];
      const expected = times.filter((_, n) => {
        if (m.text[0] === '*' || h.text[0] === '*') return n > 0 && matches(walls[n]);
        let isDue = false;
        for (; latest < walls[n]; latest += minute) isDue ||= matches(latest + minute);
        return isDue;
      });
      const crontab = new Crontab(`${m.text} ${h.text} * * *`, timeZone);
      const now = times[outage] + 999;
      expect(ticksOf(crontab, times[0], times.at(-1))).toEqual(expected);
      expect(crontab.nextAfter(now) <= times.at(-1) ? crontab.nextAfter(now) : undefined).toBe(
        expected.find((tick) => tick > now),
      );
      expect(crontab.lastBetween(times[0], now)).toBe(expected.findLast((tick) => tick <= now));
    });
    fc.assert(property, { ...search, numRuns: 12 });
  }
});

it('picks the days that crontab picks', () => {
  const months = field(1, 12, 'JAN FEB MAR APR MAY JUN jul aug sep oct nov dec');
  const weekdays = field(0, 7, 'SUN MON TUE WED thu fri sat');
  const dates = Array.from({ length: 500 }, (_, n) => new Date(Date.UTC(2031, 0, 1, 8) + n * day));
  const property = fc.property(field(1, 31), months, weekdays, (dom, month, dow) => {
    const expected = dates.filter((date) => {
      const days = [dom.values.includes(date.getUTCDate()), dow.values.some((each) => each % 7 === date.getUTCDay())];
      const isDay = dom.text[0] === '*' || dow.text[0] === '*' ? days.every(Boolean) : days.some(Boolean);
      return isDay && month.values.includes(date.getUTCMonth() + 1);
    });
    const crontab = new Crontab(`0 8 ${dom.text} ${month.text} ${dow.text}`);
    expect(ticksOf(crontab, +dates[0] - 1, +dates.at(-1))).toEqual(expected.map(Number));
  });
  fc.assert(property, { ...search, numRuns: 200 });
});

it.each([
  ['*/7 * 1-5', '07-01 07-08 07-15 07-22 07-29'],
  ['1-7 * +MON', '06-03 07-01'],
  ['1,2 * */7', '06-02'],
  ['? 6 FRI-SUN/2', '06-02 06-07 06-09 06-14 06-16 06-21 06-23 06-28 06-30'],
  ['L * *', '06-30 07-31'],
  ['LW * *', '06-28 07-31'],
  ['1W,15W * ?', '06-03 06-14 07-01 07-15'],
  ['* * FRI#2', '06-14 07-12'],
  ['* * 7#1', '06-02 07-07'],
  ['* * SUN#1', '06-02 07-07'],
  ['* * 1#1,7L', '06-03 06-30 07-01 07-28'],
  ['L * 5L', '06-28 06-30 07-26 07-31'],
])('runs "0 0 %s" on %s of June and July 2030', (days, expected) => {
  const ticks = ticksOf(new Crontab(`0 0 ${days}`), Date.UTC(2030, 5, 1) - 1, Date.UTC(2030, 6, 31));
  expect(ticks.map((tick) => new Date(tick).toISOString().slice(5, 10)).join(' ')).toBe(expected);
});

it('finds a day that is years away, and none where the clocks always skip the time', () => {
  expect(new Crontab('0 0 29 2 +MON').nextAfter(Date.UTC(2030, 0))).toBe(Date.UTC(2044, 1, 29));
  expect(new Crontab('*/30 2 * 3 SUN#2', 'America/New_York').nextAfter(Date.UTC(2030, 0))).toBeUndefined();
});
