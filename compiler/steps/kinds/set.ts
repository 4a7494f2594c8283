import type { Entry } from '../../model/value.js';
import type { StepDefinition } from '../definition.js';
import * as field from '../fields.js';
import { fallible } from '../modifiers.js';

export interface Assignment {
  readonly kind: 'set';
  /** A key is a variable or `state.name`. */
  readonly entries: readonly Entry[];
}

export const setStep: StepDefinition<Assignment> = {
  kind: 'set',
  parse: {
    description: 'Assigns, in order, to `let` variables and `state.name`.',
    fields: { entries: field.entries('set') },
    modifiers: fallible,
    isAllowedInHandler: true,
  },
  scope: { is: 'assignment', entries: ({ entries }) => entries },
  flow: { is: 'computation' },
  references: () => ({}),
  check: () => true,
  compare: { editable: {} },
  emit: { write: ({ entries }, writer) => writer.assign(entries) },
  draw: {
    look: { caption: 'Set', icon: 'equals', family: 'plain', shape: 'card' },
    texts: ({ entries }) => ({ label: entries.map(({ key }) => key.value).join(', ') }),
  },
};
