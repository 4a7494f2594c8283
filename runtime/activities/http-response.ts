import { type DataType, toPayload } from '../data/data-type.js';
import type { ActivityDeclaration, ErrorDeclaration } from '../data/declarations.js';
import { InvalidData, LimitExceeded } from '../data/errors.js';
import type { Json } from '../data/json.js';
import type { Limits } from '../data/limits.js';
import { droppedDepth, inexactIntegers, longIntegers, parseJson } from '../data/wire.js';
import { type BodyKind, kindOf, readBody, readExplanation } from './http-body.js';
import { HttpFailure } from './http-failure.js';
import { statusFault } from './http-fault.js';
import type { Secrets } from './secrets.js';

const looksLikeJson = /^\s*(?:[[{]|(?:-?[\d.]+|true|false)\s*$)/;
const jsonRemedy = 'If it is JSON, add "responseType: json" to the activity\'s "http"';

/** What reading a response needs to know of its call. */
export interface ResponseContext {
  readonly activity: ActivityDeclaration;
  readonly errors: readonly ErrorDeclaration[];
  /** Where the request went. */
  readonly url: URL;
  readonly secrets: Secrets;
  readonly limits: Limits;
}

/** The activity's output, or its failure. */
export async function readOutput(response: Response, context: ResponseContext): Promise<Json> {
  const { name, output, http } = context.activity;
  const kind = http?.responseType ?? kindOf(response);
  if (!response.ok || http?.errors?.[response.status]) throw await readFailure(response, kind, context);
  if (!output) {
    await response.body?.cancel();
    return null;
  }
  const subject = `The response to ${name}`;
  const text = await readBody(response, subject, context.limits, http?.responseCharset);
  const isText = isReadAsText(text, kind, output);
  if (isText && output.problem(text) !== undefined && looksLikeJson.test(text)) {
    throw new InvalidData(`${subject} is text, which does not fit the type of its output. ${jsonRemedy}`);
  }
  const value = isText ? text : text === '' ? null : parseJson(text, subject, context.limits, droppedDepth);
  return toStored(output, { text, value }, `The result of ${name}`, context);
}

function isReadAsText(text: string, kind: BodyKind, output: DataType): boolean {
  if (kind === 'json' || (text === '' && output.problem(null) === undefined)) return false;
  if (kind === 'text') return text !== '' || output.problem(text) === undefined;
  const wantsText = output.problem(text) === undefined && output.problem({}) !== undefined;
  return wantsText && (kind === 'other' || !/^\s*"/.test(text));
}

/** The value as it will be stored: what the type knows of it, just as it was sent. Throws where that cannot be. */
function toStored(
  type: DataType | undefined,
  { text, value }: { text: string; value: Json },
  subject: string,
  { secrets, limits }: ResponseContext,
): Json {
  let stored: Json;
  try {
    stored = toPayload(type, value, subject, limits);
  } catch (error) {
    // It may quote a key or a number.
    if (error instanceof InvalidData)
      throw new InvalidData(subject + secrets.mask(error.message.slice(subject.length)));
    throw error;
  }
  if (typeof value !== 'string' && keepsRoundedInteger(text, stored)) {
    throw new InvalidData(`${subject} holds an integer that is too large to be an exact number`);
  }
  const place = secrets.findIn(stored);
  if (!place) return stored;
  throw new HttpFailure(`${subject} would store a secret: ${place}`, { name: 'InvalidData', permanent: true });
}

/** One in a field that the type does not know is dropped, and does no harm. */
function keepsRoundedInteger(text: string, stored: Json): boolean {
  const rounded = new Set(inexactIntegers(text).map(Number));
  return rounded.size > 0 && longIntegers(JSON.stringify(stored)).some((kept) => rounded.has(Number(kept)));
}

async function readFailure(response: Response, kind: BodyKind, context: ResponseContext): Promise<HttpFailure> {
  const { activity, errors, url, secrets, limits } = context;
  const body = await readExplanation(response, kind, limits, activity.http?.responseCharset);
  const { message: said, ...retry } = statusFault(activity.name, response, body.words, secrets);
  const message = said + adviceOn(url, response.status);
  const name = activity.http?.errors?.[response.status];
  if (name === undefined) return new HttpFailure(message, retry);
  try {
    const type = errors.find((error) => error.name === name)?.data;
    return new HttpFailure(message, { ...retry, name, data: toStored(type, body, `The data of ${name}`, context) });
  } catch (error) {
    if (!(error instanceof InvalidData || error instanceof LimitExceeded || error instanceof HttpFailure)) throw error;
    const permanent = retry.permanent || error instanceof HttpFailure;
    const mayBeJson = error instanceof InvalidData && kind === 'text' && looksLikeJson.test(body.text);
    const words = [error.message, ...(mayBeJson ? [jsonRemedy] : []), message].join('. ');
    return new HttpFailure(words, { ...retry, name: error.name, permanent });
  }
}

/** Where the server may not know the path because a value in it was encoded. */
function adviceOn({ pathname }: URL, status: number): string {
  if (![400, 404, 405].includes(status) || !pathname.includes('%2F')) return '';
  return /https?%3A%2F%2F/.test(pathname)
    ? ` (a URL was sent as one segment of the path; to call it, write url: \${ input.url } and list its "origins")`
    : ` (a "/" in a value was sent as %2F; to keep it, write \${ path(input.name) })`;
}
