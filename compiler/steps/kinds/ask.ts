import { call, object } from '../../emit/printer/doc.js';
import { properties } from '../../emit/printer/literals.js';
import { type Addressed, addressedCode, addressedFields, addressedTexts, checkAddressed } from '../addressed.js';
import type { StepDefinition } from '../definition.js';
import { working } from '../modifiers.js';

export interface Ask extends Addressed {
  readonly kind: 'ask';
}

export const askStep: StepDefinition<Ask> = {
  kind: 'ask',
  parse: {
    description: 'Makes a request, exactly once, of the instance `to` of `workflow`, and gives its reply.',
    fields: addressedFields('ask', 'For `ask`, the input of the request.'),
    modifiers: ['as', ...working],
    isAllowedInHandler: false,
  },
  scope: { is: 'closed' },
  flow: { is: 'operation', waitsFor: () => 'result' },
  references: ({ workflow, event, orStart }) => ({
    workflow: { name: workflow, event, awaitsReply: true, starts: orStart !== undefined, awaitsOutput: false },
  }),
  check(step, checker) {
    const request = checkAddressed(step, checker);
    return request !== undefined && checker.gives(request.reply?.output, step.event);
  },
  compare: { editable: {}, result: ({ workflow, event }) => [{ of: 'request', name: event, workflow }] },
  emit: {
    takesOptions: true,
    features: ({ orStart }) => (orStart ? ['ask', 'orStart'] : ['ask']),
    write(step, writer) {
      const output = writer.unit.event(step.workflow.value, step.event.value).declaration.reply?.output;
      const entered = writer.entered();
      const { names, options } = addressedCode(step, writer);
      const all = properties({
        ...options,
        ignoresOutput: !step.as && output && 'true',
        retry: writer.retryOption(),
        compensate: writer.compensateOption(output),
      });
      writer.perform(call(writer.helper('requests', 'ask'), entered, ...names, object(all)), output);
    },
  },
  draw: { look: { caption: 'Ask', icon: 'question', family: 'work', shape: 'card' }, texts: addressedTexts },
};
