import type { YamlScalar } from './node.js';

const blank = /[ \t\r\n]/;
const escapedBlank = /\\(?:[ \t\r\ntnr]|(?:x|u00|U000000)(?:20|0[9aAdD]))/y;
const escapeLengths: Readonly<Record<string, number>> = { x: 4, u: 6, U: 10 };

/**
 * The file offset of each character of a scalar's text, and of its end. Folding and indentation change only white
 * space, so the other characters pair off with those of the source, in order.
 */
export function offsetsOf({ text, source, span }: YamlScalar): number[] {
  const style = source[0];
  let at = style === '"' || style === "'" ? 1 : style === '|' || style === '>' ? source.indexOf('\n') + 1 : 0;
  const offsets: number[] = [];
  const blankLength = (): number => {
    escapedBlank.lastIndex = at;
    return blank.test(source.charAt(at)) ? 1 : style === '"' ? (escapedBlank.exec(source)?.[0].length ?? 0) : 0;
  };

  for (const character of text) {
    if (blank.test(character)) {
      offsets.push(span.start + at);
      if (source[at] === character) at += 1;
      continue;
    }
    for (let length = blankLength(); length > 0; length = blankLength()) at += length;
    for (let unit = 0; unit < character.length; unit += 1) offsets.push(span.start + at);
    if (style === '"' && source[at] === '\\') {
      const letter = source.charAt(at + 1);
      at += (escapeLengths[letter] ?? 2) * (letter === 'u' ? character.length : 1);
    } else {
      at += style === "'" && character === "'" ? 2 : character.length;
    }
  }
  offsets.push(span.start + at);
  return offsets;
}
