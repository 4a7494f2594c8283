import { quote } from '../../runtime/data/words.js';
import type { Remedy } from '../diagnostics/codes/compat.js';
import { isRemark } from '../model/remarks.js';
import type { Span } from '../model/source.js';
import type { Step } from '../model/step.js';
import type { Value } from '../model/value.js';
import { fieldAt, iterationOf, jumpOf, kindOf, referencesOf } from '../steps/lookup.js';
import { align, labelOf } from './align.js';
import type { Change } from './change.js';
import { compareEntries } from './compare-entries.js';
import { compareNamedLists } from './compare-named-lists.js';
import { keyChange } from './compare-values.js';
import { describe, nameOf } from './describe.js';
import type { Edit } from './edit.js';
import { effectiveSteps, onlyStepOf } from './effective.js';
import { isIdObserved } from './moved-ids.js';
import { type Part, type Parts, partsOfStep, spanOf, value, valuesIn, valuesOfSteps } from './parts.js';
import { namesPatch } from './syntax.js';

/** Whose keys are being compared, and where to point if one is gone. */
export interface Owner {
  /** As a message names it: `step "pay"`. */
  readonly name: string;
  readonly span: Span;
  /** If it is a step. */
  readonly was?: Step;
  readonly is?: Step;
}

/** Ids are judged once all steps are paired, and variables wherever they are read. */
const skippedKeys = new Set(['id', 'description', 'as']);
const emptyByDefault = new Set(['else', 'finally']);

/**
 * Compares steps as an instance of the released version would meet them on replay, when every new patch is false.
 * Whatever differs and is not known to be harmless is a change.
 */
export class StepComparison {
  readonly changes: Change[] = [];
  /** Each released step, and the step that it has become. */
  readonly pairs = new Map<Step, Step>();
  /** The condition of each `if` that counts as the guard of its one step. */
  private readonly guards = new Map<Step, Value>();

  constructor(readonly edit: Edit) {}

  effective(steps: readonly Step[]): Step[] {
    return effectiveSteps(steps, this.edit.reader);
  }

  report(text: string, span: Span, remedy: Remedy): void {
    this.changes.push({ text, span, remedy });
  }

  compareLists(released: readonly Step[], current: readonly Step[], owner: Owner): void {
    const [had, has] = [this.effective(released), this.effective(current)];
    const [before, after] = [this.withGuardsOf(has, had), this.withGuardsOf(had, has)];
    const pairs = align(before, after);
    const successors = new Map([...pairs].map(([is, was]) => [was, is]));
    const kept = before.filter((step) => successors.has(step));

    let position = 0;
    let inOrder = true;
    for (const step of after) {
      const was = pairs.get(step);
      if (!was) {
        if (effectiveSteps([step], this.edit.lenientReader).includes(step)) {
          this.report(`${describe(step)} was added`, step.span, 'added-step');
        } else this.reportCondition(step);
        continue;
      }
      const expected = kept[position++];
      if (inOrder && expected && expected !== was) {
        this.report(`${nameOf(was)} now comes before ${nameOf(expected)}`, step.span, 'moved-step');
        inOrder = false;
      }
      this.compareSteps(was, step);
    }

    let near = after[0]?.span ?? current[0]?.span ?? owner.span;
    for (const step of before) {
      near = successors.get(step)?.span ?? near;
      if (!successors.has(step)) this.report(`${describe(step)} was removed`, near, 'removed-step');
    }
  }

  compareParts(before: Parts, after: Parts, owner: Owner): void {
    for (const key of new Set([...Object.keys(before), ...Object.keys(after)])) {
      const isVariable = owner.is && fieldAt(owner.is, key)?.meaning?.isVariable;
      if (!skippedKeys.has(key) && !isVariable) this.comparePart(key, before[key], after[key], owner);
    }
  }

  private compareSteps(was: Step, is: Step): void {
    const owner = { name: nameOf(was), span: is.span, was, is };
    if (labelOf(was) !== labelOf(is)) {
      this.report(`${owner.name} was ${quote(labelOf(was))} and is now ${quote(labelOf(is))}`, is.span, 'other-step');
      return;
    }
    this.pairs.set(was, is);
    const { variables } = this.edit;
    variables.pair(was.as, is.as);
    const [had, has] = [iterationOf(was), iterationOf(is)];
    variables.pair(had?.item, has?.item);
    variables.pair(had?.index, has?.index);
    // The condition of a remark could raise no error.
    if (is.kind === 'if' && isRemark(was) && !isRemark(is) && this.edit.canThrowOrDraw(is.condition)) {
      this.reportCondition(is);
    }
    // An undo is new as a whole, with its `compensateOn`.
    const added = was.compensate ? {} : { compensateOn: undefined };
    this.compareParts(this.partsOf(was), { ...this.partsOf(is), ...added }, owner);
  }

  private comparePart(key: string, before: Part | undefined, after: Part | undefined, owner: Owner): void {
    if (key === 'else' && this.wasExhaustive(owner)) return;
    if (key === owner.is?.kind && jumpOf(owner.is) === 'end' && this.isFirstOutput(after)) return;
    const [had, has] = [before, after].map((part) => (part?.is === 'steps' ? part.steps : undefined));
    if (before?.is === 'lists' && after?.is === 'lists') {
      compareNamedLists(key, before.lists, after.lists, owner, this);
    } else if (before?.is === 'entries' && after?.is === 'entries') {
      this.changes.push(...compareEntries(before.entries, after.entries, owner, this.edit));
    } else if ((had && has) || this.isEmptyByDefault(key, owner)) {
      this.compareLists(had ?? [], has ?? [], owner);
    } else if (key === 'compensate' && has) {
      const text = `"compensate" of ${owner.name} was added`;
      // Even an undo that only logs is in history, so replay leaves one out only under a patch.
      const isPatched = this.effective(has).length === 0 && valuesOfSteps(has).some(namesPatch);
      // With any undo, a cancelled `ask` waits for its reply, which it did not in the past.
      if (owner.is && referencesOf(owner.is).workflow?.awaitsReply)
        this.report(text, spanOf(after) ?? owner.span, 'other-step');
      else if (!isPatched) this.report(text, spanOf(after) ?? owner.span, 'added-undo');
    } else {
      this.changes.push(...keyChange(key, before, after, owner, this.edit));
    }
  }

  /** A run that waits for its clean-up evaluates it on replay. */
  private isFirstOutput(part: Part | undefined): boolean {
    const [value] = valuesIn({ part });
    const asksForPatch = value !== undefined && namesPatch(value);
    return this.edit.gainsOutput && !asksForPatch && !this.edit.canThrowOrDraw(value);
  }

  /** Without `else`, a `switch` raises an error for a value that a cast has let past its cases. */
  private isEmptyByDefault(key: string, { was, is }: Owner): boolean {
    return (
      emptyByDefault.has(key) && !(key === 'else' && (mustMatch(was) || mustMatch(is)) && this.edit.effects.hasCasts)
    );
  }

  /** Whether it was a `switch` whose cases took every value, so that no past has come to a new case or `else`. */
  wasExhaustive({ was }: Owner): boolean {
    return mustMatch(was) && !this.edit.effects.hasCasts;
  }

  /** Puts its one step in the place of each `if` whose condition is, among `others`, that step's guard. */
  private withGuardsOf(others: readonly Step[], steps: readonly Step[]): Step[] {
    return steps.map((step) => {
      const only = onlyStepOf(step, this.edit.reader);
      if (!only || step.kind !== 'if' || isIdObserved(step, this.edit)) return step;
      if (!others.some(({ id, guard }) => guard && id === only.id)) return step;
      this.guards.set(only, step.condition);
      return only;
    });
  }

  private partsOf(step: Step): Parts {
    const guard = this.guards.get(step);
    return { ...partsOfStep(step), ...(guard && { if: value(guard) }) };
  }

  private reportCondition(step: Step): void {
    const { span } = (step.kind === 'if' ? step.condition : step.guard) ?? step;
    const text = `running instances would evaluate the condition of ${nameOf(step)}, which can throw or draw`;
    this.report(text, span, 'patch-first');
  }
}

function mustMatch(step: Step | undefined): boolean {
  if (!step) return false;
  const { flow } = kindOf(step);
  return flow.is === 'choice' && flow.mustMatch(step);
}
