import { call } from '../../emit/printer/doc.js';
import { show } from '../../graph/labels.js';
import type { Value } from '../../model/value.js';
import type { StepDefinition } from '../definition.js';
import * as field from '../fields.js';
import { waiting } from '../modifiers.js';

export interface WaitUntil {
  readonly kind: 'waitUntil';
  readonly condition: Value;
}

export const waitUntilStep: StepDefinition<WaitUntil> = {
  kind: 'waitUntil',
  parse: {
    description:
      "Waits until the condition is true. It is tried on entry, and after each handler and each other branch's turn.",
    fields: { condition: field.condition('waitUntil') },
    modifiers: waiting,
    isAllowedInHandler: false,
  },
  scope: { is: 'closed' },
  flow: { is: 'operation', waitsFor: () => 'condition' },
  references: () => ({}),
  check: () => true,
  compare: { editable: {} },
  emit: {
    write({ condition }, writer) {
      writer.perform(call(writer.method('waitUntil'), writer.predicate(condition)));
      writer.assume(condition);
    },
  },
  draw: {
    look: { caption: 'Wait until', icon: 'hourglass', family: 'pause', shape: 'card' },
    texts: ({ condition }) => ({ label: show(condition) }),
  },
};
