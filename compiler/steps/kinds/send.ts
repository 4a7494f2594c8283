import { call, object } from '../../emit/printer/doc.js';
import { properties } from '../../emit/printer/literals.js';
import { type Addressed, addressedCode, addressedFields, addressedTexts, checkAddressed } from '../addressed.js';
import type { StepDefinition } from '../definition.js';
import { working } from '../modifiers.js';

export interface Send extends Addressed {
  readonly kind: 'send';
}

export const sendStep: StepDefinition<Send> = {
  kind: 'send',
  parse: {
    description: 'Raises an event, exactly once, on the instance `to` of `workflow`.',
    fields: addressedFields('send', 'For `send`, the payload of the event.'),
    modifiers: working,
    isAllowedInHandler: false,
  },
  scope: { is: 'closed' },
  flow: { is: 'operation', waitsFor: () => undefined },
  references: ({ workflow, event, orStart }) => ({
    workflow: { name: workflow, event, starts: orStart !== undefined, awaitsOutput: false },
  }),
  check: (step, checker) => checkAddressed(step, checker) !== undefined,
  compare: { editable: {} },
  emit: {
    features: ({ orStart }) => (orStart ? ['send', 'orStart'] : ['send']),
    write(step, writer) {
      const method = writer.method('send');
      const { names, options } = addressedCode(step, writer);
      writer.perform(call(method, ...names, object(properties(options))));
    },
  },
  draw: { look: { caption: 'Send', icon: 'send', family: 'work', shape: 'card' }, texts: addressedTexts },
};
