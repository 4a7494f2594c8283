import { StoreError, type StoreFailure } from '../store-error.js';

const poolSize = '7 connections for each wfc engine with one worker';

/** The SQLSTATE of an error that the server sent. */
function stateOf(error: unknown): string | undefined {
  const { severity, code } = Object(error);
  return severity === undefined ? undefined : code;
}

export const idleTimeout = '25P03';
export const tooManyConnections = '53300';

/** No answer came, and none is on its way. */
export class Silence extends Error {
  constructor() {
    super('it did not answer');
  }
}

export function isFromServer(error: unknown): boolean {
  return stateOf(error) !== undefined;
}

export function hasState(error: unknown, state: string): boolean {
  return stateOf(error) === state;
}

/** The connection is gone, and with it any answer to what had been sent. */
export function isLost(error: unknown): boolean {
  if (error instanceof StoreError) return false;
  const state = stateOf(error);
  return state === undefined || /^(08|57P0|25P0[34]|53300)/.test(state);
}

/** A check that failed, a deadlock, a lock that was waited for too long, or an id that another transaction took first. */
export function isRace(error: unknown): boolean {
  return (
    /^(40|55P03)/.test(stateOf(error) ?? '') || ['instances_by_id', 'event_ids_pkey'].includes(Object(error).constraint)
  );
}

/** A standby, a wrong password, a missing right, database or table: no smaller batch would fare better. */
function isUnusable(error: unknown): boolean {
  return /^(25006|28|3D|3F|42)/.test(stateOf(error) ?? '');
}

/** The schema, or one of its tables, is not there. */
export function isMissing(error: unknown): boolean {
  return /^(3F000|42P01)/.test(stateOf(error) ?? '');
}

/** A prepared statement is missing, or its name is taken: the connection is not this client's alone. */
function isUnprepared(error: unknown): boolean {
  return /^(26000|42P05)/.test(stateOf(error) ?? '');
}

export function unprepared(place: string, options?: ErrorOptions): StoreError {
  const message =
    `${place} is behind a pooler that does not support prepared statements. ` +
    `Connect to the database itself, pool by session with ${poolSize}, ` +
    'or give PgBouncer 1.21 or later a max_prepared_statements of 200.';
  return new StoreError('unavailable', message, options);
}

export function keptWaiting(): Error {
  return new Error(
    'it took a connection, but did not answer on it. ' +
      `If it is a pooler, its pool is used up or its database is down. A pool by session needs ${poolSize}.`,
  );
}

/** `place` names the database, without the password. */
export function explain(place: string, error: unknown, failure?: StoreFailure): StoreError {
  if (error instanceof StoreError) return error;
  if (isUnprepared(error)) return unprepared(place, { cause: error });
  const lost = isLost(error);
  const kind = failure ?? (lost || isUnusable(error) ? 'unavailable' : isRace(error) ? 'conflict' : 'refused');
  const { message, code } = Object(error);
  return new StoreError(kind, `${place} ${lost ? 'cannot be reached' : 'failed'}: ${message || code}`, {
    cause: error,
  });
}
