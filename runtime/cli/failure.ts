import { getSystemErrorMap } from 'node:util';
import { CommanderError } from 'commander';
import { printError } from './terminal.js';

export const exitCodes = { ok: 0, failed: 1, wrongCall: 2 } as const;

/** The input or the workflow is at fault: exit code 1. */
export class Failure extends Error {}

/** The command was called wrongly: exit code 2. */
export class WrongCall extends Error {}

/** Prints one message, with no stack trace unless `WFC_DEBUG` is set, and gives the exit code. */
export function reportFailure(error: unknown): number {
  if (error instanceof CommanderError) return error.exitCode === 0 ? exitCodes.ok : exitCodes.wrongCall;
  printError(process.env.WFC_DEBUG && error instanceof Error && error.stack ? error.stack : explain(error));
  return error instanceof WrongCall ? exitCodes.wrongCall : exitCodes.failed;
}

/** What went wrong, in a line: "definitions/a.yaml: permission denied". */
export function explain(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  // A connection that was tried on several addresses fails with no message of its own.
  if (error instanceof AggregateError && !error.message) return explain(error.errors[0]);
  const { errno, path }: NodeJS.ErrnoException = error;
  const reason = errno === undefined ? undefined : getSystemErrorMap().get(errno)?.[1];
  if (reason && path) return `${path}: ${reason}`;
  const isDefect = error instanceof TypeError || error instanceof ReferenceError || error instanceof RangeError;
  return isDefect ? `${error.name}: ${error.message} (WFC_DEBUG=1 shows where)` : error.message;
}

export function hasCode(error: unknown, ...codes: string[]): boolean {
  return error instanceof Error && 'code' in error && codes.includes(String(error.code));
}
