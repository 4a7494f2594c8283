import { inspect } from 'node:util';
import type { Logger, LogMethod } from '../client/worker.js';
import { oneLine } from '../data/printable.js';
import { isError } from '../data/realm.js';

type Level = keyof Logger;

function loggerOf(method: (level: Level) => LogMethod): Logger {
  return { debug: method('debug'), info: method('info'), warn: method('warn'), error: method('error') };
}

/** One line on standard error for each entry, from `info` up. */
export const stderrLogger: Logger = loggerOf((level) => (first: object | string, message?: string): void => {
  if (level === 'debug') return;
  const words = typeof first === 'string' ? [first] : [message ?? '', ...describeFields(first)];
  const line = `${new Date().toISOString()} ${level} ${words.filter(Boolean).join(' ')}`;
  process.stderr.write(`${oneLine(line)}\n`);
});

/** `logger`, with `fields` added to each entry. */
export function withFields(logger: Logger, fields: object): Logger {
  return loggerOf((level) => (first: object | string, message?: string): void => {
    if (typeof first === 'string') logger[level](fields, first);
    else if (isError(first)) logger[level]({ ...fields, err: first }, message ?? first.message);
    else logger[level]({ ...fields, ...first }, message);
  });
}

function describeFields(fields: object): string[] {
  return Object.entries(fields).map(([name, value]) => {
    const shown = isError(value) ? `${value.name}: ${value.message}` : value;
    return `${name}=${inspect(shown, { breakLength: Number.POSITIVE_INFINITY, compact: true })}`;
  });
}
