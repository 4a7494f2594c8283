import { accepts } from '../../client/payload.js';
import type { DataType } from '../../data/data-type.js';
import { InvalidData } from '../../data/errors.js';
import type { Json } from '../../data/json.js';
import type { Limits } from '../../data/limits.js';
import type { Call } from '../exchange.js';
import { parseBody, readBody } from '../reading.js';

/**
 * Dapr's client sends a string with no quotes, and sends no body for `0`, `false` and `""`. So the declared types, one
 * for each version, decide what a body means. A value that fits none is given back for the usual refusal.
 */
export async function readDaprBody(
  call: Call,
  types: readonly (DataType | undefined)[],
  limits: Limits,
): Promise<Json> {
  const fits = (value: Json): boolean => types.some((type) => accepts(type, value));
  const text = await readBody(call);
  if (text === '' || (text.trim() === '' && !fits(text))) {
    if (call.req.header('user-agent')?.startsWith('dapr-sdk-js/') && types.some(isAmbiguousWhenEmpty)) {
      throw new InvalidData(
        'DaprClient sends no body for null, 0, false and "", and this type takes null and another of them. ' +
          `Give it the value as JSON text: 'null', '0', 'false' or '""'`,
      );
    }
    const [only, another] = [0, false, ''].filter(fits);
    return fits(null) || only === undefined || another !== undefined ? null : only;
  }

  let value: Json;
  try {
    value = parseBody(text, limits);
  } catch (error) {
    const isBrokenJson = /^\s*[{[]/.test(text) && (fits({}) || fits([]));
    if (fits(text) && !isBrokenJson) return text;
    throw error;
  }
  const isMeantAsJson = typeof value === 'object' && /json/i.test(call.req.header('content-type') ?? '');
  return fits(value) || isMeantAsJson || !fits(text) ? value : text;
}

/** A type that takes anything is left out: like Dapr's own workflows, it is given `null`. */
function isAmbiguousWhenEmpty(type: DataType | undefined): boolean {
  const fits = (value: Json): boolean => accepts(type, value);
  return fits(null) && [0, false, ''].some(fits) && ![0, false, '', [], {}].every(fits);
}
