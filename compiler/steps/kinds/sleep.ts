import { call } from '../../emit/printer/doc.js';
import { show } from '../../graph/labels.js';
import type { Value } from '../../model/value.js';
import type { StepDefinition } from '../definition.js';
import * as field from '../fields.js';
import { waiting } from '../modifiers.js';

export interface Sleep {
  readonly kind: 'sleep';
  readonly duration: Value;
}

export const sleepStep: StepDefinition<Sleep> = {
  kind: 'sleep',
  parse: {
    description: 'A durable timer.',
    fields: { duration: field.duration('sleep') },
    modifiers: waiting,
    isAllowedInHandler: false,
  },
  scope: { is: 'closed' },
  flow: { is: 'operation', waitsFor: () => 'time' },
  references: () => ({}),
  check: () => true,
  compare: { editable: { duration: { fingerprint: 'presence', isTimer: true, isCatchable: true, identifies: false } } },
  emit: {
    write({ duration }, writer) {
      writer.perform(call(writer.method('sleep'), writer.editableText(duration, 'the duration')));
    },
  },
  draw: {
    look: { caption: 'Sleep', icon: 'clock', family: 'pause', shape: 'card' },
    texts: ({ duration }) => ({ label: show(duration) }),
  },
};
