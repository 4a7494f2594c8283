/** What is known of some TypeScript without parsing it. */
export interface Scan {
  /** The index of the `}` that closes it, if there is one. */
  readonly close: number | undefined;
  /** The ranges of its comments. */
  readonly comments: readonly (readonly [number, number])[];
  /** Whether a `${` stands outside its literals. */
  readonly interpolates: boolean;
}

const string = /'(?:[^'\\\n]|\\.)*'|"(?:[^"\\\n]|\\.)*"/sy;
const comment = /\/\/[^\n]*|\/\*.*?\*\//sy;
const regularExpression = /\/(?:[^/\\[\n]|\\.|\[(?:[^\]\\\n]|\\.)*\])+\//y;
const templateText = /(?:[^`\\$]|\\.|\$(?!\{))*(?:`|\$\{)/sy;
const endOfOperand = /[\p{ID_Continue}$)\]}'"`]/u;

/** Reads code from `from` to the first `}` that it did not open, passing over literals and comments. */
export function scanCode(text: string, from: number): Scan {
  const comments: [number, number][] = [];
  const open: ('block' | 'template')[] = [];
  let interpolates = false;
  let afterOperand = false;
  let at = from;
  const skip = (pattern: RegExp): boolean => {
    pattern.lastIndex = at;
    if (!pattern.test(text)) return false;
    at = pattern.lastIndex;
    return true;
  };

  while (at < text.length) {
    const start = at;
    const character = text.charAt(at);
    if (character === '/' && skip(comment)) {
      comments.push([start, at]);
    } else if (skip(string) || (!afterOperand && skip(regularExpression))) {
      afterOperand = true;
    } else if (character === '`' || (character === '}' && open.at(-1) === 'template')) {
      if (character === '}') open.pop();
      at += 1;
      if (!skip(templateText)) break;
      afterOperand = text[at - 1] === '`';
      if (!afterOperand) open.push('template');
    } else {
      if (character === '}' && !open.pop()) return { close: at, comments, interpolates };
      if (character === '{') open.push('block');
      interpolates ||= character === '{' && text[at - 1] === '$' && at > from;
      // A "!" after an operand is an assertion, and leaves it one.
      if (!/[\s!]/.test(character)) afterOperand = endOfOperand.test(character);
      at += 1;
    }
  }
  return { close: undefined, comments, interpolates };
}
