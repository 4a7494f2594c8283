import { referenceLength } from './references.js';

const leastWeight = 2048;
const mostWeight = 32_768;
/** A reference costs a row and an index entry in each blob that holds it. */
const referenceWeight = 512;
/** A text that weighs less is not worth the rows. */
const leastSplit = 8192;

/** Any numbers that look random will do. */
const gear = Int32Array.from({ length: 256 }, (_, index) => {
  const mixed = Math.imul(index + 1, 0x9e3779b1);
  return Math.imul(mixed ^ (mixed >>> 15), 0x85ebca6b) ^ mixed;
});

/**
 * Cuts a text where its content says so, about every 6,000 characters, and never within a reference or a surrogate
 * pair. Two texts that differ in one place, such as a list before and after it grew, share all their other pieces.
 */
export function toPieces(text: string): string[] {
  const pieces: string[] = [];
  let start = 0;
  let weight = 0;
  let total = 0;
  let hash = 0;
  for (let index = 0; index < text.length; ) {
    const code = text.charCodeAt(index);
    let isBoundary: boolean;
    if (code < 32) {
      isBoundary = text.charCodeAt(index + 1) % 8 === 0;
      index += referenceLength;
      weight += referenceWeight;
    } else {
      hash = ((hash << 1) + (gear[code & 255] as number)) | 0;
      isBoundary = hash >>> 20 === 0;
      index += (code & 0xfc00) === 0xd800 ? 2 : 1;
      weight++;
    }
    if (weight < (isBoundary ? leastWeight : mostWeight) && index < text.length) continue;
    pieces.push(text.slice(start, index));
    start = index;
    total += weight;
    weight = 0;
  }
  return total < leastSplit ? [text] : pieces;
}
