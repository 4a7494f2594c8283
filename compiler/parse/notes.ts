import type { Span } from '../model/source.js';
import type { Expression, Value } from '../model/value.js';

/** What the parser saw and the checks need, though it is no part of what a definition means. */
export class Notes {
  /** Where each key of a step or a workflow stands. */
  readonly keys = new WeakMap<object, ReadonlyMap<string, Span>>();
  /** What each `$${ … }` of a text would be without its first `$`. */
  readonly escapes = new WeakMap<Value, readonly Expression[]>();
  private readonly unread = new Set<string>();
  private readonly lineStarts = new Map<string, number[]>();

  constructor(private readonly textOf: (file: string) => string | undefined) {}

  textAt({ file, start, end }: Span): string {
    return this.textOf(file)?.slice(start, end) ?? '';
  }

  keyOf(owner: object, key: string): Span | undefined {
    return this.keys.get(owner)?.get(key);
  }

  /** Records that a stretch was passed over because of a mistake. It may have declared any name in it. */
  skip(...spans: Span[]): void {
    const text = spans.map((span) => this.textAt(span)).join(' ');
    for (const [word] of text.matchAll(/[\p{ID_Continue}$.-]{1,1000}/gu)) {
      for (const name of [word, ...word.split(/[.-]/)]) this.unread.add(name);
    }
  }

  /** Whether an unknown name may be only the consequence of a mistake that is reported already. */
  mayBeUnread(name: string): boolean {
    return this.unread.has(name);
  }

  /** `file:line`, for a message that names a second place. */
  placeOf({ file, start }: Span): string {
    let starts = this.lineStarts.get(file);
    if (!starts) {
      starts = [0, ...Array.from(this.textOf(file)?.matchAll(/\r\n?|\n/g) ?? [], (end) => end.index + end[0].length)];
      this.lineStarts.set(file, starts);
    }
    return `${file}:${starts.findLastIndex((lineStart) => lineStart <= start) + 1}`;
  }
}
