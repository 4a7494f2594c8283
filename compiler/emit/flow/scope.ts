import type { Type } from '../../model/type.js';

export interface Variable {
  /** As the author wrote it. */
  readonly name: string;
  /** A `const` or a parameter, whose own narrowing TypeScript keeps inside closures. */
  readonly isConstant: boolean;
  /** Some `set` assigns to it. */
  readonly isAssigned: boolean;
  /** Where a declaration gives it. */
  readonly type?: Type | undefined;
  /** Its type also includes `undefined`. */
  readonly isOptional?: boolean;
  /** Its type is no union, so an assignment does not narrow it. */
  readonly isPlain?: boolean;
}

export function constant(name: string, type?: Type): Variable {
  return { name, isConstant: true, isAssigned: false, type };
}

export class Scope {
  readonly own = new Map<string, Variable>();

  constructor(private readonly outer?: Scope) {}

  find(name: string): Variable | undefined {
    return this.own.get(name) ?? this.outer?.find(name);
  }
}
