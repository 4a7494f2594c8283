import type { Usage } from './usage.js';

type Use = 'reads' | 'assigns';

/** What the code after some place does, so that nothing is declared or handed on for no reader. */
export class Later {
  static readonly nothing = new Later(() => false, undefined, true);

  private constructor(
    private readonly has: (use: Use, key: string) => boolean,
    private readonly outer: Later | undefined,
    /** Names declared before here are out of scope from here on. */
    private readonly endsScope: boolean,
  ) {}

  /** This, preceded by `usage`. */
  after(usage: Usage): Later {
    return new Later((use, key) => usage[use].has(key), this, false);
  }

  /** For each of a row of usages, what follows it. */
  afterEach(usages: readonly Usage[]): (index: number) => Later {
    const lastAt = (use: Use): Map<string, number> =>
      new Map(usages.flatMap((usage, index) => [...usage[use]].map((key) => [key, index] as const)));
    const last = { reads: lastAt('reads'), assigns: lastAt('assigns') };
    return (index) => new Later((use, key) => (last[use].get(key) ?? -1) > index, this, false);
  }

  /** This, as seen from inside steps whose names end with them. */
  beyondScope(): Later {
    return new Later(() => false, this, true);
  }

  readsName(name: string): boolean {
    return this.inScope('reads', name);
  }

  assignsName(name: string): boolean {
    return this.inScope('assigns', name);
  }

  usesName(name: string): boolean {
    return this.readsName(name) || this.assignsName(name);
  }

  /** For a reference whose name was declared further out. */
  reads(key: string): boolean {
    return this.has('reads', key) || (this.outer?.reads(key) ?? false);
  }

  private inScope(use: Use, name: string): boolean {
    return !this.endsScope && (this.has(use, name) || (this.outer?.inScope(use, name) ?? false));
  }
}
