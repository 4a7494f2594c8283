import { createHash } from 'node:crypto';
import type { InstanceWrite } from '../store.js';
import { instance, type Keyed, lookUp, type Operation } from './operation.js';

/** An index entry holds about 2,700 bytes. No value of `search` is as long as this. */
export const longestValue = 1500;

export function storedValue(value: string): string {
  return Buffer.byteLength(value) > longestValue ? `~${createHash('sha256').update(value).digest('hex')}` : value;
}

/** In the order of the table's columns, but for `instance`. */
type Term = readonly [createdAt: number, workflow: string, field: string, value: string];

export function termsOf({ row, terms }: Pick<InstanceWrite, 'row' | 'terms'>): readonly Term[] {
  return (terms ?? []).flatMap(([field, values]) =>
    values.map((value): Term => [row.createdAt, row.workflow, field, storedValue(value)]),
  );
}

export const clearFields: Operation<Keyed<string>> = {
  columns: [instance, ['field', 'text', ([, field]) => field]],
  sql: (given) => `DELETE FROM wfc.terms t USING ${given}
    WHERE ${lookUp('t.instance', 'given.instance')} AND t.field = given.field`,
};

export const addTerms: Operation<Keyed<Term>> = {
  columns: [
    instance,
    ['created_at', 'bigint', ([, term]) => term[0]],
    ['workflow', 'text', ([, term]) => term[1]],
    ['field', 'text', ([, term]) => term[2]],
    ['value', 'text', ([, term]) => term[3]],
  ],
  sql: (given) => `INSERT INTO wfc.terms SELECT * FROM ${given}`,
};
