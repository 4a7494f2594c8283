import { properties } from '../../emit/printer/literals.js';
import type { Token } from '../../model/source.js';
import type { Value } from '../../model/value.js';
import type { StepDefinition } from '../definition.js';
import * as field from '../fields.js';
import { invocationCode } from '../invocation.js';
import { working } from '../modifiers.js';

export interface Call {
  readonly kind: 'call';
  readonly activity: Token;
  readonly with?: Value;
  readonly attemptTimeout?: Value;
  readonly silenceTimeout?: Value;
}

export const callStep: StepDefinition<Call> = {
  kind: 'call',
  parse: {
    description: 'Runs an activity, at least once, and gives its output.',
    fields: {
      activity: field.name('call'),
      with: field.optional(field.value('with'), 'For `call`, the input of the activity.'),
      attemptTimeout: field.optional(field.duration('attemptTimeout'), 'Bounds each attempt of the call.'),
      silenceTimeout: field.optional(
        field.duration('silenceTimeout'),
        'Fails an attempt of the call that has not reported progress for this long.',
      ),
    },
    modifiers: ['as', ...working],
    isAllowedInHandler: false,
  },
  scope: { is: 'closed' },
  flow: { is: 'operation', waitsFor: () => 'result', countsAttempts: true },
  references: ({ activity }) => ({ activity }),
  check(step, checker) {
    const activity = checker.activity(step.activity);
    if (!activity) return checker.standIn(step.with);
    checker.fills('with', activity.input, 'input', step.activity);
    checker.silenceTimeout(step.silenceTimeout, activity);
    return checker.gives(activity.output, step.activity);
  },
  compare: {
    editable: {
      with: { fingerprint: 'value', isCatchable: true, identifies: true },
      attemptTimeout: { fingerprint: 'nothing', isCatchable: true, identifies: false },
      silenceTimeout: { fingerprint: 'nothing', isCatchable: true, identifies: false },
    },
    result: ({ activity }) => [{ of: 'activity', name: activity }],
  },
  emit: {
    takesOptions: true,
    write(step, writer) {
      const { declaration, symbol } = writer.activity(step.activity);
      const method = writer.method('call');
      const subject = `the input of ${step.activity.value}`;
      const input = step.with && writer.editableValue(step.with, subject, declaration.input);
      const options = properties({
        retry: writer.retryOption(),
        attemptTimeout: step.attemptTimeout && writer.editableText(step.attemptTimeout, 'the attemptTimeout'),
        silenceTimeout: step.silenceTimeout && writer.editableText(step.silenceTimeout, 'the silenceTimeout'),
        compensate: writer.compensateOption(declaration.output),
      });
      writer.perform(invocationCode(method, writer.use(symbol), input, options), declaration.output);
    },
  },
  draw: {
    look: { caption: 'Call', icon: 'bolt', family: 'work', shape: 'card' },
    texts: ({ activity }) => ({ label: activity.value }),
  },
};
