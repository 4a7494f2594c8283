import { call } from '../../emit/printer/doc.js';
import { show } from '../../graph/labels.js';
import type { Value } from '../../model/value.js';
import type { StepDefinition } from '../definition.js';
import * as field from '../fields.js';
import { undoable } from '../modifiers.js';

export interface Log {
  readonly kind: 'log';
  readonly text: Value;
}

export const logStep: StepDefinition<Log> = {
  kind: 'log',
  parse: {
    description: 'A log line, written once and not on replay.',
    fields: { text: field.text('log') },
    modifiers: undoable,
    isAllowedInHandler: true,
  },
  scope: { is: 'closed' },
  flow: { is: 'remark' },
  references: () => ({}),
  check: () => true,
  compare: { editable: { text: { fingerprint: 'value', isCatchable: false, identifies: false } } },
  emit: {
    write({ text }, writer) {
      writer.block.add(call(writer.method('log'), writer.safeText(text, 'the log')), ';');
    },
  },
  draw: {
    look: { caption: 'Log', icon: 'lines', family: 'plain', shape: 'card' },
    texts: ({ text }) => ({ label: show(text) }),
  },
};
