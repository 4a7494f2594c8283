/** A value on one line, for a report. */
export function show(value: unknown, longest = 300): string {
  const text = JSON.stringify(value) ?? 'nothing';
  return text.length > longest ? `${text.slice(0, longest)}…` : text;
}
