import type { Token } from '../model/source.js';
import { globals, pureFunctions } from './vocabulary.js';

export interface Variable {
  readonly name: Token;
  /** Only a variable of `let` can be `set`. */
  readonly isLet: boolean;
  /** Its declaration has a mistake, so its type is not known. */
  readonly isBroken: boolean;
}

/** Why a name that the workflow binds somewhere is not visible. */
export interface Absence {
  readonly reason: string;
  readonly help: string;
}

/** The names that are visible at one place. */
export class Scope {
  readonly variables = new Map<string, Variable>();
  /** Shared by all the scopes of a workflow, and kept up to date as its steps are passed. */
  readonly absences: Map<string, Absence>;
  /** Shared too: the paths, such as `input.note`, that a condition with a mistake may have been meant to narrow. */
  readonly tested: Set<string>;
  /** Shared too: the names whose absence has been reported, each with the scope in which it last was. */
  readonly missed: Map<string, Scope>;

  private constructor(
    private readonly parent: Scope | undefined,
    private readonly builtIns: readonly string[],
    private readonly isUndo = false,
  ) {
    this.absences = parent?.absences ?? new Map();
    this.missed = parent?.missed ?? new Map();
    this.tested = parent?.tested ?? new Set();
  }

  static root(...builtIns: string[]): Scope {
    return new Scope(undefined, [...builtIns, ...pureFunctions, ...globals]);
  }

  child(...builtIns: string[]): Scope {
    return new Scope(this, builtIns);
  }

  undo(): Scope {
    return new Scope(this, [], true);
  }

  find(name: string): Variable | undefined {
    return this.variables.get(name) ?? this.parent?.find(name);
  }

  provides(name: string): boolean {
    return this.builtIns.includes(name) || (this.parent?.provides(name) ?? false);
  }

  /** Whether the variable is from outside the undo that this place is in. */
  isReadOnly(name: string): boolean {
    return !this.variables.has(name) && (this.isUndo || (this.parent?.isReadOnly(name) ?? false));
  }

  names(): string[] {
    return [...this.variables.keys(), ...this.builtIns, ...(this.parent?.names() ?? [])];
  }

  /** Records why this scope's own variables cannot be seen from the places that are checked next. */
  hide(absence: Absence): void {
    for (const name of this.variables.keys()) this.absences.set(name, absence);
  }

  adopt(inner: Scope): void {
    for (const [name, variable] of inner.variables) this.variables.set(name, variable);
  }
}
