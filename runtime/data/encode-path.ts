/** `path()` in the `url` of an `http` activity: each segment is percent-encoded, and the slashes stay. */
export function encodePath(value: string | number): string {
  return String(value).split('/').map(encodeURIComponent).join('/');
}

/** A value that is a whole segment of a path. With none, `DELETE /users/7` would be `DELETE /users/`. */
export function wholeSegment(text: string): string {
  if (text === '') throw new Error('its url has an empty value as a segment');
  return text;
}
