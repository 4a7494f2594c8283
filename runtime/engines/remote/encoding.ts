/** A call as a request to its own route, or as a line of a batch. */
import { type Route, routeOf, type Values } from '../../client/calls/call.js';
import { idInQuery } from '../../client/calls/protocol.js';
import type { HttpRequest } from './transport.js';

export interface EncodedCall {
  readonly name: string;
  readonly row: Route;
  /** Those of the path, the query and the headers. */
  readonly parameters: Readonly<Record<string, string>>;
  /** Only a call that changes something has one. */
  readonly body: string | undefined;
}

export function encode(name: string, row: Route, request: Values): EncodedCall {
  const parameters: Record<string, string> = {};
  const body: Record<string, unknown> = {};
  for (const [key, parameter] of Object.entries(row.parameters)) {
    if (request[key] === undefined) continue;
    const value = parameter.toWire ? parameter.toWire(request[key]) : request[key];
    if (parameter.in === 'body') body[key] = value;
    else parameters[key] = String(value);
  }
  return { name, row, parameters, body: row.route.startsWith('POST') ? JSON.stringify(body) : undefined };
}

export function toRequest({ row, parameters, body }: EncodedCall, trace: Record<string, string>): HttpRequest {
  let { method, path } = routeOf(row);
  const query: string[] = [];
  const headers = { ...trace };
  for (const [name, value] of Object.entries(parameters)) {
    const place = row.parameters[name]?.in;
    if (place === 'header') {
      headers[name] = value;
      continue;
    }
    const text = encodeURIComponent(value);
    // A proxy may decode or tidy a path, so only a plain id goes there.
    const isInQuery = place === 'query' || (name === 'id' && !/^[\w-]+$/.test(text));
    if (isInQuery) query.push(`${name}=${text}`);
    else if (name === 'workflow' && path.startsWith('/instances')) path = `/workflows/{workflow}${path}`;
    path = path.replace(`{${name}}`, isInQuery ? idInQuery : text);
  }
  if (query.length > 0) path += `?${query.join('&')}`;
  return { method, path, headers, body };
}

export function toLine({ name, parameters, body }: EncodedCall, trace: Record<string, string>): string {
  const head = JSON.stringify({ call: name, parameters, ...trace });
  return body === undefined ? `${head}\n` : `${head.slice(0, -1)},"body":${body}}\n`;
}
