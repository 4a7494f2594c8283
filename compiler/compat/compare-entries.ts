import { quote } from '../../runtime/data/words.js';
import type { Entry } from '../model/value.js';
import { kindOf } from '../steps/lookup.js';
import type { Change } from './change.js';
import type { Owner } from './compare-steps.js';
import { remedyForLikeValue } from './compare-values.js';
import type { Edit } from './edit.js';
import type { Reader } from './meaning.js';

/** Compares a `let` or a `set`, and pairs the variables that a `let` declares. */
export function compareEntries(before: readonly Entry[], after: readonly Entry[], owner: Owner, edit: Edit): Change[] {
  const { variables } = edit;
  const declares = owner.is && kindOf(owner.is).scope.is === 'declaration';
  const isSame = (was: Entry, is: Entry, reader: Reader = edit.reader): boolean =>
    reader.meaningOf(was.value) === reader.meaningOf(is.value);
  const targetOf = ({ key }: Entry): string => (declares ? key.value : variables.keyOf(key.value, key));
  const [had, has] = [new Map(before.map((one) => [targetOf(one), one])), new Set(after.map(targetOf))];
  const partners = new Map(after.map((is) => [is, had.get(targetOf(is))]));

  if (declares && before.length === after.length) {
    for (const [index, is] of after.entries()) variables.pair(before[index]?.key, is.key);
    if (after.every((is, index) => before[index] && isSame(before[index], is))) return [];
    for (const [index, was] of before.entries()) {
      const is = after[index];
      if (is && !partners.get(is) && !has.has(targetOf(was))) partners.set(is, was);
    }
  }

  const changes: Change[] = [];
  const subject = ({ key }: Entry): string => `${quote(key.value)} in ${owner.name}`;
  const remedy = declares ? 'declared-variable' : 'other-step';
  for (const [is, was] of partners) {
    if (declares) variables.pair(was?.key, is.key);
    if (!was) {
      changes.push({ text: `${subject(is)} was added`, span: is.key.span, remedy });
    } else if (!isSame(was, is)) {
      const fitting = isSame(was, is, edit.lenientReader) ? remedyForLikeValue(is.value) : 'value';
      changes.push({ text: `${subject(was)} changed`, span: is.value.span, remedy: fitting });
    }
  }
  const kept = new Set(partners.values());
  for (const was of before.filter((one) => !kept.has(one))) {
    changes.push({ text: `${subject(was)} was removed`, span: owner.span, remedy: declares ? 'keep' : remedy });
  }
  const moved = after.find((is, index) => partners.get(is) !== before[index]);
  if (!moved || changes.length > 0) return changes;
  return [{ text: `${subject(moved)} moved`, span: moved.key.span, remedy: 'key-order' }];
}
