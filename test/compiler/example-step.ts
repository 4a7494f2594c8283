import { call } from '../../compiler/emit/printer/doc.js';
import { show } from '../../compiler/graph/labels.js';
import type { Token } from '../../compiler/model/source.js';
import type { Value } from '../../compiler/model/value.js';
import type { StepDefinition } from '../../compiler/steps/definition.js';
import * as field from '../../compiler/steps/fields.js';
import { working } from '../../compiler/steps/modifiers.js';

export interface Consult {
  readonly kind: 'consult';
  readonly activity: Token;
  readonly about?: Value;
}

/** A kind that the compiler has never heard of: a plain call under other keys. */
export const consultStep: StepDefinition<Consult> = {
  kind: 'consult',
  parse: {
    description: 'Runs an activity.',
    fields: { activity: field.name('consult'), about: field.optional(field.value('about'), 'Its input.') },
    modifiers: ['as', ...working],
    isAllowedInHandler: false,
  },
  scope: { is: 'closed' },
  flow: { is: 'operation', waitsFor: () => 'result' },
  references: ({ activity }) => ({ activity }),
  check(step, checker) {
    const activity = checker.activity(step.activity);
    if (!activity) return checker.standIn(step.about);
    checker.fills('about', activity.input, 'input', step.activity);
    return checker.gives(activity.output, step.activity);
  },
  compare: { editable: {} },
  emit: {
    write(step, writer) {
      const { declaration, symbol } = writer.activity(step.activity);
      const method = writer.method('call');
      const input = step.about ? [writer.value(step.about, 'the question', declaration.input)] : [];
      writer.perform(call(method, writer.use(symbol), ...input), declaration.output);
    },
  },
  draw: {
    look: { caption: 'Consult', icon: 'bolt', family: 'work', shape: 'card' },
    texts: ({ activity, about }) => ({ label: activity.value, detail: about && show(about) }),
  },
};
