import { type Problem, problem } from '../../diagnostics/catalogue.js';
import { quoted } from '../../diagnostics/codes/parse.js';
import type { Span } from '../../model/source.js';
import { closeOfExpression, continuesText, meantEnd } from './extent.js';
import { fileLimits, tooDeep } from './limits.js';
import { type Lexeme, lexemes } from './tokens.js';

/** What a trap costs: nothing, one value, the rest of its document, or the whole file. */
export type Loss = 'nothing' | 'value' | 'document' | 'file';

export interface Trap {
  readonly problem: Problem;
  readonly loss: Loss;
  /** An earlier trap on its line has the same cause, and speaks for both. */
  readonly isRepeat?: boolean;
}

/** Each lost value costs a copy of the text, so a file with more is given up. */
const mostLostValues = 200;
const coreTag = /^!!(?:str|int|float|bool|null|map|seq)$/;

/**
 * Finds where YAML would read something other than what was meant. Each such value is blanked in the text that is
 * given back, which keeps every offset, so that the rest of the file can be parsed and checked.
 */
export function findTraps(file: string, original: string): { text: string; traps: Trap[] } {
  const traps: Trap[] = [];
  let text = original;
  let [restart, passed, lost] = [0, 0, 0];
  scan: for (;;) {
    const finder = new Finder(file, text);
    for (const token of lexemes(text, restart)) {
      const trap = token.end > passed || token.type === 'flow-error-end' ? finder.inspect(token) : undefined;
      if (!trap) continue;
      const last = trap.loss === 'file' || (trap.loss === 'value' && ++lost > mostLostValues);
      traps.push(last ? { ...trap, loss: 'file' } : trap);
      if (last) break;
      if (trap.loss !== 'value') continue;
      const { start, end } = trap.problem.span;
      const blank = text.slice(start, end).replace(/[^\r\n]/g, ' ');
      text = text.slice(0, start) + blank.replace(/^ {1,2}/, (room) => (room === ' ' ? '~' : "''")) + text.slice(end);
      [restart, passed] = [token.restart, end];
      continue scan;
    }
    return { text, traps: joinRepeats(traps, original) };
  }
}

/** `{ a: ${ x }, b: ${ y } }` is one slip, whose help shows each value in quotes. */
function joinRepeats(traps: readonly Trap[], text: string): Trap[] {
  const joined = [...traps];
  let lead = 0;
  for (const [index, trap] of traps.entries()) {
    const first = joined[lead] ?? trap;
    const [one, other] = [first.problem, trap.problem];
    const isAlike = first.loss === 'value' && trap.loss === 'value' && one.message === other.message;
    if (index === lead || !isAlike || /[\r\n]/.test(text.slice(one.span.end, other.span.start))) {
      lead = index;
      continue;
    }
    const help = `${one.help}, and ${quoted(text.slice(other.span.start, other.span.end))}`;
    joined[lead] = { ...first, problem: { ...one, help } };
    joined[index] = { ...trap, isRepeat: true };
  }
  return joined;
}

class Finder {
  constructor(
    private readonly file: string,
    private readonly text: string,
  ) {}

  inspect(token: Lexeme): Trap | undefined {
    const { type, source, start, brackets } = token;
    if (token.depth > fileLimits.depth) {
      return { loss: 'file', problem: problem('file-limit', this.span(start, token.end), { limit: tooDeep }) };
    }
    switch (type) {
      case 'plain':
        return this.strangeSpace(token) ?? this.cutExpression(token) ?? this.plain(token);
      case 'tag': {
        if (coreTag.test(source)) return undefined;
        const span = this.span(start, meantEnd(this.text, start, brackets.length > 0));
        return { loss: 'value', problem: problem('yaml-tag', span, { text: this.text.slice(start, span.end) }) };
      }
      case 'alias':
        if (/^\*[\p{L}\p{N}_]/u.test(source) && !this.overrun(token, brackets.length > 0)) return undefined;
        return this.needsQuotes('YAML reads a value that starts with "*" as an alias', start, brackets.length > 0);
      case 'single-quoted-scalar':
      case 'double-quoted-scalar':
        return this.quoted(token);
      case 'flow-map-end':
      case 'flow-seq-end': {
        const opening = brackets.at(-1);
        if (opening === undefined || !this.overrun(token, brackets.length > 1)) return undefined;
        return this.needsQuotes(`YAML ends this value at its "${source}"`, opening, brackets.length > 1);
      }
      case 'flow-error-end': {
        const opening = brackets.at(-1) ?? start;
        const help = 'close it; if it goes on over several lines, indent them more than its key';
        return this.syntax(opening, `this "${this.text[opening]}" is not closed`, help);
      }
      case 'comment':
        return this.comment(token);
      default:
        return undefined;
    }
  }

  /** Text pasted from a web page or a word processor is often indented with spaces that are not YAML's. */
  private strangeSpace({ source, start, previous }: Lexeme): Trap | undefined {
    const indent = /[\u00A0\u2000-\u200B\u202F\u3000](?<=(?:^|\n *|^-|^[\w?]+:).)/.exec(source);
    if (!indent || (previous?.type === 'map-value-ind' && !source.slice(0, indent.index).includes('\n')))
      return undefined;
    const at = start + indent.index;
    const character = `a special space (U+${indent[0].charCodeAt(0).toString(16).toUpperCase().padStart(4, '0')})`;
    return { loss: 'document', problem: problem('yaml-indentation', this.span(at, at + 1), { character }) };
  }

  private cutExpression({ source, start, end, brackets }: Lexeme): Trap | undefined {
    if (brackets.length > 0) {
      if (!source.endsWith('$') || this.text[end] !== '{') return undefined;
      return this.needsQuotes('inside { } or [ ], YAML takes the braces of "${ }" as its own', start, true);
    }
    const cutter = /^\s*([:#])/.exec(this.after(end))?.[1];
    if (!cutter) return undefined;
    for (let at = source.indexOf('${'); at >= 0; ) {
      const close = source[at - 1] === '$' ? start + at : closeOfExpression(this.text, start + at, end);
      if (close === undefined) return undefined;
      if (close >= end) {
        const reading = cutter === ':' ? '": " as the start of a map' : '" #" as the start of a comment';
        return this.needsQuotes(`inside this expression, YAML reads ${reading}`, start, false, close + 1);
      }
      at = source.indexOf('${', close - start + 1);
    }
    return undefined;
  }

  private plain(token: Lexeme): Trap | undefined {
    const { source, start, end, brackets, previous } = token;
    const next = this.after(end).replace(/^[ \t]+/, '')[0];
    const inFlow = brackets.length > 0;
    if (/^[`@%]/.test(source)) return this.needsQuotes(`YAML lets no value start with "${source[0]}"`, start, inFlow);
    if (!inFlow) return next === ':' ? this.beforeColon(token) : undefined;

    const isValue = previous?.type === 'map-value-ind';
    if (next === '[' || next === '{') {
      return this.needsQuotes(`inside { } or [ ], YAML takes "${next}" as its own`, start, true);
    }
    if (
      next === ',' &&
      (/(?:Record|Map)<[^>]*$|\w\([^)]*$/.test(source) || (isValue && continuesText(this.text, end)))
    ) {
      return this.needsQuotes('inside { } or [ ], YAML ends a value at ","', start, true);
    }
    if (next !== ':' || !isValue) return undefined;
    return source.includes(' ? ')
      ? this.needsQuotes('YAML reads the ": " in this value as the start of a map', start, true)
      : this.syntax(start, 'this value runs into the next key', 'put "," between them, or put the value in quotes');
  }

  private beforeColon({ source, start, afterKey }: Lexeme): Trap | undefined {
    if (!source.includes('\n')) {
      return afterKey
        ? this.needsQuotes('YAML reads the ": " in this value as the start of a map', start, false)
        : undefined;
    }
    if (!afterKey) return this.syntax(start, 'this line is not "key: value"', 'a key is followed by ":" and a space');
    const line = source.slice(source.lastIndexOf('\n') + 1);
    const span = this.span(start + source.length - line.trimStart().length, start + source.length);
    const details = /^ *\t/.test(line) ? { character: 'a tab' } : {};
    return { loss: 'document', problem: problem('yaml-indentation', span, details) };
  }

  private quoted(token: Lexeme): Trap | undefined {
    const { source, start, end, brackets } = token;
    const mark = source.charAt(0);
    const overrun = this.overrun(token, brackets.length > 0);
    if (source.length < 2 || !source.endsWith(mark) || (overrun && source.includes('\n'))) {
      const help = 'close it; if the text goes on over several lines, indent them more than its key';
      return this.syntax(start, `this quote (${mark}) is not closed`, help);
    }
    if (!overrun) return undefined;
    const span = this.span(start, meantEnd(this.text, start, brackets.length > 0));
    const written = this.text.slice(start, span.end);
    const nested = written.endsWith(mark) && (/\w/.test(this.text.charAt(end)) || /\$\{[^}]*$/.test(source));
    const details = {
      reason: `YAML ends this value at its second ${mark}`,
      text: nested ? written.slice(1, -1) : written,
    };
    return { loss: 'value', problem: problem('yaml-needs-quotes', span, details) };
  }

  private comment({ source, start, end, previous, brackets }: Lexeme): Trap | undefined {
    const cutsText = previous?.type === 'plain';
    const isValue = previous?.type === 'map-value-ind' || previous?.type === 'seq-item-ind';
    if (cutsText ? /^#(?:\S.*)?\$\{/.test(source) : isValue && source.startsWith('#${')) {
      const from = cutsText ? previous.start : start;
      return this.needsQuotes('YAML cuts this text at "#", which starts a comment', from, brackets.length > 0, start);
    }
    if (!cutsText || start - previous.end > 1 || !/^#(?:\d| \$\{)/.test(source)) return undefined;
    const text = this.text.slice(previous.start, end).trimEnd();
    return { loss: 'nothing', problem: problem('yaml-comment', this.span(start, end), { text }) };
  }

  /** Whether more of the value follows on the line, after a token that YAML takes as its end. */
  private overrun({ end }: Lexeme, inFlow: boolean): boolean {
    return (inFlow ? /^(?:[ \t]*[|.[=!<>&+?*]|\w)/ : /^[ \t]*[^\s#:,\]}]/).test(this.after(end));
  }

  private needsQuotes(reason: string, start: number, inFlow: boolean, atLeast = start): Trap {
    const span = this.span(start, Math.max(start + 1, meantEnd(this.text, atLeast, inFlow)));
    const text = this.text.slice(start, span.end);
    return { loss: 'value', problem: problem('yaml-needs-quotes', span, { reason, text }) };
  }

  private syntax(at: number, message: string, help: string): Trap {
    return { loss: 'document', problem: problem('yaml-syntax', this.span(at, at + 1), { message, help }) };
  }

  private after(end: number): string {
    return this.text.slice(end, end + 200);
  }

  private span(start: number, end: number): Span {
    return { file: this.file, start, end };
  }
}
