import type { AnswerOf, RequestOf, Values } from '../../client/calls/call.js';
import { type CallName, type Calls, rows } from '../../client/calls/table.js';
import type { Connection, SendOptions } from './connection.js';

/** A function for each row of the table. */
export type RemoteCalls = {
  readonly [Name in CallName]: (
    request: Partial<RequestOf<Calls[Name]>>,
    options?: SendOptions,
  ) => Promise<AnswerOf<Calls[Name]>>;
};

export function remoteCalls(connection: Connection): RemoteCalls {
  const entries = rows.map(([name, row]) => [
    name,
    (request: Values, options: SendOptions = {}) => connection.send(name, row, request, options),
  ]);
  return Object.fromEntries(entries);
}
