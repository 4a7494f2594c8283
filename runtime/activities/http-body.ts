import { InvalidData } from '../data/errors.js';
import type { Json } from '../data/json.js';
import type { Limits } from '../data/limits.js';
import { isError } from '../data/realm.js';
import { droppedDepth, inexactIntegers, parseJson, readBytes } from '../data/wire.js';

/** What a response says that its body is. `other` is a type such as XML, and `unstated` is none. */
export type BodyKind = 'json' | 'text' | 'other' | 'unstated';

export function kindOf({ headers }: Response): BodyKind {
  const [type] = /^[^\s;,]+/.exec(headers.get('content-type')?.toLowerCase() ?? '') ?? [];
  if (type === undefined) return 'unstated';
  if (/[/+](?:x-)?json$|\/x-amz-json/.test(type)) return 'json';
  return type.startsWith('text/') ? 'text' : 'other';
}

/** The body as text, by the activity's charset, or else its declared one, or else as UTF-8. */
export async function readBody(response: Response, subject: string, limits: Limits, own?: string): Promise<string> {
  const declared = /;\s*charset="?([\w.:-]{1,40})/i.exec(response.headers.get('content-type') ?? '')?.[1];
  const charset = own ?? declared ?? 'UTF-8';
  const remedy = own ? '' : `. Name the right one in the activity's "http", as in "responseCharset: utf-8"`;
  const bytes = await readBytes(response.body, subject, limits);
  if (bytes.length === 0) return '';
  try {
    const decoder = new TextDecoder(charset, { fatal: true });
    // Without `stream`, Node 20 reads windows-1252 as Latin-1, which has no € or curly quotes.
    const text = decoder.decode(bytes, { stream: true }) + decoder.decode();
    // A byte order mark that is read backwards shows that all the rest is too.
    if (!text.startsWith('\ufffe')) return text;
  } catch (error) {
    if (isError(error) && error.name === 'RangeError') {
      throw new InvalidData(`${subject} has the charset ${charset}, which is not known${remedy}`);
    }
  }
  throw new InvalidData(`${subject} is not ${charset} text${remedy}`);
}

/** The body of a failure: its text, its value, and what a message quotes of it. */
export interface Explanation {
  readonly text: string;
  readonly value: Json;
  readonly words: string;
}

/** The status decides what a failure is, so a body that cannot be read only goes unsaid. */
export async function readExplanation(
  response: Response,
  kind: BodyKind,
  limits: Limits,
  charset?: string,
): Promise<Explanation> {
  const text = (await readBody(response, 'The body', limits, charset).catch(() => '')).trim();
  const asText = { text, value: text || null, words: text };
  if (kind === 'text') return asText;
  try {
    const value = parseJson(text, 'The body', limits, droppedDepth);
    // A secret that was rounded could not be recognised.
    if (inexactIntegers(text).length > 0) return { ...asText, value };
    return { text, value, words: typeof value === 'string' ? value : JSON.stringify(value) };
  } catch {
    return asText;
  }
}
