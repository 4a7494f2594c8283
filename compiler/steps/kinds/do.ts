import type { Step } from '../../model/step.js';
import type { StepDefinition } from '../definition.js';
import * as field from '../fields.js';
import { working } from '../modifiers.js';

export interface Do {
  readonly kind: 'do';
  readonly body: readonly Step[];
}

export const doStep: StepDefinition<Do> = {
  kind: 'do',
  parse: {
    description: 'A block of steps, or the body of `forEach` or `while`.',
    fields: { body: field.steps('do') },
    modifiers: working,
    isAllowedInHandler: false,
  },
  scope: { is: 'block' },
  flow: { is: 'sequence', isSaga: false },
  references: () => ({}),
  check: () => true,
  compare: { editable: {} },
  emit: { write: ({ body }, writer) => writer.sequence(body) },
  draw: {
    look: { caption: 'Block', icon: 'brackets', family: 'plain', shape: 'frame' },
    texts: ({ writtenId }) => ({ label: writtenId?.value }),
  },
};
