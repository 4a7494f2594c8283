import { call } from '../../emit/printer/doc.js';
import { show } from '../../graph/labels.js';
import type { Value } from '../../model/value.js';
import type { StepDefinition } from '../definition.js';
import * as field from '../fields.js';
import { undoable } from '../modifiers.js';

export interface Stage {
  readonly kind: 'stage';
  readonly text: Value;
}

export const stageStep: StepDefinition<Stage> = {
  kind: 'stage',
  parse: {
    description: 'The text that `describe()` shows. On another step, it is set first.',
    fields: { text: field.text('stage') },
    modifiers: undoable,
    isAllowedInHandler: false,
  },
  scope: { is: 'closed' },
  flow: { is: 'remark' },
  references: () => ({}),
  check: () => true,
  compare: { editable: { text: { fingerprint: 'nothing', isCatchable: false, identifies: false } } },
  emit: {
    write({ text }, writer) {
      writer.block.add(call(writer.method('stage'), writer.safeText(text, 'the stage')), ';');
    },
  },
  draw: {
    look: { caption: 'Stage', icon: 'flag', family: 'plain', shape: 'card' },
    texts: ({ text }) => ({ label: show(text) }),
  },
};
