/** What a request says in its body and its query. A mistake throws `InvalidData` or `LimitExceeded`. */
import type { Parameters } from '../client/calls/call.js';
import { checkFields, checkName, type Fields, quote } from '../client/options.js';
import { InvalidData } from '../data/errors.js';
import type { Json } from '../data/json.js';
import type { Limits } from '../data/limits.js';
import { checkExactIntegers, parseJson } from '../data/wire.js';
import type { Call } from './exchange.js';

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

/** The body is JSON whatever its `Content-Type`, and may be empty. */
export async function readFields<Name extends string>(
  call: Call,
  known: readonly Name[],
  limits: Limits,
): Promise<Fields<Name>> {
  const text = await readBody(call);
  return text.trim() === '' ? {} : checkFields(parseBody(text, limits), theBody, known);
}

/** A parameter that is empty is absent, as a form sends it. */
export function readQuery(call: Call, known: readonly string[], parameters: Parameters): Record<string, unknown> {
  const query: Record<string, unknown> = {};
  for (const [name, values] of Object.entries(call.req.queries())) {
    const parameter = parameters[name];
    if (values.length > 1 && !parameter?.isList) throw new InvalidData(`The query gives ${quote(name)} twice`);
    checkName(name, 'The query', known);
    const text = values.join(',');
    if (text !== '') query[name] = parameter?.fromQuery ? parameter.fromQuery(text) : text;
  }
  return query;
}
