import { matches } from './matching.js';

/** What decides whether a mock's answer is the one for a call. */
export interface Fitting {
  /** The fields that the input must have. */
  readonly when?: unknown;
  /** The fields of the progress that the attempt must be given, or `null` for one that is given none. */
  readonly whenProgress?: unknown;
  /** How many calls it answers. */
  readonly times?: number | undefined;
}

/** Gives a function that finds the first answer that fits an attempt, and counts its use. */
export function chooserOf<Answer extends Fitting>(
  answers: readonly Answer[],
): (input: unknown, progress: unknown) => Answer | undefined {
  const uses = answers.map((answer) => ({ answer, left: answer.times ?? Number.POSITIVE_INFINITY }));
  return (input, progress = null) => {
    const use = uses.find(
      ({ answer, left }) => left > 0 && fits(answer.when, input) && fits(answer.whenProgress, progress),
    );
    if (use) use.left--;
    return use?.answer;
  };
}

function fits(pattern: unknown, value: unknown): boolean {
  return pattern === undefined || matches(pattern, value);
}

/** An error with any name, and a stack that is the same on every run. */
export function namedError(name: string, message = name, data?: unknown, code?: unknown): Error {
  return Object.assign(new Error(message), { name, data, code, stack: `${name}: ${message}` });
}
