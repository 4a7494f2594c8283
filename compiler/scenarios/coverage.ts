import type { Coverage } from '../../runtime/testing/scenario/instrument.js';
import type { Namespace } from '../model/project.js';
import { type Sources, textsOf } from '../model/sources.js';
import { stepsOf } from '../model/walk.js';
import { Notes } from '../parse/notes.js';

export interface CoverageReport {
  readonly steps: number;
  readonly unreached: readonly { readonly workflow: string; readonly step: string; readonly place: string }[];
}

export function reportCoverage(
  sources: Sources,
  workflows: Namespace['workflows'],
  coverage: Coverage,
): CoverageReport {
  const notes = new Notes(textsOf(sources));
  const steps = workflows.flatMap((workflow) =>
    Array.from(stepsOf(workflow), (step) => ({ workflow: workflow.name.value, step })),
  );
  const unreached = steps
    .filter(({ workflow, step }) => !coverage.get(workflow)?.has(step.id))
    .map(({ workflow, step }) => ({ workflow, step: step.id, place: notes.placeOf(step.span) }));
  return { steps: steps.length, unreached };
}
