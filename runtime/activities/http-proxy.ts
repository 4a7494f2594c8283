import { HttpFailure } from './http-failure.js';

/** The proxy that the environment names for a URL. Empty where there is none. */
export function proxyFor(url: URL): string {
  const variable = url.protocol === 'https:' ? 'HTTPS_PROXY' : 'HTTP_PROXY';
  const named = setting(variable);
  if (named === '' || isExempt(url)) return '';
  const proxy = named.includes('://') ? named : `http://${named}`;
  const fault = faultOf(proxy);
  // Another worker, or this one after a restart, may have it right.
  if (fault) throw new HttpFailure(`The environment variable ${variable} ${fault}`, { permanent: false });
  return proxy;
}

/** In words that hold nothing of it, since it may have a password. */
function faultOf(proxy: string): string | undefined {
  if (!URL.canParse(proxy)) return 'is not the URL of a proxy';
  const { protocol, username, password } = new URL(proxy);
  if (!/^(?:https?|socks5?):$/.test(protocol)) return 'must start with http://, https:// or socks5://';
  try {
    decodeURIComponent(`${username}:${password}`);
    return undefined;
  } catch {
    return 'has a "%" in its user or password that encodes nothing. Write it as %25';
  }
}

function isExempt({ protocol, hostname, port }: URL): boolean {
  const names = [hostname, `${hostname}:${port || (protocol === 'https:' ? 443 : 80)}`];
  const entries =
    setting('NO_PROXY')
      .toLowerCase()
      .match(/[^\s,]+/g) ?? [];
  return entries.some(
    (entry) => entry === '*' || names.some((name) => `.${name}`.endsWith(entry.replace(/^(?:\*?\.)?/, '.'))),
  );
}

function setting(name: string): string {
  return (process.env[name.toLowerCase()] || process.env[name] || '').trim();
}
