/** The index by which instances are found. A **term** is a field of an instance, and one of its values. */
import type { ListFilter } from '../client/engine.js';
import type { indexedFilters } from '../client/list-filter.js';

/**
 * Takes the place of all the values that the instance has in that field. The field is `stage`, `step` or `error`, with
 * values that are JSON texts; or else a dot and a name of `search`, with values in ASCII that sort as they should.
 */
export type FieldWrite = readonly [field: string, values: readonly string[]];

/** Any of these values, or for a field of `search`, one from `from` up to but not including `to`. */
export type Condition =
  | { readonly field: string; readonly values: readonly string[] }
  | { readonly field: string; readonly from: string; readonly to: string };

/** Less the filters that the host turns into terms. */
export type RowFilter = Omit<ListFilter, (typeof indexedFilters)[number]>;

/** All its conditions must hold. */
export type TermFilter = RowFilter & {
  readonly workflow: string;
  readonly terms: readonly Condition[];
  /** Only those that have an `owner`. */
  readonly isOwned?: true;
  /** The keys of rows to leave out. */
  readonly except?: readonly number[];
};

export function fits(condition: Condition, value: string): boolean {
  return 'values' in condition ? condition.values.includes(value) : value >= condition.from && value < condition.to;
}

export type StoreFilter = TermFilter | (RowFilter & { readonly terms?: undefined });
