import { unescape as percentDecoded } from 'node:querystring';
import { isCredentialName } from '../data/credential-name.js';

/** A shorter part of a URL or a cookie, such as `/api/v1`, is no key. */
const shortestPart = 12;

/** What a server may echo of a value without the rest. It never sees a whole URL, and it decodes `Basic`. */
export function partsOf(value: string): string[] {
  const url = urlOf(value);
  if (url) {
    // The token of a webhook. Digits alone are an id, and lower case alone is a word.
    const token = url.pathname.split('/').findLast((part) => part.length >= 16 && !/^(?:\d+|[a-z_.-]+)$/.test(part));
    return [url.pathname, token ?? '', ...url.searchParams.values()].filter((part) => part.length >= shortestPart);
  }
  const credentials = value.replace(/^(?:(?:Bearer|Basic|Token) +|[a-z][\w-]* +(?=\S{12,}$))/i, '');
  const cookies = Array.from(value.matchAll(/(?:^|; *)[\w.-]+=([^;]+)/g), ([, cookie = '']) => cookie);
  const decoded = /^[A-Za-z\d+/]+=*$/.test(credentials) ? Buffer.from(credentials, 'base64').toString() : credentials;
  return [credentials, ...cookies.filter((part) => part.length >= shortestPart), ...partsOfLogin(decoded)];
}

/** The credentials inside a URL, a JSON object or a list of `name=value`, which are secret even where the whole is not. */
export function credentialsIn(value: string): string[] {
  const url = urlOf(value);
  const fields = url ? [...url.searchParams] : fieldsOf(value);
  const named = fields.flatMap(([name = '', text = '']) => (isCredentialName(name) ? text : []));
  return url?.username || url?.password
    ? [...named, ...partsOfLogin(percentDecoded(`${url.username}:${url.password}`))]
    : named;
}

function fieldsOf(value: string): string[][] {
  const members = [...value.matchAll(/"([\w-]+)"\s*:\s*("(?:[^"\\]|\\.)*")/g)];
  const pairs = [...value.matchAll(/(?<![\w-])([\w-]+)="?([^\s;,&"]{12,})/g)];
  return [
    ...members.map(([, name = '', text = '']) => [name, unquoted(text)]),
    ...pairs.map(([, name = '', text = '']) => [name, percentDecoded(text)]),
  ];
}

/** An account's name is in many responses, unless it is itself the key: `sk_123:`, `123:x`, or a long one before a word. */
function partsOfLogin(text: string): string[] {
  const [, user, password = ''] = /^([!-9;-~]+):([ -~]*)$/.exec(text) ?? [];
  if (user === undefined || user.startsWith('{')) return [];
  if (password.length <= 1) return [text, user];
  const isKey = /^(?=.*\d)[^@]*[a-z\d]{12}[^@]*$/i.test(user) && /^[a-z_-]{1,16}$/i.test(password);
  return isKey ? [text, user, password] : [text, password];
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
