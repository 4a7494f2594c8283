const policy = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "img-src 'self'",
  "connect-src 'self'",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
].join('; ');

/**
 * Answers a GET of the handler's root. The page names its files as `?asset=NAME`, which leads back here under any
 * mount path, with or without a final slash. They hold no data, so they need no token.
 */
export async function serveConsole(request: Request): Promise<Response> {
  const { assets, page } = await import('#console-bundle');
  const name = new URL(request.url).searchParams.get('asset');
  if (name === null) return respond(200, page, 'text/html', 'no-cache');
  const asset = assets.get(name);
  if (!asset) return respond(404, 'The console has no such file.', 'text/plain', 'no-store');
  return respond(200, asset.text, asset.type, 'max-age=31536000, immutable');
}

function respond(status: number, text: string, type: string, caching: string): Response {
  return new Response(text, {
    status,
    headers: {
      'content-type': `${type}; charset=utf-8`,
      'cache-control': caching,
      'content-security-policy': policy,
      'referrer-policy': 'same-origin',
      'x-content-type-options': 'nosniff',
    },
  });
}
