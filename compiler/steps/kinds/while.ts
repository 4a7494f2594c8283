import { show } from '../../graph/labels.js';
import type { Step } from '../../model/step.js';
import type { Value } from '../../model/value.js';
import type { StepDefinition } from '../definition.js';
import * as field from '../fields.js';
import { working } from '../modifiers.js';

export interface While {
  readonly kind: 'while';
  readonly condition: Value;
  readonly body: readonly Step[];
}

export const whileStep: StepDefinition<While> = {
  kind: 'while',
  parse: {
    description: 'Repeats the steps of `do` while the condition is true.',
    fields: { condition: field.condition('while'), body: field.steps('do', 'a "while"') },
    modifiers: working,
    isAllowedInHandler: false,
  },
  scope: { is: 'closed' },
  flow: { is: 'loop', condition: ({ condition }) => condition, isConcurrent: () => false },
  references: () => ({}),
  check: () => true,
  compare: { editable: {} },
  emit: { write: (step, writer) => writer.while(step) },
  draw: {
    look: { caption: 'While', icon: 'loop', family: 'choice', shape: 'frame' },
    texts: ({ condition }) => ({ label: show(condition) }),
  },
};
