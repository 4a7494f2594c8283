/** The whole URL, if it has one of the origins. A path alone is taken to be at the only one. Throws otherwise. */
export function holdToOrigins(text: string, origins: readonly string[]): string {
  const allowed = origins.map((origin) => {
    if (/^\s*https?:\/\//i.test(origin) && URL.canParse(origin)) return new URL(origin);
    throw new Error('one of its origins is not an http or https URL');
  });
  const [only] = allowed;
  const isPath = /^\/(?!\/)/.test(text) && allowed.length === 1 && !only?.hostname.startsWith('*.');
  const whole = isPath ? only?.origin + text : text;
  if (!URL.canParse(whole)) throw new Error('its url is not a whole URL');
  const url = new URL(whole);
  if (allowed.some((origin) => covers(origin, url))) return whole;
  throw new Error(`its url is at ${url.protocol}//${url.host.slice(0, 260)}, which is not one of its origins`);
}

function covers({ protocol, hostname, port }: URL, url: URL): boolean {
  const isHost = hostname.startsWith('*.') ? url.hostname.endsWith(hostname.slice(1)) : url.hostname === hostname;
  return isHost && url.protocol === protocol && url.port === port;
}
