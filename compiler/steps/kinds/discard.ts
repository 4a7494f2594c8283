import type { StepDefinition } from '../definition.js';
import { checkSelection, type EventSelection, selectionCode, selectionFields, selectionTexts } from '../events.js';
import { fallible } from '../modifiers.js';

export interface Discard extends EventSelection {
  readonly kind: 'discard';
}

export const discardStep: StepDefinition<Discard> = {
  kind: 'discard',
  parse: {
    description: 'Drops the unread events of that name.',
    fields: selectionFields('discard'),
    modifiers: fallible,
    isAllowedInHandler: false,
  },
  scope: { is: 'closed' },
  flow: { is: 'operation', waitsFor: () => undefined },
  references: ({ events }) => ({ events: events.names }),
  check: checkSelection,
  compare: { editable: {} },
  emit: { write: (step, writer) => writer.block.add('yield* ', selectionCode(step, writer).code, ';') },
  draw: { look: { caption: 'Discard', icon: 'cross', family: 'plain', shape: 'card' }, texts: selectionTexts },
};
