/** Keeps an instance's terms in step with its `details`. */
import type { FieldWrite } from '../../stores/terms.js';
import type { Details } from './details.js';

/** The bits of `unindexed`. */
export const changingFields = { stage: 1, step: 2 } as const;

/** What its terms follow from. */
export type Indexed = Pick<Details, 'stage' | 'error' | 'waitingFor' | 'moreSteps' | 'search' | 'unindexed'>;

export function indexedIn({ stage, error, waitingFor, moreSteps, search, unindexed }: Details): Indexed {
  return { stage, error, waitingFor, moreSteps, search, unindexed };
}

export function valuesOf(
  field: 'stage' | 'step' | 'error',
  { stage, error, waitingFor, moreSteps }: Indexed,
): string[] {
  const texts =
    field === 'step'
      ? [error?.step, ...(waitingFor?.map(({ step }) => step) ?? []), ...(moreSteps ?? [])].filter(Boolean)
      : [field === 'stage' ? stage : error?.name];
  const values: string[] = [];
  for (const text of texts.length > 1 ? new Set(texts) : texts)
    if (text !== undefined) values.push(JSON.stringify(text));
  return values;
}

/**
 * While a worker has an instance, its stage and its steps change too fast to index, and readers look at its row. A value
 * that is in the index stays there for as long as it holds, so that a reader of the two cannot miss it.
 */
export function termChanges(before: Indexed, details: Details, isOwned: boolean): FieldWrite[] | undefined {
  const { unindexed = 0 } = before;
  const writes: FieldWrite[] = [];
  let left = 0;
  for (const field of ['stage', 'step'] as const) {
    const bit = changingFields[field];
    const isSame =
      field === 'stage'
        ? before.stage === details.stage
        : before.waitingFor === details.waitingFor && before.error === details.error;
    if (unindexed & bit ? isOwned : isSame) {
      left |= unindexed & bit;
      continue;
    }
    const old = unindexed & bit ? [] : valuesOf(field, before);
    let values = isOwned && old.length === 0 ? old : valuesOf(field, details);
    if (isOwned && !old.some((value) => values.includes(value))) {
      left |= bit;
      values = [];
    }
    if (old.length !== values.length || old.some((value) => !values.includes(value))) writes.push([field, values]);
  }
  if (left !== (details.unindexed ?? 0)) details.unindexed = left || undefined;
  if (before.error?.name !== details.error?.name) writes.push(['error', valuesOf('error', details)]);
  if (before.search !== details.search) {
    const [was, is] = [new Map(before.search?.[1]), new Map(details.search?.[1])];
    for (const [name, value] of is) if (was.get(name) !== value) writes.push([`.${name}`, [value]]);
    for (const name of was.keys()) if (!is.has(name)) writes.push([`.${name}`, []]);
  }
  return writes.length > 0 ? writes : undefined;
}
