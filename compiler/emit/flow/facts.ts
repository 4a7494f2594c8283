import { keyOf, type Reference } from '../expressions/references.js';

export interface Fact {
  readonly key: string;
  readonly reference: Reference;
  /** The tests and assignments that narrowed it, oldest first. A test is `n` where it held and `-n` where it did not. */
  readonly causes: readonly number[];
}

let lastCause = 0;

export function newCause(): number {
  return ++lastCause;
}

/**
 * The references that TypeScript may have narrowed at some place, because every path to it tests or assigns them.
 * What they are narrowed to is left to TypeScript.
 */
export class Facts {
  static readonly none = new Facts(new Map());

  private constructor(private readonly byKey: ReadonlyMap<string, Fact>) {}

  /** Where paths meet. A path that does not get there is `undefined`. */
  static join(...paths: readonly (Facts | undefined)[]): Facts | undefined {
    return paths.reduceRight((joined, facts) => (joined && facts ? joined.meet(facts) : (joined ?? facts)), undefined);
  }

  /** Shorter paths first, since a field may exist only once its owner is narrowed. */
  all(): Fact[] {
    return [...this.byKey.values()].sort((a, b) => a.reference.path.length - b.reference.path.length);
  }

  /** Whether this knows just what `fact` says. */
  holds({ key, causes }: Fact): boolean {
    const known = this.byKey.get(key)?.causes;
    return known?.length === causes.length && sharedLength(known, causes) === causes.length;
  }

  narrowed(references: readonly Reference[], cause: number): Facts {
    if (references.length === 0) return this;
    const facts = references.map((reference): [string, Fact] => {
      const key = keyOf(reference);
      return [key, { key, reference, causes: [...(this.byKey.get(key)?.causes ?? []), cause] }];
    });
    return new Facts(new Map([...this.byKey, ...facts]));
  }

  without(isDropped: (fact: Fact) => boolean): Facts {
    const kept = [...this.byKey].filter(([, fact]) => !isDropped(fact));
    return kept.length === this.byKey.size ? this : new Facts(new Map(kept));
  }

  private meet(other: Facts): Facts {
    if (other === this) return this;
    const facts = [...this.byKey].flatMap(([key, fact]): [string, Fact][] => {
      const causes = commonCauses(fact.causes, other.byKey.get(key)?.causes ?? []);
      return causes.length > 0 ? [[key, { ...fact, causes }]] : [];
    });
    return new Facts(new Map(facts));
  }
}

/** A test that held on one path and failed on the other says nothing where they meet. */
function commonCauses(a: readonly number[], b: readonly number[]): readonly number[] {
  const shared = sharedLength(a, b);
  const cancels = a.length === shared + 1 && b.length === shared + 1 && a[shared] === -(b[shared] ?? 0);
  const common = a.slice(0, shared);
  return cancels || shared === a.length || shared === b.length ? common : [...common, newCause()];
}

function sharedLength(a: readonly number[], b: readonly number[]): number {
  const parting = a.findIndex((cause, index) => cause !== b[index]);
  return parting < 0 ? a.length : parting;
}
