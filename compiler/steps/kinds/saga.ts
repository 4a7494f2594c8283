import type { Step } from '../../model/step.js';
import type { StepDefinition } from '../definition.js';
import * as field from '../fields.js';
import { working } from '../modifiers.js';

export interface Saga {
  readonly kind: 'saga';
  readonly body: readonly Step[];
  readonly stopOnUndoFailure: boolean;
}

export const sagaStep: StepDefinition<Saga> = {
  kind: 'saga',
  parse: {
    description: "A block that is undone, by its steps' `compensate`, if it does not finish.",
    fields: {
      body: field.steps('saga'),
      stopOnUndoFailure: field.flag(
        'stopOnUndoFailure',
        "Stops the saga's remaining undos when one fails. By default the others still run.",
      ),
    },
    modifiers: working,
    isAllowedInHandler: false,
  },
  scope: { is: 'block' },
  flow: { is: 'sequence', isSaga: true },
  references: () => ({}),
  check: () => true,
  compare: { editable: {} },
  emit: { write: ({ body, stopOnUndoFailure }, writer) => writer.saga(body, stopOnUndoFailure) },
  draw: {
    look: { caption: 'Saga', icon: 'shield', family: 'plain', shape: 'frame' },
    texts: ({ writtenId }) => ({ label: writtenId?.value }),
  },
};
