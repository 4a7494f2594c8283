import type { Code, Problem } from './catalogue.js';
import type { Severity } from './rule.js';

/** A mistake with its place. Lines and columns count from 1, and columns count characters. */
export interface Diagnostic {
  readonly file: string;
  readonly line: number;
  readonly column: number;
  readonly severity: Severity;
  readonly code: Code;
  readonly message: string;
  readonly help?: string | undefined;
  /** The line, cut around the token. */
  readonly excerpt: { readonly before: string; readonly token: string; readonly after: string };
}

/** How much of a long line is kept on each side of the token. */
const context = 160;

/** Gives each problem its line and column, in the order of the files, and only once where an alias repeats it. */
export function locate(problems: readonly Problem[], textOf: (file: string) => string | undefined): Diagnostic[] {
  const distinct = new Map(problems.map((one) => [JSON.stringify([one.span.file, one.span.start, one.message]), one]));
  const sorted = [...distinct.values()].sort(
    ({ span: a }, { span: b }) => Number(a.file > b.file) - Number(a.file < b.file) || a.start - b.start,
  );
  let cursor: Cursor | undefined;
  const said = new Set<string>();
  const isNews = ({ span, message, isOncePerFile }: Problem): boolean =>
    !isOncePerFile || said.size < said.add(JSON.stringify([span.file, message])).size;
  return sorted.filter(isNews).map(({ span, severity, code, message, help }) => {
    if (cursor?.file !== span.file) cursor = new Cursor(span.file, textOf(span.file) ?? '');
    cursor.advanceTo(span.start);
    const { file, line, column } = cursor;
    return { file, line, column, severity, code, message, help, excerpt: cursor.excerpt(span.end) };
  });
}

/** Moves only forward, so a file is read once however many problems it has. */
class Cursor {
  line = 1;
  column = 1;
  private offset: number;
  private lineStart: number;

  constructor(
    readonly file: string,
    private readonly text: string,
  ) {
    this.offset = this.lineStart = text.startsWith('\uFEFF') ? 1 : 0;
  }

  advanceTo(target: number): void {
    while (this.offset < Math.min(target, this.text.length)) {
      const point = this.text.codePointAt(this.offset) ?? 0;
      this.offset += point > 0xffff ? 2 : 1;
      this.column += 1;
      if (point === 0x0a || (point === 0x0d && this.text[this.offset] !== '\n')) {
        this.line += 1;
        this.column = 1;
        this.lineStart = this.offset;
      }
    }
  }

  excerpt(end: number): Diagnostic['excerpt'] {
    const from = Math.max(this.lineStart, this.offset - context);
    const [rest = ''] = this.text.slice(this.offset, this.offset + 2 * context).split(/[\r\n]/, 1);
    const length = Math.max(0, end - this.offset);
    return {
      before: (from > this.lineStart ? '…' : '') + this.text.slice(from, this.offset),
      token: rest.slice(0, length),
      after: rest.slice(length),
    };
  }
}
