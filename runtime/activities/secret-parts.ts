import { unescape as percentDecoded } from 'node:querystring';
import { isCredentialName } from '../data/credential-name.js';

/** A shorter part of a URL or a cookie, such as `/api/v1`, is no key. */
const shortestPart = 12;

/** What a server may echo of a value without the rest. It never sees a whole URL, and it decodes `Basic`. */
export function partsOf(value: string): string[] {
  const url = urlOf(value);
  if (url) return [url.pathname, ...url.searchParams.values()].filter((part) => part.length >= shortestPart);
  const credentials = value.replace(/^(?:Bearer|Basic|Token) +/i, '');
  const cookies = Array.from(value.matchAll(/(?:^|; *)[\w.-]+=([^;]+)/g), ([, cookie = '']) => cookie);
  const decoded = /^[A-Za-z\d+/]+=*$/.test(credentials) ? Buffer.from(credentials, 'base64').toString() : credentials;
  return [credentials, ...cookies.filter((part) => part.length >= shortestPart), ...partsOfLogin(decoded)];
}

/** The credentials inside a URL or a JSON object, which are secret even where the whole is not. */
export function credentialsIn(value: string): string[] {
  const url = urlOf(value);
  const fields = url
    ? [...url.searchParams]
    : Array.from(value.matchAll(/"([\w-]+)"\s*:\s*("(?:[^"\\]|\\.)*")/g), ([, name = '', text = '']) => [
        name,
        unquoted(text),
      ]);
  const named = fields.flatMap(([name = '', text = '']) => (isCredentialName(name) ? text : []));
  return url?.username || url?.password
    ? [...named, ...partsOfLogin(percentDecoded(`${url.username}:${url.password}`))]
    : named;
}

/** An account's name is in many responses, unless it is itself the key, as in `sk_123:` and `123:x`. */
function partsOfLogin(text: string): string[] {
  const [, user, password = ''] = /^([!-9;-~]+):([ -~]*)$/.exec(text) ?? [];
  if (user === undefined || user.startsWith('{')) return [];
  return [text, password.length > 1 ? password : user];
}

function urlOf(value: string): URL | undefined {
  return /^[\w+]+:\/\//.test(value) && URL.canParse(value) ? new URL(value) : undefined;
}

function unquoted(text: string): string {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}
