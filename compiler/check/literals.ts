import { parseDuration } from '../../runtime/data/duration.js';
import { checkInstanceId } from '../../runtime/data/instance-id.js';
import { parseTime } from '../../runtime/data/time.js';
import { didYouMean } from '../../runtime/data/words.js';
import type { Span } from '../model/source.js';
import type { Tools } from './table.js';

// Each of these reports the text that it refuses.

export function isDuration(text: string, span: Span, { report }: Tools): boolean {
  if (parseDuration(text) !== undefined) return true;
  report('invalid-duration', span, { text, help: durationHelp(text.trim()) });
  return false;
}

function durationHelp(text: string): string | undefined {
  if (/^[\d.]+$/.test(text)) return `add its unit; for seconds, write ${text}s`;
  if (text.startsWith('-')) return 'only addTime() takes a negative duration';
  if (/[\d}]\s*(?:mo|months?|y|yrs?|years?)\b/i.test(text) || /^P[^T]*[YM]/.test(text)) {
    return 'months and years vary in length; use days, or a time from addCalendar() in "sleepUntil" or "deadline"';
  }
  return parseTime(text) === undefined ? readHelp(text) : 'for a time, use "sleepUntil" or "deadline"';
}

export function isTime(text: string, span: Span, { report }: Tools): boolean {
  if (parseTime(text) !== undefined) return true;
  const isLength = parseDuration(text) !== undefined;
  report('invalid-time', span, { text, help: isLength ? 'for a duration, use "sleep" or "timeout"' : readHelp(text) });
  return false;
}

function readHelp(text: string): string | undefined {
  return /^[a-z]\w*(?:\.\w+|\(.*\))+$/.test(text) ? `to evaluate it, write \${ ${text} }` : undefined;
}

export function isTimezone(name: string, span: Span, { report }: Tools): boolean {
  try {
    new Intl.DateTimeFormat('en', { timeZone: name });
    return true;
  } catch {
    const zones = Intl.supportedValuesOf('timeZone');
    const city = zones.find((zone) => zone.endsWith(`/${name}`));
    report('invalid-timezone', span, { name, help: city ? `did you mean "${city}"?` : didYouMean(name, zones) });
    return false;
  }
}

export function isInstanceId(text: string, span: Span, { report }: Tools): boolean {
  try {
    checkInstanceId(text);
    return true;
  } catch {
    report('invalid-instance-id', span, { text });
    return false;
  }
}
