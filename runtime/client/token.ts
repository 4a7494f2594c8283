/** The token as a header carries it, without the line end that a secret's file often has. Empty means none. */
export function checkToken(token: string | undefined): string | undefined {
  const trimmed = token?.trim();
  if (trimmed && /[^\x20-\x7e]/.test(trimmed)) {
    throw new TypeError('The token may hold only printable ASCII, since it travels in a header');
  }
  return trimmed || undefined;
}
