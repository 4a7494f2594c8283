import { closest, didYouMean } from '../../runtime/data/words.js';
import type { Report } from '../diagnostics/catalogue.js';
import type { Token } from '../model/source.js';
import type { Notes } from '../parse/notes.js';
import type { Repairs } from './repairs.js';

export interface Tools {
  readonly report: Report;
  readonly notes: Notes;
  readonly repairs: Repairs;
}

export interface Naming<Declaration> {
  /** "type", "activity". */
  readonly what: string | ((declaration: Declaration) => string);
  /** Why a name is not allowed, if it is not. */
  objection(name: string): string | undefined;
  /** The form in which names are compared. */
  fold?(name: string): string;
}

/** Each suggestion reads every name, so a project with very many mistakes gets them only for the first. */
const mostSuggestions = 500;

/** Declarations of one kind, by name. Building it reports those whose names are not allowed, or taken. */
export class Table<Declaration extends { readonly name: Token }> {
  private readonly byName = new Map<string, Declaration>();
  /** Names whose mistake is reported. What a use of one means is not known. */
  private readonly doubtful = new Set<string>();
  /** The names that are not allowed, each of which may be a slip for the one that is used. */
  private readonly refused: string[] = [];
  private readonly fold: (name: string) => string;
  private suggestions = 0;

  constructor(
    declarations: readonly Declaration[],
    { what: noun, objection, fold = (name) => name }: Naming<Declaration>,
    private readonly tools: Tools,
  ) {
    this.fold = fold;
    for (const declaration of declarations) {
      const { value: name, span } = declaration.name;
      const first = this.byName.get(fold(name));
      const help = objection(name);
      if (!first && !help) {
        this.byName.set(fold(name), declaration);
        continue;
      }
      const [what = '', other] = [declaration, first].map((one) =>
        typeof noun === 'string' ? noun : one && noun(one),
      );
      const twice = what === other ? what : `${other} or ${what}`;
      if (first)
        tools.report('duplicate-name', span, { what: twice, name, first: tools.notes.placeOf(first.name.span) });
      else tools.report('invalid-name', span, { what: `${/^[aeiou]/.test(what) ? 'an' : 'a'} ${what}`, name, help });
      if (!first) this.refused.push(name);
      this.doubtful.add(fold(name));
      tools.repairs.remove(declaration);
    }
  }

  get(name: string): Declaration | undefined {
    return this.doubtful.has(this.fold(name)) ? undefined : this.byName.get(this.fold(name));
  }

  /** Whether the name is surely not declared, rather than lost to a mistake that is reported already. */
  lacks(name: string): boolean {
    const folded = this.fold(name);
    if (this.byName.has(folded) || this.doubtful.has(folded) || this.tools.notes.mayBeUnread(name)) return false;
    return closest(name, this.refused, 1) === undefined;
  }

  names(): string[] {
    return Array.from(this.byName.values(), ({ name }) => name.value);
  }

  suggest(name: string, others: readonly string[] = []): string | undefined {
    return ++this.suggestions > mostSuggestions ? undefined : didYouMean(name, [...this.names(), ...others]);
  }
}
