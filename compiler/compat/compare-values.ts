import { foldEventName } from '../../runtime/data/declarations.js';
import { quote } from '../../runtime/data/words.js';
import type { Remedy } from '../diagnostics/codes/compat.js';
import type { Value } from '../model/value.js';
import type { Meaning } from '../steps/fields.js';
import { countsAttempts, fieldAt } from '../steps/lookup.js';
import type { Change } from './change.js';
import type { Owner } from './compare-steps.js';
import type { Edit } from './edit.js';
import { isEditable } from './editable.js';
import type { Reader } from './meaning.js';
import { type Part, type Parts, spanOf, valuesIn } from './parts.js';
import { namesPatch } from './syntax.js';

const guard: Meaning = { isCondition: true, whenAbsent: 'true' };

/** How a key that holds no steps on one side at least has changed, if an old instance could tell. */
export function keyChange(
  key: string,
  before: Part | undefined,
  after: Part | undefined,
  owner: Owner,
  edit: Edit,
): Change[] {
  const changed = (remedy: Remedy): Change[] => {
    const text = `${quote(key)} of ${owner.name} ${!before ? 'was added' : !after ? 'was removed' : 'changed'}`;
    return [{ text, span: spanOf(after) ?? owner.span, remedy }];
  };
  if (key === 'retry') {
    // The keys of the steps inside count the attempts.
    if (before && !after && !(owner.is && countsAttempts(owner.is))) return changed('removed-retry');
    const isList = before?.is === 'maps' || after?.is === 'maps';
    const [had, has] = [keysOfPolicies(before, isList), keysOfPolicies(after, isList)];
    return Object.keys({ ...had, ...has }).flatMap((one) => keyChange(`retry.${one}`, had[one], has[one], owner, edit));
  }

  const [outer = key] = key.split('.');
  // A timeout is a timer in history: only its length is free.
  const isFree =
    isEditable(outer, owner.was, edit.before) &&
    isEditable(outer, owner.is, edit.after) &&
    (key !== 'timeout' || (before && after));
  if (isFree && !valuesIn({ before, after }).some((value) => edit.reader.asksForReleasedPatch(value))) return [];

  const rules = key === 'if' ? guard : owner.is && fieldAt(owner.is, key)?.meaning;
  const isSame = (reader: Reader): boolean => meaningOf(before, reader, rules) === meaningOf(after, reader, rules);
  if (isSame(edit.reader)) return [];
  if (isFree) return changed('released-patch');
  if (after?.is === 'value' && isSame(edit.lenientReader)) return changed(remedyForLikeValue(after.value));
  if (before?.is === 'value' && after?.is === 'value') return changed('value');
  if (rules?.isCondition) return changed(before ? 'removed-condition' : 'added-condition');
  return changed(owner.is ? 'other-step' : 'none');
}

/** For a value that only the lenient reader takes to be the released one. */
export function remedyForLikeValue(value: Value): Remedy {
  return namesPatch(value) ? 'patch-first' : 'key-order';
}

export function meaningOf(part: Part | undefined, reader: Reader, rules: Meaning = {}): string | undefined {
  const fold = (name: string): string => (rules.namesEvents ? foldEventName(name) : name);
  switch (part?.is) {
    case undefined:
      return rules.whenAbsent;
    case 'value':
      return reader.meaningOf(part.value, rules.isCondition);
    case 'word':
      return JSON.stringify(typeof part.word === 'string' ? fold(part.word) : part.word);
    case 'names':
      return JSON.stringify([...new Set(part.names.map((name) => fold(name.value)))].sort());
    default:
      return part?.is;
  }
}

/** Policies are evaluated in order, so each is held against the one that had its place. */
function keysOfPolicies(part: Part | undefined, isNumbered: boolean): Parts {
  const policies = part?.is === 'maps' ? part.maps : part?.is === 'keys' ? [part.parts] : [];
  return Object.fromEntries(
    policies.flatMap((parts, index) =>
      Object.entries(parts).map(([key, value]) => [isNumbered ? `${index + 1}.${key}` : key, value]),
    ),
  );
}
