import { anything, common, either, isNone, isWithin, type Values } from './values.js';

/** An expression that gives the same until one of its `names` is set. */
export interface Subject {
  /** The same for any two spellings that are known to be one. */
  readonly key: string;
  readonly names: readonly string[];
}

interface Fact extends Subject {
  readonly values: Values;
}

/** What the conditions and assignments on a path have shown. Where no run can take the path, it is `undefined`. */
export class Known {
  static readonly nothing = new Known(new Map());

  private constructor(private readonly facts: ReadonlyMap<string, Fact>) {}

  /** What holds whichever of the paths was taken. */
  static either(...options: readonly (Known | undefined)[]): Known | undefined {
    const [first, ...others] = options.filter((option) => option !== undefined);
    return first && others.reduce((known, other) => known.or(other), first);
  }

  valuesOf(key: string): Values {
    return this.facts.get(key)?.values ?? anything;
  }

  /** Adds that the subject has one of `values`. */
  narrow({ key, names }: Subject, values: Values): Known | undefined {
    const left = common(this.valuesOf(key), values);
    return isNone(left) ? undefined : new Known(new Map(this.facts).set(key, { key, names, values: left }));
  }

  forget(names: ReadonlySet<string>): Known {
    const kept = [...this.facts].filter(([, fact]) => !fact.names.some((name) => names.has(name)));
    return kept.length === this.facts.size ? this : new Known(new Map(kept));
  }

  and(other: Known): Known | undefined {
    return [...other.facts.values()].reduce<Known | undefined>((known, fact) => known?.narrow(fact, fact.values), this);
  }

  or(other: Known): Known {
    if (other === this) return this;
    const shared = [...this.facts.values()]
      .filter(({ key }) => other.facts.has(key))
      .map((fact) => [fact.key, { ...fact, values: either(fact.values, other.valuesOf(fact.key)) }] as const);
    return new Known(new Map(shared));
  }

  followsFrom(other: Known): boolean {
    return [...this.facts.values()].every(({ key, values }) => isWithin(other.valuesOf(key), values));
  }
}
