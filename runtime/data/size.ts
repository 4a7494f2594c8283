/** A text from this length, or a value from this many units, is worth remembering. */
export const largeUnits = 1024;
/** A text cannot be held weakly, so only the last few are kept. */
const textsRemembered = 8;

const recentTexts: { readonly text: string; readonly bytes: number }[] = [];
const sizes = new WeakMap<object, number | undefined>();

/** Promises that `value` never changes, so that it is measured once. */
export function rememberSizeOf(value: object): void {
  sizes.set(value, undefined);
}

/** The bytes of a value as JSON. */
export function sizeOf(value: unknown): number {
  if (typeof value === 'string') return value.length < largeUnits ? sizeOfText(value) : sizeOfLargeText(value);
  if (typeof value !== 'object' || value === null) return JSON.stringify(value)?.length ?? 0;
  let bytes = sizes.get(value);
  if (bytes !== undefined) return bytes;
  bytes = sizeOfParts(value);
  if (sizes.has(value)) sizes.set(value, bytes);
  return bytes;
}

function sizeOfParts(value: object): number {
  if ('toJSON' in value && typeof value.toJSON === 'function') return sizeOf(value.toJSON());
  let bytes = 0;
  if (Array.isArray(value)) {
    for (const item of value) bytes += (sizeOf(item) || 'null'.length) + 1;
  } else {
    for (const field of Object.keys(value)) {
      const size = sizeOf((value as Record<string, unknown>)[field]);
      if (size > 0) bytes += sizeOf(field) + size + 2;
    }
  }
  return Math.max(bytes + 1, 2);
}

function sizeOfText(text: string): number {
  const isPlain = !/[^ !#-[\]-~]/.test(text);
  return isPlain ? text.length + 2 : new TextEncoder().encode(JSON.stringify(text)).length;
}

function sizeOfLargeText(text: string): number {
  const known = recentTexts.find((recent) => recent.text === text);
  if (known) return known.bytes;
  const bytes = sizeOfText(text);
  if (recentTexts.unshift({ text, bytes }) > textsRemembered) recentTexts.pop();
  return bytes;
}
