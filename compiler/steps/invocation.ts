import { call, type Doc, object } from '../emit/printer/doc.js';

/** A call of an activity or a child, without the arguments at its end that are not needed. */
export function invocationCode(method: string, callee: Doc, input: Doc | undefined, options: readonly Doc[]): Doc {
  const rest = options.length > 0 ? [input ?? 'undefined', object(options)] : input ? [input] : [];
  return call(method, callee, ...rest);
}
