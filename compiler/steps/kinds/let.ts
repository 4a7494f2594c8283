import type { Entry } from '../../model/value.js';
import type { StepDefinition } from '../definition.js';
import * as field from '../fields.js';
import { fallible } from '../modifiers.js';

export interface Let {
  readonly kind: 'let';
  readonly entries: readonly Entry[];
}

export const letStep: StepDefinition<Let> = {
  kind: 'let',
  parse: {
    description: 'Declares variables, in order. Each has the type of its value, widened.',
    fields: { entries: field.entries('let') },
    modifiers: fallible,
    isAllowedInHandler: false,
  },
  scope: { is: 'declaration', entries: ({ entries }) => entries },
  flow: { is: 'computation' },
  references: () => ({}),
  check: () => true,
  compare: { editable: {} },
  emit: { write: ({ entries }, writer) => writer.declare(entries) },
  draw: {
    look: { caption: 'Let', icon: 'equals', family: 'plain', shape: 'card' },
    texts: ({ entries }) => ({ label: entries.map(({ key }) => key.value).join(', ') }),
  },
};
