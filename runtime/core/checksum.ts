export const digits = 'ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_';

/** FNV-1a, folded at each step. It runs in most turns, where SHA-256 would cost more than the turn itself. */
export function fnv(text: string, seed = 0x811c9dc5): number {
  let hash = seed;
  for (let index = 0; index < text.length; index++) {
    hash = Math.imul(hash ^ text.charCodeAt(index), 0x01000193);
    hash ^= hash >>> 15;
  }
  return hash;
}

/** 30 bits of it, as five digits. */
export function spell(hash: number): string {
  const digit = (shift: number): number => digits.charCodeAt((hash >>> shift) & 63);
  return String.fromCharCode(digit(0), digit(6), digit(12), digit(18), digit(24));
}
