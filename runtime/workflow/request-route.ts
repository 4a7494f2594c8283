import type { ErrorRecord } from '../data/status.js';

type Ids = readonly string[];

/** What the build has found of the ways from a wait for one request to a reply. A plain list is its `steps`. */
export type RouteTable =
  | Ids
  | {
      /** Those that may be entered on the way. */
      readonly steps: Ids;
      /** Those whose error of that name may lead to a reply. */
      readonly afterError?: Readonly<Record<string, Ids>>;
      /** The same for the names that `afterError` does not have. */
      readonly afterOtherErrors?: Ids;
      /** Those whose cancellation may lead to one, beside those whose error may. */
      readonly afterCancellation?: Ids;
      /** The blocks in which any of several branches may reply. */
      readonly shared?: Ids;
    };

export class Route {
  readonly steps: ReadonlySet<string>;
  readonly shared: ReadonlySet<string>;
  private readonly afterError: ReadonlyMap<string, ReadonlySet<string>>;
  private readonly afterOtherErrors: ReadonlySet<string>;
  private readonly afterCancellation: ReadonlySet<string>;

  constructor(table: RouteTable) {
    const full: Exclude<RouteTable, Ids> = 'steps' in table ? table : { steps: table };
    const { afterError = {}, afterOtherErrors = [], afterCancellation = [] } = full;
    this.steps = new Set(full.steps);
    this.shared = new Set(full.shared);
    this.afterError = new Map(Object.entries(afterError).map(([name, ids]) => [name, new Set(ids)]));
    this.afterOtherErrors = new Set(afterOtherErrors);
    this.afterCancellation = new Set([afterCancellation, afterOtherErrors, ...Object.values(afterError)].flat());
  }

  survives(step: string, { name }: ErrorRecord): boolean {
    return (this.afterError.get(name) ?? this.afterOtherErrors).has(step);
  }

  survivesCancellation(step: string): boolean {
    return this.afterCancellation.has(step);
  }
}
