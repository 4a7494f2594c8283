import { type AnswerOf, type Call, type RequestOf, routeOf, type Values } from '../../client/calls/call.js';
import { idInQuery } from '../../client/calls/protocol.js';
import { type CallName, type Calls, rows } from '../../client/calls/table.js';
import type { Connection, RemoteCall } from './connection.js';

/** A function for each row of the table. With `isPatient`, it is repeated through an outage of any length. */
export type RemoteCalls = {
  readonly [Name in CallName]: (
    request: Partial<RequestOf<Calls[Name]>>,
    signal?: AbortSignal,
    isPatient?: boolean,
  ) => Promise<AnswerOf<Calls[Name]>>;
};

export function remoteCalls(connection: Connection): RemoteCalls {
  const entries = rows.map(([name, call]) => [
    name,
    async (request: Values, signal?: AbortSignal, isPatient?: boolean) =>
      await connection.send({ ...encode(call, request), signal, isPatient }),
  ]);
  return Object.fromEntries(entries);
}

function encode(call: Call, request: Values): RemoteCall {
  let { method, path } = routeOf(call);
  const query: string[] = [];
  const body: Record<string, unknown> = {};
  for (const [name, parameter] of Object.entries(call.parameters)) {
    if (request[name] === undefined) continue;
    const value = parameter.toWire ? parameter.toWire(request[name]) : request[name];
    if (parameter.in === 'body') {
      body[name] = value;
      continue;
    }
    const text = encodeURIComponent(String(value));
    // A proxy may decode or tidy a path, so only a plain id goes there.
    const isInQuery = parameter.in === 'query' || (name === 'id' && !/^[\w-]+$/.test(text));
    if (isInQuery) query.push(`${name}=${text}`);
    else if (name === 'workflow' && path.startsWith('/instances')) path = `/workflows/{workflow}${path}`;
    path = path.replace(`{${name}}`, isInQuery ? idInQuery : text);
  }
  if (query.length > 0) path += `?${query.join('&')}`;
  return { method, path, body: method === 'POST' ? body : undefined, isIdempotent: call.isIdempotent?.(request) };
}
