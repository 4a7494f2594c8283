/** `path()` in the `url` of an `http` activity: each segment is percent-encoded, and the slashes stay. */
export function encodePath(value: string | number): string {
  return String(value).split('/').map(encodeURIComponent).join('/');
}
