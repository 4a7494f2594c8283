import type { DataType } from '../data/data-type.js';
import type { ActivityDeclaration } from '../data/declarations.js';
import { InvalidData } from '../data/errors.js';
import type { Json } from '../data/json.js';
import type { Limits } from '../data/limits.js';
import { inexactIntegers, longIntegers, parseJson, readText } from '../data/wire.js';
import { HttpFailure } from './http-failure.js';
import type { Secrets } from './secrets.js';

const longestExcerpt = 500;
const longestRetryAfter = 365 * 24 * 60 * 60 * 1000;

/** The activity's output, which its caller has yet to validate, or its failure. */
export async function readOutput(
  response: Response,
  activity: ActivityDeclaration,
  secrets: Secrets,
  limits: Limits,
): Promise<Json> {
  const { output, http } = activity;
  if (!response.ok || http?.errors?.[response.status]) throw await readFailure(response, activity, secrets, limits);
  if (!output) {
    await response.body?.cancel();
    return null;
  }
  const subject = `The response to ${activity.name}`;
  const text = await readText(response.body, subject, limits);
  const isText =
    !/json/i.test(response.headers.get('content-type') ?? '') &&
    output.problem(text) === undefined &&
    output.problem({}) !== undefined &&
    !/^\s*"/.test(text);
  if (isText && (text !== '' || output.problem(null) !== undefined)) return secrets.hideInData(text);
  if (text === '') return null;
  const value = parseJson(text, subject, limits);
  if (keepsRoundedInteger(output, text, value)) {
    throw new InvalidData(`${subject} holds an integer that is too large to be an exact number`);
  }
  return secrets.hideInData(value);
}

/** One in a field that the type does not know is dropped, and does no harm. */
function keepsRoundedInteger(output: DataType, text: string, value: Json): boolean {
  const rounded = new Set(inexactIntegers(text).map(Number));
  return rounded.size > 0 && longIntegers(JSON.stringify(output.trim(value))).some((kept) => rounded.has(Number(kept)));
}

async function readFailure(
  response: Response,
  activity: ActivityDeclaration,
  secrets: Secrets,
  limits: Limits,
): Promise<HttpFailure> {
  const { status } = response;
  const body = await readExplanation(response, limits);
  const data = secrets.hideInData(body);
  const said = body === null ? '' : secrets.hideInMessage(typeof data === 'string' ? data : JSON.stringify(data));
  const excerpt = said.length > longestExcerpt ? `${said.slice(0, longestExcerpt)}…` : said;
  const remark = response.headers.has('location') && status < 400 ? ', a redirect that is not followed' : '';
  return new HttpFailure(`${activity.name} got HTTP ${status}${remark}${excerpt ? `: ${excerpt}` : ''}`, {
    name: activity.http?.errors?.[status],
    data,
    permanent: status !== 408 && status !== 429 && status < 500,
    retryAfter: parseRetryAfter(response.headers.get('retry-after')),
  });
}

/** The status decides what a failure is, so a body that cannot be read only goes unsaid. */
async function readExplanation(response: Response, limits: Limits): Promise<Json> {
  const text = await readText(response.body, 'The body', limits).catch(() => '');
  try {
    return parseJson(text, 'The body', limits);
  } catch {
    return text.trim() || null;
  }
}

function parseRetryAfter(header: string | null): number | undefined {
  if (header === null) return undefined;
  const millis = /^\d+(?:\.\d+)?$/.test(header) ? Number(header) * 1000 : Date.parse(header) - Date.now();
  return millis > 0 ? Math.min(Math.ceil(millis), longestRetryAfter) : undefined;
}
