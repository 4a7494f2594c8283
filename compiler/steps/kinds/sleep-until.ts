import { call } from '../../emit/printer/doc.js';
import { show } from '../../graph/labels.js';
import type { Value } from '../../model/value.js';
import type { StepDefinition } from '../definition.js';
import * as field from '../fields.js';
import { waiting } from '../modifiers.js';

export interface SleepUntil {
  readonly kind: 'sleepUntil';
  readonly time: Value;
}

export const sleepUntilStep: StepDefinition<SleepUntil> = {
  kind: 'sleepUntil',
  parse: {
    description: 'A durable timer. A time in the past does not wait.',
    fields: { time: field.time('sleepUntil') },
    modifiers: waiting,
    isAllowedInHandler: false,
  },
  scope: { is: 'closed' },
  flow: { is: 'operation', waitsFor: () => 'time' },
  references: () => ({}),
  check: () => true,
  compare: { editable: {} },
  emit: {
    write({ time }, writer) {
      writer.perform(call(writer.method('sleepUntil'), writer.value(time, 'the time')));
    },
  },
  draw: {
    look: { caption: 'Sleep until', icon: 'clock', family: 'pause', shape: 'card' },
    texts: ({ time }) => ({ label: show(time) }),
  },
};
