/**
 * A `cron` as Temporal must be told it. Temporal wants both day fields to match, and around a change of the clocks its
 * calendars skip some ticks and double others. What cannot be made to give the same ticks is refused.
 */
import type { ScheduleSpec } from '@temporalio/client';
import { CronPattern } from 'croner';
import { NotSupported } from '../../client/not-supported.js';
import { Crontab } from '../../data/crontab.js';
import type { ScheduleDeclaration } from '../../data/declarations.js';
import { formatTime } from '../../data/time.js';
import { firstTime, wallTimeAt } from '../../data/wall-clock.js';
import type { Zone } from '../../data/zone.js';

const minute = 60_000;
const hour = 60 * minute;
const day = 24 * hour;
/** The calendar repeats after this, so a change of the clocks has fallen on every date that it can. */
const cycle = 28 * 366 * day;

/** The zone's offsets on either side of `at`. */
interface ClockChange {
  readonly at: number;
  readonly before: number;
  readonly after: number;
}

export function toScheduleSpec(workflow: string, { cron, timezone }: ScheduleDeclaration, now: number): ScheduleSpec {
  const refuse = (reason: string): never => {
    throw new NotSupported(
      `Temporal cannot follow the schedule of ${workflow}, "${cron}": ${reason}. Change it, or pass \`schedules: false\`.`,
    );
  };
  const crontab = new Crontab(cron, timezone);
  const [, , dayOfMonth = '', , dayOfWeek = ''] = cron.trim().split(/\s+/);
  if (!crontab.needsBothDays) refuse('it takes a day of the month or a day of the week, not both');
  if (/[LW]/i.test(dayOfMonth) || /[L#]/i.test(dayOfWeek)) refuse('it takes no L, W or #');

  const pattern = new CronPattern(cron.trim());
  const minutes = positions(pattern.minute);
  const rest = [
    positions(pattern.hour),
    positions(pattern.day, 1),
    positions(pattern.month, 1),
    positions(pattern.dayOfWeek),
  ];
  // Listed outright, since Temporal reads some ranges and names in another way.
  const listed = (at: readonly number[]): string[] => [[at, ...rest].join(' ')];
  const changes = changesOf(crontab.zone, now);
  const [first] = changes;
  if (!first) return { cronExpressions: listed(minutes), timezone };

  const isHourly = [pattern.hour, pattern.day, pattern.month, pattern.dayOfWeek].every((flags) => flags.every(Boolean));
  const inUtc = (offset: number): number[] =>
    minutes.map((each) => (each + 24 * 60 - offset / minute) % 60).sort((one, other) => one - other);
  const isSteady = changes.every(({ before, after }) => inUtc(before).join() === inUtc(after).join());
  if (crontab.isInterval && isHourly && isSteady) return { cronExpressions: listed(inUtc(first.before)) };

  const change = changes.find((each) => goesWrongAt(each, crontab, !pattern.dayOfWeek.every(Boolean)));
  if (change) {
    refuse(`it would skip or double a tick when the clocks of ${timezone} change, at ${formatTime(change.at)}`);
  }
  // From Greenwich eastwards, it would run the hour before a repeated one again.
  const otherHours = positions(pattern.hour.map((isSet) => Number(!isSet)));
  const skip = otherHours.length > 0 ? [{ hour: otherHours, minute: '*', second: '*' } as const] : [];
  return { cronExpressions: listed(minutes), skip, timezone };
}

function goesWrongAt({ at, before, after }: ClockChange, crontab: Crontab, namesWeekdays: boolean): boolean {
  const ticksIn = (from: number, to: number): boolean => crontab.wallTimeAfter(from - 1) < to;
  const [start, end] = [at + Math.min(before, after), at + Math.max(before, after)];
  const isWest = Math.min(before, after) < 0;
  // A skipped midnight gives its day the weekday of the day before.
  if (isWest && after > before && start % day === 0 && namesWeekdays && ticksIn(start - day, start + day)) return true;
  const isWholeHour = start % hour === 0 && end - start === hour;
  if (crontab.isInterval && isWholeHour && (isWest || after > before)) return false;
  return ticksIn(Math.floor(start / hour) * hour - (isWholeHour ? 0 : hour), Math.ceil(end / hour) * hour);
}

function changesOf(zone: Zone, now: number): ClockChange[] {
  const offsetAt = (time: number): number => wallTimeAt(time, zone) - time;
  const changes: ClockChange[] = [];
  for (let time = now; time < now + cycle; time += 14 * day) {
    const [before, after] = [offsetAt(time), offsetAt(time + 14 * day)];
    if (before === after) continue;
    changes.push({ at: firstTime(time, time + 14 * day, (each) => offsetAt(each) === after), before, after });
  }
  return changes;
}

function positions(flags: readonly number[], first = 0): number[] {
  return flags.flatMap((isSet, index) => (isSet ? first + index : []));
}
