import type { Branch } from '../../model/step.js';
import type { StepDefinition } from '../definition.js';
import * as field from '../fields.js';
import { working } from '../modifiers.js';

export interface Parallel {
  readonly kind: 'parallel';
  readonly branches: readonly Branch[];
}

export const parallelStep: StepDefinition<Parallel> = {
  kind: 'parallel',
  parse: {
    description: 'Runs every branch at once. The first error cancels the rest.',
    fields: { branches: field.branches('parallel') },
    modifiers: working,
    isAllowedInHandler: false,
  },
  scope: { is: 'block' },
  flow: { is: 'branches', endsWith: 'all', branches: ({ branches }) => branches },
  references: () => ({}),
  check: () => true,
  compare: { editable: {} },
  emit: { write: (step, writer) => writer.parallel(step) },
  draw: {
    look: { caption: 'Parallel: all branches', icon: 'lanes', family: 'choice', shape: 'frame' },
    texts: ({ writtenId }) => ({ label: writtenId?.value }),
  },
};
