import type { ErrorRecord } from '../../data/status.js';

/** A value on one line, for a report. */
export function show(value: unknown, longest = 300): string {
  const text = JSON.stringify(value) ?? 'nothing';
  return text.length > longest ? `${text.slice(0, longest)}…` : text;
}

export function describeError({ name, message, data }: ErrorRecord): string {
  return `${name}${data === null ? '' : ` ${show(data)}`}${message && `: ${message}`}`;
}
