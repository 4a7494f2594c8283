import { call } from '../../emit/printer/doc.js';
import { show } from '../../graph/labels.js';
import type { Value } from '../../model/value.js';
import type { StepDefinition } from '../definition.js';
import * as field from '../fields.js';

export interface Return {
  readonly kind: 'return';
  readonly value?: Value;
}

export const returnStep: StepDefinition<Return> = {
  kind: 'return',
  parse: {
    description: 'Ends the workflow, from any depth, with this output.',
    fields: { value: field.workflowValue('return', 'output') },
    modifiers: ['catch'],
    isAllowedInHandler: false,
    mayBeBare: true,
  },
  scope: { is: 'closed' },
  flow: { is: 'jump', to: 'end' },
  references: () => ({}),
  check({ span }, checker) {
    const { name, output } = checker.workflow;
    checker.fills('return', output, 'output', { value: name.value, span });
    return true;
  },
  compare: { editable: {} },
  emit: {
    write(step, writer) {
      const { block } = writer;
      const { name, output } = writer.workflow;
      writer.enter();
      const value = step.value && output ? [writer.value(step.value, `the output of ${name.value}`, output)] : [];
      if (block.place.canReturn) block.close('return', ...value.map((code) => [' ', code]), ';');
      else block.close('throw yield* ', call('$.return', ...value), ';');
    },
  },
  draw: {
    look: { caption: 'Return', icon: 'stop', family: 'success', shape: 'terminal' },
    texts: ({ value }) => ({ label: value && show(value) }),
  },
};
