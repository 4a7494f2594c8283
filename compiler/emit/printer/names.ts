const reserved = `arguments await break case catch class const continue debugger default delete do else enum eval export
  extends false finally for function if implements import in instanceof interface let new null package private protected
  public return static super switch this throw true try typeof undefined var void while with yield`;

/** Legal for a variable, but not for a type. */
const typeKeywords = `any as bigint boolean infer intrinsic keyof never number object readonly string symbol unique
  unknown`;

const reservedWords = new Set(reserved.split(/\s+/));
const reservedForTypes = new Set(typeKeywords.split(/\s+/));

export function isReservedWord(name: string): boolean {
  return reservedWords.has(name);
}

/** Hands out identifiers, each once. */
export class Names {
  private readonly taken: Set<string>;
  private readonly counts = new Map<string, number>();

  constructor(taken: Iterable<string> = []) {
    this.taken = new Set(taken);
  }

  /** The first of the wishes that is free, or else the last with a number. */
  claim(...wishes: readonly string[]): string {
    const names = wishes.map(toIdentifier);
    const base = names.at(-1) ?? '_';
    let name = names.find((candidate) => !this.taken.has(candidate)) ?? base;
    let count = this.counts.get(base) ?? 1;
    while (this.taken.has(name)) name = `${base}${++count}`;
    this.counts.set(base, count);
    this.taken.add(name);
    return name;
  }
}

function toIdentifier(wish: string): string {
  const name = wish.replace(/[^\p{ID_Continue}$]+(.?)/gu, (_, next: string) => capitalized(next));
  if (reservedWords.has(name) || reservedForTypes.has(name)) return `${name}_`;
  return /^[\p{ID_Start}_$]/u.test(name) ? name : `_${name}`;
}

export function capitalized(name: string): string {
  return name.replace(/^[a-z]/, (letter) => letter.toUpperCase());
}
