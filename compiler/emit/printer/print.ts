import type { Mark } from '../origin.js';
import type { Doc } from './doc.js';

const width = 120;

interface Task {
  readonly doc: Doc;
  readonly depth: number;
  readonly flat: boolean;
  /** The mark that ends here. */
  readonly closes?: { end: number };
}

/** Lays code out: a group stays on one line if it fits there. The marks come outermost first. */
export function print(doc: Doc): { text: string; marks: Mark[] } {
  const marks: Mark[] = [];
  const tasks: Task[] = [{ doc, depth: 0, flat: false }];
  const pieces: string[] = [];
  let length = 0;
  let column = 0;
  // Indentation is written with what follows it, so that an empty line has none.
  let owed = 0;

  const write = (piece: string): void => {
    if (owed > 0) pieces.push(' '.repeat(owed));
    pieces.push(piece);
    length += owed + piece.length;
    column += piece.length;
    owed = 0;
  };
  const breakLine = (depth: number): void => {
    pieces.push('\n');
    length++;
    column = owed = 2 * depth;
  };

  for (let task = tasks.pop(); task; task = tasks.pop()) {
    const { doc, depth, flat } = task;
    if (task.closes) task.closes.end = length;
    else if (typeof doc === 'string') {
      if (doc) write(doc);
    } else if (!('kind' in doc)) {
      for (const part of doc.toReversed()) tasks.push({ doc: part, depth, flat });
    } else if (doc.kind === 'group') {
      tasks.push({ doc: doc.content, depth, flat: flat || fits(doc.content, tasks, width - column) });
    } else if (doc.kind === 'indent') {
      tasks.push({ doc: doc.content, depth: depth + 1, flat });
    } else if (doc.kind === 'mark') {
      const mark = { start: length + owed, end: 0, origin: doc.origin };
      marks.push(mark);
      tasks.push({ doc: '', depth, flat, closes: mark }, { doc: doc.content, depth, flat });
    } else if (doc.kind === 'line' && flat) {
      write(doc.flat);
    } else {
      if (doc.kind === 'line' && doc.broken) write(doc.broken);
      breakLine(depth);
    }
  }
  return { text: pieces.join(''), marks };
}

/** Whether `content` on one line, and what follows it up to the next place to wrap, take at most `room` columns. */
function fits(content: Doc, rest: readonly Task[], room: number): boolean {
  let left = room;
  const measure = (doc: Doc, flat: boolean): boolean | undefined => {
    if (typeof doc === 'string') {
      left -= doc.length;
      return left < 0 ? false : undefined;
    }
    if (!('kind' in doc)) {
      for (const part of doc) {
        const verdict = measure(part, flat);
        if (verdict !== undefined) return verdict;
      }
      return undefined;
    }
    if (doc.kind === 'newline') return !flat;
    if (doc.kind === 'line') return flat ? measure(doc.flat, flat) : (measure(doc.broken, flat) ?? true);
    return measure(doc.content, flat);
  };

  let verdict = measure(content, true);
  for (let index = rest.length - 1; verdict === undefined && index >= 0; index--) {
    verdict = measure(rest[index]?.doc ?? '', false);
  }
  return verdict ?? true;
}
