import { formatDuration } from '../../data/duration.js';

const dateAndTime = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'medium' });
const day = new Intl.DateTimeFormat(undefined, { dateStyle: 'full' });
const clock = new Intl.DateTimeFormat(undefined, { timeStyle: 'medium' });
const relative = new Intl.RelativeTimeFormat('en');
const units = [
  ['day', 86_400_000],
  ['hour', 3_600_000],
  ['minute', 60_000],
  ['second', 1000],
] as const;

export function formatCount(count: number): string {
  return count.toLocaleString('en');
}

export function formatTime(time: string): string {
  return dateAndTime.format(new Date(time));
}

export function formatDay(time: string): string {
  return day.format(new Date(time));
}

export function formatClock(time: string): string {
  return clock.format(new Date(time));
}

/** "in 7 days", "3 minutes ago". */
export function formatDistance(time: string): string {
  const distance = Date.parse(time) - Date.now();
  const unit = units.find(([, length]) => Math.abs(distance) >= length * 0.99);
  return unit ? relative.format(Math.round(distance / unit[1]), unit[0]) : 'just now';
}

/** In its two largest units. */
export function formatSpan(from: string, to: string): string {
  const millis = Math.max(Date.parse(to) - Date.parse(from), 0);
  if (millis < 1000) return `${millis}ms`;
  if (millis < 60_000) return `${Number((millis / 1000).toFixed(1))}s`;
  return (formatDuration(Math.round(millis / 1000) * 1000).match(/\d+\D+/g) ?? []).slice(0, 2).join(' ');
}

/** A time as a `datetime-local` input holds it; empty for what is no time. */
export function toLocalInput(time: string): string {
  const date = new Date(time);
  if (Number.isNaN(date.getTime())) return '';
  return new Date(date.getTime() - date.getTimezoneOffset() * 60_000).toISOString().slice(0, 19);
}

export function fromLocalInput(text: string): string | undefined {
  const date = new Date(text);
  return Number.isNaN(date.getTime()) ? undefined : date.toISOString();
}

export function capitalised(word: string): string {
  return word.charAt(0).toUpperCase() + word.slice(1);
}
