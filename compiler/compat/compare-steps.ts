import { foldEventName } from '../../runtime/data/declarations.js';
import { quote } from '../diagnostics/words.js';
import type { Span } from '../model/source.js';
import type { Step } from '../model/step.js';
import type { Entry, Value } from '../model/value.js';
import { listsOf, stepsIn } from '../model/walk.js';
import { align, labelOf } from './align.js';
import type { Change } from './change.js';
import { patchesIn, Reader } from './meaning.js';
import { type NamedList, type Part, type Parts, partsOfStep, valuesIn } from './parts.js';
import { type Declarations, type Definition, expressionsOf } from './uses.js';

/** Whose keys are being compared, and where to point if one is gone. */
export interface Owner {
  /** As a message names it: `step "pay"`. */
  readonly name: string;
  readonly span: Span;
  readonly kind?: Step['kind'];
}

/** Replay never reads these: they are texts, or durations that history recorded when their wait began. */
const freeKeys = new Set(['stage', 'log', 'sleep', 'timeout', 'attemptTimeout', 'retry.delay', 'retry.maxDelay']);
/** These only name a value that was there before, for a `log`, a `with` or a patched step to read. */
const addableKeys = new Set(['as', 'index']);
const emptyByDefault = new Set(['else', 'finally']);
const defaults = new Map([
  ['if', 'true'],
  ['concurrency', '1'],
  ['retry.backoff', '2'],
  ['retry.jitter', '0'],
]);
const eventKeys = new Set(['wait', 'discard', 'send']);

/**
 * Compares steps as an instance of the released version would meet them on replay, when every new patch is false.
 * Whatever differs and is not known to be harmless is a change.
 */
export class StepComparison {
  private readonly found: Change[] = [];
  private readonly movedIds: Change[] = [];
  private readonly reader: Reader;
  private readonly observesKeyOrder: boolean;

  constructor(
    private readonly before: Definition,
    private readonly after: Definition,
  ) {
    const expressions = expressionsOf(before.workflow);
    this.reader = new Reader(patchesIn(expressions));
    this.observesKeyOrder = expressions.some(({ code }) => /\b(Object|stringify|uuid|random)\b/.test(code));
  }

  /** An id that moved only because a step came or went is not a change of its own. */
  get changes(): readonly Change[] {
    return this.found.length > 0 ? this.found : this.movedIds;
  }

  /** The steps that an old instance could tell from no step at all. */
  effective(steps: readonly Step[]): Step[] {
    return steps.flatMap((step) => {
      if (this.isRemark(step) || (step.guard && this.patchDecides(step.guard) === 'false')) return [];
      if (step.kind !== 'if' || !this.hasOnly(step, ['if', 'then', 'else'])) return [step];
      const decided = this.patchDecides(step.condition);
      if (decided === undefined) return [step];
      return this.effective(decided === 'true' ? step.body : (step.else ?? []));
    });
  }

  compareLists(released: readonly Step[], current: readonly Step[], owner: Owner): void {
    const [before, after] = [this.effective(released), this.effective(current)];
    const pairs = align(before, after);
    const successors = new Map([...pairs].map(([is, was]) => [was, is]));
    const kept = before.filter((step) => successors.has(step));

    let position = 0;
    let inOrder = true;
    for (const step of after) {
      const was = pairs.get(step);
      if (!was) {
        this.report(`${describe(step)} was added`, step.span);
        continue;
      }
      const expected = kept[position++];
      if (inOrder && expected && expected !== was) {
        this.report(`step ${quote(was.id)} now comes before step ${quote(expected.id)}`, step.span);
        inOrder = false;
      }
      this.compareSteps(was, step);
    }

    let near = after[0]?.span ?? current[0]?.span ?? owner.span;
    for (const step of before) {
      near = successors.get(step)?.span ?? near;
      if (!successors.has(step)) this.report(`${describe(step)} was removed`, near);
    }
  }

  compareParts(before: Parts, after: Parts, owner: Owner, prefix = ''): void {
    for (const key of new Set([...Object.keys(before), ...Object.keys(after)])) {
      if (key !== 'id' && key !== 'description') this.comparePart(prefix + key, before[key], after[key], owner);
    }
  }

  private compareSteps(before: Step, after: Step): void {
    const owner = { name: `step ${quote(before.id)}`, span: after.span, kind: after.kind };
    if (labelOf(before) !== labelOf(after)) {
      this.report(`${owner.name} was ${quote(labelOf(before))} and is now ${quote(labelOf(after))}`, after.span);
      return;
    }
    const parts = [withPolicy(before, this.before.declarations), withPolicy(after, this.after.declarations)] as const;
    this.compareParts(partsOfStep(parts[0]), partsOfStep(parts[1]), owner);
    if (before.id !== after.id && after.kind !== 'log' && after.kind !== 'stage') {
      const text = `the id of ${owner.name} became ${quote(after.id)}`;
      this.movedIds.push({ text, span: after.writtenId?.span ?? after.span });
    }
  }

  private comparePart(key: string, before: Part | undefined, after: Part | undefined, owner: Owner): void {
    const span = spanOf(after) ?? owner.span;
    const subject = `${quote(key)} of ${owner.name}`;
    if (before?.is === 'keys' && after?.is === 'keys') {
      this.compareParts(before.parts, after.parts, { ...owner, span }, `${key}.`);
    } else if (before?.is === 'lists' && after?.is === 'lists') {
      this.compareNamedLists(key, before.lists, after.lists, owner);
    } else if (before?.is === 'entries' && after?.is === 'entries') {
      this.compareEntries(key, before.entries, after.entries, owner);
    } else if (emptyByDefault.has(key) || (before?.is === 'steps' && after?.is === 'steps')) {
      this.compareLists(before?.is === 'steps' ? before.steps : [], after?.is === 'steps' ? after.steps : [], owner);
    } else if (this.isFree(key, before, after, owner) || (!before && addableKeys.has(key))) {
      return;
    } else if (this.meaningOf(key, before) !== this.meaningOf(key, after)) {
      this.report(`${subject} ${!before ? 'was added' : !after ? 'was removed' : 'changed'}`, span);
    }
  }

  private isFree(key: string, before: Part | undefined, after: Part | undefined, owner: Owner): boolean {
    // A timeout is a timer in history: only its length is free.
    if (key === 'timeout' && !(before && after)) return false;
    if (!freeKeys.has(key) && !(key === 'with' && owner.kind === 'call')) return false;
    return !valuesIn({ before, after }).some((value) => this.reader.asksForReleasedPatch(value));
  }

  private meaningOf(key: string, part: Part | undefined): string | undefined {
    const fold = (name: string): string => (eventKeys.has(key) ? foldEventName(name) : name);
    switch (part?.is) {
      case undefined:
        return defaults.get(key);
      case 'value':
        return key === 'collect' || key === 'in' || key === 'initial'
          ? this.meaningOfVariable(part.value)
          : this.reader.meaningOf(part.value);
      case 'word':
        return JSON.stringify(typeof part.word === 'string' ? fold(part.word) : part.word);
      case 'names':
        return JSON.stringify([...new Set(part.names.map((name) => fold(name.value)))].sort());
      default:
        return part?.is;
    }
  }

  /** A map that later steps can read keeps its order of keys, if any expression could notice that order. */
  private meaningOfVariable(value: Value): string {
    return this.reader.meaningOf(value, this.observesKeyOrder ? 'matters' : 'ignored');
  }

  private compareEntries(key: string, before: readonly Entry[], after: readonly Entry[], owner: Owner): void {
    const [had, has] = [before, after].map((list) => new Map(list.map((entry) => [entry.key.value, entry])));
    const count = this.found.length;
    for (const name of new Set([...before, ...after].map((entry) => entry.key.value))) {
      const [was, is] = [had?.get(name), has?.get(name)];
      const subject = `${quote(name)} in ${key === owner.kind ? '' : `${quote(key)} of `}${owner.name}`;
      if (!was || !is) this.report(`${subject} was ${was ? 'removed' : 'added'}`, is?.key.span ?? owner.span);
      else if (this.meaningOfVariable(was.value) !== this.meaningOfVariable(is.value)) {
        this.report(`${subject} changed`, is.value.span);
      }
    }
    const moved = after.find((entry, index) => entry.key.value !== before[index]?.key.value);
    if (moved && key === owner.kind && this.found.length === count) {
      this.report(`${quote(moved.key.value)} in ${owner.name} moved`, moved.key.span);
    }
  }

  private compareNamedLists(
    key: string,
    before: readonly NamedList[],
    after: readonly NamedList[],
    owner: Owner,
  ): void {
    const noun = key === 'cases' ? 'case' : key === 'catch' ? '"catch" for' : 'branch';
    const subject = (list: NamedList): string => `the ${noun} ${quote(String(list.name))} of ${owner.name}`;
    const had = new Map(before.map((list) => [list.name, list]));
    const has = new Set(after.map((list) => list.name));
    // An idle branch changes nothing in a `parallel`, but it would win a `race`.
    const matters = (list: NamedList): boolean => key !== 'parallel' || this.effective(list.steps).length > 0;

    for (const list of after) {
      const [was, span] = [had.get(list.name), list.span ?? owner.span];
      if (was) this.compareLists(was.steps, list.steps, { ...owner, span });
      else if (matters(list)) this.report(`${subject(list)}${contents(list.steps)} was added`, span);
    }
    for (const list of before.filter((one) => !has.has(one.name) && matters(one))) {
      this.report(`${subject(list)}${contents(list.steps)} was removed`, owner.span);
    }
    const order = before.filter((list) => has.has(list.name));
    const moved = after.filter((list) => had.has(list.name)).find((list, index) => list.name !== order[index]?.name);
    if (moved && noun === 'branch') this.report(`${subject(moved)} moved`, moved.span ?? owner.span);
  }

  /** A `log` or a `stage`, which leaves nothing in history that replay looks at. */
  private isRemark(step: Step): boolean {
    if ((step.kind !== 'log' && step.kind !== 'stage') || !this.hasOnly(step, ['log', 'if'])) return false;
    return ![step.text, step.guard].some((value) => this.reader.asksForReleasedPatch(value));
  }

  private hasOnly(step: Step, keys: readonly string[]): boolean {
    const allowed = new Set(['id', 'description', 'stage', ...keys]);
    const fits = Object.entries(partsOfStep(step)).every(([key, part]) => !part || allowed.has(key));
    return fits && !this.reader.asksForReleasedPatch(step.stage);
  }

  /** What a condition comes to for an old instance, if new patches alone decide it. */
  private patchDecides(condition: Value): 'true' | 'false' | undefined {
    if (condition.kind !== 'expression' || !condition.code.includes('patched')) return undefined;
    const meaning = this.reader.meaningOf(condition);
    return meaning === 'true' || meaning === 'false' ? meaning : undefined;
  }

  private report(text: string, span: Span): void {
    this.found.push({ text, span });
  }
}

/** A call with the retry policy that it has, whether its own or its activity's. */
function withPolicy(step: Step, declarations: Declarations): Step {
  return step.kind === 'call' && !step.retry
    ? { ...step, retry: declarations.activities.get(step.activity.value)?.retry }
    : step;
}

function describe(step: Step): string {
  const subject = labelOf(step).slice(step.kind.length + 1);
  if (step.kind === 'let' || step.kind === 'set') {
    return `step ${quote(step.id)} (of ${step.entries.map((entry) => quote(entry.key.value)).join(', ')})`;
  }
  const isNamedOtherwise = step.writtenId && subject;
  return `step ${quote(step.id)}${isNamedOtherwise ? ` (${labelOf(step)})` : contents(listsOf(step).flat())}`;
}

/** Names a step of a block, since the block's own id is often only its kind. */
function contents(steps: readonly Step[]): string {
  const inner = [...stepsIn([steps])].find((step) => step.writtenId || labelOf(step) !== step.kind);
  return inner ? ` (with ${quote(inner.id)} in it)` : '';
}

function spanOf(part: Part | undefined): Span | undefined {
  switch (part?.is) {
    case 'value':
      return part.value.span;
    case 'names':
      return part.names[0]?.span;
    case 'word':
    case 'keys':
      return part.span;
    case 'steps':
      return part.steps[0]?.span;
    case 'lists':
      return part.lists[0]?.span;
    default:
      return undefined;
  }
}
