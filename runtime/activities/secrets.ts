import { leadsToCredential } from '../data/credential-name.js';
import { formatPath, type Json } from '../data/json.js';
import { credentialsIn, partsOf } from './secret-parts.js';
import { patternsAnywhere, patternsApart } from './secret-patterns.js';

/** A shorter secret, such as `1` or `eu`, is a word or a number of most responses. */
const shortestWord = 4;

type Path = readonly (string | number)[];
type Test = (found: string | number, path: Path) => boolean;

/** What one attempt has read from the environment, or been granted, and a server may echo. */
export class Secrets {
  /** From a text to what messages call it: `secret.KEY`. */
  private readonly secret = new Map<string, string>();
  private readonly ordinary = new Map<string, string>();
  /** By label, why a value counts as a secret although its author did not say so. */
  private readonly reasons = new Map<string, string>();

  /** It is kept out of messages and of data. */
  add(label: string, value: string, reason?: string): void {
    if (reason) this.reasons.set(label, reason);
    const text = value.trim();
    note(this.secret, label, [text, ...partsOf(text), ...credentialsIn(text)]);
  }

  /** It may stand in data. Messages mask it even so, in case it is a secret that nothing marks as one. */
  addOrdinary(label: string, value: string): void {
    const text = value.trim();
    note(this.ordinary, label, [text, ...partsOf(text)]);
    note(this.secret, label, credentialsIn(text));
  }

  mask(message: string): string {
    const rangesOf = (texts: Map<string, string>, patternsOf: (text: string) => RegExp[]) =>
      [...texts].flatMap(([text, label]) =>
        patternsOf(text).flatMap((pattern) =>
          Array.from(message.matchAll(pattern), ({ 0: found, index }) => ({
            start: index,
            end: index + found.length,
            label,
          })),
        ),
      );
    const ranges = [
      ...rangesOf(this.secret, patternsAnywhere),
      ...rangesOf(this.secret, patternsApart),
      ...rangesOf(this.ordinary, patternsApart),
    ];
    let masked = '';
    let copied = 0;
    for (const { start, end, label } of ranges.sort((a, b) => a.start - b.start || b.end - a.end)) {
      if (start >= copied) masked += `${message.slice(copied, start)}[${label}]`;
      copied = Math.max(copied, end);
    }
    return masked + message.slice(copied);
  }

  /** Where `data` holds a secret, in words that hold none: `user.token holds secret.KEY`. */
  findIn(data: Json): string | undefined {
    const tests = [...this.secret].map(([secret, label]) => ({ holds: testFor(secret), label }));
    const shown = (key: string | number): string | number =>
      typeof key === 'string' && tests.some(({ holds }) => holds(key, [])) ? this.mask(key) : key;
    for (const { holds, label } of tests) {
      const path = findPath(data, holds, []);
      if (path) return `${formatPath(path.map(shown)) || 'it'} holds ${label}${this.reasons.get(label) ?? ''}`;
    }
    return undefined;
  }
}

function testFor(secret: string): Test {
  const patterns = patternsApart(secret);
  return (found, path) => {
    const text = String(found);
    if (secret.length >= shortestWord) return patterns.some((pattern) => text.search(pattern) >= 0);
    if (text === secret) return typeof found === 'string' || leadsToCredential(`${path.at(-1)}=`);
    const matches = patterns.flatMap((pattern) => [...text.matchAll(pattern)]);
    return matches.some(({ index }) => leadsToCredential(text.slice(0, index)));
  };
}

function note(known: Map<string, string>, label: string, texts: readonly string[]): void {
  for (const text of texts) if (text !== '' && !known.has(text)) known.set(text, label);
}

/** The path of the first string, number or key that passes the test. */
function findPath(data: Json, test: Test, path: Path): Path | undefined {
  if (typeof data === 'boolean' || data === null) return undefined;
  if (typeof data !== 'object') return test(data, path) ? path : undefined;
  for (const [key, item] of Array.isArray(data) ? data.entries() : Object.entries(data)) {
    const inner = [...path, key];
    const found = typeof key === 'string' && test(key, path) ? inner : findPath(item, test, inner);
    if (found) return found;
  }
  return undefined;
}
