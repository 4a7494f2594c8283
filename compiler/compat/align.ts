import { foldEventName } from '../../runtime/data/declarations.js';
import type { Step } from '../model/step.js';
import { referencesOf } from '../steps/lookup.js';
import { writeSteps } from './write-model.js';
import { printDocument } from './yaml-text.js';

/** For each step of `after` that was there before, the step that it was. */
export function align(before: readonly Step[], after: readonly Step[]): Map<Step, Step> {
  const labels = before.map(labelOf);
  const inPlace = before.length === after.length && after.every((step, index) => labelOf(step) === labels[index]);

  // Once a step has come or gone, the default ids after it have shifted, so the text is the best witness.
  const witnesses = inPlace ? [labelOf] : [textOf, (step: Step) => step.writtenId?.value, labelOf];
  const pairs = new Map<Step, Step>();
  for (const witness of witnesses) {
    const taken = new Set(pairs.values());
    const waiting = new Map<string | undefined, Step[]>();
    for (const step of before.filter((one) => !taken.has(one)).reverse()) {
      const key = witness(step);
      if (key !== undefined && !waiting.get(key)?.push(step)) waiting.set(key, [step]);
    }
    for (const step of after.filter((one) => !pairs.has(one))) {
      const partner = waiting.get(witness(step))?.pop();
      if (partner) pairs.set(step, partner);
    }
  }
  return pairs;
}

function textOf(step: Step): string {
  return printDocument([{ steps: writeSteps([step]) }]);
}

/** What a step is, whatever its settings. */
export function labelOf(step: Step): string {
  const { activity, workflow, events, answers } = referencesOf(step);
  const only = workflow?.event ?? answers;
  const named = (only ? [only] : events)?.map((event) => foldEventName(event.value)).sort();
  const target = activity?.value ?? named?.join() ?? workflow?.name.value;
  return target === undefined ? step.kind : `${step.kind} ${target}`;
}
