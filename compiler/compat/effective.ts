import { isRemark } from '../model/remarks.js';
import type { Step } from '../model/step.js';
import type { Value } from '../model/value.js';
import { kindOf, ownValuesOf } from '../steps/lookup.js';
import type { Reader } from './meaning.js';
import { partsOfStep } from './parts.js';

/** The steps that an instance which has met only the released patches could tell from no step at all. */
export function effectiveSteps(steps: readonly Step[], reader: Reader): Step[] {
  return steps.flatMap((step) => {
    if (patchDecides(step.guard, reader) === 'false') return [];
    if (kindOf(step).flow.is === 'remark') {
      const asks = [...ownValuesOf(step), step.guard, step.stage].some((value) => reader.asksForReleasedPatch(value));
      return isRemark(step) && !asks ? [] : [step];
    }
    if (step.kind !== 'if' || hasModifiers(step) || reader.asksForReleasedPatch(step.stage)) return [step];

    const decided = patchDecides(step.condition, reader);
    if (decided) return effectiveSteps(decided === 'true' ? step.body : (step.else ?? []), reader);
    const counts = isRemark(step) ? reader.asksForReleasedPatch(step.condition) : reader.hasEffect(step.condition);
    return counts || effectiveSteps([...step.body, ...(step.else ?? [])], reader).length > 0 ? [step] : [];
  });
}

/** Of an `if` that comes to no more than a guard on one step, that step. */
export function onlyStepOf(step: Step, reader: Reader): Step | undefined {
  if (step.kind !== 'if' || hasModifiers(step) || reader.asksForReleasedPatch(step.stage)) return undefined;
  const [only, ...more] = effectiveSteps(step.body, reader);
  if (!only || only.guard || only.kind === 'if' || isRemark(only)) return undefined;
  return more.length + effectiveSteps(step.else ?? [], reader).length === 0 ? only : undefined;
}

const plainKeys = new Set(['id', 'description', 'stage', 'if', 'then', 'else']);

function hasModifiers(step: Step): boolean {
  return Object.entries(partsOfStep(step)).some(([key, part]) => part && !plainKeys.has(key));
}

/** What a condition comes to for an old instance, if new patches alone decide it. */
function patchDecides(condition: Value | undefined, reader: Reader): 'true' | 'false' | undefined {
  if (condition?.kind !== 'expression' || !condition.code.includes('patched')) return undefined;
  const meaning = reader.meaningOf(condition, true);
  return meaning === 'true' || meaning === 'false' ? meaning : undefined;
}
