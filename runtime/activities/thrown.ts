/** What an activity threw, as a record of bounded size. It may be anything, and reading it may throw. */
import { inspect, types } from 'node:util';
import { mayBeCredentialName } from '../data/credential-name.js';
import { setField } from '../data/json.js';
import type { Thrown } from '../data/status.js';

/** The record is stored with every attempt. */
const mostErrors = 16;
const deepest = 8;
const mostFields = 12;
const longest = { message: 16_384, stack: 8000, inner: 1000, field: 200 };

/** Libraries hang credentials on their errors, and also the requests and commands that hold them. */
const request =
  /^_|^(?:req|request|env|sql|query)$|(?:argv?s?|cmd|command|config|connection(?:_?string)?|dsn|headers?|input|options|param(?:eter)?s|ur[il]|href)$/i;
const ownParts = new Set(['name', 'message', 'stack', 'code', 'cause', 'errors']);

type Draft = { -readonly [Part in keyof Thrown]: Part extends 'errors' ? Thrown[] : Thrown[Part] };

/** Breadth first, so that neither a long chain nor many members crowd out the other. */
export function recordOf(thrown: unknown): Thrown {
  const whole = describe(thrown, longest.stack);
  const seen = new Set([thrown]);
  const queue = [{ value: thrown, record: whole, depth: 0 }];
  for (const { value, record, depth } of queue) {
    const add = (inner: unknown): Draft | undefined => {
      if (queue.length >= mostErrors || depth >= deepest || seen.has(inner)) return undefined;
      if (isObject(inner)) seen.add(inner);
      const described = describe(inner, longest.inner);
      queue.push({ value: inner, record: described, depth: depth + 1 });
      return described;
    };
    const { members, count } = membersOf(value);
    // The end of a chain says the most, so it is the middle that is left out.
    const chain = causesOf(value, depth === deepest - 1 ? longest.inner : 1, seen);
    const cause = chain.length > 0 ? add(chain.at(-1)) : undefined;
    const errors = members.flatMap((member) => add(member) ?? []);
    const omitted = chain.length - (cause ? 1 : 0) + count - errors.length;
    Object.assign(record, cause && { cause }, errors.length > 0 && { errors }, omitted > 0 && { omitted });
  }
  return whole;
}

/** Its own message, or else a rendering of it. */
export function messageOf(thrown: unknown, most = longest.message): string {
  const message = typeof thrown === 'string' ? thrown : read(thrown, 'message');
  if (typeof message === 'string') return stored(message, most);
  return stored(
    inspect(plainCopy(thrown, 3), { maxStringLength: longest.inner, breakLength: Number.POSITIVE_INFINITY }),
    most,
  );
}

export function read(owner: unknown, field: string): unknown {
  return attempt(() => (isObject(owner) ? Reflect.get(owner, field) : undefined));
}

/** All of an error's text passes through here. */
function stored(text: string, most: number): string {
  // Digits before a query are a port.
  const masked = text.slice(0, 2 * most).replace(/(:\/\/[^\s/:@?#]*:)(?!\d{1,5}[?#])[^\s/]+@/g, '$1[password]@');
  return masked.length > most || text.length > 2 * most
    ? `${masked.slice(0, most - 1).replace(/\p{Cs}$/u, '')}…`
    : masked;
}

function describe(thrown: unknown, longestStack: number): Draft {
  const [name, said, code, stack] = ['name', 'message', 'code', 'stack'].map((field) => read(thrown, field));
  const message = messageOf(thrown, longest.inner);
  const record: Draft = { name: typeof name === 'string' ? stored(name, longest.field) : 'Error', message };
  if (typeof code === 'string') record.code = stored(code, longest.field);
  else if (Number.isFinite(code)) record.code = code as number;
  if (typeof stack === 'string') {
    // A long message would leave no room for the frames.
    const isLong = typeof said === 'string' && said.length > longestStack / 2;
    record.stack = stored(isLong ? stack.replace(said, () => stored(said, longest.field)) : stack, longestStack);
  }
  const fields = typeof said === 'string' ? plainFieldsOf(thrown) : undefined;
  return fields ? { ...record, fields } : record;
}

function causesOf(thrown: unknown, most: number, seen: ReadonlySet<unknown>): unknown[] {
  const chain = new Set<unknown>();
  for (let link = read(thrown, 'cause'); chain.size < most; link = read(link, 'cause')) {
    if (link === undefined || link === null || seen.has(link) || chain.has(link)) break;
    chain.add(link);
  }
  return [...chain];
}

/** Those of an `AggregateError` or a `SuppressedError`, and any error in a field, such as `original` or `errors.email`. */
function membersOf(thrown: unknown): { members: unknown[]; count: number } {
  const list = read(thrown, 'errors');
  const count = attempt(() => (Array.isArray(list) ? Number(list.length) : 0)) || 0;
  const listed = Array.from({ length: Math.min(count, mostErrors) }, (_, index) => read(list, String(index)));
  const fields = ['error', 'suppressed', ...namesOf(thrown).filter((name) => !ownParts.has(name))];
  // The error of a field named `password` is a member like any other.
  const named = count > 0 ? [] : keysOf(list).map((name) => read(list, name));
  const others = new Set([...named, ...fields.map((name) => read(thrown, name))].filter(types.isNativeError));
  others.delete(read(thrown, 'cause') as Error);
  return { members: [...listed, ...others], count: count + others.size };
}

/** No object is entered, since that is where a client keeps its request. */
function plainFieldsOf(thrown: unknown): Thrown['fields'] {
  const fields: Record<string, string | number | boolean> = {};
  let room = longest.inner;
  for (const name of namesOf(thrown).filter((name) => !ownParts.has(name))) {
    const value = read(thrown, name);
    const isText = typeof value === 'string' || typeof value === 'bigint';
    if (!(isText || typeof value === 'boolean' || Number.isFinite(value))) continue;
    const kept = isText ? stored(String(value), longest.field) : (value as number | boolean);
    room -= name.length + String(kept).length;
    if (room >= 0) setField(fields, name, kept);
  }
  return Object.keys(fields).length > 0 ? fields : undefined;
}

/** For what has no message. `inspect` alone would show credentials, and run the value's own code. */
function plainCopy(value: unknown, depth: number): unknown {
  if (!isObject(value)) return value;
  if (types.isDate(value)) return new Date(Date.prototype.getTime.call(value));
  if (depth === 0) return '…';
  const names = namesOf(value).slice(0, mostFields);
  const parts = names.map((name) => [name, plainCopy(read(value, name), depth - 1)] as const);
  return attempt(() => Array.isArray(value)) ? parts.map(([, item]) => item) : Object.fromEntries(parts);
}

/** Those that may be shown. The `status` of a `Response` is not its own. */
function namesOf(value: unknown): string[] {
  const own = keysOf(value);
  const names = new Set(read(value, 'status') === undefined ? own : ['status', ...own]);
  return [...names].filter((name) => name.length <= longest.field && !mayBeCredentialName(name) && !request.test(name));
}

function keysOf(value: unknown): string[] {
  if (!isObject(value) || ArrayBuffer.isView(value)) return [];
  return attempt(() => Object.keys(value).slice(0, 100)) ?? [];
}

function isObject(value: unknown): value is object {
  return Object(value) === value;
}

function attempt<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch {
    return undefined;
  }
}
