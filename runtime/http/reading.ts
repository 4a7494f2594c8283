/** What a request says in its body and its query. A mistake throws `InvalidData` or `LimitExceeded`. */
import { checkCount, quote } from '../client/options.js';
import { InvalidData } from '../data/errors.js';
import type { Json } from '../data/json.js';
import type { Limits } from '../data/limits.js';
import { checkExactIntegers, parseJson } from '../data/wire.js';
import type { Call } from './exchange.js';
import { defaultPageSize, largestPageSize } from './protocol.js';

const theBody = 'The body';
const utf8 = new TextDecoder('utf-8', { fatal: true });

export async function readBody(call: Call): Promise<string> {
  try {
    return utf8.decode(await call.env.bytes());
  } catch (error) {
    const { code } = Object(error);
    if (code === 'ERR_ENCODING_INVALID_ENCODED_DATA') throw new InvalidData(`${theBody} is not UTF-8 text`);
    throw code === 'ECONNRESET' ? new InvalidData(`${theBody} was cut short`) : error;
  }
}

export function parseBody(text: string, limits: Limits): Json {
  const value = parseJson(text, theBody, limits);
  checkExactIntegers(text, theBody);
  return value;
}

type Fields<Name extends string> = Partial<Record<Name, NonNullable<Json>>>;

/** The body is JSON whatever its `Content-Type`, and may be empty. */
export async function readFields<Name extends string>(
  call: Call,
  known: readonly Name[],
  limits: Limits,
): Promise<Fields<Name>> {
  const text = await readBody(call);
  return text.trim() === '' ? {} : checkFields(parseBody(text, limits), theBody, known);
}

/** Many languages write an absent field as `null`, so that is what it means. */
export function checkFields<Name extends string>(value: Json, subject: string, known: readonly Name[]): Fields<Name> {
  if (typeof value !== 'object' || value === null || Array.isArray(value)) {
    throw new InvalidData(`${subject} must be a JSON object${known.length > 0 ? `, with ${known.join(', ')}` : ''}`);
  }
  const fields: Fields<Name> = {};
  for (const [name, field] of Object.entries(value)) fields[checkName(name, subject, known)] = field ?? undefined;
  return fields;
}

/** A parameter that is empty is absent, as a form sends it. Only `status` may be repeated. */
export function readQuery<Name extends string>(call: Call, known: readonly Name[]): Partial<Record<Name, string>> {
  const query: Partial<Record<Name, string>> = {};
  for (const [name, values] of Object.entries(call.req.queries())) {
    if (values.length > 1 && name !== 'status') throw new InvalidData(`The query gives ${quote(name)} twice`);
    query[checkName(name, 'The query', known)] = values.join(',') || undefined;
  }
  return query;
}

function checkName<Name extends string>(given: string, subject: string, known: readonly Name[]): Name {
  const name = known.find((candidate) => candidate === given);
  if (name !== undefined) return name;
  throw new InvalidData(`${subject} has an unknown field ${quote(given)}. It takes ${known.join(', ') || 'none'}`);
}

export function parseCount(text: string, parameter: string): number {
  return checkCount(/^\d+$/.test(text) ? Number(text) : undefined, parameter);
}

export function parsePageSize(text: string | undefined): number {
  const size = text === undefined ? defaultPageSize : parseCount(text, 'limit');
  if (size >= 1 && size <= largestPageSize) return size;
  throw new InvalidData(`limit must be from 1 to ${largestPageSize}`);
}
