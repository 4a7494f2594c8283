import { type Json, setField } from '../data/json.js';

/** A shorter value, such as `eu` or `true`, turns up in data by chance, and hiding it would corrupt the data. */
const shortestInData = 6;
/** A shorter part of a URL, such as `/api/v1`, is no key. */
const shortestInUrl = 12;

/** Takes the values of `env` out of what a server sent back, since a server may echo a request. */
export class Secrets {
  /** `url` is where the request went. */
  constructor(
    private readonly values: ReadonlyMap<string, string>,
    private readonly url = '',
  ) {}

  hideInMessage(text: string): string {
    return replacer([...this.values])(text);
  }

  hideInData(data: Json): Json {
    const hidden = [...this.values].filter(([, value]) => value.length >= shortestInData && !this.isBaseUrl(value));
    return hidden.length === 0 ? data : mapText(data, replacer(hidden));
  }

  /** Links in a response begin with the service's address. A whole URL, as a webhook's is, stays secret. */
  private isBaseUrl(value: string): boolean {
    return (
      /^https?:\/\/[^@?]*$/.test(value) && this.url.startsWith(value) && /^\/?[^/?]/.test(this.url.slice(value.length))
    );
  }
}

function replacer(values: readonly (readonly [name: string, value: string])[]): (text: string) => string {
  const names = new Map(
    values.flatMap(([name, value]) => spellings(value.trim()).map((text) => [text, name] as const)),
  );
  names.delete('');
  if (names.size === 0) return (text) => text;
  const longestFirst = [...names.keys()].sort((a, b) => b.length - a.length);
  const pattern = new RegExp(longestFirst.map((text) => text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&')).join('|'), 'g');
  return (text) => text.replace(pattern, (found) => `[env.${names.get(found)}]`);
}

/** The forms that a value takes in a request. */
function spellings(value: string): string[] {
  const inQuery = (text: string): string => new URL(`http://host/?${text}`).search.slice(1);
  return [
    value,
    ...secretParts(value),
    // A variable may hold a whole Authorization header, of which a server names only the credentials.
    value.replace(/^(?:Bearer|Basic|Token) +/i, ''),
    JSON.stringify(value).slice(1, -1),
    encodeURI(value),
    encodeURIComponent(value),
    inQuery(encodeURIComponent(value)),
    value.includes('#') ? '' : inQuery(value),
    new URLSearchParams({ '': value }).toString().slice(1),
  ];
}

/** A server sees no whole URL, so it echoes a webhook's path, or a key from the query, alone. */
function secretParts(value: string): string[] {
  if (!/^https?:/.test(value) || !URL.canParse(value)) return [];
  const { pathname, searchParams } = new URL(value);
  return [pathname, ...searchParams.values()].filter((part) => part.length >= shortestInUrl);
}

function mapText(data: Json, change: (text: string) => string): Json {
  if (typeof data === 'string') return change(data);
  if (typeof data === 'number') return change(String(data)) === String(data) ? data : change(String(data));
  if (typeof data !== 'object' || data === null) return data;
  if (Array.isArray(data)) return data.map((item) => mapText(item, change));
  const copy: Record<string, Json> = {};
  for (const [field, item] of Object.entries(data)) setField(copy, change(field), mapText(item, change));
  return copy;
}
