import { parseDuration } from './duration.js';
import { isDate, parseTime } from './time.js';

export interface CheckedString {
  readonly description: string;
  test(text: string): boolean;
}

const email = /^[^\s\p{Cc}@<>(),;:"]+@[\p{L}\p{N}\p{M}-]+(?:\.[\p{L}\p{N}\p{M}-]+)+$/u;
const uuid = /^[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}$/i;
// The URL parser forgives white space, and reads `localhost:3000` as a scheme and a path.
const notUrl = /[\s\p{Cc}]|^[^:/]+:\d{1,5}(?:\/|$)/u;

const authority = /^(?:https?|wss?|ftp|file):[/\\]*([^/\\?#]*)/i;
/** Far more than DNS allows, even when it is percent-encoded. The parser's time for a host grows with its square. */
const longestHost = 2048;

function isUrl(text: string): boolean {
  const [, userAndHost = ''] = authority.exec(text) ?? [];
  const host = userAndHost.slice(userAndHost.lastIndexOf('@') + 1);
  return host.length <= longestHost && !notUrl.test(text) && URL.canParse(text);
}

/** The checked strings. Their keys have a prefix, since JSON Schema means something else by `duration` and `url`. */
export const checkedStrings: ReadonlyMap<string, CheckedString> = new Map(
  Object.entries<CheckedString>({
    date: {
      description: 'a date such as 2030-01-31',
      test: (text) => isDate(text) && parseTime(text) !== undefined,
    },
    datetime: {
      description: 'a time with its offset, such as 2030-01-31T09:00:00Z',
      test: (text) => !isDate(text) && parseTime(text) !== undefined,
    },
    duration: { description: 'a duration such as 90s or 7d', test: (text) => parseDuration(text) !== undefined },
    email: { description: 'an email address', test: (text) => text.length <= 254 && email.test(text) },
    url: { description: 'a URL such as https://example.com', test: isUrl },
    uuid: { description: 'a UUID', test: (text) => uuid.test(text) },
  }).map(([name, checked]) => [formatOf(name), checked]),
);

/** The `format` by which a validator knows a checked string. */
export function formatOf(primitive: string): string {
  return `wfc:${primitive}`;
}
