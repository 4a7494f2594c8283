/** The `cause` of an error as text, for terminals, logs and pages. */
import type { Thrown } from './status.js';

const longestMessageInLine = 200;
const mostInLine = 8;

/** What follows an error's message on its line: ` (code E1); caused by Error: certificate has expired`. */
export function causesInLine(thrown: Thrown | undefined): string {
  if (!thrown) return '';
  const inner = within(thrown);
  const shown = inner.slice(0, mostInLine).map(({ relation, error }) => {
    const { message = '' } = error;
    const brief = message.length > longestMessageInLine ? `${message.slice(0, longestMessageInLine)}…` : message;
    return `; ${relation} ${headingOf({ name: error.name, message: brief })}${codeOf(error)}`;
  });
  return codeOf(thrown) + shown.join('') + (inner.length > mostInLine ? '; …' : '');
}

/** Each error in it, with its fields and the first frames of its stack. */
export function causeLines(thrown: Thrown, mostFrames = Number.POSITIVE_INFINITY): string[] {
  const linesOf = (error: Thrown, opening: string, indent: string): string[] => {
    const { message, fields, stack, omitted } = error;
    const rows = stack?.split('\n') ?? [];
    // An error that format 1 stored has its message only in its stack.
    const heading = message === undefined && rows[0] ? rows[0] : headingOf(error);
    const frames = rows.filter((row) => /^\s+at /.test(row));
    return [
      ...`${opening}${heading}${codeOf(error)}`.split('\n'),
      ...(fields ? [`    ${JSON.stringify(fields)}`] : []),
      ...(frames.length > 0 ? frames : rows.filter((row) => row && !heading.includes(row))).slice(0, mostFrames),
      ...(omitted ? [`    (${omitted} more of its causes and members are not kept)`] : []),
    ].map((line) => indent + line);
  };
  const inner = within(thrown).flatMap(({ relation, error, depth }) =>
    linesOf(error, `${relation} `, '  '.repeat(depth)),
  );
  return [...linesOf(thrown, '', ''), ...inner];
}

/** Its members, each with all that is within it, and then its cause. `depth` counts the lists of members. */
function within({ errors = [], cause }: Thrown, depth = 0): { relation: string; error: Thrown; depth: number }[] {
  return [
    ...errors.flatMap((error) => [{ relation: 'including', error, depth: depth + 1 }, ...within(error, depth + 1)]),
    ...(cause ? [{ relation: 'caused by', error: cause, depth }, ...within(cause, depth)] : []),
  ];
}

function headingOf({ name, message }: Thrown): string {
  return message ? `${name}: ${message}` : name;
}

function codeOf({ code, message }: Thrown): string {
  return code === undefined || (typeof code === 'string' && message?.includes(code)) ? '' : ` (code ${code})`;
}
