import type { StepDefinition } from '../definition.js';
import { checkSelection, type EventSelection, selectionCode, selectionFields, selectionTexts } from '../events.js';
import { waiting } from '../modifiers.js';

export interface Wait extends EventSelection {
  readonly kind: 'wait';
}

export const waitStep: StepDefinition<Wait> = {
  kind: 'wait',
  parse: {
    description: 'Takes the oldest such event and gives its payload. With a list, gives `{ name, data }`.',
    fields: selectionFields('wait'),
    modifiers: ['as', ...waiting],
    isAllowedInHandler: false,
  },
  scope: { is: 'closed' },
  flow: { is: 'operation', waitsFor: () => 'event' },
  references: ({ events }) => ({ events: events.names }),
  check: checkSelection,
  compare: {
    editable: {},
    result: ({ events }) => events.names.map((name) => ({ of: 'event', name, withName: events.isList })),
  },
  emit: {
    write(step, writer) {
      const { code, payload } = selectionCode(step, writer);
      writer.perform(code, payload);
    },
  },
  draw: { look: { caption: 'Wait for', icon: 'letter', family: 'pause', shape: 'card' }, texts: selectionTexts },
};
