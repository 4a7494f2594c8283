/** A stage is data, so the index holds a name for it that tells nothing without the keys. */
import { createHash } from 'node:crypto';
import type { FieldWrite, StoreFilter } from '../../stores/terms.js';
import type { Keyring, Namer } from './keyring.js';

/** Takes a term's value as any store has it: a JSON text, a tilde and the digest of a long one, or such a name. */
export function stageName(name: Namer, stored: string): string {
  if (stored[0] === '#') return stored;
  return name(`stage ${stored[0] === '~' ? stored.slice(1) : createHash('sha256').update(stored).digest('hex')}`);
}

export function withStageNames(name: Namer, terms: readonly FieldWrite[]): FieldWrite[] {
  return terms.map(([field, values]) => [
    field,
    field === 'stage' ? values.map((value) => stageName(name, value)) : values,
  ]);
}

/** A stage may still be in the clear. That form is looked for first, since `wfc rekey` may be replacing it. */
export async function withStageForms<Filter extends StoreFilter>(keyring: Keyring, filter: Filter): Promise<Filter> {
  const name = filter.terms?.some(({ field }) => field === 'stage') && (await keyring.namer());
  if (!name) return filter;
  const terms = filter.terms?.map((term) =>
    term.field === 'stage' && 'values' in term
      ? { ...term, values: term.values.flatMap((value) => [value, stageName(name, value)]) }
      : term,
  );
  return { ...filter, terms };
}
