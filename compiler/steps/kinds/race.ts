import type { Branch } from '../../model/step.js';
import type { StepDefinition } from '../definition.js';
import * as field from '../fields.js';
import { working } from '../modifiers.js';

export interface Race {
  readonly kind: 'race';
  readonly branches: readonly Branch[];
}

export const raceStep: StepDefinition<Race> = {
  kind: 'race',
  parse: {
    description: "Runs every branch at once. The first to finish or fail cancels the rest. Gives the winner's name.",
    fields: { branches: field.branches('race') },
    modifiers: ['as', ...working],
    isAllowedInHandler: false,
  },
  scope: { is: 'closed' },
  flow: { is: 'branches', endsWith: 'first', branches: ({ branches }) => branches },
  references: () => ({}),
  check: () => true,
  compare: { editable: {}, result: () => [] },
  emit: { write: (step, writer) => writer.race(step) },
  draw: {
    look: { caption: 'Race: the first to end', icon: 'lanes', family: 'choice', shape: 'frame' },
    texts: ({ writtenId }) => ({ label: writtenId?.value }),
  },
};
