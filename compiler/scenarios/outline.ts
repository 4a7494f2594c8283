import type { Outline, StepPlace } from '../../runtime/testing/scenario/explore.js';
import type { Namespace } from '../model/project.js';
import { bodiesOf, stepsIn, stepsOf } from '../model/walk.js';

/** Tells `--explore` which calls an undo covers, and which are themselves part of one. */
export function outlineOf({ workflows }: Namespace): Outline {
  const places = new Map<string, Map<string, StepPlace>>();
  for (const workflow of workflows) {
    const steps = [...stepsOf(workflow)];
    const own = new Map(steps.map(({ id }) => [id, { within: [] as string[], undoes: false }]));
    for (const step of steps) {
      if (!step.compensate) continue;
      for (const { id } of stepsIn(bodiesOf(step))) own.get(id)?.within.push(step.id);
      for (const { id } of stepsIn([step.compensate.steps])) Object.assign(own.get(id) ?? {}, { undoes: true });
    }
    places.set(workflow.name.value, own);
  }
  return (workflow, step) => places.get(workflow)?.get(step);
}
