import { call } from '../../emit/printer/doc.js';
import { show } from '../../graph/labels.js';
import type { Value } from '../../model/value.js';
import type { StepDefinition } from '../definition.js';
import * as field from '../fields.js';

export interface ContinueAsNew {
  readonly kind: 'continueAsNew';
  readonly value?: Value;
}

export const continueAsNewStep: StepDefinition<ContinueAsNew> = {
  kind: 'continueAsNew',
  parse: {
    description: 'Ends this run, and starts the same id afresh with this input.',
    fields: { value: field.workflowValue('continueAsNew', 'input') },
    modifiers: ['catch'],
    isAllowedInHandler: false,
  },
  scope: { is: 'closed' },
  flow: { is: 'jump', to: 'newRun' },
  references: () => ({}),
  check({ span }, checker) {
    const { name, input } = checker.workflow;
    checker.fills('continueAsNew', input, 'input', { value: name.value, span });
    return true;
  },
  compare: { editable: {} },
  emit: {
    features: () => ['continueAsNew'],
    write(step, writer) {
      const { name, input } = writer.workflow;
      writer.enter();
      const value = step.value ? [writer.value(step.value, `the input of ${name.value}`, input)] : [];
      writer.block.close('throw yield* ', call('$.continueAsNew', ...value), ';');
    },
  },
  draw: {
    look: { caption: 'Continue as new', icon: 'loop', family: 'success', shape: 'terminal' },
    texts: ({ value }) => ({ label: value && show(value) }),
  },
};
