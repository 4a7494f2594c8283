import { matches } from './matching.js';

/** What decides whether a mock's answer is the one for a call. */
export interface Fitting {
  /** The fields that the input must have. */
  readonly when?: unknown;
  /** How many calls it answers. */
  readonly times?: number | undefined;
}

/** Gives a function that finds the first answer that fits an input, and counts its use. */
export function chooserOf<Answer extends Fitting>(answers: readonly Answer[]): (input: unknown) => Answer | undefined {
  const uses = answers.map((answer) => ({ answer, left: answer.times ?? Number.POSITIVE_INFINITY }));
  return (input) => {
    const use = uses.find(({ answer, left }) => left > 0 && (answer.when === undefined || matches(answer.when, input)));
    if (use) use.left--;
    return use?.answer;
  };
}

/** An error with any name, and a stack that is the same on every run. */
export function namedError(name: string, message = name, data?: unknown, code?: unknown): Error {
  return Object.assign(new Error(message), { name, data, code, stack: `${name}: ${message}` });
}
