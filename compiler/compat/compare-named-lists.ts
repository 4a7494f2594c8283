import { quote } from '../../runtime/data/words.js';
import { joinOf } from '../steps/lookup.js';
import type { Owner, StepComparison } from './compare-steps.js';
import { contents } from './describe.js';
import type { NamedList } from './parts.js';

/** Compares the cases of a `switch`, the clauses of a `catch`, or the branches of a `parallel` or a `race`. */
export function compareNamedLists(
  key: string,
  released: readonly NamedList[],
  current: readonly NamedList[],
  owner: Owner,
  comparison: StepComparison,
): void {
  const join = key !== 'catch' && owner.is && joinOf(owner.is);
  const noun = key === 'catch' ? '"catch" for' : join ? 'branch' : 'case';
  const subject = (list: NamedList): string => `the ${noun} ${quote(String(list.name))} of ${owner.name}`;
  // An idle branch does nothing in a `parallel`, but it would win a `race`.
  const counts = (list: NamedList): boolean => join !== 'all' || comparison.effective(list.steps).length > 0;
  const ordered = noun === 'branch' ? inStartingOrder : (lists: readonly NamedList[]) => lists;
  const [before, after] = [ordered(released), ordered(current)];
  const pairs = pairByName(before, after);
  if (noun === 'branch') pairRenamed(pairs, before.filter(counts), after.filter(counts));

  const isNameRead = join === 'first' && owner.was?.as && comparison.edit.observed.variables.has(owner.was.as);
  for (const list of after) {
    const [was, span] = [pairs.get(list), list.span ?? owner.span];
    if (was) {
      if (isNameRead && was.name !== list.name) {
        comparison.report(`${subject(was)} is now called ${quote(String(list.name))}`, span, 'race-name');
      }
      comparison.compareLists(was.steps, list.steps, { ...owner, span });
    } else if (counts(list) && !(noun === 'case' && comparison.wasExhaustive(owner))) {
      const remedy = join === 'all' ? 'added-step' : owner.is ? 'other-step' : 'none';
      comparison.report(`${subject(list)}${contents(list.steps)} was added`, span, remedy);
    }
  }
  const kept = new Set(pairs.values());
  for (const list of before.filter((one) => !kept.has(one) && counts(one))) {
    const remedy = join === 'all' ? 'removed-step' : owner.is ? 'other-step' : 'none';
    comparison.report(`${subject(list)}${contents(list.steps)} was removed`, owner.span, remedy);
  }
  const order = before.filter((list) => kept.has(list));
  const moved = after.filter((list) => pairs.has(list)).find((list, index) => pairs.get(list) !== order[index]);
  if (moved && noun === 'branch') comparison.report(`${subject(moved)} moved`, moved.span ?? owner.span, 'key-order');
}

/** Branches are the keys of an object, where names such as `1` come first. */
function inStartingOrder(branches: readonly NamedList[]): NamedList[] {
  return Object.values(Object.fromEntries(branches.map((branch) => [branch.name, branch])));
}

/** From each list of `after` to the one that it was. */
function pairByName(before: readonly NamedList[], after: readonly NamedList[]): Map<NamedList, NamedList> {
  const had = new Map(before.map((list) => [list.name, list]));
  const pairs = new Map<NamedList, NamedList>();
  for (const list of after) {
    const was = had.get(list.name);
    if (was) pairs.set(list, was);
  }
  return pairs;
}

/** A new name in the place of one that is gone. */
function pairRenamed(
  pairs: Map<NamedList, NamedList>,
  before: readonly NamedList[],
  after: readonly NamedList[],
): void {
  const kept = new Set(pairs.values());
  for (const [index, list] of after.entries()) {
    const was = before[index];
    if (was && before.length === after.length && !pairs.has(list) && !kept.has(was)) pairs.set(list, was);
  }
}
